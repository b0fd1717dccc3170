"""A cohort without its matrix: all that the checks across cohorts look at."""

import copy
from dataclasses import dataclass, field

import pandas as pd

from jointomics.preprocess.declared import Declared
from jointomics.study.cohort import CohortData
from jointomics.study.outcome import Outcome
from jointomics.study.reading import Reading


@dataclass(eq=False)
class Chart:
    """A cohort whose matrix has a problem still has a chart, so that its other problems are found in the same run.

    The checks replace a chart's fields, and never change the tables that these hold.
    """

    name: str
    clinical: pd.DataFrame
    outcome: Outcome | None
    outcome_columns: frozenset[str]
    reading: Reading
    notes: list[str] = field(default_factory=list)

    @staticmethod
    def of(cohort: CohortData) -> Chart:
        notes = list(cohort.notes)
        return Chart(cohort.name, cohort.clinical, cohort.outcome, cohort.outcome_columns, cohort.reading, notes)

    def applied_to[AnyCohort: CohortData](self, cohort: AnyCohort) -> AnyCohort:
        """A copy of the cohort with this chart."""
        other = copy.copy(cohort)
        other.clinical, other.outcome, other.outcome_columns = self.clinical, self.outcome, self.outcome_columns
        other.reading, other.notes = self.reading, self.notes
        return other

    @property
    def source(self) -> str:
        """The name under which the user set this cohort's keys."""
        return self.reading.source or self.name

    @property
    def declared(self) -> Declared:
        return Declared(self.reading.confirm, self.reading.missing_codes)
