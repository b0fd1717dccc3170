"""Random effects that allow for not knowing tau², whose distribution is learned across genes.

A few cohorts say little about one gene's tau², and a test that takes its estimate for the truth is far too ready to
reject. Thousands of genes do show how tau² is distributed. Each gene's result is then averaged over its posterior.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from jointomics.arrays import Floats
from jointomics.meta_analysis.random_effects import CohortEffects, dersimonian_laird, restricted_deviance

GRID_POINTS = 20
EM_STEPS = 100
PRIOR_GENES = 3.0
"""As many imagined genes are spread evenly over the grid, so that a few real ones cannot rule out a large tau²."""
QUANTILE_STEPS = 60
QUANTILE_TOLERANCE = 1e-8


@dataclass(frozen=True, eq=False)
class NormalMixture:
    """One mixture a gene. Each array is components x genes."""

    weights: Floats
    means: Floats
    sds: Floats

    def mean(self) -> Floats:
        return np.asarray((self.weights * self.means).sum(axis=0))

    def two_sided_p(self) -> Floats:
        """Twice the lesser of the probabilities below and above 0."""
        z = self.means * np.where(self.mean() < 0, -1, 1) / self.sds
        beyond = (self.weights * ndtr(-z)).sum(axis=0)
        return np.asarray(2 * np.minimum(beyond, 1 - beyond))

    def quantile(self, level: float) -> Floats:
        """Newton's method on the probit scale, where one normal is a line, inside a bracket that each step narrows."""
        target = ndtri(level)
        of_components = self.means + target * self.sds
        low, high = of_components.min(axis=0), of_components.max(axis=0)
        value = np.asarray((self.weights * of_components).sum(axis=0))
        scale, active = self.sds.min(axis=0), np.arange(len(value))
        for _ in range(QUANTILE_STEPS):
            now, weights, sds = value[active], self.weights[:, active], self.sds[:, active]
            z = (now - self.means[:, active]) / sds
            probit = ndtri((weights * ndtr(z)).sum(axis=0))
            low, high = np.where(probit < target, now, low), np.where(probit > target, now, high)
            with np.errstate(all="ignore"):
                step = (target - probit) * np.exp(-(probit**2) / 2) / (weights / sds * np.exp(-(z**2) / 2)).sum(axis=0)
            settled = np.abs(step) <= np.sqrt(QUANTILE_TOLERANCE) * scale[active]  # the next step would be its square
            proposed = now + step
            in_bracket = (low < proposed) & (proposed < high)
            value[active] = np.where(settled | in_bracket, proposed, (low + high) / 2)
            active, low, high = active[~settled], low[~settled], high[~settled]
            if not len(active):
                break
        return value


@dataclass(frozen=True, eq=False)
class Averaged:
    """One value a gene, on the scale of the effects. The 95% intervals are for the mean and for a new cohort."""

    estimate: Floats
    low: Floats
    high: Floats
    p: Floats
    new_low: Floats
    new_high: Floats


def pool_over_tau2(effects: Floats, variances: Floats) -> Averaged:
    """From genes x cohorts, NaN where a cohort has no estimate. All is NaN unless some gene has two cohorts."""
    observed = CohortEffects.of(effects, variances)
    results = np.full((6, len(effects)), np.nan)
    estimated = observed.cohorts > 0
    if (observed.cohorts > 1).any():
        observed = observed.take(estimated)
        grid = _grid(observed)
        posterior = _posterior(observed, grid)
        precision, means = np.stack([observed.weigh(tau2)[1:] for tau2 in grid], axis=1)
        mean = NormalMixture(posterior, means, precision**-0.5)
        new = NormalMixture(posterior, means, np.sqrt(1 / precision + grid[:, None]))
        results[:, estimated] = (
            mean.mean(), mean.quantile(0.025), mean.quantile(0.975), mean.two_sided_p(),
            new.quantile(0.025), new.quantile(0.975),
        )  # fmt: skip
    return Averaged(*results)


def _grid(observed: CohortEffects) -> Floats:
    """Values of tau²: 0, then from far below the cohorts' own variances to beyond the most heterogeneous gene's."""
    typical = np.median(observed.variances[np.isfinite(observed.variances)])
    largest = dersimonian_laird(observed.take(observed.cohorts > 1)).max()
    return np.append(0.0, np.geomspace(typical / 20, max(25 * typical, 2 * largest), GRID_POINTS - 1))


def _posterior(observed: CohortEffects, grid: Floats) -> Floats:
    """Grid x genes. The restricted likelihood depends only on how cohorts differ, and so not on a gene's effect."""
    deviance = np.array([restricted_deviance(observed, tau2) for tau2 in grid])
    likelihood = np.exp((deviance.min(axis=0) - deviance) / 2)
    informative = np.ascontiguousarray(likelihood[:, observed.cohorts > 1])
    shares = np.full(len(grid), 1 / len(grid))
    for _ in range(EM_STEPS):
        # einsum adds in one order, where a matrix product's rounding would depend on the number of threads.
        density = np.einsum("t,tg->g", shares, informative)
        genes = shares * np.einsum("tg,g->t", informative, 1 / density) + PRIOR_GENES / len(grid)
        shares = genes / genes.sum()
    joint = shares[:, None] * likelihood
    return np.asarray(joint / joint.sum(axis=0))
