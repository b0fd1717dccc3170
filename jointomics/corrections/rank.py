"""Ranks within each sample, so that a patient's values depend on nobody else."""

from collections.abc import Sequence

import numpy as np

from jointomics.arrays import Floats, Ints, read_only
from jointomics.corrections.merged import MergeMethod
from jointomics.corrections.scaled import Samples, Scaling
from jointomics.errors import NotEstimable
from jointomics.parallel.compiled import kernel
from jointomics.parallel.threads import in_blocks
from jointomics.study.view import Part

SAMPLES_AT_ONCE = 32


class Rank(MergeMethod):
    """(Mid-rank - 0.5) / genes - 0.5, which lies between -0.5 and 0.5 for any number of genes."""

    name = "rank"
    leaves_cohort_differences = True
    fewest_samples = 1

    def learn(self, parts: Sequence[Part]) -> list[Scaling]:
        genes = len(parts[0].gene_rows)
        if genes < 2:
            raise NotEstimable("ranks need at least 2 genes")
        return [Scaling(np.ones(genes), np.zeros(genes), _ranked) for _ in parts]


def _ranked(part: Part) -> Samples:
    genes, n = len(part.gene_rows), len(part)
    ranks = np.empty((genes, n), np.float32)  # exact for mid-ranks up to 8 million

    def rank(samples: slice) -> None:
        values = np.ascontiguousarray(part.matrix.values[np.ix_(part.gene_rows, part.rows[samples])].T)
        ranks[:, samples] = _mid_ranks(values, values.argsort(axis=1)).T

    in_blocks(rank, n, SAMPLES_AT_ONCE)
    centre, factor = np.full(n, (genes + 1) / 2), np.full(n, 1 / genes)
    return Samples(read_only(ranks), np.arange(genes), np.arange(n), centre, factor)  # type: ignore[arg-type]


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
