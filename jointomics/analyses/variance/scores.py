"""The judge of ``variance``, and its scores gathered patient by patient."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from jointomics.arrays import Floats, Ints, Table
from jointomics.engine.loop import Trial
from jointomics.engine.metric import joined
from jointomics.engine.protocol import Prediction
from jointomics.engine.split_means import widening
from jointomics.errors import count
from jointomics.learners.multikernel.posterior import NOT_CONVERGED
from jointomics.learners.multikernel.terms import CLINICAL
from jointomics.study.view import View


class ScoreJudge:
    """Only records scores. A fold has too few early events for an AUC, so the folds of a repeat are judged as one."""

    def __call__(self, prediction: Prediction, trial: Trial) -> Mapping[str, Table]:
        return self._scores(trial.test, prediction.score, joined(prediction.notes))

    def failed(self, reason: str, trial: Trial) -> Mapping[str, Table]:
        return self._scores(trial.test, np.nan, reason)

    def _scores(self, test: View, risk: Floats | float, note: str) -> Mapping[str, Table]:
        return {"variance_scores": {"cohort": test.cohorts, "sample": test.samples, "score": risk, "note": note}}


@dataclass(frozen=True, eq=False)
class HeldOut:
    """A model's scores under one design: rounds x ``patients``, who are places in the study.

    A round holds each patient once: a repeat of the cross-validation, or one model for each held-out cohort.
    """

    design: str
    model: str
    patients: Ints
    scores: Floats
    notes: list[str]
    widening: float
    """The factor on the variance of its measures, for the patients that the splits share."""

    @property
    def labels(self) -> dict[str, str]:
        return {"design": self.design, "model": self.model}


def held_out(tables: Mapping[str, pd.DataFrame], everyone: View) -> list[HeldOut]:
    """Gather the judge's rows into one ``HeldOut`` for each design and model."""
    all_patients = pd.MultiIndex.from_arrays([everyone.cohorts, everyone.samples])
    found = []
    for (design, model), rows in tables["variance_scores"].groupby(["design", "model"], sort=False):
        place = pd.Series(all_patients.get_indexer(pd.MultiIndex.from_frame(rows[["cohort", "sample"]])))
        round_number = place.groupby(place).cumcount()
        scores = np.full((round_number.max() + 1, len(everyone)), np.nan)
        scores[round_number, place] = rows["score"]

        # Patients who never got a score are left out, and then the rounds that lack one of the others.
        patients = np.flatnonzero(np.isfinite(scores).any(axis=0))
        scores = scores[:, patients]
        scores = scores[np.isfinite(scores).all(axis=1)] if len(patients) else scores[:0]

        notes = [f"splits left out: {reason}" for reason in rows["note"][rows["score"].isna()].unique()]
        if "variance_fits" in tables:
            fits = tables["variance_fits"]
            converged = fits["converged"][(fits["design"] == design) & (fits["model"] == model)]
            if not converged.all():
                notes.append(f"{NOT_CONVERGED} in {int((~converged).sum())} of {count(len(converged), 'split')}")
        found.append(HeldOut(design, model, patients, scores, notes, widening(design, rows["test"].nunique())))
    return found


def reference_of(model: HeldOut, models: Sequence[HeldOut]) -> HeldOut | None:
    """What a model's gain is over: ``clinical``, or else the design's first model, if it scored the same patients."""
    rivals = [other for other in models if other.design == model.design]
    reference = next((other for other in rivals if other.model == CLINICAL), rivals[0])
    if reference is model or not np.array_equal(reference.patients, model.patients):
        return None
    return reference
