"""How good predicted risks are at a horizon: the Brier score, IPA, and observed over expected.

``risk`` is each patient's predicted chance of the event by the horizon. Each measure has one value for each resample
of the ``Evaluation``, and allows for competing events. Cohorts have their own censoring weights and their own
observed risk, and count by their patients. One whose follow-up does not reach the horizon is left out.
"""

import numpy as np

from jointomics.arrays import Floats, Ints
from jointomics.errors import NotEstimable
from jointomics.survival.evaluation import Evaluation
from jointomics.survival.follow_up import FollowUp, ratio


def brier(test: Evaluation, risk: Floats, horizon: float) -> Floats:
    """The mean squared error of the risks, with censoring weights, as in R's riskRegression. Lower is better."""
    patients, loss, _, _, _ = _totals(test, risk, horizon)
    return ratio(loss, patients)


def ipa(test: Evaluation, risk: Floats, horizon: float) -> Floats:
    """The index of prediction accuracy: 1 is perfect, and 0 is as good as giving everyone their cohort's risk."""
    _, loss, null_loss, _, _ = _totals(test, risk, horizon)
    return 1 - ratio(loss, null_loss)


def oe_ratio(test: Evaluation, risk: Floats, horizon: float) -> Floats:
    """The observed risk, by Aalen-Johansen, over the mean predicted one. Above 1, the model predicts too little.

    Resamples leave the predicted mean as it is. Scaling a cohort on itself all but fixes that mean, so a resample
    with more patients at high risk must not be excused by it.
    """
    _, _, _, observed, expected = _totals(test, risk, horizon)
    if not expected.any():
        raise NotEstimable(f"every predicted risk is 0 at the horizon of {horizon:g}")
    return ratio(observed, expected)


def _totals(test: Evaluation, risk: Floats, horizon: float) -> Floats:
    """Patients, their loss, their loss under the cohort's risk, and observed and expected events, x resamples."""

    def of_cohort(cohort: FollowUp, rows: Ints) -> Floats:
        cases, weights = cohort.cases(horizon), cohort.weights_at(horizon)
        known = weights[:, cohort.controls(horizon) & (cohort.time > horizon)].any(axis=1)
        predicted, patients = risk[rows][cohort.order], cohort.counts.sum(axis=1, dtype=np.float64)
        observed = weights @ cases
        null_loss = observed * (1 - ratio(observed, patients))
        totals = [patients, weights @ (cases - predicted) ** 2, null_loss, observed, patients * predicted.mean()]
        return np.where(known, totals, 0.0)

    return np.asarray(np.sum(test.in_each_stratum(of_cohort), axis=0))
