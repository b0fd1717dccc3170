"""AnnData, in a file or in memory: a matrix, the clinical table ``obs`` and the annotation of the genes ``var``."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from jointomics.errors import InputError, some
from jointomics.io.cells import TextTable, cell_text, is_row_numbers
from jointomics.io.files import MATRIX_VALUES, check_shape, damaged, library_errors, optional_library, within
from jointomics.io.formats.column_roles import names_ids
from jointomics.io.formats.frames import with_ids_first
from jointomics.io.raw_matrix import RawMatrix
from jointomics.preprocess.labels import find_label


def matrix_of_anndata(data: Any, assay: str | None) -> RawMatrix:
    layers = [layer for layer in data.layers if layer is not None]
    chosen = _chosen(assay, layers, has_x=data.X is not None, has_raw=data.raw is not None)
    if chosen in layers:
        return _matrix(data.layers[chosen], data.obs, data.var)
    source = data.raw if chosen == "raw" else data
    return _matrix(source.X, data.obs, source.var)


def read_h5ad_table(path: Path) -> TextTable:
    with _opened(path) as file:
        return with_ids_first(_annotation(file, "obs"))


def read_h5ad_matrix(path: Path, assay: str | None) -> RawMatrix:
    """Only the chosen matrix is read, since the other layers and the embeddings can be many times larger."""
    with _opened(path) as file:
        layers = list(file.get("layers", ()))
        raw = "raw." if "raw.X" in file else "raw/"  # the first is the layout before anndata 0.7
        chosen = _chosen(assay, layers, has_x="X" in file, has_raw=f"{raw}X" in file)
        if chosen in layers:
            matrix, var = f"layers/{chosen}", "var"
        elif chosen == "raw":
            matrix, var = f"{raw}X", f"{raw}var"
        else:
            matrix, var = "X", "var"
        return _matrix(_stored_matrix(file, matrix), _annotation(file, "obs"), _annotation(file, var))


def _chosen(assay: str | None, layers: Iterable[str], *, has_x: bool, has_raw: bool) -> str:
    choices = list(layers)
    if has_x and "X" not in choices:
        choices.insert(0, "X")
    if has_raw and "raw" not in choices:
        choices.append("raw")
    if not choices:
        raise InputError("it has no X. Give an AnnData object with its matrix in X.")
    chosen = find_label(assay or "X", choices)
    if chosen is None:
        raise InputError(f"it has no layer {assay or 'X'!r}. Set the key assay to one of {some(choices, 20)}.")
    return chosen


def _matrix(stored: Any, obs: pd.DataFrame, var: pd.DataFrame) -> RawMatrix:
    check_shape(len(var), len(obs))
    if tuple(stored.shape) != (len(obs), len(var)):
        raise damaged("the matrix does not have the shape of obs and var")
    if hasattr(stored, "to_memory"):  # sparse, and backed by its file
        stored = stored.to_memory()
    if hasattr(stored, "toarray"):
        stored = stored.astype(np.float64).toarray()
    genes = _gene_ids(var)
    return RawMatrix(
        np.asarray(stored, np.float64).T,
        list(map(cell_text, genes)),
        list(map(cell_text, obs.index)),
        TextTable.of_frame(var),
        TextTable.of_frame(obs),
        oriented=True,
        id_header=cell_text(genes.name),
        sample_header=cell_text(obs.index.name),
    )


def _gene_ids(var: pd.DataFrame) -> pd.Index:
    """As in any table, row numbers give way to a column that is named like ids."""
    if var.index.name is None and is_row_numbers(list(map(cell_text, var.index))):
        for name, cells in var.items():
            if names_ids(cell_text(name)):
                return pd.Index(cells)
    return var.index


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    optional_library("anndata.io", "anndata")
    with library_errors(), optional_library("h5py", "anndata").File(path, "r") as file:
        yield file


def _element(file: Any, name: str) -> Any:
    import anndata

    if name not in file:
        raise InputError(f"this HDF5 file has no {name}. Write an AnnData object with its matrix in X.")
    within(getattr(file[name], "size", 0), MATRIX_VALUES, "values")
    if hasattr(file[name], "visititems"):
        file[name].visititems(lambda _, item: within(getattr(item, "size", 0), MATRIX_VALUES, "values"))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", anndata.OldFormatWarning)
        return anndata.io.read_elem(file[name])


def _stored_matrix(file: Any, name: str) -> Any:
    stored = _element(file, name)
    if hasattr(stored, "check_format"):  # damaged indices would make scipy write out of bounds
        stored.check_format()
    return stored


def _annotation(file: Any, name: str) -> pd.DataFrame:
    stored = _element(file, name)
    if isinstance(stored, pd.DataFrame):
        return stored
    # Before anndata 0.7 this was an array of records with the ids first, and the categories stood in uns.
    columns = {}
    for field in stored.dtype.names:
        cells = stored[field]
        if f"uns/{field}_categories" in file and cells.dtype.kind in "iu":
            levels = np.atleast_1d(file[f"uns/{field}_categories"][()])
            cells = [levels[code] if code >= 0 else None for code in cells]
        columns[field] = [cell.decode() if isinstance(cell, bytes) else cell for cell in cells]
    ids = stored.dtype.names[0]
    return pd.DataFrame(columns).set_index(ids).rename_axis(None if ids == "index" else ids)
