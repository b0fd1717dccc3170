"""The expression that drives the hazard: drawn, or borrowed from a real study."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Protocol

import numpy as np
import pandas as pd

from jointomics.arrays import Floats, Ints, read_only
from jointomics.errors import InputError, count, whole_number
from jointomics.parallel.seeds import Seed
from jointomics.simulation.checks import number_in, one_or_more
from jointomics.study.matrix import Matrix
from jointomics.study.study import StudyData

MOST_COHORTS = 1_000
MOST_VALUES = 1_000_000_000


class Expression(Protocol):
    names: list[str]
    genes: pd.Index
    """Those that every cohort has, and so can be true genes."""
    inputs: dict[str, str]

    def draw(self, cohort: int, seed: Seed) -> Matrix: ...

    def per_sd(self, matrix: Matrix, genes: Ints) -> Floats:
        """These of ``genes`` x samples, in the unit of the coefficients."""

    def patients(self, cohort: int) -> pd.Series | None: ...


class NormalExpression:
    """Standard normal genes. Those of one block share a factor, so no genes x genes matrix is needed."""

    def __init__(
        self, cohorts: int | None, samples: int | Sequence[int], genes: int, correlation: float, block_size: int | None
    ) -> None:
        sizes = [whole_number("samples", size, 2, 10_000_000) for size in one_or_more("samples", samples)]
        implied = len(sizes) if len(sizes) > 1 else 4
        cohorts = whole_number("cohorts", implied if cohorts is None else cohorts, 1, MOST_COHORTS)
        if len(sizes) not in (1, cohorts):
            raise InputError(f"samples has {len(sizes)} sizes, but cohorts is {cohorts}. Give one size, or one each.")
        self._sizes = sizes * (cohorts // len(sizes))
        genes = whole_number("genes", genes, 1)
        if genes * sum(self._sizes) > MOST_VALUES:
            raise InputError(
                f"{count(genes, 'gene')} x {sum(self._sizes):,} samples is past the limit of {MOST_VALUES:,} values. "
                "Lower cohorts, samples or genes."
            )
        self._correlation = number_in("correlation", correlation, 0, 1)
        self._block = genes if block_size is None else whole_number("block_size", block_size, 1, genes)
        self.names = [f"cohort{number}" for number in range(1, cohorts + 1)]
        self.genes = _numbered("g", genes)
        self.inputs: dict[str, str] = {}

    def draw(self, cohort: int, seed: Seed) -> Matrix:
        n = self._sizes[cohort]
        values = seed.child("expression").generator().standard_normal((len(self.genes), n))
        if self._correlation:
            whole, rest = divmod(len(values), self._block)
            factors = seed.child("factors").generator().normal(0, np.sqrt(self._correlation), (whole + 1, 1, n))
            values *= np.sqrt(1 - self._correlation)
            values[: len(values) - rest].reshape(whole, self._block, n)[...] += factors[:-1]
            values[len(values) - rest :] += factors[-1]
        return Matrix(read_only(values), self.genes, _numbered(f"{self.names[cohort]}-", n))

    def per_sd(self, matrix: Matrix, genes: Ints) -> Floats:
        return matrix.values[genes]

    def patients(self, cohort: int) -> None:
        return None


class RealExpression:
    """A study's cohorts as they were measured."""

    def __init__(self, study: StudyData) -> None:
        self._cohorts = list(study)
        self.names, self.genes, self.inputs = study.names, study.shared_genes(), study.inputs

    def draw(self, cohort: int, seed: Seed) -> Matrix:
        return self._cohorts[cohort].matrix

    def per_sd(self, matrix: Matrix, genes: Ints) -> Floats:
        values = matrix.values[matrix.genes.searchsorted(self.genes[genes])]
        varies = np.ptp(values, axis=1, keepdims=True) > 0
        spread = np.where(varies, values.std(axis=1, keepdims=True), np.inf)
        return np.asarray((values - values.mean(axis=1, keepdims=True)) / spread)

    def patients(self, cohort: int) -> pd.Series | None:
        return self._cohorts[cohort].patient


def _numbered(prefix: str, total: int) -> pd.Index:
    """Padded with zeros, so that the names are sorted as ``Matrix`` requires."""
    return _remembered_names(prefix, total).view()


@lru_cache(maxsize=64)
def _remembered_names(prefix: str, total: int) -> pd.Index:
    width = len(str(total))
    return pd.Index([prefix + str(number).zfill(width) for number in range(1, total + 1)])
