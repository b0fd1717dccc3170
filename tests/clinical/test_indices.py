import numpy as np
import pandas as pd
import pytest
from helpers import shared_data
from numpy.testing import assert_array_equal
from sklearn.metrics import roc_auc_score

import jointomics as jo
from jointomics.clinical.indices import nih_score


def test_each_index_at_its_edges():
    assert_array_equal(jo.npi([2, 2, 2, 2, np.nan], [0, 1, 3, 4, 0], 2), [3.4, 4.4, 4.4, 5.4, np.nan])
    assert_array_equal(jo.nih([1, 1.1, 0.5, 1], [0, 0, 1, np.nan]), [0, 1, 1, np.nan])
    minimal = [2, 0, 1, 35, 1]
    assert jo.st_gallen(*minimal) == 0
    for place, worse in enumerate([2.1, 1, 2, 34, 0]):
        assert jo.st_gallen(*minimal[:place], worse, *minimal[place + 1 :]) == 1


def test_series_are_joined_by_id():
    index = jo.npi(pd.Series({"a": 1, "b": 5}), pd.Series({"b": 9, "a": 0}), 1)
    assert index.to_dict() == {"a": 2.2, "b": 5}


@pytest.mark.parametrize(("inputs", "message"), [((45, 0, 2), "divide mm"), ((2, -1, 2), "nodes"), ((2, 0, 4), "1, 2")])
def test_impossible_values_are_refused(inputs, message):
    with pytest.raises(jo.InputError, match=message):
        jo.npi(*inputs)


def test_the_figures_of_eden():
    patients = pd.read_csv(shared_data("vantveer") / "VANTVEER_clinical.csv")
    size, poor, positive = patients.size_mm / 10, patients.poor, patients.er_percent > 10
    index = jo.npi(size, patients.nodes, patients.grade)
    assert round(roc_auc_score(poor, index), 2) == 0.76
    assert round(roc_auc_score(poor[positive], index[positive]), 2) == 0.81
    assert round(roc_auc_score(poor, nih_score(size, patients.nodes)), 2) == 0.67
    assert poor[jo.nih(size, patients.nodes) == 0].value_counts().to_dict() == {1: 4, 0: 6}
    minimal = jo.st_gallen(size, patients.nodes, patients.grade, patients.age, positive) == 0
    assert poor[minimal].value_counts().to_dict() == {0: 9}
