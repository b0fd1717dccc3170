"""Z-scores and ranks of a DataFrame."""

from typing import Any

import pandas as pd

from jointomics.corrections.base import Correction
from jointomics.corrections.batches import Batches
from jointomics.corrections.rank import Rank
from jointomics.corrections.zscore import ZscoreWithinCohorts
from jointomics.errors import InputError, NotEstimable
from jointomics.study.align import require_finite


def zscore(expression: Any, batch: Any = None) -> pd.DataFrame:
    """Standardise each sample across genes, then each gene across samples.

    A gene that is constant within a batch is returned unchanged there and named in a ``DataWarning``, and affects
    no other gene.

    Parameters
    ----------
    expression
        Samples x genes, as a DataFrame, an array or an AnnData.
    batch
        A label for each sample. With it, each batch is standardised on its own, which is the method ``zscore1``.
        Without it, all samples are standardised together, which is ``zscore2``.

    Returns
    -------
    DataFrame
        Samples x genes.
    """
    batches = Batches.read(expression, batch)
    batches.require_two_samples(list(batches.columns))
    return _corrected(batches, ZscoreWithinCohorts())


def rank_within_samples(expression: Any) -> pd.DataFrame:
    """Each gene's mid-rank within its sample, from -0.5 to 0.5.

    Parameters
    ----------
    expression
        Samples x genes, as a DataFrame, an array or an AnnData.

    Returns
    -------
    DataFrame
        Samples x genes.
    """
    return _corrected(Batches.read(expression, None), Rank())


def _corrected(batches: Batches, correction: Correction) -> pd.DataFrame:
    if not batches.complete:
        require_finite(batches.values, batches.genes, "expression")
    try:
        return correction.correct_together(batches)
    except NotEstimable as error:
        raise InputError(f"Cannot correct the matrix: {error}.") from error
