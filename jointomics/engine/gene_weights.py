"""Each gene's weight and rank on the training cohorts: after merging them, or by meta-analysis."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from scipy.special import chdtrc

from jointomics.arrays import Bools, Floats, Ints
from jointomics.corrections.base import Correction
from jointomics.corrections.catalogue import CORRECTIONS
from jointomics.corrections.centre import Centre
from jointomics.corrections.merged import Merged
from jointomics.corrections.none import NONE
from jointomics.corrections.scaled import Scaled
from jointomics.engine.first_pass import first_passes
from jointomics.errors import NotEstimable, count
from jointomics.meta_analysis.inverse_normal import combined_z
from jointomics.records import storable
from jointomics.study.view import Part, View, fingerprint
from jointomics.survival._screen_kernel import LANES
from jointomics.survival.screen import Screen, screen_genes

MANY_EVENTS = 400
MANY_GENES = 2_000
"""From both of these on, the first pass is close enough to rule genes out, and saves time worth having."""
FEWEST_EVENTS_FOR_META = 5
"""With fewer, many genes order a cohort's events perfectly, and are lost to all cohorts for want of an estimate."""
FAR_OUT = 8
"""In standard deviations. A gene with such a value needs its whole Cox model."""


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
class Wanted:
    """The genes whose estimates will be used: the ``top`` ones of the ``pool``, and those ``listed``."""

    top: int
    pool: Ints
    listed: Ints

    @property
    def shortlist_size(self) -> int:
        """A quarter more than ``top``, and as many more as the screen fits at no further cost."""
        return LANES * -(-(self.top + self.top // 4) // LANES)

    def shortlist(self, z: Floats) -> Ints:
        return np.union1d(_highest(np.abs(z), self.pool, self.shortlist_size), self.listed)


def _highest(values: Floats, pool: Ints, size: int) -> Ints:
    """Up to ``size`` of the pool's genes that have a value: highest first, ties by name."""
    pool = pool[~np.isnan(values[pool])]
    if len(pool) > size > 0:  # sorting them all would take longer than their first pass
        pool = pool[values[pool] >= np.partition(values[pool], -size)[-size]]
    return np.asarray(pool[np.argsort(-values[pool], kind="stable")][:size])


@dataclass(frozen=True, eq=False)
class GeneWeights:
    """By gene. ``weight`` and ``chi_squared`` are NaN without a finite estimate, and may be so unless wanted.

    ``null_weight`` is for comparing with random genes, and so covers every gene that has an estimate.
    """

    weight: Floats
    chi_squared: Floats
    null_weight: Floats

    def strongest(self, pool: Ints, size: int) -> Ints:
        return _highest(self.chi_squared, pool, size)

    def p(self, genes: Ints) -> Floats:
        return np.asarray(chdtrc(1, self.chi_squared[genes]))

    @property
    def notes(self) -> list[str]:
        lost = int(np.isnan(self.null_weight).sum())
        return [f"{count(lost, 'gene')} without a finite estimate left out"] if lost else []


def weigher_of(merged: Merged, train: View, *, stratify: bool) -> Weigher:
    if not train.outcome.events:
        raise NotEstimable("the training patients have no event")
    if isinstance(merged.correction, MetaAnalysis):
        return _MetaWeigher(merged, train, stratify=True)
    return Weigher(merged, train, stratify or merged.correction.leaves_cohort_differences)


@dataclass(frozen=True, eq=False)
class Weigher:
    """Screens the merged cohorts. A cohort adds no evidence on a gene that it lacks."""

    merged: Merged
    train: View
    stratify: bool

    @property
    def notes(self) -> list[str]:
        return []

    def every_gene(self) -> GeneWeights:
        scaled, correction = self.merged.train, self.merged.correction
        if len(self.train.parts) == 1 and not correction.uses_test_expression:
            screen = _screen_cohort(correction.for_one_cohort(), scaled, self.train.parts[0])
        else:
            screen = _screen(scaled, self.train, np.arange(scaled.genes), None, self.stratify)
        return GeneWeights(screen.coef, screen.lr, screen.coef)

    def _is_large(self, wanted: Wanted) -> bool:
        return self.merged.train.genes >= max(MANY_GENES, 10 * wanted.top) and self.train.outcome.events >= MANY_EVENTS

    def on_everyone(self, wanted: Wanted) -> GeneWeights:
        """The top genes and weights of ``every_gene``. In a large study, no others are fitted than might be those."""
        scaled = self.merged.train
        if not self._is_large(wanted):
            return self.every_gene()
        [first] = first_passes(scaled, self.train, None, stratify=self.stratify)
        ceiling = first.ceiling(np.asarray(~scaled.has.all(axis=0)))
        fitted = wanted.shortlist(first.z)
        found = self._weigh(fitted, None)
        if wanted.top:
            leaders = found.strongest(wanted.pool, wanted.top)
            to_beat = found.chi_squared[leaders[-1]] if len(leaders) == wanted.top else 0.0
            contenders = np.setdiff1d(wanted.pool[ceiling[wanted.pool] >= to_beat], fitted)
            more = self._weigh(contenders, None)
            found.weight[contenders] = more.weight[contenders]
            found.chi_squared[contenders] = more.chi_squared[contenders]
            fitted = np.append(fitted, contenders)
        if (found.chi_squared > ceiling).any():  # the margins do not hold for these data
            return self.every_gene()
        null_weight = first.weight.copy()
        null_weight[fitted[np.isnan(found.weight[fitted])]] = np.nan
        return replace(found, null_weight=null_weight)

    def without_each(self, folds: Ints, wanted: Wanted) -> list[GeneWeights]:
        """For each fold in order, the estimates of a shortlist among the patients outside it."""
        if wanted.top and len(wanted.pool) > 2 * wanted.shortlist_size:
            return self._by_shortlist(folds, wanted)
        genes = np.union1d(wanted.pool, wanted.listed) if wanted.top else wanted.listed
        return [self._weigh(genes, folds != fold) for fold in np.unique(folds)]

    def _by_shortlist(self, folds: Ints, wanted: Wanted) -> list[GeneWeights]:
        found = []
        passes = first_passes(self.merged.train, self.train, folds, stratify=self.stratify)
        for fold, first in zip(np.unique(folds), passes, strict=True):
            genes, kept = wanted.shortlist(first.z), folds != fold
            outlying = first.reach[genes] ** 2 * self.train.outcome[kept].events > FAR_OUT**2 * first.information[genes]
            if self._is_large(wanted) and not outlying.any():  # then the first step is near enough for an inner fit
                found.append(GeneWeights(first.weight, first.z**2, first.weight))
            else:
                found.append(self._weigh(genes, kept))
        return found

    def _weigh(self, genes: Ints, kept: Bools | None) -> GeneWeights:
        weight, chi_squared = np.full((2, self.merged.train.genes), np.nan)
        if len(genes):
            screen = _screen(self.merged.train, self.train, genes, kept, self.stratify)
            weight[genes], chi_squared[genes] = screen.coef, screen.lr
        return GeneWeights(weight, chi_squared, weight)


class _MetaWeigher(Weigher):
    """Screens each cohort alone. Splits share the screens of whole cohorts, and so do folds."""

    @property
    def notes(self) -> list[str]:
        notes = []
        for part, has_say in zip(self.train.parts, _cohorts_with_a_say(self.train), strict=True):
            if not _events(part):
                notes.append(f"{part.name} has no event to train on")
            elif not has_say:
                notes.append(f"{part.name} has too few events to be screened on its own")
        return notes

    @cached_property
    def _whole_cohorts(self) -> tuple[Floats, Bools]:
        return _cohort_statistics(self.train, None)

    def every_gene(self) -> GeneWeights:
        return _combined(*self._whole_cohorts)

    def on_everyone(self, wanted: Wanted) -> GeneWeights:
        return self.every_gene()

    def without_each(self, folds: Ints, wanted: Wanted) -> list[GeneWeights]:
        splits_a_cohort = ((np.diff(folds) != 0) & (np.diff(self.train.strata) == 0)).any()
        if splits_a_cohort:
            return super().without_each(folds, wanted)
        z, counted = self._whole_cohorts
        fold_of_cohort = folds[np.flatnonzero(np.diff(self.train.strata, prepend=-1))]
        return [_combined(z[fold_of_cohort != fold], counted[fold_of_cohort != fold]) for fold in np.unique(folds)]

    def _by_shortlist(self, folds: Ints, wanted: Wanted) -> list[GeneWeights]:
        numbers = np.unique(folds)
        z = np.full((len(numbers), len(self.train.genes), len(self.train.parts)), np.nan)
        for number in np.flatnonzero(_cohorts_with_a_say(self.train)):
            part = self.train.parts[number]
            part_folds, alone = folds[self.train.strata == number], self.train.of_cohorts([part.name])
            passes = first_passes(Scaled.uncorrected([part]), alone, part_folds, stratify=True)
            z[np.searchsorted(numbers, np.unique(part_folds)), :, number] = [first.z for first in passes]
        shortlists = [wanted.shortlist(combined_z(by_cohort)) for by_cohort in z]
        return [self._weigh(genes, folds != fold) for fold, genes in zip(numbers, shortlists, strict=True)]

    def _weigh(self, genes: Ints, kept: Bools | None) -> GeneWeights:
        return _combined(*_cohort_statistics(self.train if kept is None else self.train.subset(kept), genes))


def _events(part: Part) -> int:
    return 0 if part.outcome is None else part.outcome.events


def _cohorts_with_a_say(train: View) -> Bools:
    """Those with enough events or, where none has, those with any."""
    events = np.array([_events(part) for part in train.parts])
    enough = events >= FEWEST_EVENTS_FOR_META
    return enough if enough.any() else events > 0


def _cohort_statistics(train: View, genes: Ints | None) -> tuple[Floats, Bools]:
    """Cohorts x genes: the Wald statistics of these genes or of all, and where one is due. Elsewhere they are 0."""
    counted = np.array([part.has for part in train.parts]) & _cohorts_with_a_say(train)[:, None]
    z = np.full(counted.shape, np.nan)
    for number, part in enumerate(train.parts):
        measured = Scaled.uncorrected([part])
        if genes is None:
            z[number] = _screen_cohort(NONE, measured, part).z
        elif len(genes):
            z[number, genes] = _screen(measured, train.of_cohorts([part.name]), genes, None, False).z
    z[~counted] = 0.0
    return z, counted


def _combined(z: Floats, counted: Bools) -> GeneWeights:
    """Stouffer's sum. It is NaN for a gene without a finite estimate in a cohort that has it."""
    with np.errstate(invalid="ignore"):
        weight = z.sum(axis=0) / np.sqrt(counted.sum(axis=0))
    return GeneWeights(weight, weight**2, weight)


def _screen_cohort(correction: Correction, scaled: Scaled, part: Part) -> Screen:
    """The screen of a lone cohort, which many splits share. ``correction`` is what made ``scaled`` from it."""
    assert part.outcome is not None
    key = ("screen", correction, fingerprint(part.outcome.time, part.outcome.event))
    return part.remember(key, partial(screen_genes, scaled.block, scaled.genes, part.outcome))


def _screen(scaled: Scaled, train: View, genes: Ints, kept: Bools | None, stratify: bool) -> Screen:
    """Of some genes, among the ``kept`` patients or all."""
    patients = None if kept is None else np.flatnonzero(kept)
    return screen_genes(
        lambda places: scaled.block(genes[places]),
        len(genes),
        train.outcome,
        patients=patients,
        strata=train.strata if stratify else None,
        measured=(scaled.has[:, genes], train.strata),
    )
