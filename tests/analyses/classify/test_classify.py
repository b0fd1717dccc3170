"""The analysis as a whole."""

import pickle

import numpy as np
import pandas as pd
import pytest
from helpers import cli, shared_data, shuffled_outcomes, small_cohort, small_study
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline

import jointomics as jo
from jointomics.analyses.classify import plots
from jointomics.analyses.classify.classifiers.catalogue import CLASSIFIERS
from jointomics.analyses.classify.classifiers.classifier import INTEGRATIONS
from jointomics.study.outcome import Outcome

COVARIATES = ["age", "er", "type"]
EVERYTHING = {"classifiers": list(CLASSIFIERS), "integrations": INTEGRATIONS, "inner_folds": 3, "features_up_to": 10}


@pytest.fixture(scope="module")
def study():
    return small_study(effect=2, genes=12, covariates=COVARIATES)


@pytest.fixture(scope="module")
def single():
    return small_study(["A"], n=120, effect=1.2, covariates=COVARIATES)


def test_with_shuffled_labels_every_classifier_is_at_chance():
    """Selecting among 300 genes with the test patients in sight would give an AUC near 0.9."""
    study, rng = small_study(["A"], n=60, genes=300, covariates=COVARIATES), np.random.default_rng(0)
    runs = [
        jo.classify(shuffled_outcomes(study, rng), horizon=30, folds=2, repeats=1, jobs=1, **EVERYTHING).classifiers
        for _ in range(12)
    ]
    values = pd.concat(runs).groupby(["classifier", "integration"])[["error", "auc"]]
    assert (values.count() == 12).all(axis=None)
    assert ((values.mean() - 0.5).abs() < 0.09).all(axis=None)  # the standard error is about 0.025
    assert ((values.mean().mean() - 0.5).abs() < 0.03).all()


def test_scores_ignore_test_outcomes_and_find_the_signal(study):
    shuffled = shuffled_outcomes(study, np.random.default_rng(0), ["C"])
    first, second = (jo.classify(own, horizon=30, test="C", **EVERYTHING) for own in (study, shuffled))
    pd.testing.assert_frame_equal(
        *(r.classifier_calls.drop(columns="label") for r in (first, second)), check_exact=True
    )
    assert (first.classifiers.query("integration != 'clinical'").groupby("classifier").auc.max() > 0.6).all()


def test_results_do_not_depend_on_jobs_or_on_the_other_classifiers(single):
    alone = jo.classify(single, horizon=30, repeats=12, inner_folds=3, jobs=1)
    beside = jo.classify(single, horizon=30, repeats=12, inner_folds=3, jobs=2, classifiers=["logistic", "nmc"])
    own = beside.classifiers.query("classifier == 'nmc'").reset_index(drop=True)
    assert (own.pop("adjusted_p") >= alone.classifiers.adjusted_p).all()  # it allows for the number of models
    pd.testing.assert_frame_equal(alone.classifiers.drop(columns="adjusted_p"), own, check_exact=True)
    assert list(own.integration) == list(INTEGRATIONS)
    assert (own.query("integration != 'clinical'").error_high < 0.5).all()
    assert alone.classifier_features.query("integration == 'expression'").feature.iloc[0] == "g000"


def test_unlabelled_patients_are_counted(example):
    result = jo.classify(example, horizon=60)
    assert result.classifiers[["classifier", "integration", "group"]].to_numpy().tolist() == [
        ["nmc", "expression", "all"]
    ]
    row = result.classifier_splits.set_index("test").loc["GSE1992"]
    assert (row.poor, row.good, row.unlabelled) == (35, 9, 80)
    assert any("GSE1992: 35 poor and 9 good" in note and "80" in note for note in result.notes)


def test_cohort_differences_are_not_prognosis():
    cohorts = []
    for name, time, site in [("A", 1, 1), ("B", 4, 0)]:
        cohort = small_cohort(name, effect=0)
        clinical = cohort.clinical.assign(time=cohort.time * time, site=site)
        cohorts.append(jo.Cohort(name, cohort.expression, clinical))
    settings = {"horizon": 40, "indices": "site", "design": "cv", "repeats": 2}
    within, pooled = (
        jo.classify(jo.Study(cohorts), pooled=own, **settings).classifiers.iloc[0] for own in (False, True)
    )
    assert (within.error, within.auc) == pytest.approx((0.5, 0.5))
    assert np.isnan(within.odds_ratio)
    assert pooled.auc > 0.65
    assert "pooled" in pooled.note


