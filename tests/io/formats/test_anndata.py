import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import jointomics as jo
from jointomics.io.formats.detect import raw_matrix_of, read_raw_matrix

X = np.array([[0.0, 1.5, 2], [3, 0, 5]])


def test_layers_from_a_file_and_from_memory(tmp_path):
    obs = pd.DataFrame({"time": [4, 5]}, pd.Index(["s1", "s2"], dtype=object, name="barcode"))
    var = pd.DataFrame(index=pd.Index(["1", "2", "9"], dtype=object, name="entrez"))
    data = anndata.AnnData(sparse.csr_matrix(X), obs, var, layers={"counts": sparse.csc_matrix(2 * X)})
    data.raw = anndata.AnnData(3 * X, obs, var)
    data.write_h5ad(tmp_path / "x.h5ad")
    backed = anndata.read_h5ad(tmp_path / "x.h5ad", backed="r")
    for assay, factor in {None: 1, "counts": 2, "raw": 3}.items():
        from_file = read_raw_matrix(tmp_path / "x.h5ad", assay=assay)
        for matrix in (from_file, raw_matrix_of(data, assay=assay), raw_matrix_of(backed, assay=assay)):
            np.testing.assert_equal(matrix.values, factor * X.T)
            assert (matrix.id_header, matrix.sample_header, matrix.columns) == ("entrez", "barcode", ["s1", "s2"])
    backed.file.close()
    with pytest.raises(jo.InputError, match="assay to one of 'X', 'counts', 'raw'"):
        raw_matrix_of(data, assay="tpm")


def test_the_layout_before_anndata_0_7(tmp_path):
    with h5py.File(tmp_path / "x.h5ad", "w") as file:
        stored = sparse.csr_matrix(X)
        file["X/data"], file["X/indices"], file["X/indptr"] = stored.data, stored.indices, stored.indptr
        file["X"].attrs.update(h5sparse_format="csr", h5sparse_shape=X.shape)
        file["obs"] = np.array([(b"s1", 1), (b"s2", -1)], [("index", "S2"), ("site", "i1")])
        file["var"] = np.array([(b"A",), (b"B",), (b"C",)], [("index", "S1")])
        file["uns/site_categories"] = np.array([b"north", b"south"])
    matrix = read_raw_matrix(tmp_path / "x.h5ad")
    np.testing.assert_equal(matrix.values, X.T)
    assert (matrix.rows, matrix.columns, matrix.column_table.column(0)) == ([*"ABC"], ["s1", "s2"], ["south", ""])
