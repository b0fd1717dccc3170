"""The clinical chart alone: a Cox model of the study's covariates, stratified by cohort."""

from collections.abc import Mapping

import numpy as np

from jointomics.arrays import Floats, Table
from jointomics.clinical.covariates import learn_covariates
from jointomics.engine.protocol import Fits, Method, Prediction
from jointomics.errors import NotEstimable, some
from jointomics.parallel.seeds import Seed
from jointomics.study.view import View
from jointomics.survival.cox_model import fit_cox

CLINICAL = "clinical"


class ClinicalCox(Method):
    colour = "#222222"
    labels = ({"method": CLINICAL},)

    def fit(self, train: View, seed: Seed) -> Fits:
        return [_FittedClinicalCox(train)]


class _FittedClinicalCox:
    def __init__(self, train: View) -> None:
        self._covariates = learn_covariates(train)
        encoded = self._covariates.encode(train.covariates)
        self._names = encoded.columns.to_numpy()
        self._fit = fit_cox(encoded.to_numpy(), train.outcome, strata=train.strata)
        if self._fit.aliased.all():
            raise NotEstimable("no covariate varies among the training patients")
        self._cut = np.median(self._risk(train))

    def _risk(self, view: View) -> Floats:
        # Not a matrix product, whose rounding would split patients with equal covariates.
        return np.asarray((self._covariates.encode(view.covariates).to_numpy() * self._fit.coef).sum(axis=1))

    def predict(self, test: View) -> Prediction:
        risk, notes = self._risk(test), self._covariates.notes(test.covariates)
        if self._fit.infinite.any():
            notes.append(f"the coefficient of {some(self._names[self._fit.infinite])} may be infinite")
        return Prediction(risk=risk, high_risk=risk >= self._cut, notes=notes)

    def tables(self) -> Mapping[str, Table]:
        return {"clinical_model": {"term": self._names, "coef": self._fit.coef, "se": self._fit.se}}
