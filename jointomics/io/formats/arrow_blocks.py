"""Well-formed lines of a text matrix, parsed exactly by Arrow."""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

import pyarrow as pa
from pyarrow import csv as arrow_csv

from jointomics.arrays import Floats
from jointomics.io.cells import MISSING_AMONG_NUMBERS, clean

Piece = tuple[Sequence[Sequence[str]], Floats]
"""For some rows: the cells of each text column, and the numbers."""

WIDE = 4000
"""Arrow spends kilobytes on each column, so the numbers of wider tables are handed to it as one column."""

# The usual missing values, then all of them: the long list slows Arrow by half.
_NULLS = (["", "NA"], sorted({case(word) for word in MISSING_AMONG_NUMBERS for case in (str, str.upper, str.title)}))


class BlockParser:
    """``text`` and ``numeric`` are the positions of the columns of each kind."""

    def __init__(self, text: list[int], numeric: list[int], delimiter: str, decimal_point: str) -> None:
        self._text, self._numeric, self._delimiter, self._point = text, numeric, delimiter, decimal_point
        self._as_one_column = len(numeric) > WIDE and max(text) < min(numeric)

    def parse(self, lines: str) -> Piece | None:
        """None if anything in the lines is irregular."""
        found = self._one_column(lines) if self._as_one_column else self._by_column(lines)
        if found is None or re.search('["\n]', "".join(chain(*found[0]))):
            return None
        return [list(map(clean, cells)) for cells in found[0]], found[1]

    def _by_column(self, lines: str) -> tuple[list[list[str]], Floats] | None:
        types = dict.fromkeys(self._numeric, pa.float64()) | dict.fromkeys(self._text, pa.string())
        table = self._read(lines.encode(), types, skip_blank=True)
        if not table:
            return None
        batch = table.select(self._numeric).combine_chunks().to_batches()[0]
        texts = [table.column(column).to_numpy().tolist() for column in self._text]
        return texts, batch.to_tensor(null_to_nan=True, row_major=True).to_numpy()

    def _one_column(self, lines: str) -> tuple[list[list[str]], Floats] | None:
        lead, width = len(self._text), len(self._numeric)
        rows = [line.split(self._delimiter, lead) for line in lines.split("\n") if line]
        if not rows or any(len(row) <= lead or row[lead].count(self._delimiter) != width - 1 for row in rows):
            return None
        numbers = "".join(row.pop().replace(self._delimiter, "\n") + "\n" for row in rows).encode()
        table = self._read(numbers, {0: pa.float64()}, skip_blank=False)
        if table is None or len(table) != len(rows) * width:
            return None
        texts = [[re.sub(r'^"(.*)"$', r"\1", row[column]) for row in rows] for column in self._text]
        return texts, table.column(0).to_numpy().reshape(len(rows), width)

    def _read(self, data: bytes, types: dict[int, Any], *, skip_blank: bool) -> Any:
        names = list(map(str, range(len(types))))
        reading = arrow_csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=names)
        parsing = arrow_csv.ParseOptions(delimiter=self._delimiter, ignore_empty_lines=skip_blank)
        named = {str(column): kind for column, kind in types.items()}
        for nulls in _NULLS:
            converting = arrow_csv.ConvertOptions(column_types=named, null_values=nulls, decimal_point=self._point)
            with suppress(pa.ArrowInvalid):
                return arrow_csv.read_csv(pa.py_buffer(data), reading, parsing, converting)
        return None
