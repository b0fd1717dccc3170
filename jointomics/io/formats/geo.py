"""GEO's series matrices and platform tables."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice

from jointomics.errors import InputError
from jointomics.io.cells import TextTable, clean
from jointomics.io.files import TABLE_CELLS, Block, damaged, within
from jointomics.io.formats.delimited import full_rows, split_rows
from jointomics.io.formats.geo_samples import sample_table
from jointomics.io.formats.text_matrix import TextLayout, read_values
from jointomics.io.raw_matrix import RawMatrix


def _table_blocks(blocks: Iterator[Block], kind: str, preamble: list[str]) -> Iterator[Block]:
    """The text between GEO's two markers. The text above it is added to ``preamble``."""
    begin, end = f"!{kind}_table_begin", f"!{kind}_table_end"
    inside = False
    for line, text, file_size in blocks:
        if not inside:
            above, found, text = text.partition(begin)
            preamble.append(above)
            inside = bool(found)
            line += above.count("\n") + 1
            text = text.partition("\n")[2]
        text, found, _ = text.partition(end)
        if text.strip():
            yield Block(line, text, file_size)
        if found:
            return
    raise damaged(f"the line {end if inside else begin} is missing")


def read_series_matrix(blocks: Iterator[Block]) -> RawMatrix:
    preamble: list[str] = []
    table = _table_blocks(blocks, "series_matrix", preamble)
    first = next(table, Block(1, ""))
    rows = list(islice(split_rows(first, "\t"), 6))
    if len(rows) < 2 or not any(rows[0].cells[1:]):
        deque(table, 0)
        raise InputError(
            "this series matrix has no expression values, as is usual for sequencing. Take the matrix from the "
            "series' supplementary files; this file can still serve as the clinical table."
        )
    names = rows[0].cells
    body = list(full_rows(rows[1:], names))
    if not body:
        raise damaged("the table has no rows of values")
    matrix = read_values(chain([first], table), TextLayout.declared(names, body, 1))
    samples = sample_table("".join(preamble))
    position = {sample: row for row, sample in enumerate(samples.column(0))}
    if position.keys() != set(matrix.columns):
        raise damaged("the table's samples are not those of the line !Sample_geo_accession")
    return replace(matrix, column_table=samples.take([position[s] for s in matrix.columns]), oriented=True)


def read_series_samples(blocks: Iterator[Block]) -> TextTable:
    preamble: list[str] = []
    deque(_table_blocks(blocks, "series_matrix", preamble), 0)
    return sample_table("".join(preamble))


def read_platform(blocks: Iterator[Block]) -> TextTable:
    """The table of a SOFT or .annot file. Quotes in it are plain characters, and rows may stop early."""
    rows: list[list[str]] = []
    for block in _table_blocks(blocks, "platform", []):
        rows += [line.split("\t") for line in block.text.split("\n") if line.strip()]
        within(len(rows) * len(rows[0]), TABLE_CELLS, "cells")
    if len(rows) < 2:
        raise InputError("this platform has no probe table. Sequencing platforms need none: leave the probes key out.")
    width = len(rows[0])
    body = [[*map(clean, cells[:width]), *[""] * (width - len(cells))] for cells in rows[1:]]
    return TextTable.of_rows(list(map(clean, rows[0])), body)
