"""Learners and metrics from outside, missing covariates, competing events and narrow cohorts."""

import numpy as np
import pytest
from helpers import small_cohort, small_study
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from sklearn.decomposition import PCA
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.tree import SurvivalTree

import jointomics as jo
from jointomics.analyses.added_value import plots
from jointomics.study.outcome import Outcome
from simulations.claims import chart_studies

CHART = {"chart": "stage + age"}


def test_genes_that_mirror_a_missing_stage_do_not_help():
    study = chart_studies.study(0, {"A": 500, "B": 800}, chart=1.0, missing=0.5)
    result = jo.added_value(study, levels={"age": "age", **CHART}, test="B", bootstrap=100)
    poor, full = result.added_value.itertuples()
    assert poor.c_gain_low > 0.05
    assert full.c_gain_low <= 0
    assert (full.n, full.unrecorded) == (study["B"].clinical.stage.count(), study["B"].clinical.stage.isna().sum())
    assert result.added_value_training.n.tolist() == [500, study["A"].clinical.stage.count()]
    assert "patients whose covariates were recorded" in " ".join(result.finding)


def test_text_in_a_level_is_matched_in_any_case_or_refused():
    def clinical_c(word):
        result = jo.added_value(small_study(), levels={"type": f"I(type == '{word}')"}, test="C", bootstrap=0)
        return result.added_value.c_clinical[0]

    assert clinical_c("DUCTAL") == clinical_c("ductal") != 0.5
    with pytest.raises(jo.InputError, match="no patient has 'ducktal', only 'ductal', 'lobular'"):
        clinical_c("ducktal")


@pytest.mark.parametrize(("horizon", "has_interval"), [(0.04, False), (0.08, True)])
def test_a_mean_gain_needs_ten_events_by_the_horizon_for_an_interval(horizon, has_interval):
    study = chart_studies.study(0, dict.fromkeys("ABC", 120))
    options = {"levels": {"none": "1"}, "learners": jo.CoxBoosting(n_steps=20), "bootstrap": 100}
    result = jo.added_value(study, horizon=horizon, **options)
    events = [int((cohort.event[cohort.time <= horizon]).sum()) for cohort in study]
    assert result.added_value.events_by_horizon.tolist() == events
    assert (sum(events) >= 10) == has_interval
    assert result.added_value.c_gain_low.isna().tolist() == [number < 10 for number in events]
    assert result.added_value_summary.c_gain.notna().all()
    assert result.added_value_summary.c_gain_low.notna().all() == has_interval
    assert ("no evidence either way" in result.finding[0]) != has_interval


def test_too_few_resamples_for_an_interval_are_refused():
    with pytest.raises(jo.InputError, match="bootstrap"):
        jo.added_value(small_study(), bootstrap=2)


def test_a_level_is_not_judged_in_a_cohort_that_lacks_its_column():
    study = small_study(covariates=["age", "er"])
    lacking = jo.Cohort("C", study["C"].expression, study["C"].clinical.drop(columns="age"))
    result = jo.added_value(study.with_cohorts([study["A"], study["B"], lacking]), train="A", bootstrap=50)
    rows = result.added_value.set_index(["test", "level"])
    assert result.settings["levels"] == {"none": "1", "shared": "er", "all": "age + er"}
    assert rows.index[rows.c_gain.isna()].tolist() == [("C", "all")]
    assert "no test patient has 'age'" in rows.note["C", "all"]
    assert result.added_value_summary.widening.tolist() == [1, 1, 1]


@pytest.mark.parametrize("code", [0, 5], ids=["reference", "other"])
def test_a_category_without_training_events_gets_a_small_risk_and_the_others_keep_their_order(code):
    cohorts = []
    for cohort in chart_studies.study(0, {"A": 400, "B": 200}, chart=1.0):
        chart = cohort.clinical.copy()
        chart.loc[chart.query("event == 0").index[:4], "stage"] = code
        cohorts.append(jo.Cohort(cohort.name, cohort.expression, chart))
    result = jo.added_value(jo.Study(cohorts), levels={"m": "C(stage)"}, train="A", bootstrap=0)
    risks = result.added_value_scores.set_index("sample").risk_clinical.groupby(cohorts[1].clinical.stage).mean()
    assert 0.01 < risks[code] < risks[1] < risks[2] < risks[3] < risks[4]
    assert "held at a hazard ratio of 10" in result.added_value.note[0]


def test_a_mean_over_cohorts_is_widened():
    result = jo.added_value(small_study(), levels={"m": "age"}, bootstrap=200)
    rows, mean = result.added_value, result.added_value_summary.iloc[0]
    independent = np.linalg.norm(rows.c_gain_high - rows.c_gain) / 3
    assert mean.c_gain_high - mean.c_gain == pytest.approx(np.sqrt(2) * independent, rel=0.12)
    assert "multiplied by 2 " in result.account.words.methods(result)


