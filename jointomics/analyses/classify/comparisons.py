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
FEWEST_FOR_A_TEST = 20
"""Of either outcome. With 17, some two of six models on noise differed in 10% of studies, and with under 10 in 43%."""
PAIR = ["classifier", "integration", "versus_classifier", "versus_integration"]
COLUMNS = [*PAIR, "metric", "n", "difference", "low", "high", "p", "holm_p", "note"]


@dataclass(frozen=True, eq=False)
class Performance:
    """A measure in each split, with the ``widening`` that its mean needs.

    It rests on ``n`` labelled patients in all, of whom ``rarer`` have the rarer outcome.
    """

    by_split: BySplit
    widening: float
    n: int
    rarer: int

    def __sub__(self, other: Performance) -> Performance:
        widening = max(self.widening, other.widening)
        return Performance(self.by_split - other.by_split, widening, min(self.n, other.n), min(self.rarer, other.rarer))

    def value(self) -> float:
        return self.by_split.mean().value

    def estimate(self) -> Estimate:
        """For intervals and tests."""
        estimate = self.by_split.mean(self.widening)
        if self.rarer < FEWEST_FOR_A_TEST:
            raise NotEstimable(f"intervals and tests need {FEWEST_FOR_A_TEST} patients with either outcome")
        return estimate


def _difference(difference: Performance) -> list[float]:
    return [difference.value()]


def _test(difference: Performance) -> list[float]:
    estimate = difference.estimate()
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
