"""GEO's series matrices and platform tables."""

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice

from jointomics.errors import InputError
from jointomics.io.cells import TextTable, clean
from jointomics.io.files import TABLE_CELLS, Block, damaged, within
from jointomics.io.formats.delimited import full_rows, split_rows
from jointomics.io.formats.text_matrix import TextLayout, read_values
from jointomics.io.raw_matrix import RawMatrix

_PLAIN_FIELDS = re.compile(r"!Sample_(title|source_name_ch\d|platform_id|description)")
_CHARACTERISTICS = re.compile(r"!Sample_characteristics_ch(\d)")
_NEXT_KEY = re.compile(r";\s*(?=[^;:]+:)")


def _table_blocks(blocks: Iterator[Block], kind: str, preamble: list[str]) -> Iterator[Block]:
    """The text between GEO's two markers. The lines about samples above it are added to ``preamble``."""
    begin, end = f"!{kind}_table_begin", f"!{kind}_table_end"
    inside = False
    for line, text in blocks:
        if not inside:
            above, found, text = text.partition(begin)
            preamble += [row for row in above.split("\n") if row.startswith("!Sample_")]
            line, text, inside = line + above.count("\n") + 1, text.partition("\n")[2], bool(found)
        text, found, _ = text.partition(end)
        if text.strip():
            yield Block(line, text)
        if found:
            deque(blocks, 0)  # a compressed file's checksum is at its end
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
    samples = _samples(preamble)
    position = {sample: row for row, sample in enumerate(samples.column(0))}
    if position.keys() != set(matrix.columns):
        raise damaged("the table's samples are not those of the line !Sample_geo_accession")
    return replace(matrix, column_table=samples.take([position[s] for s in matrix.columns]), oriented=True)


def read_series_samples(blocks: Iterator[Block]) -> TextTable:
    preamble: list[str] = []
    deque(_table_blocks(blocks, "series_matrix", preamble), 0)
    return _samples(preamble)


def _samples(preamble: list[str]) -> TextTable:
    """One row a sample. Characteristics go by key, since a sample that lacks one has its others moved up."""
    lines = [[clean(cell.strip().removeprefix('"').removesuffix('"')) for cell in row.split("\t")] for row in preamble]
    ids = next(([cell for cell in cells if cell] for field, *cells in lines if field == "!Sample_geo_accession"), [])
    if not ids:
        raise damaged("the line !Sample_geo_accession is missing")
    columns: dict[str, dict[int, str]] = {"geo_accession": dict(enumerate(ids))}
    spellings: dict[str, str] = {}
    for field, *cells in lines:
        plain, channel = _PLAIN_FIELDS.fullmatch(field), _CHARACTERISTICS.fullmatch(field)
        if (plain or channel) and (len(cells) < len(ids) or any(cells[len(ids) :])):
            raise damaged(f"a line {field} has {len(cells)} cells for {len(ids)} samples")
        if plain:
            columns.setdefault(plain[1], dict(enumerate(cells)))
        for sample, cell in enumerate(cells if channel else []):
            for pair in _NEXT_KEY.split(cell):
                key, value = _key_and_value(pair)
                key = spellings.setdefault(key.casefold(), key)
                if channel and channel[1] != "1" and sample in columns.get(key, {}):
                    key += f"_ch{channel[1]}"
                if key:
                    known = columns.setdefault(key, {}).setdefault(sample, value)
                    columns[key][sample] = value if known == value else f"{known}; {value}"
        within(len(columns) * len(ids), TABLE_CELLS, "cells of characteristics")
    rows = [[column.get(sample, "") for column in columns.values()] for sample in range(len(ids))]
    return TextTable.of_rows(list(columns), rows)


def _key_and_value(pair: str) -> tuple[str, str]:
    """Split at the first colon outside brackets, as in "status (1: dead): 0"; without a colon, at "="."""
    found = re.match(r"((?:[^:(]|\([^()]*\))*):", pair) or re.match(r"([^:]*):", pair) or re.match(r"([^=]*)=", pair)
    return (clean(found[1]), clean(pair[found.end() :])) if found else ("", "")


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
