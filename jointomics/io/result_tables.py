"""Result tables as tab-separated text that is safe to open in a spreadsheet."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

from jointomics.arrays import holds_text

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def as_text(cell: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    if isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell):
        return "'" + cell
    return cell


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Numbers keep every digit, and missing values are empty. The index is not written."""
    safe = table.copy(deep=False)
    for name in [name for name, column in table.items() if holds_text(column)]:
        if changed := {cell: as_text(cell) for cell in table[name].dropna().unique() if as_text(cell) != cell}:
            safe[name] = table[name].replace(changed)
    separator = "," if ".csv" in [suffix.lower() for suffix in path.suffixes[-2:]] else "\t"
    safe.rename(columns=as_text).to_csv(path, sep=separator, index=False, lineterminator="\n")
