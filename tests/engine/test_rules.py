"""No test outcomes, no prognosis from cohort differences, no dependence on order or workers, no silent number."""

import numpy as np
import pandas as pd
import pytest
from helpers import shuffled_outcomes, small_cohort, small_study
from pandas.testing import assert_frame_equal

import jointomics as jo
from jointomics.engine.gene_weights import JOINT_METHODS
from jointomics.engine.plan import Plan
from jointomics.engine.risk_judge import RiskJudge, scores_table
from jointomics.engine.signature_method import SignatureMethod
from jointomics.study.outcome import Outcome

METHODS = [name for name, method in JOINT_METHODS.items() if not method.needs_counts]
DESIGNS = ["leave-one-out", "leave-two-out", "pairwise", "cv"]


def test_shuffling_a_test_cohorts_outcomes_leaves_its_scores_bit_identical(example):
    study = example.with_covariates(["age", "er", "grade"])
    shuffled = shuffled_outcomes(study, np.random.default_rng(0), ["GSE4335"])
    first, second = (jo.validate(s, methods=METHODS, test="GSE4335", nulls=0, bootstrap=0) for s in (study, shuffled))
    assert set(first.scores.method) == {*METHODS, "clinical"}
    assert_frame_equal(first.scores, second.scores, check_exact=True)
    assert (first.metrics.c_index != second.metrics.c_index).all()


def test_shuffling_a_folds_outcomes_leaves_its_scores_bit_identical():
    plan = Plan(small_study(), design="cv")
    split, methods = plan.splits()[0], [SignatureMethod(JOINT_METHODS[name], [5]) for name in METHODS]
    judge = RiskJudge(tables={"scores": scores_table})
    before = plan.run([split], methods, judge)
    cohorts = []
    for cohort in plan.study:
        order = np.arange(len(cohort))
        order[split.test[cohort.name]] = split.test[cohort.name][::-1]
        cohorts.append(cohort.with_outcome(cohort.outcome[order]))
    plan.narrow(plan.study.with_cohorts(cohorts))
    after = plan.run([split], methods, judge)
    assert_frame_equal(before["scores"], after["scores"], check_exact=True)
    assert not before["metrics"].c_index.equals(after["metrics"].c_index)


def test_a_test_view_has_no_way_to_its_outcomes():
    view = small_study(covariates=["age"]).view().without_outcomes()
    with pytest.raises(LookupError):
        _ = view.outcome
    assert list(view.covariates) == ["age"]
    with pytest.raises(jo.InputError, match="part of the outcome"):
        small_study(covariates=["time"])


def unequal_cohorts():
    """Cohorts whose hazards differ fourfold, as their expression levels differ too."""
    cohorts = [small_cohort(name) for name in "ABC"]
    return jo.Study(c.with_outcome(Outcome(c.outcome.time * 2**k, c.outcome.event)) for k, c in enumerate(cohorts))


@pytest.fixture(scope="module")
def under_no_signal():
    study, rng = unequal_cohorts(), np.random.default_rng(0)
    methods = [SignatureMethod(JOINT_METHODS[name], [5], calibrate=False) for name in METHODS]
    tables = []
    for seed in range(60):
        plan = Plan(shuffled_outcomes(study, rng), design=DESIGNS, folds=3, repeats=1, seed=seed, jobs=1)
        tables.append(plan.run(plan.splits(), methods, RiskJudge())["metrics"].assign(replicate=seed))
    return pd.concat(tables)


@pytest.mark.parametrize("design", DESIGNS)
def test_without_signal_the_metrics_are_at_chance(under_no_signal, design):
    rows = under_no_signal[under_no_signal.design == design]
    rows = rows.assign(rejected=(rows.hr_p < 0.05).where(rows.hr_p.notna()).astype(float))
    replicates = rows.groupby(["method", "replicate"])[["auc", "auc_ipcw", "c_index"]].mean().groupby("method")
    assert ((replicates.mean() - 0.5).abs() < 3.5 * replicates.sem()).all(axis=None)
    assert (replicates.sem() < 0.008).all(axis=None)
    assert (rows.groupby("method").rejected.mean() < 0.10).all()
    assert 0.02 < rows.rejected.mean() < 0.075


def test_pooling_is_what_lets_cohort_differences_pass_for_prognosis():
    study = shuffled_outcomes(unequal_cohorts(), np.random.default_rng(1))
    view = study.view()
    score = -view.strata + np.random.default_rng(2).normal(0, 0.1, len(view))
    data = score, view.outcome.time, view.outcome.event
    assert jo.c_index(*data) > 0.6
    assert jo.c_index(*data, cohort=view.cohorts) == pytest.approx(0.5, abs=0.06)


def assert_same_tables(first, second):
    assert list(first.tables) == list(second.tables)
    for name in first.tables:
        assert_frame_equal(first.tables[name], second.tables[name], check_exact=True, obj=name)


def test_order_of_input_and_number_of_workers_change_nothing():
    def run(study, jobs):
        return jo.validate(
            study, methods=METHODS, design=DESIGNS, repeats=1, genes=5, nulls=20, bootstrap=50, jobs=jobs
        )

    study = small_study(covariates=["age", "type"])
    reordered = study.with_cohorts(
        jo.Cohort(c.name, c.expression.sample(frac=1, random_state=1).iloc[:, ::-1], c.clinical.iloc[::-1, ::-1])
        for c in study
    )
    assert_same_tables(run(study, 1), run(reordered, 3))


def test_a_split_gives_the_same_whatever_else_is_run():
    everything = jo.validate(small_study(), genes=5, design=["pairwise", "leave-one-out"]).metrics
    alone = jo.validate(small_study(), genes=5, methods="combat", test="B").metrics
    expected = everything.query("design == 'leave-one-out' and method == 'combat' and test == 'B'")
    assert_frame_equal(alone, expected.reset_index(drop=True), check_exact=True)


def test_what_cannot_be_estimated_is_empty_with_a_note_and_the_run_goes_on():
    a, b = small_cohort("A"), small_cohort("B")
    no_events = b.with_outcome(Outcome(b.outcome.time, np.zeros(len(b), bool)))
    result = jo.validate(jo.Study([a, no_events, small_cohort("C")]), design="pairwise", methods="zscore1", genes=5)
    rows = result.metrics.set_index(["train", "test"])
    assert rows.auc.isna().tolist() == ["B" in key for key in rows.index]
    assert "training patients have no event" in rows.note["B", "A"]
    assert "no auc" in rows.note["A", "B"]
    assert (rows.note == "").tolist() == rows.notna().all(axis=1).tolist()
    assert "not estimable in B" in result.summary.note[0]


def test_a_horizon_beyond_follow_up_empties_the_aucs_only():
    row = jo.validate(small_study(), methods="zscore1", genes=5, horizon=500, test="A").metrics.iloc[0]
    assert row[["auc", "auc_ipcw", "null_p"]].isna().all()
    assert row[["hr", "c_index"]].notna().all()
    assert "beyond the horizon of 500" in row.note


def test_an_empty_risk_group_empties_the_hazard_ratio_only():
    a, b = small_cohort("A"), small_cohort("B")
    old = jo.Cohort("B", b.expression, b.clinical.assign(age=b.clinical.age + 100))
    rows = jo.validate(jo.Study([a, old], covariates=["age"]), test="B", genes=5).metrics.set_index("method")
    assert rows.hr.isna().tolist() == [False] * 4 + [True]
    assert "one risk group empty" in rows.note["clinical"]
    assert rows.c_index.notna().all()
