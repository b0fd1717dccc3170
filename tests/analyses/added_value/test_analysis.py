import json

import numpy as np
import pandas as pd
import pytest
from helpers import cli, shared_data, shuffled_outcomes, small_study
from lifelines import KaplanMeierFitter
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import jointomics as jo
from jointomics.analyses.added_value import plots
from jointomics.study.outcome import Outcome

BOTH = ["lasso", "boosting"]


def with_marker(study):
    """The chart also records the true gene, in the same units in every cohort."""
    markers = {c.name: (c.expression.g000 - c.expression.g000.mean()) / c.expression.g000.std() for c in study}
    return study.with_cohorts(jo.Cohort(c.name, c.expression, c.clinical.assign(marker=markers[c.name])) for c in study)


@pytest.fixture(scope="module")
def study():
    return small_study(n=120, effect=1.3, covariates=["age", "type"])


@pytest.fixture(scope="module")
def result(study):
    return jo.added_value(study, test="C", learners=BOTH, subsamples=3, jobs=1)


def test_the_finding_of_volkmann():
    rows = jo.added_value(shared_data("hatzis"), test="validation").added_value.set_index("level")
    assert_allclose(rows.c_clinical[:4], [0.50, 0.56, 0.62, 0.65], atol=0.005)
    assert rows.c_gain["M0"] == pytest.approx(0.18, abs=0.02)
    assert rows.c_gain["M0"] > rows.c_gain["M1"] > rows.c_gain["M2"] > rows.c_gain["M3"]
    full_chart = rows.loc[["M3", "M4"]]
    assert (full_chart.c_gain.abs() < 0.015).all()
    assert (full_chart.c_gain_low <= 0).all()
    assert full_chart.c_gain_high.between(0, 0.035).all()  # so a large gain is ruled out, and not merely unproven
    assert rows.ibs_gain_low["M0"] > 0


def test_a_true_gene_is_found_and_helps(result):
    rows, genes = result.added_value, result.added_value_genes
    assert rows.level.tolist() == ["none", "none", "all", "all"]
    assert (rows[["c_gain_low", "ibs_gain"]] > 0).all(axis=None)
    assert_allclose(rows.c_gain, rows.c_combined - rows.c_clinical)
    assert_allclose(rows.ibs_gain, rows.ibs_clinical - rows.ibs_combined)
    by_fit = genes.groupby(["level", "learner"], sort=False)
    assert by_fit.size().tolist() == rows.genes.tolist()
    assert by_fit[["gene", "subsample_share"]].first().to_numpy().tolist() == [["g000", 1]] * 4
    assert "they help" in result.finding[0]


def test_c_is_that_of_the_saved_scores(study, result):
    row = result.added_value.iloc[-1]
    scores = result.added_value_scores.query("level == 'all' and learner == 'boosting'").set_index("sample")
    for model in ("clinical", "combined"):
        found = jo.c_uno(scores[f"score_{model}"], study["C"].time, study["C"].event, horizon=row.horizon)
        assert row[f"c_{model}"] == found


def test_a_gene_that_repeats_the_chart_adds_nothing():
    levels = {"poor": "age", "good": "age + marker"}
    poor, good = jo.added_value(with_marker(small_study("AB", n=150)), levels=levels, test="B").added_value.itertuples()
    assert poor.c_gain_low > 0.05
    assert good.c_gain < 0.02


def test_no_gene_is_a_result(study):
    flat = study.with_cohorts(jo.Cohort(c.name, c.expression * 0, c.clinical) for c in study)
    found = jo.added_value(flat, learners=BOTH, methods="centre", design="cv", repeats=1, folds=2)
    assert (found.added_value[["genes", "c_gain", "ibs_gain"]] == 0).all(axis=None)
    assert found.added_value_scores.score_combined.equals(found.added_value_scores.score_clinical)
    assert found.added_value_genes.empty
    assert "no gene was chosen" in found.finding[0]


def test_test_outcomes_never_reach_a_model(study):
    first, second = (
        jo.added_value(own, test="C", levels={"m": "fp(age)"}, learners=BOTH, horizon=30, bootstrap=0)
        for own in (study, shuffled_outcomes(study, np.random.default_rng(0), ["C"]))
    )
    assert_frame_equal(first.added_value_scores, second.added_value_scores, check_exact=True)
    assert (first.added_value.c_combined > second.added_value.c_combined + 0.1).all()


def test_jobs_subsamples_and_cohort_order_change_nothing(study, result):
    threaded = jo.added_value(study, test="C", learners=BOTH, subsamples=3, jobs=2)
    for name, table in result.tables.items():
        assert_frame_equal(threaded.tables[name], table, check_exact=True)
    reordered = jo.added_value(study.with_cohorts(list(study)[::-1]), test="C", learners=BOTH)
    assert_frame_equal(reordered.added_value.drop(columns="train"), result.added_value.drop(columns="train"))
    assert result.added_value_subsamples.groupby(["level", "learner"]).c_combined.nunique().tolist() == [3] * 4


