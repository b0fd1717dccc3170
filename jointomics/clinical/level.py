"""The Cox model of one clinical level: imputed first, then the formula, stratified by cohort."""

from typing import Any

import numpy as np

from jointomics.arrays import Floats, Table, holds_text
from jointomics.clinical.covariates import learn_covariates
from jointomics.clinical.design import Design
from jointomics.clinical.formula import Formula
from jointomics.clinical.fractional_polynomial import PAIRS
from jointomics.errors import NotEstimable, some
from jointomics.study.view import View
from jointomics.survival.cox_model import CoxFit, fit_cox

MOST_CYCLES = 5


class ClinicalLevel:
    """``risk`` is the training patients' linear predictor, and ``design`` holds the chosen powers."""

    def __init__(self, formula: Formula, train: View) -> None:
        self._formula, self._outcome, self._strata = formula, train.outcome, train.strata
        self._covariates = learn_covariates(train)
        table = self._completed(train)
        self._notes = self._covariates.notes(train.covariates, formula.columns)
        self.design = Design.learn(formula, table)
        values = self.design.values(table)
        self._choose_powers(values)
        self._names, x = self.design.matrix(values, len(train))
        self._fit, self._centre = self._cox(x), x.mean(axis=0)
        self.risk = self._predictor(x)

    def _completed(self, view: View) -> Any:
        """A nominal column stays nominal even where these patients' categories all look like numbers."""
        table = self._covariates.complete(view.covariates) if self._formula.terms else view.covariates[[]]
        return table.astype({name: "category" for name, column in table.items() if holds_text(column)})

    def _cox(self, x: Floats) -> CoxFit:
        if not (np.abs(x) < 1e150).all():
            raise NotEstimable("a term of the formula is too large to compute with")
        return fit_cox(x, self._outcome, strata=self._strata)

    def _choose_powers(self, values: dict[str, Any]) -> None:
        """Each polynomial in turn takes the best of all pairs beside the other terms, until none changes."""
        names, settled = list(self.design.polynomials), 0
        for name in names * MOST_CYCLES:
            candidates = [self.design.with_powers(name, pair) for pair in PAIRS]
            logliks = [self._cox(design.matrix(values, len(self._outcome))[1]).loglik for design in candidates]
            best = int(np.argmax(logliks))
            settled = settled + 1 if PAIRS[best] == self.design.polynomials[name].powers else 1
            self.design = candidates[best]
            if settled == len(names):
                break

    def _predictor(self, x: Floats) -> Floats:
        # Not a matrix product, whose rounding would split patients with equal covariates.
        return np.asarray(((x - self._centre) * self._fit.coef).sum(axis=1))

    def predict(self, test: View) -> tuple[Floats, list[str]]:
        """The linear predictor, and what the user should know about it."""
        values = self.design.values(self._completed(test))
        tested = [*self._covariates.notes(test.covariates, self._formula.columns), *self.design.notes(values)]
        sides = (("training", self._notes), ("test", tested))
        notes = [f"{side}: {note}" if note.startswith("imputed") else note for side, own in sides for note in own]
        for flags, text in ((self._fit.infinite, "may be infinite"), (self._fit.aliased, "cannot be estimated")):
            if flags.any():
                notes.append(f"the coefficient of {some(np.array(self._names)[flags])} {text}")
        return self._predictor(self.design.matrix(values, len(test))[1]), notes

    def table(self) -> Table:
        coef = np.where(self._fit.aliased, np.nan, self._fit.coef)
        return {"term": np.array(self._names, dtype=object), "coef": coef, "se": self._fit.se}
