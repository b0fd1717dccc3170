"""Choose the reader from a file's first bytes, since downloads often have no telling suffix."""

import re
from dataclasses import replace
from pathlib import Path

import pandas as pd

from jointomics.errors import InputError
from jointomics.io.cells import TextTable
from jointomics.io.files import (
    MATRIX_BYTES,
    TABLE_BYTES,
    damaged,
    first_bytes,
    is_pattern,
    naming,
    reading,
    text_blocks,
)
from jointomics.io.formats import delimited, excel, gct, geo, h5ad, one_sample, r_data, text_matrix
from jointomics.io.formats.column_roles import IdKeys
from jointomics.io.formats.frames import plain_table_of
from jointomics.io.formats.table_matrix import matrix_of_table
from jointomics.io.raw_matrix import RawMatrix
from jointomics.study.align import is_anndata

_BINARY_SIGNATURES = {
    "excel": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "parquet": rb"PAR1",
    "h5ad": rb"\x89HDF",
    "r": rb"RD[XAB][23]\n|[XB]\n\0|A\n[23]\n\d+\n",
}
_TEXT_SIGNATURES = {
    "gct": r"#1\.[23]\s",
    "series": r"!S(eries|ample)_|!series_matrix_table_begin",
    "platform": r"\^(PLATFORM|Annotation|DATABASE)|!Platform_|!platform_table_begin",
}
_NOT_THE_DATA = r"(?i)<!doctype html|<html|version https://git-lfs"
_BINARY_SUFFIXES = (".xlsx", ".parquet", ".h5ad", ".rds", ".rda", ".rdata")


def file_format(path: Path) -> str:
    """A key of the signatures above, "text", or "pattern" for a path that stands for many files."""
    if is_pattern(path):
        return "pattern"
    with reading(path):
        start = first_bytes(path)
        for kind, magic in _BINARY_SIGNATURES.items():
            if re.match(magic, start):
                return kind
        # The signatures are ASCII, so this finds them in any of the encodings.
        text = start.decode("ascii", "ignore").replace("\0", "").lstrip()
        if not text:
            raise InputError("the file is empty. Download or export it again.")
        if re.match(_NOT_THE_DATA, text):
            raise InputError("this is a web page or a link to the data, not the data. Download the file itself.")
        for kind, signature in _TEXT_SIGNATURES.items():
            if re.match(signature, text):
                return kind
        if path.suffix.lower() in _BINARY_SUFFIXES:
            raise damaged(f"it does not start as a {path.suffix} file does")
        return "text"


def read_raw_matrix(
    path: Path,
    sheet: str | int | None = None,
    r_object: str | None = None,
    *,
    assay: str | None = None,
    sample: str | None = None,
    gene: str | None = None,
) -> RawMatrix:
    """The matrix in a file of any format, or in the one-sample files of a pattern. The options are study keys."""
    keys = IdKeys(sample, gene)
    if is_pattern(path):
        return one_sample.join_samples(path, lambda file: _read_file(file, sheet, r_object, None, keys), assay)
    matrix = _read_file(path, sheet, r_object, assay, keys)
    with naming(path):
        if one_sample.is_one_sample(matrix):
            return one_sample.as_one_sample(matrix, one_sample.sample_name(path.name), assay)
        if assay is not None and file_format(path) not in ("h5ad", "r"):
            raise InputError("the key assay is set, but this file holds just one matrix. Remove the key.")
    return matrix


def raw_matrix_of(
    data: object, *, assay: str | None = None, sample: str | None = None, gene: str | None = None
) -> RawMatrix:
    """The matrix in a DataFrame or an AnnData, as from a file. Its values may share memory with ``data``."""
    if is_anndata(data):
        return h5ad.matrix_of_anndata(data, assay)
    if not isinstance(data, pd.DataFrame):
        raise InputError(f"a matrix must be a DataFrame or an AnnData, with ids, and not a {type(data).__name__}.")
    if assay is not None:
        raise InputError("assay names a layer of an AnnData, and this is a DataFrame. Leave it out.")
    return matrix_of_table(plain_table_of(data), IdKeys(sample, gene))


def _read_file(path: Path, sheet: str | int | None, r_object: str | None, assay: str | None, keys: IdKeys) -> RawMatrix:
    kind = file_format(path)
    with reading(path):
        if kind == "excel":
            rows, notes = excel.read_sheet(path, sheet)
            matrix = text_matrix.matrix_of_rows(rows, keys)
            return replace(matrix, notes=notes + matrix.notes)
        if kind == "parquet":
            from jointomics.io.formats.parquet import read_parquet

            return matrix_of_table(read_parquet(path), keys)
        if kind == "h5ad":
            return h5ad.read_h5ad_matrix(path, assay)
        if kind == "r":
            return r_data.read_r_matrix(path, r_object, assay, keys)
        if kind == "platform":
            raise InputError("this is a GEO platform or SOFT file. Give the series matrix, and this file as probes.")
        blocks = text_blocks(path, MATRIX_BYTES)
        if kind == "series":
            return geo.read_series_matrix(blocks)
        if kind == "gct":
            return gct.read_gct(blocks)
        return text_matrix.read_text_matrix(blocks, keys)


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
            from jointomics.io.formats.parquet import read_parquet_text

            return read_parquet_text(path), []
        if kind == "h5ad":
            return h5ad.read_h5ad_table(path), []
        if kind == "r":
            return r_data.read_r_table(path, r_object), []
        if kind == "gct":
            return gct.read_gct(text_blocks(path, MATRIX_BYTES)).sample_table(), []
        if kind == "series":
            return geo.read_series_samples(text_blocks(path, MATRIX_BYTES)), []
        if kind == "platform":
            return geo.read_platform(text_blocks(path, TABLE_BYTES)), []
        return delimited.read_delimited_table(text_blocks(path, TABLE_BYTES)), []
