"""Survival in the outer quartiles of the held-out predictions."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from jointomics.analyses.variance.scores import HeldOut
from jointomics.arrays import Table
from jointomics.engine.metric import joined
from jointomics.engine.tables import stack
from jointomics.study.outcome import Outcome
from jointomics.study.view import View
from jointomics.survival.curves import at_risk, cumulative_incidence


def quartile_tables(models: Sequence[HeldOut], everyone: View, *, pooled: bool) -> dict[str, pd.DataFrame]:
    """``high`` risk is a mean score above its cohort's third quartile, and ``low`` one below the first."""
    strata = np.zeros(len(everyone), np.int64) if pooled else everyone.strata
    members: list[Table] = []
    curves: list[Table] = []
    for model in models:
        if not len(model.scores):
            continue
        score = pd.Series(model.scores.mean(axis=0))
        by_cohort = score.groupby(strata[model.patients])
        groups = {
            "low": score < by_cohort.transform("quantile", 0.25),
            "high": score > by_cohort.transform("quantile", 0.75),
        }
        for group, chosen in groups.items():
            if not chosen.any():
                continue
            patients = model.patients[chosen]
            outcome = everyone.outcome[patients]
            labels, note = {**model.labels, "group": group}, joined(model.notes)
            who = {"cohort": everyone.cohorts[patients], "sample": everyone.samples[patients]}
            members.append({**labels, **who, "score": score[chosen].to_numpy(), **outcome.columns(), "note": note})
            curves.append({**labels, **_curve(outcome), "note": note})
    if not members:
        return {}
    return {"variance_quartiles": stack(members), "variance_curves": stack(curves)}


def _curve(outcome: Outcome) -> Table:
    """The share spared the event. Without competing events that is Kaplan-Meier."""
    incidence = cumulative_incidence(outcome)
    times = np.union1d([0.0], incidence.times)
    return {"time": times, "survival": 1 - incidence.at(times), "at_risk": at_risk(outcome, times).astype(np.int64)}
