"""Which cohorts have which genes, and so which genes an analysis works on."""

from collections.abc import Iterable, Mapping
from functools import reduce

import numpy as np
import pandas as pd

from jointomics.arrays import Bools, Ints
from jointomics.errors import InputError, some
from jointomics.study.view import LACKING

MOST, ALL = "most", "all"
GENE_RULES = {MOST: MOST, ALL: ALL}
FEWEST_GENES = 2
"""A sample is scaled across its genes, so a cohort with fewer of a view's genes counts as having none."""


class NoSharedGenes(InputError):
    """It stops a merge, but in an analysis it empties only the rows of one split."""


class GeneRows:
    """``genes`` are those of any cohort, sorted. Sets of genes are passed around as marks on them."""

    def __init__(self, by_cohort: Mapping[str, pd.Index]) -> None:
        self._by_cohort = by_cohort
        self.genes = reduce(lambda known, more: known.union(more), by_cohort.values())
        self._rows = {name: self._rows_in(genes) for name, genes in by_cohort.items()}

    def _rows_in(self, genes: pd.Index) -> Ints:
        if len(genes) == len(self.genes):
            return np.arange(len(genes))
        return np.asarray(genes.get_indexer(self.genes), np.int64)

    def in_all(self, cohorts: Iterable[str]) -> Bools:
        names = list(cohorts)
        marked = np.all([self._rows[name] != LACKING for name in names], axis=0)
        return self._at_least_one(np.asarray(marked), names)

    def in_most(self, train: Mapping[str, int], test: Iterable[str]) -> Bools:
        """Genes of training cohorts with at least half of the weight. If there are test cohorts, one has them too."""
        tested = list(test)
        weight_with_gene = np.zeros(len(self.genes), np.int64)
        for name, weight in train.items():
            weight_with_gene += weight * (self._rows[name] != LACKING)
        marked = 2 * weight_with_gene >= sum(train.values())
        if tested:
            marked &= np.any([self._rows[name] != LACKING for name in tested], axis=0)
        return self._at_least_one(marked, [*train, *tested])

    def _at_least_one(self, marked: Bools, cohorts: list[str]) -> Bools:
        if not marked.any():
            examples = [f"{name} has {some(genes, 3)}" for name, genes in self._by_cohort.items() if name in cohorts]
            raise NoSharedGenes(
                f"The cohorts have no genes in common: {'; '.join(examples)}. Use one kind of id throughout, "
                "for example with the probes key."
            )
        return marked

    def names(self, marked: Bools) -> pd.Index:
        return self.genes if marked.all() else self.genes[marked]

    def rows(self, cohort: str, marked: Bools) -> Ints:
        """The row of each marked gene in the cohort's matrix, or ``LACKING``."""
        rows = self._rows[cohort][marked]
        if np.count_nonzero(rows != LACKING) < min(FEWEST_GENES, len(rows)):
            rows[:] = LACKING
        return rows
