"""The correlation of predicted with observed log time, among the patients with an event."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from jointomics.analyses.variance.scores import HeldOut, reference_of
from jointomics.arrays import Floats, Ints, Table
from jointomics.engine.metric import joined
from jointomics.engine.scored import POOLED_NOTE
from jointomics.engine.split_means import BySplit
from jointomics.engine.tables import stack
from jointomics.errors import NotEstimable
from jointomics.study.outcome import Outcome
from jointomics.survival.follow_up import ratio

FEWEST_EVENTS = 10
COLUMNS = ["correlation", "correlation_low", "correlation_high", "gain", "gain_low", "gain_high"]


def correlation_table(
    models: Sequence[HeldOut], outcome: Outcome, strata: Ints, counts: Ints, *, pooled: bool
) -> pd.DataFrame:
    """One row a design and model. The arrays cover the study's patients, and ``counts`` are their resamples."""
    timed = outcome.event & (outcome.time > 0)  # a time of 0 has no logarithm
    as_they_are_and_resampled = np.vstack([np.ones(len(outcome)), counts])

    def by_round(model: HeldOut) -> BySplit:
        events = model.patients[timed[model.patients]]
        if len(events) < FEWEST_EVENTS or not len(model.scores):
            raise NotEstimable(f"fewer than {FEWEST_EVENTS} patients with an event have a score")
        groups = np.zeros(len(events), np.int64) if pooled else strata[events]
        weights, log_time = as_they_are_and_resampled[:, events], np.log(outcome.time[events])
        values = np.mean(
            [_correlations(-score[timed[model.patients]], log_time, groups, weights) for score in model.scores], axis=0
        )
        if np.isnan(values[0]):
            raise NotEstimable("the predictions or the times do not vary within a cohort")
        return BySplit.resampled([values[0]], [values[1:]])

    rows: list[Table] = []
    for model in models:
        row: dict[str, Any] = {"events": int(timed[model.patients].sum()), **dict.fromkeys(COLUMNS, np.nan)}
        notes, reference = [*model.notes, *([POOLED_NOTE] if pooled else [])], reference_of(model, models)
        try:
            correlation = by_round(model)
            row["correlation"] = correlation.values[0]
            row["correlation_low"], row["correlation_high"] = np.clip(
                correlation.mean(model.widening).interval(), -1, 1
            )
            if reference is not None:
                gain = (correlation - by_round(reference)).mean(model.widening)
                row["gain"] = gain.value
                row["gain_low"], row["gain_high"] = gain.interval()
        except NotEstimable as reason:
            notes.append(str(reason))
        rows.append({**model.labels, "reference": reference.model if reference else "", **row, "note": joined(notes)})
    return stack(rows)


def _correlations(first: Floats, second: Floats, groups: Ints, weights: Floats) -> Floats:
    """Pearson's correlation about each group's means, for each row of ``weights``."""
    members = (groups[:, None] == np.unique(groups)).astype(np.float64)
    sizes = np.maximum(weights @ members, 1)

    def products(x: Floats, y: Floats) -> Floats:
        of_means = ((weights * x) @ members) * ((weights * y) @ members) / sizes
        return np.asarray(weights @ (x * y) - of_means.sum(axis=1))

    squares = products(first, first) * products(second, second)
    return ratio(products(first, second), np.sqrt(np.where(squares > 1e-12, squares, 0.0)))
