"""A measure over the splits of a design, with an honest standard error, and paired differences of two."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtr, stdtrit

from jointomics.arrays import Floats
from jointomics.engine.intervals import logit_interval
from jointomics.errors import NotEstimable


@dataclass(frozen=True)
class Estimate:
    value: float
    se: float
    freedom: float

    def _reach(self) -> float:
        if not self.se > 1e-12:
            raise NotEstimable("no spread between splits or patients to judge it by")
        return float(stdtrit(self.freedom, 0.975) * self.se)

    def interval(self) -> tuple[float, float]:
        return self.value - self._reach(), self.value + self._reach()

    def share_interval(self) -> tuple[float, float]:
        """For a value between 0 and 1: symmetric on the logit scale."""
        return logit_interval(self.value, self._reach())

    def p(self) -> float:
        """Two-sided, against 0."""
        self._reach()
        return float(2 * stdtr(self.freedom, -abs(self.value) / self.se))


@dataclass(frozen=True, eq=False)
class BySplit:
    """One value and weight a split, NaN where there is none.

    Folds of repeated cross-validation have an ``overlap``, test patients / training patients, and
    their standard error is that of Nadeau and Bengio. Other designs have each patient's
    ``influence`` on each value, and theirs is conditional on the fitted classifiers.
    """

    values: Floats
    weights: Floats
    overlap: float = 0.0
    influence: Floats | None = None

    def __sub__(self, other: "BySplit") -> "BySplit":
        influence = None if self.influence is None or other.influence is None else self.influence - other.influence
        return replace(self, values=self.values - other.values, influence=influence)

    def estimate(self) -> Estimate:
        known = np.isfinite(self.values)
        if not known.any():
            raise NotEstimable("no split has a value")
        values, shares = self.values[known], self.weights[known] / self.weights[known].sum()
        if self.influence is not None:
            return Estimate(float(shares @ values), float(np.linalg.norm(shares @ self.influence[known])), np.inf)
        variance = values.var(ddof=1) * (1 / len(values) + self.overlap) if len(values) > 1 else np.nan
        return Estimate(float(shares @ values), float(np.sqrt(variance)), len(values) - 1)
