"""Paired comparisons of every two classifiers that were judged on the same splits."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np

from jointomics.analyses.classify.estimates import BySplit
from jointomics.arrays import Floats
from jointomics.engine.metric import Metric, joined, measure
from jointomics.errors import NotEstimable

COMPARED = ("error", "auc")
COLUMNS = "classifier integration versus_classifier versus_integration metric difference low high p holm_p note".split()  # noqa: SIM905


def _uncorrected_p(difference: BySplit) -> list[float]:
    """The paper's test: one-sided, towards whichever looks better, with folds taken as independent."""
    if difference.influence is not None:
        raise NotEstimable("the paper's test is for the design cv")
    return [replace(difference, overlap=0.0).estimate().p() / 2]


_METRICS: list[Metric[BySplit]] = [
    Metric(["difference"], lambda own: [own.estimate().value]),
    Metric(["low", "high", "p"], lambda own: [*(estimate := own.estimate()).interval(), estimate.p()]),
]


def compare(models: Mapping[tuple[str, str], Mapping[str, BySplit]], paper_test: bool) -> Iterator[dict[str, Any]]:
    """``models`` holds each measure by classifier and integration. Holm's correction is over one measure's pairs."""
    metrics = [*_METRICS, *([Metric(["uncorrected_p"], _uncorrected_p)] if paper_test else [])]
    for name in COMPARED:
        pairs = list(combinations(models, 2))
        measured = [measure(metrics, models[first][name] - models[second][name]) for first, second in pairs]
        adjusted = holm(np.array([row["p"] for row, _ in measured]))
        for (first, second), (row, notes), holm_p in zip(pairs, measured, adjusted, strict=True):
            names = dict(zip(COLUMNS, [*first, *second, name], strict=False))
            yield {**names, **row, "holm_p": holm_p, "note": joined(notes)}


def holm(p: Floats) -> Floats:
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)), 1.0)
    return adjusted
