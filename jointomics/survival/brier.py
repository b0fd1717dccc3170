"""The integrated Brier score with inverse probability of censoring weights, as in R's pec."""

from collections.abc import Callable

import numpy as np

from jointomics.arrays import Floats, Ints
from jointomics.errors import NotEstimable
from jointomics.survival.evaluation import Evaluation
from jointomics.survival.follow_up import FollowUp

BLOCK_VALUES = 1 << 20

SurvivalCurves = Callable[[Ints, Floats], Floats]
"""From ascending rows of patients, and times, to their chance of being spared the event by each: patients x times."""


def integrated_brier(test: Evaluation, survival: SurvivalCurves, horizon: float) -> Floats:
    """The mean Brier score from time 0 to the horizon, for each resample. Lower is better.

    Each stratum has its own censoring weights, and counts by its patients.
    """
    pairs = zip(test.follow_ups, test.members, strict=True)
    total = sum(_summed_loss(cohort, rows, survival, horizon) for cohort, rows in pairs)
    return np.asarray(total / sum(cohort.counts.sum(axis=1) for cohort in test.follow_ups) / horizon)


def _summed_loss(cohort: FollowUp, rows: Ints, survival: SurvivalCurves, horizon: float) -> Floats:
    """The score is a step function that is evaluated at 0 and at each observed time."""
    time, counts = cohort.time, cohort.counts.astype(np.float64)
    if time[-1] < horizon and not cohort.ended[-1]:
        raise NotEstimable(f"a cohort's follow-up ends before the horizon of {horizon:g}")
    grid = np.union1d(0.0, time[time < horizon])
    widths = np.diff(grid, append=horizon)
    inverse = cohort.inverse_censoring
    ended_weights = counts * inverse[:, :-1] * cohort.ended
    loss, step = np.zeros(len(counts)), 1 + BLOCK_VALUES // len(time)
    for start in range(0, len(grid), step):
        times, block_widths = grid[start : start + step], widths[start : start + step]
        predicted, followed = survival(rows, times)[cohort.order], time[:, None] > times
        weights = inverse[:, np.searchsorted(time, times, "right")]
        loss += ended_weights @ (((predicted - cohort.other_cause[:, None]) ** 2 * ~followed) @ block_widths)
        loss += ((counts @ ((1 - predicted) ** 2 * followed)) * weights) @ block_widths
    return np.where(inverse[:, np.searchsorted(time, grid[-1], "right")] > 0, loss, np.nan)
