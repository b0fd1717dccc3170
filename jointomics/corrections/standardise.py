"""Corrections on a DataFrame."""

from typing import Any

import numpy as np
import pandas as pd

from jointomics.corrections.base import Correction
from jointomics.corrections.batches import Batches
from jointomics.corrections.merged import Merged
from jointomics.corrections.rank import Rank
from jointomics.corrections.scaled import measured_moments
from jointomics.corrections.zscore import ZscoreWithinCohorts
from jointomics.errors import InputError, NotEstimable
from jointomics.parallel.threads import in_blocks
from jointomics.study.matrix import Matrix
from jointomics.study.view import Part, View

CACHED_VALUES = 1 << 16


def zscore(expression: Any, batch: Any = None) -> pd.DataFrame:
    """Standardise each sample across genes, then each gene across samples.

    ``expression`` is samples x genes. With ``batch``, this is done within each batch, which is the
    method ``zscore1``; without, over all samples, which is ``zscore2``. A gene that is constant within
    a batch is returned unchanged there and named in a ``DataWarning``, and affects no other gene.
    """
    batches = Batches.read(expression, batch)
    batches.require_two_samples(list(batches.columns))
    return correct_batches(batches, ZscoreWithinCohorts())


def rank_within_samples(expression: Any) -> pd.DataFrame:
    """Each gene's mid-rank within its sample, from -0.5 to 0.5. ``expression`` is samples x genes."""
    return correct_batches(Batches.read(expression, None), Rank())


def correct_batches(batches: Batches, correction: Correction) -> pd.DataFrame:
    """Apply any correction. Where it levels a constant gene, the measured values are put back."""
    matrix = Matrix(batches.values, batches.frame.columns, batches.frame.index)
    genes = np.arange(len(matrix.genes))
    parts = [Part(str(label), matrix, columns, genes) for label, columns in batches.columns.items()]
    try:
        merged = Merged(correction, View(tuple(parts), matrix.genes))
        scaled = merged.train
    except NotEstimable as error:
        raise InputError(f"Cannot correct the matrix: {error}.") from error
    place = np.concatenate([part.rows for part in parts]).argsort()
    corrected = np.empty((scaled.genes, scaled.patients))

    def fill(block: slice) -> None:
        scaled.block(block).take(place, axis=1, out=corrected[block], mode="clip")

    in_blocks(fill, scaled.genes, 1 + CACHED_VALUES // len(place))
    unchanged = np.zeros(len(genes), bool)
    for part, scaling in zip(parts, scaled.scalings, strict=True):
        if not scaling.scale.all():
            constant = (scaling.scale == 0) & (measured_moments(part).squares == 0)
            corrected[np.ix_(constant, part.rows)] = matrix.values[np.ix_(constant, part.rows)]
            unchanged |= constant
    batches.warn_unchanged(unchanged)
    return pd.DataFrame(corrected.T, batches.frame.index, merged.features, copy=False)
