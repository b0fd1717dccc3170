from typing import Annotated, Any

from typer import Option

import jointomics as jo
from jointomics.cli.analysis import analysis_command
from jointomics.cli.options import StudyArgument
from jointomics.errors import InputError


@analysis_command
def added_value(
    study: StudyArgument,
    level: Annotated[
        list[str] | None,
        Option(
            metavar="NAME=FORMULA",
            help="A clinical model, such as 'M2=C(grade) + fp(age)'. Repeat it, from the poorest to the best.",
            show_default="the study's levels, or else none against all covariates",
        ),
    ] = None,
    learner: Annotated[
        list[str] | None,
        Option(
            help="{learners}. boosting and lasso take the clinical model as an offset. Repeatable.",
            show_default="boosting",
        ),
    ] = None,
    method: Annotated[
        list[str] | None,
        Option(help="{corrections}. Repeatable.", show_default="zscore1"),
    ] = None,
    genes: Annotated[int, Option(help="Genes to screen for a learner that takes no offset.")] = 100,
    l1_ratio: Annotated[float, Option(help="Below 1, the lasso becomes an elastic net.")] = 1.0,
    horizon: Annotated[
        float | None, Option(help="The measures run up to this time.", show_default="while a tenth are followed")
    ] = None,
    subsamples: Annotated[int, Option(help="Refits on 80% of the training patients, to show the spread.")] = 0,
    bootstrap: Annotated[int, Option(help="Resamples of the test patients, for intervals. 0 gives none.")] = 500,
    **options: Any,
) -> "jo.Result":
    """Measure what genes add to clinical models of growing detail."""
    return jo.added_value(
        study,
        levels=_levels(level or []),
        learners=learner,
        methods=method,
        genes=genes,
        l1_ratio=l1_ratio,
        horizon=horizon,
        subsamples=subsamples,
        bootstrap=bootstrap,
        **options,
    )


def _levels(given: list[str]) -> dict[str, str]:
    levels: dict[str, str] = {}
    for text in given:
        name, _, formula = map(str.strip, text.partition("="))
        if not name or not formula or formula.startswith("=") or name.endswith(("<", ">", "!")):
            raise InputError(f"--level takes NAME=FORMULA, such as 'M1=age + C(grade)', not {text!r}.")
        if name in levels:
            raise InputError(f"Two levels are named {name!r}. Give each its own name.")
        levels[name] = formula
    return levels
