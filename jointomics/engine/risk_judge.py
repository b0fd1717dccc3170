"""The judge of risk scores: metrics.tsv, scores.tsv and nulls.tsv."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from jointomics.arrays import Table
from jointomics.engine.intervals import Resamples
from jointomics.engine.loop import Trial
from jointomics.engine.metric import Metric, empty_row, joined, measure
from jointomics.engine.protocol import Prediction
from jointomics.engine.risk_metrics import CORE_METRICS
from jointomics.engine.scored import POOLED_NOTE, Scored, comparison_strata
from jointomics.errors import NotEstimable
from jointomics.parallel.seeds import Seed
from jointomics.survival.evaluation import Evaluation
from jointomics.survival.horizons import horizon_or_mean, risk_column

GROUPS = np.array(["low", "high"], dtype=object)


def scores_table(scored: Scored, horizons: Sequence[float] = ()) -> Table:
    """With each patient's absolute risk at these horizons."""
    test, groups = scored.trial.test, scored.prediction.high_risk
    group = None if groups is None else GROUPS[groups.astype(np.int64)]
    table = {"cohort": test.cohorts, "sample": test.samples, "score": scored.score, "group": group}
    for horizon in horizons:
        try:
            table[risk_column(horizon)] = scored.at(horizon).risk
        except NotEstimable:
            table[risk_column(horizon)] = np.nan
    return table


def null_aucs_by_horizon(scored: Scored) -> dict[float, Any]:
    """The random signatures' AUCs, at the horizons that have them."""
    found = {}
    for horizon in scored.horizons:
        with suppress(NotEstimable):
            found[horizon] = scored.at(horizon).null_aucs
    return found


def nulls_table(scored: Scored) -> Table:
    found = null_aucs_by_horizon(scored)
    if not found:
        raise NotEstimable("no horizon has an AUC")
    aucs = np.array(list(found.values()))
    draws = np.arange(1, aucs.shape[1] + 1)
    return {"draw": np.tile(draws, len(found)), "auc": aucs.ravel(), "horizon": np.repeat(list(found), len(draws))}


@dataclass(frozen=True, eq=False)
class RiskJudge:
    """A row of ``metrics`` for each prediction and horizon, and each of the further ``tables`` that can be estimated.

    Without ``horizons``, each test set's mean observed time is used. ``fewest`` is that of ``Evaluation``.
    """

    metrics: Sequence[Metric[Scored]] = tuple(CORE_METRICS)
    tables: Mapping[str, Callable[[Scored], Table]] = field(default_factory=dict)
    horizons: tuple[float, ...] = ()
    pooled: bool = False
    resamples: Resamples = field(default_factory=lambda: Resamples(0, Seed(0)))
    fewest: int = 1

    def __call__(self, prediction: Prediction, trial: Trial) -> Mapping[str, Table]:
        if not np.isfinite(prediction.score).all():
            return self.failed("the model predicted missing or infinite scores", trial)
        outcome, strata, horizons = trial.test.outcome, comparison_strata(trial, self.pooled), self._horizons(trial)
        test = Evaluation(outcome, strata, fewest=self.fewest)
        scored = Scored(prediction, trial, test, self.resamples, horizons, horizons[0])

        timeless, shared_notes = measure([metric for metric in self.metrics if not metric.timed], scored)
        if self.pooled and len(trial.test.parts) > 1:
            shared_notes.insert(0, POOLED_NOTE)
        rows = []
        for horizon in horizons:
            test.left_out.clear()
            timed, notes = measure([metric for metric in self.metrics if metric.timed], scored.at(horizon))
            if len(test.left_out) < len(test.members):
                notes += [f"an AUC leaves out {trial.test.names[n]}: {why}" for n, why in test.left_out.items()]
            rows.append({**timed, "note": joined([*prediction.notes, *shared_notes, *notes])})
        by_horizon = {column: [row[column] for row in rows] for column in rows[0]}

        tables: dict[str, Table] = {"metrics": self._empty_rows(trial) | timeless | by_horizon}
        for name, table in self.tables.items():
            with suppress(NotEstimable):  # the reason is in the note
                tables[name] = table(scored)
        return tables

    def failed(self, reason: str, trial: Trial) -> Mapping[str, Table]:
        return {"metrics": {**self._empty_rows(trial), "note": reason}}

    def _horizons(self, trial: Trial) -> tuple[float, ...]:
        return self.horizons or (horizon_or_mean(None, trial.test.outcome),)

    def _empty_rows(self, trial: Trial) -> dict[str, Any]:
        outcome, horizons = trial.test.outcome, list(self._horizons(trial))
        return {"n": len(outcome), "events": outcome.events, "horizon": horizons, **empty_row(self.metrics)}
