"""Weibull survival times under proportional hazards, and uniform censoring."""

from collections.abc import Sequence

import numpy as np

from jointomics.arrays import Floats
from jointomics.errors import InputError
from jointomics.parallel.seeds import Seed
from jointomics.simulation.checks import number_in, positive_numbers
from jointomics.study.outcome import Outcome

SHAPES = (1.0, 1.5, 2.0)
SCALES = (1.0, 1.5, 2.0, 2.0, 1.0, 1.5, 1.5, 2.0, 1.0)
"""Beside ``SHAPES``, these give the first nine cohorts nine different baselines."""
LAST_CENSORING = 0.9
LARGEST_LOG_TIME = 600


class WeibullFollowUp:
    """S(t) = exp(-scale * exp(risk) * t^shape). Cohorts take the shapes and scales in turn."""

    def __init__(self, shape: float | Sequence[float], scale: float | Sequence[float], censoring: float | None) -> None:
        self._shapes, self._scales = positive_numbers("shape", shape), positive_numbers("scale", scale)
        self._censoring = None if censoring is None else number_in("censoring", censoring, 0, 1)

    def baseline(self, cohort: int) -> tuple[float, float]:
        return self._shapes[cohort % len(self._shapes)], self._scales[cohort % len(self._scales)]

    def draw(self, cohort: int, risk: Floats, seed: Seed) -> Outcome:
        shape, scale = self.baseline(cohort)
        rng = seed.child("follow-up").generator()
        log_time = (np.log(rng.standard_exponential(len(risk))) - np.log(scale) - risk) / shape
        if not np.abs(log_time).max() < LARGEST_LOG_TIME:
            raise InputError(
                "The survival times are too extreme to hold as numbers. Lower effect, heterogeneity or "
                "covariate_effect, or bring shape and scale closer to 1."
            )
        time = np.exp(log_time)
        if self._censoring == 0:
            return Outcome(time, np.ones(len(time), bool))
        first = time.min()
        if self._censoring is None:
            width = max(LAST_CENSORING * time.max() - first, 0)
        else:
            width = _width_for_share(time - first, self._censoring)
        censored_at = first + width * rng.random(len(time))
        return Outcome(np.minimum(time, censored_at), time <= censored_at)


def _width_for_share(waits: Floats, share: float) -> float:
    """The w at which censoring, uniform on (0, w), is expected to hit this share: mean(min(wait / w, 1)) = share.

    That mean is the least, over k, of (sum of the k shortest waits / w + n - k) / n, so w is the least of their roots.
    """
    n = len(waits)
    if share * n >= n - 1:
        raise InputError(
            f"censoring={share:g} is out of reach with {n} samples, whose first time is an event. Lower it."
        )
    room = share * n - np.arange(n - 1, -1, -1)
    return float((np.sort(waits).cumsum()[room > 0] / room[room > 0]).min())
