"""Worksheets as rows of text, which are then read like delimited files."""

import zipfile
from pathlib import Path
from typing import Any

from jointomics.errors import InputError, some
from jointomics.io.cells import cell_text
from jointomics.io.files import TABLE_CELLS, WHOLE_FILE_BYTES, check_shape, library_errors, optional_library, within
from jointomics.io.formats.delimited import Row, find_header, opening_rows
from jointomics.io.formats.ods_parts import MergedCells, merged_cells
from jointomics.io.formats.xlsx_parts import check_archive, check_sheet
from jointomics.preprocess.labels import find_label


def read_sheet(path: Path, sheet: str | int | None) -> tuple[list[Row], list[str]]:
    """The rows of a sheet, by name or by number from 1, and notes. By default it is the first visible table."""
    within(path.stat().st_size, WHOLE_FILE_BYTES, "bytes")
    calamine = optional_library("python_calamine", "python-calamine")
    with library_errors():
        is_archive = zipfile.is_zipfile(path)
        if is_archive:
            check_archive(path)
        with calamine.CalamineWorkbook.from_path(path) as book:
            visible = [tab.name for tab in book.sheets_metadata if tab.visible == calamine.SheetVisibleEnum.Visible]
            candidates = visible if sheet is None else [_named(sheet, list(book.sheet_names), visible)]
            for name in [*candidates, candidates[0]]:  # the first after all, if none has a table
                notes = check_sheet(path, name) if is_archive else []
                cells, merged = _load(calamine, book, path, name)
                if cells.height > 1 and cells.width > 1:
                    break
            check_shape(cells.total_height, cells.total_width, TABLE_CELLS)
            grid = cells.to_python(skip_empty_area=False)
    rows = [Row(line, list(map(cell_text, values))) for line, values in enumerate(grid, 1)]
    rows = [row for row in rows if any(row.cells)]
    if merged:
        _fill_merged(rows, merged)
    if sheet is None and len(visible) > 1:
        notes.insert(0, f"Read the sheet {name!r} of {path.name}; the key sheet chooses another.")
    return rows, notes


def _load(calamine: Any, book: Any, path: Path, name: str) -> tuple[Any, list[MergedCells]]:
    try:
        cells = book.get_sheet_by_name(name, load_merged_cells=True)
    except calamine.MergedCellsNotSupported:  # in .ods
        return book.get_sheet_by_name(name, load_merged_cells=False), merged_cells(path, name)
    return cells, cells.merged_cell_ranges


def _fill_merged(rows: list[Row], merged: list[MergedCells]) -> None:
    """Give each cell of a merged range the value that it shows, in place.

    Up to the header, values only run down: a title that was spread across the columns would pass for their names.
    """
    cells_of = {line - 1: cells for line, cells in rows}
    ranges = []
    for (top, left), (bottom, right) in merged:
        if top in cells_of and left < len(cells_of[top]):
            covered = [row for row in range(top, min(bottom + 1, rows[-1].line)) if row in cells_of]
            ranges.append((covered, left, min(right + 1, len(cells_of[top]))))
            for row in covered:
                cells_of[row][left] = cells_of[top][left]
    header_line = rows[find_header(opening_rows(iter(rows)))[0]].line
    for covered, left, end in ranges:
        for row in covered:
            if row >= header_line:
                cells_of[row][left:end] = [cells_of[row][left]] * (end - left)


def _named(sheet: str | int, names: list[str], visible: list[str]) -> str:
    """A name may be that of a hidden sheet. A number counts the tabs that the user sees."""
    by_number = {str(number): name for number, name in enumerate(visible, 1)}
    found = find_label(str(sheet), names) or by_number.get(str(sheet))
    if found is None:
        raise InputError(f"there is no sheet {sheet!r}. Set sheet to one of {some(names, 20)}.")
    return found
