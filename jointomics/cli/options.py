"""Arguments and options that several commands take."""

from typing import Annotated

from typer import Argument, Option

StudyArgument = Annotated[
    str,
    Argument(
        metavar="STUDY",
        help="A study file, a folder with study.toml or with NAME_expression.* and NAME_clinical.* pairs, or "
        "'example': three breast cancer cohorts (GSE1992 with relapse-free survival, the others overall survival).",
    ),
]
Endpoint = Annotated[str | None, Option(help="One of the study file's endpoints.")]
RandomSeed = Annotated[int, Option("--seed", help="Of every random choice.")]
Jobs = Annotated[int | None, Option(help="Local workers. Results do not depend on it.", show_default="all cores")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run on the Dask cluster with this scheduler.")]
Quiet = Annotated[bool, Option("--quiet", "-q", help="Show no progress and no notes.")]
SharedGenes = Annotated[
    str,
    Option(
        metavar="RULE",
        help="most: use a gene if cohorts with half of the training events have it. all: only if every cohort has it.",
    ),
]
Figures = Annotated[
    list[str] | None,
    Option(metavar="FORMAT", help="Also save each of the report's figures, as pdf, svg or png. Repeatable."),
]
