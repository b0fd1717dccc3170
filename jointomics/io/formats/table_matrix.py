"""From a plain table to a matrix."""

import re
from collections.abc import Sequence
from itertools import chain

import numpy as np

from jointomics.arrays import Floats
from jointomics.errors import InputError, count, some
from jointomics.io.cells import Marks, TextTable
from jointomics.io.files import check_shape
from jointomics.io.formats.column_roles import IdKeys, Roles, count_label_rows, find_roles
from jointomics.io.formats.delimited import SAMPLED_ROWS
from jointomics.io.formats.plain_table import PlainTable
from jointomics.io.raw_matrix import RawMatrix

_CELLS_AT_ONCE = 1 << 18
_WHOLE_OR_GROUPED = re.compile(r"\d{0,3}|[1-9]\d{0,2}(\.\d{3})+")


def matrix_of_table(table: PlainTable, keys: IdKeys) -> RawMatrix:
    """The matrix in a table that is wholly in memory."""
    check_shape(len(table), len(table.names))
    roles = find_roles(table, keys)
    label_rows = count_label_rows(table, roles)
    labels, body = table.rows(slice(label_rows)), table.rows(slice(label_rows, None))
    return assemble(body, values_of(body, roles, decimal_marks(body, roles)), roles, labels)


def decimal_marks(table: PlainTable, roles: Roles, semicolons: bool = False) -> Marks:
    """What the first rows of values show of the way that they write numbers."""
    columns = [table.text[column][:SAMPLED_ROWS] for column in roles.values if column in table.text]
    cells = list(chain(*columns))
    if semicolons or "," in "".join(cells):
        return Marks.seen_in(cells, semicolons)
    if all(map(_WHOLE_OR_GROUPED.fullmatch, cells)) and _mixes_hundreds_and_points(columns):
        marks = Marks.seen_in(cells, semicolons)
        if marks.thousands:
            return marks
        example = next(cell for cell in cells if "." in cell)
        raise InputError(
            f"{example!r} stands among whole numbers, so its point may separate thousands. Write the numbers without "
            "thousands separators, or all with decimals."
        )
    return Marks()


def _mixes_hundreds_and_points(columns: list[Sequence[str]]) -> bool:
    """As 431 and 2.155 do in counts. A clinical variable among logged genes mixes them along one axis only."""

    def mixes(cells: Sequence[str]) -> bool:
        return any(len(cell) == 3 for cell in cells) and any("." in cell for cell in cells)

    return any(map(mixes, columns)) and (len(columns) == 1 or any(map(mixes, zip(*columns, strict=True))))


def values_of(table: PlainTable, roles: Roles, marks: Marks) -> Floats:
    """The columns of values as one array, however each is stored."""
    stored = table.number_columns
    if roles.values == list(stored):
        return table.numbers
    values = np.empty((len(table), len(roles.values)))
    as_numbers = [i for i, column in enumerate(roles.values) if column in stored]
    values[:, as_numbers] = table.numbers[:, [stored[roles.values[i]] for i in as_numbers]]
    as_text = [i for i, column in enumerate(roles.values) if column not in stored]
    if as_text:
        columns = [roles.values[i] for i in as_text]
        step = max(_CELLS_AT_ONCE // len(columns), SAMPLED_ROWS)
        for start in range(0, len(table), step):
            values[start : start + step, as_text] = _parse(table, slice(start, start + step), columns, roles.ids, marks)
    return values


def _parse(table: PlainTable, rows: slice, columns: list[int], ids: int, marks: Marks) -> Floats:
    cells = list(chain(*zip(*(table.text[column][rows] for column in columns), strict=True)))
    numbers = marks.numbers(cells)
    if numbers is not None:
        return numbers.reshape(-1, len(columns))
    index = _cell_to_blame(cells, marks)
    row, column = rows.start + index // len(columns), columns[index % len(columns)]
    raise InputError(
        f"{table.place(row)} ({table.cells(ids)[row][:40]!r}) has {cells[index][:40]!r} in the column "
        f"{table.names[column]!r}, which is not a plain number. Write numbers with one kind of decimal mark and no "
        "thousands separators, and leave missing ones empty."
    )


def _cell_to_blame(cells: Sequence[str], marks: Marks) -> int:
    """The first that is no number by itself, or else the first whose decimal mark is not that of the table."""
    for index, cell in enumerate(cells):
        if marks.numbers([cell]) is None:
            return index
    for mark in ".," if marks.comma else ",.":
        for index, cell in enumerate(cells):
            if mark in cell and cell != ".":
                return index
    return 0


def assemble(body: PlainTable, values: Floats, roles: Roles, labels: PlainTable, semicolons: bool = False) -> RawMatrix:
    """``body`` gives the ids and the annotation of ``values``, and ``labels`` are the rows above them."""
    taken = {roles.ids, *roles.values}
    annotation = body.text_table([c for c, name in enumerate(body.names) if name and c not in taken], semicolons)
    ids = list(body.cells(roles.ids))
    unnamed = [] if all(ids) else [row for row, name in enumerate(ids) if not name]
    blank = [row for row in unnamed if np.isnan(values[row]).all()]
    if blank:
        kept = np.delete(np.arange(len(ids)), blank)
        values, ids, annotation = values[kept], [ids[row] for row in kept], annotation.take(kept)
    if not ids:
        raise InputError("there are no expression values below the header.")
    label_names = list(labels.cells(roles.ids))
    label_cells = [labels.text.get(column, ()) for column in roles.values]
    notes = []
    if label_names:
        notes.append(f"{count(len(label_names), 'row')} below the header read as labels: {some(label_names)}.")
    return RawMatrix(
        values,
        ids,
        [body.names[column] for column in roles.values],
        annotation,
        TextTable.of_rows(label_names, label_cells, semicolons),
        id_header=body.names[roles.ids],
        notes=notes,
    )
