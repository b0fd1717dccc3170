"""The ridge path, solved for principal components, of which there are never more than patients.

A rotation of the genes leaves the ridge penalty as it is, so the answer is the same as for the genes themselves.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from jointomics.arrays import Bools, Floats
from jointomics.learners.components import eigenvectors
from jointomics.learners.offset.descent import Descent
from jointomics.learners.offset.problem import ChosenGenes, Problem
from jointomics.parallel.threads import in_threads
from jointomics.survival._cox_kernels import solve_ridge

GENES_AT_ONCE = 512
THREADED_VALUES = 1 << 16


@dataclass(frozen=True, eq=False)
class _Components:
    """One fit's components x patients, their sums of squares, and their current coefficients."""

    values: Floats
    sizes: Floats
    coef: Floats


class RidgeDescent(Descent):
    def __init__(self, problem: Problem, counts: Floats, l1_ratio: float, tolerance: float) -> None:
        super().__init__(problem, counts, l1_ratio, tolerance)
        self._components = list(in_threads(self._rotate, range(len(counts))))
        self._path: list[Floats] = []

    def _scaled_genes(self, fit: int, at_once: int = GENES_AT_ONCE) -> Iterator[Floats]:
        """Blocks of genes x patients, each gene of length 1 among the fit's patients, or 0 if it is constant there."""
        for start in range(0, self._problem.genes.count, at_once):
            block = self._problem.genes.rows(slice(start, start + at_once))
            block *= 1 / self._norms[fit, start : start + at_once, None]
            yield block

    def _rotate(self, fit: int) -> _Components:
        genes = self._problem.genes
        if genes.count <= genes.patients:
            scaled = next(self._scaled_genes(fit, genes.count))
            sizes, axes = eigenvectors(scaled @ scaled.T)
            values = axes @ scaled
        else:
            products = np.zeros((genes.patients, genes.patients))
            for block in self._scaled_genes(fit):
                products += block.T @ block
            sizes, by_patient = eigenvectors(products)
            values = by_patient * np.sqrt(sizes)[:, None]
        return _Components(values, sizes, np.zeros(len(sizes)))

    def _descend(self, previous: float, penalty: float) -> Bools:
        live, stable = np.flatnonzero(self._live).tolist(), np.ones(len(self._live), bool)
        if self._components[0].values.size > THREADED_VALUES:
            stable[live] = list(in_threads(partial(self._solve, penalty), live))
        else:
            stable[live] = [self._solve(penalty, fit) for fit in live]
        self.logliks = self._problem.likelihoods(self.predictors, self._counts)[0]
        return stable

    def _solve(self, penalty: float, fit: int) -> bool:
        problem, components = self._problem, self._components[fit]
        if not len(components.sizes):
            return True
        # A patient's information is about the number of events expected of them.
        information = components.sizes * (self._counts[fit] @ problem.outcome.event / len(problem.outcome))
        coef, predictor = components.coef.copy(), self.predictors[fit].copy()
        converged = solve_ridge(
            components.values, information, coef, penalty, self._counts[fit], problem.sets.order, problem.sets.steps,
            self._tolerance, predictor,
        )  # fmt: skip
        if converged:
            components.coef[:], self.predictors[fit] = coef, predictor
        return converged

    def _remember(self) -> None:
        self._path.append(self._components[0].coef.copy())

    def selections(self, positions: Sequence[int]) -> list[ChosenGenes]:
        """The genes' coefficients are a weighted sum of the patients' values."""
        whole = self._components[0]
        by_patient = (np.array([self._path[position] for position in positions]) / whole.sizes) @ whole.values
        coefs = np.hstack([by_patient @ block.T for block in self._scaled_genes(0)]) / self._norms[0]
        return [ChosenGenes.of(coef, self._problem.genes) for coef in coefs]
