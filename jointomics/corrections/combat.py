"""Parametric ComBat as a way to merge cohorts.

A gene that is constant within a cohort cannot be corrected. Here it becomes a constant everywhere, and
so enters no model: left as measured, its differences between cohorts would pass for prognosis.
"""

from collections.abc import Sequence

from jointomics.corrections.empirical_bayes import Priors, adjust_onto, adjust_together, varying_in_all
from jointomics.corrections.merged import MergeMethod
from jointomics.corrections.scaled import Moments, Scaling, measured_moments
from jointomics.study.view import Part


class CombatThenMap(MergeMethod):
    name = "combat"

    def learn(self, parts: Sequence[Part]) -> list[Scaling]:
        if len(parts) == 1:
            return [Scaling.unchanged(parts[0])]
        batches = [measured_moments(part) for part in parts]
        return [Scaling(a.scale, a.shift) for a in adjust_together(batches, varying_in_all(batches), Priors())]

    def target(self, parts: Sequence[Part], scalings: Sequence[Scaling]) -> Moments:
        pairs = zip(parts, scalings, strict=True)
        return Moments.pool([measured_moments(part).mapped(own.scale, own.shift) for part, own in pairs])

    def learn_new(self, parts: Sequence[Part], target: Moments | None) -> list[Scaling]:
        assert target is not None
        batches = [measured_moments(part) for part in parts]
        adjustments = [adjust_onto(batch, target, varying_in_all([batch]), Priors()) for batch in batches]
        return [Scaling(a.scale, a.shift) for a in adjustments]


class CombatJoint(CombatThenMap):
    name = "combat-joint"
    note = "test expression shaped the correction of the training set"
    uses_test_expression = True
