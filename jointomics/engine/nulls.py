"""Random signatures: what any genes achieve with their training weights."""

import numpy as np
from numpy.typing import NDArray

from jointomics.arrays import Ints
from jointomics.parallel.compiled import kernel
from jointomics.parallel.seeds import Seed

# Knuth's 64-bit linear congruential generator, whose upper bits are used.
MULTIPLIER, INCREMENT, HALF = np.uint64(6364136223846793005), np.uint64(1442695040888963407), np.uint64(32)


def draw_gene_sets(usable: Ints, genes: int, size: int, draws: int, seed: Seed) -> Ints:
    """Draws x size, each row a sample without replacement from ``usable``, which are positions among ``genes``.

    A row is the first usable genes of an endless random list. So it holds the same genes in every split, as far as
    the split has them: a lucky list is lucky in every cohort, and a test over cohorts must allow for that.
    """
    if size > len(usable):
        raise ValueError(f"Cannot draw {size} of {len(usable)} genes.")
    last_drawn_in = np.full(genes, draws)
    last_drawn_in[usable] = -1
    drawn = np.empty((draws, size), np.int64)
    _draw(seed.child("nulls").generator().integers(2**64, size=draws, dtype=np.uint64), last_drawn_in, drawn)
    return drawn


@kernel
def _draw(states: NDArray[np.uint64], last_drawn_in: Ints, drawn: Ints) -> None:
    for row in range(len(drawn)):
        state, found = states[row], 0
        while found < drawn.shape[1]:
            state = state * MULTIPLIER + INCREMENT
            gene = (state >> HALF) * np.uint64(len(last_drawn_in)) >> HALF
            if last_drawn_in[gene] < row:
                last_drawn_in[gene] = row
                drawn[row, found] = gene
                found += 1
