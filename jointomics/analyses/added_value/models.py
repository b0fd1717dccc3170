"""Clinical levels in the engine, each alone and with genes added to it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from jointomics.arrays import Floats, Ints, Table
from jointomics.clinical.formula import Formula
from jointomics.clinical.level import ClinicalLevel
from jointomics.corrections.base import Correction
from jointomics.corrections.merged import Merged
from jointomics.corrections.scaled import Scaled
from jointomics.engine.protocol import Fits, Fitted, Method, Prediction
from jointomics.errors import NotEstimable
from jointomics.learners.offset.boosting import Boosting
from jointomics.learners.offset.genes import Genes
from jointomics.learners.offset.lasso import Lasso
from jointomics.learners.offset.problem import Problem, Tuned
from jointomics.parallel.seeds import Seed
from jointomics.study.view import View
from jointomics.survival.baseline_hazard import BaselineHazard

GENES_TABLE, CLINICAL_TABLE = "added_value_genes", "added_value_clinical"


@dataclass(frozen=True, eq=False, kw_only=True)
class CombinedPrediction(Prediction):
    """The combined model's prediction, with the ``clinical`` model's and the number of ``genes`` between them."""

    clinical: Prediction
    genes: int


class OffsetMethod(Method):
    """One merge serves every level, and one clinical fit every learner. Levels share their tuning resamples."""

    def __init__(
        self, merge: Correction, levels: Mapping[str, Formula], learners: Mapping[str, Lasso | Boosting], *, long: bool
    ) -> None:
        self.merge, self.levels, self.learners = merge, levels, learners
        self.uses_test_expression, self.holds_gil = merge.uses_test_expression, long
        self.labels = [
            {"method": merge.name, "level": level, "learner": learner} for level in levels for learner in learners
        ]

    def fit(self, train: View, seed: Seed) -> Fits:
        if not train.outcome.events:
            raise NotEstimable("the training patients have no event")
        # Cohorts in the order of their names, so that their order in the study changes no fold.
        train = train.sorted_by_name()
        merged = Merged(self.merge, train, seed)
        genes = Genes(merged.train.block, len(merged.features), train.strata)
        return [fit for formula in self.levels.values() for fit in self._fit_level(formula, train, merged, genes, seed)]

    def _fit_level(self, formula: Formula, train: View, merged: Merged, genes: Genes, seed: Seed) -> Fits:
        try:
            clinical = ClinicalLevel(formula, train)
        except NotEstimable as reason:
            return [reason] * len(self.learners)
        problem = Problem(genes, train.outcome, clinical.risk)
        fits: list[Fitted | NotEstimable] = []
        for name, learner in self.learners.items():
            try:
                fits.append(_Combined(train, merged, clinical, learner.fit(problem, seed.child(name).generator())))
            except NotEstimable as reason:
                fits.append(reason)
        return fits


@dataclass(frozen=True, eq=False)
class _Combined:
    train: View
    merged: Merged
    clinical: ClinicalLevel
    tuned: Tuned

    def _gene_score(self, scaled: Scaled) -> Floats:
        chosen = self.tuned.selection
        return np.asarray((scaled.block(chosen.genes) * chosen.coef[:, None]).sum(axis=0))

    def predict(self, test: View) -> CombinedPrediction:
        clinical, notes = self.clinical.predict(test)
        combined = clinical + self._gene_score(self.merged.apply(test))
        trained = self.clinical.risk + self._gene_score(self.merged.train)
        return CombinedPrediction(
            risk=combined,
            incidence=partial(_incidence, self._baselines(trained, test), test.strata, combined),
            clinical=Prediction(
                risk=clinical,
                incidence=partial(_incidence, self._baselines(self.clinical.risk, test), test.strata, clinical),
            ),
            genes=len(self.tuned.selection.genes),
            notes=[*filter(None, [self.merged.correction.note]), *notes, *self.tuned.notes],
        )

    def _baselines(self, risk: Floats, test: View) -> list[BaselineHazard]:
        """For each test cohort: its own training patients' baseline if it has any, or else that of them all."""
        cohorts, outcome = self.train.cohorts, self.train.outcome
        sources = [cohorts == name if name in self.train.names else slice(None) for name in test.names]
        return [BaselineHazard(outcome[rows], risk[rows]) for rows in sources]

    def tables(self) -> Mapping[str, Table]:
        chosen = self.tuned.selection
        order = np.argsort(-np.abs(chosen.coef), kind="stable")
        genes = {"gene": self.merged.features.to_numpy()[chosen.genes[order]], "weight": chosen.coef[order]}
        return {GENES_TABLE: genes, CLINICAL_TABLE: self.clinical.table()}


def _incidence(baselines: list[BaselineHazard], strata: Ints, risk: Floats, times: Floats) -> Floats:
    return 1 - np.vstack([baseline.survival(risk[strata == part], times) for part, baseline in enumerate(baselines)])
