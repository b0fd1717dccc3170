"""The Cox lasso, elastic net and ridge with an offset, and the choice of their penalty."""

from dataclasses import dataclass

import numpy as np

from jointomics.arrays import Bools, Floats
from jointomics.errors import InputError, NotEstimable, whole_number
from jointomics.learners.offset.descent import Descent
from jointomics.learners.offset.problem import ChosenGenes, Problem, Tuned
from jointomics.learners.offset.ridge_descent import RidgeDescent
from jointomics.learners.offset.sparse_descent import SparseDescent

HOPELESS_RISE = (50, 100)
"""Tuning ends once the cross-validated deviance is above its least value by 1 an event, held within these limits."""
CLEAR_RISE = 5.0
"""With ``patience`` this rise is enough, once it has lasted for that many penalties."""


@dataclass(frozen=True)
class Lasso:
    """The settings of the learner. ``tolerance`` is the largest error in a gene's score, as a share of its penalty."""

    l1_ratio: float = 1.0
    folds: int = 10
    tolerance: float = 1e-4
    stop_early: bool = True
    penalties: int = 100
    patience: int | None = None

    def __post_init__(self) -> None:
        if not 0 <= self.l1_ratio <= 1:
            raise InputError(f"l1_ratio must be from 0 (ridge) to 1 (the lasso), not {self.l1_ratio!r}.")
        if not 1e-12 <= self.tolerance <= 0.1:
            raise InputError(f"The tolerance must be from 1e-12 to 0.1, not {self.tolerance!r}.")
        whole_number("The number of folds", self.folds, 2, 1000)

    def fit(self, problem: Problem, generator: np.random.Generator) -> Tuned:
        return self.tune(problem, problem.deal_folds(self.folds, generator))

    def tune(self, problem: Problem, trains: Bools) -> Tuned:
        """The fit at the least cross-validated deviance, given per event. ``trains`` is folds x patients."""
        if problem.outcome.events < 2 or not trains.any():
            raise NotEstimable("too few training events to choose a penalty")
        descent = self._descent(problem, np.vstack([np.ones(trains.shape[1]), trains]))
        everyone = np.ones(trains.shape)
        penalties, deviances = [], []
        for penalty in descent.along(descent.penalties(self.penalties)):
            # As in ``Problem.held_out_logliks``, but the folds' own likelihoods are known already.
            lost_by_all = descent.saturated[0] - problem.likelihoods(descent.predictors[1:], everyone)[0]
            lost_in_training = (descent.saturated - descent.logliks)[1:]
            penalties.append(penalty)
            deviances.append(2 * float((lost_by_all - lost_in_training).sum()))
            if self.stop_early and self._past_the_best(deviances, problem.outcome.events):
                break
        best = int(np.argmin(deviances))
        selection = descent.selections([best])[0]
        return Tuned(selection, np.array(penalties), np.array(deviances) / problem.outcome.events, best)

    def path(self, problem: Problem, penalties: Floats | None = None) -> tuple[Floats, list[ChosenGenes]]:
        """The fits at falling penalties, as far as they are stable."""
        descent = self._descent(problem, np.ones((1, len(problem.outcome))))
        if penalties is None:
            penalties = descent.penalties(self.penalties)
        reached = list(descent.along(penalties))
        return np.array(reached), descent.selections(range(len(reached)))

    def _descent(self, problem: Problem, counts: Floats) -> Descent:
        if self.l1_ratio == 0:
            return RidgeDescent(problem, counts, self.l1_ratio, self.tolerance)
        return SparseDescent(problem, counts, self.l1_ratio, self.tolerance)

    def _past_the_best(self, deviances: list[float], events: int) -> bool:
        least = min(deviances)
        rise, since = deviances[-1] - least, len(deviances) - 1 - deviances.index(least)
        if self.patience is not None and since >= self.patience and rise > CLEAR_RISE:
            return True
        return rise > min(max(events, HOPELESS_RISE[0]), HOPELESS_RISE[1])
