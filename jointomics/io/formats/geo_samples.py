"""The table of samples in the lines that start with !Sample_, above a GEO series matrix."""

import re

from jointomics.io.cells import TextTable, clean
from jointomics.io.files import TABLE_CELLS, damaged, within

_PLAIN_FIELDS = re.compile(r"!Sample_(title|source_name_ch\d|platform_id|description)")
_CHARACTERISTICS = re.compile(r"!Sample_characteristics_ch(\d)")
_BRACKETED = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")


def sample_table(preamble: str) -> TextTable:
    """One row a sample. Characteristics go by key, since a sample that lacks one has its others moved up."""
    lines = _sample_lines(preamble)
    accessions = [cells for field, cells in lines if field == "!Sample_geo_accession"]
    ids = [cell for cell in accessions[0] if cell] if accessions else []
    if not ids:
        raise damaged("the line !Sample_geo_accession is missing")
    columns: dict[str, dict[int, str]] = {"geo_accession": dict(enumerate(ids))}
    spellings: dict[str, str] = {}
    for field, cells in _rejoined(lines, len(ids)):
        plain, channel = _PLAIN_FIELDS.fullmatch(field), _CHARACTERISTICS.fullmatch(field)
        complete = len(cells) >= len(ids) and not any(cells[len(ids) :])
        # Free text that cannot be assigned to samples is passed over. A characteristic may be the outcome.
        if plain and complete:
            columns.setdefault(plain[1], dict(enumerate(cells)))
        elif channel and not complete:
            raise damaged(f"a line {field} has {len(cells)} cells for {len(ids)} samples")
        elif channel:
            _add_characteristics(columns, spellings, cells[: len(ids)], channel[1])
        within(len(columns) * len(ids), TABLE_CELLS, "cells of characteristics")
    rows = [[column.get(sample, "") for column in columns.values()] for sample in range(len(ids))]
    return TextTable.of_rows(list(columns), rows)


def _sample_lines(preamble: str) -> list[tuple[str, list[str]]]:
    """Each field with its cells. A line break in a submitter's text continues the line."""
    lines = []
    for line in re.split(r"\n(?=!)", preamble):
        if line.startswith("!Sample_"):
            field, *cells = (cell.strip().replace("\n", " ") for cell in line.split("\t"))
            lines.append((field, [clean(cell.removeprefix('"').removesuffix('"')) for cell in cells]))
    return lines


def _rejoined(lines: list[tuple[str, list[str]]], samples: int) -> list[tuple[str, list[str]]]:
    """GEO wraps a very long line, and repeats the name of the field before the rest of its cells."""
    joined: list[tuple[str, list[str]]] = []
    for field, cells in lines:
        if joined and joined[-1][0] == field and len(joined[-1][1]) + len(cells) <= samples:
            joined[-1][1].extend(cells)
        else:
            joined.append((field, list(cells)))
    return joined


def _add_characteristics(
    columns: dict[str, dict[int, str]], spellings: dict[str, str], cells: list[str], channel: str
) -> None:
    for sample, cell in enumerate(cells):
        for key, value in _keys_and_values(cell):
            key = spellings.setdefault(key.casefold(), key)
            if channel != "1" and sample in columns.get(key, {}):
                key += f"_ch{channel}"
            known = columns.setdefault(key, {}).setdefault(sample, value)
            if known != value:
                columns[key][sample] = f"{known}; {value}"


def _keys_and_values(cell: str) -> list[tuple[str, str]]:
    """Split "age: 61; status (0: alive; 1: dead): 0" at the semicolons and colons outside brackets."""
    masked = _BRACKETED.sub(lambda found: "_" * len(found[0]), cell)
    if ":" not in masked:
        masked = cell
    separator = ":" if ":" in masked else "="
    pairs = []
    start = 0
    while (middle := masked.find(separator, start)) >= 0:
        end = _end_of_value(masked, middle, separator)
        pairs.append((clean(cell[start:middle]), clean(cell[middle + 1 : end])))
        start = end + 1
    return [(key, value) for key, value in pairs if key]


def _end_of_value(text: str, start: int, separator: str) -> int:
    """A value runs to the last semicolon before the next key, or to the end."""
    semicolon = text.find(";", start)
    following = text.find(separator, semicolon) if semicolon >= 0 else -1
    return text.rfind(";", start, following) if following >= 0 else len(text)
