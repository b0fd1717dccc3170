"""A user's class may be annotated with names that only a type checker imports."""

from typing import TYPE_CHECKING

import numpy as np
import pytest
from helpers import small_study
from sklearn.base import BaseEstimator

import jointomics as jo

if TYPE_CHECKING:
    from pandas import DataFrame


class Unchanged(BaseEstimator):
    def fit(self, expression: DataFrame, y=None, batch=None):
        return self

    def transform(self, expression: DataFrame, batch=None):
        assert batch is not None
        return expression


class FirstGene(BaseEstimator):
    def fit(self, expression: DataFrame, y, strata=None, offset=None):
        assert strata is not None
        return self

    def predict(self, expression: DataFrame):
        return expression["g000"]


@pytest.mark.parametrize("part", [{"methods": Unchanged()}, {"methods": "zscore1", "learner": FirstGene()}], ids=str)
def test_validate_takes_it(part):
    assert np.isfinite(jo.validate(small_study(), nulls=0, bootstrap=0, **part).metrics.c_index).all()


def test_added_value_takes_it():
    result = jo.added_value(small_study(covariates=["age"]), learners=FirstGene(), test="C", bootstrap=0)
    assert np.isfinite(result.added_value.c_gain).all()
