"""Result tables as tab-separated text that is safe to open in a spreadsheet."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from jointomics.arrays import holds_text
from jointomics.errors import InputError
from jointomics.io.atomic import PathLike, check_file, replacing_file

SEPARATORS = {".tsv": "\t", ".csv": ",", ".txt": "\t", ".tab": "\t", "": "\t"}
COMPRESSED = (".gz", ".bz2", ".xz", ".zip")
PARQUET = ".parquet"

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
