"""A prediction beside the outcomes that judge it, with the work that its metrics share."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from jointomics.arrays import Floats, Ints
from jointomics.engine.complete_cases import CompleteCases
from jointomics.engine.intervals import Resamples
from jointomics.engine.loop import Trial
from jointomics.engine.measures import AUC, Measure
from jointomics.engine.protocol import Prediction
from jointomics.errors import NotEstimable
from jointomics.survival.evaluation import Evaluation, HazardRatio

POOLED_NOTE = "pooled: patients are compared across cohorts"
NOT_CALIBRATED = "the model is not calibrated"


def comparison_strata(trial: Trial, pooled: bool) -> Ints:
    """Patients are compared only within these groups."""
    if pooled:
        return np.zeros(len(trial.test), np.int64)
    return trial.test.strata


@dataclass(frozen=True, eq=False)
class Scored:
    """At one ``horizon`` of the split's ``horizons``."""

    prediction: Prediction
    trial: Trial
    test: Evaluation
    resamples: Resamples
    horizons: tuple[float, ...]
    horizon: float
    _answers: dict[Hashable, Any] = field(default_factory=dict)

    def at(self, horizon: float) -> Scored:
        """The same at another horizon. The two share whatever either has worked out."""
        return replace(self, horizon=horizon)

    def _once[Answer](self, key: Hashable, work: Callable[[], Answer]) -> Answer:
        if key not in self._answers:
            self._answers[key] = work()
        answer: Answer = self._answers[key]
        return answer

    @property
    def resampled(self) -> Evaluation:
        """The bootstrap resamples of ``test``."""
        test = self.test
        return self._once(
            "resampled", lambda: Evaluation(test.outcome, test.strata, self.resamples.of(self.trial.test), test.fewest)
        )

    @property
    def score(self) -> Floats:
        return self.prediction.score

    @property
    def log_hazard(self) -> Floats:
        if self.prediction.log_hazard is None:
            raise NotEstimable(NOT_CALIBRATED)
        return self.prediction.log_hazard

    @property
    def risk(self) -> Floats:
        """Each patient's predicted chance of the event by the horizon."""
        incidence = self.prediction.incidence
        if incidence is None:
            raise NotEstimable(NOT_CALIBRATED)
        return self._once(("risk", self.horizon), lambda: incidence(np.array([self.horizon]))[:, 0])

    @property
    def high_risk(self) -> Floats:
        groups = self.prediction.high_risk
        if groups is None or groups.all() or not groups.any():
            raise NotEstimable("the cut leaves one risk group empty")
        return groups.astype(np.float64)

    def value(self, measure: Measure) -> float:
        def work() -> float:
            return float(measure.compute(self.test, getattr(self, measure.reads), self.horizon)[0])

        return self._once((measure, self.horizon), work)

    def draws(self, measure: Measure) -> Floats:
        return measure.compute(self.resampled, getattr(self, measure.reads), self.horizon)

    @property
    def null_aucs(self) -> Floats:
        nulls = self.prediction.null_scores
        if nulls is None:
            return np.empty(0)
        return self._once(("nulls", self.horizon), lambda: self.test.auc(nulls, self.horizon))

    @property
    def rival_auc(self) -> float:
        """The AUC that is set against the random signatures: of the model's genes, weighted as theirs are."""
        rival = self.prediction.null_rival
        if rival is None:
            return self.value(AUC)
        return self._once(("rival", self.horizon), lambda: float(self.test.auc(rival, self.horizon)[0]))

    @property
    def per_sd(self) -> HazardRatio:
        return self._once("per_sd", lambda: self.test.hazard_ratio(self.test.standardised(self.score)))

    @property
    def complete_cases(self) -> CompleteCases:
        if self.prediction.covariates:
            raise NotEstimable("the model holds the covariates itself")
        test = self.trial.test
        cohorts = [part.cohort_covariates for part in test.parts]
        return self._once("complete_cases", lambda: CompleteCases.of(test.covariates, cohorts))
