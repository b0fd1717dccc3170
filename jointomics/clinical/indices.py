"""Prognostic indices for early breast cancer.

Each takes numbers, arrays or Series, which are joined by id. A higher value means higher risk, and a
missing input gives a missing value.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from jointomics.arrays import Floats
from jointomics.errors import InputError, some
from jointomics.study.align import by_id, numbers, shared_ids

LARGEST_TUMOUR_CM = 30
NODE_POSITIVE_SCORE = 100

type Values = ArrayLike | pd.Series
type IndexValues = float | Floats | pd.Series

_VALID: dict[str, tuple[Callable[[Floats], Any], str]] = {
    "size_cm": (lambda v: (v >= 0) & (v <= LARGEST_TUMOUR_CM), f"0 to {LARGEST_TUMOUR_CM} cm (divide mm by 10)"),
    "nodes": (lambda v: (v >= 0) & np.isfinite(v), "the number of positive lymph nodes"),
    "grade": (lambda v: np.isin(v, (1, 2, 3)), "1, 2 or 3"),
    "age": (lambda v: (v >= 0) & (v <= 120), "in years"),
    "receptor_positive": (lambda v: np.isin(v, (0, 1)), "1 or 0, such as er_percent > 10"),
}


def npi(size_cm: Values, nodes: Values, grade: Values) -> IndexValues:
    """The Nottingham Prognostic Index, as in Galea 1992: 0.2 x size + node stage + grade.

    Up to 3.4 is a good prognosis, and above 5.4 a poor one.

    Parameters
    ----------
    size_cm
        The tumour's diameter in centimetres.
    nodes
        The number of positive lymph nodes. The stage is 1 for none, 2 for up to three, and 3 for more.
    grade
        The histological grade: 1, 2 or 3.

    Returns
    -------
    float, array or Series
        The index, in the form of the inputs.

    Examples
    --------
    >>> import jointomics as jo
    >>> jo.npi(size_cm=2, nodes=1, grade=3)
    5.4
    """

    def index(size_cm: Floats, nodes: Floats, grade: Floats) -> Any:
        # Rounded, so that equal indices tie and 3.4 is not a hair above its cut.
        return np.round(0.2 * size_cm + 1 + (nodes > 0) + (nodes > 3) + grade, 10)

    return _apply("npi", index, size_cm=size_cm, nodes=nodes, grade=grade)


def nih(size_cm: Values, nodes: Values) -> IndexValues:
    """The NIH consensus of 2000.

    Parameters
    ----------
    size_cm
        The tumour's diameter in centimetres.
    nodes
        The number of positive lymph nodes.

    Returns
    -------
    float, array or Series
        0 (low risk) without positive nodes and up to 1 cm, otherwise 1.
    """
    return _apply("nih", lambda size_cm, nodes: (size_cm > 1) | (nodes > 0), size_cm=size_cm, nodes=nodes)


def nih_score(size_cm: Values, nodes: Values) -> IndexValues:
    """The ranking that ``nih`` cuts at 1, for ROC curves.

    Parameters
    ----------
    size_cm
        The tumour's diameter in centimetres.
    nodes
        The number of positive lymph nodes.

    Returns
    -------
    float, array or Series
        The size in cm, plus 100 if a node is positive.
    """
    return _apply(
        "nih_score", lambda size_cm, nodes: size_cm + NODE_POSITIVE_SCORE * (nodes > 0), size_cm=size_cm, nodes=nodes
    )


def st_gallen(size_cm: Values, nodes: Values, grade: Values, age: Values, receptor_positive: Values) -> IndexValues:
    """The St Gallen consensus of 2001, which sets five conditions for minimal risk.

    Parameters
    ----------
    size_cm
        The tumour's diameter in centimetres: up to 2.
    nodes
        The number of positive lymph nodes: none.
    grade
        The histological grade: 1.
    age
        In years: 35 or more.
    receptor_positive
        1 if the tumour has oestrogen or progesterone receptors, else 0: it must have.

    Returns
    -------
    float, array or Series
        0 (minimal risk) where all five conditions hold, otherwise 1.
    """

    def index(size_cm: Floats, nodes: Floats, grade: Floats, age: Floats, receptor_positive: Floats) -> Any:
        return (size_cm > 2) | (nodes > 0) | (grade > 1) | (age < 35) | (receptor_positive == 0)

    return _apply(
        "st_gallen", index, size_cm=size_cm, nodes=nodes, grade=grade, age=age, receptor_positive=receptor_positive
    )


def _apply(name: str, index: Callable[..., Any], **inputs: Any) -> IndexValues:
    """Join and check the inputs, and compute the index where none is missing."""
    ids = shared_ids(*inputs.values())
    size = len(ids) if ids is not None else max(map(np.size, inputs.values()))
    columns = {}
    for parameter, given in inputs.items():
        place = f"{parameter} of {name}"
        values = numbers(by_id(given, ids, size, place) if np.ndim(given) else given, place)
        is_valid, expected = _VALID[parameter]
        faulty = np.unique(values[~is_valid(values) & ~np.isnan(values)])
        if len(faulty):
            raise InputError(f"{place} must be {expected}, but holds {some(f'{value:g}' for value in faulty)}.")
        columns[parameter] = values
    result = np.where(np.isnan(sum(columns.values())), np.nan, index(**columns))
    if ids is not None:
        return pd.Series(result, ids, name=name)
    return float(result) if result.ndim == 0 else result
