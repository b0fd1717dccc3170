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
from jointomics.survival.metrics import horizon_or_mean

GROUPS = np.array(["low", "high"], dtype=object)


def scores_table(scored: Scored) -> Table:
    test, groups = scored.trial.test, scored.prediction.high_risk
    group = None if groups is None else GROUPS[groups.astype(np.int64)]
    return {"cohort": test.cohorts, "sample": test.samples, "score": scored.risk, "group": group}


def nulls_table(scored: Scored) -> Table:
    return {"draw": np.arange(1, len(scored.null_aucs) + 1), "auc": scored.null_aucs}


@dataclass(frozen=True, eq=False)
class RiskJudge:
    """One row of ``metrics`` for each prediction, and each of the further ``tables`` that can be estimated."""

    metrics: Sequence[Metric[Scored]] = tuple(CORE_METRICS)
    tables: Mapping[str, Callable[[Scored], Table]] = field(default_factory=dict)
    horizon: float | None = None
    pooled: bool = False
    resamples: Resamples = field(default_factory=lambda: Resamples(0, Seed(0)))

    def __call__(self, prediction: Prediction, trial: Trial) -> Mapping[str, Table]:
        if not np.isfinite(prediction.risk).all():
            return self.failed("the model predicted missing or infinite scores", trial)
        counts = self._counts(trial)
        test = Evaluation(trial.test.outcome, comparison_strata(trial, self.pooled))
        scored = Scored(prediction, trial, test, counts["horizon"], self.resamples.of(trial.test))
        row, notes = measure(self.metrics, scored)
        if self.pooled and len(trial.test.parts) > 1:
            notes.insert(0, POOLED_NOTE)
        elif len(test.left_out) < len(test.members):
            notes += [f"an AUC leaves out {trial.test.names[n]}: {why}" for n, why in test.left_out.items()]
        tables: dict[str, Table] = {"metrics": {**counts, **row, "note": joined([*prediction.notes, *notes])}}
        for name, table in self.tables.items():
            with suppress(NotEstimable):  # the reason is in the note
                tables[name] = table(scored)
        return tables

    def failed(self, reason: str, trial: Trial) -> Mapping[str, Table]:
        return {"metrics": {**self._counts(trial), **empty_row(self.metrics), "note": reason}}

    def _counts(self, trial: Trial) -> dict[str, Any]:
        outcome = trial.test.outcome
        return {"n": len(outcome), "events": outcome.events, "horizon": horizon_or_mean(self.horizon, outcome)}
