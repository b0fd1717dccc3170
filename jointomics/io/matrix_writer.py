"""A matrix as text, Parquet or AnnData, with every digit."""

import csv
import filecmp
import gzip
import importlib.util
import io
import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import orjson
import pandas as pd

from jointomics.arrays import Floats
from jointomics.errors import InputError, some
from jointomics.io.atomic import PathLike, check_file, replacing_file
from jointomics.io.result_tables import as_text, write_table
from jointomics.study.align import as_frame, by_id, numbers

TEXT_BLOCK_VALUES = 1 << 17
ROW_GROUP_VALUES = 1 << 24
TILE = 256
INFINITIES = {np.inf: b"Inf", -np.inf: b"-Inf"}
SAMPLE_TABLE = ".samples.tsv"
WITH_SAMPLE_TABLE = (".tsv", ".txt", ".csv", ".tsv.gz", ".txt.gz", ".csv.gz", ".parquet")

Writer = Callable[[pd.DataFrame, Path], None]


def write_matrix(
    expression: pd.DataFrame, file: PathLike, *, clinical: pd.DataFrame | None = None, inputs: Iterable[PathLike] = ()
) -> None:
    """Write a matrix with every digit, whole or not at all, in the format that the file's suffix names.

    Parameters
    ----------
    expression
        Samples x genes. Whole numbers stay whole, and a missing value is an empty cell. If the cohorts of a merged
        matrix repeat a sample id, every sample is named ``COHORT:SAMPLE``.
    file
        Text (``.tsv``, ``.txt`` or ``.csv``, each also with ``.gz``) and ``.parquet`` get one row a gene, and
        ``.h5ad`` one row a sample.
    clinical
        Columns that travel with the matrix, indexed like it: in ``obs`` of an ``.h5ad``, and otherwise in a table
        beside it, NAME.samples.tsv.
    inputs
        Files that must not be overwritten.
    """
    expression = as_frame(expression)
    path = check_matrix_file(file, inputs, with_clinical=clinical is not None)
    write, beside = writer_for(path), clinical_file(path)
    if clinical is not None:
        clinical = by_id(clinical, expression.index, len(expression), "clinical")
    with replacing_file(path) as scratch:
        if beside is None:
            _write_h5ad(expression, scratch, clinical)
            return
        write(expression, scratch)
        if clinical is not None:
            table, written = scratch.parent / beside.name, scratch.stat().st_mtime_ns
            write_table(_beside_the_matrix(expression.index, clinical), table)
            _require_no_other_owner(beside, table, path)
            os.utime(table, ns=(written, written))  # by which ``_is_ours`` knows it


def clinical_file(file: PathLike) -> Path | None:
    """Where a matrix's clinical columns go, unless it holds them itself."""
    path = Path(file)
    if path.suffix.lower() == ".h5ad":
        return None
    stem = Path(path.stem).stem if path.suffix.lower() == ".gz" else path.stem
    return path.with_name(stem + SAMPLE_TABLE)


def check_matrix_file(file: PathLike, inputs: Iterable[PathLike] = (), *, with_clinical: bool = False) -> Path:
    """Refuse a place or a format that could not be written, before any work is done."""
    sources = list(inputs)
    writer_for(file)
    path = check_file(file, sources)
    beside = clinical_file(path) if with_clinical else None
    if beside is not None and check_file(beside, sources).exists() and not _is_ours(beside):
        raise InputError(
            f"The clinical columns would overwrite {str(beside)!r}, which jointomics did not write or which changed "
            "since. Give the matrix another name, or move that file away."
        )
    return path


def _is_ours(table: Path) -> bool:
    """The user did not name this file, and may have added to it. It is replaced only while as old as its matrix."""
    with open(table, "rb") as stream:
        header = stream.readline(1000).split()
    unedited = any(matrix.stat().st_mtime_ns == table.stat().st_mtime_ns for matrix in _matrices_of(table))
    return unedited and header[:2] == [b"sample", b"cohort"]


