"""R's .rds and .rda files: ExpressionSets, matrices and data frames.

The rdata library parses the file. Its converter skips environments without a hash table, which is where older
ExpressionSets keep their matrix, so the parsed objects are walked here and only the leaves are converted.
"""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from jointomics.errors import InputError, some
from jointomics.io.cells import TextTable, cell_text
from jointomics.io.files import (
    BLOCK_CHARACTERS,
    WHOLE_FILE_BYTES,
    check_shape,
    library_errors,
    open_bytes,
    optional_library,
)
from jointomics.io.formats.column_roles import IdKeys
from jointomics.io.formats.frames import plain_table_of, with_ids_first
from jointomics.io.formats.table_matrix import matrix_of_table
from jointomics.io.raw_matrix import RawMatrix, no_table
from jointomics.preprocess.labels import find_label

_ONE_AT_A_TIME = threading.Lock()  # warning filters are global
_shared: list[dict[Path, tuple[Any, bool]]] = []


@contextmanager
def sharing_workspaces() -> Iterator[None]:
    """Within this, a workspace that holds several cohorts is parsed once for all of them."""
    _shared.append({})
    try:
        yield
    finally:
        _shared.pop()


def read_r_table(path: Path, name: str | None) -> TextTable:
    with _chosen(path, name) as item:
        return with_ids_first(_slot_frame(item, "phenoData") if _kind(item) == "ExpressionSet" else _frame(item))


def read_r_matrix(path: Path, name: str | None, assay: str | None, keys: IdKeys) -> RawMatrix:
    with _chosen(path, name) as item:
        if _kind(item) == "ExpressionSet":
            return _expression_set(item)
        if _kind(item) == "matrix":
            values, rows, columns = _matrix(item)
            return RawMatrix(values, rows, columns, no_table(len(rows)), no_table(len(columns)))
        frame = _frame(item)
        return matrix_of_table(plain_table_of(frame, index=not isinstance(frame.index, pd.RangeIndex)), keys)


@contextmanager
def _chosen(path: Path, name: str | None) -> Iterator[Any]:
    with _ONE_AT_A_TIME, warnings.catch_warnings(), library_errors():
        warnings.filterwarnings("ignore", module="rdata")
        root, workspace = _parsed(path)
        objects: dict[str, Any] = {}
        for label, item in (_pairs(root) if workspace else {path.stem: root}).items():
            objects |= {label: item} if _kind(item) else _members(item)
        usable = [label for label, item in objects.items() if _kind(item)]
        if not usable:
            raise InputError("it holds no ExpressionSet, matrix or data frame. Save one of these with saveRDS.")
        found = usable[0] if len(usable) == 1 and not (name and workspace) else find_label(name or "", usable)
        if found is None:
            problem = "it holds several objects" if name is None else f"it has no object {name!r}"
            raise InputError(f"{problem}. Set the key object to one of {some(usable, 20)}.")
        yield objects[found]


def _parsed(path: Path) -> tuple[Any, bool]:
    """The root object, and whether it is a workspace of named objects."""
    latest = _shared[-1] if _shared else {}
    if path not in latest:
        latest.clear()
        parser = optional_library("rdata", "rdata").parser
        with open_bytes(path, WHOLE_FILE_BYTES) as stream:
            data = b"".join(iter(lambda: stream.read(BLOCK_CHARACTERS), b""))
        workspace = data.startswith(b"RD")
        latest[path] = parser.parse_data(data, extension=".rda" if workspace else ".rds").object, workspace
    return latest[path]


def _resolved(item: Any) -> Any:
    return item.referenced_object or item


def _pairs(item: Any) -> dict[str, Any]:
    """The entries of a pairlist."""
    entries = {}
    while item is not None and (item := _resolved(item)).info.type.name == "LIST":
        entries[_resolved(item.tag).value.value.decode()] = _resolved(item.value[0])
        item = item.value[1]
    return entries


