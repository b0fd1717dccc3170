"""Stouffer's inverse normal method."""

from typing import Any

import numpy as np
import pandas as pd

from jointomics.arrays import Floats
from jointomics.errors import InputError
from jointomics.study.align import finite_column, numbers
from jointomics.survival.evaluation import two_sided_p


def combined_z(z: Floats, weights: Floats | None = None) -> Floats:
    """From genes x cohorts. A gene uses the cohorts in which it is not NaN."""
    if weights is None:
        weights = np.ones(z.shape[1])
    used = np.where(np.isnan(z), 0.0, weights)
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nansum(z * used, axis=1) / np.sqrt((used**2).sum(axis=1)))


def inverse_normal(z: Any, weights: Any = None) -> pd.DataFrame:
    """Combine Wald statistics as Z = sum(w z) / sqrt(sum(w^2)), with p = 2 (1 - Phi(|Z|)).

    Parameters
    ----------
    z
        Genes x cohorts. A gene that is missing in some cohorts uses the others.
    weights
        A positive w for each cohort, such as the root of its events; equal by default.

    Returns
    -------
    DataFrame
        By gene, in the order given: ``cohorts`` (how many were used), ``z`` and ``p``.
    """
    table = z if isinstance(z, pd.DataFrame) else pd.DataFrame(np.atleast_2d(z))
    values = numbers(table, "z")
    if weights is not None:
        weights = finite_column(weights, table.columns, table.shape[1], "weights")
        if (weights <= 0).any():
            raise InputError("Every cohort's weight must be above 0.")
    combined = combined_z(values, weights)
    columns = {"cohorts": (~np.isnan(values)).sum(axis=1), "z": combined, "p": two_sided_p(combined)}
    return pd.DataFrame(columns, index=table.index)
