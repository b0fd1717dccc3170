import numpy as np
import pandas as pd
import pytest
from helpers import small_cohort

import jointomics as jo

X = pd.DataFrame([[1.0, 2], [3, 4], [5, 6]], ["s3", "s1", "s2"], ["b", "a"])
CLINICAL = pd.DataFrame({"time": [1, 2, 3], "event": [1, 0, 1]}, ["s1", "s2", "s3"])


@pytest.mark.parametrize(
    "outcome",
    [
        {"clinical": CLINICAL},
        {"time": CLINICAL.time, "event": CLINICAL.event},
        {"time": [3, 1, 2], "event": [True, True, False]},
    ],
)
def test_patients_are_joined_by_id(outcome):
    cohort = jo.Cohort("A", X, **outcome)
    assert cohort.time.to_dict() == {"s1": 1, "s2": 2, "s3": 3}
    assert cohort.event.tolist() == [1, 0, 1]
    assert cohort.expression.a.tolist() == [4, 6, 2]


def test_patients_without_an_outcome_are_dropped_and_counted():
    cohort = jo.Cohort("A", X, CLINICAL.assign(time=[0, 5, np.nan]))
    assert cohort.time.tolist() == [0, 5]
    assert cohort.notes == ["1 sample without a time or an event left out: 's3'."]


def test_later_changes_to_the_users_frame_do_not_reach_the_cohort():
    frame = X.sort_index().sort_index(axis=1).T.copy().T
    cohort = jo.Cohort("A", frame)
    frame.iloc[0, 0] = 99
    assert cohort.expression.iloc[0, 0] == 4


def test_follow_up_is_censored_at_its_maximum():
    study = jo.Study([jo.Cohort("A", X, CLINICAL)], max_follow_up=2.5)
    assert (study["A"].time.tolist(), study["A"].event.tolist()) == ([1, 2, 2.5], [1, 0, 0])
    assert "1 later event" in study.all_notes()[0]


@pytest.mark.parametrize(
    ("expression", "clinical", "message"),
    [
        (X, CLINICAL.reset_index(drop=True), "no id in common.*'0'.*'s1'"),
        (X, CLINICAL.assign(time=[4, -2, 9]), "'A'.*negative.*'s2'"),
        (X, CLINICAL.assign(event=[1, 2, 1]), "event_values"),
        (X, CLINICAL.assign(time=pd.date_range("2020", periods=3)), "dates"),
        (X, CLINICAL.rename(columns={"event": "status"}), "no column 'event'"),
        (X.set_axis(["s1", "s1", "s2"]), CLINICAL, "ids 's1' are repeated"),
        (X.mask(X > 5, np.inf), CLINICAL, "'a' have infinite values"),
        (X.a, CLINICAL, "table of samples x genes"),
    ],
)
def test_bad_cohorts_are_named(expression, clinical, message):
    with pytest.raises(jo.InputError, match=message):
        jo.Cohort("A", expression, clinical)


def test_cohorts_without_common_genes_show_examples_of_each():
    with pytest.raises(jo.InputError, match=r"no genes in common.*'g000'.*'a'"):
        jo.validate(jo.Study([small_cohort("A"), jo.Cohort("B", X, CLINICAL)]))


def test_settings_take_effect_or_are_refused():
    study = jo.Study([small_cohort("A"), small_cohort("B")], covariates=["age"])
    assert ("A" in study, study["A"] in study, "Z" in study) == (True, True, False)
    study.covariates = ["er"]
    study.covariates.append("type")
    assert list(study.view().covariates) == ["er", "type"]
    with pytest.raises(jo.InputError, match="part of the outcome"):
        study.covariates = ["time"]
    with pytest.raises(AttributeError):
        study.max_follow_up = 5
    with pytest.raises(TypeError):
        study.cohorts["A"] = small_cohort("A")
