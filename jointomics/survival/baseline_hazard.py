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

    def survival(self, risk: Floats, times: Floats) -> Floats:
        """Patients x times."""
        log_hazard = risk[:, None] + self._log_cumulative[np.searchsorted(self._times, times, "right")]
        return np.asarray(np.exp(-np.exp(np.minimum(log_hazard, 700.0))))
