"""Parquet. An index that pandas stored comes first, as it would in a text file."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from jointomics.io.cells import TextTable, cell_text, clean
from jointomics.io.files import MATRIX_BYTES, MATRIX_VALUES, TABLE_CELLS, check_shape, library_errors, within
from jointomics.io.formats.plain_table import PlainTable

_VALUES_AT_ONCE = 1 << 22
_NUMERIC = (pa.types.is_floating, pa.types.is_integer, pa.types.is_decimal, pa.types.is_null)


def read_parquet_text(path: Path) -> TextTable:
    table = _read(path, TABLE_CELLS, as_text=True)
    return table.text_table(range(len(table.names)))


def read_parquet(path: Path) -> PlainTable:
    return _read(path, MATRIX_VALUES, as_text=False)


def _read(path: Path, most_values: int, *, as_text: bool) -> PlainTable:
    with library_errors(), parquet.ParquetFile(path, page_checksum_verification=True) as file:
        _check_size(file.metadata, most_values)
        fields = list(file.schema_arrow)
        index = (file.schema_arrow.pandas_metadata or {}).get("index_columns", [])
        # pandas describes a range of row numbers without storing it. One without a name only counts the rows.
        ranges = [part for part in index if isinstance(part, dict) and part["name"]]
        order = sorted(range(len(fields)), key=lambda field: fields[field].name not in index)
        names = [part["name"] for part in ranges] + [fields[field].name for field in order]
        text = {}
        for position, part in enumerate(ranges):
            text[position] = list(map(str, range(part["start"], part["stop"], part["step"])[: file.metadata.num_rows]))
        numeric, categories = [], []
        for position, field in enumerate(order, len(ranges)):
            kind = fields[field].type
            if not as_text and fields[field].name not in index and any(is_kind(kind) for is_kind in _NUMERIC):
                numeric.append(field)
                continue
            text[position] = list(map(cell_text, _columns(file, fields, [field])[0].to_pylist()))
            if pa.types.is_dictionary(kind):
                categories.append(position)
        numbers = np.empty((len(numeric), file.metadata.num_rows))
        step = max(1, _VALUES_AT_ONCE // max(file.metadata.num_rows, 1))
        for start in range(0, len(numeric), step):
            for row, column in enumerate(_columns(file, fields, numeric[start : start + step]), start):
                numbers[row] = column.cast(pa.float64(), safe=False).to_numpy()
    names = ["" if str(name).startswith("__index_level_") else clean(str(name)) for name in names]
    return PlainTable(names, dict(text), numbers.T, categories)


def _columns(file: Any, fields: list[Any], wanted: list[int]) -> list[Any]:
    """By position. Arrow reads by name, and gives every column of a name that is repeated."""
    names = list(dict.fromkeys(fields[field].name for field in wanted))
    table = file.read(names, use_threads=False)
    if table.num_columns == len(wanted) and table.column_names == names:
        return list(table.columns)
    columns = []
    for field in wanted:
        name = fields[field].name
        earlier = sum(other.name == name for other in fields[:field])
        columns.append(table.column(table.schema.get_all_field_indices(name)[earlier]))
    return columns


def _check_size(metadata: Any, most_values: int) -> None:
    check_shape(metadata.num_rows, metadata.num_columns, most_values)
    unpacked = sum(metadata.row_group(group).total_byte_size for group in range(metadata.num_row_groups))
    within(unpacked, MATRIX_BYTES, "bytes when unpacked")
