"""Our estimators as scikit-learn's tools use them."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.feature_selection import SelectFromModel
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, ShuffleSplit, StratifiedKFold
from sklearn.utils.estimator_checks import check_estimator
from sksurv.metrics import as_integrated_brier_score_scorer
from sksurv.nonparametric import kaplan_meier_estimator

import jointomics as jo
from jointomics.study.outcome import Outcome


class NumbersAsTimes:
    """scikit-learn's checks pass plain numbers as y."""

    @staticmethod
    def _records(y):
        if y is None:
            return None
        time = np.abs(np.asarray(y, float).ravel()) + 1
        return Outcome(time + np.arange(len(time)) / 1000, np.ones(len(time), bool)).structured()

    def fit(self, X, y):
        return super().fit(X, self._records(y))

    def score(self, X, y):
        return super().score(X, self._records(y))


class CheckedLasso(NumbersAsTimes, jo.CoxLasso): ...


class CheckedBoosting(NumbersAsTimes, jo.CoxBoosting): ...


class CheckedForest(NumbersAsTimes, jo.SurvivalForest): ...


class CheckedKernels(NumbersAsTimes, jo.MultiKernelSurvival): ...


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "estimator",
    [
        CheckedLasso(cv=2, tol=0.01, n_jobs=1),
        CheckedBoosting(n_steps=5, n_jobs=1),
        CheckedForest(n_estimators=5, min_samples_leaf=2, n_jobs=1),
        CheckedKernels(chains=1, max_iterations=20, n_jobs=1),
    ],
    ids=["lasso", "boosting", "forest", "multikernel"],
)
def test_scikit_learn_s_checks_pass(estimator):
    results = check_estimator(estimator, on_fail=None)
    assert len(results) > 30
    assert [result["check_name"] for result in results if result["status"] == "failed"] == []


