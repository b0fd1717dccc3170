"""A risk score beside the outcomes that judge it, with the work that its metrics share."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from jointomics.arrays import Floats, Ints
from jointomics.engine.loop import Trial
from jointomics.engine.protocol import Prediction
from jointomics.errors import NotEstimable
from jointomics.survival.evaluation import Evaluation, HazardRatio

POOLED_NOTE = "pooled: patients are compared across cohorts"


def comparison_strata(trial: Trial, pooled: bool) -> Ints:
    """Patients are compared only within these groups."""
    return trial.test.strata * (not pooled)


@dataclass(frozen=True, eq=False)
class Scored:
    """``counts`` are the bootstrap resamples of the test patients."""

    prediction: Prediction
    trial: Trial
    test: Evaluation
    horizon: float
    counts: Ints

    @property
    def risk(self) -> Floats:
        return self.prediction.risk

    @cached_property
    def resampled(self) -> Evaluation:
        return Evaluation(self.test.outcome, self.test.strata, self.counts)

    @cached_property
    def auc(self) -> float:
        return float(self.test.auc(self.risk, self.horizon)[0])

    @cached_property
    def c_index(self) -> float:
        return float(self.test.c_index(self.risk)[0])

    @cached_property
    def c_index_draws(self) -> Floats:
        return self.resampled.c_index(self.risk)

    @property
    def by_cohort(self) -> list["Scored"]:
        """The score in each test cohort alone."""
        if len(self.trial.test.parts) == 1:
            return [self]
        members = (self.trial.test.strata == number for number in range(len(self.trial.test.parts)))
        return [
            Scored(
                Prediction(risk=self.risk[own]),
                self.trial,
                Evaluation(self.test.outcome[own]),
                self.horizon,
                self.counts[:, own],
            )
            for own in members
        ]

    @cached_property
    def null_aucs(self) -> Floats:
        nulls = self.prediction.null_risks
        return np.empty(0) if nulls is None else self.test.auc(nulls, self.horizon)

    @cached_property
    def per_sd(self) -> HazardRatio:
        return self.test.hazard_ratio(self.test.standardised(self.risk))

    @cached_property
    def slope(self) -> HazardRatio:
        return self.test.hazard_ratio(self.risk)

    @property
    def high_risk(self) -> Floats:
        groups = self.prediction.high_risk
        if groups is None or groups.all() or not groups.any():
            raise NotEstimable("the cut leaves one risk group empty")
        return groups.astype(np.float64)
