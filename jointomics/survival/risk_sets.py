"""The order in which a Cox model's risk sets grow, found once for any number of covariates."""

from dataclasses import dataclass

import numpy as np

from jointomics.arrays import Ints
from jointomics.study.outcome import Outcome


@dataclass(frozen=True, eq=False)
class RiskSets:
    """Patients by stratum and falling time, cut into one step for each event time.

    Each row of ``steps`` is ``(start, first_event, stop, opens_stratum)``: positions ``start:stop`` of
    ``order`` join the risk set, and ``first_event:stop`` are the tied events. Patients who are censored
    before their stratum's first event are in no risk set, and not in ``order``.
    """

    order: Ints
    steps: Ints


def risk_sets(outcome: Outcome, strata: Ints | None = None) -> RiskSets:
    if strata is None:
        strata = np.zeros(len(outcome), np.int64)
    first_event = np.full(strata.max(initial=0) + 1, np.inf)
    np.minimum.at(first_event, strata[outcome.event], outcome.time[outcome.event])
    order = np.lexsort((outcome.event, -outcome.time, strata))
    order = order[outcome.time[order] >= first_event[strata[order]]]
    if not len(order):
        return RiskSets(order, np.empty((0, 4), np.int64))
    time, event, stratum = outcome.time[order], outcome.event[order], strata[order]
    # Events stand last among those who share a time, so a step ends wherever a tie ends in an event.
    last_of_tie = np.append((time[1:] != time[:-1]) | (stratum[1:] != stratum[:-1]), True)
    stop = np.flatnonzero(event & last_of_tie) + 1
    start = np.append(0, stop[:-1])
    deaths = np.diff(np.cumsum(event)[stop - 1], prepend=0)
    opens = np.diff(stratum[start], prepend=-1) != 0
    return RiskSets(order, np.column_stack([start, stop - deaths, stop, opens]))
