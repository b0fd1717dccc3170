"""Corrected expression that is never stored.

Most corrections are a step on each sample alone, then a scale and a shift for each gene. Only those
vectors are kept; blocks of the corrected matrix are computed when they are needed.
"""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any, Protocol

import numpy as np
import pandas as pd

from jointomics.arrays import Bools, Floats, Ints, read_only
from jointomics.corrections import _kernels
from jointomics.parallel.threads import in_blocks
from jointomics.records import storable
from jointomics.study.matrix import Matrix
from jointomics.study.view import LACKING, Part

BLOCK_VALUES = 1 << 21


@storable("moments")
@dataclass(frozen=True, eq=False)
class Moments:
    """Each gene's mean and sum of squared deviations over its ``n`` samples. All are 0 for a gene without any."""

    n: Ints
    mean: Floats
    squares: Floats

    def __post_init__(self) -> None:
        if self.mean.ndim != 1 or not self.n.shape == self.mean.shape == self.squares.shape:
            raise ValueError("its means and variances differ in length")

    @property
    def variance(self) -> Floats:
        return self.squares / np.maximum(self.n - 1, 1)

    def mapped(self, scale: Floats, shift: Floats) -> Moments:
        return Moments(self.n, self.mean * scale + shift, self.squares * scale**2)

    @staticmethod
    def pool(groups: Sequence[Moments]) -> Moments:
        if len(groups) == 1:
            return groups[0]
        sizes, means = np.array([group.n for group in groups]), np.array([group.mean for group in groups])
        n = sizes.sum(axis=0)
        # Summing differences from the first mean keeps a constant gene exactly constant.
        mean = means[0] + (sizes * (means - means[0])).sum(axis=0) / np.maximum(n, 1)
        squares = ([group.squares for group in groups] + sizes * (means - mean) ** 2).sum(axis=0)
        return Moments(n, mean, _without_rounding_error(squares, n, mean))

    @staticmethod
    def of_measured(block: Callable[[slice], Floats], genes: int, samples: int) -> Moments:
        """Leaving out NaN. ``block`` gives a slice of the genes x samples."""

        def of_block(rows: slice) -> Floats:
            values = block(rows)
            n = np.count_nonzero(~np.isnan(values), axis=1)
            mean = np.nansum(values, axis=1) / np.maximum(n, 1)
            squares = np.nansum((values - mean[:, None]) ** 2, axis=1)
            return np.array([n, mean, _without_rounding_error(squares, n, mean)])

        n, mean, squares = np.hstack(in_blocks(of_block, genes, 1 + BLOCK_VALUES // (16 * samples)))
        return Moments(n.astype(np.int64), mean, squares)


def _without_rounding_error(squares: Floats, n: Ints, mean: Floats) -> Floats:
    """Exactly 0 for a constant gene."""
    return np.where(squares <= n * (1e-13 * mean) ** 2, 0.0, squares)


@dataclass(frozen=True, eq=False)
class Samples:
    """Rows ``genes`` and ``columns`` of ``values``, as ``(value - centre) * factor`` by sample."""

    values: Floats
    genes: Ints
    columns: Ints
    centre: Floats
    factor: Floats

    @staticmethod
    def plain(values: Floats, genes: Ints, columns: Ints) -> Samples:
        return Samples(values, genes, columns, np.zeros(len(columns)), np.ones(len(columns)))

    def moments(self) -> Moments:
        def some(genes: slice) -> Floats:
            rows = self.genes[genes]
            buffer, moments = np.empty(len(self.columns)), np.empty((2, len(rows)))
            _kernels.gene_moments(self.values, rows, self.columns, self.centre, self.factor, buffer, moments)
            return moments

        mean, squares = np.hstack(in_blocks(some, len(self.genes), 1 + BLOCK_VALUES // len(self.columns)))
        measured = self.genes != LACKING
        return Moments(len(self.columns) * measured, mean * measured, squares * measured)


def inverse_root(squares: Floats) -> Floats:
    """0 where there is nothing to scale, as for a constant gene or a vector of zeros."""
    return np.divide(1.0, np.sqrt(squares), out=np.zeros(squares.shape), where=squares > 0)


class SampleStep(Protocol):
    """What is done to a cohort's values before the genes are scaled. Built-in steps are ``storable``."""

    def __call__(self, part: Part) -> Samples: ...


@storable("as measured")
@dataclass(frozen=True)
class AsMeasured:
    def __call__(self, part: Part) -> Samples:
        return Samples.plain(part.matrix.values, part.gene_rows, part.rows)


AS_MEASURED = AsMeasured()


def measured_moments(part: Part) -> Moments:
    return part.remember("moments", AS_MEASURED(part).moments)


def unimputed_moments(part: Part) -> Moments:
    """Without the values that were imputed on reading, whose spread is too small."""
    imputed = part.imputed
    if imputed is None:
        return measured_moments(part)

    def block(genes: slice) -> Floats:
        cells = np.ix_(part.gene_rows[genes], part.rows)
        gaps = imputed[cells]
        gaps[gaps.all(axis=1)] = False  # in a small fold, imputed values may be all that there is
        return np.where(gaps | ~part.has[genes, None], np.nan, part.matrix.values[cells])

    return part.remember("unimputed moments", lambda: Moments.of_measured(block, len(part.gene_rows), len(part)))


@storable("scaling")
@dataclass(frozen=True, eq=False)
class Scaling:
    """What a correction learned about one cohort. It applies to any patients of that cohort."""

    scale: Floats
    shift: Floats
    per_sample: SampleStep = AS_MEASURED

    def __post_init__(self) -> None:
        if self.scale.ndim != 1 or self.scale.shape != self.shift.shape:
            raise ValueError("its scales and shifts differ in length")

    @staticmethod
    def unchanged(part: Part) -> Scaling:
        return Scaling(np.ones(len(part.gene_rows)), np.zeros(len(part.gene_rows)))

    @staticmethod
    def standardising(part: Part) -> Scaling:
        """Each gene to mean 0 and variance 1. A constant gene becomes 0."""
        moments = measured_moments(part)
        scale = inverse_root(moments.variance)
        return Scaling(scale, -moments.mean * scale)


class Scaled:
    """The corrected values of several parts, whose patients follow one another.

    ``has`` is parts x genes. Where a part lacks a gene its values are 0, until they are ``filled``.
    """

    def __init__(self, parts: Sequence[Part], scalings: Sequence[Scaling]) -> None:
        if any(len(scaling.scale) != len(part.gene_rows) for part, scaling in zip(parts, scalings, strict=True)):
            raise ValueError("the correction was learned on other genes")  # the kernels would read out of bounds
        self.parts = parts
        self.has = np.array([part.has for part in parts])
        self.scalings = [_constant_where_lacking(*pair, 0.0) for pair in zip(scalings, self.has, strict=True)]
        self.samples = [scaling.per_sample(part) for part, scaling in zip(parts, scalings, strict=True)]
        self.genes = len(scalings[0].scale)
        self.patients = sum(map(len, parts))

    @staticmethod
    def uncorrected(parts: Sequence[Part]) -> Scaled:
        return Scaled(parts, [Scaling.unchanged(part) for part in parts])

    def filled(self, values: Floats) -> Scaled:
        """With each gene's entry of ``values`` wherever a part lacks that gene."""
        other = copy.copy(self)
        other.scalings = [_constant_where_lacking(*pair, values) for pair in zip(self.scalings, self.has, strict=True)]
        return other

    def of_parts(self, kept: Bools) -> Scaled:
        """Only the patients of the marked parts."""
        other = copy.copy(self)
        other.parts = list(compress(self.parts, kept))
        other.scalings = list(compress(self.scalings, kept))
        other.samples = list(compress(self.samples, kept))
        other.has = self.has[kept]
        other.patients = sum(map(len, other.parts))
        return other

    def means(self) -> Floats:
        """Each gene's mean among the patients who have it."""
        pairs = zip(self.samples, self.scalings, strict=True)
        return Moments.pool([samples.moments().mapped(scaling.scale, scaling.shift) for samples, scaling in pairs]).mean

    def block(self, genes: Any = slice(None), out: Floats | None = None) -> Floats:
        """Genes x patients for a slice or an array of gene positions."""
        out = np.empty((len(self.samples[0].genes[genes]), self.patients)) if out is None else out
        first = 0
        for samples, scaling in zip(self.samples, self.scalings, strict=True):
            scale, shift = scaling.scale[genes], scaling.shift[genes]
            _kernels.fill_scaled(
                samples.values,
                samples.genes[genes],
                samples.columns,
                samples.centre,
                samples.factor,
                scale,
                shift,
                out,
                first,
            )
            first += len(samples.columns)
        return out

    def matrix(self) -> Floats:
        """All of it, as patients x genes in Fortran order."""
        out = np.empty((self.genes, self.patients))
        in_blocks(lambda genes: self.block(genes, out[genes]), self.genes, 1 + BLOCK_VALUES // self.patients)
        return out.T

    def scores(self, genes: Ints, weights: Floats) -> Floats:
        """Sums of weight times corrected value: signatures x patients, from two arrays of signatures x size."""
        scores = []
        for samples, scaling in zip(self.samples, self.scalings, strict=True):
            slopes = weights * scaling.scale[genes]
            sums = np.zeros((len(genes), len(samples.columns)))
            _kernels.weighted_sums(samples.values, samples.genes[genes], samples.columns, slopes, sums)
            intercepts = (weights * scaling.shift[genes]).sum(axis=1, keepdims=True)
            scores.append((sums - slopes.sum(axis=1, keepdims=True) * samples.centre) * samples.factor + intercepts)
        return np.hstack(scores)


def with_values(part: Part, values: Floats, features: pd.Index, has: Bools) -> Part:
    """The part with corrected values, features x its patients, for a method that is no scale and shift."""
    values[~has] = 0.0
    matrix = Matrix(read_only(np.ascontiguousarray(values)), features, part.samples)
    whole = replace(
        part, matrix=matrix, rows=np.arange(len(part)), gene_rows=np.arange(len(features)), counts=None, imputed=None
    )
    return whole.limited_to(has)


def _constant_where_lacking(scaling: Scaling, has: Bools, value: Floats | float) -> Scaling:
    if has.all():
        return scaling
    return replace(scaling, scale=np.where(has, scaling.scale, 0.0), shift=np.where(has, scaling.shift, value))
