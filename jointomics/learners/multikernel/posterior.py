"""The kept sweeps of one fit."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from jointomics.arrays import Floats, Table
from jointomics.learners.multikernel.chains import Batch, Run
from jointomics.learners.multikernel.diagnostics import diagnose

NOT_CONVERGED = "not converged"
"""Every note on such a fit has these words, by which the finding and the plots know it."""


@dataclass(frozen=True)
class Goal:
    """Chains run until every term has this effective sample size and R-hat.

    With ``summed``, the omics terms count as one: predictions hardly depend on how they divide their sum.
    """

    chains: int
    ess: float
    rhat: float
    summed: bool = False


class Posterior:
    """Fit number ``fit`` of a batch, from ``runs``, which is chains x rounds. ``sweeps`` counts the warm-up too."""

    def __init__(self, batch: Batch, fit: int, runs: Sequence[Sequence[Run]], sweeps: int, goal: Goal) -> None:
        self._runs, self._fit, self.sweeps, self.goal = runs, fit, sweeps, goal
        self.model, self.bases, self.fixed = batch.model, batch.bases, batch.trainings[fit].fixed
        self.variances = np.array([np.concatenate([run.trace[fit] for run in chain]) for chain in runs])
        """Chains x kept sweeps x terms."""
        if self.model.clinical:
            # A draw's variance includes the coefficients' own uncertainty, which would credit useless covariates.
            drawn = self.variances[..., 0]
            drawn[:] = np.maximum(drawn - drawn.mean() + batch.clinical_variance(self.mean(0), fit), 0)
        self.shares = self.variances / self.variances.sum(axis=2, keepdims=True)

    @cached_property
    def diagnostics(self) -> tuple[Floats, Floats]:
        """Each term's effective sample size and R-hat: the worse of its variance's and its share's."""
        by_series = []
        for series in (self.variances, self.shares):
            if self.goal.summed:
                clinical_omics_residual = np.unique([0, int(self.model.clinical), series.shape[2] - 1])
                series = np.add.reduceat(series, clinical_omics_residual, axis=2)
            by_series.append([diagnose(series[..., term]) for term in range(series.shape[2])])
        ess, rhat = np.moveaxis(np.array(by_series), 2, 0)
        return ess.min(axis=0), rhat.max(axis=0)

    @property
    def converged(self) -> bool:
        ess, rhat = self.diagnostics
        return bool(ess.min() >= self.goal.ess and rhat.max() <= self.goal.rhat)

    @property
    def warning(self) -> str:
        """Empty if the chains converged."""
        return "" if self.converged else f"{NOT_CONVERGED} in {self.sweeps:,} iterations"

    def summary(self) -> Table:
        """One row a term: posterior means, and the share's central 95% interval."""
        low, high = np.quantile(self.shares, [0.025, 0.975], axis=(0, 1))
        variance, share = self.variances.mean(axis=(0, 1)), self.shares.mean(axis=(0, 1))
        ess, rhat = self.diagnostics
        return {"variance": variance, "share": share, "low": low, "high": high, "ess": ess, "rhat": rhat}

    def mean(self, block: int) -> Floats:
        """The mean coefficients of the fixed effects (block 0) or of a basis (from 1)."""
        total = np.sum([run.sums[block][self._fit] for chain in self._runs for run in chain], axis=0)
        return np.asarray(total / self.variances[..., 0].size)

    def inclusion(self, basis: int) -> Floats:
        """Chains x features."""
        totals = [np.sum([run.inclusion[basis][self._fit] for run in chain], axis=0) for chain in self._runs]
        return np.asarray(np.array(totals) / self.shares.shape[1])

    def draws(self) -> tuple[Floats, list[Floats]]:
        """The kept states, one a row: their variances, and their coefficients by block as in ``mean``."""
        states = [state for chain in self._runs for run in chain for state in run.draws]
        blocks = zip(*([state.fixed, *state.coefs] for state in states), strict=True)
        coefs = [np.array([of_state[self._fit] for of_state in block]) for block in blocks]
        return np.array([state.variances[self._fit] for state in states]), coefs
