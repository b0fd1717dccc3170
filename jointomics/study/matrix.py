"""An omics matrix in its one canonical form."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, cast

import numpy as np
import pandas as pd

from jointomics.arrays import Floats, Ints, read_only
from jointomics.errors import InputError, some
from jointomics.study.align import as_frame, numbers, require_finite

REMEMBERED_STATISTICS = 48
COPY_BLOCK_VALUES = 1 << 16


@dataclass(frozen=True, eq=False)
class Matrix:
    """Finite values as a read-only, C-ordered genes x samples array, both axes sorted by name.

    Sorting once here is what makes every result independent of the order of the input.
    """

    values: Floats
    genes: pd.Index
    samples: pd.Index
    _statistics: dict[Hashable, Any] = field(default_factory=dict, repr=False)

    @staticmethod
    def from_frame(frame: Any, what: str = "expression") -> Matrix:
        """From samples x genes. The values are copied unless they are canonical and read-only already."""
        frame = as_frame(frame, what)
        samples, sample_order = _sorted_names(frame.index, f"{what} repeats the sample ids")
        genes, gene_order = _sorted_names(frame.columns, f"{what} repeats the genes")
        values = numbers(frame, what).T
        in_order = samples.equals(frame.index) and genes.equals(frame.columns)
        if not (in_order and values.flags.c_contiguous and _immutable(values)):
            values = reordered(values, gene_order, sample_order)
            values.flags.writeable = False
        require_finite(values, genes, what)
        return Matrix(read_only(values), genes, samples)

    def frame(self) -> pd.DataFrame:
        """Samples x genes, sharing memory with the matrix."""
        return pd.DataFrame(self.values.T, index=self.samples, columns=self.genes, copy=False)

    def subset(self, columns: Ints) -> Matrix:
        """The samples at these ascending positions."""
        if len(columns) == len(self.samples):
            return self
        return Matrix(read_only(self.values.take(columns, axis=1)), self.genes, self.samples[columns])

    def remember[T](self, key: Hashable, compute: Callable[[], T]) -> T:
        """Memoise a statistic of this matrix. Store vectors here, never matrices."""
        found = self._statistics.get(key)
        if found is None:
            if len(self._statistics) >= REMEMBERED_STATISTICS:
                self._statistics.clear()
            found = self._statistics[key] = compute()
        return cast(T, found)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (self.values, self.genes, self.samples)


def _unpickled(values: Floats, genes: pd.Index, samples: pd.Index) -> Matrix:
    return Matrix(read_only(np.asarray(values)), genes, samples)


def _immutable(values: Any) -> bool:
    owner = values.base if isinstance(values.base, np.ndarray) else values
    return not owner.flags.writeable


def _sorted_names(index: pd.Index, complaint: str) -> tuple[pd.Index, Ints]:
    text = index if index.inferred_type == "string" else index.map(str)
    names = pd.Index(text.to_numpy(object))  # in the type that this pandas gives text by default
    if not index.is_unique or not names.is_unique:
        raise InputError(f"{complaint} {some(names[names.duplicated()].unique())}. Average or rename them.")
    if names.is_monotonic_increasing:
        return names, np.arange(len(names))
    order = names.argsort()
    return names[order], order


def reordered(values: Floats, rows: Ints, columns: Ints) -> Floats:
    """One C-ordered copy, made in blocks so that no second one is ever held.

    Rows are read in the order in which they lie, so that a block stays in the cache however ``values`` is laid out.
    """
    ordered = np.empty((len(rows), len(columns)))
    ascending = np.argsort(rows)
    step = max(1, COPY_BLOCK_VALUES // max(values.shape[1], 1))
    for start in range(0, len(rows), step):
        places = ascending[start : start + step]
        ordered[places] = values[rows[places]].take(columns, axis=1)
    return ordered
