"""Clinical levels in the engine, each alone and with genes added to it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from jointomics.analyses.added_value.additions import AddedGenes, Addition, CorrectedPatients
from jointomics.arrays import Bools, Floats, Ints, Table
from jointomics.clinical.formula import Formula
from jointomics.clinical.level import ClinicalLevel
from jointomics.corrections.base import Correction
from jointomics.corrections.merged import Merged
from jointomics.corrections.scaled import Scaled
from jointomics.engine.hazards import Hazards
from jointomics.engine.protocol import Fits, Fitted, Method, Prediction
from jointomics.errors import NotEstimable
from jointomics.parallel.seeds import Seed
from jointomics.study.view import View

GENES_TABLE, CLINICAL_TABLE = "added_value_genes", "added_value_clinical"


@dataclass(frozen=True, eq=False)
class Forecast:
    """What one model says of some ``patients``, whose ``terms`` are patients x terms."""

    hazards: Hazards
    terms: Floats
    patients: View

    @cached_property
    def score(self) -> Floats:
        return self.hazards.log_hazard(self.terms)

    def risks(self, times: Floats) -> Floats:
        """The chance of the event by each time, patients x times."""
        return self.hazards.incidence(self.terms, self.patients, times)

    def spared(self, rows: Ints, times: Floats) -> Floats:
        """The chance of no event by each time, for the patients in these ascending rows."""
        return 1 - self.subset(np.isin(np.arange(len(self.patients)), rows)).risks(times)

    def risk_by(self, horizon: float) -> Floats:
        return self.risks(np.array([horizon]))[:, 0]

    def subset(self, kept: Bools) -> Forecast:
        return replace(self, terms=self.terms[kept], patients=self.patients.subset(kept))


@dataclass(frozen=True, eq=False)
class BothModels:
    """Where no gene was chosen, the two are one object."""

    clinical: Forecast
    combined: Forecast

    def by_name(self) -> dict[str, Forecast]:
        return {"clinical": self.clinical, "combined": self.combined}


@dataclass(frozen=True, eq=False, kw_only=True)
class CombinedPrediction(Prediction):
    """It covers only the test patients who are marked as ``judged``: those with the level's covariates."""

    judged: Bools
    tested: BothModels
    trained: BothModels
    """The same models on their own training patients."""
    genes: int


class LevelsWithGenes(Method):
    """One correction serves every level, and one clinical fit every learner. Levels share their tuning resamples.

    A ``long`` run is worth the start of processes.
    """

    def __init__(
        self, correction: Correction, levels: Mapping[str, Formula], additions: Sequence[Addition], *, long: bool
    ) -> None:
        self.correction, self.levels, self.additions = correction, levels, additions
        self.uses_test_expression = correction.uses_test_expression
        self.holds_gil = long or correction.holds_gil or any(addition.holds_gil for addition in additions)
        self.labels = [
            {"method": correction.name, "level": level, "learner": addition.name}
            for level in levels
            for addition in additions
        ]

    def fit(self, train: View, seed: Seed) -> Fits:
        merged = Merged(self.correction, train, seed)
        patients: CorrectedPatients | None = None
        fits: list[Fitted | NotEstimable] = []
        for formula in self.levels.values():
            try:
                level = ClinicalLevel(formula, train)
            except NotEstimable as reason:
                fits += [reason] * len(self.additions)
                continue
            if patients is None or patients.view.patients_key != level.patients.patients_key:
                values = merged.train if len(level.patients) == len(train) else merged.apply(level.patients)
                patients = CorrectedPatients(level.patients, values, merged.features)
            for addition in self.additions:
                try:
                    added = addition.fit(patients, level.risk, seed)
                    fits.append(_FittedLevel(merged, level, added, patients.values))
                except NotEstimable as reason:
                    fits.append(reason)
        return fits


class _FittedLevel:
    def __init__(self, merged: Merged, level: ClinicalLevel, added: AddedGenes, training_values: Scaled) -> None:
        if not np.isfinite(added.training_score).all():
            raise NotEstimable("the model predicted missing or infinite scores")
        self._merged, self._level, self._added = merged, level, added
        self._clinical = Hazards.learn(level.patients, level.terms, level.coef)
        self._combined = self._clinical
        if len(added.genes):
            terms = np.column_stack([level.terms, added.training_score])
            self._combined = Hazards.learn(level.patients, terms, np.append(added.clinical_slope * level.coef, 1.0))
        self._trained = self._forecasts(level.patients, level.terms, training_values)

    def _forecasts(self, patients: View, terms: Floats, values: Scaled, kept: Bools | None = None) -> BothModels:
        """``values`` may hold further patients, among whom ``kept`` marks these."""
        clinical = Forecast(self._clinical, terms, patients)
        if not len(self._added.genes):
            return BothModels(clinical, clinical)
        if kept is None:
            kept = np.ones(len(patients), np.bool_)
        offset = np.zeros(len(kept))
        offset[kept] = clinical.score
        of_genes = self._added.score(values, offset)[kept]
        if not np.isfinite(of_genes).all():
            raise NotEstimable("the model predicted missing or infinite scores")
        return BothModels(clinical, Forecast(self._combined, np.column_stack([terms, of_genes]), patients))

    def predict(self, test: View) -> CombinedPrediction:
        judged = self._level.usable(test)
        patients = test.subset(judged)
        terms, notes = self._level.terms_of(patients)
        # A new cohort is corrected whole, so that its scale does not depend on whose chart is complete.
        tested = self._forecasts(patients, terms, self._merged.apply(test), judged)
        return CombinedPrediction(
            score=tested.combined.score,
            judged=judged,
            tested=tested,
            trained=self._trained,
            genes=len(self._added.genes),
            notes=[*filter(None, [self._merged.correction.note]), *notes, *self._added.notes],
        )

    def tables(self) -> Mapping[str, Table]:
        order = np.argsort(-np.abs(self._added.weights), kind="stable")
        names = self._merged.features.to_numpy()[self._added.genes[order]]
        return {GENES_TABLE: {"gene": names, "weight": self._added.weights[order]}, CLINICAL_TABLE: self._level.table()}
