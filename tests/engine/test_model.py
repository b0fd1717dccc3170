"""Calibration, absolute risks, and the cohorts that cannot be used."""

import numpy as np
import pandas as pd
import pytest
from helpers import shuffled_outcomes, small_cohort, small_study
from lifelines import AalenJohansenFitter

import jointomics as jo
from jointomics.engine.calibration import NO_SLOPE
from jointomics.engine.hazards import Hazards
from jointomics.study.outcome import Outcome

QUICK = {"nulls": 0, "bootstrap": 0, "jobs": 1}


def with_genes(cohort, genes, name=None):
    return jo.Cohort(name or cohort.name, cohort.expression.iloc[:, genes], cohort.clinical)


def test_without_terms_the_incidence_is_that_of_aalen_and_johansen():
    rng, cohort = np.random.default_rng(0), small_cohort("A", n=600, genes=3)
    time, cause = rng.exponential(50, 600), rng.integers(3, size=600)
    view = jo.Study([cohort.with_outcome(Outcome(time, cause == 1, cause == 2))]).view()
    found = Hazards.learn(view, np.zeros((600, 1)), np.zeros(1)).incidence(np.zeros((600, 1)), view, [12.0, 60.0])
    expected = AalenJohansenFitter(calculate_variance=False).fit(time, cause, 1).predict([12.0, 60.0])
    np.testing.assert_allclose(found[0], expected, atol=0.003)


def test_cross_fitting_takes_out_the_optimism_of_the_training_scores():
    """With one true gene among 100 chosen from 1,000, the training scores' own slope is over three times too steep."""
    study = small_study("AB", n=200, genes=1000, effect=1.0)
    signature = jo.fit(study, genes=100)
    trained = np.concatenate([jo.score(signature, cohort).score for cohort in study])
    view = study.view()
    naive = jo.cox_screen(trained[:, None] / trained.std(), view.outcome.time, view.outcome.event).coef.item()
    new = small_cohort("N", n=3000, genes=1000, effect=1.0)
    score = jo.score(signature, new).score.to_numpy()
    true = jo.cox_screen(score[:, None] / score.std(), new.outcome.time, new.outcome.event).coef.item()
    assert naive > 3 * true
    assert abs(signature.cox_table.coef[0] - true) < 3 * signature.cox_table.se[0] < (naive - true) / 3


def test_a_backwards_score_is_never_flipped():
    study = small_study(effect=1.2)
    result = jo.validate(study, methods="zscore1", signature={"g000": -1.0}, horizon=24, **QUICK)
    assert (result.metrics.c_index < 0.35).all()
    assert result.metrics.note.str.contains(NO_SLOPE).all()
    assert (result.scores.groupby("test").risk_24.nunique() == 1).all()


@pytest.mark.parametrize("method", ["rank", "none"])
def test_groups_and_risks_survive_a_change_of_platform(method):
    a, b, c = small_study(effect=1.2)
    shifted = jo.Cohort("C", c.expression.assign(g000=c.expression.g000 + 2), c.clinical)
    options = {"methods": method, "genes": 2, "test": "C", "horizon": 24, **QUICK}
    same, other = (jo.validate(jo.Study([a, b, last]), **options).scores for last in (c, shifted))
    assert (other.group == "high").mean() == pytest.approx(0.5, abs=0.05)
    assert other.risk_24.mean() == pytest.approx(same.risk_24.mean(), abs=0.02)


def test_with_covariates_the_chart_joins_the_genes():
    study = small_study(n=200, covariates=["age"], effect=1.2)
    alone, joint = (jo.validate(study, methods="zscore1", genes=1, with_covariates=w, **QUICK) for w in (False, True))
    assert (
        joint.metrics.query("method == 'zscore1'").c_index.mean() > alone.metrics.groupby("method").c_index.mean().max()
    )
    assert joint.cox_model.query("term == 'age'").coef.mean() == pytest.approx(1.2 / 20, abs=0.012)


