"""How ``validate`` judges its models: the measures of each split, and their summary."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

from jointomics.analyses.validate.by_cohort import by_cohort_table, over_time_table, time_grid
from jointomics.analyses.validate.summary import summarise
from jointomics.arrays import Table
from jointomics.engine.intervals import Resamples
from jointomics.engine.plan import Plan
from jointomics.engine.protocol import Method
from jointomics.engine.risk_judge import RiskJudge, nulls_table, scores_table
from jointomics.engine.risk_metrics import ADJUSTED_METRICS, CORE_METRICS, FURTHER_METRICS, INTERVALS
from jointomics.engine.scored import Scored
from jointomics.engine.splits import Split
from jointomics.errors import whole_number
from jointomics.study.outcome import Outcome
from jointomics.survival.metrics import check_horizon, horizon_or_mean

FEWEST_RESAMPLES = 50

ALWAYS_WRITTEN = {
    "metrics": [],
    "scores": ["train", "test", "cohort", "sample", "score", "group"],
    "signatures": ["train", "test", "gene", "weight", "p"],
    "nulls": ["train", "test", "draw", "auc"],
    "summary": ["versus", "metric", "estimate", "low", "high", "p", "cohorts", "note"],
}
"""With the columns that they have even when they are empty."""


@dataclass(frozen=True)
class Judging:
    """The checked options of ``validate`` that concern judging, and not the models."""

    horizon: float | None
    bootstrap: int

    @staticmethod
    def of(*, horizon: Any, metrics: Any, bootstrap: int, permutations: int) -> "Judging":
        check_horizon(horizon)
        if bootstrap != 0:
            bootstrap = whole_number("bootstrap (unless 0)", bootstrap, FEWEST_RESAMPLES, 100_000)
        return Judging(horizon, bootstrap)

    def tables(
        self, plan: Plan, splits: Sequence[Split], models: Sequence[Method], fixed: Collection[str]
    ) -> dict[str, pd.DataFrame]:
        """Run the models, and note in ``plan.settings`` how they were judged.

        ``fixed`` names the signatures whose weights were given, and so learn from no patient.
        """
        everyone = Outcome.join([plan.study[name].require_outcome() for name in sorted(plan.study.names)])
        common_horizon = horizon_or_mean(self.horizon, everyone)
        tables = plan.run(splits, models, _judge(plan, self.horizon, common_horizon, everyone, self.bootstrap))
        if "by_cohort" in tables:
            tables |= summarise(tables.pop("by_cohort"), plan.study, common_horizon, fixed)
        plan.settings |= {"horizon": self.horizon, "summary_horizon": common_horizon, "bootstrap": self.bootstrap}
        empty = {name: pd.DataFrame(columns=["design", "method", *columns]) for name, columns in ALWAYS_WRITTEN.items()}
        return empty | tables


def _judge(plan: Plan, horizon: float | None, common_horizon: float, everyone: Outcome, bootstrap: int) -> RiskJudge:
    metrics = [*CORE_METRICS, *(INTERVALS if bootstrap else []), *FURTHER_METRICS]
    metrics += ADJUSTED_METRICS if plan.study.covariates else []
    tables: dict[str, Callable[[Scored], Table]] = {
        "scores": scores_table,
        "nulls": nulls_table,
        "auc_over_time": partial(over_time_table, time_grid(everyone)),
    }
    if bootstrap:
        tables["by_cohort"] = partial(by_cohort_table, common_horizon)
    return RiskJudge(metrics, tables, horizon, plan.pooled, Resamples(bootstrap, plan.seed))
