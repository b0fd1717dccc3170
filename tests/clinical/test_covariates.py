import numpy as np
import pandas as pd
import pytest
from helpers import small_cohort

import jointomics as jo
from jointomics.clinical.covariates import CovariateCoding


@pytest.fixture
def train():
    rng = np.random.default_rng(0)
    size = rng.normal(25, 8, 300)
    table = pd.DataFrame(
        {
            "size": size,
            "volume": size * 3 + rng.normal(0, 1, 300),
            "grade": np.digitize(size, [20, 30]) + 1.0,
            "type": np.where(size > 22, "ductal", "lobular"),
        }
    )
    return table.mask(rng.random(table.shape) < 0.05)


def test_missing_values_come_from_the_other_covariates(train):
    new = pd.DataFrame({"size": [np.nan, 8], "volume": [120, 24], "grade": [3, np.nan], "type": ["ductal", None]})
    done = CovariateCoding.learn(train).complete(new)
    assert done["size"].tolist() == [pytest.approx(40, abs=1), 8]
    assert done.grade.tolist() == [3, 1]
    assert done.type.tolist() == ["ductal", "lobular"]


def test_no_patient_depends_on_another(train):
    model = CovariateCoding.learn(train)
    gaps = train[train.isna().any(axis=1)]
    pd.testing.assert_frame_equal(model.encode(gaps[:1]), model.encode(gaps)[:1])


def test_an_unseen_category_is_imputed_and_named(train):
    model, new = CovariateCoding.learn(train), train.dropna().nlargest(1, "size").assign(type="mucinous")
    assert model.complete(new).type.item() == "ductal"
    assert "'mucinous' unseen in training" in model.notes(new)[0]


def test_encoding_is_standardised_with_the_commonest_category_as_reference(train):
    model = CovariateCoding.learn(train.dropna().assign(never=np.nan))
    encoded = model.encode(train.dropna().assign(never=1))
    assert list(encoded) == ["size", "volume", "grade", "type=lobular"]
    np.testing.assert_allclose([encoded.mean(), encoded.std(ddof=0) - 1], 0, atol=1e-12)
    assert model.notes(train.dropna()) == ["no training patient has 'never'"]


def test_a_stray_word_does_not_turn_numbers_into_categories(train):
    with pytest.raises(jo.InputError, match="numbers and also '>90'"):
        CovariateCoding.learn(train.assign(age=[">90", *range(299)]))


def test_long_codes_stay_apart_and_match_with_or_without_a_decimal_point():
    train = pd.DataFrame({"site": [1000001.0, 1000001.0, 1000002.0, "other"]})
    coding = CovariateCoding.learn(train)
    assert coding.terms == ["site=1000002", "site=other"]
    assert coding.notes(pd.DataFrame({"site": [1000002]})) == []


def test_numbered_categories_get_a_term_each_and_numbers_stay_numbers_when_a_word_is_left_out():
    source = small_cohort("A", n=90)
    grade = ["GX", *(np.arange(89) % 3 + 1).astype(str)]
    clinical = source.clinical.assign(site=pd.Categorical(np.arange(90) % 3 + 1), grade=grade)
    study = jo.Study([jo.Cohort("A", source.expression, clinical, leave_out="A-000")], covariates=["site", "grade"])
    assert sorted(CovariateCoding.learn(study.view().covariates).terms) == ["grade", "site=1", "site=3"]
