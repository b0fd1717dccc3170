"""Each gene's weight and rank on the training cohorts: after merging them, or by meta-analysis."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from jointomics.arrays import Floats, Ints
from jointomics.corrections.catalogue import MERGE_METHODS
from jointomics.corrections.merged import Merged, MergeMethod
from jointomics.corrections.scaled import Scaled
from jointomics.errors import NotEstimable, count
from jointomics.meta_analysis.inverse_normal import combined_z
from jointomics.study.view import Part, View, fingerprint
from jointomics.survival.screen import Screen, screen_genes

META = "meta"
DEFAULT_METHODS = ("zscore1", "zscore2", "combat", "meta")

JOINT_METHODS: dict[str, MergeMethod] = {**MERGE_METHODS, META: MERGE_METHODS["centre"]}
"""How each value of ``--method`` scales expression."""


@dataclass(frozen=True, eq=False)
class GeneWeights:
    """``ranking`` holds the positions of the genes with a finite estimate: strongest first, ties by name."""

    merged: Merged
    weight: Floats
    chi_squared: Floats
    ranking: Ints
    notes: list[str]

    def p(self, genes: Ints) -> Floats:
        return np.asarray(chdtrc(1, self.chi_squared[genes]))


def weigh_genes(method: str, train: View, *, stratify: bool = False) -> GeneWeights:
    outcome, merged, notes = train.outcome, Merged(JOINT_METHODS[method], train), []
    if not outcome.events:
        raise NotEstimable("the training patients have no event")
    if method == META:
        informative = [part for part in train.parts if part.outcome and part.outcome.events]
        notes += [f"{part.name} has no event to train on" for part in train.parts if part not in informative]
        z = np.column_stack([screen_cohort(part).z for part in informative])
        weight = np.where(np.isfinite(z).all(axis=1), combined_z(z), np.nan)
        chi_squared = weight**2
    else:
        if len(train.parts) == 1:
            screen = screen_cohort(train.parts[0], merged.train)
        else:
            strata = train.strata if stratify or merged.method.leaves_cohort_differences else None
            screen = screen_genes(merged.train.block, len(train.genes), outcome, strata=strata)
        weight, chi_squared = screen.coef, screen.lr
    usable = np.flatnonzero(np.isfinite(weight))
    if not len(usable):
        raise NotEstimable("no gene has a finite estimate on the training patients")
    if len(usable) < len(weight):
        notes.append(f"{count(len(weight) - len(usable), 'gene')} without a finite estimate left out")
    return GeneWeights(merged, weight, chi_squared, usable[np.argsort(-chi_squared[usable], kind="stable")], notes)


def screen_cohort(part: Part, scaled: Scaled | None = None) -> Screen:
    """The screen of one cohort, as measured unless ``scaled``. Many splits and methods share it."""
    genes, outcome = len(part.gene_rows), part.outcome
    assert outcome is not None
    scaled = scaled or Scaled.uncorrected([part])
    key = ("screen", scaled.fingerprint(), fingerprint(outcome.time, outcome.event))
    return part.remember(key, lambda: screen_genes(scaled.block, genes, outcome))
