"""The options that say which models to build, for ``validate``, ``compare`` and ``fit``."""

from pathlib import Path
from typing import Annotated

from typer import Option

Genes = Annotated[
    list[int] | None, Option(help="Genes that pass the screen. Repeat it to compare sizes.", show_default="100")
]
SignatureFiles = Annotated[
    list[Path] | None,
    Option(metavar="FILE", help="A published signature: a table of gene and weight, or GMT. Repeatable."),
]
Candidates = Annotated[Path | None, Option(metavar="FILE", help="Screen only the genes in this list.")]
WithCovariates = Annotated[
    bool, Option("--with-covariates", help="Join the genes' score and the study's covariates in one model.")
]
Stratify = Annotated[bool, Option("--stratify", help="Screen genes within each training cohort.")]

METHOD_HELP = "How cohorts are joined: {methods}. Repeatable."
SELECTOR_HELP = "What narrows the screened genes: none, {selectors}. Repeatable."
LEARNER_HELP = "What learns from the genes: {learners}; or best, which chooses among the others. Repeatable."

Horizons = Annotated[
    list[float] | None,
    Option(help="The time of the AUCs and risks. Repeatable.", show_default="the test set's mean observed time"),
]
Nulls = Annotated[int, Option(help="Random signatures to compare with.")]
Bootstrap = Annotated[int, Option(help="Resamples of the test patients, for intervals. 0 gives none.")]
Permutations = Annotated[int, Option(help="Refit on this many shuffles of the outcomes, for an exact test.")]
