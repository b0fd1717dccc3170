"""A score for each gene set in each patient: the mean of the set's standardised genes."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from jointomics.arrays import Floats, Ints

FEWEST_GENES = 5


def set_scores(values: Floats, sets: Sequence[Ints], fewest: int = FEWEST_GENES) -> tuple[Floats, Ints]:
    """Sets x samples, NaN for a set with too few genes; and the number of genes that each set had.

    ``values`` is genes x samples. Each set lists its rows there, and -1 for a gene that is absent. A gene that does
    not vary counts as absent too.
    """
    samples = values.shape[1]
    shifted = values - values[:, :1]  # exactly 0 for a gene that does not vary, and too small to lose digits below
    squares = np.einsum("gs,gs->g", shifted, shifted) - np.einsum("gs->g", shifted) ** 2 / samples
    rows = np.concatenate(sets)
    set_of_row = np.repeat(np.arange(len(sets)), [len(members) for members in sets])
    usable = (rows >= 0) & (squares[rows] > 0)
    rows, set_of_row = rows[usable], set_of_row[usable]
    found = np.bincount(set_of_row, minlength=len(sets))
    weights = np.sqrt((samples - 1) / squares[rows]) / found[set_of_row]
    averaging = sparse.csr_array((weights, rows, np.append(0, np.cumsum(found))), (len(sets), len(values)))
    averaging.sort_indices()  # so that the order of a set's genes does not change the rounding
    scores = np.asarray(averaging @ shifted)
    scores -= scores.mean(axis=1, keepdims=True)
    scores[found < fewest] = np.nan
    return scores, found
