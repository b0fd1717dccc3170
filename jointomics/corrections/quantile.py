"""Each gene's distribution in a cohort, mapped onto its distribution in the training cohorts.

This undoes any distortion that keeps the order of a gene's values, such as the floor and ceiling of an array
against RNA-seq. A distribution is held as *knots*: the means of equal slices of the sorted values.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from jointomics.arrays import Floats
from jointomics.corrections.base import Correction, FittedCorrection, reference_position
from jointomics.corrections.batches import Batches
from jointomics.corrections.scaled import BLOCK_VALUES, Scaled, with_values
from jointomics.parallel.compiled import kernel
from jointomics.parallel.seeds import Seed
from jointomics.parallel.threads import in_blocks
from jointomics.records import storable
from jointomics.study.view import Part, View

MOST_KNOTS = 20
FEWEST_PATIENTS_IN_A_KNOT = 3
"""A model may be handed on, so no knot of it may be one patient's value."""


@storable("quantile")
@dataclass(frozen=True, eq=False)
class Quantile(Correction):
    """The target is the ``reference`` cohort, or else the mean of the cohorts' quantiles, weighted by their sizes."""

    reference: str | None = None

    name = "quantile"
    help = "each gene's distribution mapped onto the training one, for RNA-seq against arrays"
    sentence = "mapping each gene's quantiles in each cohort onto those of the training cohorts"
    colour = "#882255"
    compares_batches = True
    fewest_samples = 2 * FEWEST_PATIENTS_IN_A_KNOT
    slow = True

    def fit(self, train: View, seed: Seed) -> FittedQuantiles:
        parts = [part for part in train.sorted_by_name().parts if part.has.any()]
        self.require_size(parts)
        knots = {part.name: _knots(part) for part in parts}
        reference = reference_position(self.reference, parts)
        return FittedQuantiles(_target(list(knots.values()), [len(part) for part in parts], reference), knots)

    def correct_together(self, batches: Batches, progress: bool = False) -> pd.DataFrame:
        """Nothing is stored here, so every value is a knot, and the mapping is exact."""
        batches.require_two_samples(list(batches.columns))
        reference = batches.position(self.reference)
        corrected = np.empty(batches.values.shape)

        def correct(genes: slice) -> None:
            by_batch = [batches.values[genes].take(columns, axis=1) for columns in batches.columns.values()]
            knots = [np.sort(values, axis=1) for values in by_batch]
            target = _target(knots, batches.sizes, reference)
            for number, columns in enumerate(batches.columns.values()):
                if number != reference:
                    _map_quantiles(by_batch[number], knots[number], target)
                corrected[genes, columns] = by_batch[number]

        in_blocks(correct, len(corrected), 1 + BLOCK_VALUES // (16 * len(batches.samples)))
        return batches.result(corrected)


@storable("quantiles")
@dataclass(frozen=True, eq=False)
class FittedQuantiles(FittedCorrection):
    """Genes x knots of the target, and of each known cohort. A gene that was not measured has NaN."""

    target: Floats
    knots: Mapping[str, Floats]

    def __post_init__(self) -> None:
        for knots in (self.target, *self.knots.values()):
            if knots.ndim != 2 or len(knots) != len(self.target) or knots.shape[1] < 2:
                raise ValueError("its quantiles do not fit its genes")

    def including(self, view: View) -> FittedQuantiles:
        new = [part for part in view.parts if part.name not in self.knots and part.has.any()]
        Quantile().require_size(new)
        return replace(self, knots={**self.knots, **{part.name: _knots(part) for part in new}})

    def without(self, cohorts: Collection[str]) -> FittedQuantiles:
        return replace(self, knots={name: knots for name, knots in self.knots.items() if name not in cohorts})

    def apply(self, view: View) -> Scaled:
        if len(view.genes) != len(self.target):
            raise ValueError("the quantiles were learned on other genes")
        known = self.including(view)
        return Scaled.uncorrected([known._corrected(part, view.genes) for part in view.parts])

    def _corrected(self, part: Part, names: pd.Index) -> Part:
        if not part.has.any():
            return part
        knots, values = self.knots[part.name], _values(part, slice(None))

        def correct(genes: slice) -> None:
            _map_quantiles(values[genes], knots[genes], self.target[genes])

        in_blocks(correct, len(values), 1 + BLOCK_VALUES // (16 * len(part)))
        return with_values(part, values, names, part.has & ~np.isnan(values[:, 0]))


def _values(part: Part, genes: slice) -> Floats:
    return part.matrix.values[np.ix_(part.gene_rows[genes], part.rows)]


def _knots(part: Part) -> Floats:
    total = min(MOST_KNOTS, len(part) // FEWEST_PATIENTS_IN_A_KNOT)
    # Patients x knots: a patient on the border between two slices is shared between them.
    borders = np.linspace(0, len(part), total + 1)
    shares = np.diff(np.clip(borders - np.arange(len(part))[:, None], 0, 1), axis=1) * total / len(part)

    def slice_means(genes: slice) -> Floats:
        ordered = np.sort(_values(part, genes), axis=1)
        means = ordered @ shares
        # Rounding must not part the knots of tied values, such as the zeros of RNA-seq.
        lowest, highest = np.floor(borders[:-1]).astype(int), np.ceil(borders[1:]).astype(int) - 1
        return np.asarray(np.clip(means, ordered[:, lowest], ordered[:, highest]))

    knots = np.vstack(in_blocks(slice_means, len(part.gene_rows), 1 + BLOCK_VALUES // (16 * len(part))))
    knots[~part.has] = np.nan
    return knots


def _target(knots: Sequence[Floats], sizes: Sequence[int], reference: int | None) -> Floats:
    """Each gene from the cohorts that have it."""
    width = max(cohort.shape[1] for cohort in knots) if reference is None else knots[reference].shape[1]
    total, patients = np.zeros((len(knots[0]), width)), np.zeros((len(knots[0]), 1))
    for cohort, size in zip(knots, sizes, strict=True):
        total += size * np.nan_to_num(_resampled(cohort, width))
        patients += size * ~np.isnan(cohort[:, :1])
    target = total / np.where(patients > 0, patients, np.nan)
    if reference is not None:
        target = np.where(np.isnan(knots[reference]), target, knots[reference])
    return target


def _resampled(knots: Floats, width: int) -> Floats:
    """The same distributions on ``width`` knots. Knot k of K stands at the probability (k + 0.5) / K."""
    last = knots.shape[1] - 1
    places = np.clip((np.arange(width) + 0.5) * (last + 1) / width - 0.5, 0, last)
    below = np.minimum(places.astype(int), last - 1)
    return np.asarray(knots[:, below] + (places - below) * (knots[:, below + 1] - knots[:, below]))


@kernel
def _map_quantiles(values: Floats, knots: Floats, target: Floats) -> None:
    """In place, on genes x samples. Tied knots share their middle place, and values beyond the ends stop there."""
    total, width = knots.shape[1], target.shape[1]
    for gene in range(len(values)):
        ordered, onto = knots[gene], target[gene]
        for sample in range(values.shape[1]):
            value = min(max(values[gene, sample], ordered[0]), ordered[-1])
            if not np.isfinite(values[gene, sample] + ordered[0] + ordered[-1]):
                values[gene, sample] = np.nan
                continue
            below = _count_below(ordered, value, False)
            if below == 0 or ordered[below] == value:
                place = (below + _count_below(ordered, value, True) - 1) / 2
            else:
                place = below - (ordered[below] - value) / (ordered[below] - ordered[below - 1])
            place = (place + 0.5) * width / total - 0.5
            place = min(place, width - 1.0) if place > 0 else 0.0
            left = min(int(place), width - 2)
            values[gene, sample] = onto[left] + (place - left) * (onto[left + 1] - onto[left])


@kernel
def _count_below(ordered: Floats, value: float, or_equal: bool) -> int:
    """A binary search that compiles far sooner than ``np.searchsorted``."""
    low, high = 0, len(ordered)
    while low < high:
        middle = (low + high) // 2
        if ordered[middle] < value or (or_equal and ordered[middle] == value):
            low = middle + 1
        else:
            high = middle
    return low
