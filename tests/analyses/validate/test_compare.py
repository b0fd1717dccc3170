from collections import Counter

import numpy as np
import pandas as pd
import pytest
from helpers import shuffled_outcomes, small_study

import jointomics as jo
from jointomics.engine.inner_folds import choice_folds
from jointomics.errors import NotEstimable
from jointomics.learners.base import Learner, Selector
from jointomics.learners.weighted_sum import WeightedSum
from jointomics.parallel.seeds import Seed

QUICK = {"nulls": 0, "bootstrap": 0, "jobs": 1}
SMALL_GRID = {"genes": 6, "selector": ["none", "stepwise"], "learner": ["signature", "ridge"]}
CALLS = Counter()


class Counted(WeightedSum):
    def fit(self, training, seed):
        CALLS[self.name] += 1
        return super().fit(training, seed)


class FirstTwo(Selector):
    name = "two"

    def select(self, training, seed):
        CALLS[self.name] += 1
        return np.arange(2)


class Unchanged:
    def fit(self, expression):
        CALLS["merge"] += 1
        return self

    def transform(self, expression):
        return expression


class Hopeless(Learner):
    name = "hopeless"

    def fit(self, training, seed):
        raise NotEstimable("it never works")


def test_best_is_the_model_with_the_highest_inner_c():
    result = jo.compare(small_study(), methods=["zscore1", "rank"], **SMALL_GRID, nulls=20, bootstrap=50)
    assert result.analysis == "compare"
    assert result.metrics.columns[:4].tolist() == ["design", "method", "selector", "learner"]
    assert len(result.best) == 3 * 8
    chosen = result.best[result.best.chosen]
    np.testing.assert_array_equal(chosen.inner_c, result.best.groupby("test").inner_c.max())
    expected = result.metrics.merge(chosen[["method", "selector", "learner", "test"]])
    np.testing.assert_array_equal(result.metrics.query("learner == 'best'").c_index, expected.c_index)


@pytest.mark.parametrize("names", ["ABC", "ABCD"])
def test_shuffling_test_outcomes_changes_neither_choice_nor_scores(names):
    study = small_study(names)
    shuffled = shuffled_outcomes(study, np.random.default_rng(0), ["C"])
    first, second = (jo.compare(s, test="C", **SMALL_GRID, **QUICK) for s in (study, shuffled))
    pd.testing.assert_frame_equal(first.best, second.best, check_exact=True)
    pd.testing.assert_frame_equal(first.scores, second.scores, check_exact=True)


def test_inner_folds_are_whole_cohorts_from_three_on():
    for names, folds_a_cohort in (("AB", 5), ("ABC", 1), ("ABCDEFG", 1)):
        view = small_study(names).view()
        assert set(pd.Series(choice_folds(view, Seed(0))).groupby(view.strata).nunique()) == {folds_a_cohort}


def test_pairs_share_each_merge_and_selection_and_best_adds_no_fit():
    CALLS.clear()
    learners = {"one": Counted(), "other": Counted()}
    jo.compare(small_study(), methods=Unchanged(), selector=["none", FirstTwo()], learner=learners, test="C", **QUICK)
    assert CALLS == {"merge": 1, "two": 6, "one": 12, "other": 12}


def test_a_model_that_cannot_be_fitted_is_an_empty_row():
    rows = jo.compare(small_study(), genes=5, selector="none", learner=[Hopeless(), "cox"], test="C", **QUICK).metrics
    assert rows.c_index.isna().tolist() == [True, False, False]
    assert rows.note[0] == "it never works"
    alone = jo.compare(small_study(), genes=5, selector="none", learner=Hopeless(), test="C", **QUICK).metrics
    assert "no model could be cross-fitted" in alone.note[1]


def test_published_signatures_stand_beside_the_grid():
    options = {"genes": 5, "selector": "stepwise", "learner": "ridge", "test": "C", **QUICK}
    rows = jo.compare(small_study(covariates=["age"]), signature={"theirs": {"g000": 1.0}}, **options).metrics
    assert rows.learner.fillna("").tolist() == ["ridge", "signature", "best", ""]
    assert rows.signature.fillna("").tolist() == ["", "theirs", "", ""]


def test_candidates_restrict_the_screen_but_not_the_scaling(tmp_path):
    (tmp_path / "genes.txt").write_text("g003\ng007\ng011\nabsent\n")
    study, options = small_study(), {"methods": "zscore1", "test": "C", **QUICK}
    found = jo.validate(study, genes=2, candidates=tmp_path / "genes.txt", **options).signatures
    ranked = jo.validate(study, genes=30, **options).signatures
    expected = ranked[ranked.gene.isin(["g003", "g007", "g011"])].head(2)
    pd.testing.assert_frame_equal(found, expected.reset_index(drop=True))


def test_published_weights_are_no_rival_of_models_that_were_cross_fitted():
    study, published = small_study(), {"theirs": {"g000": 1.0}, "others": {"g001": 1.0}}
    beside = jo.compare(study, genes=5, selector="none", learner="ridge", signature=published, nulls=0, bootstrap=0)
    assert set(beside.best.learner) == {"ridge"}
    alone = jo.validate(study, methods="zscore1", signature=published, learner=["signature", "best"], nulls=0)
    assert set(alone.best.query("chosen").signature) == {"theirs"}
