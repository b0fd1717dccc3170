"""Where a cohort's scores lie. Platforms shift and stretch a score, so risks rest on its place within its cohort."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from jointomics.arrays import Bools, Floats
from jointomics.corrections.base import FEWEST_TO_SCALE
from jointomics.records import storable
from jointomics.study.view import View


@storable("level")
@dataclass(frozen=True)
class Level:
    """An ``sd`` of 0 says that the score tells nothing in this cohort."""

    mean: float
    sd: float
    median: float

    def __post_init__(self) -> None:
        if not all(map(math.isfinite, (self.mean, self.sd, self.median))) or self.sd < 0:
            raise ValueError("a cohort's level of scores is impossible")

    @staticmethod
    def of(scores: Floats) -> Level:
        ordered = np.sort(scores)  # np.median takes longer to start than this takes for a cohort
        sd = float(scores.std()) if ordered[-1] > ordered[0] else 0.0
        median = (ordered[(len(scores) - 1) // 2] + ordered[len(scores) // 2]) / 2
        return Level(float(scores.mean()), sd, float(median))


def training_levels(scores: Floats, view: View, kept: Bools, measured: Bools) -> dict[str, Level]:
    """Among the ``kept`` patients. ``measured`` marks the cohorts that have enough of the model's genes.

    A cohort that is too small for an SD of its own takes the mean of the others', by size.
    """
    strata = view.strata
    members = {name: scores[kept & (strata == number)] for number, name in enumerate(view.names)}
    levels = {name: Level.of(values) for name, values in members.items() if len(values)}
    usual_sd = float(np.average([level.sd for level in levels.values()], weights=[len(members[n]) for n in levels]))
    for name, has_genes in zip(view.names, measured, strict=True):
        level = levels.get(name, Level(0.0, 0.0, 0.0))
        if not has_genes:
            levels[name] = Level(level.mean, 0.0, level.median)
        elif 0 < len(members[name]) < FEWEST_TO_SCALE:
            levels[name] = Level(level.mean, usual_sd, level.median)
    return levels


def levels_of(scores: Floats, view: View, known: Mapping[str, Level]) -> list[Level]:
    """For each cohort of the view. One that is not known is taken to be an ordinary mix of patients."""
    strata = view.strata
    return [known.get(name) or Level.of(scores[strata == number]) for number, name in enumerate(view.names)]


def standardised(scores: Floats, view: View, levels: list[Level]) -> Floats:
    mean, sd = np.array([(level.mean, level.sd) for level in levels])[view.strata].T
    return np.asarray(np.divide(scores - mean, sd, out=np.zeros(len(scores)), where=sd > 0))
