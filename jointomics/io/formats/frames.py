"""Data frames, from memory, R or AnnData, as plain tables."""

import numpy as np
import pandas as pd

from jointomics.io.cells import TextTable, cell_text
from jointomics.io.formats.plain_table import PlainTable


def with_ids_first(frame: pd.DataFrame) -> TextTable:
    """The frame as text. Its index is the first column, unless it only counts the rows."""
    if isinstance(frame.index, pd.RangeIndex) and frame.index.name is None:
        return TextTable.of_frame(frame)
    ids = TextTable.of_columns(_index_names(frame), _index_cells(frame), len(frame))
    return ids.beside(TextTable.of_frame(frame))


def plain_table_of(frame: pd.DataFrame) -> PlainTable:
    """The frame as ``to_csv`` would write it, but with its numbers left as they are."""
    names = _index_names(frame)
    text = dict(enumerate(_index_cells(frame)))
    numeric, categories = [], []
    for column, dtype in enumerate(frame.dtypes):
        if dtype.kind in "fiu":
            numeric.append(column)
            continue
        text[len(names) + column] = list(map(cell_text, frame.iloc[:, column].tolist()))
        if isinstance(dtype, pd.CategoricalDtype):
            categories.append(len(names) + column)
    measured = frame if len(numeric) == frame.shape[1] else frame.iloc[:, numeric]
    if all(isinstance(dtype, np.dtype) for dtype in set(measured.dtypes)):
        numbers = measured.to_numpy(np.float64)  # without a copy, if the frame is one array
    else:
        numbers = measured.to_numpy(np.float64, na_value=np.nan)
    return PlainTable([*names, *map(cell_text, frame.columns)], dict(text), numbers, categories)


def _index_cells(frame: pd.DataFrame) -> list[list[str]]:
    levels = range(frame.index.nlevels)
    return [list(map(cell_text, frame.index.get_level_values(level).tolist())) for level in levels]


def _index_names(frame: pd.DataFrame) -> list[str]:
    return [cell_text(name) for name in frame.index.names]
