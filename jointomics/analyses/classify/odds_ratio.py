"""The conditional odds ratio with Fisher's exact interval, common to one 2 x 2 table a cohort."""

import numpy as np
from scipy.special import gammaln, ndtr

from jointomics.arrays import Bools, Floats, Ints
from jointomics.errors import NotEstimable
from jointomics.survival.evaluation import Z_95

WIDEST_LOG_RATIO = 40.0


def odds_ratio(called_poor: Bools, poor: Bools, strata: Ints, widening: float = 1.0) -> tuple[float, float, float]:
    """The estimate and its 95% limits, as R's ``fisher.test`` and ``mantelhaen.test(exact = TRUE)``.

    With ``widening``, the limits lie as far out as if the variance were that many times larger.
    """
    tail = ndtr(-Z_95 * np.sqrt(widening))
    log_ways, excess = _possible_hits(called_poor, poor, strata)
    if len(excess) == 1:
        raise NotEstimable("the threshold calls every patient the same")

    # At the estimate the expected excess is 0, and at each limit one side has the chance ``tail``. Each of these
    # three expectations rises with the ratio and is 0 at the answer, so they are bisected together.
    conditions = np.array([excess, (excess >= 0) - tail, tail - (excess <= 0)])
    low, high = np.full(3, -WIDEST_LOG_RATIO), np.full(3, WIDEST_LOG_RATIO)
    for _ in range(50):
        middle = (low + high) / 2
        log_chances = log_ways + np.outer(middle, excess)
        chances = np.exp(log_chances - log_chances.max(axis=1, keepdims=True))
        too_high = (chances * conditions).sum(axis=1) > 0
        low, high = np.where(too_high, low, middle), np.where(too_high, middle, high)
    estimate, lower, upper = map(float, np.exp(middle))
    if excess[0] == 0:  # the fewest hits possible
        return 0.0, 0.0, upper
    if excess[-1] == 0:
        return np.inf, lower, np.inf
    return estimate, lower, upper


def _possible_hits(called_poor: Bools, poor: Bools, strata: Ints) -> tuple[Floats, Ints]:
    """A hit is a poor outcome that was called poor. Consider each total of hits that the tables' margins allow.

    Return the log of the number of ways to reach it, and its excess over the observed total.
    """
    log_ways, observed = np.zeros(1), 0
    for stratum in np.unique(strata):
        calls, outcomes = called_poor[strata == stratum], poor[strata == stratum]
        n, called, cases = len(calls), calls.sum(), outcomes.sum()
        hits = np.arange(max(0, called + cases - n), min(called, cases) + 1)
        cells = np.array([hits, called - hits, cases - hits, n - called - cases + hits])
        log_ways = _log_convolve(log_ways, -gammaln(cells + 1).sum(axis=0))
        observed += np.count_nonzero(calls & outcomes) - hits[0]
    return log_ways, np.arange(len(log_ways)) - observed


def _log_convolve(first: Floats, second: Floats) -> Floats:
    total = np.full(len(first) + len(second) - 1, -np.inf)
    for shift, value in enumerate(first):
        total[shift : shift + len(second)] = np.logaddexp(total[shift : shift + len(second)], value + second)
    return total
