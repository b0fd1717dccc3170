"""Estimators and selectors from other packages."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import config_context
from sklearn.base import BaseEstimator
from sklearn.decomposition import PCA
from sklearn.feature_selection import RFE, RFECV, SelectFromModel, SelectKBest, VarianceThreshold
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sksurv.ensemble import GradientBoostingSurvivalAnalysis
from sksurv.linear_model import CoxnetSurvivalAnalysis, CoxPHSurvivalAnalysis, IPCRidge
from sksurv.meta import Stacking
from sksurv.metrics import as_concordance_index_ipcw_scorer, as_cumulative_dynamic_auc_scorer
from sksurv.svm import FastKernelSurvivalSVM, FastSurvivalSVM

import jointomics as jo
from jointomics.errors import NotEstimable
from jointomics.learners.base import TrainingSet
from jointomics.learners.catalogue import learners_of, selectors_of
from jointomics.parallel.seeds import Seed
from jointomics.study.outcome import Outcome

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
SCALES = np.array([10.0, 0.1, 1.0, 1.0])


@pytest.fixture(scope="module")
def training():
    """The first gene raises risk and the second lowers it, on very different scales."""
    rng = np.random.default_rng(0)
    z = rng.normal(size=(90, 4))
    time = 1 + np.minimum(rng.exponential(np.exp(1.5 * (z[:, 1] - z[:, 0]))), 5)
    return TrainingSet(z * SCALES, pd.Index(list("abcd")), Outcome(time, time < 6), np.arange(90) % 2, np.ones(4))


def fitted(estimator, training):
    return learners_of(estimator)[0].fit(training, Seed(0))


def time_svm():
    return FastSurvivalSVM(rank_ratio=0, fit_intercept=True)


def search(estimator, **grid):
    return GridSearchCV(estimator, grid, cv=2)


def scaled(estimator):
    return make_pipeline(StandardScaler(), estimator)


def uno(estimator):
    return as_concordance_index_ipcw_scorer(estimator, tau=3)


LINEAR = {
    "time": time_svm(),
    "ranks": FastSurvivalSVM(),
    "aft": IPCRidge(),
    "coxnet": CoxnetSurvivalAnalysis(normalize=True),
    "search in pipeline": scaled(search(time_svm(), alpha=[0.1, 1])),
    "pipeline in search": search(scaled(time_svm()), fastsurvivalsvm__alpha=[0.1, 1]),
    "random search": RandomizedSearchCV(time_svm(), {"alpha": [0.1, 1]}, n_iter=2, cv=2),
    "search that swaps the model": search(Pipeline([("model", CoxPHSurvivalAnalysis())]), model=[time_svm()]),
    "scorer": uno(time_svm()),
    "scorer of a risk": as_cumulative_dynamic_auc_scorer(CoxPHSurvivalAnalysis(), times=[2]),
    "every wrapper": scaled(search(uno(scaled(time_svm())), tau=[3])),
    "rotated": make_pipeline(StandardScaler(), PCA(4), CoxPHSurvivalAnalysis()),
    "stack": Stacking(time_svm(), [("cox", CoxPHSurvivalAnalysis())], probabilities=False),
    "elimination": scaled(RFE(time_svm(), n_features_to_select=2)),
}
NOT_LINEAR = {
    "bent": make_pipeline(FunctionTransformer(np.arcsinh), CoxPHSurvivalAnalysis()),
    "kernel": scaled(FastKernelSurvivalSVM(rank_ratio=0, fit_intercept=True, kernel="rbf")),
    "trees for time": scaled(GradientBoostingSurvivalAnalysis(loss="ipcwls", n_estimators=30)),
}


@pytest.mark.parametrize("name", [*LINEAR, *NOT_LINEAR])
def test_every_nesting_scores_risk_and_reports_only_true_weights(training, name):
    score = fitted((LINEAR | NOT_LINEAR)[name], training)
    risk = score.risk(training.x)
    truth = training.x[:, 0] / 10 - training.x[:, 1] * 10
    assert pd.Series(risk).corr(pd.Series(truth), method="spearman") > 0.6
    if name in NOT_LINEAR:
        assert score.weights is None
    else:
        assert score.weights[0] > 0 > score.weights[1]
        assert np.ptp(risk - training.x @ score.weights) < 1e-8


class Backwards(CoxPHSurvivalAnalysis):
    def predict(self, X):
        return -super().predict(X)


def test_a_backwards_score_stays_backwards(training):
    forwards, backwards = (fitted(scaled(model()), training) for model in (CoxPHSurvivalAnalysis, Backwards))
    assert_allclose(backwards.risk(training.x), -forwards.risk(training.x))
    assert_allclose(backwards.weights, -forwards.weights)


class TimeToRisk(BaseEstimator):
    def fit(self, X, y):
        self.estimator_ = time_svm().fit(X, y)
        return self

    def predict(self, X):
        return -self.estimator_.predict(X)


def test_a_user_s_wrapper_that_already_gives_risks_is_not_turned_again(training):
    assert (fitted(scaled(TimeToRisk()), training).risk(training.x) < 0).all()


class NeedsStrata(BaseEstimator):
    def __init__(self, setting=0):
        self.setting = setting

    def fit(self, X, y, strata):
        assert len(strata) == len(X)
        self.cohorts_, self.coef_ = len(set(strata)), np.arange(X.shape[1], dtype=float)
        return self

    def predict(self, X):
        return np.full(len(X), self.cohorts_)

    def score(self, X, y):
        return 0.5


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize(
    "wrap",
    [lambda model: model, scaled, uno, lambda model: scaled(search(scaled(model), needsstrata__setting=[0, 1]))],
)
def test_strata_reach_the_last_step(training, wrap, routing):
    with config_context(enable_metadata_routing=routing):
        assert fitted(wrap(NeedsStrata()), training).risk(training.x)[0] == 2


def cox_statistics(X, y):
    return jo.cox_screen(X, y["time"], y["event"])["lr"].to_numpy()


@pytest.mark.parametrize(
    ("selector", "kept"),
    [
        (SelectKBest(cox_statistics, k=2), [0, 1]),
        (VarianceThreshold(0.1), [0, 2, 3]),
        (SelectFromModel(NeedsStrata()), [2, 3]),
        (scaled(SelectFromModel(jo.CoxLasso(alpha=0.2), threshold=1e-9)), [0, 1]),
        (make_pipeline(VarianceThreshold(0.1), SelectKBest(cox_statistics, k=1)), [0]),
        (scaled(RFECV(jo.CoxLasso(alpha=0.2), min_features_to_select=2, cv=2, scoring=jo.CoxLasso.score)), [0, 1]),
    ],
)
def test_scikit_learn_s_selectors_select(training, selector, kept):
    assert selectors_of(selector)[0].select(training, Seed(0)).tolist() == kept


@pytest.mark.filterwarnings("ignore:No features")
def test_what_cannot_work_is_explained(training):
    with pytest.raises(jo.InputError, match="A learner is"):
        learners_of(StandardScaler())
    with pytest.raises(jo.InputError, match="A selector is"):
        selectors_of(CoxPHSurvivalAnalysis())
    with pytest.raises(jo.InputError, match="cannot be fitted"):
        fitted(CoxPHSurvivalAnalysis(ties="mine"), training)
    with pytest.raises(jo.InputError, match="refit=True"):
        fitted(GridSearchCV(time_svm(), {"alpha": [1]}, cv=2, refit=False), training)
    with pytest.raises(jo.InputError, match="not genes"):
        selectors_of(make_pipeline(PCA(2), VarianceThreshold()))[0].select(training, Seed(0))
    with pytest.raises(NotEstimable, match="no gene"):
        selectors_of(SelectKBest(cox_statistics, k=0))[0].select(training, Seed(0))