def _matrices_of(table: Path) -> list[Path]:
    """The files beside it whose clinical columns it would hold."""
    matrices = [file for file in table.parent.iterdir() if file.name.lower().endswith(WITH_SAMPLE_TABLE)]
    return sorted(file for file in matrices if clinical_file(file) == table)


def _require_no_other_owner(table: Path, new_table: Path, matrix: Path) -> None:
    """x.tsv and x.parquet share x.samples.tsv, so writing one must not put the other out of step with it."""
    others = [file.name for file in _matrices_of(table) if file.name != matrix.name]
    if others and table.exists() and not filecmp.cmp(table, new_table, shallow=False):
        raise InputError(
            f"{str(table)!r} holds other clinical columns, which belong to {some(others)}, and would be overwritten. "
            "Give the matrix another name."
        )


def writer_for(file: PathLike) -> Writer:
    """Refuses an unknown suffix or a missing library, so call it before any long work."""
    name = Path(file).name.lower()
    for suffix, separator in ((".tsv", "\t"), (".txt", "\t"), (".csv", ",")):
        if name.endswith((suffix, f"{suffix}.gz")):
            return partial(_write_text, separator=separator)
    if name.endswith(".parquet"):
        return _write_parquet
    if name.endswith(".h5ad"):
        if importlib.util.find_spec("anndata") is None:
            raise InputError("Writing .h5ad needs AnnData. Install it with: pip install anndata")
        return _write_h5ad
    raise InputError(
        f"The suffix of {str(file)!r} names no format. End it with .tsv, .csv, .tsv.gz, .csv.gz, .parquet or .h5ad."
    )


def sample_names(index: pd.Index) -> list[str]:
    ids = index.get_level_values(-1)
    if ids.is_unique or index.nlevels == 1:
        return list(map(str, ids))
    names = [":".join(map(str, levels)) for levels in index]
    if len(set(names)) < len(names):
        raise InputError("Samples cannot be told apart even as COHORT:SAMPLE. Rename the cohorts that have a colon.")
    return names


