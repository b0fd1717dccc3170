"""The path of the lasso and the elastic net, on which only a few genes need solving for at each penalty."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from jointomics.arrays import Bools, Floats, Ints
from jointomics.learners.offset.descent import Descent
from jointomics.learners.offset.problem import ChosenGenes, Problem
from jointomics.parallel.threads import in_threads
from jointomics.survival._cox_kernels import solve_penalised

THREADED_VALUES = 1 << 15


class SparseDescent(Descent):
    def __init__(self, problem: Problem, counts: Floats, l1_ratio: float, tolerance: float) -> None:
        super().__init__(problem, counts, l1_ratio, tolerance)
        self._inverse = (1 / (self._norms * self._root_size[:, None])).astype(np.float32)
        self._coef = np.zeros(self._norms.shape)
        # The l1 penalty below which each gene would enter each fit.
        self._entry = problem.genes.score_bounds(self._null_residuals, self._inverse)
        self._path: list[ChosenGenes] = []

    def _remember(self) -> None:
        self._path.append(ChosenGenes.of(self._coef[0], self._problem.genes))

    def selections(self, positions: Sequence[int]) -> list[ChosenGenes]:
        return [self._path[position] for position in positions]

    def _descend(self, previous: float, penalty: float) -> Bools:
        """Solve on the genes that the strong rule keeps, then admit any that it was wrong about."""
        problem, ratio = self._problem, self._l1_ratio
        strong_rule = min(max(2 * penalty - previous, 0.8 * penalty), penalty)
        working: Bools = (self._entry > float(ratio * strong_rule)) | (self._coef != 0)
        pending, stable = np.flatnonzero(self._live), np.ones(len(self._live), bool)
        threaded = np.count_nonzero(self._coef[0]) * problem.genes.patients > THREADED_VALUES
        while len(pending):
            wanted = np.flatnonzero(working[pending].any(axis=0))
            solve = partial(self._solve, penalty, working, wanted, problem.genes.rows(wanted))
            if threaded:
                stable[pending] = list(in_threads(solve, pending.tolist()))
            else:
                stable[pending] = [solve(fit) for fit in pending.tolist()]
            self.logliks[pending], residuals = problem.likelihoods(self.predictors[pending], self._counts[pending])
            self._entry[pending] = problem.genes.score_bounds(residuals, self._inverse[pending])
            overlooked = (self._entry[pending] > ratio * penalty) & ~working[pending]
            working[pending] |= overlooked
            pending = pending[overlooked.any(axis=1) & stable[pending]]
        return stable

    def _solve(self, penalty: float, working: Bools, wanted: Ints, values: Floats, fit: int) -> bool:
        """``values`` are those of the genes ``wanted``, which include the fit's working ones."""
        problem, genes = self._problem, np.flatnonzero(working[fit])
        norms, coef, predictor = self._norms[fit, genes], self._coef[fit, genes], np.empty(len(problem.offset))
        l1 = penalty * self._l1_ratio * self._root_size[fit] * norms
        l2 = penalty * (1 - self._l1_ratio) * norms**2
        converged = solve_penalised(
            values, np.searchsorted(wanted, genes), coef, l1, l2, problem.offset, self._counts[fit],
            problem.sets.order, problem.sets.steps, self._tolerance, predictor,
        )  # fmt: skip
        if converged:
            self._coef[fit, genes], self.predictors[fit] = coef, predictor
        return converged
