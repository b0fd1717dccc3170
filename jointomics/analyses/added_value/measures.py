"""The measures by which the two models are compared. Each gives one value for each resample of the patients."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from jointomics.analyses.added_value.models import BothModels, Forecast
from jointomics.arrays import Floats
from jointomics.engine.user_metrics import UserMetric
from jointomics.errors import NotEstimable
from jointomics.survival import absolute_risk
from jointomics.survival.brier import integrated_brier
from jointomics.survival.evaluation import Evaluation


@dataclass(frozen=True)
class PairedMeasure:
    """``compute`` takes the patients' outcomes, a model's forecast and the horizon."""

    name: str
    compute: Callable[[Evaluation, Forecast, float], Floats]
    lower_is_better: bool = False
    has_gain: bool = True

    @property
    def columns(self) -> list[str]:
        parts = ["clinical", "combined", "gain"] if self.has_gain else ["clinical", "combined"]
        return [f"{self.name}_{part}" for part in parts]

    @property
    def limits(self) -> list[str]:
        return [f"{self.name}_gain_low", f"{self.name}_gain_high"] if self.has_gain else []

    def of(self, outcomes: Evaluation, models: BothModels, horizon: float) -> Floats:
        """``columns`` x resamples. A gain is positive where genes help."""
        clinical = combined = self.compute(outcomes, models.clinical, horizon)
        if models.combined is not models.clinical:
            combined = self.compute(outcomes, models.combined, horizon)
        gain = clinical - combined if self.lower_is_better else combined - clinical
        return np.array([clinical, combined, gain])[: len(self.columns)]


@dataclass(frozen=True)
class _AtHorizon:
    """One of the measures by which ``validate`` judges absolute risks."""

    measure: Callable[[Evaluation, Floats, float], Floats]

    def __call__(self, outcomes: Evaluation, forecast: Forecast, horizon: float) -> Floats:
        return self.measure(outcomes, forecast.risk_by(horizon), horizon)


@dataclass(frozen=True)
class _OfScore:
    metric: UserMetric

    def __call__(self, outcomes: Evaluation, forecast: Forecast, horizon: float) -> Floats:
        return self.metric(outcomes, forecast.score)


def _uno(outcomes: Evaluation, forecast: Forecast, horizon: float) -> Floats:
    return outcomes.c_uno(forecast.score, horizon)


def _integrated_brier(outcomes: Evaluation, forecast: Forecast, horizon: float) -> Floats:
    return integrated_brier(outcomes, forecast.spared, horizon)


def _brier_of_followed_cohorts(outcomes: Evaluation, forecast: Forecast, horizon: float) -> Floats:
    """The horizon was chosen for the test patients, and the follow-up of a training cohort may end before it."""
    ends = np.array([forecast.hazards.follow_up([name]) for name in forecast.patients.names])
    followed = ends[forecast.patients.strata] >= horizon
    if not followed.any():
        raise NotEstimable(f"no training cohort is followed to the horizon of {horizon:g}")
    kept = Evaluation(outcomes.outcome[followed], outcomes.strata[followed])
    return _integrated_brier(kept, forecast.subset(followed), horizon)


def of_user(metric: UserMetric) -> PairedMeasure:
    return PairedMeasure(metric.name, _OfScore(metric))


UNO = PairedMeasure("c", _uno)
MEASURES = (
    UNO,
    PairedMeasure("ibs", _integrated_brier, lower_is_better=True),
    PairedMeasure("brier", _AtHorizon(absolute_risk.brier), lower_is_better=True),
    PairedMeasure("ipa", _AtHorizon(absolute_risk.ipa)),
    PairedMeasure("oe_ratio", _AtHorizon(absolute_risk.oe_ratio), has_gain=False),
)
TRAINING_MEASURES = (UNO, PairedMeasure("ibs", _brier_of_followed_cohorts, lower_is_better=True))
