from pathlib import Path
from typing import Annotated

from typer import Option

import jointomics as jo
from jointomics.cli import model_options as model
from jointomics.cli import terminal
from jointomics.cli.options import Endpoint, Jobs, Quiet, RandomSeed, SharedGenes, StudyArgument

GENES_SHOWN = 10


def fit(
    study: StudyArgument,
    out: Annotated[Path, Option(metavar="FILE", help="The signature, as JSON.")],
    method: Annotated[list[str] | None, Option(help=model.METHOD_HELP, show_default="zscore1")] = None,
    genes: model.Genes = None,
    signature: model.SignatureFiles = None,
    candidates: model.Candidates = None,
    selector: Annotated[list[str] | None, Option(help=model.SELECTOR_HELP, show_default="none")] = None,
    learner: Annotated[list[str] | None, Option(help=model.LEARNER_HELP, show_default="signature")] = None,
    with_covariates: model.WithCovariates = False,
    stratify: model.Stratify = False,
    train: Annotated[
        list[str] | None, Option(metavar="COHORT", help="Fit on this cohort only. Repeatable.", show_default="all")
    ] = None,
    shared_genes: SharedGenes = "most",
    endpoint: Endpoint = None,
    keep_duplicates: Annotated[bool, Option("--keep-duplicates", help="Train on every sample of a patient.")] = False,
    seed: RandomSeed = 0,
    jobs: Jobs = None,
    figures: Annotated[
        list[str] | None,
        Option(metavar="FORMAT", help="Also save the nomogram, hazard ratios and weights, as pdf, svg or png."),
    ] = None,
    horizon: Annotated[
        list[float] | None,
        Option(help="A time of the nomogram's risks. Repeatable.", show_default="1, 3 and 5 years"),
    ] = None,
    quiet: Quiet = False,
) -> None:
    """Fit one model, and save it for scoring. Options may be repeated only for the learner best to choose."""
    from jointomics.analyses.validate.signature_figures import check_signature_files, write_with_figures
    from jointomics.engine.result import figure_formats
    from jointomics.report.formatting import plain_table
    from jointomics.survival.horizons import horizons_of

    terminal.silence(quiet)
    lists = [path for path in (candidates, *(signature or [])) if path is not None]
    formats = figure_formats(figures)
    if horizons_of(horizon) and not formats:
        raise jo.InputError("--horizon is for the nomogram. Add --figures pdf, or give the horizon to score.")
    check_signature_files(out, formats, lists)
    cohorts = jo.read_study(study, endpoint=endpoint)
    check_signature_files(out, formats, cohorts.inputs)
    fitted = jo.fit(
        cohorts,
        method=method or "zscore1",
        genes=genes,
        signature=signature or None,
        candidates=candidates,
        selector=selector,
        learner=learner,
        with_covariates=with_covariates,
        stratify=stratify,
        train=train,
        shared_genes=shared_genes,
        keep_duplicates=keep_duplicates,
        seed=seed,
        jobs=jobs,
        progress=not quiet,
    )
    fitted.training["endpoint"] = endpoint
    terminal.say_notes(fitted.training["notes"])
    images = write_with_figures(fitted, out, formats, horizon)
    used = fitted.table[fitted.weights != 0]
    terminal.show(plain_table(used.head(GENES_SHOWN)))
    if fitted.formula is not None:
        terminal.show(f"\nWith expression corrected by {fitted.method}:\n{fitted.formula}")
    if fitted.model.calibration is not None:
        terminal.show(f"\nRisks come from this Cox model, with the score per SD:\n{plain_table(fitted.cox_table)}")
    terminal.say(f"The model of {len(used):,} genes is in {out}. To learn how well it predicts, run validate.")
    if images:
        terminal.say(f"Beside it are {', '.join(images)}.")
    elif formats:
        terminal.say("It has neither weights nor baseline hazards, and so no figures.")
