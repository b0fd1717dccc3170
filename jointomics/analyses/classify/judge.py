"""The judge of classifiers: the balanced error and the AUC of each split, within cohorts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from jointomics.analyses.classify.classifiers.features import has_enough_genes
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

    def __getitem__(self, kept: Bools) -> Calls:
        return Calls(
            self.patients[kept],
            self.risk[kept],
            self.poor[kept],
            self.sensitive[kept],
            self.parts[:, kept],
            self.either,
        )

    @staticmethod
    def join(several: Sequence[Calls]) -> Calls:
        return Calls(
            np.concatenate([calls.patients for calls in several]),
            np.concatenate([calls.risk for calls in several]),
            np.concatenate([calls.poor for calls in several]),
            np.concatenate([calls.sensitive for calls in several]),
            np.hstack([calls.parts for calls in several]),
            several[0].either,
        )


@dataclass(frozen=True, eq=False)
class Influence:
    """How much each patient moves each measure, by name. The root of the sum of squares is the standard error."""

    patients: Ints
    on: Mapping[str, Floats]


def measure(calls: Calls, roster: Roster, *, influence: bool) -> dict[str, Any]:
    """A row of ``MEASURES``. They are means over patients, of being called rightly or of placements."""
    places, labels = roster.labelled(calls.patients)
    shares = labels.shares
    right = calls.poor[places] == labels.poor
    sensitivity = shares[labels.poor] @ right[labels.poor]
    specificity = shares[~labels.poor] @ right[~labels.poor]

    scores = calls.risk[places]
    if len(calls.parts) > 1:  # a late integration's ROC curve has both classifiers call equally many poor
        for stratum in np.unique(labels.strata):
            in_stratum = labels.strata == stratum
            parts = calls.parts[:, places[in_stratum]]
            scores[in_stratum] = combined_rank(parts, parts, calls.either)
    placements = labels.placements(scores)[0]

    row: dict[str, Any] = {
        "error": 1 - (sensitivity + specificity) / 2,
        "auc": placements @ shares / 2,
        "sensitivity": sensitivity,
        "specificity": specificity,
        "weight": np.count_nonzero(labels.poor & labels.compared),
    }
    if influence:
        on = {"error": _deviations(~right, labels) / 2, "auc": _deviations(placements, labels)}
        row["influence"] = Influence(calls.patients[places], on)
    return row


def _deviations(values: Floats | Bools, labels: Labelled) -> Floats:
    """Each weighted deviation from the mean of a cohort and class. For an unweighted AUC this is DeLong's method.

    A patient who is alone in both would show no spread, and so deviates from chance.
    """
    sizes = np.bincount(labels.cells)[labels.cells]
    means = np.where(sizes > 1, np.bincount(labels.cells, values * labels.within_cell)[labels.cells], 0.5)
    return np.asarray(labels.shares * (values - means) * np.sqrt(sizes / np.maximum(sizes - 1, 1)))


@dataclass(frozen=True, eq=False)
class ClassJudge:
    """One row of ``splits`` for each prediction, and one of ``fair`` for the comparisons among models.

    Models are compared on the patients who have all that any of them reads: those marked as ``recorded``, in
    ``categories`` that training saw and, if one ``reads_genes``, with enough of the genes. An imputed covariate would
    weaken the chart, and so flatter the genes.
    The cells ``calls`` and ``influence`` are for the summary.
    """

    roster: Roster
    recorded: Bools
    categories: Sequence[Ints]
    """For each nominal covariate, the number of each patient's category, or -1 where it is missing."""
    reads_genes: bool

    def __call__(self, prediction: Prediction, trial: Trial) -> Mapping[str, Table]:
        assert isinstance(prediction, Classified)
        patients = self.roster.positions(trial.test)
        calls = Calls(
            patients, prediction.score, prediction.high_risk, prediction.sensitive, prediction.parts, prediction.either
        )
        scored = np.ones(len(patients), np.bool_) if prediction.scored is None else prediction.scored
        fair = self.recorded[patients] & self._in_known_categories(patients, trial)
        if self.reads_genes:
            fair = fair & has_enough_genes(trial.test)
        row = self._measured(calls[scored], trial)
        return {"splits": row, "fair": row if np.array_equal(fair, scored) else self._measured(calls[fair], trial)}

    def failed(self, reason: str, trial: Trial) -> Mapping[str, Table]:
        if not trial.test.parts:  # the final fit
            return {"fits": {"note": reason}}
        row = self._empty_row(self.roster.positions(trial.test), reason)
        return {"splits": row, "fair": row}

    def _in_known_categories(self, patients: Ints, trial: Trial) -> Bools:
        known = np.ones(len(patients), np.bool_)
        for category in self.categories:
            seen = category[self.roster.positions(trial.train)]
            if (seen >= 0).any():  # or else no classifier reads this covariate
                known &= np.isin(category[patients], seen)
        return known

    def _measured(self, calls: Calls, trial: Trial) -> dict[str, Any]:
        row = self._empty_row(calls.patients, "")
        if trial.split.design != LEAVE_PATIENT_OUT:
            try:
                row |= measure(calls, self.roster, influence=trial.split.design != CV)
            except NotEstimable as reason:
                row["note"] = str(reason)
        return {**row, "calls": calls}

    def _empty_row(self, patients: Ints, note: str) -> dict[str, Any]:
        return {**class_counts(self.roster.classes[patients]), **dict.fromkeys(MEASURES, np.nan), "note": note}


def class_counts(classes: Ints) -> dict[str, int]:
    poor = int(np.count_nonzero(classes == POOR))
    good = int(np.count_nonzero(classes == GOOD))
    return {"n": poor + good, "poor": poor, "good": good, "unlabelled": len(classes) - poor - good}
