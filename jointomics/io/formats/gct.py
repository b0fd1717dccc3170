"""GCT 1.2 and 1.3: a version, the shape, then a matrix with annotation to its left and above it."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice

from jointomics.errors import InputError
from jointomics.io.files import Block, check_shape, damaged
from jointomics.io.formats.delimited import full_rows, split_rows
from jointomics.io.formats.text_matrix import Layout, from_line, read_values
from jointomics.io.raw_matrix import RawMatrix


def read_gct(blocks: Iterator[Block]) -> RawMatrix:
    first = next(blocks)
    rows = split_rows(first, "\t")
    opening = list(islice(rows, 3))
    shape = " ".join(opening[1].cells).split() if len(opening) == 3 else []
    if len(shape) not in (2, 4) or not all(size.isdecimal() and len(size) < 19 for size in shape):
        raise InputError("line 2 of a GCT file must give its shape, and line 3 its header. Export it again.")
    genes, samples, text_columns, text_rows = [*map(int, shape), 1, 0][:4]
    check_shape(genes + text_rows, samples + text_columns)
    names = opening[2].cells
    body = list(islice(full_rows(rows, names), text_rows + 5))
    if len(body) <= text_rows or len(names) <= 1 + text_columns:
        raise damaged("it has no expression values")
    layout = Layout.declared(names, 1 + text_columns, body[:text_rows], body[text_rows:])
    matrix = read_values(from_line(chain([first], blocks), body[text_rows].line), layout)
    if matrix.values.shape != (genes, samples):
        raise damaged(
            f"line 2 promises {genes} x {samples} values, and it has {len(matrix.rows)} x {len(matrix.columns)}"
        )
    return replace(matrix, oriented=True, notes=[])
