"""Cohorts and studies as users make them in Python."""

from jointomics.study.cohort import Cohort as Cohort
from jointomics.study.study import Study as Study
