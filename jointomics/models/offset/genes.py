"""The training genes in the form that both learners search."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np

from jointomics.arrays import Floats, Ints
from jointomics.parallel.threads import in_blocks

CACHED_VALUES = 1 << 16
THREAD_VALUES = 1 << 21
CONSTANT_BELOW = 1e-12
ROUNDING = 1e-5
"""A bound on the error of a single-precision dot product, as a share of the product of the two norms."""


class Genes:
    """``values`` is genes x patients: centred within each stratum, then divided by ``spread``.

    ``block`` hands over a slice of genes at a time. A constant gene is all zeros, and is never chosen.
    """

    def __init__(self, block: Callable[[slice], Floats], genes: int, strata: Ints) -> None:
        self.strata, self.count, self.patients = strata, genes, len(strata)
        self.values, self.spread = np.empty((genes, self.patients)), np.empty(genes)
        self._single = np.empty(self.values.shape, np.float32)
        members = (strata[:, None] == np.unique(strata)).astype(np.float64)
        shares = members / members.sum(axis=0)

        def standardise(some: slice) -> None:
            own, measured = self.values[some], block(some)
            means = measured @ shares
            np.subtract(measured, means if means.shape[1] == 1 else means @ members.T, out=own)
            spread = np.sqrt(np.einsum("gp,gp->g", own, own) / self.patients)
            self.spread[some] = np.where(spread > CONSTANT_BELOW * np.abs(means).max(axis=1), spread, np.inf)
            own *= 1 / self.spread[some, None]
            self._single[some] = own

        self._in_cached_blocks(standardise)

    def _in_cached_blocks(self, work: Callable[[slice], Any]) -> None:
        def several(some: slice) -> None:
            edges = [*range(some.start, some.stop, 1 + CACHED_VALUES // self.patients), some.stop]
            for start, stop in pairwise(edges):
                work(slice(start, stop))

        in_blocks(several, self.count, 1 + THREAD_VALUES // self.patients)

    def norms(self, counts: Floats, *, centred: bool) -> Floats:
        """Fits x genes: the root of each gene's sum of squares in each fit, or infinity where it does not vary."""
        norms, totals = np.empty((len(counts), self.count)), counts.sum(axis=1, keepdims=True)

        def fill(some: slice) -> None:
            own = self.values[some].T
            squares = counts @ own**2
            if centred:
                squares -= (counts @ own) ** 2 / totals
            norms[:, some] = np.sqrt(np.where(squares > CONSTANT_BELOW * totals, squares, np.inf))

        self._in_cached_blocks(fill)
        return norms

    def score_bounds(self, residuals: Floats, inverse_norms: Any) -> Any:
        """Fits x genes: just above |gene . residual| / norm, from one matrix product in single precision.

        That halves the time, and loses nothing: the few genes that could matter are then computed exactly.
        """
        bounds, single = np.empty(inverse_norms.shape, np.float32), residuals.astype(np.float32)
        slack = (ROUNDING * np.sqrt(self.patients) * np.linalg.norm(single, axis=1, keepdims=True)).astype(np.float32)

        def fill(some: slice) -> None:
            own = np.abs((self._single[some] @ single.T).T, out=bounds[:, some])
            own += slack
            own *= inverse_norms[:, some]

        in_blocks(fill, self.count, 1 + THREAD_VALUES // self.patients)
        return bounds