def test_every_design_and_several_methods(study):
    designs = ["leave-one-out", "leave-two-out", "pairwise", "cv"]
    found = jo.added_value(
        study, design=designs, methods=["combat-joint", "rank"], levels={"m": "age"}, folds=3, repeats=1, bootstrap=50
    )
    summary = found.added_value_summary
    assert summary.splits.tolist() == [3, 3, 3, 3, 6, 6, 3, 3]
    assert (summary.c_gain_low > 0).all()
    assert found.added_value.query("design == 'cv'").horizon.nunique() == 1
    assert set(found.added_value_calibration.groupby(["design", "method", "train", "cohort", "model"]).n.sum()) == {120}


def test_predicted_risks_are_the_true_ones():
    study = with_marker(small_study("AB", n=3000, genes=3, effect=0.8))
    scores = jo.added_value(study, test="B", levels={"m": "age + marker"}, horizon=30, bootstrap=0).added_value_scores
    chart = study["B"].clinical.loc[scores["sample"]]
    truth = 1 - np.exp(-30 / 40 * np.exp(0.8 * (chart.marker + (chart.age - 60) / 20)))
    assert_allclose(scores.risk_combined, truth, atol=0.05)


def test_calibration_equals_lifelines(study, result):
    chosen = "level == 'all' and learner == 'lasso'"
    scores = result.added_value_scores.query(chosen).set_index("sample")
    group = result.added_value_calibration.query(f"{chosen} and model == 'combined'").iloc[0]
    lowest = scores.risk_combined.nsmallest(24)
    curve = KaplanMeierFitter().fit(study["C"].time[lowest.index], study["C"].event[lowest.index])
    expected = [lowest.mean(), 1 - curve.predict(group.horizon), *1 - curve.confidence_interval_.asof(group.horizon)]
    assert_allclose(group[["predicted", "observed", "observed_high", "observed_low"]].to_numpy(float), expected)


def test_what_cannot_be_estimated_is_explained(study):
    a, b = study["A"], study["B"]
    no_events = a.with_outcome(Outcome(a.outcome.time, np.zeros(len(a), bool)))
    failed = jo.added_value(study.with_cohorts([no_events, b]), subsamples=1)
    assert failed.added_value.c_gain.isna().all()
    assert failed.added_value.note.str.contains("no event|no pair").all()
    assert "Nothing could be estimated" in failed.html()
    late = jo.added_value(study, test="C", horizon=1000).added_value
    assert late.ibs_gain.isna().all()
    assert late.note.str.contains("follow-up ends before the horizon").all()
    lacking = jo.Cohort("A", a.expression, a.clinical.drop(columns="age"))
    levels = {"age": "age", "both": "age + er"}
    found = jo.added_value(study.with_cohorts([lacking, b]), test="B", levels=levels)
    rows = found.added_value
    assert "A does not record age" in found.finding[1]
    assert rows.c_gain.isna().all()
    assert rows.note.str.contains("no training patient has 'age'").all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"levels": {"m": "age + I(time > 3)"}}, "Level 'm'.*part of the outcome"),
        ({"levels": {"m": "agee"}}, "No cohort has.*'agee'"),
        ({"levels": {"m": "log(er)"}}, "no finite value"),
        ({"levels": {"m": "fp(type)"}}, "needs numbers"),
        ({"levels": {"m": "C(age)"}}, "categories"),
        ({"learners": "woods"}, "lasso, boosting"),
        ({"learners": "boosting", "l1_ratio": 0.5}, "setting of the lasso"),
        ({"methods": "meta"}, "Unknown method"),
        ({"subsamples": -1}, "subsamples"),
    ],
)
def test_bad_settings_are_refused(study, options, message):
    with pytest.raises(jo.InputError, match=message):
        jo.added_value(study, **options)


def test_plots_show_the_chosen_rows(result):
    ax = plots.added_value_gain(result, "ibs", learner="boosting", ax=Figure().add_subplot())
    assert_allclose(ax.lines[-1].get_ydata(), result.added_value.query("learner == 'boosting'").ibs_gain)
    with pytest.raises(jo.InputError, match="no level 'M9'"):
        plots.calibration(result, level="M9", ax=ax)


def test_the_command(tmp_path):
    levels = ["--level", "M0=1", "--level", "<b>$x^$=I(er == 1)"]
    done = cli(
        "added-value", "example", "--test", "GSE4335", *levels, "--subsamples", 1, "--jobs", 1, "--out", tmp_path
    )
    assert "Integrated Brier score" in done.stdout
    table = pd.read_csv(tmp_path / "added_value.tsv", sep="\t")
    measures = {f"{name}_{part}" for name in ("c", "ibs") for part in ("clinical", "combined", "gain")}
    assert table[["level", "learner", "train", "test", "genes", *measures]].notna().all(axis=None)
    assert len(table) == len(pd.read_csv(tmp_path / "added_value_subsamples.tsv", sep="\t")) == 2
    page = (tmp_path / "report.html").read_text()
    assert page.count("<img") == 9
    assert "<b>$x" not in page
    assert json.loads((tmp_path / "run.json").read_text())["settings"]["levels"]["M0"] == "1"
    assert "NAME=FORMULA" in cli("added-value", "example", "--level", "I(er == 1)", status=2, cwd=tmp_path).stderr
