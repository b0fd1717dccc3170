"""Random signatures: what any genes achieve with their training weights."""

import numpy as np

from jointomics.arrays import Floats, Ints
from jointomics.parallel.compiled import kernel
from jointomics.parallel.seeds import Seed


def draw_gene_sets(usable: Ints, size: int, draws: int, seed: Seed) -> Ints:
    """Draws x size, each row a sample of ``usable`` without replacement."""
    return _shuffle_fronts(np.sort(usable), seed.child("nulls").generator().random((draws, size)))


@kernel
def _shuffle_fronts(pool: Ints, uniform: Floats) -> Ints:
    """A partial Fisher-Yates shuffle for each row, whose cost does not depend on the size of the pool."""
    drawn = np.empty(uniform.shape, np.int64)
    for row in range(len(uniform)):
        for place in range(uniform.shape[1]):
            other = place + int(uniform[row, place] * (len(pool) - place))
            pool[place], pool[other] = pool[other], pool[place]
            drawn[row, place] = pool[place]
    return drawn
