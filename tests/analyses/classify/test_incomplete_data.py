"""Cohorts that lack genes, and patients who lack covariates."""

import numpy as np
import pandas as pd
import pytest
from helpers import small_cohort, small_study
from matplotlib.figure import Figure
from scipy import stats

import jointomics as jo
from jointomics.analyses.classify import plots
from jointomics.analyses.classify.classifiers.catalogue import CLASSIFIERS
from jointomics.analyses.classify.classifiers.training import TrainingPatients, Tuning
from jointomics.parallel.seeds import Seed
from simulations.claims import chart_studies


def with_genes(cohort, genes):
    return jo.Cohort(cohort.name, cohort.expression.iloc[:, genes], cohort.clinical)


def test_a_gene_is_ranked_and_learned_among_the_cohorts_that_have_it():
    study = jo.Study([small_cohort("A", n=150), with_genes(small_cohort("B"), slice(10, None))])
    training = TrainingPatients(study.view(shared_genes="most"), Tuning(30), Seed(0))
    values, poor, in_a = training.features("expression").values[:], training.poor, training.labels.strata == 0
    has = [in_a if gene < 10 else in_a | ~in_a for gene in range(30)]
    p = [stats.ttest_ind(x[kept & poor], x[kept & ~poor]).pvalue for x, kept in zip(values, has, strict=True)]
    for most in (4, 30):
        np.testing.assert_allclose(training.rankings("expression", most)[-1].p, np.sort(p)[:most], rtol=1e-8)

    bayes, rows = CLASSIFIERS["bayes"], np.array([0])
    fold = training.fold("expression", rows, training.everyone)
    densities = [stats.norm(values[0, side].mean(), values[0, side].std()) for side in (in_a & poor, in_a & ~poor)]
    expected = densities[0].logpdf(values[0]) - densities[1].logpdf(values[0])
    np.testing.assert_allclose(bayes.whole(fold), expected, atol=1e-6)


def test_a_narrow_cohort_takes_nothing_from_the_others():
    wide = small_study("AB", effect=1.5)
    both = jo.Study([*wide, with_genes(small_cohort("Z"), slice(25, None))], time_unit="months")
    options = {"horizon": 30, "classifiers": ["3nn", "svm"], "inner_folds": 3, "design": "cv", "repeats": 1}
    alone, beside = (jo.classify(study, **options) for study in (wide, both))
    columns = ["n", "poor", "good"]
    pd.testing.assert_frame_equal(alone.classifiers[columns], beside.classifiers[columns])
    assert (beside.classifiers.auc > 0.7).all()
    features = beside.classifier_features
    assert set(features.feature[features.final_rank == 1]) == {"g000"}
    assert any("'Z' teaches no classifier" in note for note in beside.notes)


def test_models_are_compared_on_patients_whose_covariates_were_recorded():
    study = chart_studies.study(0, {"A": 300, "B": 600}, chart=1.0, missing=0.6)
    result = jo.classify(study, horizon=1, train="A", integrations=["clinical", "intermediate"], inner_folds=3)
    assert result.classifiers.auc[1] > result.classifiers.auc[0] + 0.05  # the genes stand in for the missing stages
    pair = result.classifier_comparisons.query("metric == 'auc'").iloc[0]
    calls = result.classifier_calls.query("integration == 'clinical'").set_index("sample")
    assert pair.n == (calls.label.notna() & study["B"].clinical.stage.notna()).sum()
    assert pair.high > 0
    assert "was not shown to differ from nmc (clinical" in " ".join(result.finding)


def test_models_are_not_compared_on_patients_of_a_category_that_training_never_saw():
    cohorts = []
    for cohort in chart_studies.study(0, {"A": 300, "B": 600}, chart=1.0):
        stage = cohort.clinical.stage.map({1: "I", 2: "II", 3: "III", 4: "IV"})
        kept = (stage != "IV") | (cohort.name == "B")
        cohorts.append(jo.Cohort(cohort.name, cohort.expression[kept], cohort.clinical.assign(stage=stage)[kept]))
    study = jo.Study(cohorts, covariates=chart_studies.COVARIATES)
    result = jo.classify(study, horizon=1, train="A", integrations=["clinical", "intermediate"], inner_folds=3)
    assert result.classifiers.auc[1] > result.classifiers.auc[0] + 0.05  # the genes stand in for stage IV
    pair = result.classifier_comparisons.query("metric == 'auc'").iloc[0]
    calls = result.classifier_calls.query("integration == 'clinical'").set_index("sample")
    assert pair.n == (calls.label.notna() & (study["B"].clinical.stage != "IV")).sum()
    assert pair.high > 0


