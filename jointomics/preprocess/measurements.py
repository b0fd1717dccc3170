"""The steps from measured values to a ``Matrix``: log scale, imputation, then probes averaged by gene."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from jointomics.arrays import Bools, Floats, Ints
from jointomics.errors import InputError, count, some
from jointomics.preprocess.gene_names import is_measurement
from jointomics.preprocess.imputation import fill_from_neighbours, sparse_note, too_sparse
from jointomics.preprocess.scale import to_log_scale
from jointomics.study.matrix import Matrix


class Measurements:
    """One cohort's own sorted copy of its values. Each step replaces it, so two copies exist at most.

    ``values`` is features x samples, ``genes`` gives each feature's gene or "", and ``columns`` maps the ids of the
    cohort's samples to their positions.
    """

    def __init__(self, values: Floats, features: Sequence[str], genes: Sequence[str], columns: pd.Series) -> None:
        columns = columns.sort_index()
        self.samples = pd.Index(columns.index.to_numpy(object)).rename(None)
        positions = columns.to_numpy(np.int64)
        rows = _row_order(values, features, genes, positions)
        self.genes = np.array(genes, dtype=object)[rows]
        self.features = np.array(features, dtype=object)[rows]
        self.values = np.ascontiguousarray(values[np.ix_(rows, positions)])
        self.missing = 0
        self.counts: Matrix | None = None
        self.imputed: Bools | None = None
        self.notes: list[str] = []
        if totals := len(features) - len(rows):
            self.notes.append(f"{count(totals, 'row')} of totals or unassigned reads left out.")

    def matrix(self, scale: str | None, *, per_sample: bool = False) -> Matrix:
        """Run the steps. With ``per_sample``, no sample's values depend on another sample."""
        self._require_finite()
        if per_sample:  # the order of repeated rows came from all samples, and it sets the rounding of sums
            for start, size in zip(*self._gene_groups(), strict=True):
                self.values[start : start + size].sort(axis=0)
        self.notes += to_log_scale(self.values, scale, per_sample=per_sample)
        self.missing = int(np.count_nonzero(np.isnan(self.values)))
        if self.missing and not per_sample:
            self._impute()
        self._average()
        if self.missing and per_sample:
            self._fill_with_own_median()
        self.values.flags.writeable = False
        return Matrix(self.values, pd.Index(self.genes), self.samples)

    def _keep(self, rows: Ints) -> None:
        self.values, self.genes, self.features = self.values[rows], self.genes[rows], self.features[rows]

    def _require_finite(self) -> None:
        if not self.values.size:
            raise InputError("there are no expression values.")
        if (infinite := np.isinf(self.values).any(axis=1)).any():
            raise InputError(
                f"{some(self.features[infinite])} have infinite values, as the log of 0 gives. "
                "Give the values before the log with a scale, or empty those cells."
            )

    def _impute(self) -> None:
        sparse, empty = too_sparse(np.isnan(self.values))
        if sparse.all() or empty.all():
            raise InputError("nearly all values are missing. Check that this is the expression matrix.")
        if empty.any():
            self.notes.append(
                f"{count(int(empty.sum()), 'sample')} lacking over 80% of the values left out: "
                f"{some(self.samples[empty])}."
            )
            self.values, self.samples = self.values.compress(~empty, axis=1), self.samples[~empty]
            return self._impute()
        if sparse.any():
            self.notes.append(sparse_note(self.features[sparse]))
            self._keep(np.flatnonzero(~sparse))
        if gaps := np.count_nonzero(np.isnan(self.values)):
            fill_from_neighbours(self.values)
            self.notes.append(f"{count(int(gaps), 'missing value')} imputed from the nearest genes.")

    def _gene_groups(self) -> tuple[Ints, Ints]:
        """The first row of each gene and its number of rows, which are adjacent."""
        starts = np.flatnonzero(np.append(True, self.genes[1:] != self.genes[:-1]))
        return starts, np.diff(starts, append=len(self.genes))

    def _average(self) -> None:
        starts, sizes = self._gene_groups()
        named = self.genes[starts] != ""
        if not named.any():
            raise InputError(f"none of the rows, such as {some(self.features, 3)}, has a usable gene name.")
        repeated = named & (sizes > 1)
        for start, size in zip(starts[repeated], sizes[repeated], strict=True):
            rows = self.values[start : start + size]
            with np.errstate(invalid="ignore"):
                rows[0] = np.nancumsum(rows, axis=0)[-1] / (rows == rows).sum(axis=0)
        if repeated.any():
            self.notes.append(
                f"{count(int(sizes[repeated].sum()), 'row')} averaged into {count(int(repeated.sum()), 'gene')}: "
                f"{some(self.genes[starts[repeated]])}."
            )
        if named.sum() < len(self.genes):
            self._keep(starts[named])

    def _fill_with_own_median(self) -> None:
        missing = np.isnan(self.values)
        if (empty := missing.mean(axis=0) > 0.5).any():
            raise InputError(f"the samples {some(self.samples[empty])} lack over half of the genes. Leave them out.")
        if missing.any():
            np.copyto(self.values, np.nanmedian(self.values, axis=0), where=missing)
            self.notes.append(
                f"{count(int(missing.sum()), 'missing value')} set to the median of the same sample, "
                f"in the genes {some(self.genes[missing.any(axis=1)])}."
            )


def _row_order(values: Floats, features: Sequence[str], genes: Sequence[str], columns: Ints) -> Ints:
    """By gene, then feature, then content, so that sums and ties never depend on the order in the file."""
    rows = [row for row, feature in enumerate(features) if is_measurement(feature)]
    if len(set(genes)) == len(genes):
        return np.array(sorted(rows, key=genes.__getitem__), np.int64)
    names = list(zip(genes, features, strict=True))
    repeats = Counter(names)
    rows.sort(key=lambda row: (names[row], values[row, columns].tobytes() if repeats[names[row]] > 1 else b""))
    return np.array(rows, np.int64)
