"""ComBat as a way to merge cohorts.

A gene that is constant within a cohort cannot be corrected. In a model's data it becomes a constant everywhere,
and so is never chosen: left as measured, its differences between cohorts would pass for prognosis.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from jointomics.corrections.base import Correction, reference_position
from jointomics.corrections.batches import Batches
from jointomics.corrections.combat_model import CombatModel
from jointomics.corrections.empirical_bayes import Priors, adjust_all, adjust_onto, target_after, varying_in_all
from jointomics.corrections.none import NONE
from jointomics.corrections.scale_and_shift import ScaleAndShift
from jointomics.corrections.scaled import Moments, Scaling, unimputed_moments
from jointomics.records import storable
from jointomics.study.view import Part


@storable("combat")
@dataclass(frozen=True, eq=False)
class CombatThenMap(ScaleAndShift):
    """A gene is estimated from the cohorts that have it."""

    parametric: bool = True
    mean_only: bool = False
    reference: str | None = None

    name = "combat"
    help = "ComBat's empirical Bayes location and scale; a test cohort is mapped onto the training ones"
    sentence = "ComBat over the training cohorts, onto which each test cohort was then mapped"
    colour = "#E69F00"
    compares_batches = True
    takes_missing_values = True
    takes_covariates = True

    @property
    def _priors(self) -> Priors:
        return Priors(self.parametric, self.mean_only)

    def learn(self, parts: Sequence[Part]) -> list[Scaling]:
        reference = reference_position(self.reference, parts)
        if len(parts) == 1:
            return [Scaling.unchanged(parts[0])]
        batches, sizes = [unimputed_moments(part) for part in parts], [len(part) for part in parts]
        adjustments = adjust_all(batches, sizes, varying_in_all(batches), self._priors, reference)
        return [Scaling(adjustment.scale, adjustment.shift) for adjustment in adjustments]

    def target(self, parts: Sequence[Part], scalings: Sequence[Scaling]) -> Moments:
        pairs = zip(parts, scalings, strict=True)
        corrected = [unimputed_moments(part).mapped(scaling.scale, scaling.shift) for part, scaling in pairs]
        return target_after(corrected, reference_position(self.reference, parts))

    def learn_new(self, parts: Sequence[Part], target: Moments | None) -> list[Scaling]:
        assert target is not None
        batches = [unimputed_moments(part) for part in parts]
        adjustments = [adjust_onto(batch, target, varying_in_all([batch]), self._priors) for batch in batches]
        return [Scaling(adjustment.scale, adjustment.shift) for adjustment in adjustments]

    def correct_together(self, batches: Batches, progress: bool = False) -> pd.DataFrame:
        return CombatModel(batches, self.reference, self._priors).correct(batches)

    def for_one_cohort(self) -> Correction:
        return NONE


class CombatJoint(CombatThenMap):
    name = "combat-joint"
    help = "ComBat over training and test cohorts together"
    sentence = "ComBat over training and test cohorts together, so that test expression shaped the model"
    colour = "#D55E00"
    note = "test expression shaped the correction of the training set"
    uses_test_expression = True
