"""Names for the array and table types that all packages pass around."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

Table = Mapping[str, Any]
"""Columns by name: arrays of one length, or scalars that fill the column. Far cheaper than a DataFrame."""


def read_only[Scalar: np.generic](array: NDArray[Scalar]) -> NDArray[Scalar]:
    """A view that cannot be written to, so that it is safe to share between threads and splits."""
    view = array.view()
    view.flags.writeable = False
    return view


def holds_text(values: Any) -> bool:
    """For an array, Series or Index. pandas 2 keeps text as objects, and pandas 3 in a type of its own."""
    return bool(values.dtype.kind in "OUT")


def category_name(value: object) -> str:
    """A category as text. A gap makes floats of a column's whole numbers, so 3.0 is named as 3 is."""
    return f"{value:.15g}" if isinstance(value, float) else str(value)


def outside_each_fold(fold_of: Ints) -> Bools:
    """Folds x patients: whom each fit trains on, in the order of the folds' numbers."""
    return np.asarray(fold_of != np.unique(fold_of)[:, None])


def twice_mid_ranks(values: Floats, among: Floats) -> Ints:
    """Twice the number of ``among`` below each value, plus those that equal it. Doubling keeps it a whole number."""
    ordered = np.sort(among)
    return np.asarray(ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right"))
