"""Survival and cumulative incidence over time, and the log-rank test."""

from dataclasses import dataclass

import numpy as np

from jointomics.arrays import Bools, Floats, Ints
from jointomics.errors import NotEstimable
from jointomics.study.outcome import Outcome
from jointomics.survival.evaluation import Z_95, two_sided_p


@dataclass(frozen=True, eq=False)
class Curve:
    """A step function that starts at 1 and falls to ``survival`` at each of the ascending ``times``."""

    times: Floats
    survival: Floats

    def at(self, times: Floats | float) -> Floats:
        return np.asarray(np.append(1.0, self.survival)[np.searchsorted(self.times, times, "right")])

    def before(self, times: Floats | float) -> Floats:
        return np.asarray(np.append(1.0, self.survival)[np.searchsorted(self.times, times, "left")])


def kaplan_meier(outcome: Outcome) -> Curve:
    times, deaths = np.unique(outcome.time[outcome.event], return_counts=True)
    return Curve(times, np.cumprod(1.0 - deaths / at_risk(outcome, times), dtype=np.float64))


def at_risk(outcome: Outcome, times: Floats | float) -> Floats:
    """The number of patients still followed at each time."""
    return np.asarray(len(outcome) - np.searchsorted(np.sort(outcome.time), times, "left"), np.float64)


@dataclass(frozen=True, eq=False)
class Incidence:
    """The risk of the event by each of the ascending ``times``, with a pointwise 95% band. It is 0 before them."""

    times: Floats
    risk: Floats
    low: Floats
    high: Floats

    def at(self, times: Floats | float) -> Floats:
        return np.asarray(np.append(0.0, self.risk)[np.searchsorted(self.times, times, "right")])


def cumulative_incidence(outcome: Outcome) -> Incidence:
    """Aalen-Johansen, with the variance of R's ``survfit``.

    Without competing events it is one minus Kaplan-Meier, with Greenwood's band on the log-log scale.
    """
    times, step = np.unique(outcome.time, return_inverse=True)
    followed = at_risk(outcome, times)
    events, ended = np.bincount(step, outcome.event), np.bincount(step, outcome.event | outcome.other_cause)
    before = np.append(1.0, np.cumprod(1 - ended / followed)[:-1])
    risk = np.minimum(np.cumsum(before * events / followed), 1.0)

    # Three sums over earlier times s: of (risk - risk[s])² greenwood + binomial - 2 (risk - risk[s]) covariance.
    greenwood = ended / (followed * np.maximum(followed - ended, 1))
    binomial = before**2 * events * (followed - events) / followed**3
    covariance = before * events / followed**2
    variance = risk**2 * np.cumsum(greenwood) - 2 * risk * np.cumsum(risk * greenwood + covariance)
    variance += np.cumsum(risk**2 * greenwood + binomial + 2 * risk * covariance)
    low, high = risk_interval(risk, np.sqrt(np.maximum(variance, 0.0)))
    steps = events > 0
    return Incidence(times[steps], risk[steps], low[steps], high[steps])


def risk_interval(risk: Floats, se: Floats) -> tuple[Floats, Floats]:
    """The 95% interval of an observed risk, on the log-log scale. It is NaN where the risk is 0 or 1."""
    spared = np.where((risk > 0) & (risk < 1 - 1e-12), 1 - risk, np.nan)
    stretch = np.exp(Z_95 * se / (spared * -np.log(spared)))
    return 1 - spared ** (1 / stretch), 1 - spared**stretch


def logrank_p(outcome: Outcome, group: Bools, strata: Ints | None = None) -> float:
    """The log-rank test of a group against the rest, as R's ``survdiff``. A competing event counts as censoring."""
    strata = np.zeros(len(outcome), np.int64) if strata is None else strata
    excess = variance = 0.0
    for stratum in np.unique(strata):
        everyone, members = outcome[strata == stratum], outcome[(strata == stratum) & group]
        times, deaths = np.unique(everyone.time[everyone.event], return_counts=True)
        followed = at_risk(everyone, times)
        share = at_risk(members, times) / followed
        excess += members.events - float(deaths @ share)
        variance += (deaths * share * (1 - share) * (followed - deaths) / np.maximum(followed - 1, 1)).sum()
    if not variance > 0:
        raise NotEstimable("no event while both groups are at risk")
    return float(two_sided_p(excess / np.sqrt(variance)))
