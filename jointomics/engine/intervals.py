"""Intervals from resamples of the test patients. They are conditional on the fitted model."""

import numpy as np
from scipy.special import expit, logit

from jointomics.arrays import Floats, Ints
from jointomics.errors import NotEstimable, whole_number
from jointomics.parallel.seeds import Seed
from jointomics.study.view import Part, View
from jointomics.survival.follow_up import bootstrap_counts

LEAST_USABLE_SHARE = 0.8
FEWEST_RESAMPLES = 50


def number_of_resamples(bootstrap: int, most: int) -> int:
    """None, or enough to show a spread."""
    return 0 if bootstrap == 0 else whole_number("bootstrap (unless 0)", bootstrap, FEWEST_RESAMPLES, most)


class Resamples:
    """One set of bootstrap draws for each cohort. All models and splits share it, so differences are paired."""

    def __init__(self, draws: int, seed: Seed) -> None:
        self.draws, self._seed = draws, seed
        self._counts: dict[str, Ints] = {}

    def of_cohort(self, name: str, patients: int) -> Ints:
        """Draws x all its patients."""
        if name not in self._counts:
            generator = self._seed.child("bootstrap", name).generator()
            self._counts[name] = bootstrap_counts(patients, self.draws, generator)
        return self._counts[name]

    def of_part(self, part: Part) -> Ints:
        return self.of_cohort(part.name, len(part.matrix.samples))[:, part.rows]

    def of(self, test: View) -> Ints:
        """Draws x patients."""
        return np.hstack([self.of_part(part) for part in test.parts])


def standard_error(draws: Floats) -> float:
    usable = draws[np.isfinite(draws)]
    if len(usable) < max(2, LEAST_USABLE_SHARE * len(draws)):
        raise NotEstimable("too few events or survivors to resample")
    return float(usable.std(ddof=1))


def logit_interval(estimate: float, half_width: float) -> tuple[float, float]:
    """Carry a probability's plain half-width to the logit scale, and the interval back from it."""
    if not 0 < estimate < 1:
        raise NotEstimable("an estimate of 0 or 1 shows no spread")
    reach = half_width / (estimate * (1 - estimate))
    return float(expit(logit(estimate) - reach)), float(expit(logit(estimate) + reach))
