import json

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from helpers import cli, small_study

import jointomics as jo
from jointomics.analyses.variance import plots

FULL = "clinical+expression"
QUICK = {"design": "cv", "folds": 4, "repeats": 2}


@pytest.fixture(scope="module")
def result(study):
    return jo.variance(study(n=300, genes=20, share=0.4), jobs=1, **QUICK)


def test_signal_raises_the_auc(result):
    overall = result.variance_auc.query("group == 'all'")
    assert overall["year"].tolist() == [*range(1, 8)] * 2
    assert set(result.variance_auc["group"]) == {"all", "treated=0", "treated=1"}
    assert result.variance_gain["gain"].iloc[1] > 0.1
    assert result.variance_gain["gain_low"].iloc[1] > 0
    assert any("predicts better than clinical" in sentence for sentence in result.finding)


@pytest.mark.parametrize("group", ["all", "treated=1"])
def test_auc_is_the_mean_over_repeats(result, group):
    clinical = result.study["A"].clinical
    clinical = clinical if group == "all" else clinical[clinical["treated"] == 1]
    scores = result.variance_scores.query("model == @FULL").pivot(index="sample", columns="repeat", values="score")
    row = result.variance_auc.query("model == @FULL and group == @group and year == 3").iloc[0]
    for name, measure in {"auc": jo.auc, "auc_ipcw": jo.auc_ipcw}.items():
        each = [measure(scores.loc[clinical.index, r], clinical["time"], clinical["event"], horizon=3) for r in scores]
        assert row[name] == pytest.approx(np.mean(each))


def test_quartile_curves(result):
    from lifelines import KaplanMeierFitter

    mean = result.variance_scores.query("model == @FULL").groupby("sample")["score"].mean().sort_values()
    high = result.variance_quartiles.query("model == @FULL and group == 'high'")
    assert set(high["sample"]) == set(mean.index[-75:])
    curve = result.variance_curves.query("model == @FULL and group == 'high'")
    clinical = result.study["A"].clinical.loc[high["sample"]]
    expected = KaplanMeierFitter().fit(clinical["time"], clinical["event"]).predict(curve["time"])
    np.testing.assert_allclose(curve["survival"], expected, atol=1e-12)


def test_a_fold_predicts_as_a_fit_to_its_training_patients_alone(result):
    fold = result.variance_scores.query("model == @FULL and repeat == 1 and fold == 1").set_index("sample")["score"]
    cohort = result.study["A"]
    x = cohort.expression.join(cohort.clinical[["age", "treated"]])
    alone = jo.MultiKernelSurvival(covariates=["age", "treated"]).fit(x.drop(fold.index), cohort.clinical)
    assert (alone.predict(x.loc[fold.index]) - fold).std() < 0.05 * fold.std()


@pytest.mark.parametrize("settings", [{"models": f"{FULL}+expression:treated"}, {"spike_slab": "expression"}])
def test_a_fold_never_sees_its_test_outcomes(study, cohort, settings):
    """Only times move, among test patients of equal status, so that the folds stay as they are."""

    def scores(patients):
        table = jo.variance(study(patients), **({"models": FULL} | settings), **QUICK, jobs=1).variance_scores
        return table, (table["repeat"] == 1) & (table["fold"] == 1)

    whole = cohort(n=120, genes=150)
    before, own = scores(whole)
    order = np.arange(len(whole))
    for status in (False, True):
        rows = np.flatnonzero(whole.samples.isin(before["sample"][own]) & (whole.outcome.event == status))
        order[rows] = np.roll(rows, 1)
    after, _ = scores(whole.with_outcome(whole.outcome[order]))
    assert before["score"][own].equals(after["score"][own])
    assert not before["score"][~own].equals(after["score"][~own])


def test_held_out_cohorts():
    study = small_study(covariates=["age", "er", "type"])
    options = {"models": ["clinical", FULL], "test": "C", "horizons": [20, 40], "jobs": 1}
    result = jo.variance(study, **options)
    assert result.variance_gain["gain"].iloc[1] > 0
    assert set(result.variance_scores["cohort"]) == {"C"}
    reversed_c = study.with_cohorts([study["A"], study["B"], study["C"].with_outcome(study["C"].outcome[::-1])])
    assert jo.variance(reversed_c, **options).variance_scores.equals(result.variance_scores)


def test_a_layer_with_other_features_in_each_cohort(study, cohort):
    a, b = cohort("A", layers=["cn"]), cohort("B", layers=["cn"])
    b = jo.Cohort("B", b.expression, b.clinical, layers={"cn": b.layers["cn"].frame().iloc[:, 3:]})
    result = jo.variance(study(a, b), models="clinical+cn", design=["pairwise", "cv"], folds=2, repeats=1, jobs=1)
    assert result.settings["features"] == {"cn": 12}
    assert result.variance_gain["auc"].notna().tolist() == [True, True]


def test_workers_change_nothing(study):
    from distributed import Client, LocalCluster

    options = {"models": FULL, "design": "cv", "folds": 3, "repeats": 9, "max_iterations": 200}
    patients = study(n=80, genes=120)
    alone = jo.variance(patients, jobs=1, **options)
    local = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=1, threads_per_worker=2, **local) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        others = [jo.variance(patients, jobs=3, **options), jo.variance(patients, client=client, **options)]
    for other in others:
        for name, table in alone.tables.items():
            pd.testing.assert_frame_equal(other.tables[name], table, check_exact=True)


def test_unconverged_chains_are_said_beside_every_number(study):
    result = jo.variance(study(), spike_slab="expression", max_iterations=30, jobs=1, **QUICK)
    assert not result.variance["converged"].any()
    assert not result.variance_fits["converged"].any()
    for name in result.tables.keys() - {"variance_fits", "variance_traces"}:
        assert result.tables[name]["note"].str.contains("not converged").all(), name
    assert all(
        "not converge" in sentence for sentence in result.finding if "(" in sentence and "probes" not in sentence
    )
    for plot in (plots.auc_by_year, plots.quartile_curves, plots.traces, plots.inclusion):
        assert "not converged" in plot(result).get_title()
    for plot in (plots.variance_shares, plots.permuted_shares):
        assert all("not converged" in label.get_text() for label in plot(result).get_yticklabels())
    plt.close("all")


def test_command(study, tmp_path):
    layer = "$x^$<b>"
    jo.write_study(study(n=120, genes=10, layers=[layer]), tmp_path / "study")
    models = ["--model", "clinical", "--model", f"clinical+expression+{layer}+expression:treated"]
    done = cli("variance", "study", *models, "--design", "cv", "--repeats", 1, "--spike-slab", layer, cwd=tmp_path)
    assert "same 120 patients" in done.stdout
    table = pd.read_csv(tmp_path / "results" / "variance.tsv", sep="\t")
    assert list(table.columns[:8]) == ["model", "term", "variance", "share", "low", "high", "ess", "rhat"]
    assert json.loads((tmp_path / "results" / "run.json").read_text())["settings"]["folds"] == 10
    page = (tmp_path / "results" / "report.html").read_text()
    assert layer not in page
    for title in ("Shares of the variance", "AUC by year", "AUC by treatment", "Outer quartiles", "Convergence"):
        assert title in page
