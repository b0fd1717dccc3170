"""All patients of a study in one row of positions, with their labels."""

from typing import Any

import numpy as np

from jointomics.analyses.classify.classifiers.labels import POOR, UNKNOWN, Labelled, censoring_weights, classes_at
from jointomics.arrays import Floats, Ints
from jointomics.study.outcome import Outcome
from jointomics.study.study import StudyData
from jointomics.study.view import View


class Roster:
    """Censoring weights come from a patient's whole cohort, the unlabelled included."""

    def __init__(self, study: StudyData, horizon: float, pooled: bool) -> None:
        outcomes = [cohort.require_outcome() for cohort in study]
        sizes = [len(cohort) for cohort in study]
        self._starts = dict(zip(study.names, np.cumsum([0, *sizes]), strict=False))
        self.outcome = Outcome.join(outcomes)
        self.classes = classes_at(self.outcome, horizon)
        self.cohort_numbers = np.repeat(np.arange(len(study)), sizes)
        self.strata = np.zeros_like(self.cohort_numbers) if pooled else self.cohort_numbers
        self.weights: Floats = np.concatenate([censoring_weights(outcome, horizon) for outcome in outcomes])

    def __len__(self) -> int:
        return len(self.classes)

    def positions(self, view: View) -> Ints:
        return np.concatenate([self._starts[part.name] + part.rows for part in view.parts])

    def by_cohort(self, values: Any) -> dict[str, Any]:
        return dict(zip(self._starts, np.split(values, list(self._starts.values())[1:]), strict=True))

    def labelled(self, positions: Ints) -> tuple[Ints, Labelled]:
        """The places of the labelled among these patients, and their labels."""
        places = np.flatnonzero(self.classes[positions] != UNKNOWN)
        kept = positions[places]
        return places, Labelled(self.classes[kept] == POOR, self.weights[kept], self.strata[kept])