def test_a_category_without_training_events_does_not_get_a_risk_of_zero():
    cohorts = []
    for cohort in small_study():
        rare = cohort.clinical.index.isin(cohort.clinical.query("event == 0").nlargest(3, "time").index)
        cohorts.append(
            jo.Cohort(cohort.name, cohort.expression, cohort.clinical.assign(grade=np.where(rare, "I", "II")))
        )
    study = jo.Study(cohorts, covariates=["age", "grade"])
    result = jo.validate(study, methods="zscore1", genes=2, with_covariates=True, test="C", horizon=24, **QUICK)
    assert result.scores.risk_24.min() > 0.005
    assert result.cox_model.set_index("term").coef["grade=I"] == pytest.approx(-np.log(10))


def test_train_fits_once_and_tests_each_cohort_on_its_own():
    study = small_study("ABCD")
    result = jo.validate(study, methods="zscore2", train=["B", "A"], genes=5, **QUICK)
    assert result.metrics[["design", "train", "test"]].to_numpy().tolist() == [["external", "A+B", t] for t in "CD"]
    alone = jo.validate(study.with_cohorts(list(study)[:3]), methods="zscore2", test="C", genes=5, **QUICK)
    np.testing.assert_array_equal(result.scores.score[:80], alone.scores.score)
    assert result.splits[["genes", "train_n", "test_n"]].to_numpy().tolist() == [[30, 160, 80]] * 2


@pytest.mark.parametrize(
    ("options", "message"),
    [({"test": "A"}, "one side"), ({"design": "cv"}, "design of its own"), ({"train": list("ABC")}, "none to test")],
)
def test_train_is_refused_beside_what_contradicts_it(options, message):
    with pytest.raises(jo.InputError, match=message):
        jo.validate(small_study(), **{"train": "A", **options})


def test_a_test_cohort_without_most_of_the_genes_gets_an_empty_row():
    a, b, c = small_study()
    result = jo.validate(jo.Study([a, b, with_genes(c, [28, 29])]), methods="combat", train="A", genes=10, **QUICK)
    assert result.metrics.c_index.isna().tolist() == [False, True]
    assert "of 10 genes of the signature found" in result.metrics.note[1]
    assert result.splits.test_genes.tolist() == [30, 2]


@pytest.mark.parametrize("design", ["cv", "leave-two-out"])
def test_a_narrow_cohort_costs_those_tested_beside_it_nothing(design):
    study = small_study(n=150, effect=1.2)
    with_narrow = study.with_cohorts([*study, with_genes(small_cohort("D", n=40), [27, 28, 29])])
    options = {"methods": "zscore1", "genes": 8, "design": design, "repeats": 1, "nulls": 5, "bootstrap": 50}
    wide, found = (jo.validate(s, **options, jobs=1) for s in (study, with_narrow))
    assert found.metrics.c_index.notna().all()
    assert "D" not in set(found.scores.cohort)
    assert found.metrics.note.str.contains("D left out: only").tolist() == found.metrics.test.str.contains("D").tolist()
    assert found.metrics.c_index.mean() > wide.metrics.c_index.mean() - 0.015
    assert found.summary.estimate.notna().any()


def test_a_split_without_shared_genes_leaves_the_others_standing():
    a, b, c = small_study()
    study = jo.Study([with_genes(a, range(20)), b, with_genes(c, range(20, 30))], covariates=["age"])
    rows = jo.validate(study, methods="zscore1", design="pairwise", genes=3, **QUICK).metrics
    empty = rows[rows.c_index.isna()]
    assert empty[["method", "train", "test"]].to_numpy().tolist() == [["zscore1", "C", "A"], ["zscore1", "A", "C"]]
    assert empty.note.str.contains("no genes in common").all()


def test_a_cohort_of_one_sample_leaves_the_others_standing():
    study = small_study()
    larger = study.with_cohorts([*study, small_cohort("D").subset(np.array([0]))])
    expected, found = (jo.validate(s, genes=5, **QUICK).metrics for s in (study, larger))
    np.testing.assert_array_equal(found.c_index[: len(expected)], expected.c_index)


