"""ComBat with all its options, on labelled batches. ``ComBat`` is its scikit-learn face."""

from typing import Any

import numpy as np
import pandas as pd

from jointomics.arrays import Floats
from jointomics.corrections.batches import Batches
from jointomics.corrections.empirical_bayes import (
    Adjustment,
    Priors,
    adjust_all,
    adjust_onto,
    target_after,
    varying_in_all,
)
from jointomics.corrections.protected import ProtectedEffects, adjusted


class CombatModel:
    """Fits on construction, and may raise ``NotEstimable``. ``genes`` marks those that it corrects."""

    def __init__(self, batches: Batches, reference: Any, priors: Priors) -> None:
        labels, fixed = list(batches.columns), batches.position(reference)
        if not priors.mean_only:
            batches.require_two_samples(labels)
        self.priors = priors
        moments = [batches.moments(label) for label in labels]
        varying = varying_in_all(moments)
        self._protected = ProtectedEffects(batches)
        if batches.covariates is not None:
            rest = self._protected.removed(batches)
            moments = [batches.moments(label, rest) for label in labels]
        has_variance = np.any([batch.squares > 0 for batch in moments], axis=0)
        batches.warn_unchanged(~varying)
        batches.warn_unchanged(varying & ~has_variance & ~self._protected.confounded, "with too few values")
        self.genes = varying & has_variance & ~self._protected.confounded
        adjustments = adjust_all(moments, batches.sizes, self.genes, priors, fixed)
        self._adjustments = dict(zip(labels, adjustments, strict=True))
        corrected = [batch.mapped(step.scale, step.shift) for batch, step in zip(moments, adjustments, strict=True)]
        self._target = target_after(corrected, fixed)

    def correct(self, batches: Batches) -> pd.DataFrame:
        """``batches`` has the fitted genes in the fitted order."""
        rest = self._protected.removed(batches)
        adjustments = [self._adjustments.get(label) or self._unseen(batches, label, rest) for label in batches.columns]
        return adjusted(batches, rest, adjustments)

    def _unseen(self, batches: Batches, label: Any, rest: Floats) -> Adjustment:
        if not self.priors.mean_only:
            batches.require_two_samples([label])
        genes = self.genes & varying_in_all([batches.moments(label)])
        batches.warn_unchanged(self.genes & ~genes)
        return adjust_onto(batches.moments(label, rest), self._target, genes, self.priors)
