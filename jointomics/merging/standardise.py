"""The Z-scores and ranks, on a DataFrame."""

from typing import Any

import numpy as np
import pandas as pd

from jointomics.errors import InputError, NotEstimable
from jointomics.merging.batches import Batches
from jointomics.merging.merged import MergeMethod
from jointomics.merging.rank import Rank
from jointomics.merging.scaled import Scaled, measured_moments
from jointomics.merging.zscore import ZscoreWithinCohorts
from jointomics.study.matrix import Matrix
from jointomics.study.view import Part


def zscore(expression: Any, batch: Any = None) -> pd.DataFrame:
    """Standardise each sample across genes, then each gene across samples.

    ``expression`` is samples x genes. With ``batch``, this is done within each batch, which is the
    method ``zscore1``; without, over all samples, which is ``zscore2``. A gene that is constant within
    a batch is returned unchanged there and named in a ``DataWarning``, and affects no other gene.
    """
    batches = Batches.read(expression, batch)
    batches.require_two_samples(list(batches.columns))
    return _scale_each_batch(batches, ZscoreWithinCohorts())


def rank_within_samples(expression: Any) -> pd.DataFrame:
    """Each gene's mid-rank within its sample, from -0.5 to 0.5. ``expression`` is samples x genes."""
    return _scale_each_batch(Batches.read(expression, None), Rank())


def _scale_each_batch(batches: Batches, method: MergeMethod) -> pd.DataFrame:
    matrix = Matrix(batches.values, batches.frame.columns, batches.frame.index)
    corrected, unchanged = np.empty(matrix.values.shape), np.zeros(len(matrix.genes), bool)
    for label, columns in batches.columns.items():
        part = Part(str(label), matrix, columns, np.arange(len(matrix.genes)))
        try:
            scalings = method.learn([part])
        except NotEstimable as error:
            raise InputError(f"{str(error).capitalize()}. Pass the whole matrix, as samples x genes.") from error
        block = Scaled([part], scalings).matrix().T
        if not scalings[0].scale.all():
            constant = measured_moments(part).squares == 0
            block[constant] = matrix.values[np.ix_(constant, columns)]
            unchanged |= constant
        if len(batches.columns) == 1:
            corrected = block
        else:
            corrected[:, columns] = block
    batches.warn_unchanged(unchanged)
    return batches.result(corrected)
