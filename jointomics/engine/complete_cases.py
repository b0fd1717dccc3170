"""Test patients whose covariates were recorded, with their own values.

An imputed value knows less than the real one. Genes that merely mirror a covariate fill that gap, and would seem to
add to the chart. So genes are set against the chart only in these patients.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from jointomics.arrays import Bools, Floats, Ints
from jointomics.clinical.covariates import CovariateCoding, is_known
from jointomics.errors import NotEstimable, count
from jointomics.study.outcome import Outcome
from jointomics.survival.cox_model import CoxFit, fit_cox

FEWEST_RECORDED = 10
"""A cohort with fewer values of a covariate lacks it, and a comparison with the chart needs this many patients."""


@dataclass(frozen=True, eq=False)
class CompleteCases:
    """The marked ``patients``, and their ``terms`` in the covariates' own units. ``sources`` names each's covariate."""

    patients: Bools
    terms: Floats
    names: list[str]
    sources: list[str]

    @staticmethod
    def of(table: pd.DataFrame, cohorts: Sequence[pd.DataFrame]) -> CompleteCases:
        """Of the patients in ``table``, on the covariates that their whole ``cohorts`` record.

        A cohort that records none does not count, so that it cannot rob the others of theirs.
        """
        has = np.array([cohort.notna().to_numpy().sum(axis=0) >= FEWEST_RECORDED for cohort in cohorts])
        has = has[has.any(axis=1)]
        if not len(has) or not has.all(axis=0).any():
            raise NotEstimable("no covariate is recorded throughout the test set")
        table = table.loc[:, has.all(axis=0)]
        patients = table.notna().to_numpy().all(axis=1)
        if patients.sum() < FEWEST_RECORDED:
            raise NotEstimable(f"only {count(int(patients.sum()), 'patient')} with every covariate recorded")
        return CompleteCases(patients, *_terms(table[patients]))

    def fit(self, predictor: Floats, outcome: Outcome, strata: Ints) -> CoxFit:
        """A Cox model of the terms and, last, the predictor. The arguments cover all the patients."""
        x = np.column_stack([self.terms, predictor[self.patients]])
        fit = fit_cox(x, outcome[self.patients], strata=strata[self.patients])
        if fit.aliased[:-1].all():
            raise NotEstimable("no recorded covariate varies")
        if fit.aliased[-1]:
            raise NotEstimable("the score or group does not vary beside the covariates")
        if fit.infinite[-1]:
            raise NotEstimable("no finite estimate beside the covariates")
        return fit

    def adjusted_for(self, fit: CoxFit) -> list[str]:
        """The covariates that had a part in the fit."""
        return list(dict.fromkeys(name for name, unused in zip(self.sources, fit.aliased, strict=False) if not unused))


def _terms(table: pd.DataFrame) -> tuple[Floats, list[str], list[str]]:
    """Numbers stay as they are. Each category is set against the commonest one."""
    terms: list[Floats] = []
    names: list[str] = []
    sources: list[str] = []
    for name, column in CovariateCoding.learn(table).complete(table).items():
        values = column.to_numpy()
        if values.dtype.kind == "f":
            found = {name: values}
        else:
            categories, sizes = np.unique(values, return_counts=True)
            reference = categories[sizes.argmax()]
            found = {f"{name}={other} vs {reference}": values == other for other in categories if other != reference}
        terms += found.values()
        names += found
        sources += [name] * len(found)
    return np.array(terms, np.float64).reshape(-1, len(table)).T, names, sources


def own_values(train: pd.DataFrame, test: pd.DataFrame) -> Bools:
    """The test patients for whom a model of these columns imputes nothing: no gap, and no category that is new."""
    known = np.ones(len(test), np.bool_)
    for name, column in train.items():
        known &= is_known(name, column, test[name])
    return known
