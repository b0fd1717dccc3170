"""GCT 1.2 and 1.3: a version, the shape, then a matrix with annotation to its left and above it."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice

import numpy as np

from jointomics.errors import InputError
from jointomics.io.cells import TextTable
from jointomics.io.files import Block, check_shape, damaged
from jointomics.io.formats.delimited import full_rows, split_rows
from jointomics.io.formats.text_matrix import TextLayout, read_values
from jointomics.io.raw_matrix import RawMatrix

_MISSING_VALUE = -666  # as the Broad Institute's tools write it


def read_gct(blocks: Iterator[Block]) -> RawMatrix:
    first = next(blocks, Block(1, ""))
    rows = split_rows(first, "\t")
    opening = list(islice(rows, 3))
    shape = " ".join(opening[1].cells).split() if len(opening) == 3 else []
    if len(shape) not in (2, 4) or not all(size.isdecimal() and len(size) < 19 for size in shape):
        raise InputError("line 2 of a GCT file must give its shape, and line 3 its header. Export it again.")
    if len(shape) == 2:  # version 1.2 has the one column Description, and no rows of annotation
        shape += ["1", "0"]
    genes, samples, text_columns, text_rows = map(int, shape)
    check_shape(genes + text_rows, samples + text_columns)
    names = opening[2].cells
    body = list(islice(full_rows(rows, names), text_rows + 5))
    if len(body) <= text_rows or len(names) <= 1 + text_columns:
        raise damaged("it has no expression values")
    matrix = read_values(chain([first], blocks), TextLayout.declared(names, body, 1 + text_columns, text_rows))
    if matrix.values.shape != (genes, samples):
        raise damaged(
            f"line 2 promises {genes} x {samples} values, and it has {len(matrix.rows)} x {len(matrix.columns)}"
        )
    matrix.values[matrix.values == _MISSING_VALUE] = np.nan
    return replace(
        matrix,
        row_table=_with_blanks(matrix.row_table),
        column_table=_with_blanks(matrix.column_table),
        oriented=True,
        notes=[],
    )


def _with_blanks(table: TextTable) -> TextTable:
    return TextTable(table.text.mask(table.text.isin([f"{_MISSING_VALUE}", f"{_MISSING_VALUE}.0"]), ""))
