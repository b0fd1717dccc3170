"""Each test cohort's own measures, with the bootstrap deviations that the summary pools and pairs."""

from contextlib import suppress
from typing import Any

import numpy as np

from jointomics.arrays import Floats, Table
from jointomics.engine.scored import Scored
from jointomics.errors import NotEstimable
from jointomics.study.outcome import Outcome
from jointomics.survival.cox_model import influence
from jointomics.survival.curves import at_risk
from jointomics.survival.evaluation import Evaluation

MEASURES = ("c_index", "hr_sd", "auc_ipcw")
TIME_STEPS = 12


def by_cohort_table(horizon: float, scored: Scored) -> Table:
    """For each measure, the estimate (``hr_sd`` as its log) and in NAME_deviations a vector over resamples."""
    rows = [_cohort_row(cohort, horizon) for cohort in scored.by_cohort]
    table: dict[str, Any] = {"cohort": scored.trial.test.names}
    for name in MEASURES:
        table[name] = np.array([row[name][0] for row in rows])
        table[f"{name}_deviations"] = deviations = np.empty(len(rows), object)
        for number, row in enumerate(rows):
            deviations[number] = row[name][1]
    return table


def _cohort_row(cohort: Scored, horizon: float) -> dict[str, tuple[float, Floats]]:
    row = dict.fromkeys(MEASURES, (np.nan, np.full(len(cohort.counts), np.nan)))
    with suppress(NotEstimable):
        row["c_index"] = cohort.c_index, cohort.c_index_draws - cohort.c_index
    with suppress(NotEstimable):
        estimate = cohort.test.auc_ipcw(cohort.risk, horizon)[0]
        row["auc_ipcw"] = estimate, cohort.resampled.auc_ipcw(cohort.risk, horizon) - estimate
    with suppress(NotEstimable):
        fit = cohort.per_sd
        moves = influence(cohort.test.standardised(cohort.risk), fit.coef, cohort.test.outcome)
        # The influences carry the correlation between models. Their own size is too small in small cohorts.
        row["hr_sd"] = fit.coef, cohort.counts @ (moves * fit.se / np.sqrt(moves @ moves))
    return row


def time_grid(outcome: Outcome) -> Floats:
    """Round times, evenly spaced, for as long as a tenth of the patients are followed."""
    last = float(np.quantile(outcome.time, 0.9, method="lower"))
    if not last > 0:
        return np.empty(0)
    steps = np.array([1, 2, 2.5, 3, 4, 5, 6, 10]) * 10 ** np.floor(np.log10(last / TIME_STEPS))
    step = steps[np.argmax(steps >= last / TIME_STEPS)]
    return np.asarray(step * np.arange(1, np.ceil(last / step)), np.float64)


def aucs_over_time(test: Evaluation, risk: Floats, times: Floats) -> dict[str, Any]:
    """Both AUCs at each time, empty with a note where there is no case yet or no survivor left."""
    aucs, notes = np.full((2, len(times)), np.nan), [""] * len(times)
    for number, time in enumerate(times):
        try:
            aucs[0, number] = test.auc(risk, time)[0]
            aucs[1, number] = test.auc_ipcw(risk, time)[0]
        except NotEstimable as reason:
            notes[number] = str(reason)
    return {
        "time": times,
        "at_risk": at_risk(test.outcome, times).astype(np.int64),
        "auc": aucs[0],
        "auc_ipcw": aucs[1],
        "note": notes,
    }


def over_time_table(times: Floats, scored: Scored) -> Table:
    return aucs_over_time(scored.test, scored.risk, times)
