"""How ``validate`` judges its models: the measures of each split, and what is said across splits."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial

import pandas as pd

from jointomics.analyses.validate.across_splits import across_splits
from jointomics.analyses.validate.by_cohort import Quantity
from jointomics.analyses.validate.over_time import over_time_table, time_grid
from jointomics.analyses.validate.permutations import permutation_rows
from jointomics.analyses.validate.summary import GENERAL, THESE
from jointomics.analyses.validate.tested_models import KEPT, MODEL_COLUMNS, gather_models, kept_table
from jointomics.arrays import Table
from jointomics.engine import risk_metrics
from jointomics.engine.intervals import Resamples, number_of_resamples
from jointomics.engine.measures import AUC_IPCW, C_INDEX, HR_SD, SLOPE, Measure, user_measure
from jointomics.engine.metric import Metric, empty_row
from jointomics.engine.plan import Plan
from jointomics.engine.protocol import Method
from jointomics.engine.risk_judge import RiskJudge, nulls_table, scores_table
from jointomics.engine.scored import Scored
from jointomics.engine.splits import Split
from jointomics.engine.tables import stack
from jointomics.engine.user_metrics import Metrics, metrics_of
from jointomics.errors import whole_number
from jointomics.study.outcome import Outcome
from jointomics.survival.evaluation import FEWEST_AT_HORIZON
from jointomics.survival.horizons import horizon_or_mean, horizons_of

FEWEST_PERMUTATIONS = 20
"""With fewer, no p-value could be below 0.05."""
SUMMARISED = (C_INDEX, HR_SD, AUC_IPCW, SLOPE, *risk_metrics.OF_ABSOLUTE_RISK)
LABEL_COLUMNS = ("design", *MODEL_COLUMNS, "train", "test", "repeat", "fold", "n", "events", "horizon", "note")

ALWAYS_WRITTEN = {
    "metrics": [],
    "scores": ["train", "test", "cohort", "sample", "score", "group"],
    "signatures": ["train", "test", "gene", "weight", "p"],
    "nulls": ["train", "test", "draw", "auc", "horizon"],
    "summary": ["versus", "metric", *GENERAL, "cohorts", "horizon", "at_risk", *THESE, "adjusted_p", "n", "note"],
}
"""With the columns that they have even when they are empty."""


@dataclass(frozen=True)
class Judging:
    """The checked options of ``validate`` that concern judging, and not the models."""

    horizons: tuple[float, ...]
    user_measures: tuple[Measure, ...]
    bootstrap: int
    permutations: int

    @staticmethod
    def of(
        *, horizon: float | Sequence[float] | None, metrics: Metrics | None, bootstrap: int, permutations: int
    ) -> Judging:
        bootstrap = number_of_resamples(bootstrap, most=100_000)
        if permutations != 0:
            permutations = whole_number("permutations (unless 0)", permutations, FEWEST_PERMUTATIONS, 100_000)
        taken = [*LABEL_COLUMNS, "log_hr_sd", *empty_row(_columns((), intervals=True, adjusted=True))]
        measures = tuple(user_measure(metric) for metric in metrics_of(metrics, taken))
        return Judging(horizons_of(horizon), measures, bootstrap, permutations)

    def tables(
        self, plan: Plan, splits: Sequence[Split], models: Sequence[Method], fixed: Collection[str]
    ) -> dict[str, pd.DataFrame]:
        """Run the models, and note in ``plan.settings`` how they were judged.

        ``fixed`` names the signatures whose weights were given, and so learn from no patient.
        """
        everyone = Outcome.join([plan.study[name].require_outcome() for name in sorted(plan.study.names)])
        horizons = self.horizons or (horizon_or_mean(None, everyone),)
        resamples = Resamples(self.bootstrap, plan.seed)
        tables = plan.run(splits, models, self._judge(plan, horizons, everyone, resamples))
        if plan.study.covariates:
            tables["metrics"] = tables["metrics"].astype({"adjusted_n": "Int64"})

        tested = gather_models(tables.pop(KEPT), fixed) if KEPT in tables else {}
        rows: dict[str, list[Table]] = defaultdict(list)
        for of_design in tested.values():
            for name, found in across_splits(plan, of_design, self._quantities(horizons), horizons, resamples).items():
                rows[name] += found
        if self.permutations and tested:
            rows["permutation_test"] = permutation_rows(plan, splits, models, tested, self.permutations)
        tables |= {name: stack(found) for name, found in rows.items() if found}

        plan.settings |= {
            "horizon": self.horizons[0] if self.horizons else None,
            "summary_horizon": horizons[0],
            "horizons": list(horizons),
            "metrics": [measure.name for measure in self.user_measures],
            "bootstrap": self.bootstrap,
            "permutations": self.permutations,
            "competing_events": int(everyone.other_cause.sum()),
        }
        empty = {name: pd.DataFrame(columns=["design", "method", *columns]) for name, columns in ALWAYS_WRITTEN.items()}
        return empty | tables

    def _judge(self, plan: Plan, horizons: Sequence[float], everyone: Outcome, resamples: Resamples) -> RiskJudge:
        columns = _columns(self.user_measures, intervals=bool(self.bootstrap), adjusted=bool(plan.study.covariates))
        tables: dict[str, Callable[[Scored], Table]] = {
            "scores": partial(scores_table, horizons=horizons),
            "nulls": nulls_table,
            "auc_over_time": partial(over_time_table, time_grid(everyone)),
            KEPT: partial(kept_table, horizons),
        }
        return RiskJudge(columns, tables, self.horizons, plan.pooled, resamples, FEWEST_AT_HORIZON)

    def _quantities(self, horizons: Sequence[float]) -> list[Quantity]:
        """What the summary pools."""
        quantities = []
        for measure in (*SUMMARISED, *self.user_measures) if self.bootstrap else ():
            if measure.timed:
                quantities += [Quantity(measure, horizon) for horizon in horizons]
            else:
                quantities.append(Quantity(measure))
        return quantities


def _columns(user_measures: Sequence[Measure], *, intervals: bool, adjusted: bool) -> list[Metric[Scored]]:
    columns = list(risk_metrics.CORE_METRICS)
    if intervals:
        columns += risk_metrics.INTERVALS
    columns += risk_metrics.FURTHER_METRICS
    for measure in (*risk_metrics.OF_ABSOLUTE_RISK, *user_measures):
        columns.append(risk_metrics.estimate_column(measure))
        if intervals:
            columns.append(risk_metrics.interval_columns(measure))
    if adjusted:
        columns += risk_metrics.ADJUSTED_METRICS
    return columns
