"""What is individual about each sample's expression, for recognising a tumour that was measured twice."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from jointomics.arrays import Ints
from jointomics.parallel.seeds import Seed
from jointomics.parallel.threads import in_threads
from jointomics.study.matrix import Matrix

Singles = NDArray[np.float32]

MOST_GENES = 2000
COMPONENTS = 10
POWER_STEPS = 3
LARGEST_DEVIATION = 3.0


@dataclass(frozen=True, eq=False)
class Profiles:
    """``values`` is samples x genes, in rows of length 1. ``genes`` ascend, and number the study's genes.

    ``rows`` are the places of those genes in the cohort's matrix.
    """

    values: Singles
    genes: Ints
    rows: Ints

    def on(self, genes: Ints) -> Singles:
        return self.values if len(genes) == len(self.genes) else _unit_rows(self.values[:, np.isin(self.genes, genes)])


def profiles_of(matrices: Sequence[Matrix]) -> list[Profiles]:
    """On each matrix's part of one ranking of all genes: the most widely measured first, then the most variable."""
    names = matrices[0].genes
    for matrix in matrices:
        names = names if names.equals(matrix.genes) else names.union(matrix.genes)
    places = [_places(names, matrix.genes) for matrix in matrices]
    measured, rank_sum = np.zeros((2, len(names)), np.int64)
    for place, spread in zip(places, in_threads(_spread, matrices), strict=True):
        measured[place] += spread > 0
        rank_sum[place[np.argsort(-spread, kind="stable")]] += np.arange(len(place)) * len(names) // len(place)
    priority = np.lexsort((rank_sum, -measured)).argsort()

    def build(number: int) -> Profiles:
        rows = np.sort(priority[places[number]].argsort()[:MOST_GENES])
        return Profiles(_individual_part(matrices[number], rows), places[number][rows], rows)

    return list(in_threads(build, range(len(matrices))))


def _places(names: pd.Index, genes: pd.Index) -> Ints:
    return np.arange(len(genes)) if len(genes) == len(names) else np.asarray(names.get_indexer(genes))


def _spread(matrix: Matrix) -> Singles:
    """Each gene's variance, in one pass. Rounding only matters to genes that are far too flat to be chosen."""
    values, n = matrix.values, len(matrix.samples)
    return np.asarray(np.vecdot(values, values) / n - (values.sum(axis=1) / n) ** 2, np.float32)


def _individual_part(matrix: Matrix, rows: Ints) -> Singles:
    measured = matrix.values[rows]
    flat = measured.min(axis=0) == measured.max(axis=0)
    measured -= measured[:, :1].copy()  # exact zeros for a constant gene, and no large offset to lose digits to
    values = measured.astype(np.float32)
    values -= values.mean(axis=1, keepdims=True)
    _flatten_leading_components(_unit_rows(values, centre=False))
    values = _unit_rows(np.ascontiguousarray(_unit_rows(values, centre=False).T))
    limit = LARGEST_DEVIATION / np.sqrt(len(rows))
    values[flat] = 0
    return _unit_rows(values.clip(-limit, limit, out=values))


def _flatten_leading_components(values: Singles) -> None:
    """Shrink the leading principal components, the shared biology and batches, to the size of the next one.

    Removing them outright would also remove a pair of copies, which in a small cohort is a component itself.
    """
    leading = min(COMPONENTS, values.shape[1] // 3)
    shape = (len(values), min(2 * COMPONENTS, values.shape[1]))
    by_gene = Seed(0).child("profiles").generator().standard_normal(shape, np.float32)
    for _ in range(POWER_STEPS):
        basis = np.linalg.qr(values.T @ by_gene)[0]
        by_gene = values @ basis
    sizes, rotation = np.linalg.eigh(by_gene.T @ by_gene)
    if sizes[-leading - 1] > 0:
        rotation, removed = rotation[:, -leading:], 1 - np.sqrt(sizes[-leading - 1] / sizes[-leading:])
        values -= (by_gene @ rotation * removed) @ (basis @ rotation).T


def _unit_rows(values: Singles, *, centre: bool = True) -> Singles:
    """In place. A row of zeros stays as it is."""
    if centre:
        values -= values.mean(axis=1, keepdims=True)
    lengths = np.sqrt(np.vecdot(values, values))[:, None]
    values *= 1 / np.where(lengths > 0, lengths, np.inf)
    return values
