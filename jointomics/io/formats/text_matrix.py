"""Matrices from delimited text or the rows of a worksheet.

Arrow parses block after block into one growing array. A block that it refuses is taken cell by cell, as
worksheets are, which either mends it or finds the cell to blame.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np
import pyarrow as pa

from jointomics.errors import InputError, count, some
from jointomics.io.cells import MISSING_AMONG_NUMBERS, Marks, TextTable, is_row_numbers, is_word
from jointomics.io.files import Block, check_shape
from jointomics.io.formats.arrow_blocks import BlockParser, Piece
from jointomics.io.formats.delimited import (
    ID_HEADER,
    SAMPLED_ROWS,
    UNNAMED,
    Row,
    check_ending,
    find_delimiter,
    find_header,
    full_rows,
    opening_lines,
    split_rows,
)
from jointomics.io.raw_matrix import GENE_ANNOTATION, RawMatrix
from jointomics.parallel.threads import in_threads, workers


@dataclass(frozen=True)
class Layout:
    """Which columns hold text and which numbers. The first text column holds the ids."""

    names: list[str]
    text: list[int]
    numeric: list[int]
    label_rows: list[Row]
    """Rows between the header and the values, which describe the columns."""
    marks: Marks

    @staticmethod
    def declared(names: list[str], text_columns: int, label_rows: list[Row], rows: Sequence[Row]) -> "Layout":
        """For formats that state their layout."""
        numeric = [column for column in range(text_columns, len(names)) if names[column]]
        text = sorted(set(range(len(names))).difference(numeric))
        return Layout(names, text, numeric, label_rows, _marks(rows, numeric, False))


def _marks(rows: Sequence[Row], numeric: list[int], semicolons: bool) -> Marks:
    cells = [row.cells[column] for row in rows for column in numeric]
    return Marks.seen_in(cells, semicolons) if semicolons or "," in "".join(cells) else Marks()


def _find_layout(rows: Sequence[Row], semicolons: bool) -> tuple[Layout, int]:
    """The layout of a table that starts with these rows, and the line at which its values start."""
    position, names = find_header(rows)
    body = list(full_rows(rows[position + 1 :], names))
    columns = list(zip(*(row.cells for row in body), strict=True))
    shown = [column for column, cells in enumerate(columns) if names[column] or any(cells)]
    worded = [c for c in shown if GENE_ANNOTATION.fullmatch(names[c]) or _is_text(columns[c])]
    ids = _id_column(names, columns, shown[0], worded)
    numeric = [c for c in shown if c != ids and c not in worded and (c != shown[0] or names[c] not in UNNAMED)]
    if not numeric:
        raise InputError(f"no column holds numbers. The header is {some(names)}; is this the expression matrix?")
    if unnamed := [column + 1 for column in numeric if not names[column]]:
        raise InputError(f"column {unnamed[0]} has values but no name in line {rows[position].line}. Name it.")
    like_values = all(not is_word(names[c]) for c in numeric) and not ID_HEADER.fullmatch(names[ids])
    if like_values and any("." in names[c].removesuffix(".0") for c in numeric):
        raise InputError(f"line {rows[position].line} holds values where the sample ids should be. Add a header.")
    text = sorted(set(range(len(names))).difference(numeric), key=lambda column: (column != ids, column))
    labels = 0
    while labels < len(body) - 1 and _is_text([body[labels].cells[column] for column in numeric], share=1):
        labels += 1
    layout = Layout(names, text, numeric, body[:labels], _marks(body[labels:], numeric, semicolons))
    return layout, body[labels].line


def _id_column(names: list[str], columns: Sequence[Sequence[str]], first: int, worded: list[int]) -> int:
    """The first column, unless it holds row numbers or values and a later one holds the ids."""
    if first in worded or ID_HEADER.fullmatch(names[first]):
        return first
    if names[first] in UNNAMED:
        return first + 1 if first + 1 in worded and is_row_numbers(columns[first]) else first
    named = [column for column in worded if ID_HEADER.fullmatch(names[column])]
    if named and all(map(str.isdecimal, columns[first])) and named[0] == first + 1:
        return first  # numbered probes, with their symbols beside them
    if not named and any(re.fullmatch(r"-?\d+[.,]\d+", cell) for cell in columns[first]):
        raise InputError(f"the first column, {names[first]!r}, holds values. Put the gene or sample ids first.")
    return named[0] if named else first


def _is_text(cells: Sequence[str], share: float = 0.7) -> bool:
    """Whether the cells are words. A few words among numbers are faults, to be reported later."""
    if all(cell.lower() not in MISSING_AMONG_NUMBERS and not is_word(cell) for cell in cells[-3:]):
        return False
    known = [cell for cell in cells if cell.lower() not in MISSING_AMONG_NUMBERS]
    return bool(known) and sum(map(is_word, known)) >= share * len(known)


def _parse_cells(rows: Iterable[Row], layout: Layout) -> Piece:
    rows = list(full_rows(rows, layout.names))
    cells = [row.cells[column] for row in rows for column in layout.numeric]
    numbers = layout.marks.numbers(cells)
    if numbers is None:
        suspects = chain(
            (i for i, cell in enumerate(cells) if layout.marks.numbers([cell]) is None),
            (i for i, cell in enumerate(cells) if ("." if layout.marks.comma else ",") in cell and cell != "."),
            (i for i, cell in enumerate(cells) if "." in cell and cell != "."),
        )
        row, column = divmod(index := next(suspects), len(layout.numeric))
        raise InputError(
            f"line {rows[row].line} ({rows[row].cells[layout.text[0]][:40]!r}) has {cells[index][:40]!r} in the column "
            f"{layout.names[layout.numeric[column]]!r}, which is not a plain number. Write numbers with one kind of "
            "decimal mark and no thousands separators, and leave missing ones empty."
        )
    texts = [[row.cells[column] for column in layout.text] for row in rows]
    return texts, numbers.reshape(len(rows), len(layout.numeric))


def _parse_blocks(blocks: Iterator[Block], layout: Layout, delimiter: str) -> Iterator[Piece]:
    marks = layout.marks
    point = "," if marks.comma or (marks.semicolons and not marks.point) else "."
    arrow = BlockParser(layout.text, layout.numeric, delimiter, point)

    def parse(block: Block) -> Piece:
        check_ending(block, delimiter)
        return arrow.parse(block.text) or _parse_cells(split_rows(block, delimiter), layout)

    while group := list(islice(blocks, workers(None))):
        yield from in_threads(parse, group)
    pa.default_memory_pool().release_unused()


def _assemble(pieces: Iterable[Piece], layout: Layout) -> RawMatrix:
    texts: list[Sequence[str]] = []
    numbers = bytearray()  # grows in place, where joining arrays would need twice the memory
    for cells, values in pieces:
        filled = [row for row, own in enumerate(cells) if any(own) or not np.isnan(values[row]).all()]
        texts += [cells[row] for row in filled]
        check_shape(len(texts), len(layout.numeric))
        if filled:
            numbers += (values if len(filled) == len(cells) else values[filled]).data.cast("B")
    if not texts:
        raise InputError("there are no expression values below the header.")
    described = [i for i, column in enumerate(layout.text) if i and layout.names[column]]
    labels = [row.cells[layout.text[0]] for row in layout.label_rows]
    semicolons = layout.marks.semicolons
    return RawMatrix(
        np.frombuffer(numbers).reshape(len(texts), len(layout.numeric)),
        [cells[0] for cells in texts],
        [layout.names[column] for column in layout.numeric],
        TextTable.of_rows(
            [layout.names[layout.text[i]] for i in described], [[c[i] for i in described] for c in texts], semicolons
        ),
        TextTable.of_rows(labels, [[row.cells[c] for row in layout.label_rows] for c in layout.numeric], semicolons),
        id_header=layout.names[layout.text[0]],
        notes=[f"{count(len(labels), 'row')} below the header read as labels: {some(labels)}."] if labels else [],
    )


def from_line(blocks: Iterable[Block], line: int) -> Iterator[Block]:
    for block in blocks:
        if block.line >= line:
            yield block
        elif len(parts := block.text.split("\n", line - block.line)) > line - block.line:
            yield Block(line, parts[-1])


def read_values(blocks: Iterable[Block], layout: Layout, delimiter: str = "\t") -> RawMatrix:
    """The matrix from blocks that start at its first row of values."""
    return _assemble(_parse_blocks((block for block in blocks if block.text), layout, delimiter), layout)


def read_text_matrix(blocks: Iterator[Block]) -> RawMatrix:
    first = next(blocks, Block(1, ""))
    opening = opening_lines(first)
    delimiter = find_delimiter(opening)
    layout, start = _find_layout(list(split_rows(opening, delimiter)), delimiter == ";")
    return read_values(from_line(chain([first], blocks), start), layout, delimiter)


def matrix_of_rows(rows: Iterator[Row]) -> RawMatrix:
    opening = list(islice(rows, SAMPLED_ROWS))
    layout, start = _find_layout(opening, False)
    rest = chain((row for row in opening if row.line >= start), rows)
    groups = iter(lambda: list(islice(rest, 500)), [])
    return _assemble((_parse_cells(group, layout) for group in groups), layout)