def _write_text(expression: pd.DataFrame, path: Path, separator: str) -> None:
    """A second thread stores each block of rows while the next one is printed."""
    values, step = _numbers(expression).T, max(1, TEXT_BLOCK_VALUES // len(expression))
    packed = path.suffix.lower() == ".gz"
    with (
        gzip.GzipFile(path, "wb", compresslevel=1, mtime=0) if packed else open(path, "wb") as stream,
        ThreadPoolExecutor(1) as storing,
    ):
        stored = storing.submit(stream.write, _cells(["gene", *sample_names(expression.index)], separator) + b"\n")
        for start in range(0, len(values), step):
            lines = _lines(expression.columns[start : start + step], values[start : start + step], separator)
            stored.result()
            stored = storing.submit(stream.write, lines)
        stored.result()


def _lines(genes: pd.Index, values: Floats, separator: str) -> bytes:
    """orjson prints floats with the fewest digits that are exact, faster than any CSV writer."""
    pieces: list[bytes | memoryview] = []
    complete = np.isfinite(values).all()
    for gene, row in zip(genes, np.ascontiguousarray(values), strict=True):
        digits = orjson.dumps(row, option=orjson.OPT_SERIALIZE_NUMPY)
        if not complete:
            digits = _without_nulls(digits, row)
        pieces += [_cells([gene], separator), separator.encode(), _with_separator(digits, separator), b"\n"]
    return b"".join(pieces)


def _without_nulls(json_list: bytes, row: Floats) -> bytes:
    """JSON has null for all that is not finite. R and pandas read Inf and -Inf, and an empty cell as missing."""
    words = [INFINITIES.get(value, b"") for value in row[~np.isfinite(row)].tolist()]
    return json_list.replace(b"null", b"%b") % tuple(words)


def _with_separator(json_list: bytes, separator: str) -> memoryview:
    """Without the brackets. Arithmetic on the characters is several times faster than ``bytes.replace``."""
    characters = np.frombuffer(json_list, np.uint8)[1:-1]
    return memoryview(characters - (characters == ord(",")).view(np.uint8) * (ord(",") - ord(separator)))


def _cells(names: Iterable[object], separator: str) -> bytes:
    line = io.StringIO()
    csv.writer(line, delimiter=separator).writerow(as_text(str(name)) for name in names)
    return line.getvalue().removesuffix("\r\n").encode()


def _write_parquet(expression: pd.DataFrame, path: Path) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    values, genes = _numbers(expression), list(map(str, expression.columns))
    kind = pa.from_numpy_dtype(values.dtype)
    schema = pa.schema([("gene", pa.string()), *((name, kind) for name in sample_names(expression.index))])
    step = max(1, ROW_GROUP_VALUES // len(values))
    # Measured values neither repeat nor compress.
    with pq.ParquetWriter(path, schema, use_dictionary=False, compression="none", write_statistics=False) as writer:
        for start in range(0, len(genes), step):
            columns = _by_rows(values[:, start : start + step])
            writer.write_table(pa.table([genes[start : start + step], *columns], schema=schema))


def _write_h5ad(expression: pd.DataFrame, path: Path, clinical: pd.DataFrame | None = None) -> None:
    import anndata
    import h5py

    table = _sample_table(expression.index, clinical)
    samples = pd.DataFrame(
        {str(name).replace("/", "_"): _for_anndata(column) for name, column in table.items()}, table.index
    )
    data = anndata.AnnData(_by_rows(_numbers(expression)), obs=samples)
    # Older anndata cannot write the text type of pandas 3.
    data.obs_names = pd.Index(table.index, dtype=object)
    data.var_names = pd.Index(map(str, expression.columns), dtype=object)
    # HDF5 does not survive a full disk, so it writes to memory, and Python stores that.
    image = io.BytesIO()
    with h5py.File(image, "w") as store:
        anndata.io.write_elem(store, "/", data)
    path.write_bytes(image.getbuffer())


def _for_anndata(column: pd.Series) -> Any:
    """Text as categories, since those can have missing values."""
    if column.dtype.kind in "biuf":
        return column.array
    text = column.astype(object).map(str, na_action="ignore").astype(object)
    return pd.Categorical(text, pd.Index(sorted(text.dropna().unique()), dtype=object))


def _sample_table(index: pd.Index, clinical: pd.DataFrame | None) -> pd.DataFrame:
    """The levels of a merged matrix's index, and then the clinical columns, by the names that the samples get."""
    names = sample_names(index)
    table = index.to_frame().set_axis(names) if index.nlevels > 1 else pd.DataFrame(index=names)
    if clinical is None:
        return table
    renamed = clinical.rename(columns={name: f"clinical_{name}" for name in (*table.columns, "sample")})
    return pd.concat([table, renamed.set_axis(names)], axis=1)


def _beside_the_matrix(index: pd.Index, clinical: pd.DataFrame) -> pd.DataFrame:
    """It begins with ``sample``, as the matrix names it, and ``cohort``, which is empty for a plain matrix."""
    table = _sample_table(index, clinical).drop(columns="sample", errors="ignore")
    table.insert(0, "cohort", table.pop("cohort") if "cohort" in table.columns else "")
    return table.apply(_as_written).reset_index(names="sample")


def _as_written(column: pd.Series) -> pd.Series:
    """A gap makes floats of a cohort's whole numbers. Grade 3 must not be 3.0 there and 3 in the next cohort."""
    return column.astype(object).map(_exact_text, na_action="ignore")


def _exact_text(cell: Any) -> str:
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def _numbers(expression: pd.DataFrame) -> Any:
    """Integers if all are, and otherwise floats."""
    values = expression.to_numpy()
    if values.dtype.kind == "i":
        return values.astype(np.int64, copy=False)
    return numbers(expression, "expression")


def _by_rows(values: Floats) -> Floats:
    """A C-ordered copy, made in strips that stay in the processor's cache."""
    ordered = np.empty(values.shape, values.dtype)
    for start in range(0, values.shape[1], TILE):
        ordered[:, start : start + TILE] = values[:, start : start + TILE]
    return ordered
