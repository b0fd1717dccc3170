"""What a model sees: some patients of shared cohorts, without a copy of their matrices."""

import hashlib
from collections.abc import Callable, Collection, Hashable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from typing import Any

import numpy as np
import pandas as pd

from jointomics.arrays import Bools, Ints
from jointomics.errors import InputError
from jointomics.study.matrix import Matrix
from jointomics.study.outcome import Outcome

LACKING = -1
"""A valid position, so that kernels need no branch. Whoever reads that row must discard it: see ``Part.has``."""


def fingerprint(*arrays: Any) -> bytes:
    """A short key for the contents of contiguous arrays."""
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(len(array).to_bytes(8))
        digest.update(array)
    return digest.digest()


@dataclass(frozen=True, eq=False)
class Part:
    """The patients ``rows`` of one cohort, which ascend, and the row of its matrix for each gene of the view.

    A gene that the cohort lacks has the row ``LACKING``. ``counts`` holds the raw counts of an RNA-seq cohort, with
    the rows and columns of ``matrix``. ``imputed`` marks the cells of ``matrix`` that were missing in the input.
    """

    name: str
    matrix: Matrix
    rows: Ints
    gene_rows: Ints
    outcome: Outcome | None = None
    cohort_covariates: pd.DataFrame | None = None
    layers: Mapping[str, Matrix] = field(default_factory=dict)
    counts: Matrix | None = None
    imputed: Bools | None = None

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def samples(self) -> pd.Index:
        return self.matrix.samples[self.rows]

    @property
    def has(self) -> Bools:
        """For each gene of the view, whether this cohort measured it."""
        return self.gene_rows >= 0

    def limited_to(self, genes: Bools) -> Part:
        """The same part, as if it had measured only the marked genes."""
        return replace(self, gene_rows=np.where(genes, self.gene_rows, LACKING))

    def without_outcome(self) -> Part:
        return self if self.outcome is None else self._without_outcome

    @cached_property
    def _without_outcome(self) -> Part:
        """Kept, so that all the models of a split take its fingerprint once."""
        return replace(self, outcome=None)

    def remember[T](self, key: Hashable, compute: Callable[[], T]) -> T:
        """Memoise a statistic by cohort, patients and genes."""
        return self.matrix.remember((key, self.fingerprint), compute)

    @cached_property
    def fingerprint(self) -> bytes:
        """Of the patients and genes."""
        return fingerprint(self.rows, self.gene_rows)


@dataclass(frozen=True, eq=False)
class View:
    """Patients of one or more cohorts on one list of genes. Arrays run through the parts in order.

    ``unlabelled`` holds the test patients, without outcomes, for the few methods that declare
    ``uses_test_expression``.
    """

    parts: tuple[Part, ...]
    genes: pd.Index
    unlabelled: View | None = None

    def __len__(self) -> int:
        return sum(map(len, self.parts))

    @property
    def names(self) -> list[str]:
        return [part.name for part in self.parts]

    @property
    def samples(self) -> Any:
        return np.concatenate([part.matrix.samples.to_numpy()[part.rows] for part in self.parts])

    @property
    def patients_key(self) -> Hashable:
        """Equal for the same patients of one study, in the same order."""
        return tuple((part.name, part.rows.tobytes()) for part in self.parts)

    @property
    def strata(self) -> Ints:
        """The number of each patient's part."""
        return np.repeat(np.arange(len(self.parts)), [len(part) for part in self.parts])

    @property
    def cohorts(self) -> Any:
        """The name of each patient's cohort."""
        return np.array(self.names, dtype=object)[self.strata]

    @property
    def outcome(self) -> Outcome:
        known = [part.outcome for part in self.parts if part.outcome is not None]
        if len(known) < len(self.parts):
            raise LookupError("This view has no outcomes: a model never sees those of its test patients.")
        return Outcome.join(known)

    @property
    def covariates(self) -> pd.DataFrame:
        """The study's covariates as recorded, one row a patient, with missing values."""
        tables = [p.cohort_covariates.iloc[p.rows] for p in self.parts if p.cohort_covariates is not None]
        if not tables:
            return pd.DataFrame(index=pd.RangeIndex(len(self)))
        return pd.DataFrame({c: np.concatenate([t[c].to_numpy() for t in tables]) for c in tables[0].columns})

    def without_outcomes(self) -> View:
        return View(tuple(part.without_outcome() for part in self.parts), self.genes)

    def sorted_by_name(self) -> View:
        """For random or iterative fits, which the order of the cohorts in the study must not change."""
        return replace(self, parts=tuple(sorted(self.parts, key=lambda part: part.name)))

    def joined_with(self, other: View) -> View:
        """The patients of both views, one part a cohort, without outcomes."""
        parts: dict[str, Part] = {}
        for part in (*self.parts, *other.parts):
            rows = np.union1d(parts[part.name].rows, part.rows) if part.name in parts else part.rows
            parts[part.name] = replace(part, rows=rows, outcome=None)
        return View(tuple(parts.values()), self.genes)

    def subset(self, kept: Any) -> View:
        """The patients marked by a boolean array. Cohorts that lose everyone are left out."""
        pieces = np.split(np.asarray(kept), np.cumsum([len(part) for part in self.parts])[:-1])
        parts = []
        for part, members in zip(self.parts, pieces, strict=True):
            if members.any():
                outcome = None if part.outcome is None else part.outcome[members]
                parts.append(replace(part, rows=part.rows[members], outcome=outcome))
        return replace(self, parts=tuple(parts))

    def of_cohorts(self, names: Collection[str]) -> View:
        return replace(self, parts=tuple(part for part in self.parts if part.name in names))

    def on_genes(self, genes: pd.Index) -> View:
        """The same patients on other genes, which their cohorts may lack."""
        parts = [replace(part, gene_rows=part.matrix.genes.get_indexer(genes)) for part in self.parts]
        return View(tuple(parts), genes)

    def layer(self, name: str, features: pd.Index | None = None) -> View:
        """The same patients in another omics layer, on ``features`` or else on all that they share."""
        if any(name not in part.layers for part in self.parts):
            raise InputError(f"Not all of the cohorts {', '.join(self.names)} have the layer {name!r}.")
        matrices = [part.layers[name] for part in self.parts]
        if features is None:
            features = reduce(lambda a, b: a[a.isin(b)], [matrix.genes for matrix in matrices])
        parts = []
        for part, matrix in zip(self.parts, matrices, strict=True):
            rows, gene_rows = matrix.samples.get_indexer(part.samples), matrix.genes.get_indexer(features)
            if (rows < 0).any() or (gene_rows < 0).any() or not len(features):
                raise InputError(f"The layer {name!r} of cohort {part.name!r} lacks patients or features.")
            parts.append(Part(part.name, matrix, rows, gene_rows, part.outcome))
        return View(tuple(parts), features, self.unlabelled and self.unlabelled.layer(name, features))
