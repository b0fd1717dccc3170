"""What the text in a cell means: a number, a missing value or a label."""

import datetime
import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from jointomics.arrays import Floats
from jointomics.io.result_tables import as_text

MISSING = frozenset(
    [
        *("", "na", "n/a", "n.a.", "nan", "-nan", "<na>", "nat", "null", ".", "?", "--", "'--", "---"),
        *("unknown", "missing", "not available", "not applicable", "not reported", "not known", "unk", "n.d."),
        *("not collected", "not recorded", "not assessed", "not evaluated", "not specified", "not stated", "no data"),
        *("[not available]", "[not applicable]", "[not evaluated]", "[not reported]", "[unknown]"),
        *("[discrepancy]", "[pending]", "[completed]"),
        *("#n/a", "#nv", "#div/0!", "#value!", "#num!", "#null!", "#ref!"),
    ]
)
# Among labels, these are categories: "-" beside "+", or "none" beside "tamoxifen".
MISSING_AMONG_NUMBERS = MISSING | {"-", "\N{EN DASH}", "\N{EM DASH}", "none", "nd"}

_NUMBER = re.compile(r"[+-]?(?:(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[+-]?\d+)?|inf|infinity)", re.IGNORECASE | re.ASCII)
_LIKE_A_NUMBER = re.compile(r"[+\-\N{MINUS SIGN}]?(?:[.,]?\d[\d.,' \xa0\u202f]*(?:e[+-]?\d+)?%?|inf)", re.IGNORECASE)
_FLOATS = (float, np.floating)
_PLAIN_DECIMALS = re.compile(r"[0-9.eE+-]*")
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}")
# Numbers with a thousands separator, by that separator.
_GROUPED = {
    separator: re.compile(rf"[+-]?[1-9][0-9]{{0,2}}(?:{re.escape(separator)}[0-9]{{3}})+(?:[{decimal}][0-9]+)?")
    for separator, decimal in {",": ".", ".": ",", " ": ".,", "\u202f": ".,", "'": ".", "\u2019": "."}.items()
}
# Invisible characters, the no-break space, and the full-width signs and digits of East Asian keyboards.
_PLAIN_CHARACTERS = str.maketrans(
    "\xa0\uff0b\uff0d\uff0e" + "".join(map(chr, range(0xFF10, 0xFF1A))), " +-.0123456789", "\u200b\ufeff"
)


def clean(cell: str) -> str:
    """Without stray spaces or the apostrophe of ``as_text``, and with accents in one form."""
    if not cell.isascii():
        cell = unicodedata.normalize("NFC", cell).translate(_PLAIN_CHARACTERS)
    cell = cell.strip()
    if cell.startswith("'") and as_text(cell[1:]) == cell:
        return cell[1:]
    return cell


def clean_all(cells: Sequence[str]) -> list[str]:
    """``clean`` for each cell, with one look at all of them for anything but spaces to remove."""
    joined = "".join(cells)
    return list(map(str.strip if joined.isascii() and "'" not in joined else clean, cells))


def cell_text(value: Any) -> str:
    """A value from a typed format, as a text file would hold it."""
    if isinstance(value, str):
        return clean(str(value))
    if isinstance(value, _FLOATS):
        return "" if math.isnan(value) else str(value).removesuffix(".0")
    if value is None or value is pd.NA or value is pd.NaT:
        return ""
    if isinstance(value, datetime.timedelta | np.timedelta64):
        return duration_text(pd.Timedelta(value) / pd.Timedelta(days=1), "days")
    return value.isoformat() if isinstance(value, datetime.date) else str(value)


def duration_text(number: float, unit: str) -> str:
    """Days or weeks as ISO 8601 writes them, such as P12.5D, so that the unit travels with the cell."""
    return "" if math.isnan(number) else f"P{cell_text(number)}{unit[0].upper()}"


def is_number(cell: str) -> bool:
    """A number in any spelling, even one that cannot be read."""
    return _LIKE_A_NUMBER.fullmatch(cell) is not None


def is_missing(cell: str) -> bool:
    """Among labels. NaT is pandas's missing date, but NAT is normal tissue adjacent to a tumour."""
    return cell.lower() in MISSING and cell != "NAT"


def is_word(cell: str) -> bool:
    """Neither missing nor a number in any spelling."""
    return not _LIKE_A_NUMBER.fullmatch(cell) and cell.lower() not in MISSING_AMONG_NUMBERS


def is_row_numbers(cells: Sequence[str]) -> bool:
    """Whether these could be the row names that R and pandas write for a table without any."""
    return all(map(str.isdecimal, cells)) and len(set(cells)) == len(cells)


