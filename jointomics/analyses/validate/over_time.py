"""auc_over_time.tsv: both AUCs on a grid of round times."""

from typing import Any

import numpy as np

from jointomics.arrays import Floats, Table
from jointomics.engine.scored import Scored
from jointomics.errors import NotEstimable
from jointomics.study.outcome import Outcome
from jointomics.survival.curves import at_risk
from jointomics.survival.evaluation import Evaluation

TIME_STEPS = 12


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
    return aucs_over_time(scored.test, scored.score, times)
