"""The measures for a score of your own.

A higher score means higher risk. Series are joined by id, and plain arrays are taken in order. With
``cohort``, patients are compared only within their cohort. Where the data hold no answer, these
functions raise ``NotEstimable`` with the reason.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from jointomics.arrays import Floats
from jointomics.errors import InputError
from jointomics.study.align import finite_column, group_codes, shared_ids
from jointomics.study.outcome import check_outcome
from jointomics.survival import absolute_risk
from jointomics.survival.evaluation import Evaluation, HazardRatio
from jointomics.survival.horizons import horizon_or_mean


def _prepare(
    score: ArrayLike, time: ArrayLike, event: ArrayLike, cohort: ArrayLike | None, competing: ArrayLike | None
) -> tuple[Floats, Evaluation]:
    ids, n = shared_ids(score, time, event), np.size(score)
    strata = None if cohort is None else group_codes(cohort, ids, n, "cohort")[0]
    outcome = check_outcome(time, event, ids, n)
    if competing is not None:
        other_cause = finite_column(competing, ids, n, "competing")
        if not np.isin(other_cause, (0, 1)).all() or other_cause[outcome.event].any():
            raise InputError("competing must be 1 where another cause ended follow-up, and else 0, as for any event.")
        outcome = replace(outcome, competing=other_cause == 1)
    return finite_column(score, ids, n, "score"), Evaluation(outcome, strata)


def _prepare_risks(
    risk: ArrayLike, time: ArrayLike, event: ArrayLike, cohort: ArrayLike | None, competing: ArrayLike | None
) -> tuple[Floats, Evaluation]:
    risks, test = _prepare(risk, time, event, cohort, competing)
    if risks.min() < 0 or risks.max() > 1:
        raise InputError("risk must be each patient's chance of the event by the horizon, from 0 to 1, not a score.")
    return risks, test


def auc(
    score: ArrayLike,
    time: ArrayLike,
    event: ArrayLike,
    *,
    horizon: float | None = None,
    cohort: ArrayLike | None = None,
    competing: ArrayLike | None = None,
) -> float:
    """Heagerty's nearest-neighbour AUC, as in R's survivalROC.

    Parameters
    ----------
    score
        One a patient. Higher means higher risk.
    time, event
        Follow-up, with 1 for an event and 0 otherwise. Series are joined by id, and arrays taken in order.
    horizon
        By default the mean observed time.
    cohort
        Labels of groups. Patients are compared only within theirs.
    competing
        1 where another cause ended follow-up. Those patients can never have the event.

    Returns
    -------
    float
        0.5 is chance, and 1 is perfect.
    """
    scores, test = _prepare(score, time, event, cohort, competing)
    return float(test.auc(scores, horizon_or_mean(horizon, test.outcome))[0])


def roc_curve(
    score: ArrayLike,
    time: ArrayLike,
    event: ArrayLike,
    *,
    horizon: float | None = None,
    competing: ArrayLike | None = None,
) -> pd.DataFrame:
    """The curve under ``auc``.

    Parameters
    ----------
    score
        One a patient. Higher means higher risk.
    time, event
        Follow-up, with 1 for an event and 0 otherwise. Series are joined by id, and arrays taken in order.
    horizon
        By default the mean observed time.
    competing
        1 where another cause ended follow-up. Those patients can never have the event.

    Returns
    -------
    DataFrame
        The ``false_positive`` and ``true_positive`` rates of a score above each ``cut``.
    """
    scores, test = _prepare(score, time, event, None, competing)
    curve = test.follow_ups[0].roc(scores, horizon_or_mean(horizon, test.outcome))
    return pd.DataFrame(dict(zip(("cut", "false_positive", "true_positive"), curve, strict=True)))


def auc_ipcw(
    score: ArrayLike,
    time: ArrayLike,
    event: ArrayLike,
    *,
    horizon: float | None = None,
    cohort: ArrayLike | None = None,
    competing: ArrayLike | None = None,
) -> float:
    """The cumulative/dynamic AUC with censoring weights from these patients, as in R's riskRegression.

    Parameters
    ----------
    score
        One a patient. Higher means higher risk.
    time, event
        Follow-up, with 1 for an event and 0 otherwise. Series are joined by id, and arrays taken in order.
    horizon
        By default the mean observed time.
    cohort
        Labels of groups. Patients are compared only within theirs.
    competing
        1 where another cause ended follow-up. Those patients can never have the event.

    Returns
    -------
    float
        0.5 is chance, and 1 is perfect.

    Examples
    --------
    >>> import jointomics as jo
    >>> jo.auc_ipcw([4, 2, 3, 1], [1, 2, 3, 4], [1, 1, 1, 0], horizon=2.5)
    0.75
    """
    scores, test = _prepare(score, time, event, cohort, competing)
    return float(test.auc_ipcw(scores, horizon_or_mean(horizon, test.outcome))[0])


def c_index(
    score: ArrayLike,
    time: ArrayLike,
    event: ArrayLike,
    *,
    cohort: ArrayLike | None = None,
    competing: ArrayLike | None = None,
) -> float:
    """Harrell's concordance, as in R's survival: tied scores count half, and tied events not at all.

    Parameters
    ----------
    score
        One a patient. Higher means higher risk.
    time, event
        Follow-up, with 1 for an event and 0 otherwise. Series are joined by id, and arrays taken in order.
    cohort
        Labels of groups. Patients are compared only within theirs.
    competing
        1 where another cause ended follow-up. Those patients can never have the event.

    Returns
    -------
    float
        0.5 is chance, and 1 is perfect.

    Examples
    --------
    >>> import jointomics as jo
    >>> round(jo.c_index([4, 2, 3, 1], [1, 2, 3, 4], [1, 1, 1, 0]), 3)
    0.833
    """
    scores, test = _prepare(score, time, event, cohort, competing)
    return float(test.c_index(scores)[0])


def c_uno(
    score: ArrayLike,
    time: ArrayLike,
    event: ArrayLike,
    *,
    horizon: float | None = None,
    cohort: ArrayLike | None = None,
    competing: ArrayLike | None = None,
) -> float:
    """Uno's concordance for events before the horizon, as in scikit-survival.

    Parameters
    ----------
    score
        One a patient. Higher means higher risk.
    time, event
        Follow-up, with 1 for an event and 0 otherwise. Series are joined by id, and arrays taken in order.
    horizon
        By default the mean observed time.
    cohort
        Labels of groups. Patients are compared only within theirs.
    competing
        1 where another cause ended follow-up. Those patients can never have the event.

    Returns
    -------
    float
        0.5 is chance, and 1 is perfect.
    """
    scores, test = _prepare(score, time, event, cohort, competing)
    return float(test.c_uno(scores, horizon_or_mean(horizon, test.outcome))[0])


def hazard_ratio(
    score: ArrayLike, time: ArrayLike, event: ArrayLike, *, cohort: ArrayLike | None = None
) -> HazardRatio:
    """Cox regression with Efron's ties, on a risk group or a score. With competing events it is cause-specific.

    Parameters
    ----------
    score
        One a patient. Higher means higher risk.
    time, event
        Follow-up, with 1 for an event and 0 otherwise. Series are joined by id, and arrays taken in order.
    cohort
        Labels of groups. Patients are compared only within theirs.

    Returns
    -------
    HazardRatio
        Per unit of the score, with ``hr``, its 95% interval ``low`` to ``high``, and ``p``.
    """
    scores, test = _prepare(score, time, event, cohort, None)
    return test.hazard_ratio(scores)


def brier(
    risk: ArrayLike,
    time: ArrayLike,
    event: ArrayLike,
    *,
    horizon: float,
    cohort: ArrayLike | None = None,
    competing: ArrayLike | None = None,
) -> float:
    """The Brier score of predicted risks with censoring weights, as in R's riskRegression.

    Parameters
    ----------
    risk
        Each patient's predicted chance of the event by the horizon.
    time, event
        Follow-up, with 1 for an event and 0 otherwise. Series are joined by id, and arrays taken in order.
    horizon
        The time for which the risks were predicted.
    cohort
        Labels of groups. Patients are compared only within theirs.
    competing
        1 where another cause ended follow-up. Those patients can never have the event.

    Returns
    -------
    float
        The mean squared error. Lower is better.

    Examples
    --------
    >>> import jointomics as jo
    >>> round(jo.brier([0.9, 0.6, 0.4, 0.1], [1, 2, 3, 4], [1, 1, 1, 0], horizon=2.5), 3)
    0.085
    """
    risks, test = _prepare_risks(risk, time, event, cohort, competing)
    return float(absolute_risk.brier(test, risks, horizon_or_mean(horizon, test.outcome))[0])


def ipa(
    risk: ArrayLike,
    time: ArrayLike,
    event: ArrayLike,
    *,
    horizon: float,
    cohort: ArrayLike | None = None,
    competing: ArrayLike | None = None,
) -> float:
    """The index of prediction accuracy: one minus the Brier score over that of the observed risk for everyone.

    Parameters
    ----------
    risk
        Each patient's predicted chance of the event by the horizon.
    time, event
        Follow-up, with 1 for an event and 0 otherwise. Series are joined by id, and arrays taken in order.
    horizon
        The time for which the risks were predicted.
    cohort
        Labels of groups. Patients are compared only within theirs.
    competing
        1 where another cause ended follow-up. Those patients can never have the event.

    Returns
    -------
    float
        1 is perfect, and 0 or less is useless.
    """
    risks, test = _prepare_risks(risk, time, event, cohort, competing)
    return float(absolute_risk.ipa(test, risks, horizon_or_mean(horizon, test.outcome))[0])
