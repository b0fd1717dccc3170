"""AnnData: ``X`` is the matrix, ``obs`` the clinical table and ``var`` the annotation of the genes."""

from pathlib import Path
from typing import Any

import numpy as np

from jointomics.errors import InputError
from jointomics.io.cells import TextTable, cell_text
from jointomics.io.files import MATRIX_VALUES, check_shape, damaged, library_errors, optional_library, within
from jointomics.io.formats.frames import with_ids_first
from jointomics.io.raw_matrix import RawMatrix


def read_h5ad_table(path: Path) -> TextTable:
    return with_ids_first(_elements(path, ["obs"])[0])


def read_h5ad_matrix(path: Path) -> RawMatrix:
    stored, obs, var = _elements(path, ["X", "obs", "var"])
    if stored.shape != (len(obs), len(var)):
        raise damaged("X does not have the shape of obs and var")
    with library_errors():
        if hasattr(stored, "toarray"):
            stored.check_format()
            stored = stored.toarray()
        values = np.asarray(stored, np.float64).T
    genes, samples = (list(map(cell_text, table.index)) for table in (var, obs))
    tables = TextTable.of_frame(var), TextTable.of_frame(obs)
    return RawMatrix(values, genes, samples, *tables, oriented=True, id_header=obs.index.name or "")


def _elements(path: Path, names: list[str]) -> list[Any]:
    """Only these are read, since layers and embeddings can be many times larger."""
    anndata_io, h5py = optional_library("anndata.io", "anndata"), optional_library("h5py", "anndata")
    with library_errors(), h5py.File(path, "r") as file:
        for name in names:
            if name not in file:
                raise InputError(f"this HDF5 file has no {name}. Write an AnnData object with its matrix in X.")
            if isinstance(file[name], h5py.Group):
                file[name].visititems(lambda _, item: within(getattr(item, "size", 0), MATRIX_VALUES, "values"))
        if "X" in names:
            samples, genes = file["X"].shape if isinstance(file["X"], h5py.Dataset) else file["X"].attrs["shape"]
            check_shape(int(genes), int(samples))
        return [anndata_io.read_elem(file[name]) for name in names]
