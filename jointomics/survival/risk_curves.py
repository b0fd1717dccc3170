"""The calibration curve and the decision curve of predicted risks, in one cohort.

Both compare predictions with the risk observed in groups of patients, by Aalen-Johansen, which without competing
events is one minus Kaplan-Meier. Each point comes with every patient's influence on it, whose root sum of squares is
its standard error. So points can be averaged over splits and compared between models.
"""

from dataclasses import dataclass

import numpy as np

from jointomics.arrays import Bools, Floats, Table, twice_mid_ranks
from jointomics.errors import NotEstimable
from jointomics.study.outcome import Outcome
from jointomics.survival.curves import risk_interval
from jointomics.survival.evaluation import FEWEST_AT_HORIZON
from jointomics.survival.follow_up import FollowUp, ratio

MOST_GROUPS = 5
LEAST_GROUP_SIZE = 20
THRESHOLDS = np.concatenate([np.arange(10, 100, 10), np.arange(100, 500, 25), np.arange(500, 1000, 50)]) / 1000
NOT_FOLLOWED = "nobody in the group is followed to the horizon"


@dataclass(frozen=True, eq=False)
class Points:
    """``values`` are NaN where they cannot be estimated. ``influence`` is points x patients."""

    values: Floats
    influence: Floats

    @property
    def se(self) -> Floats:
        return np.asarray(np.linalg.norm(self.influence, axis=1))


def observed_risks(outcome: Outcome, members: Bools, horizon: float) -> Points:
    """The risk by the horizon in each group. ``members`` is groups x patients.

    It is unknown in an empty group, and in one whose last patient was censored before the horizon.
    """
    follow_up = FollowUp(outcome)
    inside = members[:, follow_up.order]
    by_horizon = follow_up.time <= horizon
    # Tied patients leave one after another, which gives the same estimate as leaving together.
    at_risk = np.maximum(np.cumsum(inside[:, ::-1], axis=1)[:, ::-1], 1)
    hazard = (inside & follow_up.ended & by_horizon) / at_risk
    survival = np.cumprod(1 - hazard, axis=1)
    before = np.hstack([np.ones((len(inside), 1)), survival[:, :-1]])
    incidence = np.cumsum(before * hazard * follow_up.event, axis=1)

    still_to_come = np.nan_to_num(ratio(incidence[:, -1:] - incidence, survival.astype(np.float64)))
    through_hazard = before * (follow_up.event - still_to_come) * hazard
    influence = np.empty(members.shape)
    influence[:, follow_up.order] = inside * (through_hazard - np.cumsum(through_hazard / at_risk, axis=1))
    known = (inside & (follow_up.time >= horizon)).any(axis=1) | (survival[:, -1] == 0)
    return Points(np.where(known, np.minimum(incidence[:, -1], 1.0), np.nan), influence)


def can_be_judged(outcome: Outcome, horizon: float) -> bool:
    """Whether these patients have enough events by the horizon, and enough follow-up beyond it, for a curve."""
    try:
        FollowUp(outcome, fewest=FEWEST_AT_HORIZON).cases(horizon)
    except NotEstimable:
        return False
    return True


def group_count(patients: float) -> int:
    """How many groups a calibration curve of this many patients can bear."""
    return int(np.clip(patients // LEAST_GROUP_SIZE, 1, MOST_GROUPS))


def risk_groups(risk: Floats, groups: int) -> Bools:
    """Groups x patients, of rising risk and about equal size. Equal risks stay together, so a group may be empty."""
    group = twice_mid_ranks(risk, risk) * groups // (2 * len(risk))
    return np.asarray(group == np.arange(groups)[:, None])


def calibration_rows(patients: Floats, predicted: Floats, observed: Floats, se: Floats) -> Table:
    """The columns of a calibration table, for the groups that have patients."""
    low, high = risk_interval(observed, se)
    notes = np.full(len(patients), "", dtype=object)
    notes[np.isnan(low)] = "no interval, since nobody or everybody had an event"
    notes[np.isnan(observed)] = NOT_FOLLOWED
    n = np.ceil(patients).astype(np.int64)  # a mean over repeats need not be whole
    columns = {"n": n, "predicted": predicted, "observed": observed, "observed_low": low, "observed_high": high}
    kept = patients > 0
    return {
        "group": np.arange(1, np.count_nonzero(kept) + 1),
        **{name: values[kept] for name, values in columns.items()},
        "note": notes[kept],
    }


def calibration_points(groups: int, outcome: Outcome, risk: Floats, horizon: float) -> tuple[Floats, Points, Floats]:
    """For groups of rising risk: their patients, their observed risk by the horizon, and their mean predicted one."""
    members = risk_groups(risk, groups)
    patients = members.sum(axis=1, dtype=np.float64)
    return patients, observed_risks(outcome, members, horizon), ratio(members @ risk, patients)


def calibration_table(outcome: Outcome, risk: Floats, horizon: float) -> Table:
    """One cohort's curve, in up to five groups."""
    patients, observed, predicted = calibration_points(group_count(len(risk)), outcome, risk, horizon)
    return calibration_rows(patients, predicted, observed.values, observed.se)


def net_benefit(outcome: Outcome, risk: Floats, horizon: float, thresholds: Floats = THRESHOLDS) -> Points:
    """Of treating those whose risk reaches each threshold, as in dcurves.

    It is the share of patients who are treated and have the event, less the share who are treated and do not, times
    the odds of the threshold.
    """
    treated = risk >= thresholds[:, None]
    share, observed = treated.mean(axis=1), observed_risks(outcome, treated, horizon)
    gain = np.where(share > 0, (observed.values - thresholds) / (1 - thresholds), 0.0)
    of_share = (treated - share[:, None]) / len(risk)
    influence = gain[:, None] * of_share + (share / (1 - thresholds))[:, None] * observed.influence
    return Points(share * gain, influence)


def treat_all(outcome: Outcome, horizon: float, thresholds: Floats = THRESHOLDS) -> Floats:
    """The net benefit of treating everyone. It is NaN if follow-up ends before the horizon. Treating nobody has 0."""
    [risk] = observed_risks(outcome, np.ones((1, len(outcome)), np.bool_), horizon).values
    return np.asarray((risk - thresholds) / (1 - thresholds))