def _members(item: Any) -> dict[str, Any]:
    """The entries of an environment or a named list."""
    if item.info.type.name == "ENV":
        buckets = [item.value.frame, *(item.value.hash_table.value or [])]
        return {name: value for bucket in buckets for name, value in _pairs(bucket).items()}
    names = _pairs(item.attributes).get("names")
    if item.info.type.name != "VEC" or names is None:
        return {}
    return dict(zip(_texts(names), map(_resolved, item.value), strict=True))


def _converted(item: Any) -> Any:
    import rdata

    def as_date(days: Any, attributes: Any) -> Any:
        return pd.to_datetime(_plain_nan(days), unit="D")

    def as_frame(columns: Any, attributes: Any) -> Any:
        """Without columns that are matrices themselves, such as a Surv object."""
        plain = {name: column for name, column in columns.items() if getattr(column, "ndim", 1) == 1}
        return rdata.conversion.dataframe_constructor(plain, attributes)

    constructors = {**rdata.conversion.DEFAULT_CLASS_MAP, "Date": as_date, "data.frame": as_frame}
    return rdata.conversion.convert(item, constructors, default_encoding="utf-8")


def _texts(item: Any) -> list[str]:
    converted = _converted(item)
    return [] if converted is None else list(map(cell_text, np.asarray(converted).tolist()))


def _kind(item: Any) -> str | None:
    attributes = _pairs(item.attributes)
    if {"assayData", "phenoData"} <= attributes.keys():
        return "ExpressionSet"
    if "dim" in attributes and len(attributes["dim"].value) == 2 and item.info.type.name in ("REAL", "INT"):
        return "matrix"
    return "data.frame" if "row.names" in attributes else None


def _matrix(item: Any) -> tuple[Any, list[str], list[str]]:
    attributes = _pairs(item.attributes)
    shape = [int(size) for size in attributes["dim"].value]
    check_shape(*shape)
    rows, columns = map(_texts, attributes["dimnames"].value) if "dimnames" in attributes else ([], [])
    if [len(rows), len(columns)] != shape:
        raise InputError("the matrix has no row names or no column names. Set them to the gene and sample ids.")
    return _plain_nan(item.value).reshape(shape, order="F"), rows, columns


def _plain_nan(values: Any) -> Any:
    """R's NA is a masked integer, or a NaN that sets off warnings in arithmetic."""
    numbers = np.require(np.ma.filled(values.astype(np.float64, copy=False), np.nan), requirements="W")
    numbers[np.isnan(numbers)] = np.nan
    return numbers


def _frame(item: Any) -> pd.DataFrame:
    if _kind(item) != "data.frame":
        raise InputError("it holds a matrix where a table is needed. Save a data frame.")
    return _converted(item)


def _slot_frame(item: Any, slot: str) -> pd.DataFrame:
    table = _pairs(_pairs(item.attributes)[slot].attributes)["data"]
    return _frame(table) if table.value else pd.DataFrame()


def _expression_set(item: Any) -> RawMatrix:
    assays = _members(_pairs(item.attributes)["assayData"])
    if "exprs" not in assays:
        raise InputError(f"the object has no exprs matrix, only {some(assays)}. Save an ExpressionSet.")
    values, genes, samples = _matrix(assays["exprs"])
    tables = []
    for slot, ids in (("featureData", genes), ("phenoData", samples)):
        frame = _slot_frame(item, slot)
        own = list(map(cell_text, frame.index))
        if frame.size and own != ids and sorted(own) != sorted(set(ids)):
            raise InputError(f"the row names of {slot} ({some(own, 3)}) are not those of the matrix ({some(ids, 3)}).")
        table = TextTable.of_frame(frame) if frame.size else no_table(len(ids))
        tables.append(table.take(pd.Index(own).get_indexer(ids)) if frame.size and own != ids else table)
    return RawMatrix(values, genes, samples, tables[0], tables[1], oriented=True, by_symbol=True)
