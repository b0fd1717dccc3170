"""The columns of metrics.tsv. To add one, write a function of ``Scored`` and list it here."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from jointomics.engine.measures import AUC, AUC_IPCW, BRIER, C_INDEX, C_UNO, IPA, OE_RATIO, Measure, user_measure
from jointomics.engine.metric import Metric
from jointomics.engine.scored import Scored
from jointomics.engine.split_means import BySplit
from jointomics.engine.user_metrics import UserMetric
from jointomics.errors import NotEstimable
from jointomics.survival.cox_model import proportional_hazards_p
from jointomics.survival.curves import logrank_p
from jointomics.survival.evaluation import Z_95, HazardRatio


def _estimate(measure: Measure, scored: Scored) -> Iterable[float]:
    return [measure.shown(scored.value(measure))]


def _interval(measure: Measure, scored: Scored) -> Iterable[float]:
    try:
        value = scored.value(measure)
    except NotEstimable:  # the estimate's own note gives the reason
        return np.nan, np.nan
    estimate = BySplit.resampled([value], [scored.draws(measure)]).mean()
    if measure == AUC:
        # Smoothing pulls this estimator towards 0.5, which no resample shows. The unsmoothed one says how far.
        estimate = replace(estimate, se=float(np.hypot(estimate.se, value - scored.value(AUC_IPCW))))
    return measure.interval(estimate)


def estimate_column(measure: Measure) -> Metric[Scored]:
    return Metric([measure.name], partial(_estimate, measure), measure.timed)


def interval_columns(measure: Measure) -> Metric[Scored]:
    return Metric([f"{measure.name}_low", f"{measure.name}_high"], partial(_interval, measure), measure.timed)


def user_columns(metrics: Iterable[UserMetric]) -> list[Metric[Scored]]:
    """A column for each of the user's own measures."""
    return [estimate_column(user_measure(metric)) for metric in metrics]


def _ratio_columns(name: str) -> list[str]:
    return [name, f"{name}_low", f"{name}_high", f"{name}_p"]


def _between_groups(scored: Scored) -> Iterable[float]:
    return scored.test.hazard_ratio(scored.high_risk).cells


def _logrank(scored: Scored) -> Iterable[float]:
    return [logrank_p(scored.test.outcome, scored.high_risk > 0, scored.test.strata)]


def _per_sd(scored: Scored) -> Iterable[float]:
    return scored.per_sd.cells


def _against_nulls(scored: Scored) -> Iterable[float]:
    nulls = scored.null_aucs
    if not len(nulls):
        return [np.nan] * 3
    spread = nulls.std(ddof=1) if len(nulls) > 1 else np.nan
    return nulls.mean(), spread, (1 + np.count_nonzero(nulls >= scored.rival_auc)) / (1 + len(nulls))


def _null_rival(scored: Scored) -> Iterable[float]:
    return [scored.rival_auc if len(scored.null_aucs) else np.nan]


def _calibration_slope(scored: Scored) -> Iterable[float]:
    if np.ptp(scored.log_hazard) == 0:
        raise NotEstimable("the calibrated model gives everyone the same risk")
    slope = scored.test.hazard_ratio(scored.log_hazard)
    return slope.coef, slope.coef - Z_95 * slope.se, slope.coef + Z_95 * slope.se


def _proportional_hazards(scored: Scored) -> Iterable[float]:
    coef = scored.test.hazard_ratio(scored.score).coef
    return [proportional_hazards_p(scored.score, coef, scored.test.outcome, scored.test.strata)]


def _adjusted_between_groups(scored: Scored) -> Iterable[float]:
    fit = scored.complete_cases.fit(scored.high_risk, scored.test.outcome, scored.test.strata)
    return HazardRatio(fit.coef[-1], fit.se[-1]).cells


def _adjusted_per_sd(scored: Scored) -> Iterable[Any]:
    cases, test = scored.complete_cases, scored.test
    fit = cases.fit(test.standardised(scored.score), test.outcome, test.strata)
    cells = HazardRatio(fit.coef[-1], fit.se[-1]).cells
    return *cells, ", ".join(cases.adjusted_for(fit)), int(cases.patients.sum())


CORE_METRICS: list[Metric[Scored]] = [
    estimate_column(AUC),
    Metric(_ratio_columns("hr"), _between_groups),
    estimate_column(C_INDEX),
    estimate_column(AUC_IPCW),
    Metric(["null_mean", "null_sd", "null_p"], _against_nulls, timed=True),
]

INTERVALS = [interval_columns(measure) for measure in (AUC, AUC_IPCW, C_INDEX)]

FURTHER_METRICS: list[Metric[Scored]] = [
    estimate_column(C_UNO),
    Metric(_ratio_columns("hr_sd"), _per_sd),
    Metric(["calibration_slope", "calibration_slope_low", "calibration_slope_high"], _calibration_slope),
    Metric(["ph_p"], _proportional_hazards),
    Metric(["logrank_p"], _logrank),
    Metric(["null_rival_auc"], _null_rival, timed=True),
]

OF_ABSOLUTE_RISK = (BRIER, IPA, OE_RATIO)

ADJUSTED_METRICS: list[Metric[Scored]] = [
    Metric(_ratio_columns("hr_adjusted"), _adjusted_between_groups),
    Metric([*_ratio_columns("hr_sd_adjusted"), "adjusted_for", "adjusted_n"], _adjusted_per_sd),
]
