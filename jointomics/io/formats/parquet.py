"""Parquet. The ids are the index that pandas stored, or else the first column."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from jointomics.io.cells import TextTable, clean
from jointomics.io.files import MATRIX_BYTES, MATRIX_VALUES, TABLE_CELLS, check_shape, library_errors, within
from jointomics.io.formats.frames import matrix_of_columns, value_columns
from jointomics.io.raw_matrix import RawMatrix

_VALUES_AT_ONCE = 1 << 22


def read_parquet_table(path: Path) -> TextTable:
    with library_errors(), parquet.ParquetFile(path, page_checksum_verification=True) as file:
        return _text(file, _fields(file, TABLE_CELLS))


def read_parquet_matrix(path: Path) -> RawMatrix:
    with library_errors(), parquet.ParquetFile(path, page_checksum_verification=True) as file:
        fields = _fields(file, MATRIX_VALUES)
        types = {field.name: field.type for field in file.schema_arrow}
        kinds = (pa.types.is_floating, pa.types.is_integer, pa.types.is_decimal, pa.types.is_null)
        numeric = [field in types and any(kind(types[field]) for kind in kinds) for field in fields]
        measured = [fields[i] for i in value_columns(fields, numeric)]
        values = np.empty((len(measured), file.metadata.num_rows))
        step = max(1, _VALUES_AT_ONCE // max(values.shape[1], 1))
        for start in range(0, len(measured), step):
            for i, column in enumerate(file.read(measured[start : start + step], use_threads=False).columns, start):
                values[i] = column.cast(pa.float64(), safe=False).to_numpy()
        taken = set(measured)
        text = _text(file, [field for field in fields if field not in taken])
    return matrix_of_columns(values.T, list(map(clean, measured)), text)


def _stored_index(file: Any) -> list[Any]:
    """Field names, or the description of a range, which pandas stores without a field."""
    return list((file.schema_arrow.pandas_metadata or {}).get("index_columns", []))


def _fields(file: Any, most_values: int) -> list[str]:
    """All fields, with the index first."""
    metadata = file.metadata
    check_shape(metadata.num_rows, metadata.num_columns, most_values)
    unpacked = sum(metadata.row_group(group).total_byte_size for group in range(metadata.num_row_groups))
    within(unpacked, MATRIX_BYTES, "bytes when unpacked")
    index = [part if isinstance(part, str) else part["name"] for part in _stored_index(file)]
    return [name for name in index if name] + [name for name in file.schema_arrow.names if name not in index]


def _text(file: Any, fields: list[str]) -> TextTable:
    ranges = {p["name"]: range(p["start"], p["stop"], p["step"]) for p in _stored_index(file) if isinstance(p, dict)}
    table = file.read([field for field in fields if field not in ranges])
    frame = pd.DataFrame({f: list(ranges[f]) if f in ranges else table[f].to_pylist() for f in fields}, dtype=object)
    return TextTable.of_frame(frame.rename(columns=lambda name: "" if name.startswith("__index_level_") else name))
