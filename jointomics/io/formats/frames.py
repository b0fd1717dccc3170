"""Typed data frames, from Parquet or R, as tables and matrices."""

from collections.abc import Iterable

import pandas as pd

from jointomics.arrays import Floats
from jointomics.errors import InputError, some
from jointomics.io.cells import TextTable
from jointomics.io.raw_matrix import GENE_ANNOTATION, RawMatrix, no_table


def with_ids_first(frame: pd.DataFrame) -> TextTable:
    """The frame as text. Its index is the first column, unless it only counts the rows."""
    if isinstance(frame.index, pd.RangeIndex) and frame.index.name is None:
        return TextTable.of_frame(frame)
    ids = frame.index.to_frame(index=False).set_axis([name or "" for name in frame.index.names], axis=1)
    return TextTable.of_frame(ids).beside(TextTable.of_frame(frame))


def value_columns(names: list[str], numeric: Iterable[bool]) -> list[int]:
    """The columns that hold measurements, in a table whose first column has the ids."""
    kinds = enumerate(zip(names, numeric, strict=True))
    columns = [i for i, (name, is_numeric) in kinds if i and is_numeric and not GENE_ANNOTATION.fullmatch(name)]
    if not columns:
        raise InputError(f"no column holds numbers. The columns are {some(names)}; is this the expression matrix?")
    return columns


def matrix_of_columns(values: Floats, names: list[str], text: TextTable) -> RawMatrix:
    """From the measured columns, their names, and the other columns with the ids first."""
    rest = TextTable(text.text.iloc[:, 1:])
    return RawMatrix(values, text.column(0), names, rest, no_table(len(names)), id_header=text.names[0])
