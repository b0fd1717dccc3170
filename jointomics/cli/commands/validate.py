from pathlib import Path
from typing import Annotated, Any

from typer import Option

import jointomics as jo
from jointomics.cli.analysis import analysis_command
from jointomics.cli.options import StudyArgument


@analysis_command
def validate(
    study: StudyArgument,
    method: Annotated[
        list[str] | None,
        Option(
            help="How cohorts are joined: {methods}. Repeatable.",
            show_default="zscore1, zscore2, combat, meta",
        ),
    ] = None,
    genes: Annotated[
        list[int] | None, Option(help="Genes in a signature. Repeat it to compare sizes.", show_default="100")
    ] = None,
    signature: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="Test a published signature: a table of gene and weight, or GMT. Repeatable."),
    ] = None,
    learner: Annotated[
        list[str] | None,
        Option(
            help="What learns from the genes: {learners}. Repeatable.",
            show_default="signature",
        ),
    ] = None,
    nulls: Annotated[int, Option(help="Random signatures to compare with.")] = 500,
    horizon: Annotated[
        list[float] | None,
        Option(help="The time of the AUCs and risks. Repeatable.", show_default="the test set's mean observed time"),
    ] = None,
    stratify: Annotated[bool, Option("--stratify", help="Screen genes within each training cohort.")] = False,
    bootstrap: Annotated[int, Option(help="Resamples of the test patients, for intervals. 0 gives none.")] = 500,
    permutations: Annotated[int, Option(help="Refit on this many shuffles of the outcomes, for an exact test.")] = 0,
    **options: Any,
) -> "jo.Result":
    """Test gene signatures on cohorts that they have never seen."""
    return jo.validate(
        study,
        methods=method,
        genes=genes,
        signature=signature or None,
        learner=learner,
        nulls=nulls,
        horizon=horizon[0] if horizon and len(horizon) == 1 else horizon or None,
        permutations=permutations,
        stratify=stratify,
        bootstrap=bootstrap,
        **options,
    )
