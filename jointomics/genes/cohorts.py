"""Cohorts with one name for each gene."""

import copy
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from jointomics.arrays import Ints, read_only
from jointomics.genes.renaming import new_names
from jointomics.study.cohort import CohortData
from jointomics.study.gene_matching import GeneMatching
from jointomics.study.matrix import Matrix


def match_cohorts(
    cohorts: Sequence[CohortData],
    gene_ids: Mapping[str, str | None] | None = None,
    gene_table: pd.DataFrame | None = None,
) -> tuple[list[CohortData], GeneMatching]:
    """The cohorts with their genes renamed, and the record of it. ``gene_ids`` is by cohort name."""
    names, matching = new_names({cohort.name: cohort.genes for cohort in cohorts}, gene_ids or {}, gene_table)
    return [_renamed(cohort, names[cohort.name]) if cohort.name in names else cohort for cohort in cohorts], matching


def rows_by_gene[Scalar: np.generic](
    values: NDArray[Scalar], names: pa.Array, combine: Callable[..., Any]
) -> tuple[NDArray[Scalar], pd.Index]:
    """One row a gene, sorted by name. ``combine`` makes one row of several, and takes ``axis``."""
    order: Ints = np.asarray(pc.sort_indices(names), np.int64)
    ordered = names.take(order)
    starts = np.flatnonzero(np.append(True, np.asarray(pc.not_equal(ordered[1:], ordered[:-1]))))
    sizes = np.diff(starts, append=len(order))
    combined = values[order[starts]]
    for gene in np.flatnonzero(sizes > 1):
        combined[gene] = combine(values[order[starts[gene] : starts[gene] + sizes[gene]]], axis=0)
    return combined, pd.Index(ordered.take(starts).to_pandas())


def _renamed(cohort: CohortData, names: pa.Array) -> CohortData:
    """Rows of one gene are averaged, as its probes are. Their reads are added, and so stay whole numbers."""
    other = copy.copy(cohort)
    other.notes = list(cohort.notes)
    other.matrix = _matrix(cohort.matrix, names, np.mean)
    if cohort.counts is not None:
        other.counts = _matrix(cohort.counts, names, np.sum)
    if cohort.imputed is not None:
        other.imputed = rows_by_gene(cohort.imputed, names, np.all)[0]
    return other


def _matrix(matrix: Matrix, names: pa.Array, combine: Callable[..., Any]) -> Matrix:
    values, genes = rows_by_gene(matrix.values, names, combine)
    values.flags.writeable = False
    return Matrix(read_only(values), genes, matrix.samples)
