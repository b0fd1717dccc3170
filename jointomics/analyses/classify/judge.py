"""The judge of classifiers: the balanced error and the AUC of each split, within cohorts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from jointomics.analyses.classify.classifiers.labels import GOOD, POOR, Labelled
from jointomics.analyses.classify.classifiers.method import Classified, combined_rank
from jointomics.analyses.classify.roster import Roster
from jointomics.arrays import Bools, Floats, Ints, Table
from jointomics.engine.loop import Trial
from jointomics.engine.protocol import Prediction
from jointomics.engine.splits import CV, LEAVE_PATIENT_OUT
from jointomics.errors import NotEstimable

MEASURES = ("error", "auc", "sensitivity", "specificity")


@dataclass(frozen=True, eq=False)
class Calls:
    """What a model said of the ``patients`` at these positions of the roster. See ``Classified``."""

    patients: Ints
    risk: Floats
    poor: Bools
    sensitive: Bools
    parts: Floats
    either: bool

    @staticmethod
    def join(several: Sequence["Calls"]) -> "Calls":
        arrays = {
            name: np.hstack([vars(own)[name] for own in several]) for name in vars(several[0]) if name != "either"
        }
        return Calls(**arrays, either=several[0].either)


@dataclass(frozen=True, eq=False)
class Influence:
    """How much each patient moves each measure, by name. The root of the sum of squares is the standard error."""

    patients: Ints
    on: Mapping[str, Floats]


def measure(calls: Calls, roster: Roster, *, influence: bool) -> dict[str, Any]:
    """A row of ``MEASURES``. They are means over patients, of being called rightly or of placements."""
    places, labels = roster.labelled(calls.patients)
    shares, right = labels.shares, calls.poor[places] == labels.poor
    scores = calls.risk[places]
    if len(calls.parts) > 1:
        for stratum in np.unique(labels.strata):
            own = calls.parts[:, places[labels.strata == stratum]]
            scores[labels.strata == stratum] = combined_rank(own, own, calls.either)
    placements = labels.placements(scores)[0]
    sensitivity, specificity = (shares[side] @ right[side] for side in (labels.poor, ~labels.poor))
    values = (1 - (sensitivity + specificity) / 2, placements @ shares / 2, sensitivity, specificity)
    row: dict[str, Any] = dict(zip(MEASURES, values, strict=True))
    if influence:
        on = {"error": _deviations(~right / 2, labels), "auc": _deviations(placements, labels)}
        row["influence"] = Influence(calls.patients[places], on)
    return row | {"weight": np.count_nonzero(labels.poor & labels.compared)}


def _deviations(values: Floats, labels: Labelled) -> Floats:
    """From the mean of the patient's cohort and class. For the AUC without weights this is DeLong's method."""
    means, sizes = np.bincount(labels.cells, values * labels.within_cell), np.bincount(labels.cells)[labels.cells]
    return np.asarray(labels.shares * (values - means[labels.cells]) * np.sqrt(sizes / np.maximum(sizes - 1, 1)))


@dataclass(frozen=True, eq=False)
class ClassJudge:
    """One row of ``splits`` for each prediction. Its cells ``calls`` and ``influence`` are for the summary."""

    roster: Roster

    def __call__(self, prediction: Prediction, trial: Trial) -> Mapping[str, Table]:
        own = cast(Classified, prediction)
        calls = Calls(self.roster.positions(trial.test), own.risk, own.high_risk, own.sensitive, own.parts, own.either)
        row, note = {}, ""
        if trial.split.design != LEAVE_PATIENT_OUT:
            try:
                row = measure(calls, self.roster, influence=trial.split.design != CV)
            except NotEstimable as reason:
                note = str(reason)
        return {"splits": self._row(trial, note) | row | {"calls": calls}}

    def failed(self, reason: str, trial: Trial) -> Mapping[str, Table]:
        return {"splits": self._row(trial, reason)} if trial.test.parts else {"fits": {"note": reason}}

    def _row(self, trial: Trial, note: str) -> dict[str, Any]:
        return {
            **class_counts(self.roster.classes[self.roster.positions(trial.test)]),
            **dict.fromkeys(MEASURES, np.nan),
            "note": note,
        }


def class_counts(classes: Ints) -> dict[str, int]:
    poor, good = (int(np.count_nonzero(classes == own)) for own in (POOR, GOOD))
    return {"n": poor + good, "poor": poor, "good": good, "unlabelled": len(classes) - poor - good}
