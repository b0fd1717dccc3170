"""Survival curves."""

from dataclasses import dataclass

import numpy as np

from jointomics.arrays import Floats
from jointomics.study.outcome import Outcome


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
