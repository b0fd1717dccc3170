import pandas as pd
from helpers import small_study
from sklearn.base import BaseEstimator

import jointomics as jo


class FirstGene(BaseEstimator):
    def __init__(self, ordered=False):
        self.ordered = ordered

    def fit(self, expression, y):
        return self

    def predict(self, expression):
        return expression["g000"].sort_values() if self.ordered else expression["g000"]


class Asserting(FirstGene):
    def fit(self, expression, y):
        raise AssertionError


def metrics(learner):
    return jo.validate(small_study(), methods="zscore1", learner=learner, nulls=0, bootstrap=0, jobs=1).metrics


def test_a_learners_series_is_joined_by_its_labels():
    pd.testing.assert_frame_equal(metrics(FirstGene(ordered=True)), metrics(FirstGene()))


def test_a_failed_assertion_empties_only_its_row():
    assert metrics(Asserting()).note.str.contains("assertions failed").all()
