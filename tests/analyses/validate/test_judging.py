"""What is said across horizons, splits and models."""

import numpy as np
import pandas as pd
import pytest
from helpers import small_cohort, small_study

import jointomics as jo
from jointomics.study.outcome import Outcome
from jointomics.survival import metrics

QUICK = {"methods": "centre", "genes": 3, "nulls": 0, "bootstrap": 100, "jobs": 1}


def single(result, metric):
    return result.summary[result.summary.versus.isna() & (result.summary.metric == metric)]


def with_clinical(cohort, **columns):
    return jo.Cohort(cohort.name, cohort.expression, cohort.clinical.assign(**columns))


def test_each_of_several_horizons_is_what_it_would_be_alone():
    both, alone = (jo.validate(small_study("AB"), horizon=h, **QUICK | {"nulls": 5}) for h in ([12, 30], 30))
    for name in ("metrics", "nulls", "summary", "cohort_metrics", "calibration", "decision_curve"):
        rows = both.tables[name]
        pd.testing.assert_frame_equal(rows[rows.horizon != 12].reset_index(drop=True), alone.tables[name])
    assert both.metrics[["auc_low", "brier_low", "ipa_low", "oe_ratio_low"]].notna().all(axis=None)
    assert (both.scores.risk_12 <= both.scores.risk_30).all()
    assert len(str(both).splitlines()) == len(str(alone).splitlines())


@pytest.mark.parametrize("horizon", [0, [12, -1], "soon", [12, None], True, list(range(1, 60))])
def test_bad_horizons_are_refused(horizon):
    with pytest.raises(jo.InputError, match="horizon"):
        jo.validate(small_study("AB"), horizon=horizon)


def test_the_measures_of_risk_are_those_of_the_saved_risks_and_allow_for_other_causes():
    cohorts = []
    for cohort in small_study("AB"):
        outcome = cohort.outcome
        other_cause = ~outcome.event & (np.arange(len(outcome)) % 2 == 0)
        cohorts.append(cohort.with_outcome(Outcome(outcome.time, outcome.event, other_cause)))
    result = jo.validate(jo.Study(cohorts), horizon=30, test="B", **QUICK)
    outcome, row = cohorts[1].outcome, result.metrics.iloc[0]
    data = result.scores.risk_30.to_numpy(), outcome.time, outcome.event
    assert row.brier == pytest.approx(metrics.brier(*data, horizon=30, competing=outcome.competing))
    assert row.brier != pytest.approx(metrics.brier(*data, horizon=30))
    for name in ("brier", "ipa", "oe_ratio", "calibration_slope", "c_index"):
        assert single(result, name).these_estimate.item() == pytest.approx(row[name])
    assert np.average(result.calibration.predicted, weights=result.calibration.n) == pytest.approx(data[0].mean())
    assert "Aalen-Johansen" in result.account.words.methods(result)


def test_an_auc_that_rests_on_one_patient_is_empty_everywhere():
    study = small_study("AB")
    horizon = np.sort(study["B"].time)[-1] - 0.5
    result = jo.validate(study, test="B", horizon=horizon, **QUICK)
    assert result.metrics[["auc", "auc_ipcw", "auc_ipcw_low"]].isna().all(axis=None)
    row = single(result, "auc_ipcw").iloc[0]
    assert np.isnan(row.these_estimate)
    assert "only 1 patient followed" in row.note
    assert "only 1 patient followed" in result.metrics.note[0]


def test_genes_meet_the_chart_only_in_patients_whose_covariates_were_recorded():
    a, b, c = small_study()
    b = with_clinical(b, age=b.clinical.age.mask(np.arange(80) < 30))
    study = jo.Study([a, b, with_clinical(c, age=np.nan)], covariates=["age", "type"])
    result = jo.validate(study, horizon=30, **QUICK)
    genes, chart = (result.metrics[result.metrics.method == name] for name in ("centre", "clinical"))
    assert genes.adjusted_for.tolist() == ["age, type", "age, type", "type"]
    assert genes.adjusted_n.tolist() == [80, 50, 80]
    assert chart[["hr_adjusted", "hr_sd_adjusted"]].isna().all(axis=None)
    table = result.multivariable_cox
    np.testing.assert_allclose(table.hr[table.term == "score, per SD"], genes.hr_sd_adjusted)
    assert table.term[table.cohort == "A"].tolist()[1:] == ["age", "type=lobular vs ductal", "type=other vs ductal"]

    differences, events = [], []
    for cohort in (a, b):
        recorded = cohort.clinical.dropna(subset="age")
        scores = result.scores.pivot(index="sample", columns="method", values="score").loc[recorded.index]
        genes_c, chart_c = (jo.c_index(scores[name], recorded.time, recorded.event) for name in ("centre", "clinical"))
        differences.append(genes_c - chart_c)
        events.append(recorded.event.sum())
    row = result.summary.query("versus == 'clinical' and metric == 'c_index'").iloc[0]
    assert (row.estimate, row.n) == (pytest.approx(np.average(differences, weights=events)), 130)
    assert "no comparison in C" in row.note
    assert "130 of 240 test patients" in " ".join(result.finding)
    curves = result.decision_curve
    assert set(curves.n[curves.clinical.notna()]) == {80, 50, 130}
    assert set(curves.patients[curves.clinical.notna()]) == {"recorded"}


