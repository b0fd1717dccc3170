"""A look inside an .xlsx archive before calamine loads a sheet, which takes memory for every cell up to the last."""

import re
import zipfile
from operator import itemgetter
from pathlib import Path
from xml.etree import ElementTree

from jointomics.errors import InputError, count
from jointomics.io.files import BLOCK_CHARACTERS, TABLE_CELLS, WHOLE_FILE_BYTES, check_shape, check_unpacked

# The tag of a cell that has content. Only cells have an attribute r with letters.
_FILLED_CELL = re.compile(rb' r="([A-Z]{1,3})(\d+)"[^>]*+(?<!/)><(?!/)')
# A formula whose result is empty text has t="str"; one that was never calculated has no type.
_UNCALCULATED = re.compile(rb'(?<!t="str")><f[ >][^<]*</f>(?:<v ?/>|<v></v>)?</c>')
_CHEAP_CELLS = 2_000_000
_MOST_CELLS_FOR_EACH_FILLED = 50


def check_archive(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        if not {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
            raise InputError("this is a zip archive. Unpack it, and name the file inside.")
        check_unpacked(sum(part.file_size for part in archive.infolist()), path.stat().st_size, WHOLE_FILE_BYTES)
        faulty = archive.testzip()
        if faulty:
            raise zipfile.BadZipFile(f"wrong checksum in {faulty}")


def check_sheet(path: Path, sheet: str) -> list[str]:
    """Refuse a sheet that is too large, or nearly empty up to a stray cell. Returns notes."""
    columns: set[bytes] = set()
    last_row = filled = uncalculated = 0
    with zipfile.ZipFile(path) as archive:
        part = _part_of(archive, sheet)
        if part is None:
            return []
        with archive.open(part) as stream:
            rest = b""
            while chunk := stream.read(BLOCK_CHARACTERS):
                xml, _, rest = (rest + chunk).rpartition(b"row>")
                cells = _FILLED_CELL.findall(xml)
                columns.update(map(itemgetter(0), cells))
                last_row = max(last_row, int(cells[-1][1]) if cells else 0)
                filled += len(cells)
                uncalculated += len(_UNCALCULATED.findall(xml)) if b"</f>" in xml else 0
    last_column = max(columns, key=_column_number, default=b"A")
    if last_row * _column_number(last_column) > max(_CHEAP_CELLS, _MOST_CELLS_FOR_EACH_FILLED * filled):
        raise InputError(
            f"the sheet {sheet!r} reaches to column {last_column.decode()} and row {last_row}, with only "
            f"{count(filled, 'cell')} filled. Delete the stray cells outside the table."
        )
    check_shape(last_row, _column_number(last_column), TABLE_CELLS)
    if not uncalculated:
        return []
    return [
        f"{count(uncalculated, 'formula')} of {path.name} read as missing, since no result is stored. "
        "Open the workbook in a spreadsheet program, and save it."
    ]


def _part_of(archive: zipfile.ZipFile, sheet: str) -> str | None:
    """The sheet's XML file. None in the archives of other formats, such as .ods."""
    if not {"xl/workbook.xml", "xl/_rels/workbook.xml.rels"} <= set(archive.namelist()):
        return None
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    for entry in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet"):
        for attribute, link in entry.items():
            if entry.get("name") == sheet and attribute.endswith("}id"):
                return "xl/" + targets[link].removeprefix("/").removeprefix("xl/")
    return None


def _column_number(letters: bytes) -> int:
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number
