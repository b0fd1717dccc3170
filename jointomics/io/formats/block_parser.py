"""Well-formed lines of a text matrix, parsed quickly and to the nearest float."""

import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from jointomics.arrays import Floats
from jointomics.io.cells import MISSING_AMONG_NUMBERS, clean_all

WIDE = 4000
"""Arrow spends kilobytes on each column, so the numbers of wider tables are handed to it as one column."""

LARGE_FILE = 12 * 10**6
VERY_LARGE_FILE = 128 * 10**6

# The usual missing values, then all of them: the long list slows Arrow by half.
_NULLS = (["", "NA"], sorted({case(word) for word in MISSING_AMONG_NUMBERS for case in (str, str.upper, str.title)}))


class ParsedRows(NamedTuple):
    text: Sequence[Sequence[str]]
    """The cells of each text column."""
    values: Floats


def repays_the_kernel(characters: int) -> bool:
    """Our kernel is faster than Arrow, and gives the same numbers. But starting numba takes half a second."""
    return characters >= (LARGE_FILE if "numba" in sys.modules else VERY_LARGE_FILE)


class BlockParser:
    """``text`` and ``numeric`` are the positions of the columns of each kind."""

    def __init__(self, text: list[int], numeric: list[int], delimiter: str, decimal_mark: str) -> None:
        self._text = text
        self._numeric = numeric
        self._delimiter = delimiter
        self._decimal_mark = decimal_mark
        self._as_one_column = len(numeric) > WIDE and max(text) < min(numeric)

    def parse(self, lines: str, *, compiled: bool = False) -> ParsedRows | None:
        """None if anything in the lines is irregular. With ``compiled``, our kernel tries them before Arrow."""
        rows = self._by_kernel(lines) if compiled and self._delimiter != self._decimal_mark else None
        if rows is None:
            rows = self._one_column(lines) if self._as_one_column else self._by_column(lines)
            if rows is None or re.search('["\n]', "".join(chain(*rows.text))):
                return None
        return ParsedRows(list(map(clean_all, rows.text)), rows.values)

    def _by_kernel(self, lines: str) -> ParsedRows | None:
        from jointomics.io.formats._text_kernel import GAVE_UP, parse_lines

        data = np.frombuffer((lines if lines.endswith("\n") else lines + "\n").encode(), np.uint8)
        is_value = np.ones(len(self._text) + len(self._numeric), bool)
        is_value[self._text] = False
        rows = np.count_nonzero(data == ord("\n"))
        if rows * len(is_value) > len(data):
            return None
        values, text = np.empty((rows, len(self._numeric))), np.empty(len(data), np.uint8)
        length = parse_lines(data, ord(self._delimiter), ord(self._decimal_mark), is_value, values, text)
        if length == GAVE_UP:
            return None
        cells = text[: length - 1].tobytes().decode().split("\n")
        return ParsedRows([cells[column :: len(self._text)] for column in range(len(self._text))], values)

    def _by_column(self, lines: str) -> ParsedRows | None:
        types = dict.fromkeys(self._numeric, pa.float64()) | dict.fromkeys(self._text, pa.string())
        table = self._by_arrow(lines.encode(), types, skip_blank=True)
        if not table:
            return None
        batch = table.select(self._numeric).combine_chunks().to_batches()[0]
        text = [table.column(column).to_numpy().tolist() for column in self._text]
        return ParsedRows(text, batch.to_tensor(null_to_nan=True, row_major=True).to_numpy())

    def _one_column(self, lines: str) -> ParsedRows | None:
        lead, width = len(self._text), len(self._numeric)
        rows = [line.split(self._delimiter, lead) for line in lines.split("\n") if line]
        if not rows or any(len(row) <= lead or row[lead].count(self._delimiter) != width - 1 for row in rows):
            return None
        numbers = "".join(row.pop().replace(self._delimiter, "\n") + "\n" for row in rows).encode()
        table = self._by_arrow(numbers, {0: pa.float64()}, skip_blank=False)
        if table is None or len(table) != len(rows) * width:
            return None
        text = [[re.sub(r'^"(.*)"$', r"\1", row[column]) for row in rows] for column in self._text]
        return ParsedRows(text, table.column(0).to_numpy().reshape(len(rows), width))

    def _by_arrow(self, data: bytes, types: dict[int, Any], *, skip_blank: bool) -> Any:
        names = list(map(str, range(len(types))))
        reading = arrow_csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=names)
        parsing = arrow_csv.ParseOptions(delimiter=self._delimiter, ignore_empty_lines=skip_blank)
        named = {str(column): kind for column, kind in types.items()}
        for nulls in _NULLS:
            converting = arrow_csv.ConvertOptions(
                column_types=named, null_values=nulls, decimal_point=self._decimal_mark
            )
            with suppress(pa.ArrowInvalid):
                return arrow_csv.read_csv(pa.py_buffer(data), reading, parsing, converting)
        return None
