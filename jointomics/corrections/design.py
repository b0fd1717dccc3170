"""Covariates to protect, as the columns of a model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from jointomics.arrays import Bools, Floats
from jointomics.corrections.batches import Batches
from jointomics.errors import InputError, some
from jointomics.study.align import numbers


@dataclass(frozen=True, eq=False)
class Design:
    """A column of numbers has a linear effect, and any other an indicator for each category but the first.

    ``categories`` has None for a column of numbers. Of the model's columns, those that vary are standardised.
    """

    categories: Mapping[Any, Sequence[Any] | None]
    varies: Bools
    centre: Floats
    spread: Floats

    @staticmethod
    def learn(batches: Batches) -> Design | None:
        """None without covariates. Refuses a covariate whose effect cannot be told from that of the batch."""
        if batches.covariates is None:
            return None
        categories: dict[Any, Sequence[Any] | None] = {}
        for name, column in batches.covariates.items():
            categories[name] = None if pd.api.types.is_numeric_dtype(column) else sorted(set(column), key=str)
        columns, names = _columns(batches.covariates, categories)
        varies = np.ptp(columns, axis=0) > 0
        design = Design(categories, varies, columns[:, varies].mean(axis=0), columns[:, varies].std(axis=0))
        within = centred_within_batches(model_matrix(design, batches), batches)
        for number, name in enumerate(np.array(names, dtype=object)[varies], start=1):
            if np.linalg.matrix_rank(within[:, :number], tol=1e-7) < number:
                others = "" if name == names[0] else " and the other covariates"
                raise InputError(
                    f"The covariate {name!r} cannot be told from the batch{others}, so its effect cannot be "
                    "protected. Leave it out."
                )
        return design


def model_matrix(design: Design | None, batches: Batches) -> Floats:
    """Samples x columns. It has no column where nothing is protected."""
    if (design is None) != (batches.covariates is None):
        raise InputError("Pass covariates to both fit and transform, or to neither.")
    if design is None or batches.covariates is None:
        return np.empty((len(batches.samples), 0))
    columns = _columns(batches.covariates, design.categories)[0]
    return np.asarray((columns[:, design.varies] - design.centre) / design.spread)


def centred_within_batches(matrix: Floats, batches: Batches) -> Floats:
    centred = matrix.copy()
    for samples in batches.columns.values():
        centred[samples] -= matrix[samples].mean(axis=0)
    return centred


def _columns(table: pd.DataFrame, categories: Mapping[Any, Sequence[Any] | None]) -> tuple[Floats, list[Any]]:
    """Samples x columns, and the covariate to which each column belongs."""
    columns, names = [], []
    for name, levels in categories.items():
        if name not in table.columns:
            raise InputError(f"The covariates lack {name!r}, which the fit protected.")
        values = table[name]
        if values.isna().any() or values.isin([np.inf, -np.inf]).any():
            raise InputError(f"The covariate {name!r} has missing values. Fill them, or leave it out.")
        if levels is None:
            columns.append(numbers(values, f"The covariate {name!r}"))
            names.append(name)
            continue
        unseen = set(values) - set(levels)
        if unseen:
            raise InputError(f"The covariate {name!r} has values that the fit never saw: {some(unseen)}.")
        for level in levels[1:]:
            columns.append((values == level).to_numpy(np.float64))
            names.append(name)
    return np.array(columns).reshape(len(columns), len(table)).T, names
