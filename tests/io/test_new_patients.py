import numpy as np
import pandas as pd
import pytest

import jointomics as jo
from jointomics.io.expression import read_new_patients

IDS = [f"s{i}" for i in range(9)]
RAW = pd.DataFrame(np.random.default_rng(0).lognormal(5, 1, (9, 30)), IDS).add_prefix("G").sort_index(axis=1)
WITH_ZERO = RAW.mask(RAW.iloc[0, 0] == RAW, 0)


def test_the_reference_decides_the_logarithm_of_both():
    read = read_new_patients(RAW, reference=WITH_ZERO, scale="linear")
    np.testing.assert_array_equal(read.cohort.expression, np.log2(RAW + 1))
    np.testing.assert_array_equal(read.reference.expression, np.log2(WITH_ZERO + 1))
    read = read_new_patients(WITH_ZERO, reference=RAW, scale="linear")
    np.testing.assert_array_equal(read.cohort.expression[1:], read.reference.expression[1:])
    assert read.cohort.expression.iloc[0, 0] == np.log2(RAW.iloc[0, 1:].min())


@pytest.mark.parametrize("form", ["frame", "transposed", "file", "cohort"])
def test_normals_and_repeats_go_as_in_a_study_but_nobody_needs_a_row(tmp_path, form):
    table = pd.DataFrame({"tissue": ["normal", *["tumour"] * 7], "person": [*"aabbcdef"]}, IDS[:8])
    np.log2(RAW).T.to_csv(tmp_path / "x.csv")
    logged = np.log2(RAW)
    source = {"frame": logged, "transposed": logged.T, "file": tmp_path / "x.csv", "cohort": jo.Cohort("A", logged)}
    read = read_new_patients(source[form], clinical=table, patient="person", genes=RAW.columns)
    assert list(read.cohort.samples) == ["s1", "s2", *IDS[4:]]
    np.testing.assert_allclose(read.cohort.expression, logged.loc[read.cohort.samples], rtol=1e-15)


def test_normals_by_barcode_leave_the_tumours_as_they_are():
    tumours = np.log2(RAW).set_axis([f"TCGA-AA-000{i}-01A" for i in range(9)])
    normals = (tumours[:3] - 2).rename(lambda barcode: barcode.replace("-01A", "-11A"))
    read = read_new_patients(pd.concat([normals, tumours]))
    pd.testing.assert_frame_equal(read.cohort.expression, read_new_patients(tumours).cohort.expression)


def test_values_in_memory_are_checked():
    with pytest.raises(jo.InputError, match="looks unlogged"):
        read_new_patients(RAW)
    with pytest.raises(jo.InputError, match="preprocessed already"):
        read_new_patients(jo.Cohort("A", RAW, scale="linear"), scale="linear")
    assert read_new_patients(RAW.iloc[0], scale="linear", per_sample=True).cohort.samples.tolist() == ["s0"]
