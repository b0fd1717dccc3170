"""Cohorts of one patient, whom no analysis can compare with anybody."""

from jointomics.errors import some
from jointomics.study.study import StudyData


def without_lone_patients[AnyStudy: StudyData](study: AnyStudy) -> AnyStudy:
    """Such a cohort has no spread to be scaled by, which would cost every model that trains on it its result."""
    lone = [cohort.name for cohort in study if len(cohort) == 1]
    if not lone or len(lone) == len(study):
        return study
    others = study.with_cohorts(cohort for cohort in study if len(cohort) > 1)
    others.notes.append(f"Left out, since patients are compared within their cohort and it has one: {some(lone, 20)}.")
    return others
