"""Good and poor outcome at a horizon, and how well scores and calls agree with it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from jointomics.arrays import Bools, Floats, Ints
from jointomics.errors import NotEstimable
from jointomics.parallel.compiled import kernel
from jointomics.study.outcome import Outcome
from jointomics.survival.follow_up import FollowUp

GOOD, POOR, UNKNOWN = 0, 1, 2
MISSED_SHARE = 0.1


def classes_at(outcome: Outcome, horizon: float) -> Ints:
    """Poor is an event by the horizon. Good is being spared it: follow-up beyond then, or a competing event.

    After a competing event the outcome is known, and not censored. So a classifier aims at the absolute risk.
    """
    classes = np.full(len(outcome), UNKNOWN, np.int64)
    classes[outcome.event] = POOR
    classes[(outcome.time > horizon) | outcome.other_cause] = GOOD
    return classes


def class_names(classes: Ints | Bools) -> Any:
    """``good``, ``poor`` or None, from classes or from marks on the poor."""
    return np.array(["good", "poor", None], dtype=object)[classes.astype(np.int64)]


def censoring_weights(cohort: Outcome, horizon: float) -> Floats:
    """1 / the chance of being uncensored when the label became known. 0 for the unlabelled."""
    follow_up = FollowUp(cohort)
    return np.asarray(follow_up.weights_at(horizon)[0, follow_up.order.argsort()], np.float64)


def sensitive_cut(scores: Floats, poor: Bools) -> float:
    """The highest cut at which calling ``score >= cut`` poor misses at most 10% of the poor outcomes."""
    return float(np.sort(scores[poor])[int(MISSED_SHARE * poor.sum() + 1e-9)])


@dataclass(frozen=True, eq=False)
class Labelled:
    """Labelled patients, with censoring weights. They are compared only within their stratum.

    A stratum counts by its number of poor outcomes, and not at all if it lacks either class.
    """

    poor: Bools
    weights: Floats
    strata: Ints

    def __len__(self) -> int:
        return len(self.poor)

    def __getitem__(self, rows: Any) -> Labelled:
        return Labelled(self.poor[rows], self.weights[rows], self.strata[rows])

    @cached_property
    def cells(self) -> Ints:
        """A number for each combination of stratum and class."""
        return 2 * self.strata + self.poor

    @cached_property
    def _by_cell(self) -> Floats:
        """The summed weights, strata x (good, poor)."""
        cells = 2 * (self.strata.max(initial=0) + 1)
        return np.bincount(self.cells, self.weights, cells).astype(np.float64).reshape(-1, 2)

    @cached_property
    def compared(self) -> Bools:
        """Who is in a stratum with both classes."""
        return np.asarray((self._by_cell.min(axis=1) > 0)[self.strata])

    @cached_property
    def within_cell(self) -> Floats:
        """Each patient's share of the weight of their stratum and class."""
        return np.asarray(self.weights / self._by_cell.ravel()[self.cells])

    @cached_property
    def shares(self) -> Floats:
        """Each patient's part in the rate of their class. They add up to 1 in either class."""
        counted = self.poor & self.compared
        if not counted.any():
            raise NotEstimable("no cohort has both good and poor outcomes among these patients")
        return np.asarray(self.within_cell * np.bincount(self.strata, counted)[self.strata] / np.count_nonzero(counted))

    def error(self, called_poor: Bools) -> Floats:
        """(False-positive rate + false-negative rate) / 2, for each row of calls."""
        return np.asarray((called_poor != self.poor) @ self.shares / 2)

    def auc(self, scores: Floats) -> Floats:
        return np.asarray(self.placements(scores) @ self.shares / 2)

    def placements(self, scores: Floats) -> Floats:
        """For each row of scores and each patient, the share of the other class that is on the right side of them."""
        scores = np.atleast_2d(scores)
        return _placements(scores, scores.argsort(axis=1), self.cells, self.within_cell)


@kernel
def _placements(scores: Floats, order: Ints, cells: Ints, weights: Floats) -> Floats:
    """``order`` sorts each row of ``scores``. Ties count half.

    A cell's last bit is the class, so ``cell ^ 1`` is the other class of the same stratum.
    """
    placed = np.empty(scores.shape)
    for row in range(len(scores)):
        weight_below = np.zeros((cells.max() | 1) + 1)
        start = 0
        while start < len(cells):
            stop = start + 1
            while stop < len(cells) and scores[row, order[row, stop]] == scores[row, order[row, start]]:
                stop += 1
            tied = order[row, start:stop]
            for patient in tied:
                placed[row, patient] = weight_below[cells[patient] ^ 1]
            for patient in tied:
                weight_below[cells[patient]] += weights[patient]
            for patient in tied:
                lower = (placed[row, patient] + weight_below[cells[patient] ^ 1]) / 2
                is_poor = cells[patient] & 1
                placed[row, patient] = lower if is_poor else 1 - lower
            start = stop
    return placed
