"""From a model's terms to absolute risks: a Cox model for each cause, with its baseline hazards.

``validate``, ``score`` and ``added-value`` all get their risks here.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from jointomics.arrays import Floats
from jointomics.errors import NotEstimable
from jointomics.records import storable
from jointomics.study.outcome import Outcome
from jointomics.study.view import View
from jointomics.survival.baseline_hazard import cumulative_hazard, round_times
from jointomics.survival.cox_model import fit_finite_cox

FEWEST_EVENTS = 5
"""For a cohort to have baselines of its own, and for each term in the model of the competing cause."""
LARGEST_LOG_HAZARD = 300.0


@storable("baselines")
@dataclass(frozen=True, eq=False)
class Baselines:
    """Cumulative hazards at round ``times`` from 0 to the end of follow-up, and straight lines between them."""

    times: Floats
    event: Floats
    competing: Floats

    def __post_init__(self) -> None:
        for values in (self.times, self.event, self.competing):
            if values.ndim != 1 or not 0 < len(values) == len(self.times):
                raise ValueError("a baseline hazard needs one value for each time")
            if not np.isfinite(values).all() or (np.diff(values, prepend=0) < 0).any():
                raise ValueError("a baseline hazard must be finite, and never fall")

    @staticmethod
    def learn(outcome: Outcome, event: Floats, competing: Floats) -> Baselines:
        """``event`` and ``competing`` are the patients' log hazards."""
        times = round_times(outcome)
        of_other_cause = np.zeros(len(times))
        if outcome.other_cause.any():
            of_other_cause = cumulative_hazard(Outcome(outcome.time, outcome.other_cause), competing, times)
        return Baselines(times, cumulative_hazard(outcome, event, times), of_other_cause)

    def incidence(self, event: Floats, competing: Floats, times: Floats) -> Floats:
        """Patients x times."""
        if times.max(initial=0) > self.times[-1]:
            raise NotEstimable(f"the training follow-up ends at {self.times[-1]:g}, before {times.max():g}")
        if not self.competing.any():
            return np.asarray(-np.expm1(-np.outer(np.exp(event), np.interp(times, self.times, self.event))))
        # Both hazards are constant between two knots, where each cause takes its share of those who leave.
        knots = np.union1d(self.times[self.times < times.max(initial=0)], times)
        of_event = np.outer(np.exp(event), np.diff(np.interp(knots, self.times, self.event), prepend=0))
        of_other = np.outer(np.exp(competing), np.diff(np.interp(knots, self.times, self.competing), prepend=0))
        of_either = of_event + of_other
        leaving = -np.diff(np.exp(-of_either.cumsum(axis=1)), prepend=1, axis=1)
        share = np.divide(of_event, of_either, out=np.zeros_like(of_event), where=of_either > 0)
        return np.asarray((leaving * share).cumsum(axis=1)[:, np.searchsorted(knots, times)])


@storable("hazards")
@dataclass(frozen=True, eq=False)
class Hazards:
    """Cause-specific hazards of a few terms, which every method takes as patients x terms.

    A patient of a training cohort has that cohort's baselines. Anyone else has those of all training patients.
    """

    coef: Floats
    competing_coef: Floats
    pooled: Baselines
    by_cohort: Mapping[str, Baselines]

    def __post_init__(self) -> None:
        if self.coef.ndim != 1 or self.coef.shape != self.competing_coef.shape:
            raise ValueError("each cause needs one coefficient for each term")
        if not np.isfinite([self.coef, self.competing_coef]).all():
            raise ValueError("a coefficient is not finite")
        if not all(isinstance(baselines, Baselines) for baselines in (self.pooled, *self.by_cohort.values())):
            raise ValueError("a baseline hazard is missing")

    @staticmethod
    def learn(train: View, terms: Floats, coef: Floats) -> Hazards:
        """Take ``coef`` for the event as given, and estimate the rest."""
        outcome, strata = train.outcome, train.strata
        competing_coef = _competing_coefficients(terms, outcome, train)
        event, competing = _log_hazard(terms, coef), _log_hazard(terms, competing_coef)
        by_cohort = {}
        for number, name in enumerate(train.names):
            members = strata == number
            if outcome[members].events >= FEWEST_EVENTS:
                by_cohort[name] = Baselines.learn(outcome[members], event[members], competing[members])
        return Hazards(coef, competing_coef, Baselines.learn(outcome, event, competing), by_cohort)

    def log_hazard(self, terms: Floats) -> Floats:
        return _log_hazard(terms, self.coef)

    def follow_up(self, cohorts: Sequence[str]) -> float:
        """The last time at which all these cohorts get a risk."""
        return min(float(self.by_cohort.get(name, self.pooled).times[-1]) for name in cohorts)

    def incidence(self, terms: Floats, patients: View, times: Floats) -> Floats:
        """The risk of the event by each time, patients x times. Raises ``NotEstimable`` beyond ``follow_up``."""
        times = np.asarray(times, np.float64)
        event, competing = self.log_hazard(terms), _log_hazard(terms, self.competing_coef)
        risks = []
        for number, name in enumerate(patients.names):
            members = patients.strata == number
            risks.append(self.by_cohort.get(name, self.pooled).incidence(event[members], competing[members], times))
        return np.vstack(risks)

    def without(self, cohorts: Sequence[str]) -> Hazards:
        return replace(self, by_cohort={name: kept for name, kept in self.by_cohort.items() if name not in cohorts})


def _log_hazard(terms: Floats, coef: Floats) -> Floats:
    # Not a matrix product, whose rounding would split patients with equal terms.
    return np.asarray(np.clip((terms * coef).sum(axis=1), -LARGEST_LOG_HAZARD, LARGEST_LOG_HAZARD))


def _competing_coefficients(terms: Floats, outcome: Outcome, train: View) -> Floats:
    """With too few competing events to tell patients apart, everyone has the same hazard of one."""
    other_cause = Outcome(outcome.time, outcome.other_cause)
    if other_cause.events < FEWEST_EVENTS * max(terms.shape[1], 1):
        return np.zeros(terms.shape[1])
    return fit_finite_cox(terms, other_cause, train.strata).coef
