"""The training genes in the form that the Cox learners search."""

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
    """Genes x patients: centred within each stratum, then divided by ``spread``.

    Only ``single``, in single precision, is stored. ``rows`` makes the few that a fit needs from ``block``,
    which hands over a slice or an array of genes. A constant gene is all zeros, and is never chosen.
    """

    def __init__(self, block: Callable[[slice | Ints], Floats], genes: int, strata: Ints) -> None:
        self.strata, self.count, self.patients = strata, genes, len(strata)
        self.single = np.empty((genes, self.patients), np.float32)
        self.spread = np.empty(genes)
        self._block = block
        self._members = (np.unique(strata)[:, None] == strata).astype(np.float64)  # strata x patients
        self._means = np.empty((genes, len(self._members)))
        shares = self._members.T / self._members.sum(axis=1)

        def standardise(some: slice) -> None:
            measured = block(some)
            means = measured @ shares
            self._means[some] = means
            values = self._centred(measured, some)
            spread = np.sqrt(np.einsum("gp,gp->g", values, values) / self.patients)
            self.spread[some] = np.where(spread > CONSTANT_BELOW * np.abs(means).max(axis=1), spread, np.inf)
            np.multiply(values, 1 / self.spread[some, None], out=self.single[some])

        self._in_cached_blocks(standardise)

    def _centred(self, measured: Floats, genes: slice | Ints) -> Floats:
        means = self._means[genes]
        if len(self._members) > 1:  # a lone stratum's means broadcast as they are
            means = means @ self._members
        return np.subtract(measured, means, order="C")

    def rows(self, genes: slice | Ints) -> Floats:
        """Some genes in double precision."""
        values = self._centred(self._block(genes), genes)
        values *= 1 / self.spread[genes, None]
        return values

    def _in_cached_blocks(self, work: Callable[[slice], Any]) -> None:
        """Call ``work`` on slices of genes that fit the processor's cache. A thread takes several at a time."""

        def several(some: slice) -> None:
            edges = [*range(some.start, some.stop, 1 + CACHED_VALUES // self.patients), some.stop]
            for start, stop in pairwise(edges):
                work(slice(start, stop))

        in_blocks(several, self.count, 1 + THREAD_VALUES // self.patients)

    def norms(self, counts: Floats, *, centred: bool) -> Floats:
        """Fits x genes: the root of each gene's sum of squares in each fit, or infinity where it does not vary."""
        norms, totals = np.empty((len(counts), self.count)), counts.sum(axis=1, keepdims=True)

        def fill(some: slice) -> None:
            values = self.rows(some).T
            squares = counts @ values**2
            if centred:
                squares -= (counts @ values) ** 2 / totals
            norms[:, some] = np.sqrt(np.where(squares > CONSTANT_BELOW * totals, squares, np.inf))

        self._in_cached_blocks(fill)
        return norms

    def in_single_precision(self, residuals: Floats) -> tuple[Any, Any]:
        """The residuals, and a column of the largest error in their product with a row of ``single``."""
        single = residuals.astype(np.float32)
        slack = ROUNDING * np.sqrt(self.patients) * np.linalg.norm(single, axis=1, keepdims=True)
        return single, slack.astype(np.float32)

    def score_bounds(self, residuals: Floats, inverse_norms: Any) -> Any:
        """Fits x genes: just above |gene . residual| / norm, from one matrix product in single precision.

        That halves the time, and loses nothing: the few genes that could matter are then computed exactly.
        """
        bounds = np.empty(inverse_norms.shape, np.float32)
        single, slack = self.in_single_precision(residuals)

        def fill(some: slice) -> None:
            products = np.abs((self.single[some] @ single.T).T, out=bounds[:, some])
            products += slack
            products *= inverse_norms[:, some]

        in_blocks(fill, self.count, 1 + THREAD_VALUES // self.patients)
        return bounds
