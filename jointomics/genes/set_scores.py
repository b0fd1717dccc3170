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
    rows = np.concatenate(sets)
    set_of_row = np.repeat(np.arange(len(sets)), [len(members) for members in sets])
    varies = np.append(np.ptp(values, axis=1) > 0, False)
    rows, set_of_row = rows[varies[rows]], set_of_row[varies[rows]]
    found = np.bincount(set_of_row, minlength=len(sets))
    used = np.bincount(rows, minlength=len(values)) > 0
    columns = (np.cumsum(used) - 1)[rows]
    standardised = values[used]
    if used.any():
        standardised -= standardised.mean(axis=1, keepdims=True)
        standardised /= np.sqrt(np.einsum("gs,gs->g", standardised, standardised) / (values.shape[1] - 1))[:, None]
    starts = np.append(0, np.cumsum(found))
    averaging = sparse.csr_array((1 / found[set_of_row], columns, starts), (len(sets), len(standardised)))
    averaging.sort_indices()  # so that the order of a set's genes does not change the rounding
    scores = np.asarray(averaging @ standardised)
    scores[found < fewest] = np.nan
    return scores, found