@dataclass(frozen=True)
class Marks:
    """What a table shows of its decimal mark, which decides what "1,234" and "1.234" mean in it."""

    point: bool = True
    comma: bool = False
    semicolons: bool = False
    thousands: str = ""
    """The thousands separator, if a number such as 2,955.0 has shown it beyond doubt."""

    @staticmethod
    def seen_in(cells: Iterable[str], semicolons: bool) -> Marks:
        marked = [cell for cell in cells if "." in cell or "," in cell]
        clear = "".join(cell for cell in marked if _NUMBER.fullmatch(cell) and not _MAYBE_THOUSANDS.fullmatch(cell))
        return Marks("." in clear, "," in clear, semicolons)._with_thousands_of(marked)

    @property
    def decimal_mark(self) -> str:
        return "," if self.comma or (self.semicolons and not self.point) else "."

    def numbers(self, cells: Sequence[str]) -> Floats | None:
        """The cells as numbers, or None if one is not a number or could be read in two ways."""
        if self.point and not self.comma and _PLAIN_DECIMALS.fullmatch("".join(cells)):
            with suppress(ValueError):  # the usual case, in which only a dash or a typing error needs a closer look
                return np.array([float(cell) if cell else np.nan for cell in cells])
        cells = ["nan" if c.lower() in MISSING_AMONG_NUMBERS else c.replace("\N{MINUS SIGN}", "-") for c in cells]
        if self.thousands:
            grouped = _GROUPED[self.thousands]
            cells = [cell.replace(self.thousands, "") if grouped.fullmatch(cell) else cell for cell in cells]
        known = [cell for cell in cells if cell != "nan"]
        if not all(map(_NUMBER.fullmatch, known)):
            marks = self._with_thousands_of(known)
            return None if marks == self else marks.numbers(cells)
        if self._in_doubt(known):
            return None
        return np.array([float(cell.replace(",", ".")) for cell in cells])

    def _with_thousands_of(self, cells: Iterable[str]) -> Marks:
        """Learn the separator from the first cell that is a number only with one, unless it is the decimal mark."""
        if self.thousands:
            return self
        for cell in cells:
            if _NUMBER.fullmatch(cell) or not is_number(cell.replace("\u2019", "'")):
                continue
            for separator, grouped in _GROUPED.items():
                is_decimal_mark = (separator == "." and self.point) or (separator == "," and self.comma)
                if grouped.fullmatch(cell) and not is_decimal_mark:
                    point, comma = self.point or separator == ",", self.comma or separator == "."
                    return Marks(point, comma, self.semicolons, separator)
        return self

    def _in_doubt(self, numbers: list[str]) -> bool:
        """Whether they mix decimal marks, or every mark in them could as well separate thousands."""
        marked = [cell for cell in numbers if "." in cell or "," in cell]
        commas = sum("," in cell for cell in marked)
        if 0 < commas < len(marked):
            return True
        if not marked or not all(map(_MAYBE_THOUSANDS.fullmatch, marked)):
            return False
        if commas:
            return self.point or not (self.comma or self.semicolons)
        return self.comma or (self.semicolons and not self.point and len(marked) < len(numbers))


@dataclass(frozen=True, eq=False)
class TextTable:
    """A table as clean text, so that an id such as 007 survives. ``typed`` interprets it."""

    text: pd.DataFrame
    semicolons: bool = False

    @staticmethod
    def of_rows(names: Sequence[str], rows: Sequence[Sequence[str]], semicolons: bool = False) -> TextTable:
        cells = np.array(rows, dtype=object).reshape(len(rows), len(names))
        return TextTable(pd.DataFrame(cells, columns=pd.Index(names, dtype=object), dtype=object), semicolons)

    @staticmethod
    def of_columns(
        names: Sequence[str], columns: Sequence[Sequence[str]], length: int, semicolons: bool = False
    ) -> TextTable:
        cells = np.array(columns, dtype=object).reshape(len(names), length).T
        return TextTable(pd.DataFrame(cells, columns=pd.Index(names, dtype=object), dtype=object), semicolons)

    @staticmethod
    def of_frame(frame: pd.DataFrame) -> TextTable:
        """The columns of a typed table, without its index."""
        rows = [list(map(cell_text, row)) for row in frame.astype(object).to_numpy()]
        return TextTable.of_rows(list(map(cell_text, frame.columns)), rows)

    @property
    def names(self) -> list[str]:
        return list(self.text.columns)

    def column(self, position: int) -> list[str]:
        return list(self.text.iloc[:, position])

    def beside(self, other: TextTable) -> TextTable:
        return TextTable(pd.concat([self.text, other.text], axis=1), self.semicolons)

    def take(self, rows: Any) -> TextTable:
        return TextTable(self.text.iloc[rows].reset_index(drop=True), self.semicolons)

    @cached_property
    def marks(self) -> Marks:
        return Marks.seen_in(set(self.text.to_numpy().ravel()), self.semicolons)

    def typed(self, marks: Marks | None = None) -> pd.DataFrame:
        """Numeric columns as numbers, true and false as 1 and 0, and missing values as NaN."""
        columns = {i: _typed(self.column(i), marks or self.marks) for i in range(len(self.names))}
        return pd.DataFrame(columns, self.text.index).set_axis(self.text.columns, axis=1)


def _typed(cells: list[str], marks: Marks) -> Any:
    """One column. Each distinct cell is interpreted once."""
    codes, distinct = pd.factorize(np.array(cells, dtype=object))
    numbers = marks.numbers([{"true": "1", "false": "0"}.get(cell.lower(), cell) for cell in distinct])
    labels = np.array([np.nan if is_missing(cell) else cell for cell in distinct], dtype=object)
    # A column of nothing but "none" and "-" holds labels, though among numbers these would be missing.
    if numbers is None or (np.isnan(numbers).all() and not pd.isna(labels).all()):
        return labels[codes]
    if (np.abs(numbers) < 2**53).all() and (numbers == np.round(numbers)).all():
        return numbers.astype(np.int64)[codes]
    return numbers[codes]