def test_subgroups_are_trained_apart(single):
    cohort = single["A"]
    others = (cohort.clinical.er == 0).to_numpy()
    changed = cohort.expression.copy()
    changed[others] = np.random.default_rng(0).normal(size=changed[others].shape)
    first, second = (
        jo.classify(own, horizon=30, by="er", repeats=1, integrations="expression")
        for own in (single, single.with_cohorts([jo.Cohort("A", changed, cohort.clinical)]))
    )
    assert list(first.classifiers.group) == ["0", "1"]
    assert list(first.classifiers.n + first.classifiers.unlabelled) == [others.sum(), (~others).sum()]
    pd.testing.assert_series_equal(first.classifiers.iloc[1], second.classifiers.iloc[1])
    assert first.classifiers.auc[0] != second.classifiers.auc[0]


def test_a_group_too_small_to_learn_from_gets_a_note(single):
    result = jo.classify(single, horizon=30, by="age > 80", repeats=1, integrations="expression")
    large, small = (row for _, row in result.classifiers.iterrows())
    assert np.isfinite(large.error)
    assert np.isnan(small.error)
    assert "each needs 3" in small.note
    assert "No classifier could be judged" in result.html()


def test_nothing_estimable_still_gives_a_report(study):
    cohorts = [c.with_outcome(Outcome(c.outcome.time + 50 * (c.name != "A"), c.outcome.event)) for c in study]
    result = jo.classify(study.with_cohorts(cohorts), horizon=30, test="A")
    assert result.classifiers.error.isna().all()
    assert "0 poor" in result.html()


def test_leaving_one_patient_out_is_labelled(single):
    settings = {"indices": "age - 60", "design": "leave-patient-out", "threshold": "evaluated"}
    row, cohort = jo.classify(single, horizon=30, **settings).classifiers.iloc[0], single["A"]
    assert row.auc == pytest.approx(jo.auc_ipcw(cohort.clinical.age, cohort.time, cohort.event, horizon=30))
    assert row.missed_poor == row.poor // 10
    assert "biases it low" in row.note
    assert "optimistic" in row.note


def test_the_default_threshold_misses_about_a_tenth_of_new_poor_outcomes():
    study = small_study(["A"], n=300, genes=500)
    row = jo.classify(study, horizon=30, repeats=2, classifiers="bayes").classifiers.iloc[0]
    assert 0.03 < row.missed_poor / row.poor < 0.17


def test_scikit_learn_classifiers(study):
    estimators = [RandomForestClassifier(5), make_pipeline(PCA(2), LogisticRegression())]
    settings = {"classifiers": estimators, "integrations": "early", "test": "C", "inner_folds": 2, "features_up_to": 5}
    first, second = (jo.classify(study, horizon=30, **settings).classifiers for _ in range(2))
    pd.testing.assert_frame_equal(first, second)
    assert list(first.classifier) == ["RandomForestClassifier", "Pipeline"]
    assert (first.auc > 0.6).all()


