"""Each gene's weight and rank on the training cohorts: after merging them, or by meta-analysis."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import chdtrc

from jointomics.arrays import Floats, Ints
from jointomics.corrections.base import Correction
from jointomics.corrections.catalogue import CORRECTIONS
from jointomics.corrections.centre import Centre
from jointomics.corrections.merged import Merged
from jointomics.corrections.none import NONE
from jointomics.corrections.scaled import Scaled
from jointomics.errors import NotEstimable, count
from jointomics.meta_analysis.inverse_normal import combined_z
from jointomics.parallel.seeds import Seed
from jointomics.records import storable
from jointomics.study.outcome import Outcome
from jointomics.study.view import Part, View, fingerprint
from jointomics.survival.screen import Screen, screen_genes


@storable("meta")
@dataclass(frozen=True, eq=False)
class MetaAnalysis(Centre):
    """Genes are screened in each cohort as measured, and their statistics combined. Patients are scored centred."""

    name = "meta"
    help = "meta-analysis of each cohort's screen"
    sentence = "inverse-normal meta-analysis of each cohort's Wald statistics, with groups cut at the test median"
    colour = "#009E73"
    note = "groups cut at the test median"


JOINT_METHODS: dict[str, Correction] = {**CORRECTIONS, MetaAnalysis.name: MetaAnalysis()}
"""The ways to build a signature on several cohorts."""

DEFAULT_METHODS = ("zscore1", "zscore2", "combat", "meta")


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


def weigh_genes(correction: Correction, train: View, seed: Seed, *, stratify: bool = False) -> GeneWeights:
    """A cohort adds no evidence on a gene that it lacks."""
    merged = Merged(correction, train, seed)
    if not train.outcome.events:
        raise NotEstimable("the training patients have no event")
    notes = []
    if isinstance(correction, MetaAnalysis):
        informative = [part for part in train.parts if part.outcome and part.outcome.events]
        notes += [f"{part.name} has no event to train on" for part in train.parts if part not in informative]
        weight = _combined_statistics(informative)
        chi_squared = weight**2
    else:
        if len(train.parts) == 1 and not correction.uses_test_expression:
            screen = _screen_cohort(correction.for_one_cohort(), merged.train, train.outcome)
        else:
            strata = train.strata if stratify or correction.leaves_cohort_differences else None
            screen = _screen_where_measured(merged.train, train, strata)
        weight, chi_squared = screen.coef, screen.lr
    usable = np.flatnonzero(np.isfinite(weight))
    if not len(usable):
        raise NotEstimable("no gene has a finite estimate on the training patients")
    if len(usable) < len(weight):
        notes.append(f"{count(len(weight) - len(usable), 'gene')} without a finite estimate left out")
    return GeneWeights(merged, weight, chi_squared, usable[np.argsort(-chi_squared[usable], kind="stable")], notes)


def _combined_statistics(parts: list[Part]) -> Floats:
    """NaN for a gene without a finite estimate in a cohort that has it."""
    z = np.full((len(parts[0].gene_rows), len(parts)), np.nan)
    for number, part in enumerate(parts):
        assert part.outcome is not None
        z[:, number] = _screen_cohort(NONE, Scaled.uncorrected([part]), part.outcome).z
    lacking = ~np.column_stack([part.has for part in parts])
    return np.where((np.isfinite(z) | lacking).all(axis=1), combined_z(z), np.nan)


def _screen_cohort(correction: Correction, scaled: Scaled, outcome: Outcome) -> Screen:
    """The screen of a lone cohort, which many splits share. ``correction`` is what made ``scaled`` from it."""
    [part] = scaled.parts
    key = ("screen", correction, fingerprint(outcome.time, outcome.event))
    return part.remember(key, partial(screen_genes, scaled.block, scaled.genes, outcome))


def _screen_where_measured(scaled: Scaled, train: View, strata: Ints | None) -> Screen:
    """Genes that the same cohorts have are screened together, on the patients of those cohorts."""
    outcome = train.outcome
    if scaled.has.all():
        return screen_genes(scaled.block, scaled.genes, outcome, strata=strata)
    coef, se, lr = np.full((3, scaled.genes), np.nan)
    screen = Screen(coef, se, lr, np.zeros(scaled.genes, np.int64))
    patterns, pattern_of_gene = np.unique(scaled.has, axis=1, return_inverse=True)
    for number, cohorts in enumerate(patterns.T):
        genes, patients = np.flatnonzero(pattern_of_gene == number), cohorts[train.strata]
        if not cohorts.any():
            continue
        block = partial(_block_among, scaled.of_parts(cohorts), genes)
        found = screen_genes(block, len(genes), outcome[patients], strata=None if strata is None else strata[patients])
        screen.coef[genes], screen.se[genes], screen.lr[genes] = found.coef, found.se, found.lr
        screen.status[genes] = found.status
    return screen


def _block_among(scaled: Scaled, genes: Ints, places: slice) -> Floats:
    return scaled.block(genes[places])
