"""Penalised fits that go down a path of penalties together: the whole fit, and its folds."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

import numpy as np

from jointomics.arrays import Bools, Floats
from jointomics.learners.offset.problem import ChosenGenes, Problem

NEARLY_RIDGE = 1e-3
"""No penalty keeps genes out of a ridge fit, so as in glmnet its path starts where that of this l1 ratio would."""
SATURATED = 0.99
"""A fit that explains this share of the deviance is about to diverge, so its path ends."""


class Descent(ABC):
    """One fit for each row of ``counts``, the first on everyone. Each standardises genes on its own patients.

    ``predictors`` and ``logliks`` are those of every fit at the latest penalty.
    """

    def __init__(self, problem: Problem, counts: Floats, l1_ratio: float, tolerance: float) -> None:
        self._problem, self._counts, self._l1_ratio, self._tolerance = problem, counts, l1_ratio, tolerance
        self._root_size = np.sqrt(counts.sum(axis=1))
        self._norms = problem.genes.norms(counts, centred=True)
        self._live = np.ones(len(counts), bool)
        self.predictors = np.tile(problem.offset, (len(counts), 1))
        self.saturated = problem.saturated_logliks(counts)
        self.logliks, self._null_residuals = problem.likelihoods(self.predictors, counts)
        self._null_logliks = self.logliks.copy()
        self._largest = self._entry_of_first_gene() / max(l1_ratio, NEARLY_RIDGE)

    def _entry_of_first_gene(self) -> float:
        """The l1 penalty at which the whole fit takes its first gene. Single precision finds the contenders."""
        genes, residuals = self._problem.genes, self._null_residuals[:1]
        inverse_norms = (1 / self._norms[:1]).astype(np.float32)
        bounds = genes.score_bounds(residuals, inverse_norms)[0]
        slack = genes.in_single_precision(residuals)[1][0]
        leading = np.flatnonzero(bounds >= bounds.max() - 2 * slack * inverse_norms.max())
        scores = np.abs(genes.rows(leading) @ residuals[0]) / self._norms[0, leading]
        return float(scores.max() / self._root_size[0])

    def penalties(self, number: int) -> Floats:
        """glmnet's sequence: from the least penalty that keeps every gene out."""
        if self._largest < 1e-12:
            return np.ones(1)
        genes = self._problem.genes
        if self._l1_ratio < 0.01:
            depth = 1e-5  # a ridge path starts so high that glmnet's range would end before the coefficients have grown
        elif genes.patients < genes.count:
            depth = 1e-2
        else:
            depth = 1e-4
        return self._largest * np.geomspace(1, depth, number)

    def along(self, penalties: Floats) -> Iterator[float]:
        """Go to each penalty, or at last to the least stable one, and yield it. An unstable fold stays where it was."""
        reached, yielded = self._largest, np.inf
        for goal in penalties:
            while self._live[0] and yielded != goal:
                penalty = float(goal)
                if 0.7 * reached > max(goal, 1e-12):
                    penalty = 0.8 * reached  # warm starts need near neighbours, so a wide gap is crossed in stages
                stable = self._descend(reached, penalty)
                explained, possible = self.logliks - self._null_logliks, self.saturated - self._null_logliks
                self._live &= stable & (explained <= SATURATED * possible)
                if stable[0]:
                    reached = penalty
                if (reached == goal or not self._live[0]) and reached != yielded:
                    yielded = reached
                    self._remember()
                    yield reached

    @abstractmethod
    def _descend(self, previous: float, penalty: float) -> Bools:
        """Move the live fits to this penalty. Returns whether each fit converged."""

    @abstractmethod
    def _remember(self) -> None:
        """Keep the whole fit as it now stands."""

    @abstractmethod
    def selections(self, positions: Sequence[int]) -> list[ChosenGenes]:
        """The whole fit at these positions among the penalties that were yielded."""
