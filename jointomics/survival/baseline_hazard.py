"""From a linear predictor to cumulative hazards, and the times at which a model keeps them."""

import numpy as np

from jointomics.arrays import Floats
from jointomics.study.outcome import Outcome

DIGITS = 3


def cumulative_hazard(outcome: Outcome, predictor: Floats, times: Floats) -> Floats:
    """At these times, for a predictor of 0. It is flat after the last event.

    This is Breslow's estimate with Efron's rule for ties, as R's survfit gives it for a Cox model. Without that rule,
    follow-up in whole years would give risks a sixth too low.
    """
    order = np.lexsort((~outcome.event, outcome.time))
    time, event, log_weight = outcome.time[order], outcome.event[order], predictor[order]
    # On the log scale, since a clinical term that separates events leaves predictors far apart.
    from_here_on = np.logaddexp.accumulate(log_weight[::-1])[::-1]
    event_times = time[event]
    at_risk = from_here_on[np.searchsorted(time, event_times)]
    _, first, tie, deaths = np.unique(event_times, return_index=True, return_inverse=True, return_counts=True)
    # The k-th of d tied events sees the risk set without k / d of them.
    dying_share = np.bincount(tie, np.exp(log_weight[event] - at_risk))[tie]
    gone = (np.arange(len(tie)) - first[tie]) / deaths[tie] * dying_share
    steps = np.exp(-at_risk) / (1 - gone)
    return np.asarray(np.append(0.0, np.cumsum(steps))[np.searchsorted(event_times, times, "right")])


def round_times(outcome: Outcome) -> Floats:
    """From 0 to the end of follow-up, the times between which a cumulative hazard can be taken as a straight line.

    Each event lies between two neighbouring numbers of three digits, so that no time is taken from a patient. Only a
    time that several patients share is kept as it is, since a horizon may fall exactly on it.
    """
    ended = outcome.time[(outcome.event | outcome.other_cause) & (outcome.time > 0)]
    distinct, patients = np.unique(ended, return_counts=True)
    end = end_of_follow_up(outcome)
    times = np.unique([0.0, end, *_round_neighbours(distinct).ravel(), *distinct[patients > 1]])
    return np.asarray(times[times <= end])


def end_of_follow_up(outcome: Outcome) -> float:
    """The last time if several patients share it, as at a study's maximum follow-up, or else a round one below it."""
    last = float(outcome.time.max())
    if last == 0 or np.count_nonzero(outcome.time == last) > 1:
        return last
    below, above = _round_neighbours(np.array([last]))[:, 0]
    return float(above if above == last else below)


def _round_neighbours(times: Floats) -> Floats:
    """Two rows: the last round number below each positive time, and the first that is not below it."""
    power = np.floor(np.log10(times)) + 1 - DIGITS
    # Dividing gives the very number that a user types: 3 / 10 is 0.3, and 3 * 0.1 is not.
    factor, divisor = 10.0 ** np.maximum(power, 0), 10.0 ** np.maximum(-power, 0)
    nearest = np.round(times * divisor / factor)
    above = nearest + (nearest * factor / divisor < times)
    return np.asarray(np.array([above - 1, above]) * factor / divisor)
