"""What every built-in learner and selector must do."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from jointomics.errors import NotEstimable
from jointomics.learners.base import TrainingSet
from jointomics.learners.catalogue import LEARNERS, SELECTORS
from jointomics.learners.trees import Bins
from jointomics.learners.tuning import PairsWithinCohorts
from jointomics.parallel.seeds import Seed
from jointomics.records import from_record, to_record
from jointomics.study.outcome import Outcome

pytestmark = pytest.mark.filterwarnings("error")
TUNED = [name for name in LEARNERS if name != "signature"]
TREES = ["forest", "gradient-boosting"]


def patients(n=150, genes=8, seed=0, effect=1.0):
    """Three cohorts. The first gene raises risk, and the second lowers it. Some times are tied."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, genes))
    x[:, 1:2] -= x[:, :1]
    death, censoring = rng.exponential(np.exp(effect * (x[:, 1:2].sum(axis=1) - x[:, 0]) / 2)), rng.exponential(2, n)
    outcome = Outcome(np.minimum(death, censoring).round(2), death <= censoring)
    return TrainingSet(x, pd.RangeIndex(genes), outcome, np.arange(n) % 3, np.ones(genes))


def rows_of(training, rows):
    return replace(training, x=training.x[rows], outcome=training.outcome[rows], strata=training.strata[rows])


def concordance(score, test):
    return PairsWithinCohorts(test.outcome, test.strata).concordance(score.risk(test.x))


def test_all_describe_themselves_and_run_on_threads():
    for catalogue in (LEARNERS, SELECTORS):
        assert all(part.help and part.sentence and not part.holds_gil for part in catalogue.values())
        assert len({part.colour for part in catalogue.values()}) == len(catalogue)


def test_the_catalogue_imports_no_slow_library():
    code = "import sys, jointomics.learners.catalogue; assert not {'sklearn', 'scipy.stats'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("name", TUNED)
def test_it_learns_is_stored_whole_and_ignores_the_order_of_patients_and_cohorts(name):
    training, test = patients(), patients(500, seed=1)
    score = LEARNERS[name].fit(training, Seed(0))
    assert concordance(score, test) > 0.69
    stored = from_record(json.loads(json.dumps(to_record(score), allow_nan=False)))
    assert_array_equal(stored.risk(test.x), score.risk(test.x))
    shuffled = rows_of(replace(training, strata=7 - training.strata), np.random.default_rng(0).permutation(150))
    assert_array_equal(LEARNERS[name].fit(shuffled, Seed(0)).risk(test.x), score.risk(test.x))


@pytest.mark.parametrize("name", TUNED)
def test_a_gene_that_only_marks_the_deadlier_cohort_is_not_prognostic(name):
    training = patients(300, genes=4)
    deadly = training.strata == 0
    training.x[:, 3] = deadly
    training.outcome.time[:] = (training.outcome.time + 0.01) * np.where(deadly, 0.01, 1)
    score = LEARNERS[name].fit(training, Seed(0))
    marked, unmarked = training.x.copy(), training.x.copy()
    marked[:, 3], unmarked[:, 3] = 1, 0
    assert_allclose(score.risk(marked), score.risk(unmarked), atol=1e-12)
    assert concordance(score, training) > 0.69


def awkward_sets():
    plain = patients(60, 5)
    time, event = plain.outcome.time, plain.outcome.event
    yield "more genes than patients", patients(30, 70)
    yield "one gene", patients(60, 1)
    yield "constant and repeated genes", replace(plain, x=np.c_[np.full(60, 0.1), plain.x[:, [0, 0, 1]], np.zeros(60)])
    yield "only constant genes", replace(plain, x=np.full((60, 5), 0.3))
    yield "two values", replace(plain, x=(plain.x > 0).astype(float))
    yield "a perfect gene", replace(plain, x=np.c_[-time, plain.x[:, 1:]])
    yield "huge and tiny units", replace(plain, x=plain.x * [1e9, 1e-9, 1, 1, 1])
    yield "one time", replace(plain, outcome=Outcome(np.ones(60), np.ones(60, bool)))
    yield "a cohort without events", replace(plain, outcome=Outcome(time, event & (plain.strata > 0)))
    yield "a cohort for each patient", replace(plain, strata=np.arange(60))
    yield "three patients", replace(patients(3, 4), outcome=Outcome(np.arange(3.0), np.ones(3, bool)))
    for events in (0, 1, 2, 3):
        yield f"{events} events", replace(plain, outcome=Outcome(time, np.arange(60) < events))


@pytest.mark.parametrize("training", [pytest.param(training, id=name) for name, training in awkward_sets()])
def test_awkward_data_give_a_finite_score_or_a_reason(training):
    for name in TUNED:
        try:
            score = LEARNERS[name].fit(training, Seed(0))
        except NotEstimable:
            continue
        assert np.isfinite(from_record(to_record(score)).risk(training.x)).all(), name
        if score.weights is not None:
            assert not score.weights[np.ptp(training.x, axis=0) == 0].any(), name
    for name, selector in SELECTORS.items():
        try:
            kept = selector.select(training, Seed(0))
        except NotEstimable:
            continue
        assert len(kept), name
        assert (np.diff(kept) > 0).all(), name
        assert np.ptp(training.x[:, kept], axis=0).all(), name


@pytest.mark.parametrize("name", SELECTORS)
def test_selectors_keep_the_true_genes_and_few_others(name):
    kept = SELECTORS[name].select(patients(300, 30, effect=1.5), Seed(0))
    assert kept[:2].tolist() == [0, 1]
    assert len(kept) < 15


def test_a_plain_cox_model_needs_more_events_than_genes():
    with pytest.raises(NotEstimable, match="too few for a plain Cox model of 70 genes"):
        LEARNERS["cox"].fit(patients(30, 70), Seed(0))


@pytest.mark.parametrize("name", TREES)
@pytest.mark.parametrize("digits", [0, 15])
def test_no_threshold_is_a_patient_s_value(name, digits):
    training = patients()
    training.x[:] = (3 * training.x).round(digits)
    score = LEARNERS[name].fit(training, Seed(0))
    thresholds = score.threshold[score.gene >= 0]
    assert len(thresholds)
    assert not np.isin(thresholds, training.x).any()


@pytest.mark.parametrize("bins", [2, 32, 256])
def test_bins_agree_with_their_cuts(bins):
    rng = np.random.default_rng(0)
    far_from_zero, skewed = 1e9 + rng.random(700), rng.lognormal(0, 9, 700)
    x = np.c_[rng.normal(size=700), rng.poisson(0.3, 700), np.ones(700), far_from_zero, skewed]
    binned = Bins(x, bins)
    assert_array_equal(binned.codes, (x[:, :, None] > binned.cuts).sum(axis=2))
    assert np.ptp(np.bincount(binned.codes[:, 0], minlength=bins)) <= 1


@pytest.mark.parametrize(
    ("field", "value"),
    [("gene", 8), ("gene", -2), ("left", 0), ("left", 10**6), ("roots", -1), ("roots", 10**6), ("value", None)],
)
def test_damaged_trees_are_refused(field, value):
    record = to_record(LEARNERS["gradient-boosting"].fit(patients(), Seed(0)))
    record[field]["values"][0] = value
    with pytest.raises(ValueError, match="tree"):
        from_record(record)
