"""Checks that turn what users pass in Python into arrays, joining by id wherever there are ids."""

import sys
from typing import Any

import numpy as np
import pandas as pd

from jointomics.arrays import Floats, Ints
from jointomics.errors import InputError, count, some


def is_anndata(data: object) -> bool:
    """Without importing anndata, which is optional and slow to import."""
    anndata = sys.modules.get("anndata")
    return anndata is not None and isinstance(data, anndata.AnnData)


def as_frame(expression: Any, what: str = "expression") -> pd.DataFrame:
    """Samples x genes, from a DataFrame, an array or the ``X`` of an AnnData."""
    if is_anndata(expression):
        expression = expression.to_df()
    if np.ndim(expression) != 2 or 0 in np.shape(expression):
        raise InputError(f"{what} must be a table of samples x genes, but its shape is {np.shape(expression)}.")
    return expression if isinstance(expression, pd.DataFrame) else pd.DataFrame(np.asarray(expression))


def numbers(values: Any, what: str) -> Floats:
    """Floats with NaN for missing values, without a copy where possible."""
    try:
        if isinstance(values, pd.DataFrame | pd.Series):
            array = values.to_numpy()
            if array.dtype == object:
                array = values.to_numpy(na_value=np.nan)
        else:
            array = np.asarray(values)
        if array.dtype.kind in "mM":
            raise TypeError("it holds dates or time spans")
        return np.asarray(array, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} must hold numbers only: {error}.") from error


def require_finite(values: Floats, genes: pd.Index, what: str) -> None:
    """``values`` is genes x samples."""
    if np.isfinite(values.sum()):
        return
    faulty = genes[~np.isfinite(values).all(axis=1)]
    if len(faulty):
        raise InputError(
            f"{what} has missing or infinite values in {count(len(faulty), 'gene')} ({some(faulty)}). "
            "Fill them with jointomics.impute_knn, or leave those genes out."
        )


def shared_ids(*columns: Any) -> pd.Index | None:
    """The ids of the first argument that has any."""
    return next((column.index for column in columns if isinstance(column, pd.Series | pd.DataFrame)), None)


def by_id(values: Any, ids: pd.Index | None, size: int, what: str) -> Any:
    """Put a Series or DataFrame in the order of ``ids``. Plain arrays have no ids, and keep their order."""
    if ids is not None and isinstance(values, pd.Series | pd.DataFrame) and not values.index.equals(ids):
        if values.index.has_duplicates:
            raise InputError(f"{what} repeats the ids {some(values.index[values.index.duplicated()])}.")
        absent = ids[~ids.isin(values.index)]
        if len(absent):
            raise InputError(
                f"{what} lacks {count(len(absent), 'sample')} ({some(absent)}); its ids are "
                f"{some(values.index)}. Index it by sample id."
            )
        return values.loc[ids]
    if np.ndim(values) == 0 or len(values) != size:
        raise InputError(f"{what} needs one value for each of {size} samples, but has shape {np.shape(values)}.")
    return values


def finite_column(values: Any, ids: pd.Index | None, size: int, what: str) -> Floats:
    column = numbers(by_id(values, ids, size, what), what)
    if column.ndim != 1 or not np.isfinite(column).all():
        raise InputError(f"{what} must be one finite number for each sample.")
    return column


def group_codes(labels: Any, ids: pd.Index | None, size: int, what: str) -> tuple[Ints, list[Any]]:
    """Number the groups in sorted order, and return the numbers and the groups' labels."""
    codes, names = pd.factorize(pd.Series(by_id(labels, ids, size, what)), sort=True)
    if (codes < 0).any():
        raise InputError(f"{what} is missing for {count(int((codes < 0).sum()), 'sample')}. Give each a value.")
    return codes.astype(np.int64), names.tolist()
