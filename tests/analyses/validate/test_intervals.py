"""Coverage and false-positive rates where the truth is known: fixed scores on freshly drawn cohorts."""

import numpy as np
import pandas as pd
import pytest
from helpers import small_study

import jointomics as jo
from simulations.claims.cohorts import HORIZON
from simulations.claims.validate import run_uncalibrated

REPLICATES = 150
SIGNATURES = {"first": {"a": 1.0}, "second": {"b": 1.0}}
"""Two noisy readings of the same risk, and so equally good."""


def draw_cohort(name, n, rng):
    risk = rng.normal(size=n)
    death, censoring = rng.exponential(np.exp(-0.9 * risk)), rng.uniform(0, 3, n)
    genes = pd.DataFrame({"a": risk + rng.normal(size=n), "b": risk + rng.normal(size=n)})
    return jo.Cohort(name, genes, time=np.minimum(death, censoring), event=death <= censoring)


@pytest.fixture(scope="module")
def truth():
    large = draw_cohort("large", 200_000, np.random.default_rng(0))
    data = large.expression.a / np.sqrt(2), large.time, large.event
    auc = jo.auc_ipcw(*data, horizon=HORIZON)
    return {"c_index": jo.c_index(*data), "auc_ipcw": auc, "auc": auc, "hr_sd": jo.hazard_ratio(*data).hr}


@pytest.fixture(scope="module")
def replicates():
    rng, results = np.random.default_rng(1), []
    for seed in range(REPLICATES):
        study = jo.Study(draw_cohort(name, 100, rng) for name in "ABC")
        results.append(run_uncalibrated(study, seed, signature=SIGNATURES))
    return {name: pd.concat(result.tables[name] for result in results) for name in ("metrics", "summary")}


@pytest.mark.parametrize("metric", ["auc", "auc_ipcw", "c_index", "hr_sd"])
def test_a_cohorts_intervals_cover(replicates, truth, metric):
    rows = replicates["metrics"]
    assert 0.925 < ((rows[f"{metric}_low"] < truth[metric]) & (truth[metric] < rows[f"{metric}_high"])).mean() < 0.99


@pytest.mark.parametrize("metric", ["auc_ipcw", "c_index", "hr_sd"])
def test_pooled_intervals_cover(replicates, truth, metric):
    rows = replicates["summary"].query("metric == @metric and versus.isna()")
    assert ((rows.low < truth[metric]) & (truth[metric] < rows.high)).mean() > 0.94
    assert rows.estimate.mean() == pytest.approx(truth[metric], rel=0.03)


def test_equally_good_scores_are_told_apart_one_time_in_twenty(replicates):
    rejected = (
        replicates["summary"]
        .dropna(subset=["versus", "p"])
        .eval("rejected = p < 0.05")
        .groupby("metric")
        .rejected.mean()
    )
    assert len(rejected) == 3
    assert rejected.between(0.013, 0.10).all()  # the 99% range of 150 trials at 5%


def test_a_cohort_counts_once_however_many_splits_test_it():
    result = jo.validate(
        small_study("ABCDE"), methods="zscore1", genes=3, design=["pairwise", "leave-one-out"], nulls=0
    )
    assert (result.summary.query("metric == 'c_index'").cohorts == 5).all()
    assert result.summary.query("metric == 'c_index'").prediction_low.notna().all()
    by_cohort = result.cohort_metrics.query("design == 'pairwise' and metric == 'c_index'")
    np.testing.assert_allclose(
        by_cohort.estimate, result.metrics.query("design == 'pairwise'").groupby("test").c_index.mean()
    )
    widths = by_cohort.high - by_cohort.low
    single = result.metrics.query("design == 'pairwise'").eval("c_index_high - c_index_low")
    assert widths.mean() > 0.6 * single.mean()  # four independent tests would halve it


def test_aucs_are_pooled_at_one_horizon_with_numbers_at_risk():
    study = small_study()
    times = np.concatenate([cohort.time for cohort in study])
    row = jo.validate(study, methods="meta", genes=3, nulls=0).summary.query("metric == 'auc_ipcw'").iloc[0]
    assert (row.horizon, row.at_risk) == (pytest.approx(times.mean()), (times >= times.mean()).sum())
    assert np.isnan(row.prediction_low)
    assert "conditional on the fitted signatures" in row.note


def test_a_cohorts_hazard_ratio_has_one_interval_in_all_tables():
    result = jo.validate(small_study(), methods="zscore1", genes=5, nulls=0)
    by_cohort = result.cohort_metrics.query("metric == 'hr_sd'")
    np.testing.assert_allclose(by_cohort[["low", "high"]], result.metrics[["hr_sd_low", "hr_sd_high"]])
