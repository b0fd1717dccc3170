"""A layer's standardised features, a block at a time."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from jointomics.arrays import Floats
from jointomics.corrections.base import Correction
from jointomics.corrections.merged import Merged
from jointomics.corrections.scaled import BLOCK_VALUES, Scaled
from jointomics.errors import NotEstimable
from jointomics.learners.multikernel.terms import EXPRESSION
from jointomics.parallel.threads import in_blocks, in_threads
from jointomics.study.view import View

PARTIAL_SUMS = 4
ROUNDING = 1e-12


class Features:
    """Merged, centred within cohorts and scaled to variance 1. Features that do not vary are left out."""

    def __init__(self, view: View, layer: str, method: Correction, names: pd.Index | None = None) -> None:
        self._layer = layer
        measured = view if layer == EXPRESSION else view.layer(layer, names)
        self._all_names, self._merged = measured.genes, Merged(method, measured)
        self.patients = len(measured)
        self._step = max(256, BLOCK_VALUES // self.patients)
        means, spread = _moments(self._merged.train, self._step)
        self._means = dict(zip(measured.names, means, strict=True))
        self._varying = np.flatnonzero(spread > ROUNDING * np.abs(means).max(axis=0))
        if not len(self._varying):
            raise NotEstimable(f"no feature of the layer {layer!r} varies")
        self._spread, self.names = spread, measured.genes[self._varying]
        self.constant = len(spread) - len(self._varying)

    def __len__(self) -> int:
        return len(self._varying)

    def blocks(self, new: View | None = None, every: slice = slice(None)) -> Iterator[Any]:
        """Features x patients in single precision. A cohort that training never saw is centred on itself."""
        if new is None:
            scaled = self._merged.train
        else:
            scaled = self._merged.apply(new if self._layer == EXPRESSION else new.layer(self._layer, self._all_names))
        for start in range(0, len(self), self._step)[every]:
            rows = self._varying[start : start + self._step]
            block = scaled.block(rows)
            for part, of_cohort in zip(scaled.parts, _by_cohort(block, scaled), strict=True):
                of_cohort -= (self._means[part.name][rows] if part.name in self._means else of_cohort.mean(axis=1))[
                    :, None
                ]
            yield np.multiply(block, 1 / self._spread[rows, None], out=np.empty(block.shape, np.float32))

    def matrix(self) -> Any:
        whole = np.empty((len(self), self.patients), np.float32)
        for number, block in enumerate(self.blocks()):
            whole[number * self._step :][: len(block)] = block
        return whole

    def kernel(self) -> Floats:
        """ZZ'/p, patients x patients."""

        def partial_sum(first: int) -> Any:
            total = np.zeros((self.patients, self.patients), np.float32)
            for block in self.blocks(every=slice(first, None, PARTIAL_SUMS)):
                total += block.T @ block
            return total

        kernel = np.zeros((self.patients, self.patients))
        for piece in in_threads(partial_sum, range(PARTIAL_SUMS)):
            kernel += piece
        kernel /= len(self)
        return kernel


def _by_cohort(block: Floats, scaled: Scaled) -> list[Floats]:
    return np.hsplit(block, np.cumsum([len(part) for part in scaled.parts])[:-1])


def _moments(scaled: Scaled, step: int) -> tuple[Floats, Floats]:
    """Means by cohort, and the standard deviation about them."""

    def some(rows: slice) -> Floats:
        block, means = scaled.block(rows), []
        for of_cohort in _by_cohort(block, scaled):
            means.append(of_cohort.mean(axis=1))
            of_cohort -= means[-1][:, None]
        return np.array([*means, np.einsum("ij,ij->i", block, block)])

    moments = np.hstack(in_blocks(some, scaled.genes, step))
    return moments[:-1], np.sqrt(moments[-1] / max(scaled.patients - 1, 1))
