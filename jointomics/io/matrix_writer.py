"""A matrix as text, Parquet or AnnData, with every digit."""

import csv
import gzip
import io
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import orjson
import pandas as pd

from jointomics.arrays import Floats
from jointomics.errors import InputError
from jointomics.io.atomic import PathLike, replacing_file
from jointomics.io.result_tables import as_text

TEXT_BLOCK_VALUES = 1 << 17
ROW_GROUP_VALUES = 1 << 24
TILE = 256

Writer = Callable[[pd.DataFrame, Path], None]


def write_matrix(expression: pd.DataFrame, file: PathLike) -> None:
    """Write samples x genes, whole or not at all, in the format that the file's suffix names.

    Text (``.tsv``, ``.txt`` or ``.csv``, each also with ``.gz``) and ``.parquet`` get one row a gene, and ``.h5ad``
    one row a sample. If ``merge``'s cohorts repeat a sample id, every sample is named ``COHORT:SAMPLE``.
    """
    write = writer_for(file)
    with replacing_file(file) as scratch:
        write(expression, scratch)


def writer_for(file: PathLike) -> Writer:
    """Refuses an unknown suffix or a missing library, so call it before any long work."""
    name = Path(file).name.lower()
    for suffix, separator in ((".tsv", "\t"), (".txt", "\t"), (".csv", ",")):
        if name.endswith((suffix, f"{suffix}.gz")):
            return partial(_write_text, separator=separator)
    if name.endswith(".parquet"):
        return _write_parquet
    if name.endswith(".h5ad"):
        try:
            import anndata
        except ImportError as error:
            raise InputError("Writing .h5ad needs AnnData. Install it with: pip install anndata") from error
        return partial(_write_h5ad, anndata)
    raise InputError(
        f"The suffix of {str(file)!r} names no format. End it with .tsv, .csv, .tsv.gz, .csv.gz, .parquet or .h5ad."
    )


def sample_names(index: pd.Index) -> list[str]:
    own = index.get_level_values(-1)
    if own.is_unique or index.nlevels == 1:
        return list(map(str, own))
    names = [":".join(map(str, levels)) for levels in index]
    if len(set(names)) < len(names):
        raise InputError("Samples cannot be told apart even as COHORT:SAMPLE. Rename the cohorts that have a colon.")
    return names


def _write_text(expression: pd.DataFrame, path: Path, separator: str) -> None:
    """A second thread stores each block of rows while the next one is printed."""
    values, step = expression.to_numpy(np.float64).T, max(1, TEXT_BLOCK_VALUES // len(expression))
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
        numbers = _with_separator(digits if complete else digits.replace(b"null", b""), separator)
        pieces += [_cells([gene], separator), separator.encode(), numbers, b"\n"]
    return b"".join(pieces)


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

    values, genes = expression.to_numpy(np.float64), list(map(str, expression.columns))
    schema = pa.schema([("gene", pa.string()), *((name, pa.float64()) for name in sample_names(expression.index))])
    step = max(1, ROW_GROUP_VALUES // len(values))
    # Measured values neither repeat nor compress.
    with pq.ParquetWriter(path, schema, use_dictionary=False, compression="none", write_statistics=False) as writer:
        for start in range(0, len(genes), step):
            columns = _by_rows(values[:, start : start + step])
            writer.write_table(pa.table([genes[start : start + step], *columns], schema=schema))


def _write_h5ad(anndata: Any, expression: pd.DataFrame, path: Path) -> None:
    with pd.option_context("future.infer_string", False):  # anndata cannot write the text type of pandas 3
        samples = pd.DataFrame(index=sample_names(expression.index))
        if expression.index.nlevels > 1:
            samples = pd.DataFrame(list(expression.index), columns=expression.index.names).set_axis(samples.index)
        genes = pd.DataFrame(index=list(map(str, expression.columns)))
        anndata.AnnData(_by_rows(expression.to_numpy(np.float64)), obs=samples, var=genes).write_h5ad(path)


def _by_rows(values: Floats) -> Floats:
    """A C-ordered copy, made in strips that stay in the processor's cache."""
    ordered = np.empty(values.shape)
    for start in range(0, values.shape[1], TILE):
        ordered[:, start : start + TILE] = values[:, start : start + TILE]
    return ordered
