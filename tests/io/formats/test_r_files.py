"""R's objects, as tests/reference/r_objects.R wrote them."""

import numpy as np
import pytest
from helpers import REFERENCE, shared_data

import jointomics as jo
from jointomics.io.formats.detect import read_raw_matrix, read_text_table
from jointomics.io.formats.r_parser import sharing_workspaces

WORKSPACE = REFERENCE / "r_objects.rda"
VALUES = np.array([0, *range(2, 13)]).reshape(3, 4).T


@pytest.fixture(scope="module", autouse=True)
def _parsed_once():
    with sharing_workspaces():
        yield


def read(name, **keys):
    return read_raw_matrix(WORKSPACE, r_object=name, **keys)


CONTAINERS = ["experiment", "ranged", "exons", "old", "dge", "voomed"]


@pytest.mark.parametrize("name", [*CONTAINERS, "sparse", "filtered", "sorted", "gene_last", "expr", "dge$counts"])
def test_every_object_gives_the_same_matrix(name):
    matrix = read(name)
    assert (sorted(matrix.rows), matrix.columns) == (["G1", "G2", "G3", "G4"], ["s1", "s2", "s3"])
    np.testing.assert_equal(matrix.values[np.argsort(matrix.rows)], VALUES)


@pytest.mark.parametrize("name", CONTAINERS)
def test_containers_bring_their_tables(name):
    matrix = read(name)
    assert matrix.oriented
    assert matrix.column_table.typed()["time"].tolist() == [5, 7, 9]
    if name not in ("exons", "voomed"):
        assert matrix.row_table.text["gene_name"].tolist() == ["A", "B", "C", "D"]
    assert read_text_table(WORKSPACE, r_object=name)[0].column(0) == matrix.columns


@pytest.mark.parametrize("name", ["experiment", "old"])
def test_the_key_assay_chooses_a_matrix(name):
    assert "'counts'; the key assay" in read(name).notes[0]
    assert read(name).column_table.text["site"].tolist() == ["u", "u", "v"]
    np.testing.assert_equal(read(name, assay="TPM").values, VALUES / 2)
    with pytest.raises(jo.InputError, match="assay to one of 'counts', 'tpm'"):
        read(name, assay="fpkm")
    with pytest.raises(jo.InputError, match="assay is set"):
        read("expr", assay="tpm")


def test_objects_go_by_their_path():
    assert [read(name).values[0, 0] for name in ("expr", "train$expr", 'test[["expr"]]')] == [0, 100, 200]
    assert read_text_table(WORKSPACE, r_object="test$expr")[0].text["time"].tolist() == ["6", "8", "10"]
    for name, cause in {
        "clin": r"several objects are called 'clin'.*'test\$clin', 'train\$clin'",
        "train": r"one of 'train\$expr', 'train\$clin'",
        "test$label": "holds no matrix",
        "bytes": "holds no matrix",
        "valid$expr": "has no object",
    }.items():
        with pytest.raises(jo.InputError, match=cause):
            read(name)


def test_repeated_names_are_kept():
    matrix = read("repeated")
    assert matrix.columns == ["G1", "G1", "G3", "G4"]
    np.testing.assert_equal(matrix.values, VALUES.T)


def test_kinds_of_columns():
    assert read_text_table(WORKSPACE, r_object="columns")[0].text.to_dict("list") == {
        "sample": ["s1", "s2", "s3"],
        "level": ["", "a", "b"],
        "flag": ["TRUE", "", "FALSE"],
        "big": ["", "10", "20"],
        "spss": ["", "50", ""],
        "seen": ["2020-01-02", "", "2021-03-04"],
        "town": ["Malmö", "Kraków", ""],
    }


def test_a_real_experiment_of_the_old_layout():
    matrix = read_raw_matrix(shared_data("formats/GBMIllumina_HiSeq.rda"))
    assert (matrix.values.shape, matrix.rows[0]) == ((21_022, 20), "A1BG|1")
    assert matrix.column_table.text["vital_status"].value_counts().to_dict() == {"dead": 15, "alive": 5}
