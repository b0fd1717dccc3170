"""The Cox model of one clinical level, stratified by cohort. It takes only values that were recorded.

An imputed value is a poorer copy of the true one, and genes that merely mirror the true one would seem to add to it.
"""

from typing import Any

import numpy as np
import pandas as pd

from jointomics.arrays import Bools, Floats, Table, holds_text
from jointomics.clinical.covariates import CovariateCoding
from jointomics.clinical.design import FormulaDesign
from jointomics.clinical.formula import Formula
from jointomics.clinical.fractional_polynomial import PAIRS
from jointomics.errors import NotEstimable, count, some
from jointomics.study.view import View
from jointomics.survival.cox_model import SEPARATED_RATIO, CoxFit, fit_finite_cox

MOST_CYCLES = 5
LARGEST_VALUE = 1e150


class ClinicalLevel:
    """``patients`` are those of the training side who have every column of the formula.

    ``terms`` holds their centred columns, ``risk`` their linear predictor, and ``design`` the chosen powers.
    """

    def __init__(self, formula: Formula, train: View) -> None:
        self._formula = formula
        self.patients = train.subset(_recorded(train.covariates[formula.columns], "training"))
        self._left_out = len(train) - len(self.patients)
        self._outcome, self._strata = self.patients.outcome, self.patients.strata
        if not self._outcome.events:
            raise NotEstimable("the training patients have no event")
        self._covariates = CovariateCoding.learn(self.patients.covariates[formula.columns])

        table = self._typed(self.patients)
        self.design = FormulaDesign.learn(formula, table)
        values = self.design.values(table)
        self._choose_powers(values)
        self._names, x = self.design.matrix(values, len(self.patients))
        self._fit, self._centre = self._cox(x), x.mean(axis=0)
        self.coef, self.terms = self._fit.coef, x - self._centre
        self.risk = self.predictor(self.terms)

    def _typed(self, view: View) -> pd.DataFrame:
        """A nominal column stays nominal even where these patients' categories all look like numbers."""
        if not self._formula.terms:
            return view.covariates[[]]
        table = self._covariates.complete(view.covariates)
        return table.astype({name: "category" for name, column in table.items() if holds_text(column)})

    def _cox(self, x: Floats) -> CoxFit:
        if not (np.abs(x) < LARGEST_VALUE).all():
            raise NotEstimable("a term of the formula is too large to compute with")
        ranges = np.ptp(x, axis=0)
        if ((ranges > 0) & (ranges < 1 / LARGEST_VALUE)).any():
            raise NotEstimable("a term of the formula is too small to compute with")
        return fit_finite_cox(x, self._outcome, self._strata)

    def _choose_powers(self, values: dict[str, Any]) -> None:
        """Each polynomial in turn takes the best of all pairs beside the other terms, until none changes."""
        names = list(self.design.polynomials)
        settled = 0  # how many in a row have their best powers beside the others
        for name in names * MOST_CYCLES:
            candidates = [self.design.with_powers(name, pair) for pair in PAIRS]
            logliks = [self._cox(design.matrix(values, len(self._outcome))[1]).loglik for design in candidates]
            best = int(np.argmax(logliks))
            if PAIRS[best] != self.design.polynomials[name].powers:
                settled = 0
            settled += 1
            self.design = candidates[best]
            if settled == len(names):
                break

    def predictor(self, terms: Floats) -> Floats:
        # Not a matrix product, whose rounding would split patients with equal covariates.
        return np.asarray((terms * self.coef).sum(axis=1))

    def usable(self, test: View) -> Bools:
        """Who has every column, and no category of text that training never saw."""
        table = test.covariates[self._formula.columns]
        for name, completed in self._typed(test).items():
            if isinstance(completed.dtype, pd.CategoricalDtype):
                # Completing replaces an unseen category. It may also respell a number, as 1.0 becomes "1".
                given, kept = table[name], completed.astype(str)
                same_number = pd.to_numeric(given, errors="coerce") == pd.to_numeric(kept, errors="coerce")
                table = table.assign(**{name: given.where(same_number | (given.astype(str) == kept))})
        return _recorded(table, "test")

    def terms_of(self, test: View) -> tuple[Floats, list[str]]:
        """The centred columns of ``usable`` patients, and what the user should know about them."""
        values = self.design.values(self._typed(test))
        notes = self.design.notes(values)
        if self._left_out:
            notes.append(f"fitted without {count(self._left_out, 'training patient')} with missing covariates")
        names = np.array(self._names)
        held = some(names[self._fit.infinite & np.isnan(self._fit.se)])
        if held:
            notes.append(f"{held} separates the events, and is held at a hazard ratio of {SEPARATED_RATIO:g}")
        if self._fit.aliased.any():
            notes.append(f"the coefficient of {some(names[self._fit.aliased])} cannot be estimated")
        return self.design.matrix(values, len(test))[1] - self._centre, notes

    def table(self) -> Table:
        coef = np.where(self._fit.aliased, np.nan, self._fit.coef)
        return {"term": np.array(self._names, dtype=object), "coef": coef, "se": self._fit.se}


def _recorded(table: pd.DataFrame, side: str) -> Bools:
    complete: Bools = table.notna().all(axis=1).to_numpy()
    if not complete.any():
        absent = table.columns[table.isna().all()]
        lacking = some(absent) if len(absent) else f"all of {some(table.columns)}"
        raise NotEstimable(f"no {side} patient has {lacking}")
    return complete
