"""The merged cells of an OpenDocument sheet, which calamine does not report."""

import zipfile
from pathlib import Path
from xml.etree import ElementTree

MergedCells = tuple[tuple[int, int], tuple[int, int]]
"""The first and the last cell, each as its row and column from 0."""

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def merged_cells(path: Path, sheet: str) -> list[MergedCells]:
    with zipfile.ZipFile(path) as archive:
        content = archive.read("content.xml") if "content.xml" in archive.namelist() else b""
    if b"-spanned" not in content:
        return []
    tables = ElementTree.fromstring(content).iter(f"{_TABLE}table")
    table = next(table for table in tables if table.get(f"{_TABLE}name") == sheet)
    merged, top = [], 0
    for row in table.iter(f"{_TABLE}table-row"):
        left = 0
        for cell in row:
            height, width = _number(cell, "rows-spanned"), _number(cell, "columns-spanned")
            if height > 1 or width > 1:
                merged.append(((top, left), (top + height - 1, left + width - 1)))
            left += _number(cell, "columns-repeated")
        top += _number(row, "rows-repeated")
    return merged


def _number(element: ElementTree.Element, name: str) -> int:
    return int(element.get(f"{_TABLE}number-{name}", 1))