@pytest.mark.parametrize("l1_ratio", [0, 1])
def test_a_splitter_equals_its_folds(offset_cohort, l1_ratio):
    x, y = offset_cohort.x, offset_cohort.y

    def deviance(cv, strata=None):
        return jo.CoxLasso(cv=cv, l1_ratio=l1_ratio, n_jobs=-2).fit(x, y, strata=strata).cv_deviance_

    by_label = deviance(np.arange(90) // 30)
    assert_allclose(deviance(KFold(3)), by_label)
    assert_allclose(deviance(KFold(3).split(x)), by_label)
    site = offset_cohort.table.site
    assert deviance(GroupKFold(2), site).min() == pytest.approx(deviance(site, site).min())
    assert np.isfinite(deviance(StratifiedKFold(3))).all()
    assert np.isfinite(deviance(ShuffleSplit(1, test_size=0.3, random_state=0))).all()


@pytest.mark.parametrize("cv", ["five", 2.5, 1, [0, 1], [([1000], [0])], [], [([], [0])]])
def test_bad_folds_are_explained(offset_cohort, cv):
    with pytest.raises(jo.InputError, match=r"cv|folds"):
        jo.CoxLasso(cv=cv).fit(offset_cohort.x, offset_cohort.y)


@pytest.mark.filterwarnings("ignore:The chains")
@pytest.mark.parametrize(
    "estimator",
    [jo.CoxLasso(cv=3), jo.CoxBoosting(resamples=2), jo.SurvivalForest(n_estimators=9),
     jo.MultiKernelSurvival(chains=1, max_iterations=20)],
)  # fmt: skip
@pytest.mark.parametrize("generator", [np.random.RandomState, np.random.default_rng])
def test_a_generator_is_a_random_state(offset_cohort, estimator, generator):
    def risk(random_state):
        model = clone(estimator).set_params(random_state=random_state, n_jobs=-2)
        return model.fit(offset_cohort.x, offset_cohort.y).predict(offset_cohort.x)

    assert_array_equal(risk(generator(1)), risk(generator(1)))
    with pytest.raises(jo.InputError, match="random_state"):
        risk(-1)


def test_ridge_meets_its_optimality_condition_with_many_and_with_few_genes():
    rng = np.random.default_rng(0)
    for genes in (1, 30, 1500):
        x = rng.normal(size=(50, genes)) * rng.uniform(0.1, 10, genes) + 5
        y = Outcome(rng.exponential(size=50).round(1), rng.random(50) < 0.7).structured()
        coef = jo.CoxLasso(l1_ratio=0, alpha=0.5, tol=1e-10).fit(x, y).coef_
        shares = (y["time"][None] >= y["time"][y["event"], None]) * np.exp(x @ coef)
        residual = y["event"] - (shares / shares.sum(axis=1, keepdims=True)).sum(axis=0)
        assert_allclose(residual @ x / 50, 0.5 * coef * x.var(axis=0), atol=1e-8)


@pytest.fixture(scope="module")
def stepped():
    """The hazard is five times as high where the first gene is above 0."""
    rng = np.random.default_rng(0)
    x = pd.DataFrame(rng.normal(size=(900, 4)), columns=list("abcd"))
    hazard = np.where(x["a"] > 0, 1.0, 0.2)
    death, censoring = rng.exponential(1 / hazard), rng.exponential(5, 900)
    return x, Outcome(np.minimum(death, censoring), death <= censoring).structured(), hazard


def test_the_forest_finds_the_true_survival_and_the_true_gene(stepped):
    x, y, hazard = stepped
    forest = jo.SurvivalForest(n_estimators=60, min_samples_leaf=25, max_features=4).fit(x[:700], y[:700])
    survival = forest.predict_survival(x[700:], [0, 1, 2])
    assert (survival[0] == 1).all()
    assert np.abs(survival - np.exp(-np.outer(hazard[700:], [0, 1, 2]))).mean().max() < 0.07
    assert forest.feature_importances_[0] > 0.1 > 0.02 > np.abs(forest.feature_importances_[1:]).max()
    assert forest.oob_score_ == pytest.approx(forest.score(x[700:], y[700:]), abs=0.05)
    assert_allclose([curve(2) for curve in forest.predict_survival_function(x[700:])], survival[2])


def test_max_features_reads_as_in_scikit_learn(stepped):
    x, y, _ = stepped

    def risk(max_features):
        return jo.SurvivalForest(n_estimators=5, max_features=max_features).fit(x[:100], y[:100]).predict(x)

    for same in ("sqrt", "log2", 0.5):
        assert_array_equal(risk(same), risk(2))
    assert_array_equal(risk(None), risk(4))
    assert (risk(2) != risk(4)).any()
    with pytest.raises(jo.InputError, match="max_features"):
        risk(1.5)


def test_a_forest_of_stumps_is_kaplan_meier(stepped):
    x, y, _ = stepped
    forest = jo.SurvivalForest(n_estimators=100, min_samples_leaf=1000).fit(x[:200], y[:200])
    times, expected = kaplan_meier_estimator(y["event"][:200], y["time"][:200])
    assert_allclose(forest.predict_survival(x[:1], times[:150]).iloc[0], expected[:150], atol=0.01)


def test_rows_columns_and_threads_do_not_change_a_forest(stepped):
    x, y, _ = stepped
    forest = jo.SurvivalForest(n_estimators=120, n_jobs=1).fit(x[:200], y[:200])
    other = jo.SurvivalForest(n_estimators=120, n_jobs=3).fit(x[:200][::-1], y[:200][::-1])
    assert_array_equal(pickle.loads(pickle.dumps(other)).predict(x.iloc[:, ::-1]), forest.predict(x))


def test_the_forest_works_in_searches_and_selectors(stepped):
    x, y, _ = stepped
    scorer = as_integrated_brier_score_scorer(jo.SurvivalForest(n_estimators=20), times=np.linspace(0.5, 2, 4))
    y = Outcome(y["time"], y["event"]).censored_at(3).structured()
    search = GridSearchCV(scorer, {"estimator__min_samples_leaf": [20, 500]}, cv=2).fit(x[:400], y[:400])
    assert search.best_params_ == {"estimator__min_samples_leaf": 20}
    assert list(SelectFromModel(jo.SurvivalForest(n_estimators=30)).fit(x, y).get_feature_names_out()) == ["a"]
