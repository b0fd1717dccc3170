import numpy as np
import pandas as pd
import pytest
from helpers import cli, small_cohort, small_study

import jointomics as jo


def test_the_example(example):
    found = jo.check(example)
    assert found.cohorts[["cohort", "n", "events", "genes"]].to_numpy().tolist() == [
        ["GSE1992", 124, 35, 7106],
        ["GSE3143", 158, 50, 7106],
        ["GSE4335", 115, 38, 7106],
    ]
    assert found.duplicates[["sample", "other_sample"]].to_numpy().tolist() == [["T00-0622", "T01-0052"]]
    assert "T01-0052" in repr(found)


@pytest.mark.parametrize(
    ("events", "median"), [([0, 0, 0, 0], 2.5), ([1, 0, 0, 0], 3), ([0, 1, 1, 0], 4), ([0, 1, 1, 1], np.nan)]
)
def test_median_follow_up_is_by_reverse_kaplan_meier(events, median):
    cohort = jo.Cohort("A", small_cohort("A", n=4).expression, time=[1, 2, 3, 4], event=events)
    row = jo.check(jo.Study([cohort])).cohorts.iloc[0]
    np.testing.assert_equal(row["median_follow_up"], median)
    assert bool(row["note"]) == np.isnan(median)


@pytest.mark.filterwarnings("ignore::jointomics.DataWarning")
def test_the_share_of_variance_is_that_of_the_merged_matrices():
    study = jo.simulate(samples=[200, 300, 250], genes=900, batch_shift=2, missing_genes=0.1)
    found = jo.check(study)
    for method, share in found.cohort_variance.set_index("method")["share"].items():
        if method == "none":
            x = pd.concat({cohort.name: cohort.expression for cohort in study}, names=["cohort"], join="inner")
        else:
            x = jo.merge(study, method=method)
        assert share == pytest.approx(x.groupby("cohort").transform("mean").var().sum() / x.var().sum(), abs=1e-12)
    assert found.gene_overlap["genes"][0] == len(set(study["cohort1"].genes) & set(study["cohort2"].genes))


def test_a_method_that_cannot_run_has_a_note():
    found = jo.check(jo.Study([small_cohort("A"), small_cohort("B", n=1)]))
    shares = found.cohort_variance.set_index("method")
    assert "too few" in shares.loc["combat", "note"]
    assert shares["share"].notna().tolist() == (shares["note"] == "").tolist()
    assert "not sought by profile" in found.notes[-1]


def test_cohorts_with_other_kinds_of_id_are_an_error():
    a, b = small_study("AB")
    with pytest.raises(jo.InputError, match="no genes in common"):
        jo.check(jo.Study([a, jo.Cohort("B", b.expression.add_prefix("ENSG"))]))


def test_the_command_shows_and_writes_what_was_read(tmp_path):
    a, b = small_study("AB")
    linear = 2**a.expression
    linear.iloc[[1, 2, 3], 4] = np.nan
    linear.T.to_csv(tmp_path / "a.csv")
    b.expression.T.to_csv(tmp_path / "b.csv")
    b.clinical[2:].to_csv(tmp_path / "cohorts.tsv", sep="\t")
    (tmp_path / "study.toml").write_text(
        '[cohorts.A]\nexpression = "a.csv"\nscale = "linear"\n'
        '[cohorts.B]\nexpression = "b.csv"\nclinical = "cohorts.tsv"\n'
    )
    assert "B-000" in cli("check", tmp_path, "--out", tmp_path / "out").stdout
    written = pd.read_csv(tmp_path / "out" / "cohorts.tsv", sep="\t")
    assert written[["n", "scale", "missing_values"]].to_numpy().tolist() == [[80, "linear", 3], [78, "log", 0]]
    assert written["events"].isna().tolist() == [True, False]
    with pytest.raises(jo.InputError, match="one of the inputs"):
        jo.check(tmp_path).save(tmp_path)
