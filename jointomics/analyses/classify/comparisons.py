"""Paired comparisons of every two classifiers that were judged on the same splits."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np

from jointomics.engine.metric import Metric, joined, measure
from jointomics.engine.multiplicity import holm
from jointomics.engine.split_means import BySplit, Estimate
from jointomics.errors import NotEstimable

COMPARED = ("error", "auc")
PAIR = ["classifier", "integration", "versus_classifier", "versus_integration"]
COLUMNS = [*PAIR, "metric", "n", "difference", "low", "high", "p", "holm_p", "note"]


@dataclass(frozen=True, eq=False)
class Performance:
    """A measure in each split, on ``n`` labelled patients in all, with the ``widening`` that its mean needs."""

    by_split: BySplit
    widening: float
    n: int

    def __sub__(self, other: "Performance") -> "Performance":
        return Performance(self.by_split - other.by_split, max(self.widening, other.widening), min(self.n, other.n))

    def mean(self) -> Estimate:
        return self.by_split.mean(self.widening)


def _difference(difference: Performance) -> list[float]:
    return [difference.mean().value]


def _test(difference: Performance) -> list[float]:
    estimate = difference.mean()
    return [*estimate.interval(), estimate.p()]


def _uncorrected_p(difference: Performance) -> list[float]:
    """The paper's test: one-sided, towards whichever looks better, with folds taken as independent."""
    if difference.by_split.influence is not None:
        raise NotEstimable("the paper's test is for the design cv")
    return [replace(difference.by_split, overlap=0.0).mean().p() / 2]


def compare(models: Mapping[tuple[str, str], Mapping[str, Performance]], paper_test: bool) -> Iterator[dict[str, Any]]:
    """``models`` holds each measure by classifier and integration. Holm's correction is over one measure's pairs."""
    metrics = [Metric(["difference"], _difference), Metric(["low", "high", "p"], _test)]
    if paper_test:
        metrics.append(Metric(["uncorrected_p"], _uncorrected_p))
    pairs = list(combinations(models, 2))
    for name in COMPARED:
        differences = [models[first][name] - models[second][name] for first, second in pairs]
        measured = [measure(metrics, difference) for difference in differences]
        adjusted = holm(np.array([row["p"] for row, _ in measured]))
        for number, (first, second) in enumerate(pairs):
            row, notes = measured[number]
            names = {**dict(zip(PAIR, [*first, *second], strict=True)), "metric": name, "n": differences[number].n}
            yield {**names, **row, "holm_p": adjusted[number], "note": joined(notes)}
