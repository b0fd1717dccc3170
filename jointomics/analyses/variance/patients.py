"""The one set of patients and covariates on which all models of ``variance`` are compared."""

from collections.abc import Mapping, Sequence

import numpy as np

from jointomics.arrays import Bools
from jointomics.clinical.recorded import has_columns, lacking_by_cohort
from jointomics.errors import InputError, count, some
from jointomics.learners.multikernel.terms import EXPRESSION, VarianceModel
from jointomics.study.cohort import CohortData
from jointomics.study.outcome import Outcome
from jointomics.study.study import StudyData


def covariates_left_out(study: StudyData, models: Sequence[VarianceModel]) -> dict[str, list[str]]:
    """By cohort, the covariates that it does not record. No model uses these, since none could adjust for them.

    Patients who are left out anyway, for lack of a layer or a treatment, have no say.
    """
    candidates, _ = common_patients(study.with_covariates([]), models)
    return lacking_by_cohort(candidates, study.covariates)


def common_patients(study: StudyData, models: Sequence[VarianceModel]) -> tuple[StudyData, list[str]]:
    """Those who have everything that any model needs, and notes on the others.

    That includes the covariates: a layer that mirrors one would take the share that its imputed values miss.
    """
    requirements = {"censored at time 0": {cohort.name: _informative(cohort) for cohort in study}}
    for model in models:
        for layer in model.layers:
            if layer != EXPRESSION:
                requirements[f"without {layer}"] = {cohort.name: _measured_in(layer, cohort) for cohort in study}
    columns = [name for model in models for name in model.treatments]
    if any(model.clinical for model in models):
        columns += study.covariates
    for column in columns:
        requirements[f"without a value of {column}"] = {c.name: has_columns(c, [column]) for c in study}

    kept, notes = _meeting(requirements, study)
    if notes:
        cohorts = [cohort.subset(np.flatnonzero(kept[cohort.name])) for cohort in study if kept[cohort.name].any()]
        study = study.with_cohorts(cohorts)
    at_zero = int(np.count_nonzero(Outcome.join([cohort.require_outcome() for cohort in study]).time == 0))
    if at_zero:
        notes.append(
            f"{count(at_zero, 'event')} at time 0 fitted at half the shortest positive time, for the logarithm."
        )
    return study, notes


def _meeting(requirements: Mapping[str, Mapping[str, Bools]], study: StudyData) -> tuple[dict[str, Bools], list[str]]:
    """Who meets all requirements, each of which is named for those who do not. A note counts each one's losses."""
    kept = {cohort.name: np.ones(len(cohort), np.bool_) for cohort in study}
    notes = []
    for otherwise, meets in requirements.items():
        lost = []
        for name in sorted(study.names):
            lost += list(study[name].samples[kept[name] & ~meets[name]])
            kept[name] &= meets[name]
        if not any(patients.any() for patients in kept.values()):
            raise InputError(
                f"No patient is left for these models, after leaving out those {otherwise}. Choose others."
            )
        if lost:
            notes.append(f"{count(len(lost), 'patient')} {otherwise} left out of every model: {some(lost, 3)}.")
    return kept, notes


def _informative(cohort: CohortData) -> Bools:
    outcome = cohort.require_outcome()
    return outcome.event | (outcome.time > 0)


def _measured_in(layer: str, cohort: CohortData) -> Bools:
    if layer not in cohort.layers:
        return np.zeros(len(cohort), np.bool_)
    return np.asarray(cohort.samples.isin(cohort.layers[layer].samples))
