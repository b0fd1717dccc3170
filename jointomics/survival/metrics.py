"""The measures for a score of your own.

A higher score means higher risk. Series are joined by id, and plain arrays are taken in order. With
``cohort``, patients are compared only within their cohort. Where the data hold no answer, these
functions raise ``NotEstimable`` with the reason.
"""

from typing import Any

import numpy as np
import pandas as pd

from jointomics.arrays import Floats
from jointomics.errors import InputError
from jointomics.study.align import finite_column, group_codes, shared_ids
from jointomics.study.outcome import Outcome, check_outcome
from jointomics.survival.evaluation import Evaluation, HazardRatio


def check_horizon(horizon: float | None) -> None:
    if horizon is not None and not 0 < horizon < np.inf:
        raise InputError(f"The horizon must be a time above 0, not {horizon!r}.")


def horizon_or_mean(horizon: float | None, outcome: Outcome) -> float:
    check_horizon(horizon)
    return float(outcome.time.mean() if horizon is None else horizon)


def _prepare(score: Any, time: Any, event: Any, cohort: Any) -> tuple[Floats, Evaluation]:
    ids, n = shared_ids(score, time, event), np.size(score)
    strata = None if cohort is None else group_codes(cohort, ids, n, "cohort")[0]
    return finite_column(score, ids, n, "score"), Evaluation(check_outcome(time, event, ids, n), strata)


def auc(score: Any, time: Any, event: Any, *, horizon: float | None = None, cohort: Any = None) -> float:
    """Heagerty's nearest-neighbour AUC as in R's survivalROC, by default at the mean observed time."""
    risk, test = _prepare(score, time, event, cohort)
    return float(test.auc(risk, horizon_or_mean(horizon, test.outcome))[0])


def roc_curve(score: Any, time: Any, event: Any, *, horizon: float | None = None) -> pd.DataFrame:
    """The curve under ``auc``: the ``false_positive`` and ``true_positive`` rates above each ``cut``."""
    risk, test = _prepare(score, time, event, None)
    curve = test.follow_ups[0].roc(risk, horizon_or_mean(horizon, test.outcome))
    return pd.DataFrame(dict(zip(("cut", "false_positive", "true_positive"), curve, strict=True)))


def auc_ipcw(score: Any, time: Any, event: Any, *, horizon: float | None = None, cohort: Any = None) -> float:
    """The cumulative/dynamic AUC, with censoring weights from the evaluated patients."""
    risk, test = _prepare(score, time, event, cohort)
    return float(test.auc_ipcw(risk, horizon_or_mean(horizon, test.outcome))[0])


def c_index(score: Any, time: Any, event: Any, *, cohort: Any = None) -> float:
    """Harrell's concordance as in R's survival: tied scores count half, and tied events not at all."""
    risk, test = _prepare(score, time, event, cohort)
    return float(test.c_index(risk)[0])


def c_uno(score: Any, time: Any, event: Any, *, horizon: float | None = None, cohort: Any = None) -> float:
    """Uno's concordance for events before the horizon, by default the mean observed time."""
    risk, test = _prepare(score, time, event, cohort)
    return float(test.c_uno(risk, horizon_or_mean(horizon, test.outcome))[0])


def hazard_ratio(score: Any, time: Any, event: Any, *, cohort: Any = None) -> HazardRatio:
    """Cox regression (Efron ties) on a risk group or a score. The answer has ``hr``, ``low``, ``high``, ``p``."""
    risk, test = _prepare(score, time, event, cohort)
    return test.hazard_ratio(risk)
