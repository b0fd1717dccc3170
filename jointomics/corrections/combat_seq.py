"""ComBat-seq as a way to merge cohorts that were read as counts."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from jointomics.corrections.base import Correction, FittedCorrection, reference_position
from jointomics.corrections.batches import Batches
from jointomics.corrections.combat_seq_model import CountModel
from jointomics.corrections.scaled import Scaled, with_values
from jointomics.errors import NotEstimable, some
from jointomics.parallel.seeds import Seed
from jointomics.records import storable
from jointomics.study.view import Part, View

WITHOUT_READS = "without reads in a batch"


@storable("combat-seq")
@dataclass(frozen=True, eq=False)
class CombatSeqThenMap(Correction):
    reference: str | None = None

    name = "combat-seq"
    help = "ComBat-seq, for cohorts of RNA-seq counts"
    sentence = "ComBat-seq on the counts, by negative binomial regression and quantile matching"
    colour = "#44AA99"
    compares_batches = True
    slow = True
    needs_counts = True
    takes_covariates = True

    def fit(self, train: View, seed: Seed) -> FittedCounts:
        parts = [part for part in train.sorted_by_name().parts if part.has.any()]
        self.require_size(parts)
        reference = reference_position(self.reference, parts)
        return FittedCounts(CountModel.fit(counts_of(View(tuple(parts), train.genes)), reference))

    def correct_together(self, batches: Batches, progress: bool = False) -> pd.DataFrame:
        batches.require_two_samples(list(batches.columns))
        model = CountModel.fit(batches, batches.position(self.reference), progress)
        batches.warn_unchanged(~model.genes, WITHOUT_READS)
        return batches.result(model.correct(batches, progress))


@storable("corrected counts")
@dataclass(frozen=True, eq=False)
class FittedCounts(FittedCorrection):
    """Models get log2(corrected counts per million + 1).

    A gene without reads in a training cohort becomes 0 everywhere, and so is never chosen: left as measured, its
    differences between cohorts would pass for prognosis. Without reads in a new cohort, it counts as lacking there.
    """

    model: CountModel

    def including(self, view: View) -> FittedCounts:
        new = tuple(part for part in view.parts if part.name not in self.model.known and part.has.any())
        if not new:
            return self
        CombatSeqThenMap().require_size(new)
        return replace(self, model=self.model.including(counts_of(View(new, view.genes))))

    def without(self, cohorts: Collection[str]) -> FittedCounts:
        known = {name: batch for name, batch in self.model.known.items() if name not in cohorts}
        return replace(self, model=replace(self.model, known=known))

    def apply(self, view: View) -> Scaled:
        known = self.including(view)
        return Scaled.uncorrected([known._corrected(part, view.genes) for part in view.parts])

    def _corrected(self, part: Part, genes: pd.Index) -> Part:
        if not part.has.any():
            return part
        batches = counts_of(View((part,), genes))
        values = self.model.correct(batches) * (1e6 / self.model.library(batches, part.name))
        np.log2(values + 1, out=values)
        values[~self.model.genes] = 0.0
        estimated = ~np.isnan(self.model.known[part.name].level)
        return with_values(part, values, genes, part.has & (estimated | ~self.model.genes))


def counts_of(view: View) -> Batches:
    without = [part.name for part in view.parts if part.counts is None]
    if without:
        raise NotEstimable(f'combat-seq needs counts, and {some(without)} was not read with scale = "counts"')
    return Batches.of_view(view, counts=True)
