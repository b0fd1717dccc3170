import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import cross_val_score

import jointomics as jo
from jointomics.learners.offset import boosting
from jointomics.study.outcome import Outcome

LEARNERS = [jo.CoxLasso(), jo.CoxLasso(l1_ratio=0.5), jo.CoxBoosting()]


def random_cohort(seed, n, genes, effect=1.0):
    rng = np.random.default_rng(seed)
    x, offset = rng.normal(size=(n, genes)), rng.normal(size=n)
    death, censoring = rng.exponential(np.exp(-offset - effect * x[:, 0])), rng.exponential(2, n)
    return x, Outcome(np.minimum(death, censoring).round(2), death <= censoring).structured(), offset


@pytest.mark.parametrize(("model", "ratio"), [("lasso", 1), ("elastic net", 0.3), ("ridge", 0), ("strata", 1)])
def test_path_equals_glmnet(offset_cohort, from_r, model, ratio):
    expected = from_r("glmnet_paths").query("model == @model").pivot(index="alpha", columns="gene", values="coef")
    expected = expected.reindex(columns=offset_cohort.x.columns).fillna(0)[::-1]
    strata = offset_cohort.table.site if model == "strata" else None
    path = jo.CoxLasso(l1_ratio=ratio, tol=1e-10).path(
        offset_cohort.x, offset_cohort.y, offset_cohort.offset, strata, alphas=expected.index
    )
    assert_allclose(path, expected, atol=1e-6)


def test_penalties_and_cross_validated_deviance_equal_cv_glmnet(offset_cohort, from_r):
    expected = from_r("glmnet_deviance")
    exact = jo.CoxLasso(cv=offset_cohort.table.fold, tol=1e-10).fit(
        offset_cohort.x, offset_cohort.y, offset_cohort.offset
    )
    tried = min(len(exact.alphas_), len(expected))
    assert tried > 20
    assert_allclose(exact.alphas_[:tried], expected.alpha[:tried], rtol=1e-8)  # glmnet's spacing drifts by 1e-9
    assert_allclose(exact.cv_deviance_[:tried], expected.deviance[:tried], rtol=1e-6)
    assert exact.alpha_ == pytest.approx(expected.alpha[expected.deviance.idxmin()])
    usual = jo.CoxLasso(cv=offset_cohort.table.fold).fit(offset_cohort.x, offset_cohort.y, offset_cohort.offset)
    assert_allclose(usual.coef_, exact.coef_, atol=1e-4)


@pytest.mark.parametrize("seed", range(6))
def test_stopping_early_keeps_the_best_penalty(seed):
    data = random_cohort(seed, 50, 70, effect=seed / 3)
    early, full = (jo.CoxLasso(cv=5, stop_early=stop).fit(*data) for stop in (True, False))
    assert len(early.alphas_) < len(full.alphas_)
    assert early.alpha_ == full.alpha_


@pytest.mark.parametrize("seed", range(3))
def test_screening_overlooks_no_gene(seed):
    x, y, offset = random_cohort(seed, 60, 3000)
    x[:, 1000:2000] = x[:, :1000] + 1e-3 * x[:, 1000:2000]
    at_risk = y["time"][None] >= y["time"][y["event"], None]
    for alpha, coef in jo.CoxLasso().path(x, y, offset, alphas=[0.3, 0.2, 0.08]).iterrows():
        shares = at_risk * np.exp(offset + x @ coef.to_numpy())
        residual = y["event"] - (shares / shares.sum(axis=1, keepdims=True)).sum(axis=0)
        scores = residual @ x / x.std(axis=0) / len(x) / alpha
        assert np.abs(scores).max() < 1 + 1e-4
        assert_allclose(scores[coef != 0], np.sign(coef[coef != 0]), atol=1e-4)


@pytest.fixture(params=["every gene", "contenders only"])
def either_search(request, monkeypatch):
    if request.param == "contenders only":
        monkeypatch.setattr(boosting, "FEW_VALUES", 0)


@pytest.mark.usefixtures("either_search")
def test_boosting_equals_mboost(offset_cohort, from_r):
    fixed = jo.CoxBoosting(n_steps=100).fit(offset_cohort.x, offset_cohort.y, offset_cohort.offset)
    assert_allclose(fixed.coef_, from_r("mboost_coefficients").coef, atol=1e-12)
    resamples, loss = offset_cohort.table.filter(like="resample").to_numpy().T, from_r("mboost_loss").loss
    tuned = jo.CoxBoosting(resamples=resamples, max_steps=100).fit(
        offset_cohort.x, offset_cohort.y, offset_cohort.offset
    )
    assert_allclose(tuned.oob_loss_, loss, rtol=1e-12)
    assert tuned.n_steps_ == loss.idxmin()
    again = jo.CoxBoosting(n_steps=tuned.n_steps_).fit(offset_cohort.x, offset_cohort.y, offset_cohort.offset)
    assert_allclose(tuned.coef_, again.coef_, atol=1e-14)


@pytest.mark.usefixtures("either_search")
def test_boosting_tells_apart_genes_that_are_equal_in_single_precision():
    x, y, _ = random_cohort(0, 80, 3)
    better = x[:, 0] - 1e-9 * np.log(y["time"] + 0.01)
    assert np.flatnonzero(jo.CoxBoosting(n_steps=1).fit(np.c_[x, better], y).coef_).tolist() == [3]