def test_given_weights_use_genes_that_training_lacks():
    a, b = small_study("AB")
    weights = {"g000": 1.0, "g001": 0.5, "g002": -0.5}
    for kept in (range(1, 30), range(3, 30)):
        result = jo.validate(
            jo.Study([with_genes(a, kept), b]), methods="zscore1", test="B", signature=weights, **QUICK
        )
        np.testing.assert_allclose(result.scores.score, jo.zscore(b.expression)[list(weights)] @ pd.Series(weights))


def test_given_weights_need_no_training_side():
    cohort = small_cohort("A")
    result = jo.validate(jo.Study([cohort], covariates=["age"]), methods="zscore1", signature={"g000": 2.0})
    np.testing.assert_allclose(result.scores.score, 2 * jo.zscore(cohort.expression).g000)
    assert result.metrics[["design", "n"]].to_numpy().tolist() == [["external", 80]]
    assert result.metrics.c_index.item() > 0.6
    assert "no training patients" in result.metrics.note.item()


def test_random_genes_with_good_outside_weights_do_not_beat_random_genes():
    """Every gene matters a little, so weights from a large study are far better than a small training side's."""
    rng, beta = np.random.default_rng(0), np.random.default_rng(1).choice([-0.1, 0.1], 150)
    cohorts = []
    for name, n in (("A", 40), ("B", 300)):
        x = pd.DataFrame(rng.normal(size=(n, 150)), [f"{name}{row}" for row in range(n)]).add_prefix("g")
        time = rng.exponential(30 / np.exp(x @ beta))
        cohorts.append(jo.Cohort(name, x, pd.DataFrame({"time": time.clip(max=60), "event": 1 * (time < 60)}, x.index)))
    truth = pd.Series(beta, x.columns)
    lists = {f"s{number}": truth.sample(40, random_state=number) for number in range(30)}
    rows = jo.validate(jo.Study(cohorts), methods="zscore1", test="B", signature=lists, nulls=99, bootstrap=0).metrics
    assert (rows.auc > rows.null_mean + 2 * rows.null_sd).mean() > 0.5
    assert (rows.null_p <= 0.05).mean() <= 0.15


@pytest.mark.parametrize("learner", ["signature", "forest"])
def test_a_fitted_signature_is_not_tested_where_it_was_trained(learner, tmp_path):
    a, b, c, new = (small_cohort(name, genes=50) for name in ("First", "Second", "Third", "New"))
    signature = jo.fit(jo.Study([a, b, c]), genes=5, learner=learner)
    signature.save(tmp_path / "mine.json")
    numbered = [f"p{row}" for row in range(30)]
    study = jo.Study(
        [
            jo.Cohort("renamed", a.expression[:30].set_axis(numbered) + 1, a.clinical[:30].set_axis(numbered)),
            jo.Cohort("reprocessed", small_cohort("X", genes=50).expression.set_axis(b.samples), b.clinical),
            jo.Cohort("Third", small_cohort("Y", genes=50).expression, small_cohort("Y").clinical),
            new,
        ]
    )
    result = jo.validate(study, signature=tmp_path / "mine.json", horizon=24, nulls=20, bootstrap=0)
    assert result.metrics.c_index.isna().tolist() == [True, True, True, False]
    for note, reason in zip(result.metrics.note, ["expression values", "sample ids", "this name"], strict=False):
        assert reason in note
    expected = jo.score(signature, new, typical=True, horizon=24)
    pd.testing.assert_frame_equal(result.scores[["score", "group", "risk_24"]], expected[["score", "group", "risk_24"]])


def test_the_order_of_the_cohorts_changes_no_risk():
    study = small_study("ABCDE", n=40)
    options = {"methods": "combat", "genes": 5, "learner": "lasso", "test": "C", "horizon": 24, **QUICK}
    first, second = (jo.validate(s, **options).scores for s in (study, study.with_cohorts(list(study)[::-1])))
    np.testing.assert_array_equal(first.risk_24, second.risk_24)


def test_test_outcomes_change_no_risk():
    study = small_study(covariates=["age"])
    shuffled = shuffled_outcomes(study, np.random.default_rng(0), ["C"])
    options = {"genes": 5, "test": "C", "horizon": 24, "with_covariates": True, **QUICK}
    pd.testing.assert_frame_equal(jo.validate(study, **options).scores, jo.validate(shuffled, **options).scores)
