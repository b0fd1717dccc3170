"""Which covariates were recorded, and for whom. Genes are compared with the chart only where it was."""

from collections.abc import Sequence

from jointomics.arrays import Bools
from jointomics.study.cohort import CohortData
from jointomics.study.study import StudyData


def has_columns(cohort: CohortData, columns: Sequence[str]) -> Bools:
    """For each patient, whether all these columns have a value."""
    complete: Bools = cohort.clinical.reindex(columns=list(columns)).notna().all(axis=1).to_numpy()
    return complete


def lacking_by_cohort(study: StudyData, columns: Sequence[str]) -> dict[str, list[str]]:
    """The columns that none of a cohort's patients has, for the cohorts that lack any."""
    lacking = {}
    for cohort in study:
        absent = [column for column in columns if not has_columns(cohort, [column]).any()]
        if absent:
            lacking[cohort.name] = absent
    return lacking
