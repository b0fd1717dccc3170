"""The one shape that every format is given before ids, annotation and values are told apart."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from jointomics.arrays import Floats
from jointomics.io.cells import TextTable, cell_text
from jointomics.io.formats.delimited import Row


@dataclass(frozen=True, eq=False)
class PlainTable:
    """Named columns without an index. Names may repeat, and row names are a column called "".

    Columns that the format stores as numbers stay numbers, to spare a large matrix the way through text.
    """

    names: list[str]
    text: dict[int, Sequence[str]]
    """The clean cells of the columns that are stored as text, by position."""
    numbers: Floats
    """All other columns, in their order."""
    categories: Collection[int] = ()
    """Text columns that the format declares to be labels, such as R's factors."""
    lines: Sequence[int] = ()
    """Each row's line in a text file or worksheet, for messages."""

    @staticmethod
    def of_rows(names: list[str], rows: Sequence[Row]) -> PlainTable:
        """From rows of text that have one cell for each name."""
        columns = zip(*(row.cells for row in rows), strict=True) if rows else [()] * len(names)
        return PlainTable(names, dict(enumerate(columns)), np.empty((len(rows), 0)), lines=[row.line for row in rows])

    def __len__(self) -> int:
        return len(self.numbers)

    @cached_property
    def number_columns(self) -> dict[int, int]:
        """For each position that is stored as numbers, its column in ``numbers``."""
        positions = (position for position in range(len(self.names)) if position not in self.text)
        return {position: column for column, position in enumerate(positions)}

    def cells(self, position: int) -> Sequence[str]:
        """Any column as text."""
        if position in self.text:
            return self.text[position]
        return list(map(cell_text, self.numbers[:, self.number_columns[position]].tolist()))

    def rows(self, part: slice) -> PlainTable:
        text = {position: cells[part] for position, cells in self.text.items()}
        return PlainTable(self.names, text, self.numbers[part], self.categories, self.lines[part])

    def with_row_names(self, row_names: Sequence[str]) -> PlainTable:
        text = {0: row_names} | {position + 1: cells for position, cells in self.text.items()}
        return PlainTable(["", *self.names], text, self.numbers, [position + 1 for position in self.categories])

    def place(self, row: int) -> str:
        """Where the user finds this row."""
        return f"line {self.lines[row]}" if self.lines else f"row {row + 1}"

    def text_table(self, positions: Sequence[int], semicolons: bool = False) -> TextTable:
        names = [self.names[position] for position in positions]
        return TextTable.of_columns(names, [self.cells(position) for position in positions], len(self), semicolons)