def test_parts_from_outside_travel_to_other_processes():
    from distributed import Client, LocalCluster

    options = {
        "levels": {"m": "age"},
        "learners": {"cox": CoxPHSurvivalAnalysis(alpha=5), "steps": jo.CoxBoosting(n_steps=30), "ours": "signature"},
        "methods": {"pca": PCA(12), "z": "zscore1"},
        "metrics": {"harrell": jo.c_index},
        "genes": 3,
        "bootstrap": 50,
        "test": "C",
    }
    study = small_study(effect=1.5, genes=12)
    result = jo.added_value(study, jobs=1, **options)
    rows = result.added_value
    assert rows.learner.tolist() == ["cox", "steps", "ours"] * 2
    assert (rows.query("method == 'z'").c_gain > 0.05).all()
    scores = result.added_value_scores.query("method == 'z' and learner == 'ours'").set_index("sample")
    assert rows.harrell_combined.iloc[-1] == jo.c_index(scores.score_combined, study["C"].time, study["C"].event)
    local = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=1, threads_per_worker=2, **local) as cluster,
        Client(cluster, set_as_default=False) as dask,
    ):
        assert_frame_equal(jo.added_value(study, client=dask, **options).added_value, rows, check_exact=True)


def test_an_estimator_that_takes_an_offset_gets_the_clinical_model():
    study = small_study("AB", effect=1.2)
    result = jo.added_value(study, levels={"m": "age"}, learners=jo.CoxBoosting(n_steps=10), methods="none", test="B")
    offset = result.added_value_clinical.coef[0] * study["A"].clinical.age
    alone = jo.CoxBoosting(n_steps=10).fit(study["A"].expression, study["A"].outcome.structured(), offset=offset)
    assert_allclose(result.added_value_genes.sort_values("gene").weight, alone.coef_[alone.coef_ != 0], rtol=1e-6)


def test_a_learner_that_memorises_noise_does_not_outweigh_the_chart():
    study = chart_studies.study(0, {"A": 300, "B": 600}, chart=0.8)
    result = jo.added_value(study, levels=CHART, learners=SurvivalTree(), genes=10, test="B", bootstrap=0)
    assert result.added_value.c_gain[0] > -0.02


def test_risks_allow_for_competing_events():
    generator, cohorts = np.random.default_rng(0), []
    for name in "AB":
        cohort = small_cohort(name, n=1500, genes=3, effect=0)
        event, other = generator.exponential([[40], [25]], (2, len(cohort)))
        time = np.minimum(np.ceil(np.minimum(event, other)), 60)
        cohorts.append(cohort.with_outcome(Outcome(time, (event < other) & (time < 60), (other < event) & (time < 60))))
    result = jo.added_value(jo.Study(cohorts), levels={"m": "er"}, test="B", horizon=40, bootstrap=0)
    truth = 25 / 65 * (1 - np.exp(-40 / 40 - 40 / 25))  # one minus Kaplan-Meier would give 0.63
    assert result.added_value_scores.risk_combined.mean() == pytest.approx(truth, abs=0.025)
    assert result.added_value.oe_ratio_combined[0] == pytest.approx(1, abs=0.1)
    assert_allclose(result.added_value_calibration.observed, truth, atol=0.09)


def test_a_narrow_training_cohort_takes_nothing():
    wide, narrow = small_study("AB", effect=1.2), small_cohort("Z", n=40)
    both = jo.Study([*wide, jo.Cohort("Z", narrow.expression.iloc[:, 20:], narrow.clinical)], time_unit="months")
    options = {"levels": {"m": "1"}, "learners": jo.CoxLasso(), "test": "B", "bootstrap": 0}
    alone, beside = (jo.added_value(study, **options) for study in (wide, both))
    assert beside.added_value_genes.gene[0] == "g000"
    assert beside.added_value_genes.weight[0] == pytest.approx(alone.added_value_genes.weight[0], rel=0.25)
    assert beside.added_value.c_combined[0] > alone.added_value.c_combined[0] - 0.015


def test_training_values_are_those_of_the_training_patients():
    study = small_study("AB")
    result = jo.added_value(study, levels={"m": "age"}, test="B", horizon=40, subsamples=2, bootstrap=0)
    row, cohort = result.added_value_training.iloc[0], study["A"]
    assert row.c_clinical == pytest.approx(jo.c_uno(cohort.clinical.age, cohort.time, cohort.event, horizon=40))
    assert "optimistic" in row.note
    ax = plots.added_value_training(result, ax=Figure().add_subplot())
    shown = {line.get_label(): line.get_ydata() for line in ax.lines}
    assert shown["With genes, training"] == [row.c_combined]
    assert shown["With genes, held out"] == [result.added_value.c_combined[0]]
