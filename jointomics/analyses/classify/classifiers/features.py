"""The two data types as features x patients, standardised as learned on training patients."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from jointomics.arrays import Bools, Floats, Ints
from jointomics.clinical.covariates import MOST_DISCRETE_VALUES, CovariateCoding, learn_covariates
from jointomics.corrections.merged import Merged
from jointomics.corrections.scale_and_shift import ScaleAndShift
from jointomics.corrections.scaled import Scaled, Scaling
from jointomics.study.view import Part, View

EXPRESSION, CLINICAL, EARLY = "expression", "clinical", "early"
LEAST_SHARE_MEASURED = 0.25


def has_enough_genes(view: View) -> Bools:
    """For each patient, whether their cohort has enough of the genes to teach a classifier, or be scored by one.

    A cohort with fewer would be a crowd of equal patients on most of the chosen genes.
    """
    enough = np.array([part.has.sum() >= LEAST_SHARE_MEASURED * len(view.genes) for part in view.parts])
    return np.asarray(enough[view.strata])


class StandardisedGenes(ScaleAndShift):
    """Each gene to mean 0 and variance 1 within its cohort. A constant gene becomes 0."""

    name = "gene standardisation"

    def learn(self, parts: Sequence[Part]) -> list[Scaling]:
        return [Scaling.standardising(part) for part in parts]


@dataclass(frozen=True, eq=False)
class LazyRows:
    """Stands for the matrix of the genes above the ``chart``, and computes just the rows that are asked for."""

    genes: Scaled
    chart: Floats | None = None

    def __getitem__(self, rows: slice | Ints) -> Floats:
        if self.chart is None:
            return self.genes.block(rows)
        places = np.arange(self.genes.genes + len(self.chart))[rows] if isinstance(rows, slice) else rows
        clinical = places >= self.genes.genes
        values = self.genes.block(np.where(clinical, 0, places))
        values[clinical] = self.chart[places[clinical] - self.genes.genes]
        return values


@dataclass(frozen=True, eq=False)
class Gaps:
    """``has`` is cohorts x features. The patients of cohort k are the columns ``edges[k]`` to ``edges[k + 1]``."""

    has: Bools
    edges: Ints

    def measured(self, rows: Ints) -> Bools:
        """These features x patients."""
        return np.repeat(self.has[:, rows].T, np.diff(self.edges), axis=1)


@dataclass(frozen=True, eq=False)
class FeatureTable:
    """``values`` is features x patients. ``discrete`` and ``clinical`` say what kind each feature is.

    Where a cohort lacks a gene its values are 0, the gene's mean, and ``gaps`` says so.
    """

    values: Floats | LazyRows
    names: Any
    discrete: Bools
    clinical: Bools
    gaps: Gaps | None = None


class Preparation:
    """What the training patients, labelled or not, teach about scales and missing values."""

    def __init__(self, train: View) -> None:
        self._train = train
        self._latest: tuple[object, PatientFeatures] | None = None

    @cached_property
    def merged(self) -> Merged:
        return Merged(StandardisedGenes(), self._train)

    @cached_property
    def covariates(self) -> CovariateCoding:
        return learn_covariates(self._train)

    def of(self, view: View) -> PatientFeatures:
        """The latest answer is kept, since every model of a split asks about the same patients."""
        key = view.patients_key
        if self._latest is None or self._latest[0] != key:
            self._latest = key, PatientFeatures(self, view)
        return self._latest[1]


class PatientFeatures:
    """``patients[data_type]`` are their features, made when first needed. Early integration has the genes first.

    With ``kept``, only those patients have columns.
    """

    def __init__(self, preparation: Preparation, view: View, kept: Bools | None = None) -> None:
        self._preparation, self._view, self._kept = preparation, view, kept
        self._made: dict[str, FeatureTable] = {}

    def __getitem__(self, data_type: str) -> FeatureTable:
        if data_type not in self._made:
            makers = {EXPRESSION: self._genes, CLINICAL: self._chart, EARLY: self._both}
            self._made[data_type] = makers[data_type]()
        return self._made[data_type]

    @cached_property
    def _scaled(self) -> Scaled:
        return self._preparation.merged.apply(self._view if self._kept is None else self._view.subset(self._kept))

    def _genes(self) -> FeatureTable:
        none = np.zeros(len(self._view.genes), np.bool_)
        gaps = None
        if not self._scaled.has.all():
            gaps = Gaps(self._scaled.has, np.cumsum([0, *map(len, self._scaled.parts)]))
        return FeatureTable(LazyRows(self._scaled), self._view.genes.to_numpy(), none, none, gaps)

    def _chart(self) -> FeatureTable:
        encoded = self._preparation.covariates.encode(self._view.covariates, every_category=True)
        values = np.ascontiguousarray(encoded.to_numpy(np.float64).T)
        discrete = np.array([len(np.unique(row)) <= MOST_DISCRETE_VALUES for row in values], np.bool_)
        if self._kept is not None:
            values = values.compress(self._kept, axis=1)
        return FeatureTable(values, encoded.columns.to_numpy(), discrete, np.ones(len(values), np.bool_))

    def _both(self) -> FeatureTable:
        genes, chart = self[EXPRESSION], self[CLINICAL]
        gaps = genes.gaps
        if gaps is not None:
            gaps = Gaps(np.pad(gaps.has, [(0, 0), (0, len(chart.names))], constant_values=True), gaps.edges)
        return FeatureTable(
            LazyRows(self._scaled, chart.values[:]),
            np.append(genes.names, chart.names),
            np.append(genes.discrete, chart.discrete),
            np.append(genes.clinical, chart.clinical),
            gaps,
        )
