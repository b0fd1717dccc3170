"""The mean of a measure over the splits of a design, with a standard error that allows for shared patients."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtr, stdtrit

from jointomics.arrays import Floats
from jointomics.engine.intervals import logit_interval, standard_error
from jointomics.engine.splits import CV, EXTERNAL
from jointomics.errors import NotEstimable
from jointomics.survival.follow_up import ratio

WIDENING_OVER_COHORTS = 2.0
WIDENING_OVER_FOLDS = 2.5


def widening(design: str, test_sets: int) -> float:
    """How many times the variance of a mean over splits exceeds what resampling its test patients shows.

    Patients who are tested in one split are trained on in another, so a chance likeness between two of them counts
    twice. Without signal that doubles the variance, and it adds more over the repeats of cross-validation.
    ``python -m simulations.claims`` derives the factors. ``test_sets`` counts the design's distinct test sets.
    """
    if design == CV:
        return WIDENING_OVER_FOLDS
    if design == EXTERNAL or test_sets <= 1:
        return 1.0
    return WIDENING_OVER_COHORTS


def widening_sentence(factors: Iterable[tuple[str, float]]) -> str:
    """For a methods paragraph, from the (design, factor) pairs that were used. Empty if nothing was widened."""
    used = [f"{factor:g} in the design {design}" for design, factor in dict.fromkeys(factors) if factor > 1]
    if not used:
        return ""
    return (
        "Since patients who are tested in one split are trained on in another, the variance of a mean over splits "
        f"was multiplied by {' and by '.join(used)}."
    )


@dataclass(frozen=True, eq=False)
class Estimate:
    """A value with its standard error, on ``freedom`` degrees of freedom.

    ``widening`` is the factor that has been applied to its variance. ``deviations`` say how far each resample moves
    the value, and are widened alike.
    """

    value: float
    se: float
    freedom: float = np.inf
    widening: float = 1.0
    deviations: Floats | None = None

    def __sub__(self, other: Estimate) -> Estimate:
        """The paired difference of two estimates from the same resamples."""
        deviations = _difference(self.deviations, other.deviations)
        assert deviations is not None
        return Estimate(self.value - other.value, _spread(deviations), widening=self.widening, deviations=deviations)

    def _half_width(self) -> float:
        if np.isnan(self.se):
            raise NotEstimable("too few splits, events or survivors to judge its spread")
        if self.se <= 1e-12:
            raise NotEstimable("no spread between splits or patients to judge it by")
        return float(stdtrit(self.freedom, 0.975) * self.se)

    def interval(self) -> tuple[float, float]:
        """The 95% interval."""
        half_width = self._half_width()
        return self.value - half_width, self.value + half_width

    def share_interval(self) -> tuple[float, float]:
        """The 95% interval of a value between 0 and 1, symmetric on the logit scale."""
        return logit_interval(self.value, self._half_width())

    def p(self, null: float = 0.0) -> float:
        """Two-sided, against the value ``null``."""
        self._half_width()
        return float(2 * stdtr(self.freedom, -abs(self.value - null) / self.se))


@dataclass(frozen=True, eq=False)
class BySplit:
    """One value a split, NaN where there is none. Subtract two models' to pair them split by split.

    The standard error of their mean comes from the first of these that is given:

    - ``deviations``, splits x resamples: each value on the shared resamples of the patients, less the value.
    - ``influence``, splits x patients: how far each patient moves each value.
    - the spread of the values, as in Nadeau and Bengio, where ``overlap`` is test patients / training patients.
    """

    values: Floats
    weights: Floats | None = None
    overlap: float = 0.0
    influence: Floats | None = None
    deviations: Floats | None = None

    @staticmethod
    def resampled(values: Sequence[float], draws: Sequence[Floats], weights: Floats | None = None) -> BySplit:
        """From each split's value, and the same measure on each of the shared resamples."""
        estimates = np.asarray(values, np.float64)
        if not len(estimates):
            return BySplit(estimates)
        return BySplit(estimates, weights, deviations=np.asarray(draws) - estimates[:, None])

    def __sub__(self, other: BySplit) -> BySplit:
        return replace(
            self,
            values=self.values - other.values,
            influence=_difference(self.influence, other.influence),
            deviations=_difference(self.deviations, other.deviations),
        )

    def mean(self, widening: float = 1.0) -> Estimate:
        """The weighted mean of the known values, with its variance multiplied by ``widening``."""
        known = np.isfinite(self.values)
        if not known.any():
            raise NotEstimable("no split has a value")
        values = self.values[known]
        weights = np.ones(len(values)) if self.weights is None else self.weights[known]
        shares = weights / weights.sum()
        value, stretch = float(shares @ values), np.sqrt(widening)

        if self.deviations is not None:
            # A resample that leaves one split without an answer is averaged over the others.
            answered = np.isfinite(self.deviations[known])
            deviations = stretch * ratio(shares @ np.where(answered, self.deviations[known], 0.0), shares @ answered)
            return Estimate(value, _spread(deviations), widening=widening, deviations=deviations)
        if self.influence is not None:
            return Estimate(value, float(stretch * np.linalg.norm(shares @ self.influence[known])), widening=widening)
        variance = np.nan
        if len(values) > 1:
            variance = values.var(ddof=1) * (1 / len(values) + self.overlap)
        return Estimate(value, float(stretch * np.sqrt(variance)), len(values) - 1, widening)


def _spread(deviations: Floats) -> float:
    try:
        return standard_error(deviations)
    except NotEstimable:
        return np.nan


def _difference(first: Floats | None, second: Floats | None) -> Floats | None:
    if first is None or second is None:
        return None
    return first - second
