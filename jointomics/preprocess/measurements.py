"""The steps from measured values to a ``Matrix``: log scale, imputation, then probes averaged by gene."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from jointomics.arrays import Bools, Floats, Ints, read_only
from jointomics.errors import InputError, count, some
from jointomics.preprocess.declared import Declared, if_right
from jointomics.preprocess.gene_names import is_measurement
from jointomics.preprocess.imputation import fill_from_neighbours, sparse_note, too_sparse
from jointomics.preprocess.missing_codes import blank_codes_in_matrix
from jointomics.preprocess.scale import (
    COUNTS,
    LINEAR,
    LOG_COUNTS,
    check_scale,
    log_counts_per_million,
    log_intensities,
    unlog_counts,
)
from jointomics.study.matrix import Matrix, reordered

_LARGEST_EXACT_FLOAT32 = 2**24
_GENES_TO_LOOK_FLAT = 20


class Measurements:
    """One cohort's sorted copy of its values. Each step replaces it, so two copies exist at most.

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
        self.values = reordered(values, rows, positions)
        self.missing = 0
        self.log_offset: int | None = None
        self.imputed: Bools | None = None
        self._counts: Any = None
        self._depths = np.ones(len(positions))
        self.notes: list[str] = []
        if len(rows) < len(features):
            self.notes.append(f"{count(len(features) - len(rows), 'row')} of totals or unassigned reads left out.")

    def check(self, scale: str | None, declared: Declared) -> None:
        """Blank the declared codes, and stop if the rest does not fit the ``scale``."""
        if not self.values.size:
            raise InputError("there are no expression values.")
        self.notes += blank_codes_in_matrix(self.values, declared)
        infinite = np.isinf(self.values).any(axis=1)
        if infinite.any():
            raise InputError(
                f"{some(self.features[infinite])} have infinite values, as the log of 0 gives. Give the values before "
                "the log with a scale, or set missing_values = [-inf, inf]."
            )
        check_scale(self.values, self.samples, scale, declared)

    def refuse_flat_samples(self, scale: str | None, declared: Declared) -> None:
        """A failed sample that was filled with 0 would be a far outlier. Among counts it is simply missing."""
        if len(self.values) < _GENES_TO_LOOK_FLAT or scale in (COUNTS, LOG_COUNTS) or declared.confirms("scale"):
            return
        flat = (self.values[:_GENES_TO_LOOK_FLAT] == self.values[0]).all(axis=0)
        flat[flat] = (self.values[:, flat] == self.values[0, flat]).all(axis=0)
        if 0 < flat.sum() < len(flat) / 2:
            raise InputError(
                f"the samples {some(self.samples[flat])} have one value for all genes, so they were probably not "
                f"measured. Name them in leave_out. {if_right('scale')}"
            )

    def matrix(self, scale: str | None, *, per_sample: bool = False, log_offset: int | None = None) -> Matrix:
        """Run the steps. With ``per_sample``, no sample's values depend on another sample.

        ``log_offset`` is that of a reference cohort, whose logarithm these samples must share.
        """
        if per_sample:  # the order of repeated rows came from all samples, and it sets the rounding of sums
            for start, size in zip(*self._gene_groups(), strict=True):
                if size > 1:
                    self.values[start : start + size].sort(axis=0)
        self._take_logs(scale, per_sample, log_offset)
        self.missing = int(np.count_nonzero(np.isnan(self.values)))
        if self.missing and not per_sample:
            self._impute()
        self._average()
        if self.missing and per_sample:
            self._fill_with_sample_median()
        self.values.flags.writeable = False
        return Matrix(self.values, pd.Index(self.genes), self.samples)

    def counts(self, matrix: Matrix) -> Matrix | None:
        """The counts behind the finished ``matrix``, if it came from any."""
        if self._counts is None:
            return None
        return Matrix(read_only(self._counts), matrix.genes, matrix.samples)

    def _take_logs(self, scale: str | None, per_sample: bool, log_offset: int | None) -> None:
        if scale == LINEAR:
            self.log_offset, notes = log_intensities(self.values, log_offset, per_sample=per_sample)
            self.notes += notes
        elif scale in (COUNTS, LOG_COUNTS):
            if scale == LOG_COUNTS:
                unlog_counts(self.values)
            self._counts = _compact(self.values, rounded=scale == LOG_COUNTS)
            self._depths = log_counts_per_million(self.values)
            given = "Counts" if scale == COUNTS else "Logged counts"
            self.notes.append(f"{given} turned into log2(counts per million + 1).")

    def _keep(self, rows: Ints) -> None:
        self.values, self.genes, self.features = self.values[rows], self.genes[rows], self.features[rows]
        if self._counts is not None:
            self._counts = self._counts[rows]
        if self.imputed is not None:
            self.imputed = self.imputed[rows]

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
            self._depths = self._depths[~empty]
            if self._counts is not None:
                self._counts = self._counts.compress(~empty, axis=1)
            return self._impute()
        if sparse.any():
            self.notes.append(sparse_note(self.features[sparse]))
            self._keep(np.flatnonzero(~sparse))
        gaps = np.isnan(self.values)
        if gaps.any():
            fill_from_neighbours(self.values)
            self._record_filled(gaps)
            self.notes.append(f"{count(int(gaps.sum()), 'missing value')} imputed from the nearest genes.")

    def _record_filled(self, gaps: Bools) -> None:
        """Keep where the gaps were, and give each the count that its imputed value implies."""
        self.imputed = gaps
        if self._counts is not None:
            depths = self._depths[np.nonzero(gaps)[1]]
            self._counts[gaps] = np.round((np.exp2(self.values[gaps]) - 1) * depths / 1e6)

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
            if self.imputed is not None:
                self.imputed[start] = self.imputed[start : start + size].all(axis=0)
            if self._counts is not None:
                self._add_counts(start, size)
        if repeated.any():
            self.notes.append(
                f"{count(int(sizes[repeated].sum()), 'row')} averaged into {count(int(repeated.sum()), 'gene')}: "
                f"{some(self.genes[starts[repeated]])}."
            )
        if named.sum() < len(self.genes):
            self._keep(starts[named])

    def _add_counts(self, start: int, size: int) -> None:
        total = np.nansum(self._counts[start : start + size], axis=0, dtype=np.float64)
        if total.max() > _LARGEST_EXACT_FLOAT32:
            self._counts = self._counts.astype(np.float64, copy=False)
        self._counts[start] = total

    def _fill_with_sample_median(self) -> None:
        gaps = np.isnan(self.values)
        empty = gaps.mean(axis=0) > 0.5
        if empty.any():
            raise InputError(
                f"the samples {some(self.samples[empty])} lack over half of the genes. Name them in leave_out."
            )
        if gaps.any():
            np.copyto(self.values, np.nanmedian(self.values, axis=0), where=gaps)
            self._record_filled(gaps)
            self.notes.append(
                f"{count(int(gaps.sum()), 'missing value')} set to the median of the same sample, "
                f"in the genes {some(self.genes[gaps.any(axis=1)])}."
            )


def _compact(counts: Floats, *, rounded: bool) -> Any:
    """A copy, at half the size where single precision holds every count.

    Counts that were logged are ``rounded`` to the whole numbers that they were before.
    """
    single = counts.astype(np.float32)
    if rounded:
        return np.round(single, out=single)
    if ((single == counts) | np.isnan(single)).all():
        return single
    return counts.copy()


def _row_order(values: Floats, features: Sequence[str], genes: Sequence[str], columns: Ints) -> Ints:
    """By gene, then feature, then content, so that sums and ties never depend on the order in the file."""
    rows = [row for row, feature in enumerate(features) if is_measurement(feature)]
    if len(set(genes)) == len(genes):
        return np.array(sorted(rows, key=genes.__getitem__), np.int64)
    names = list(zip(genes, features, strict=True))
    repeats = Counter(names)
    rows.sort(key=lambda row: (names[row], values[row, columns].tobytes() if repeats[names[row]] > 1 else b""))
    return np.array(rows, np.int64)
