"""The linear model of limma's ``removeBatchEffect``: a shift for each gene and batch."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from jointomics.corrections.base import Correction, reference_position
from jointomics.corrections.batches import Batches
from jointomics.corrections.empirical_bayes import Adjustment, common_mean
from jointomics.corrections.none import NONE
from jointomics.corrections.protected import ProtectedEffects, adjusted
from jointomics.corrections.scale_and_shift import ScaleAndShift
from jointomics.corrections.scaled import Moments, Scaling, unimputed_moments
from jointomics.records import storable
from jointomics.study.view import Part


@storable("limma")
@dataclass(frozen=True, eq=False)
class Limma(ScaleAndShift):
    """Each batch's mean moves to that of the ``reference``, or else to the unweighted mean of the batches' means."""

    reference: str | None = None

    name = "limma"
    help = "each gene's batch means levelled, as by removeBatchEffect"
    sentence = "levelling each gene's means between cohorts by the linear model of limma's removeBatchEffect"
    colour = "#332288"
    compares_batches = True
    takes_missing_values = True
    takes_covariates = True

    def learn(self, parts: Sequence[Part]) -> list[Scaling]:
        return self.learn_new(parts, self.target(parts, []))

    def target(self, parts: Sequence[Part], scalings: Sequence[Scaling]) -> Moments:
        batches = [unimputed_moments(part) for part in parts]
        pooled = Moments.pool(batches)
        level = common_mean(batches, [1] * len(batches), reference_position(self.reference, parts))
        return Moments(pooled.n, level, pooled.squares)

    def learn_new(self, parts: Sequence[Part], target: Moments | None) -> list[Scaling]:
        assert target is not None
        return [Scaling(np.ones(len(target.mean)), target.mean - unimputed_moments(part).mean) for part in parts]

    def correct_together(self, batches: Batches, progress: bool = False) -> pd.DataFrame:
        reference = batches.position(self.reference)
        protected = ProtectedEffects(batches)
        rest = protected.removed(batches)
        moments = [batches.moments(label, rest) for label in batches.columns]
        level = common_mean(moments, [1] * len(moments), reference)
        shifts = [Adjustment(np.ones(len(level)), level - batch.mean, ~protected.confounded) for batch in moments]
        return adjusted(batches, rest, shifts)

    def for_one_cohort(self) -> Correction:
        return NONE
