"""Study files of version 0.1.0, with what that version read from them. They are never regenerated."""

import pandas as pd
import pytest
from helpers import ROOT

import jointomics as jo

STORED = ROOT / "tests" / "stored" / "study_0_1"


@pytest.mark.parametrize("folder", [STORED, STORED / "written"])
def test_a_study_file_of_the_first_release_reads_as_it_did(folder):
    study = jo.read_study(folder)
    tables = {c.name: c.expression.assign(time=c.time, event=c.event, **c.clinical[study.covariates]) for c in study}
    expected = pd.read_csv(STORED / "as_read.csv", index_col=["cohort", "sample"])
    found = pd.concat(tables, names=["cohort", "sample"])
    pd.testing.assert_frame_equal(found, expected, check_dtype=False, rtol=1e-12)
    assert (study.time_unit, study.max_follow_up, study.levels) == ("months", 80, {"M1": "age + er"})


def test_inputs_list_the_files_of_a_cohort_that_the_endpoint_left_out():
    study = jo.read_study(STORED, endpoint="rfs")
    assert study.names == ["Arrays"]
    assert str(STORED / "counts.csv") in study.inputs
