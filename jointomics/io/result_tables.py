"""Result tables as tab-separated text that is safe to open in a spreadsheet."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from jointomics.arrays import holds_text
from jointomics.errors import InputError
from jointomics.io.atomic import PathLike, check_file, replacing_file

SEPARATORS = {".tsv": "\t", ".csv": ",", ".txt": "\t", ".tab": "\t", "": "\t"}
COMPRESSED = (".gz", ".bz2", ".xz", ".zip")
PARQUET = ".parquet"
TEXT, TEXT_OR_MISSING = "text", "text or missing"

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def as_text(cell: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    if isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell):
        return "'" + cell
    return cell


def save_table(table: pd.DataFrame, file: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    """Write one table, whole or not at all, in the format that the file's suffix names."""
    with replacing_file(check_table_file(file), inputs) as scratch:
        write_table(table, scratch)


def check_table_file(file: PathLike, inputs: Iterable[PathLike] = ()) -> Path:
    """Refuse a place or a format that could not be written, before any work is done."""
    _format(Path(file))
    return check_file(file, inputs)


def _format(path: Path) -> str:
    name = Path(path.name.lower())
    if name.suffix == PARQUET:
        return PARQUET
    suffix = Path(name.stem).suffix if name.suffix in COMPRESSED else name.suffix
    if suffix not in SEPARATORS:
        raise InputError(
            f"A table cannot be written as {path.name!r}. End the name with .tsv or .csv, which any spreadsheet "
            "opens, with one of those and .gz, or with .parquet."
        )
    return suffix


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Numbers keep every digit, and missing values are empty. The index is not written."""
    suffix = _format(path)
    safe = table.copy(deep=False)
    safe.attrs = {}
    if suffix == PARQUET:
        safe.to_parquet(path, index=False)
        return
    for name, column in table.items():
        if holds_text(column):
            changed = {cell: as_text(cell) for cell in column.dropna().unique() if as_text(cell) != cell}
            if changed:
                safe[name] = column.astype(object).replace(changed)
    safe.rename(columns=as_text).to_csv(path, sep=SEPARATORS[suffix], index=False, lineterminator="\n")


def column_types(table: pd.DataFrame) -> dict[str, str]:
    """What ``read_table_back`` needs to give each column its type, since a file of text has none."""
    types = {}
    for name, column in table.items():
        if not holds_text(column):
            types[name] = str(column.dtype)
        elif pd.api.types.infer_dtype(column) not in ("string", "empty"):
            continue  # numbers or truth values with gaps, which the reader recognises
        elif column.isna().any():
            types[name] = TEXT_OR_MISSING
        else:
            types[name] = TEXT
    return types


def read_table_back(path: Path, types: Mapping[str, str]) -> pd.DataFrame:
    """A TSV that ``write_table`` wrote, as it was: a gene called NA stays text, and so does the sample 007."""
    cells = pd.read_csv(path, sep="\t", dtype=str, na_filter=False, skip_blank_lines=False)
    columns = {}
    for header, column in cells.items():
        name = _as_typed(header)
        columns[name] = _typed(column, types.get(name))
    return pd.DataFrame(columns)


def _typed(cells: pd.Series, kind: str | None) -> pd.Series:
    if kind == TEXT:
        return cells.map(_as_typed)
    known = cells[cells != ""]
    if kind != TEXT_OR_MISSING:
        if len(known) and known.isin(["True", "False"]).all():
            return (known == "True").reindex(cells.index).astype(kind or "boolean")
        with suppress(ValueError):
            numbers = known.astype(np.float64).reindex(cells.index)
            if kind is None and len(known) == len(cells) and known.str.fullmatch(r"-?\d+").all():
                kind = "int64"
            return numbers.astype(kind or np.float64)
    return known.map(_as_typed).reindex(cells.index)


def _as_typed(cell: str) -> str:
    """Undo ``as_text``."""
    if cell.startswith("'") and as_text(cell[1:]) == cell:
        return cell[1:]
    return cell
