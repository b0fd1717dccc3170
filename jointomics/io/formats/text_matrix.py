"""Matrices from delimited text or the rows of a worksheet.

The first rows give the roles of the columns. Block after block is then parsed into one growing array. A block
that is irregular is taken cell by cell, which either mends it or finds the cell to blame.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np
import pyarrow as pa

from jointomics.errors import InputError
from jointomics.io.cells import Marks, is_number, is_word
from jointomics.io.files import MATRIX_VALUES, Block, check_shape
from jointomics.io.formats.block_parser import BlockParser, ParsedRows, repays_the_kernel
from jointomics.io.formats.column_roles import IdKeys, Roles, count_label_rows, find_roles, names_ids
from jointomics.io.formats.delimited import (
    Row,
    check_ending,
    find_delimiter,
    find_header,
    full_rows,
    opening_lines,
    opening_rows,
    split_rows,
)
from jointomics.io.formats.one_sample import implied_header
from jointomics.io.formats.plain_table import PlainTable
from jointomics.io.formats.table_matrix import assemble, decimal_marks, matrix_of_table, values_of
from jointomics.io.raw_matrix import RawMatrix
from jointomics.parallel.threads import in_threads, workers
from jointomics.preprocess.labels import without_digits


@dataclass(frozen=True)
class TextLayout:
    """What the first rows of a text file tell about the rest."""

    roles: Roles
    labels: PlainTable
    """The header, with any rows between it and the values."""
    marks: Marks
    start: int
    """The line of the first values."""

    @staticmethod
    def of_opening(opening: PlainTable, roles: Roles, label_rows: int, semicolons: bool = False) -> TextLayout:
        body = opening.rows(slice(label_rows, None))
        return TextLayout(roles, opening.rows(slice(label_rows)), decimal_marks(body, roles, semicolons), body.lines[0])

    @staticmethod
    def declared(names: list[str], rows: Sequence[Row], text_columns: int, label_rows: int = 0) -> TextLayout:
        """For formats that state how many columns and rows of text come before the values."""
        values = [column for column in range(text_columns, len(names)) if names[column]]
        if not values:
            raise InputError("its header names no samples. Export it again.")
        return TextLayout.of_opening(PlainTable.of_rows(names, rows), Roles(0, values), label_rows)


def read_text_matrix(blocks: Iterator[Block], keys: IdKeys) -> RawMatrix:
    first = next(blocks, Block(1, ""))
    lines = opening_lines(first)
    delimiter = find_delimiter(lines)
    opening = _below_header(list(split_rows(lines, delimiter)))
    roles = find_roles(opening, keys)
    layout = TextLayout.of_opening(opening, roles, count_label_rows(opening, roles), delimiter == ";")
    return read_values(chain([first], blocks), layout, delimiter)


def matrix_of_rows(rows: Iterable[Row], keys: IdKeys) -> RawMatrix:
    return matrix_of_table(_below_header(list(rows)), keys)


def _below_header(rows: list[Row]) -> PlainTable:
    header, names = find_header(opening_rows(iter(rows)))
    implied = implied_header(rows[header:])
    if implied is None:
        _refuse_values_as_header(rows[header].line, names, rows[header + 1].cells)
        start = header + 1
    else:
        names, start = implied, header
    body = list(full_rows(rows[start:], names))
    if not body:
        raise InputError("there are no expression values below the header.")
    return PlainTable.of_rows(names, body)


def _refuse_values_as_header(line: int, names: list[str], below: list[str]) -> None:
    """Samples may be numbered, but not with fractions, nor beside a name from the same series as the ids below."""
    if any(map(is_word, names[1:])) or names_ids(names[0]):
        return
    fractions = any("." in name.removesuffix(".0") and is_number(name) for name in names[1:])
    like_an_id = is_word(names[0]) and "0" in without_digits(names[0]) and names[0] != below[0]
    if fractions or (like_an_id and without_digits(names[0]) == without_digits(below[0])):
        raise InputError(f"line {line} holds values where the sample ids should be. Add a header.")


def read_values(blocks: Iterable[Block], layout: TextLayout, delimiter: str = "\t") -> RawMatrix:
    """The matrix from the blocks of a file whose layout is known."""
    names, roles = layout.labels.names, layout.roles
    text: dict[int, list[str]] = {column: [] for column in sorted(set(range(len(names))).difference(roles.values))}
    values = np.empty((0, len(roles.values)))
    filled = 0
    for block, rows in _parse_blocks(_from_line(blocks, layout.start), layout, list(text), delimiter):
        end = filled + len(rows.values)
        check_shape(end, len(roles.values))
        if not filled:  # room for a whole file of such lines; what stays unwritten takes no memory
            expected = int(1.1 * end * block.file_size / len(block.text))
            values = np.empty((min(expected, MATRIX_VALUES // len(roles.values)), len(roles.values)))
        if end > len(values):
            values.resize((end + end // 4, len(roles.values)), refcheck=False)
        values[filled:end] = rows.values
        filled = end
        for column, cells in zip(text.values(), rows.text, strict=True):
            column += cells
    values.resize((filled, len(roles.values)), refcheck=False)
    body = PlainTable(names, dict(text), values)
    return assemble(body, body.numbers, roles, layout.labels, layout.marks.semicolons)


def _parse_blocks(
    blocks: Iterator[Block], layout: TextLayout, text: list[int], delimiter: str
) -> Iterator[tuple[Block, ParsedRows]]:
    names, roles, marks = layout.labels.names, layout.roles, layout.marks
    parser = BlockParser(text, roles.values, delimiter, marks.decimal_mark)

    def parse(block: Block) -> ParsedRows:
        check_ending(block, delimiter)
        rows = parser.parse(block.text, compiled=repays_the_kernel(block.file_size))
        if rows is not None:
            return rows
        table = PlainTable.of_rows(names, list(full_rows(split_rows(block, delimiter), names)))
        return ParsedRows([table.text[column] for column in text], values_of(table, roles, marks))

    while group := list(islice(blocks, workers(None))):
        yield from zip(group, in_threads(parse, group), strict=True)
    pa.default_memory_pool().release_unused()


def _from_line(blocks: Iterable[Block], line: int) -> Iterator[Block]:
    for block in blocks:
        if block.line < line:
            parts = block.text.split("\n", line - block.line)
            block = Block(line, parts[-1] if len(parts) > line - block.line else "", block.file_size)
        if block.text:
            yield block
