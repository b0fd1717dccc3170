"""The clinical chart alone: a Cox model of the study's covariates, stratified by cohort."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from jointomics.arrays import Floats, Table
from jointomics.clinical.covariates import learn_covariates
from jointomics.engine.calibration import fit_slopes
from jointomics.engine.hazards import Hazards
from jointomics.engine.inner_folds import calibration_folds, training_seed
from jointomics.engine.protocol import CohortNotScored, Fits, Method, Prediction
from jointomics.errors import NotEstimable, some
from jointomics.learners.base import LinearScore
from jointomics.parallel.seeds import Seed
from jointomics.study.view import View
from jointomics.survival.cox_model import fit_cox, fit_finite_cox

CLINICAL = "clinical"


@dataclass(eq=False)
class ClinicalCox(Method):
    """It is not tested in the ``skipped`` cohorts, where it would have no gene model to stand beside."""

    calibrate: bool = True
    skipped: Collection[str] = ()

    colour = "#222222"
    labels = ({"method": CLINICAL},)
    needs_shared_genes = False

    def fit(self, train: View, seed: Seed) -> Fits:
        return [_FittedClinicalCox(train, training_seed(train, seed), self)]

    def uncalibrated(self) -> ClinicalCox:
        return replace(self, calibrate=False)


class _FittedClinicalCox:
    def __init__(self, train: View, seed: Seed, method: ClinicalCox) -> None:
        self._skipped = method.skipped
        self._covariates = learn_covariates(train)
        encoded = self._covariates.encode(train.covariates)
        self._names, terms = encoded.columns.to_numpy(), encoded.to_numpy()
        self._fit = fit_cox(terms, train.outcome, strata=train.strata)
        if self._fit.aliased.all():
            raise NotEstimable("no covariate varies among the training patients")
        self._score = LinearScore(self._fit.coef)
        self._cut = np.median(self._score.risk(terms))
        self._notes = []
        if self._fit.infinite.any():
            self._notes.append(f"the coefficient of {some(self._names[self._fit.infinite])} may be infinite")
        self._hazards: Hazards | None = None
        if method.calibrate:
            try:
                slopes = fit_slopes(train, _cross_fitted(train, terms, seed)[:, None])
            except NotEstimable as reason:
                self._notes.append(f"no absolute risks: {reason}")
            else:
                coef = fit_finite_cox(terms, train.outcome, train.strata).coef
                self._hazards = Hazards.learn(train, terms, slopes.coef[0] * coef)
                self._notes += slopes.notes

    def predict(self, test: View) -> Prediction:
        for name in test.names:
            if name in self._skipped:
                raise CohortNotScored("no gene model is tested in this cohort", name)
        terms = self._covariates.encode(test.covariates).to_numpy()
        risk = self._score.risk(terms)
        return Prediction(
            score=risk,
            high_risk=risk >= self._cut,
            log_hazard=None if self._hazards is None else self._hazards.log_hazard(terms),
            incidence=None if self._hazards is None else partial(self._hazards.incidence, terms, test),
            covariates=self._covariates.behind(~self._fit.aliased),
            notes=[*self._covariates.notes(test.covariates), *self._notes],
        )

    def tables(self) -> Mapping[str, Table]:
        notes = np.where(self._fit.infinite, "may be infinite", "")
        return {"clinical_model": {"term": self._names, "coef": self._fit.coef, "se": self._fit.se, "note": notes}}


def _cross_fitted(train: View, terms: Floats, seed: Seed) -> Floats:
    """Linear predictors share one scale already. The imputation is reused, since it saw no outcome."""
    folds, outcome, strata = calibration_folds(train, seed), train.outcome, train.strata
    scores = np.zeros(len(train))
    for fold in np.unique(folds):
        kept = folds != fold
        fit = fit_finite_cox(terms[kept], outcome[kept], strata[kept])
        scores[~kept] = LinearScore(fit.coef).risk(terms[~kept])
    return scores
