"""Ranks within each sample, so that a patient's values depend on nobody else."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from jointomics.arrays import Floats, Ints, read_only
from jointomics.corrections.scale_and_shift import ScaleAndShift
from jointomics.corrections.scaled import Samples, Scaling
from jointomics.errors import NotEstimable
from jointomics.parallel.compiled import kernel
from jointomics.parallel.threads import in_blocks
from jointomics.records import storable
from jointomics.study.view import LACKING, Part

SAMPLES_AT_ONCE = 32


@storable("rank")
@dataclass(frozen=True, eq=False)
class Rank(ScaleAndShift):
    """(Mid-rank - 0.5) / genes - 0.5, which lies between -0.5 and 0.5 for any number of genes."""

    name = "rank"
    help = "ranks within each sample"
    sentence = "ranks within each sample"
    colour = "#CC79A7"
    leaves_cohort_differences = True
    fewest_samples = 1
    per_sample = True

    def learn(self, parts: Sequence[Part]) -> list[Scaling]:
        genes = len(parts[0].gene_rows)
        if genes < 2:
            raise NotEstimable("ranks need at least 2 genes")
        return [Scaling(np.ones(genes), np.zeros(genes), RankedSamples()) for _ in parts]


@storable("ranked samples")
@dataclass(frozen=True)
class RankedSamples:
    """A sample is ranked over the genes that it has."""

    def __call__(self, part: Part) -> Samples:
        measured = part.gene_rows[part.has]
        genes, samples = max(len(measured), 1), len(part)
        ranks = np.zeros((genes, samples), np.float32)  # exact for mid-ranks up to 8 million

        def rank(block: slice) -> None:
            values = np.ascontiguousarray(part.matrix.values[np.ix_(measured, part.rows[block])].T)
            ranks[: len(measured), block] = _mid_ranks(values, values.argsort(axis=1)).T

        in_blocks(rank, samples, SAMPLES_AT_ONCE)
        rows = np.where(part.has, part.has.cumsum() - 1, LACKING)
        centre, factor = np.full(samples, (genes + 1) / 2), np.full(samples, 1 / genes)
        return Samples(read_only(ranks), rows, np.arange(samples), centre, factor)  # type: ignore[arg-type]


@kernel
def _mid_ranks(values: Floats, orders: Ints) -> Floats:
    """Ranks from 1 along each row, given each row's argsort. scipy.stats takes longer to import than this runs."""
    ranks = np.empty(values.shape)
    for sample in range(len(values)):
        row, order, start = values[sample], orders[sample], 0
        for place in range(len(order)):
            if place == len(order) - 1 or row[order[place + 1]] != row[order[place]]:
                for tied in range(start, place + 1):
                    ranks[sample, order[tied]] = (start + place) / 2 + 1
                start = place + 1
    return ranks
