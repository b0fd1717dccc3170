"""Worksheets as rows of text, which are then read like delimited files."""

import zipfile
from collections.abc import Iterator
from pathlib import Path

from jointomics.errors import InputError, some
from jointomics.io.cells import cell_text
from jointomics.io.files import (
    TABLE_CELLS,
    WHOLE_FILE_BYTES,
    check_shape,
    check_unpacked,
    library_errors,
    optional_library,
    within,
)
from jointomics.io.formats.delimited import Row
from jointomics.preprocess.labels import find_label


def read_sheet(path: Path, sheet: str | int | None) -> tuple[Iterator[Row], list[str]]:
    """The rows of a sheet, by name or by number from 1, and notes. By default it is the first with a table."""
    within(path.stat().st_size, WHOLE_FILE_BYTES, "bytes")
    with library_errors():
        if zipfile.is_zipfile(path):
            _check_archive(path)
        with optional_library("python_calamine", "python-calamine").CalamineWorkbook.from_path(path) as book:
            names = list(book.sheet_names)
            candidates = names if sheet is None else [_named(sheet, names)]
            for name in [*candidates, candidates[0]]:  # the first after all, if none has a table
                cells = book.get_sheet_by_name(name, load_merged_cells=False)
                if cells.height > 1 and cells.width > 1:
                    break
            check_shape(cells.total_height, cells.total_width, TABLE_CELLS)
            grid = cells.to_python(skip_empty_area=False)
    rows = (Row(line, list(map(cell_text, values))) for line, values in enumerate(grid, 1))
    chosen = sheet is None and len(names) > 1
    notes = [f"Read the sheet {name!r} of {path.name}; the key sheet chooses another."] if chosen else []
    return (row for row in rows if any(row.cells)), notes


def _check_archive(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        if not {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
            raise InputError("this is a zip archive. Unpack it, and name the file inside.")
        check_unpacked(sum(part.file_size for part in archive.infolist()), path.stat().st_size, WHOLE_FILE_BYTES)
        if faulty := archive.testzip():
            raise zipfile.BadZipFile(f"wrong checksum in {faulty}")


def _named(sheet: str | int, names: list[str]) -> str:
    found = find_label(str(sheet), names)
    if found is None and str(sheet) in (numbers := [str(i + 1) for i in range(len(names))]):
        return names[numbers.index(str(sheet))]
    if found is None:
        raise InputError(f"there is no sheet {sheet!r}. Set sheet to one of {some(names, 20)}.")
    return found