def test_edens_indices_on_van_t_veers_patients():
    settings = {"classifiers": ["npi", "nih"], "design": "leave-patient-out", "threshold": "evaluated"}
    rows = jo.classify(shared_data("vantveer"), horizon=5, **settings).classifiers
    chart = pd.read_csv(shared_data("vantveer") / "VANTVEER_clinical.csv")  # nobody has a positive node
    indices = [chart.size_mm + 50 * chart.grade, chart.size_mm]
    assert list(rows.auc) == pytest.approx([roc_auc_score(chart.poor, index) for index in indices])
    assert (rows.missed_poor[0], rows.spared_good[0], round(rows.odds_ratio[0], 1)) == (4, 20, 6.6)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"horizon": 500}, "0 good outcomes"),
        ({"horizon": None}, "need a horizon"),
        ({"classifiers": "forest"}, "Unknown classifier"),
        ({"classifiers": LinearRegression()}, "not a classifier"),
        ({"classifiers": "logistic", "integrations": "intermediate"}, "no intermediate"),
        ({"classifiers": "npi"}, "size_mm.*--index"),
        ({"by": "age"}, "1 to 20"),
        ({"by": "time > 30"}, "part of the outcome"),
        ({"indices": "event"}, "part of the outcome"),
        ({"indices": "type"}, "finite numbers"),
        ({"tune": "accuracy"}, "Unknown tune"),
        ({"gene_sets": {"other ids": list("abcdef")}}, "same kind of id"),
        ({"gene_sets": {"one string": "g000"}}, "needs a list of genes"),
    ],
)
def test_bad_settings_are_refused(single, settings, message):
    with pytest.raises(jo.InputError, match=message):
        jo.classify(single, **{"horizon": 30} | settings)


def test_clinical_integrations_need_covariates():
    with pytest.raises(jo.InputError, match="--covariate"):
        jo.classify(small_study(), horizon=30, integrations="late-or")


def test_plots_show_the_result(study):
    result = jo.classify(study, horizon=30, test="C")
    points = plots.classifier_ranking(result, metric="auc").collections[-1].get_offsets()
    np.testing.assert_allclose(points[:, 0], result.classifiers.auc)
    with pytest.raises(jo.InputError, match="No patient of 'A'"):
        plots.classifier_curves(result, cohort="A")


def test_command(tmp_path, example):
    (tmp_path / "sets.gmt").write_text("\t".join(["<b>all</b>", "", *example.shared_genes()]) + "\n")
    options = (
        "--horizon 60 --covariate er --integration late-or --integration clinical --gene-sets sets.gmt --test GSE4335"
    )
    done = cli("classify", "example", *options.split(), cwd=tmp_path)
    rows = pd.read_csv(tmp_path / "results" / "classifiers.tsv", sep="\t")
    assert {"classifier", "integration", "group", "n", "error", "auc", "odds_ratio", "note"} <= set(rows)
    assert list(rows.integration) == ["late-or", "clinical"]
    assert f"{rows.error[0]:.3f}" in done.stdout
    assert "<b>all</b>" in (tmp_path / "results" / "classifier_enrichment.tsv").read_text()
    assert "sets.gmt" in (tmp_path / "results" / "run.json").read_text()
    assert "Survival by call" in (tmp_path / "results" / "report.html").read_text()


def test_the_final_classifiers_score_a_new_cohort(study):
    result = jo.classify(study.with_cohorts([study["A"], study["B"]]), horizon=30, by="er", integrations="late-or")
    known, chart = study["C"], study["C"].clinical[COVARIATES]
    calls = pickle.loads(pickle.dumps(result)).predict(jo.Cohort("new", known.expression, chart)).set_index("sample")
    assert (calls.group.astype(int) == chart.er[calls.index]).all()
    assert jo.auc_ipcw(calls.score, known.time, known.event, horizon=30) > 0.7
    assert result.predict(jo.Cohort("few", known.expression[:6], chart)).score.isna().all()
    with pytest.raises(jo.InputError, match="lacks the covariate 'age'"):
        result.predict(jo.Cohort("new", known.expression))


def test_constant_rare_and_absent_covariates(study):
    cohorts = [
        jo.Cohort(c.name, c.expression, c.clinical.assign(rare=np.arange(len(c)) == 3, absent=np.nan, constant=1))
        for c in study
    ]
    odd = jo.Study(cohorts, covariates=["age", "rare", "absent", "constant"])
    settings = {"horizon": 30, "design": "pairwise", "test": "C", **EVERYTHING}
    assert jo.classify(odd, **settings).classifiers.error.notna().all()
    rows = jo.classify(odd, covariates="absent", **settings | {"classifiers": ["nmc", "hybrid-c"]}).classifiers
    assert list(rows.integration[rows.error.notna()]) == ["expression", "early"]
    assert rows.note[rows.error.isna()].str.contains("no clinical feature varies").all()
