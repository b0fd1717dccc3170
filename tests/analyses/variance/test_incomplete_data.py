"""Cohorts that lack genes or covariates, corrections from outside, and large kernels."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.decomposition import PCA

import jointomics as jo
from jointomics.analyses.variance import plots
from jointomics.learners.multikernel import chains, features, omics, products
from simulations.claims import chart_studies

FULL = "clinical+expression"


def test_a_narrow_cohort_takes_no_share_from_the_others(study, cohort):
    wide, other = cohort("A", n=300, share=0.6), cohort("B", n=250, share=0.6)
    narrow = jo.Cohort("B", other.expression.iloc[:, :2], other.clinical)
    alone, beside = (jo.variance(s, models=FULL, chains=2, jobs=1) for s in (study(wide), study(wide, narrow)))
    assert beside.settings["features"] == {"expression": 40}
    assert beside.variance.share[1] == pytest.approx(alone.variance.share[1], abs=0.08)
    assert "B lacks 38 of the 40 features of expression." in beside.notes


def test_a_layer_gets_no_share_for_mirroring_a_missing_stage():
    study = chart_studies.study(0, {"A": 800}, chart=1.0, missing=0.5)
    result = jo.variance(study, models=FULL, chains=2, jobs=1)
    assert set(result.variance.n) == {study["A"].clinical.stage.count()}
    assert "expression may add nothing" in result.finding[0]


def test_a_covariate_that_a_cohort_lacks_is_named_and_not_used(study, cohort):
    b = cohort("B", n=60)
    lacking = jo.Cohort("B", b.expression, b.clinical.drop(columns="age"))
    result = jo.variance(study(cohort("A", n=60), lacking), models="clinical", chains=1, jobs=1)
    assert set(result.variance.n) == {120}
    assert any("B does not record age. So the shares are adjusted for treated," in text for text in result.finding)


def test_a_cohort_that_gives_no_patient_costs_no_covariate(study, cohort):
    a, b = cohort("A", n=60), cohort("B", n=60)
    lacking = jo.Cohort("B", b.expression, b.clinical.drop(columns=["age", "treated"]))
    options = {"models": "clinical+expression:treated", "chains": 1, "jobs": 1}
    result = jo.variance(study(a, lacking), **options)
    assert not result.settings["unrecorded"]
    assert result.variance.share.tolist() == pytest.approx(jo.variance(study(a), **options).variance.share.tolist())


def test_training_cohorts_a_transformer_and_the_correlation_of_times(study, cohort):
    patients = study(*(cohort(name, n=80) for name in "ABC"))
    result = jo.variance(patients, train="A", method={"pca": PCA(5)}, horizons=3, max_iterations=100, jobs=1)
    assert (result.settings["method"], result.settings["features"]) == ("pca", {"expression": 5})
    assert {"cohort=B", "cohort=C"} <= set(result.variance_auc.group)

    scores = result.variance_scores.query("model == @FULL").set_index("sample")
    clinical = pd.concat([member.clinical for member in patients]).loc[scores.index]
    logs = pd.DataFrame({"predicted": -scores.score, "observed": np.log(clinical.time)})[clinical.event == 1]
    expected = (logs - logs.groupby(scores.cohort).transform("mean")).corr().iloc[0, 1]
    assert result.variance_correlation.correlation[1] == pytest.approx(expected)
    points = np.log(plots.predicted_time(result, ax=Figure().add_subplot()).collections[0].get_offsets())
    assert np.corrcoef(points.T)[0, 1] == pytest.approx(expected)


def test_the_path_of_large_kernels_gives_the_same_shares(study, monkeypatch):
    patients = study(n=151, genes=200, share=0.5)
    usual = jo.variance(patients, models=FULL, jobs=1).variance
    monkeypatch.setattr(omics, "LARGE_KERNEL", 10)
    monkeypatch.setattr(features, "KERNEL_ROWS", 40)
    monkeypatch.setattr(products, "VECTORS_AT_ONCE", 61)
    for module in (chains, products):
        monkeypatch.setattr(module, "BEYOND_CACHE", 10)
    large = jo.variance(patients, models=FULL, jobs=1).variance
    np.testing.assert_allclose(large.share, usual.share, atol=0.025)  # Monte Carlo errors are about 0.008
    generator = np.random.default_rng(0)
    vectors, values = (generator.normal(size=shape).astype(np.float32) for shape in ((130, 77), (3, 77)))
    coefs = products.project(values, vectors)
    np.testing.assert_allclose(coefs, values @ vectors.T, atol=1e-4)
    np.testing.assert_allclose(products.combine(coefs, vectors), coefs @ vectors, atol=1e-3)
