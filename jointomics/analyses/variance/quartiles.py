"""Survival in the outer quartiles of the held-out predictions."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from jointomics.analyses.variance.scores import HeldOut
from jointomics.arrays import Table
from jointomics.engine.metric import joined
from jointomics.engine.tables import stack
from jointomics.study.view import View
from jointomics.survival.curves import at_risk, kaplan_meier


def quartile_tables(models: Sequence[HeldOut], everyone: View, *, pooled: bool) -> dict[str, pd.DataFrame]:
    """``high`` risk is a mean score above its cohort's third quartile, and ``low`` one below the first."""
    members: list[Table] = []
    curves: list[Table] = []
    for model in (model for model in models if len(model.scores)):
        score = pd.Series(model.scores.mean(axis=0))
        by_cohort = score.groupby(everyone.strata[model.patients] * (not pooled))
        low, high = (by_cohort.transform("quantile", share) for share in (0.25, 0.75))
        for group, chosen in {"low": score < low, "high": score > high}.items():
            if not len(patients := model.patients[chosen]):
                continue
            outcome, labels, note = everyone.outcome[patients], {**model.labels, "group": group}, joined(model.notes)
            who = {"cohort": everyone.cohorts[patients], "sample": everyone.samples[patients]}
            seen = {"time": outcome.time, "event": outcome.event.astype(np.int64)}
            members.append({**labels, **who, "score": score[chosen].to_numpy(), **seen, "note": note})
            curve = kaplan_meier(outcome)
            times = np.union1d([0.0], curve.times)
            steps = {"time": times, "survival": curve.at(times), "at_risk": at_risk(outcome, times).astype(np.int64)}
            curves.append({**labels, **steps, "note": note})
    return {"variance_quartiles": stack(members), "variance_curves": stack(curves)} if members else {}
