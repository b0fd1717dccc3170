"""Cohorts and studies as users make them in Python."""

from jointomics.study.cohort import CohortData
from jointomics.study.study import StudyData


class Cohort(CohortData):
    """One group of patients measured on one platform."""


class Study(StudyData):
    """Several cohorts and the settings that they share."""
