"""The measures that get intervals from the shared resamples, in a split's own row and pooled over cohorts."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from jointomics.arrays import Floats
from jointomics.engine.split_means import Estimate
from jointomics.engine.user_metrics import UserMetric
from jointomics.errors import NotEstimable
from jointomics.survival.absolute_risk import brier, ipa, oe_ratio
from jointomics.survival.cox_model import influence
from jointomics.survival.evaluation import Evaluation


@dataclass(frozen=True, eq=False)
class Measure:
    """``compute(test, predicted, horizon)`` gives one value for each resample of ``test``.

    ``reads`` says what it takes as ``predicted``. A ``share`` lies between 0 and 1, and gets intervals on the logit
    scale. A ``ratio`` is computed and averaged as its log. ``null`` is the computed value that a p-value tests.
    """

    name: str
    compute: Callable[[Evaluation, Floats, float], Floats]
    reads: Literal["score", "log_hazard", "risk"] = "score"
    scale: Literal["plain", "share", "ratio"] = "plain"
    null: float = np.nan
    timed: bool = False
    """Whether it has a value for each horizon."""
    compared: bool = True
    """Whether models are compared by it."""
    widened: bool = True
    """Whether shared patients add to the variance of its mean over splits."""

    def __eq__(self, other: object) -> bool:
        """By name, so that a worker's copy is the same measure."""
        return isinstance(other, Measure) and other.name == self.name

    def __hash__(self) -> int:
        return hash(self.name)

    def shown(self, value: float) -> float:
        """A computed value as the tables give it."""
        if self.scale != "ratio":
            return value
        with np.errstate(over="ignore"):
            return float(np.exp(value))

    def interval(self, estimate: Estimate) -> tuple[float, float]:
        if self.scale == "share":
            return estimate.share_interval()
        low, high = estimate.interval()
        return self.shown(low), self.shown(high)


def _c_index(test: Evaluation, score: Floats, horizon: float) -> Floats:
    return test.c_index(score)


def _cox_coefficient(test: Evaluation, covariate: Floats, horizon: float) -> Floats:
    """On a resample it is not refitted, but moved by the influence of the patients who were drawn."""
    fit = test.hazard_ratio(covariate)
    if test.counts is None:
        return np.array([fit.coef])
    moves = influence(covariate, fit.coef, test.outcome, test.strata)
    if not moves.any():
        raise NotEstimable("too few events to judge its spread")
    # The influences carry the correlation between models. Their own size is too small in small cohorts, so
    # they are given the model's standard error.
    deviations = test.counts @ moves
    return np.asarray(fit.coef + deviations * fit.se / deviations.std(ddof=1))


def _log_hazard_ratio_per_sd(test: Evaluation, score: Floats, horizon: float) -> Floats:
    return _cox_coefficient(test, test.standardised(score), horizon)


def _log_oe_ratio(test: Evaluation, risk: Floats, horizon: float) -> Floats:
    ratios = oe_ratio(test, risk, horizon)
    return np.asarray(np.log(np.where(ratios > 0, ratios, np.nan)))


def _of_user(metric: UserMetric, test: Evaluation, score: Floats, horizon: float) -> Floats:
    return metric(test, score)


def user_measure(metric: UserMetric) -> Measure:
    return Measure(metric.name, partial(_of_user, metric))


C_INDEX = Measure("c_index", _c_index, scale="share", null=0.5)
HR_SD = Measure("hr_sd", _log_hazard_ratio_per_sd, scale="ratio", null=0.0)
AUC = Measure("auc", Evaluation.auc, scale="share", null=0.5, timed=True)
AUC_IPCW = Measure("auc_ipcw", Evaluation.auc_ipcw, scale="share", null=0.5, timed=True)
C_UNO = Measure("c_uno", Evaluation.c_uno, scale="share", null=0.5, timed=True)
SLOPE = Measure("calibration_slope", _cox_coefficient, "log_hazard", null=1.0, compared=False)
BRIER = Measure("brier", brier, "risk", "share", timed=True)
# Its error is the test patients' own level of risk, which no training side repeats.
OE_RATIO = Measure("oe_ratio", _log_oe_ratio, "risk", "ratio", null=0.0, timed=True, compared=False, widened=False)
IPA = Measure("ipa", ipa, "risk", null=0.0, timed=True, compared=False)
