"""The two data types as features x patients, standardised as learned on training patients."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from jointomics.arrays import Bools, Floats, Ints
from jointomics.clinical.covariates import MOST_DISCRETE_VALUES, Covariates, learn_covariates
from jointomics.corrections.merged import Merged
from jointomics.corrections.scale_and_shift import ScaleAndShift
from jointomics.corrections.scaled import Scaled, Scaling
from jointomics.study.view import Part, View

EXPRESSION, CLINICAL, EARLY = "expression", "clinical", "early"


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
class FeatureTable:
    """``values`` is features x patients. ``discrete`` and ``clinical`` say what kind each feature is."""

    values: Floats | LazyRows
    names: Any
    discrete: Bools
    clinical: Bools


class Preparation:
    """What the training patients, labelled or not, teach about scales and missing values."""

    def __init__(self, train: View) -> None:
        self._train = train
        self._latest: tuple[object, PatientFeatures] | None = None

    @cached_property
    def merged(self) -> Merged:
        return Merged(StandardisedGenes(), self._train)

    @cached_property
    def covariates(self) -> Covariates:
        return learn_covariates(self._train)

    def of(self, view: View) -> "PatientFeatures":
        """The latest answer is kept, since every model of a split asks about the same patients."""
        key = [(part.name, part.rows.tobytes()) for part in view.parts]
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
        return FeatureTable(LazyRows(self._scaled), self._view.genes.to_numpy(), discrete=none, clinical=none)

    def _chart(self) -> FeatureTable:
        encoded = self._preparation.covariates.encode(self._view.covariates, every_category=True)
        values = np.ascontiguousarray(encoded.to_numpy(np.float64).T)
        discrete = np.array([len(np.unique(row)) <= MOST_DISCRETE_VALUES for row in values], np.bool_)
        if self._kept is not None:
            values = values.compress(self._kept, axis=1)
        return FeatureTable(values, encoded.columns.to_numpy(), discrete, np.ones(len(values), np.bool_))

    def _both(self) -> FeatureTable:
        genes, chart = self[EXPRESSION], self[CLINICAL]
        return FeatureTable(
            LazyRows(self._scaled, chart.values[:]),
            np.append(genes.names, chart.names),
            np.append(genes.discrete, chart.discrete),
            np.append(genes.clinical, chart.clinical),
        )
