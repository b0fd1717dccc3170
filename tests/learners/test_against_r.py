"""Each learner beside its peer. The R answers come from reference/learners.R and learners_forest.R."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from helpers import REFERENCE
from numpy.testing import assert_allclose
from sksurv.svm import FastSurvivalSVM

import jointomics as jo
from jointomics.learners.base import TrainingSet
from jointomics.learners.catalogue import LEARNERS, SELECTORS
from jointomics.learners.pls import pls_weights
from jointomics.learners.superpc import component_weights
from jointomics.learners.svm import ranking_weights
from jointomics.learners.tuning import PairsWithinCohorts, cox_problem
from jointomics.parallel.seeds import Seed
from jointomics.study.outcome import Outcome


def from_r(name):
    return pd.read_csv(REFERENCE / f"learners_{name}.tsv", sep="\t")


def side(trains):
    table = from_r("patients").query("trains == @trains")
    x, outcome = table.filter(regex=r"^g\d"), Outcome(table.time.to_numpy(), table.event.to_numpy(bool))
    return TrainingSet(x.to_numpy(), x.columns, outcome, table.cohort.to_numpy(), np.ones(x.shape[1]))


TRAINING, TEST, WEIGHTS = side(1), side(0), from_r("weights")
ONE_COHORT = replace(TRAINING, strata=np.zeros(300, np.int64))


def test_cox_equals_coxph():
    assert_allclose(LEARNERS["cox"].fit(TRAINING, Seed(0)).weights, WEIGHTS.cox, atol=1e-8)


def test_stepwise_equals_step():
    assert SELECTORS["stepwise"].select(TRAINING, Seed(0)).tolist() == np.flatnonzero(WEIGHTS.stepwise).tolist()


def test_components_equal_those_of_r():
    problem = cox_problem(TRAINING)
    values = problem.genes.rows(slice(None))
    superpc = component_weights(values, problem.outcome, problem.genes.strata, [5])[0]
    assert_allclose(superpc, WEIGHTS.superpc_of_5, atol=1e-8)
    assert_allclose(pls_weights(problem, values, np.ones(300, bool))[2], WEIGHTS.pls_of_3, atol=1e-8)


@pytest.mark.filterwarnings("ignore:Optimization did not converge")  # it stops at the limit of its precision
def test_the_svm_equals_scikit_survival_s():
    untied = Outcome(TRAINING.outcome.time + np.arange(300) / 1e6, TRAINING.outcome.event)
    pairs = (untied.time[untied.event, None] < untied.time).sum()
    ours = ranking_weights(TRAINING.x.T, untied, ONE_COHORT.strata, [0.1], tolerance=1e-8)[0]
    theirs = FastSurvivalSVM(alpha=1 / (0.1 * pairs), tol=1e-7, max_iter=500).fit(TRAINING.x, untied.structured())
    assert_allclose(ours, -theirs.coef_, atol=1e-6)


def test_the_svm_pairs_patients_of_one_cohort_and_no_tied_events():
    x, time, event, cohort = TRAINING.x, TRAINING.outcome.time, TRAINING.outcome.event, TRAINING.strata
    outlived = (time[:, None] < time) | ((time[:, None] == time) & ~event)
    sooner, longer = np.nonzero(event[:, None] & outlived & (cohort[:, None] == cohort))
    weights = ranking_weights(x.T, TRAINING.outcome, cohort, [0.01], tolerance=1e-8)[0]
    differences = x[sooner] - x[longer]
    assert_allclose(np.maximum(1 - differences @ weights, 0) @ differences / len(sooner), 0.01 * weights, atol=1e-8)


def forest_risk(seed):
    return jo.SurvivalForest(random_state=seed, n_jobs=1).fit(TRAINING.x, TRAINING.outcome.structured()).predict(TEST.x)


@pytest.mark.parametrize("name", ["ridge", "lasso", "elastic-net", "gradient-boosting", "forest"])
def test_held_out_concordance_is_that_of_r(name):
    """Folds, bags and cuts are drawn differently, so the means over seeds agree only roughly."""
    if name == "forest":
        theirs, risks = from_r("forest").forest, [forest_risk(seed) for seed in range(3)]
    else:
        theirs = from_r("concordance")[name]
        risks = [LEARNERS[name].fit(ONE_COHORT, Seed(seed)).risk(TEST.x) for seed in range(5)]
    pairs = PairsWithinCohorts(TEST.outcome, np.zeros(500, np.int64))
    assert np.mean([pairs.concordance(risk) for risk in risks]) == pytest.approx(theirs.mean(), abs=0.01)
