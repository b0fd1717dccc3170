"""Missing expression values from the nearest genes (Troyanskaya 2001), as in R's impute.knn."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from jointomics.arrays import Bools, Floats
from jointomics.errors import DataWarning, InputError, count, some, whole_number
from jointomics.parallel.threads import in_blocks
from jointomics.study.align import as_frame, numbers

NEIGHBOURS = 10
MOST_MISSING_IN_GENE = 0.5
MOST_MISSING_IN_SAMPLE = 0.8

_TARGETS = 256
_TILE = 512


def impute_knn(expression: Any, *, k: int = NEIGHBOURS) -> pd.DataFrame:
    """Fill each missing value with the mean of the ``k`` nearest genes in that sample.

    Distance is the mean squared difference over the samples that both genes have, and ties go to the first
    gene by name. Where all the neighbours lack the sample too, its mean over all genes is used. This is
    ``impute.knn`` with an exact search, which R makes only up to ``maxp`` genes.

    Parameters
    ----------
    expression
        Samples x genes on a log scale, with NaN for missing values.
    k
        The number of neighbours.

    Returns
    -------
    pandas.DataFrame
        Samples x genes in the order given. Genes missing in over half of the samples are left out, with a
        ``DataWarning``.

    Examples
    --------
    >>> import pandas as pd
    >>> import jointomics as jo
    >>> expression = pd.DataFrame({"A": [1.0, None, 3.0], "B": [1.0, 2.0, 3.0], "C": [9.0, 7.0, 8.0]})
    >>> jo.impute_knn(expression, k=1)["A"].tolist()
    [1.0, 2.0, 3.0]
    """
    k = whole_number("k", k, 1, 1000)
    frame = as_frame(expression)
    values = numbers(frame, "expression").T
    infinite = np.isinf(values).any(axis=1)
    if infinite.any():
        raise InputError(f"expression is infinite in the genes {some(frame.columns[infinite])}. Use NaN if missing.")
    sparse, empty = too_sparse(np.isnan(values))
    if sparse.all():
        raise InputError("Every gene is missing in over half of the samples, which is too much to impute.")
    if empty.any():
        raise InputError(f"The samples {some(frame.index[empty])} lack over 80% of the genes. Leave them out.")
    if sparse.any():
        warnings.warn(sparse_note(frame.columns[sparse]), DataWarning, stacklevel=2)
    genes = frame.columns[~sparse]
    gene_order, sample_order = (np.argsort(names.map(str), kind="stable") for names in (genes, frame.index))
    ordered = np.ascontiguousarray(values[np.ix_(np.flatnonzero(~sparse)[gene_order], sample_order)])
    fill_from_neighbours(ordered, k)
    filled = ordered[np.ix_(np.argsort(gene_order), np.argsort(sample_order))]
    return pd.DataFrame(filled.T, frame.index, genes, copy=False)


def too_sparse(missing: Bools) -> tuple[Bools, Bools]:
    """The genes (rows), and then the samples, that have too few values to be imputed."""
    genes = missing.sum(axis=1) > MOST_MISSING_IN_GENE * missing.shape[1]
    return genes, missing[~genes].sum(axis=0) > MOST_MISSING_IN_SAMPLE * np.count_nonzero(~genes)


def sparse_note(genes: pd.Index) -> str:
    return f"{count(len(genes), 'gene')} missing in over half of the samples left out: {some(genes)}."


def fill_from_neighbours(values: Floats, k: int = NEIGHBOURS) -> None:
    """Impute a C-ordered genes x samples array in place."""
    gap_genes, gaps = np.divmod(np.flatnonzero(np.isnan(values)), values.shape[1])
    if not len(gaps):
        return
    from jointomics.preprocess._neighbour_kernel import neighbour_means, offer_tile

    genes, samples = values.shape
    tiles = [slice(start, start + _TILE) for start in range(0, genes, _TILE)]
    means = sum(np.nansum(values[tile], axis=0) for tile in tiles) / (genes - np.bincount(gaps, minlength=samples))
    centred = np.empty((samples, genes), np.float32)
    for tile in tiles:
        centred[:, tile] = (values[tile] - means).T
    centred[gaps, gap_genes] = 0
    norms = np.einsum("ij,ij->j", centred, centred)
    gap_starts = np.searchsorted(gap_genes, np.arange(genes + 1))
    incomplete = np.flatnonzero(np.diff(gap_starts))
    fills = means[gaps]

    def fill(block: slice) -> None:
        targets = incomplete[block]
        profiles = centred[:, targets]
        terms = np.ascontiguousarray(np.hstack([profiles * profiles, np.isnan(values[targets]).T]), np.float32)
        distances, neighbours = np.full((len(targets), k), np.inf), np.full((len(targets), k), -1)
        for tile in tiles:
            products = profiles.T @ centred[:, tile]
            offer_tile(
                values, centred, norms, gap_starts, gaps, targets, terms, tile.start, products, distances, neighbours
            )
        neighbour_means(values, gap_starts, gaps, targets, neighbours, fills)

    in_blocks(fill, len(incomplete), _TARGETS)
    values[gap_genes, gaps] = fills