def test_the_finding_credits_a_clinical_model_that_works_alone():
    cohorts = [small_cohort(name, effect=1.5) for name in "ABC"]
    cohorts = [jo.Cohort(c.name, c.expression.drop(columns="g000"), c.clinical) for c in cohorts]
    verdict = jo.validate(jo.Study(cohorts, covariates=["age"]), **QUICK).finding[0]
    assert "the clinical model ranked patients better than chance" in verdict
    assert "no model" not in verdict


def test_the_finding_names_a_cohort_in_which_the_model_fails():
    cohorts = [small_cohort(name, effect=effect) for name, effect in zip("ABCD", [1.2, 1.2, 1.2, -1], strict=True)]
    finding = jo.validate(jo.Study(cohorts), **QUICK | {"genes": 1}).finding
    assert "better than chance" in finding[0]
    assert any(sentence.startswith("In D, centre did worse than chance") for sentence in finding)


def test_a_users_metric_is_treated_like_ours():
    result = jo.validate(small_study(), metrics={"mine": jo.c_index}, **QUICK | {"genes": [1, 3], "bootstrap": 50})
    np.testing.assert_allclose(result.metrics.mine, result.metrics.c_index)
    np.testing.assert_allclose(result.metrics.mine_low, result.metrics.c_index_low, atol=0.02)
    mine, ours = (result.summary[result.summary.metric == name] for name in ("mine", "c_index"))
    np.testing.assert_allclose(mine.these_estimate, ours.these_estimate)
    np.testing.assert_allclose(mine.p[mine.versus.notna()], ours.p[ours.versus.notna()])
    assert mine.p[mine.versus.isna()].isna().all()  # nobody said what chance is


def test_a_users_metric_and_permutations_are_the_same_on_threads_and_on_dask():
    distributed = pytest.importorskip("distributed")
    options = QUICK | {"metrics": {"gap": lambda score, time, event: score[event].mean()}, "permutations": 20}
    study = small_study("AB", n=40, genes=10)
    threads = jo.validate(study, **options | {"jobs": 2})
    with distributed.Client(processes=False, n_workers=1, threads_per_worker=1, dashboard_address=None) as client:
        cluster = jo.validate(study, **options | {"jobs": None}, client=client)
    for name in ("metrics", "summary", "permutation_test"):
        pd.testing.assert_frame_equal(threads.tables[name], cluster.tables[name])
    assert threads.permutation_test.c_index.item() == pytest.approx(single(threads, "c_index").these_estimate.item())


def test_a_faulty_metric_is_explained():
    study = small_study("AB")
    for faulty, message in [
        ({"auc": np.mean}, "already have"),
        ("c_index", "a function"),
        (lambda *_: (1, 2), "one number"),
    ]:
        with pytest.raises(jo.InputError, match=message):
            jo.validate(study, metrics=faulty, **QUICK)
    result = jo.validate(study, metrics={"broken": lambda *_: 1 / 0}, **QUICK)
    assert result.metrics.broken.isna().all()
    assert result.metrics.note.str.contains("no broken: the function raised ZeroDivisionError").all()


def test_permutations_refit_the_model_and_deal_the_folds_anew():
    result = jo.validate(small_study("A", effect=1.5), folds=3, repeats=1, permutations=20, **QUICK)
    row = result.permutation_test.iloc[0]
    assert (row.p, row.adjusted_p) == pytest.approx((1 / 21, 1 / 21))
    assert row.null_mean == pytest.approx(0.5, abs=0.05)


def test_dozens_of_models_give_few_pairs_a_ranking_and_a_short_overview():
    signatures = {f"g{gene:03}": {f"g{gene:03}": 1.0} for gene in reversed(range(30))}
    result = jo.validate(small_study("AB", effect=1.2), signature=signatures, **QUICK | {"genes": None})
    assert result.summary.versus.dropna().unique().tolist() == ["centre, g029"]
    assert result.ranking.signature[result.ranking.like_top].tolist() == ["g000"]
    assert result.top_model.flattered_by.item() < 0.02
    assert len(str(result).splitlines()) < 35


def test_the_methods_paragraph_gives_the_factors_that_were_used():
    def paragraph(**options):
        result = jo.validate(small_study("AB"), **QUICK | options)
        return result.account.words.methods(result)

    assert "by 2 in the design pairwise and by 2.5 in the design cv" in paragraph(design=["pairwise", "cv"], repeats=1)
    assert "multiplied" not in paragraph(train="A")