def test_the_finding_says_so_where_no_test_patient_has_the_whole_chart():
    known, new = chart_studies.study(0, {"A": 100, "B": 100}, chart=1.0)
    lacking = chart_studies.made_cohort("B", new.expression, new.clinical.assign(stage=np.nan))
    study = jo.Study.of_checked([known, lacking], covariates=chart_studies.COVARIATES)
    result = jo.classify(study, horizon=1, train="A", integrations=["clinical", "early"], inner_folds=3)
    assert "was not comparable with nmc (clinical)" in result.finding[0]


def test_beating_a_clinical_classifier_is_worded_as_a_comparison_of_classifiers():
    study = chart_studies.study(0, {"A": 300, "B": 600}, chart=0.3, gene=1.0)
    result = jo.classify(study, horizon=1, train="A", integrations=["clinical", "intermediate"], inner_folds=3)
    finding = " ".join(result.finding)
    assert "better than nmc (clinical" in finding
    assert "This compares classifiers" in finding
    assert "data alone" not in finding


def test_predict_checks_the_chart_of_a_few_patients_and_says_what_it_imputed():
    study = small_study("A", covariates=["age", "er"])
    result = jo.classify(study, horizon=30, repeats=1, integrations="clinical", inner_folds=3)
    new = small_cohort("B")
    expression, chart = new.expression[:3], new.clinical[["age", "er"]][:3]
    in_days = chart.assign(age=chart.age * 365)
    with pytest.raises(jo.InputError, match=r"'age' is .* in training"):
        result.predict(jo.Cohort("B", expression, in_days))
    assert result.predict(jo.Cohort("B", expression, in_days, confirm="age")).call.notna().all()
    notes = result.predict(jo.Cohort("B", expression, chart.assign(age=np.nan))).note
    assert notes.str.contains("imputed age for 3 patients").all()


def test_correlations_of_the_final_features():
    study = chart_studies.study(1, {"A": 150}, chart=1.0, missing=0.2)
    result = jo.classify(study, horizon=1, repeats=1, integrations=["clinical", "late-or"], inner_folds=3)
    expected = study["A"].expression.join(study["A"].clinical[study.covariates]).corr()
    pairs = result.classifier_correlations
    assert {"gene", "covariate"} == {*pairs.kind, *pairs.other_kind}
    np.testing.assert_allclose(pairs.correlation, [expected.loc[row.feature, row.other] for row in pairs.itertuples()])
    ax = plots.feature_correlations(result, ax=Figure().add_subplot())
    names = [label.get_text() for label in ax.get_yticklabels()]
    assert ax.get_title() == "nmc, late-or"
    np.testing.assert_allclose(ax.collections[0].get_array(), expected.loc[names, names])


def test_a_handful_of_poor_outcomes_get_no_interval_and_no_verdict():
    result = jo.classify(chart_studies.study(0, dict.fromkeys("ABC", 120)), horizon=0.04, jobs=1)
    rows = result.classifiers
    assert rows.poor.max() < 20
    assert rows.error.notna().all()
    assert rows[["error_low", "auc_low", "adjusted_p"]].isna().all(axis=None)
    assert result.classifier_comparisons.p.isna().all()
    assert "no evidence either way" in result.finding[0]


def test_an_index_does_not_displace_the_integrations_that_were_asked_for():
    study, options = chart_studies.study(0, {"A": 80, "B": 80}), {"horizon": 1, "indices": "stage - 2.5", "test": "B"}
    assert jo.classify(study, **options).classifiers.classifier.tolist() == ["stage - 2.5"]
    assert jo.classify(study, integrations="early", **options).classifiers.classifier.tolist() == ["nmc", "stage - 2.5"]
