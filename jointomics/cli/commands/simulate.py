from pathlib import Path
from typing import Annotated

from typer import Option

import jointomics as jo
from jointomics.cli import terminal
from jointomics.cli.options import Quiet, RandomSeed


def simulate(
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the study.")],
    cohorts: Annotated[int | None, Option(help="How many.", show_default="4, or one for each --samples")] = None,
    samples: Annotated[
        list[int] | None, Option(help="In each cohort. Repeat it for cohorts of different sizes.", show_default="100")
    ] = None,
    genes: Annotated[int, Option(help="How many.")] = 1000,
    correlation: Annotated[float, Option(help="Between any two genes of a block.")] = 0.0,
    block_size: Annotated[int | None, Option(help="Genes in a correlated block.", show_default="all")] = None,
    true_genes: Annotated[int, Option(help="Genes that change the hazard; half of them lower it.")] = 6,
    effect: Annotated[
        list[float] | None,
        Option(help="A true gene's absolute log hazard ratio. Give it twice for a range.", show_default="0.4, 0.7"),
    ] = None,
    heterogeneity: Annotated[float, Option(help="The SD of each true coefficient between cohorts.")] = 0.0,
    shape: Annotated[
        list[float] | None, Option(help="Weibull shape. Repeat it, and cohorts take turns.", show_default="1, 1.5, 2")
    ] = None,
    scale: Annotated[list[float] | None, Option(help="Weibull scale, likewise.", show_default="1, 1.5, 2")] = None,
    censoring: Annotated[
        float | None, Option(help="The expected share censored.", show_default="uniform up to 0.9 of the longest time")
    ] = None,
    batch_shift: Annotated[float, Option(help="The SD of each gene's shift in each cohort.")] = 0.0,
    batch_scale: Annotated[float, Option(help="The SD of the log of each gene's scale in each cohort.")] = 0.0,
    distortion: Annotated[float, Option(help="The SD of each gene's bend in each cohort: a floor or ceiling.")] = 0.0,
    confounding: Annotated[float, Option(help="The SD of the cohorts' mean risk, which their genes reflect.")] = 0.0,
    platform: Annotated[
        list[str] | None, Option(help="log or counts. Repeat it, and cohorts take turns.", show_default="log")
    ] = None,
    dispersion: Annotated[float, Option(help="Of the negative binomial counts.")] = 0.05,
    missing_genes: Annotated[float, Option(help="The share of genes that each cohort lacks.")] = 0.0,
    covariates: Annotated[int, Option(help="Clinical covariates that share signal with the genes.")] = 0,
    covariate_correlation: Annotated[float, Option(help="Of each covariate with the genes' risk.")] = 0.5,
    covariate_effect: Annotated[float, Option(help="Each covariate's own log hazard ratio.")] = 0.3,
    expression: Annotated[
        str | None, Option(metavar="STUDY", help="Keep this study's expression, and draw only the outcomes.")
    ] = None,
    seed: RandomSeed = 0,
    replicate: Annotated[int, Option(help="Another independent study from the same seed.")] = 0,
    quiet: Quiet = False,
) -> None:
    """Write a simulated multi-cohort survival study, and its truth."""
    from jointomics.io.atomic import check_folder
    from jointomics.report.formatting import plain_table

    terminal.silence(quiet)
    check_folder(out)
    repeatable = {"samples": samples, "effect": effect, "shape": shape, "scale": scale, "platform": platform}
    study = jo.simulate(
        cohorts=cohorts,
        genes=genes,
        correlation=correlation,
        block_size=block_size,
        true_genes=true_genes,
        heterogeneity=heterogeneity,
        censoring=censoring,
        batch_shift=batch_shift,
        batch_scale=batch_scale,
        distortion=distortion,
        confounding=confounding,
        dispersion=dispersion,
        missing_genes=missing_genes,
        covariates=covariates,
        covariate_correlation=covariate_correlation,
        covariate_effect=covariate_effect,
        expression=expression,
        seed=seed,
        replicate=replicate,
        **{name: values for name, values in repeatable.items() if values},  # type: ignore[arg-type]
    )
    jo.write_study(study, out)
    terminal.show(plain_table(study.table()))
    terminal.say(f"The study is in {out}, and its true genes are in {out / 'truth.tsv'}.")
