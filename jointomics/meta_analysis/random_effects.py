"""Inverse-variance pooling with fixed or random effects, for all genes at once."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import chdtrc

from jointomics.arrays import Floats, Ints
from jointomics.errors import choose

MAX_STEPS = 200
TOLERANCE = 1e-11


@dataclass(frozen=True, eq=False)
class Pooled:
    """One value a gene. ``tau2``, ``i2`` (a share from 0 to 1), ``q`` and ``q_p`` are NaN below two cohorts."""

    estimate: Floats
    se: Floats
    tau2: Floats
    i2: Floats
    q: Floats
    q_p: Floats
    cohorts: Ints


@dataclass(frozen=True, eq=False)
class CohortEffects:
    """Cohorts x genes. An absent estimate is 0 with an infinite variance, and so has no weight."""

    effects: Floats
    variances: Floats

    @staticmethod
    def of(effects: Any, variances: Any) -> CohortEffects:
        """From genes x cohorts, or one row."""
        effects, variances = (np.atleast_2d(np.asarray(a, dtype=np.float64)).T.copy() for a in (effects, variances))
        present = np.isfinite(effects) & np.isfinite(variances) & (variances > 0)
        return CohortEffects(np.where(present, effects, 0.0), np.where(present, variances, np.inf))

    @property
    def cohorts(self) -> Ints:
        """The number that each gene has."""
        return np.asarray(np.isfinite(self.variances).sum(axis=0))

    def take(self, genes: Any) -> CohortEffects:
        return CohortEffects(self.effects[:, genes], self.variances[:, genes])

    def weigh(self, tau2: Any) -> tuple[Floats, Floats, Floats]:
        """The weights, their sum, and the weighted mean."""
        weights = 1 / (self.variances + tau2)
        total = weights.sum(axis=0)
        return weights, total, (weights * self.effects).sum(axis=0) / total


def pool(effects: Any, variances: Any, method: str = "reml") -> Pooled:
    """Pool each gene's estimates over cohorts, as ``rma`` in R's metafor does.

    Parameters
    ----------
    effects, variances
        Genes x cohorts, or one row. A cohort counts if its effect is finite and its variance finite and positive.
    method
        ``fixed``, ``dl`` (DerSimonian-Laird) or ``reml``.
    """
    between = choose("pooling method", method, BETWEEN_COHORT_VARIANCE)
    observed = CohortEffects.of(effects, variances)
    cohorts = observed.cohorts
    several = cohorts > 1
    freedom = np.where(several, cohorts - 1.0, np.nan)
    with np.errstate(divide="ignore", invalid="ignore"):
        q, trace = _cochran(observed)
        tau2 = np.zeros(len(cohorts))
        tau2[several] = between(observed.take(several))
        _, total, estimate = observed.weigh(tau2)
        i2 = tau2 / (tau2 + freedom / trace)
        if between is _no_heterogeneity:
            i2 = np.maximum(1 - freedom / q, 0)
        se = np.where(cohorts > 0, total**-0.5, np.nan)
    tau2[~several] = q[~several] = np.nan
    return Pooled(estimate, se, tau2, i2, q, chdtrc(freedom, q), cohorts)


def _cochran(observed: CohortEffects) -> tuple[Floats, Floats]:
    """Q, and the rate at which its expectation grows with tau²."""
    weights, total, mean = observed.weigh(0.0)
    return (weights * (observed.effects - mean) ** 2).sum(axis=0), total - (weights**2).sum(axis=0) / total


def _no_heterogeneity(observed: CohortEffects) -> Floats:
    return np.zeros(observed.effects.shape[1])


def dersimonian_laird(observed: CohortEffects) -> Floats:
    q, trace = _cochran(observed)
    return np.asarray(np.maximum(q - observed.cohorts + 1, 0) / trace)


def _hedges(observed: CohortEffects) -> Floats:
    present = np.isfinite(observed.variances)
    spread = observed.effects.var(axis=0, ddof=1, where=present)
    return np.asarray(np.maximum(spread - observed.variances.mean(axis=0, where=present), 0))


def _reml(observed: CohortEffects) -> Floats:
    """Climb from Hedges' estimate, inside a bracket that each step narrows; 0 wins if it is more likely."""
    tau2 = _hedges(observed)
    active = np.arange(len(tau2))
    low, high = np.full(len(tau2), -np.inf), np.full(len(tau2), np.inf)
    scale = observed.variances.min(axis=0)
    for _ in range(MAX_STEPS):
        now = tau2[active]
        step = _reml_step(observed.take(active), now)
        low, high = np.where(step > 0, now, low), np.where(step < 0, now, high)
        proposed = np.maximum(now + step, now / 2)
        settled = np.abs(proposed - now) <= TOLERANCE * (now + scale[active])
        in_bracket = (low < proposed) & (proposed < high)
        tau2[active] = np.where(settled | in_bracket, proposed, (low + high) / 2)
        active, low, high = active[~settled], low[~settled], high[~settled]
        if not len(active):
            break
    zero_is_likelier = restricted_deviance(observed, 0.0) <= restricted_deviance(observed, tau2)
    at_zero = (tau2 <= 2 * TOLERANCE * scale) | zero_is_likelier
    return np.where(at_zero, 0.0, tau2)


def _reml_step(observed: CohortEffects, tau2: Floats) -> Floats:
    """Newton's step where the likelihood is clearly concave, and Fisher's elsewhere."""
    weights, total, mean = observed.weigh(tau2)
    pulls = weights * (observed.effects - mean)
    squares = (weights**2).sum(axis=0)
    # Each is twice the usual one: the score for tau², its expected information, and the observed curvature.
    score = (pulls**2).sum(axis=0) - total + squares / total
    expected = squares - 2 * (weights**2 * weights).sum(axis=0) / total + (squares / total) ** 2
    curvature = 2 * ((weights * pulls**2).sum(axis=0) - (weights * pulls).sum(axis=0) ** 2 / total) - expected
    return np.asarray(score / np.where(curvature > expected / 10, curvature, expected))


def restricted_deviance(observed: CohortEffects, tau2: Any) -> Floats:
    """Minus twice the restricted log likelihood, up to a constant."""
    weights, total, mean = observed.weigh(tau2)
    with np.errstate(divide="ignore"):  # an absent cohort has the weight 0
        terms = weights * (observed.effects - mean) ** 2 - np.log(weights)
    return np.asarray(terms.sum(axis=0, where=weights > 0) + np.log(total))


BETWEEN_COHORT_VARIANCE: dict[str, Callable[[CohortEffects], Floats]] = {
    "reml": _reml,
    "dl": dersimonian_laird,
    "fixed": _no_heterogeneity,
}
