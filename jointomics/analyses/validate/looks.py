"""How models and horizons are told apart in a plot."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from jointomics.analyses.validate.selection import ModelsShown
from jointomics.engine.clinical_cox import CLINICAL
from jointomics.engine.result import Result
from jointomics.report import style

LONGEST_INSIDE = 14
MOST_INSIDE = 5


def model_looks(result: Result, roster: ModelsShown, models: Sequence[str]) -> dict[str, dict[str, Any]]:
    """Each model has its method's colour. Where models share a method, they take the palette's in turn."""
    everyone = [*roster.shown(), *models]  # so that a model looks the same in every plot of the report
    colours = {model: result.settings["colours"][roster.methods[model]] for model in everyone}
    if len(set(colours.values())) < len(colours):
        colours |= style.colours(model for model in everyone if model != CLINICAL)
    uses: Counter[str] = Counter()
    looks = {}
    for model, colour in colours.items():
        looks[model] = {"color": colour, "linestyle": style.DASHES[uses[colour] % len(style.DASHES)]}
        uses[colour] += 1
    return {model: looks[model] for model in models}


def label_of(model: str) -> str:
    return style.literal(model, 36)


def legend_is_below(models: Sequence[str]) -> bool:
    """Whether it would cover the curves."""
    return len(models) > MOST_INSIDE or max(map(len, models), default=0) > LONGEST_INSIDE


def title_of(cohort: str, subject: str, model: str | None = None) -> str:
    """A model with a long name gets a second line."""
    title = f"{style.literal(cohort, 18)}: {subject}"
    if model is None:
        return title
    if is_long(model):
        return f"{title}\n{label_of(model)}"
    return f"{title}, {label_of(model)}"


def is_long(model: str) -> bool:
    return len(model) > 8
