"""Files of one sample each, as STAR, HTSeq, Salmon, kallisto, RSEM and featureCounts write them."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from jointomics.errors import InputError, count, some
from jointomics.io.cells import is_number, is_word
from jointomics.io.files import check_shape, matching_files, naming
from jointomics.io.formats.column_roles import names_ids
from jointomics.io.formats.delimited import Row
from jointomics.io.raw_matrix import RawMatrix, no_table
from jointomics.preprocess.labels import find_label

# The columns by which each tool's output is known. The first holds its counts.
_TOOL_COLUMNS = {
    "STAR": ("unstranded", "stranded_first", "stranded_second"),
    "Salmon": ("NumReads", "TPM"),
    "kallisto": ("est_counts", "tpm"),
    "RSEM": ("expected_count", "TPM", "FPKM"),
}
_UNNAMED_SAMPLE = "(no header)"
_FILE_ENDINGS = re.compile(
    r"(\.(gz|bz2|xz|txt|tsv|csv|tab|sf|out|xlsx|parquet|results|genes|isoforms|quant|rna_seq|augmented_star_gene_counts)"
    r"|[._](htseq|counts?|featurecounts)|[._]?ReadsPerGene)+$",
    re.IGNORECASE,
)


def implied_header(rows: Sequence[Row]) -> list[str] | None:
    """Names for the columns of STAR's and HTSeq's tables, which have no header; None if the first row is one."""
    first = list(rows[0].cells)
    while not first[-1]:
        first.pop()
    if len(first) == 4 and first[0] == "N_unmapped":
        return ["", *_TOOL_COLUMNS["STAR"]]
    if len(first) not in (2, 3) or any(any(row.cells[len(first) :]) for row in rows):
        return None
    if not first[0] or names_ids(first[0]) or first[0].casefold() == "name" or is_word(first[-1]):
        return None
    if len(first) == 2:
        return ["", _UNNAMED_SAMPLE]
    # htseq-count --additional-attr puts the symbols between the ids and the counts.
    if is_word(first[1]) and not any(is_number(cell) for row in rows for cell in row.cells[1:2]):
        return ["", "gene_name", _UNNAMED_SAMPLE]
    return None


def is_one_sample(matrix: RawMatrix) -> bool:
    """Whether the columns are a tool's measures of one sample, and no samples."""
    return matrix.columns == [_UNNAMED_SAMPLE] or _tool(matrix) is not None


def as_one_sample(matrix: RawMatrix, name: str, assay: str | None) -> RawMatrix:
    """The column that ``assay`` names, by default the counts, as the sample ``name``."""
    tool = _tool(matrix)
    if assay is not None:
        column = find_label(assay, matrix.columns)
    elif tool is not None:
        column = _TOOL_COLUMNS[tool][0]
    else:
        column = matrix.columns[0] if len(matrix.columns) == 1 else None
    if column is None:
        problem = "several columns of numbers" if assay is None else f"no column of numbers called {assay!r}"
        raise InputError(f"it has {problem}. For a file of one sample, set assay to one of {some(matrix.columns, 20)}.")
    notes = list(matrix.notes)
    if tool is not None and assay is None:
        notes.append(f"Read the column {column!r} of {tool}'s output; the key assay chooses another.")
    values = matrix.values[:, [matrix.columns.index(column)]]
    return replace(matrix, values=values, columns=[name], column_table=no_table(1), oriented=True, notes=notes)


def sample_name(file_name: str) -> str:
    """Without the endings that formats and tools add."""
    return _FILE_ENDINGS.sub("", file_name) or file_name


def join_samples(pattern: Path, read: Callable[[Path], RawMatrix], assay: str | None) -> RawMatrix:
    """One column for each file that matches, joined by gene id. The annotation is that of the first file."""
    files = matching_files(pattern)
    with naming(pattern):
        names = _sample_names(pattern, files)
    first = read(files[0])
    with naming(pattern):
        check_shape(len(first.rows), len(files))
    values = np.empty((len(files), len(first.rows)))
    for column, file in enumerate(files):
        matrix = read(file) if column else first
        with naming(file):
            if _tool(matrix) != _tool(first):
                raise InputError(f"it is not from the same tool as {files[0]}. Narrow the pattern.")
            sample = as_one_sample(matrix, names[column], assay)
            values[column] = sample.values[_rows_in_order(sample.rows, first.rows, files[0]), 0]
    joined = as_one_sample(first, names[0], assay)
    notes = [f"{count(len(files), 'file')} of one sample each joined, such as {names[0]!r}.", *joined.notes]
    return replace(joined, values=values.T, columns=names, column_table=no_table(len(names)), notes=notes)


def _tool(matrix: RawMatrix) -> str | None:
    for tool, columns in _TOOL_COLUMNS.items():
        if set(columns).issubset(matrix.columns):
            return tool
    return None


def _sample_names(pattern: Path, files: list[Path]) -> list[str]:
    """From the last part of the paths that has a wildcard and differs between all files: the file, or a folder."""
    for depth, part in enumerate(reversed(pattern.parts), 1):
        if not re.search(r"[*?\[]", part):
            continue
        ending = part.rpartition("*")[2]
        if not ending.startswith((".", "_", "-")):
            ending = ""
        names = [sample_name(file.parts[-min(depth, len(file.parts))].removesuffix(ending)) for file in files]
        if len(set(names)) == len(names):
            return names
    raise InputError("several files would give their samples the same name. Narrow the pattern, or rename them.")


def _rows_in_order(genes: list[str], wanted: list[str], first_file: Path) -> slice | list[int]:
    if genes == wanted:
        return slice(None)
    differing = sorted(set(genes).symmetric_difference(wanted))
    if differing or len(set(genes)) < max(len(genes), len(wanted)):
        detail = f"only one of them has {some(differing, 3)}" if differing else "repeated ids are in another order"
        raise InputError(
            f"its genes are not those of {first_file}: {detail}. It may be cut short, or counted with another "
            "annotation; give files of each annotation a cohort of their own."
        )
    return list(pd.Index(genes).get_indexer(wanted))
