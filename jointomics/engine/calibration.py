"""The Cox model of a cross-fitted score, alone or beside covariates."""

from dataclasses import dataclass

import numpy as np

from jointomics.arrays import Floats
from jointomics.errors import NotEstimable
from jointomics.records import storable
from jointomics.study.view import View
from jointomics.survival.cox_model import SEPARATED_RATIO, fit_finite_cox

NO_SLOPE = "the score did not predict in the inner folds, so it has no weight in the risks"


@storable("slopes")
@dataclass(frozen=True, eq=False)
class Slopes:
    """One coefficient and standard error for each term. The score is the first."""

    coef: Floats
    se: Floats

    @property
    def notes(self) -> list[str]:
        notes = [] if self.coef[0] > 0 else [NO_SLOPE]
        if (np.isnan(self.se) & (self.coef != 0)).any():
            notes.append(
                f"a covariate that separates the training events is held at a hazard ratio of {SEPARATED_RATIO:g}"
            )
        return notes


def fit_slopes(train: View, terms: Floats) -> Slopes:
    """``terms`` holds the cross-fitted score and then any covariates. Patients are compared within cohorts.

    A score whose slope is not positive gets none: reversing it would be a new model, chosen for a chance result.
    """
    fit = fit_finite_cox(terms, train.outcome, train.strata)
    if fit.coef[0] > 0:
        if fit.infinite[0]:
            raise NotEstimable("the training events are too few to give the score a finite slope")
        return Slopes(fit.coef, fit.se)
    rest = fit_finite_cox(terms[:, 1:], train.outcome, train.strata)
    return Slopes(np.append(0.0, rest.coef), np.append(np.nan, rest.se))
