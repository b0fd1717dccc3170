"""Many small tables into one DataFrame, without making a DataFrame of each."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from jointomics.arrays import Table


def stack(tables: Sequence[Table]) -> pd.DataFrame:
    """Rows in order. A column that a table lacks is empty there, and whole numbers stay whole."""
    lengths = [next((len(v) for v in table.values() if isinstance(v, np.ndarray | list)), 1) for table in tables]
    return pd.DataFrame({name: _column([t.get(name) for t in tables], lengths) for name in _names(tables)}, copy=False)


def _names(tables: Sequence[Table]) -> list[str]:
    """Every column, each placed after the one that it follows in its own table."""
    names: list[str] = []
    for columns in dict.fromkeys(tuple(table) for table in tables):
        for place, name in enumerate(columns):
            if name not in names:
                names.insert(names.index(columns[place - 1]) + 1 if place else 0, name)
    return names


def _column(cells: list[Any], lengths: list[int]) -> Any:
    present = [_filled(cell, length) for cell, length in zip(cells, lengths, strict=True) if cell is not None]
    values = np.concatenate(present) if present else np.empty(0)
    if len(present) == len(cells):
        return values
    known = np.repeat([cell is not None for cell in cells], lengths)
    column = pd.Series(values, np.flatnonzero(known), {"i": "Int64", "b": "boolean"}.get(values.dtype.kind))
    return column.reindex(range(len(known))).array


def _filled(cell: Any, length: int) -> Any:
    if isinstance(cell, str):
        return np.array([cell], dtype=object).repeat(length)
    if not isinstance(cell, np.ndarray | list):
        return np.array([cell]).repeat(length)
    array = np.asarray(cell)
    return array.astype(object) if array.dtype.kind == "U" else array
