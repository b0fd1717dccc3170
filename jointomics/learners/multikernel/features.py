"""A layer's standardised features, a block at a time."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from jointomics.arrays import Floats, Ints
from jointomics.corrections.base import Correction
from jointomics.corrections.merged import Merged
from jointomics.corrections.scaled import BLOCK_VALUES, Scaled
from jointomics.errors import NotEstimable
from jointomics.learners.multikernel.terms import EXPRESSION
from jointomics.parallel.threads import in_blocks
from jointomics.study.view import View

KERNEL_ROWS = 512
ROUNDING = 1e-12


class Features:
    """Merged, centred within cohorts and scaled to variance 1. Features that do not vary are left out.

    A feature that a cohort lacks is 0 there, and has variance 1 among the other patients.
    """

    def __init__(self, view: View, layer: str, method: Correction, names: pd.Index | None = None) -> None:
        self._layer = layer
        measured = view if layer == EXPRESSION else view.layer(layer, names)
        self._all_names, self._merged = measured.genes, Merged(method, measured)
        self.patients = len(measured)
        self._step = max(256, BLOCK_VALUES // self.patients)
        means, self._spread = _moments(self._merged.train, self._step)
        self._means = dict(zip(measured.names, means, strict=True))
        self._varying = np.flatnonzero(self._spread > ROUNDING * np.abs(means).max(axis=0))
        if not len(self._varying):
            raise NotEstimable(f"no feature of the layer {layer!r} varies")
        self.names = self._merged.features[self._varying]
        self.constant = len(self._spread) - len(self._varying)
        self.lacking = (~self._merged.train.has[:, self._varying]).mean(axis=1)[measured.strata]
        """For each patient, the share of the features that their cohort lacks."""

    def __len__(self) -> int:
        return len(self._varying)

    def blocks(self, new: View | None = None) -> Iterator[Any]:
        """Features x patients in single precision. A cohort that training never saw is centred on itself."""
        if new is None:
            scaled = self._merged.train
        elif self._layer == EXPRESSION:
            scaled = self._merged.apply(new)
        else:
            scaled = self._merged.apply(new.layer(self._layer, self._all_names))
        for start in range(0, len(self), self._step):
            yield self._standardised(scaled, self._varying[start : start + self._step])

    def _standardised(self, scaled: Scaled, rows: Ints) -> Any:
        block = scaled.block(rows)
        for part, of_cohort in zip(scaled.parts, _by_cohort(block, scaled), strict=True):
            means = self._means[part.name][rows] if part.name in self._means else of_cohort.mean(axis=1)
            of_cohort -= means[:, None]
        return np.multiply(block, 1 / self._spread[rows, None], out=np.empty(block.shape, np.float32))

    def matrix(self, features: slice = slice(None)) -> Any:
        """Features x patients in single precision."""
        rows = self._varying[features]
        values = np.empty((len(rows), self.patients), np.float32)

        def fill(some: slice) -> None:
            values[some] = self._standardised(self._merged.train, rows[some])

        in_blocks(fill, len(rows), self._step)
        return values

    def kernel(self) -> Any:
        """ZZ'/p in single precision, patients x patients.

        A feature that a patient lacks has an unknown value with variance 1, so it adds to their diagonal alone.
        Otherwise what those features do to survival would be counted as residual, in every cohort.
        """
        kernel = np.zeros((self.patients, self.patients), np.float32)

        def add_up_to_diagonal(values: Any, rows: slice) -> None:
            kernel[rows, : rows.stop] += values[:, rows].T @ values[:, : rows.stop]

        def mirror(rows: slice) -> None:
            kernel[: rows.start, rows] = kernel[rows, : rows.start].T

        at_once = max(self._step, self.patients // 2)
        for start in range(0, len(self), at_once):
            values = self.matrix(slice(start, start + at_once))
            in_blocks(partial(add_up_to_diagonal, values), self.patients, KERNEL_ROWS)
        in_blocks(mirror, self.patients, KERNEL_ROWS)
        kernel /= len(self)
        kernel[np.diag_indices(self.patients)] += self.lacking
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
    measured_in = np.array([len(part) for part in scaled.parts]) @ scaled.has
    return moments[:-1], np.sqrt(moments[-1] / np.maximum(measured_in - 1, 1))