def test_boosting_goes_on_while_it_improves():
    assert jo.CoxBoosting().fit(*random_cohort(0, 200, 5, effect=3)).n_steps_ > 100


@pytest.mark.parametrize("learner", [jo.CoxLasso(alpha=100), jo.CoxBoosting(n_steps=0)])
def test_without_genes_the_risk_is_the_offset(offset_cohort, learner):
    model = learner.fit(offset_cohort.x, offset_cohort.y, offset_cohort.offset)
    assert not model.coef_.any()
    assert model.predict(offset_cohort.x[:2], [0.5, -0.5]).tolist() == [0.5, -0.5]


def test_the_offset_stays_inside_folds_without_genes(offset_cohort):
    def deviance(rows):
        time, event, offset = (
            offset_cohort.outcome.time[rows],
            offset_cohort.outcome.event[rows],
            offset_cohort.offset.to_numpy()[rows],
        )
        ties = np.unique(time[event], return_counts=True)[1]
        loglik = sum(offset[i] - np.log(np.exp(offset[time >= time[i]]).sum()) for i in np.flatnonzero(event))
        return 2 * (-(ties * np.log(ties)).sum() - loglik)

    folds = offset_cohort.table.fold.to_numpy()
    model = jo.CoxLasso(cv=folds).fit(np.ones((len(folds), 4)), offset_cohort.y, offset_cohort.offset)
    expected = sum(deviance(folds > 0) - deviance(folds != fold) for fold in range(1, 6)) / offset_cohort.outcome.events
    assert_allclose(model.cv_deviance_, [expected])


@pytest.mark.parametrize("seed", range(10))
def test_a_tiny_penalty_ends_at_the_last_stable_one(seed):
    x, y, _ = random_cohort(seed, 6, 20)
    y["event"], y["time"] = True, np.arange(6.0)
    model = jo.CoxLasso(alpha=1e-12).fit(x, y)
    assert 1e-6 < model.alpha_ < 0.1
    assert np.isfinite(model.coef_).all()
    assert model.score(x, y) == 1
    assert np.isfinite(jo.CoxLasso().fit(x, y).cv_deviance_).all()


@pytest.mark.parametrize("learner", LEARNERS)
def test_cohort_differences_are_not_prognosis(offset_cohort, learner):
    later = (offset_cohort.table.site == "b").to_numpy()
    y = Outcome(offset_cohort.outcome.time * np.where(later, 100, 1), offset_cohort.outcome.event).structured()
    plain = clone(learner).fit(offset_cohort.x, offset_cohort.y, offset_cohort.offset, later)
    shifted = clone(learner).fit(
        offset_cohort.x + later[:, None] * np.arange(120), y, offset_cohort.offset + 900 * later, later
    )
    assert plain.coef_.any()
    assert_allclose(shifted.coef_, plain.coef_, atol=1e-8)


@pytest.mark.parametrize("learner", LEARNERS)
def test_row_order_units_and_constant_genes_change_nothing(offset_cohort, learner):
    rows = np.random.default_rng(0).permutation(len(offset_cohort.y))
    plain = clone(learner).fit(offset_cohort.x, offset_cohort.y, offset_cohort.offset)
    other = clone(learner).fit(
        1e4 * offset_cohort.x.iloc[rows].copy().assign(flat=0.1), offset_cohort.y[rows], offset_cohort.offset
    )
    assert_allclose(1e4 * other.coef_, [*plain.coef_, 0], atol=1e-8)
    assert_array_equal(
        plain.predict(offset_cohort.x.iloc[:, ::-1], offset_cohort.offset[::-1]),
        plain.predict(offset_cohort.x, offset_cohort.offset),
    )


@pytest.mark.parametrize("learner", [jo.CoxLasso(cv=3), jo.CoxBoosting(max_steps=10)])
def test_threads_change_nothing(learner):
    data = random_cohort(0, 120, 20_000)
    assert_array_equal(*(clone(learner).set_params(n_jobs=jobs).fit(*data).coef_ for jobs in (1, 3)))


@pytest.mark.parametrize("learner", [*LEARNERS, jo.CoxLasso(l1_ratio=0)])
def test_scikit_learn_can_cross_validate_them(learner):
    x, y, _ = random_cohort(0, 120, 8, effect=2)
    assert cross_val_score(learner, x, y, cv=2).min() > 0.7


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda c: jo.CoxLasso().fit(c.x, c.table.time), "structured array"),
        (lambda c: jo.CoxLasso().fit(c.x.assign(g001=np.nan), c.y), "g001"),
        (lambda c: jo.CoxLasso().fit(c.x, c.y, [1.0]), "offset needs one value"),
        (lambda c: jo.CoxLasso(alpha=0).fit(c.x, c.y), "above 0"),
        (lambda c: jo.CoxLasso(l1_ratio=2).fit(c.x, c.y), "l1_ratio"),
        (lambda c: jo.CoxBoosting(resamples=np.ones((2, 3))).fit(c.x, c.y), "90 patients"),
        (lambda c: jo.CoxBoosting(n_steps=5).fit(c.x, c.y, c.offset).predict(c.x), "fitted with an offset"),
        (lambda c: jo.CoxBoosting(n_steps=50).fit(c.x, c.y).predict(pd.DataFrame({"a": [1]})), "lacks"),
    ],
)
def test_misuse_is_explained(offset_cohort, misuse, message):
    with pytest.raises(jo.InputError, match=message):
        misuse(offset_cohort)
