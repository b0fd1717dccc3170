import anndata
import numpy as np
import pandas as pd
import pytest
from helpers import cli, small_study

import jointomics as jo
from jointomics.io import matrix_writer
from jointomics.io.matrix_writer import write_matrix


def stacked(study, part="expression"):
    return pd.concat({cohort.name: getattr(cohort, part) for cohort in study}, names=["cohort", "sample"])


def batch_of(frame):
    return frame.index.get_level_values("cohort")


@pytest.mark.parametrize("options", [{}, {"reference": "B"}, {"mean_only": True}, {"parametric": False}], ids=str)
@pytest.mark.parametrize("protect", [[], ["age", "type"]])
def test_combat_is_the_estimator(options, protect):
    study = small_study("CAB")
    expression, covariates = stacked(study), stacked(study, "clinical")[protect] if protect else None
    expected = jo.ComBat(**options).fit_transform(expression, batch=batch_of(expression), covariates=covariates)
    pd.testing.assert_frame_equal(jo.merge(study, protect=protect, **options), expected.rename_axis(columns="gene"))


def test_the_other_methods_follow_their_definitions():
    study = small_study("CAB")
    x = stacked(study)
    by_sample = x.sub(x.mean(axis=1), axis=0).div(x.std(axis=1), axis=0)
    expected = {
        "zscore1": by_sample.groupby("cohort").transform(lambda gene: (gene - gene.mean()) / gene.std()),
        "zscore2": (by_sample - by_sample.mean()) / by_sample.std(),
        "rank": (x.rank(axis=1) - 0.5) / x.shape[1] - 0.5,
        "centre": x - x.groupby("cohort").transform("mean"),
    }
    for method, values in expected.items():
        np.testing.assert_allclose(jo.merge(study, method=method), values, atol=1e-12)


@pytest.mark.parametrize("method", ["combat", "zscore1"])
def test_constant_and_unshared_genes_are_named(method):
    a, b = (cohort.expression for cohort in small_study("AB"))
    with pytest.warns(jo.DataWarning):
        merged = jo.merge(
            jo.Study([jo.Cohort("A", a.assign(k=1.0, extra=a["g000"])), jo.Cohort("B", b.assign(k=2.0))]), method=method
        )
    assert merged.pop("k").tolist() == [1.0] * 80 + [2.0] * 80
    assert [note.split(": ")[-1] for note in merged.attrs["notes"]] == ["'extra'.", "'k'."]
    np.testing.assert_allclose(merged, jo.merge(small_study("AB"), method=method), atol=1e-12)


def test_bad_options_are_explained(example):
    for study, options, message in [
        (small_study("A"), {}, "split_by"),
        (small_study(), {"method": "meta"}, "Choose from"),
        (small_study(), {"method": "rank", "mean_only": True}, "mean_only"),
        (small_study(), {"reference": "Z"}, "'Z'"),
        (small_study(), {"protect": "event"}, "outcome"),
        (example, {"protect": "er"}, "4 samples .*GSE1992 PB341"),
    ]:
        with pytest.raises(jo.InputError, match=message):
            jo.merge(study, **options)


@pytest.mark.parametrize("suffix", ["tsv", "TSV.GZ", "csv", "parquet", "h5ad"])
def test_every_format_keeps_every_digit_and_tells_samples_apart(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(matrix_writer, "ROW_GROUP_VALUES", 1200)
    monkeypatch.setattr(matrix_writer, "TEXT_BLOCK_VALUES", 1200)
    rng = np.random.default_rng(0)
    index = pd.MultiIndex.from_product([["A", "B"], ["1", 'x,"y"']], names=["cohort", "sample"])
    values = rng.normal(size=(4, 700)) * 10.0 ** rng.integers(-300, 300, (4, 700))
    values[0, :3] = 0, 5, np.nan
    frame, path = pd.DataFrame(values, index).add_prefix("é\t"), tmp_path / f"m.{suffix}"
    write_matrix(frame, path)
    if suffix == "h5ad":
        data = anndata.read_h5ad(path)
        assert data.obs["cohort"].tolist() == ["A", "A", "B", "B"]
        read = data.to_df()
    elif suffix == "parquet":
        read = pd.read_parquet(path).set_index("gene").T
    else:
        read = pd.read_csv(path, sep="," if suffix == "csv" else "\t", index_col=0, float_precision="round_trip").T
    expected = frame.set_axis(["A:1", 'A:x,"y"', "B:1", 'B:x,"y"'])
    pd.testing.assert_frame_equal(read, expected, check_exact=True, check_names=False)


def test_ids_stay_text_in_a_spreadsheet(tmp_path):
    write_matrix(pd.DataFrame([[-1.5]], ["=A1"], ["@x"]), tmp_path / "m.tsv")
    assert (tmp_path / "m.tsv").read_text() == "gene\t'=A1\n'@x\t-1.5\n"


def test_the_command_corrects_one_matrix_by_its_batch_column(tmp_path):
    study = small_study()
    expression = stacked(study)
    expression.droplevel("cohort").T.to_csv(tmp_path / "x.tsv", sep="\t")
    stacked(study, "clinical")[["age"]].reset_index("cohort").to_csv(tmp_path / "c.csv")
    keys = 'expression = "x.tsv"\nclinical = "c.csv"\nsplit_by = "cohort"\n'
    (tmp_path / "study.toml").write_text(f"[cohorts.all]\n{keys}")
    options = ["--reference", "B", "--protect", "age", "--non-parametric", "--mean-only"]
    cli("merge", tmp_path, "--out", tmp_path / "out.tsv", *options)
    expected = jo.merge(study, reference="B", protect="age", parametric=False, mean_only=True).droplevel("cohort")
    written = pd.read_csv(tmp_path / "out.tsv", sep="\t", index_col=0).T
    pd.testing.assert_frame_equal(written, expected, check_names=False)

    before = (tmp_path / "x.tsv").read_bytes()
    assert "one of the inputs" in cli("merge", tmp_path, "--out", tmp_path / "x.tsv", status=2).stderr
    assert (tmp_path / "x.tsv").read_bytes() == before


def test_an_unknown_suffix_is_refused(tmp_path):
    with pytest.raises(jo.InputError, match=r"\.parquet"):
        write_matrix(pd.DataFrame([[1.0]]), tmp_path / "m.xlsx")
    assert not list(tmp_path.iterdir())
