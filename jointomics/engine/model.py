"""The one fitted model, which ``validate`` judges, ``fit`` saves and ``score`` applies."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from jointomics.arrays import Bools, Floats, Ints
from jointomics.clinical.covariates import CovariateCoding
from jointomics.corrections.base import Correction, FittedCorrection
from jointomics.corrections.scaled import Scaled
from jointomics.engine.calibration import Slopes
from jointomics.engine.hazards import Hazards
from jointomics.engine.levels import Level, levels_of, standardised
from jointomics.engine.protocol import CohortNotScored, Prediction
from jointomics.errors import NotEstimable, count
from jointomics.learners.base import Scorer
from jointomics.records import storable
from jointomics.study.view import View

LEAST_SHARE_OF_GENES = 0.5


def enough_genes(found: int, wanted: int) -> list[str]:
    """A note if part of a signature is missing, and a refusal if most of it is."""
    share = f"{found:,} of {count(wanted, 'gene')}"
    if found < LEAST_SHARE_OF_GENES * wanted:
        raise NotEstimable(f"only {share} of the signature found, and at least {LEAST_SHARE_OF_GENES:.0%} are needed")
    return [] if found == wanted else [f"scored with {share}"]


def enough_genes_in(cohort: str, found: int, wanted: int, patients: View) -> list[str]:
    """``enough_genes`` for one cohort of the patients, whose refusal leaves the others to be scored."""
    try:
        notes = enough_genes(found, wanted)
    except NotEstimable as reason:
        raise CohortNotScored(str(reason), cohort) from reason
    return notes if len(patients.parts) == 1 else [f"{cohort} {note}" for note in notes]


@storable("gene score")
@dataclass(frozen=True, eq=False)
class GeneScore:
    """From corrected expression to a score.

    ``genes`` are positions among the corrected rows. Their training ``means`` stand in where a cohort lacks one.
    """

    genes: Ints
    means: Floats
    scorer: Scorer

    def __post_init__(self) -> None:
        if self.genes.ndim != 1 or self.genes.dtype.kind != "i" or self.means.shape != self.genes.shape:
            raise ValueError("its genes and their means do not match")

    @property
    def used(self) -> Ints:
        """The genes that have a say."""
        weights = self.scorer.weights
        return self.genes if weights is None else self.genes[weights != 0]

    def measured_in(self, scaled: Scaled) -> Bools:
        """For each cohort, whether it has enough of the genes to be scored."""
        return np.asarray(scaled.has[:, self.used].sum(axis=1) >= LEAST_SHARE_OF_GENES * len(self.used))

    def __call__(self, scaled: Scaled) -> Floats:
        values, has = scaled.block(self.genes), scaled.has[:, self.genes]
        if not has.all():
            by_patient = has.T.repeat([len(part) for part in scaled.parts], axis=1)
            values = np.where(by_patient, values, self.means[:, None])
        scores = self.scorer.risk(values.T)
        if not np.isfinite(scores).all():
            raise NotEstimable("the model predicted missing or infinite scores")
        return scores


@storable("calibration")
@dataclass(frozen=True, eq=False)
class Calibration:
    """The Cox model of the score, in standard deviations within its cohort, and of any ``covariates``."""

    slopes: Slopes
    hazards: Hazards
    covariates: CovariateCoding | None

    def __post_init__(self) -> None:
        if not isinstance(self.hazards, Hazards) or not isinstance(self.covariates, CovariateCoding | None):
            raise ValueError("its calibration is incomplete")
        if not self.slopes.coef.shape == self.slopes.se.shape == self.hazards.coef.shape == (len(self.term_names),):
            raise ValueError("its calibration needs one coefficient for each term")

    @property
    def term_names(self) -> list[str]:
        return ["score"] if self.covariates is None else ["score", *self.covariates.terms]

    def terms(self, standard_score: Floats, patients: View) -> Floats:
        if self.covariates is None:
            return standard_score[:, None]
        return np.column_stack([standard_score, self.covariates.encode(patients.covariates).to_numpy()])

    def table(self) -> dict[str, object]:
        """Log hazard ratios: for one SD of the score, one unit of a number, or a category against the commonest."""
        units = np.ones(1) if self.covariates is None else np.append(1.0, self.covariates.term_spreads)
        return {"term": self.term_names, "coef": self.slopes.coef / units, "se": self.slopes.se / units}


@storable("model")
@dataclass(frozen=True, eq=False)
class Model:
    """Correction, genes, learner and calibration, without any patient's values.

    Attributes
    ----------
    correction, fitted
        The method, and what it learned.
    scaling_genes
        All the genes of the fit, sorted. Patients are given on these.
    gene_score
        The chosen genes, and what the learner made of them.
    levels
        Of the score in each cohort that the model knows.
    cut
        High risk starts here. If None, it starts at a median of the scored patients.
    calibration
        None if there are no absolute risks.
    """

    correction: Correction
    fitted: FittedCorrection
    scaling_genes: pd.Index
    gene_score: GeneScore
    levels: Mapping[str, Level]
    cut: float | None
    calibration: Calibration | None

    def __post_init__(self) -> None:
        if not isinstance(self.correction, Correction) or not isinstance(self.fitted, FittedCorrection):
            raise ValueError("it has no correction")
        if not all(isinstance(level, Level) for level in self.levels.values()):
            raise ValueError("a cohort's level of scores is missing")
        if self.cut is not None and not np.isfinite(self.cut):
            raise ValueError("its cut should be a finite number")

    @property
    def covariates(self) -> CovariateCoding | None:
        return None if self.calibration is None else self.calibration.covariates

    @property
    def gene_names(self) -> pd.Index:
        return self.fitted.features(self.scaling_genes)[self.gene_score.genes]

    def including(self, reference: View) -> Model:
        """The same model, which now knows this one ordinary cohort as it knows the training cohorts."""
        fitted = self.fitted.including(reference)
        level = Level.of(self.gene_score(fitted.apply(reference)))
        return replace(self, fitted=fitted, levels={**self.levels, reference.names[0]: level})

    def cut_for(self, cohort: str) -> Model:
        """For a few patients of a known cohort, whose own median would mean nothing."""
        return self if self.cut is not None else replace(self, cut=self.levels[cohort].median)

    def predict(self, patients: View, scaled: Scaled | None = None) -> Prediction:
        """Pass the patients' ``scaled`` values if they are at hand already."""
        scaled = scaled or self.fitted.apply(patients)
        used, notes = self.gene_score.used, []
        for name, has in zip(patients.names, scaled.has, strict=True):
            notes += enough_genes_in(name, int(has[used].sum()), len(used), patients)
        prediction = self.from_scores(self.gene_score(scaled), patients)
        return replace(prediction, notes=[*notes, *prediction.notes])

    def from_scores(self, scores: Floats, patients: View) -> Prediction:
        """With covariates, the joint model's linear predictor takes the place of the genes' score."""
        levels = levels_of(scores, patients, self.levels)
        if self.calibration is None:
            return Prediction(score=scores, high_risk=self._high_risk(scores, patients, levels))
        terms = self.calibration.terms(standardised(scores, patients, levels), patients)
        log_hazard = self.calibration.hazards.log_hazard(terms)
        risk, covariates, notes = scores, [], []
        if self.covariates is not None:
            risk, covariates = log_hazard, self.covariates.behind(self.calibration.slopes.coef[1:] != 0)
            notes = self.covariates.notes(patients.covariates)
        return Prediction(
            score=risk,
            high_risk=self._high_risk(risk, patients, levels),
            log_hazard=log_hazard,
            incidence=partial(self.calibration.hazards.incidence, terms, patients),
            covariates=covariates,
            notes=notes,
        )

    def _high_risk(self, risk: Floats, patients: View, levels: list[Level]) -> Bools:
        if self.cut is not None:
            return risk >= self.cut
        if self.correction.leaves_cohort_differences:
            return np.asarray(risk >= np.array([level.median for level in levels])[patients.strata])
        return np.asarray(risk >= np.median(risk))
