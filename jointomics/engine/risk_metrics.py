"""The columns of metrics.tsv. To add one, write a function of ``Scored`` and list it here."""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np

from jointomics.arrays import Floats
from jointomics.clinical.covariates import learn_covariates
from jointomics.engine.intervals import probability_interval
from jointomics.engine.metric import Metric
from jointomics.engine.scored import Scored
from jointomics.engine.user_metrics import UserMetric
from jointomics.errors import NotEstimable
from jointomics.survival.cox_model import fit_cox, proportional_hazards_p
from jointomics.survival.evaluation import Z_95, Evaluation, HazardRatio

Measure = Callable[[Evaluation, Floats, float], Floats]


def _estimate(measure: Measure, scored: Scored) -> Iterable[float]:
    return measure(scored.test, scored.risk, scored.horizon)


def _interval(measure: Measure, scored: Scored) -> Iterable[float]:
    estimate = measure(scored.test, scored.risk, scored.horizon)[0]
    return probability_interval(estimate, measure(scored.resampled, scored.risk, scored.horizon))


def _c_index(scored: Scored) -> Iterable[float]:
    return [scored.c_index]


def _c_index_interval(scored: Scored) -> Iterable[float]:
    return probability_interval(scored.c_index, scored.c_index_draws)


def _ratio_columns(name: str) -> list[str]:
    return [name, f"{name}_low", f"{name}_high", f"{name}_p"]


def _ratio_cells(ratio: HazardRatio) -> Iterable[float]:
    return ratio.hr, ratio.low, ratio.high, ratio.p


def _between_groups(scored: Scored) -> Iterable[float]:
    return _ratio_cells(scored.test.hazard_ratio(scored.high_risk))


def _per_sd(scored: Scored) -> Iterable[float]:
    return _ratio_cells(scored.per_sd)


def _against_nulls(scored: Scored) -> Iterable[float]:
    nulls = scored.null_aucs
    if not len(nulls):
        return [np.nan] * 3
    spread = nulls.std(ddof=1) if len(nulls) > 1 else np.nan
    return nulls.mean(), spread, (1 + np.count_nonzero(nulls >= scored.auc)) / (1 + len(nulls))


def _calibration_slope(scored: Scored) -> Iterable[float]:
    slope = scored.slope
    return slope.coef, slope.coef - Z_95 * slope.se, slope.coef + Z_95 * slope.se


def _proportional_hazards(scored: Scored) -> Iterable[float]:
    return [proportional_hazards_p(scored.risk, scored.slope.coef, scored.test.outcome, scored.test.strata)]


def _adjusted(scored: Scored, predictor: Floats) -> Iterable[float]:
    covariates = learn_covariates(scored.trial.train).encode(scored.trial.test.covariates)
    fit = fit_cox(np.column_stack([covariates.to_numpy(), predictor]), scored.test.outcome, strata=scored.test.strata)
    if fit.aliased[:-1].all():
        raise NotEstimable("no covariate is recorded and varies on both sides")
    if fit.aliased[-1]:
        raise NotEstimable("the covariates determine the score or group")
    if fit.infinite[-1]:
        raise NotEstimable("no finite estimate beside the covariates")
    return _ratio_cells(HazardRatio(fit.coef[-1], fit.se[-1]))


def _adjusted_between_groups(scored: Scored) -> Iterable[float]:
    return _adjusted(scored, scored.high_risk)


def _adjusted_per_sd(scored: Scored) -> Iterable[float]:
    return _adjusted(scored, scored.test.standardised(scored.risk))


def _user_estimate(metric: UserMetric, scored: Scored) -> Iterable[float]:
    return metric(scored.test, scored.risk)


def user_columns(metrics: Iterable[UserMetric]) -> list[Metric[Scored]]:
    """A column for each of the user's own measures."""
    return [Metric([metric.name], partial(_user_estimate, metric)) for metric in metrics]


CORE_METRICS: list[Metric[Scored]] = [
    Metric(["auc"], partial(_estimate, Evaluation.auc)),
    Metric(_ratio_columns("hr"), _between_groups),
    Metric(["c_index"], _c_index),
    Metric(["auc_ipcw"], partial(_estimate, Evaluation.auc_ipcw)),
    Metric(["null_mean", "null_sd", "null_p"], _against_nulls),
]

FURTHER_METRICS: list[Metric[Scored]] = [
    Metric(["c_uno"], partial(_estimate, Evaluation.c_uno)),
    Metric(_ratio_columns("hr_sd"), _per_sd),
    Metric(["calibration_slope", "calibration_slope_low", "calibration_slope_high"], _calibration_slope),
    Metric(["ph_p"], _proportional_hazards),
]

INTERVALS: list[Metric[Scored]] = [
    Metric(["auc_low", "auc_high"], partial(_interval, Evaluation.auc)),
    Metric(["auc_ipcw_low", "auc_ipcw_high"], partial(_interval, Evaluation.auc_ipcw)),
    Metric(["c_index_low", "c_index_high"], _c_index_interval),
]

ADJUSTED_METRICS: list[Metric[Scored]] = [
    Metric(_ratio_columns("hr_adjusted"), _adjusted_between_groups),
    Metric(_ratio_columns("hr_sd_adjusted"), _adjusted_per_sd),
]
