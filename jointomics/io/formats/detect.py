"""Choose the reader from a file's first bytes, since downloads often have no telling suffix."""

import re
from dataclasses import replace
from pathlib import Path

from jointomics.errors import InputError
from jointomics.io.cells import TextTable
from jointomics.io.files import MATRIX_BYTES, TABLE_BYTES, damaged, first_bytes, reading, text_blocks
from jointomics.io.formats import delimited, excel, gct, geo, h5ad, r_data, text_matrix
from jointomics.io.raw_matrix import RawMatrix

_SIGNATURES = {
    "excel": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "parquet": rb"PAR1",
    "h5ad": rb"\x89HDF",
    "r": rb"RD[XAB][23]\n|[XB]\n\0|A\n[23]\n\d+\n",
    "gct": rb"#1\.[23]\s",
    "series": rb"!S(eries|ample)_|!series_matrix_table_begin",
    "platform": rb"\^(PLATFORM|Annotation|DATABASE)|!Platform_|!platform_table_begin",
    "web page": rb"(?i)<!doctype html|<html",
}
_BINARY_SUFFIXES = (".xlsx", ".parquet", ".h5ad", ".rds", ".rda", ".rdata")


def file_format(path: Path) -> str:
    with reading(path):
        start = first_bytes(path).removeprefix(b"\xef\xbb\xbf").lstrip()
        kind = next((kind for kind, signature in _SIGNATURES.items() if re.match(signature, start)), "text")
        if not start:
            raise InputError("the file is empty. Download or export it again.")
        if kind == "web page" or start.startswith(b"version https://git-lfs"):
            raise InputError("this is a web page or a link to the data, not the data. Download the file itself.")
        if kind == "text" and path.suffix.lower() in _BINARY_SUFFIXES:
            raise damaged(f"it does not start as a {path.suffix} file does")
        return kind


def read_raw_matrix(path: Path, sheet: str | int | None = None, r_object: str | None = None) -> RawMatrix:
    kind = file_format(path)
    with reading(path):
        if kind == "excel":
            rows, notes = excel.read_sheet(path, sheet)
            matrix = text_matrix.matrix_of_rows(rows)
            return replace(matrix, notes=notes + matrix.notes)
        if kind == "parquet":
            from jointomics.io.formats.parquet import read_parquet_matrix

            return read_parquet_matrix(path)
        if kind == "h5ad":
            return h5ad.read_h5ad_matrix(path)
        if kind == "r":
            return r_data.read_r_matrix(path, r_object)
        if kind == "platform":
            raise InputError("this is a GEO platform or SOFT file. Give the series matrix, and this file as probes.")
        if kind == "series":  # the free text of GEO's submitters comes in any encoding
            return geo.read_series_matrix(text_blocks(path, MATRIX_BYTES, "replace"))
        return (gct.read_gct if kind == "gct" else text_matrix.read_text_matrix)(text_blocks(path, MATRIX_BYTES))


def read_text_table(
    path: Path, sheet: str | int | None = None, r_object: str | None = None
) -> tuple[TextTable, list[str]]:
    """A table of any format, and notes. Of a file that has a matrix too, it is the table of the samples."""
    kind = file_format(path)
    with reading(path):
        if kind == "excel":
            rows, notes = excel.read_sheet(path, sheet)
            return delimited.table_of_rows(rows), notes
        if kind == "parquet":
            from jointomics.io.formats.parquet import read_parquet_table

            return read_parquet_table(path), []
        if kind == "h5ad":
            return h5ad.read_h5ad_table(path), []
        if kind == "r":
            return r_data.read_r_table(path, r_object), []
        if kind == "gct":
            matrix = gct.read_gct(text_blocks(path, MATRIX_BYTES))
            return TextTable.of_rows(["id"], [[sample] for sample in matrix.columns]).beside(matrix.column_table), []
        if kind == "series":
            return geo.read_series_samples(text_blocks(path, MATRIX_BYTES, "replace")), []
        if kind == "platform":
            return geo.read_platform(text_blocks(path, TABLE_BYTES, "replace")), []
        return delimited.read_delimited_table(text_blocks(path, TABLE_BYTES)), []
