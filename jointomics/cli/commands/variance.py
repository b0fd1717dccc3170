from typing import Annotated, Any

from typer import Option

import jointomics as jo
from jointomics.cli.analysis import analysis_command
from jointomics.cli.options import StudyArgument


@analysis_command
def variance(
    study: StudyArgument,
    model: Annotated[
        list[str] | None,
        Option(
            help="Terms joined by +: clinical, a layer, or LAYER:TREATMENT. Repeat it to compare models.",
            show_default="clinical alone, with each layer, and with all",
        ),
    ] = None,
    prior: Annotated[
        str, Option(help="shares, under which a share can be zero, or bglr for BGLR's defaults, which credit noise.")
    ] = "shares",
    spike_slab: Annotated[
        list[str] | None,
        Option(metavar="LAYER", help="Give each feature of this layer an inclusion probability. Repeatable."),
    ] = None,
    method: Annotated[str, Option(help="How several cohorts are merged: {corrections}.")] = "combat",
    treatment: Annotated[
        list[str] | None,
        Option(
            metavar="COLUMN",
            help="Give the AUCs by this treatment too. Repeatable.",
            show_default="those of the interactions, or else every covariate with two values",
        ),
    ] = None,
    horizon: Annotated[
        list[float] | None, Option(help="A time of the AUCs. Repeatable.", show_default="years 1 to 7")
    ] = None,
    chains: Annotated[int, Option(help="Chains of the Gibbs sampler.")] = 4,
    max_iterations: Annotated[int, Option(help="A chain that has not converged stops here.")] = 20_000,
    **options: Any,
) -> "jo.Result":
    """Split the variance of survival among chart and omics.

    Without --design it fits all patients. --design cv (10 folds, 10 repeats) adds AUCs and risk groups.
    """
    return jo.variance(
        study,
        models=model,
        prior=prior,
        spike_slab=spike_slab,
        method=method,
        treatments=treatment,
        horizons=horizon,
        chains=chains,
        max_iterations=max_iterations,
        **options,
    )
