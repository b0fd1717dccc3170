"""Delimited text as R, pandas and spreadsheets write it: the delimiter, the header and the rows."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from jointomics.errors import InputError
from jointomics.io.cells import TextTable, clean_all, is_row_numbers, is_word
from jointomics.io.files import COLUMNS, TABLE_CELLS, Block, damaged, within

SAMPLED_ROWS = 60
UNNAMED = ("", "Unnamed: 0")  # the second is what pandas makes of the first

_SAMPLED_CHARACTERS = 100_000
_MOST_OPENING_ROWS = 10_000
_FEWEST_SAMPLED_ROWS = 16  # of a very wide table
_DELIMITERS = "\t;,|"
ID_HEADER = re.compile(r"(sample|patient|gene|probe)s?[ _.]?(id|name|symbol)?|id|id_ref|symbol", re.IGNORECASE)


class Row(NamedTuple):
    """The cells of a row, and the line where it starts."""

    line: int
    cells: list[str]


def split_rows(block: Block, delimiter: str) -> Iterator[Row]:
    """The rows that are not blank, with clean cells."""
    text = block.text
    if '"' in text:
        ends = f"(?={re.escape(delimiter)}|$)"
        text = re.sub(rf'\\"(?!{ends})', '""', text, flags=re.MULTILINE)  # write.table's quote within quotes
        text = re.sub(rf'" +{ends}', '"', text, flags=re.MULTILINE)
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    line = block.line
    try:
        for cells in reader:
            within(len(cells), COLUMNS, "columns")
            spans_lines = block.line + reader.line_num - line > 1
            delimiters_in_a_row = max(len(cells) - 1, 1)
            if spans_lines and any("\n" in cell and cell.count(delimiter) >= delimiters_in_a_row for cell in cells):
                raise csv.Error("a quoted cell swallows whole rows")
            cleaned = clean_all(cells)
            if any(cleaned):
                yield Row(line, cleaned)
            line = block.line + reader.line_num
    except csv.Error as error:
        raise InputError(
            f"line {line} has a stray or unclosed quote ({error}). Mend it, or export it again if it is cut short."
        ) from error


def opening_lines(block: Block) -> Block:
    """Enough of the first lines to tell the layout, not counting comments and blank lines."""
    end = rows = 0
    for line in re.finditer(r".+\n?", block.text):
        end = line.end()
        if not line[0].startswith("#") and line[0].strip(_DELIMITERS + " \n"):
            rows += 1
        if rows >= SAMPLED_ROWS or (rows >= _FEWEST_SAMPLED_ROWS and end > _SAMPLED_CHARACTERS):
            inside_quotes = block.text.count('"', 0, end) % 2 == 1
            if not inside_quotes or rows >= 2 * SAMPLED_ROWS:
                break
    return Block(block.line, block.text[:end])


def find_delimiter(opening: Block) -> str:
    """The delimiter that gives most lines the same number of cells. Spaces count only if nothing else does.

    csv.Sniffer fails on titles and on R's short header, and CleverCSV on one sample with ids such as TP53|7157.
    """
    unquoted = re.sub(r'"[^"\n]*"', "x", opening.text)
    lines = [line for line in unquoted.split("\n") if line.strip() and not line.startswith("#")]

    def agreement(delimiter: str) -> float:
        counts = [len(line.split()) - 1 if delimiter == " " else line.count(delimiter) for line in lines]
        usual = _most_common(counts[len(counts) // 2 :])
        # R's header has one cell fewer than its rows.
        return sum(count > 0 and usual - 1 <= count <= usual for count in counts) / len(lines)

    if not lines:
        return "\t"
    best = max(_DELIMITERS, key=agreement)
    if agreement(best) < 0.5 and agreement(" ") > 0.9:
        return " "
    return best


def find_header(rows: Sequence[Row]) -> tuple[int, list[str]]:
    """Which of the first rows is the header, below any titles and comments, and a name for every column."""
    if len(rows) < 2:
        raise InputError("it has no rows of data below a header. Check that it is the right file, and complete.")
    body = [row.cells for row in rows[max(len(rows) // 2, 1) :]]
    width = _most_common(map(len, body))
    used = len({column for cells in body for column, cell in enumerate(cells) if cell})
    has_numbers = not all(is_word(cell) for cell in body[-1] if cell)
    for position, (_, cells) in enumerate(rows[:-1]):
        below = rows[position + 1].cells
        names_below = all(is_word(cell) for cell in below if cell)
        is_comment = cells[0].startswith("#") and (below[0].startswith("#") or names_below or len(cells) != width)
        # Only the corner of a header may be empty, so a fuller row of names below is the real one.
        empty_corner = int(not cells[0] and len(cells) > 3)
        is_title = has_numbers and names_below and _filled(below) > _filled(cells) + empty_corner
        names_most_columns = 2 * _filled(cells) > used or (used <= 2 and bool(cells[-1]))
        if not is_comment and not is_title and len(cells) >= used - 1 and names_most_columns:
            return position, _column_names(rows[position], [row.cells for row in rows[position + 1 :]], width)
    raise InputError("no row names the columns. Put the column names in one row, above the data.")


def _column_names(header: Row, body: list[list[str]], width: int) -> list[str]:
    names = list(header.cells)
    if len(names) == width - 1 and any(len(cells) == width and cells[-1] for cells in body):
        # R's write.table leaves the column of row names unnamed. A lost name or a decimal comma looks the same.
        shifted = any(len(cells) > 1 and cells[0] != cells[1] and not is_word(cells[1]) for cells in body)
        if not (ID_HEADER.fullmatch(names[0]) and shifted and not is_row_numbers([cells[0] for cells in body])):
            return ["", *names]
    while len(names) > width and not names[-1]:
        names.pop()
    if any(any(cells[len(names) :]) for cells in body):
        return names  # so that the row with too many cells is reported
    return names + [""] * (width - len(names))


def full_rows(rows: Iterable[Row], names: Sequence[str]) -> Iterator[Row]:
    """Rows with one cell for each name. A short or long row is an error, since its cells may have shifted."""
    width = len(names)
    named = max((column + 1 for column, name in enumerate(names) if name), default=1)
    for line, cells in rows:
        if len(cells) == width:
            yield Row(line, cells)
        elif len(cells) >= named and not any(cells[width:]):
            yield Row(line, (cells + [""] * width)[:width])
        elif not cells[0].startswith("#"):
            if len(cells) < width:
                cause = "The file may be cut short, or have a remark below the table"
            else:
                cause = "A name may be missing, or a cell may hold an unquoted delimiter, such as a decimal comma"
            raise InputError(
                f"line {line} ({cells[0][:40]!r}) has {len(cells):,} cells, but the header has {width:,}. {cause}. "
                "Give every row one cell for each column."
            )


def check_ending(block: Block, delimiter: str) -> None:
    """An empty last cell without a line end, in a column that is otherwise full, marks a cut."""
    if block.text.endswith(delimiter) and delimiter != " " and delimiter + "\n" not in block.text:
        raise damaged("the last line stops before its last cell")


def table_of_rows(rows: Iterable[Row], semicolons: bool = False) -> TextTable:
    """The table below its header, without columns that have neither name nor content."""
    rows = iter(rows)
    first = opening_rows(rows)
    position, names = find_header(first)
    body = []
    for row in full_rows(chain(first[position + 1 :], rows), names):
        body.append(row.cells)
        within(len(body) * len(names), TABLE_CELLS, "cells")
    table = TextTable.of_rows(names, body)
    shown = [bool(name) or any(table.column(position)) for position, name in enumerate(names)]
    return TextTable(table.text.loc[:, shown], semicolons)


def opening_rows(rows: Iterator[Row]) -> list[Row]:
    """Enough rows to find the header, not counting comments."""
    opening = []
    uncommented = 0
    for row in islice(rows, _MOST_OPENING_ROWS):
        opening.append(row)
        if not row.cells[0].startswith("#"):
            uncommented += 1
        if uncommented == SAMPLED_ROWS:
            break
    return opening


def read_delimited_table(blocks: Iterable[Block]) -> TextTable:
    whole = Block(1, "".join(block.text for block in blocks))
    delimiter = find_delimiter(opening_lines(whole))
    check_ending(whole, delimiter)
    return table_of_rows(split_rows(whole, delimiter), delimiter == ";")


def _filled(cells: Sequence[str]) -> int:
    return sum(map(bool, cells))


def _most_common(numbers: Iterable[int]) -> int:
    counts = Counter(numbers)
    return max(counts, key=lambda number: (counts[number], number))
