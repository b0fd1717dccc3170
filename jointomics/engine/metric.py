"""A row of measures, in which whatever cannot be estimated is empty and explained."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from jointomics.errors import NotEstimable


@dataclass(frozen=True)
class Metric[Subject]:
    """``compute`` returns one value for each column, or raises ``NotEstimable``."""

    columns: Sequence[str]
    compute: Callable[[Subject], Iterable[Any]]
    timed: bool = False
    """Whether it has a value for each horizon."""


def empty_row(metrics: Iterable[Metric[Any]]) -> dict[str, Any]:
    return {column: np.nan for metric in metrics for column in metric.columns}


def measure[Subject](metrics: Sequence[Metric[Subject]], subject: Subject) -> tuple[dict[str, Any], list[str]]:
    """The row, and a note for each reason why part of it is empty."""
    row = empty_row(metrics)
    failed: dict[str, list[str]] = {}
    for metric in metrics:
        try:
            row.update(zip(metric.columns, metric.compute(subject), strict=True))
        except NotEstimable as reason:
            failed.setdefault(str(reason), []).append(metric.columns[0])
    return row, [f"no {', '.join(columns)}: {reason}" for reason, columns in failed.items()]


def joined(notes: Iterable[str]) -> str:
    """The text of a ``note`` cell."""
    return "; ".join(dict.fromkeys(notes))
