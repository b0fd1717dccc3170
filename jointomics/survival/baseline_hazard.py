"""From a linear predictor to survival probabilities."""

import numpy as np

from jointomics.arrays import Floats
from jointomics.study.outcome import Outcome


class BaselineHazard:
    """Breslow's estimate, for patients whose linear predictor is ``risk``. It is flat after their last event."""

    def __init__(self, outcome: Outcome, risk: Floats) -> None:
        self._times, deaths = np.unique(outcome.time[outcome.event], return_counts=True)
        order = outcome.time.argsort(kind="stable")
        # On the log scale, since a clinical term that separates events leaves predictors far apart.
        at_risk = np.logaddexp.accumulate(risk[order][::-1])[::-1][np.searchsorted(outcome.time[order], self._times)]
        self._log_cumulative = np.append(-np.inf, np.logaddexp.accumulate(np.log(deaths) - at_risk))

    def cumulative(self, times: Floats) -> Floats:
        """The cumulative hazard where the linear predictor is 0."""
        return np.asarray(np.exp(self._log_cumulative[np.searchsorted(self._times, times, "right")]))

    def survival(self, risk: Floats, times: Floats) -> Floats:
        """Patients x times."""
        log_hazard = risk[:, None] + self._log_cumulative[np.searchsorted(self._times, times, "right")]
        return np.asarray(np.exp(-np.exp(np.minimum(log_hazard, 700.0))))


def round_times(outcome: Outcome) -> Floats:
    """Times from 0 to the end of follow-up, with two significant digits, so that none was taken from a patient.

    The last time itself is among them if several patients share it, as at a study's maximum follow-up.
    """
    last = outcome.time.max()
    if last == 0:
        return np.zeros(1)
    finest = int(np.floor(np.log10(np.median(outcome.time[outcome.time > 0]) / 5)))
    coarsest = int(np.log10(last)) + 1
    # Dividing gives the very number that a user types: 3 / 10 is 0.3, and 3 * 0.1 is not.
    steps = [np.arange(100) * 10.0 ** max(power, 0) / 10.0 ** max(-power, 0) for power in range(finest, coarsest + 1)]
    times = np.unique(steps)
    if np.count_nonzero(outcome.time == last) > 1:
        times = np.union1d(times, [last])
    return np.asarray(times[times <= last])
