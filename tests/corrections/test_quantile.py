import numpy as np
import pandas as pd
import pytest
from helpers import small_cohort, small_study
from pandas.testing import assert_frame_equal

import jointomics as jo
from jointomics.corrections.merged import Merged
from jointomics.corrections.quantile import Quantile
from jointomics.records import from_record, to_record


def saturated(values):
    return 8 + 3 * np.tanh((values - 8) / 1.5)


def test_merging_gives_each_cohort_the_mean_of_the_sorted_values():
    study = small_study("ABC")
    merged = jo.merge(study, method="quantile")
    expected = np.mean([np.sort(cohort.expression, axis=0) for cohort in study], axis=0)
    for cohort in study:
        np.testing.assert_allclose(np.sort(merged.loc[cohort.name], axis=0), expected)
        np.testing.assert_array_equal(merged.loc[cohort.name].rank(), cohort.expression.rank())


def test_a_reference_stays_and_gives_its_quantiles_to_a_cohort_of_another_size_with_ties():
    reference, other = small_cohort("A", n=50), small_cohort("B", n=31).expression.round()
    merged = jo.merge(jo.Study([reference, jo.Cohort("B", other)]), method="quantile", reference="A")
    np.testing.assert_array_equal(merged.loc["A"], reference.expression)
    for gene in other:
        expected = np.quantile(reference.expression[gene], (other[gene].rank() - 0.5) / 31, method="hazen")
        np.testing.assert_allclose(merged.loc["B", gene], expected)


def test_a_model_undoes_a_distortion_that_keeps_the_order():
    train = small_cohort("A", n=300)
    study = jo.Study([train, jo.Cohort("B", saturated(train.expression).rename(index=lambda id: f"B{id}"))])
    sides = study.sides(study.everyone("A"), study.everyone("B"), "all")
    merged = Merged(Quantile(), sides[0])
    error = np.abs(merged.apply(sides[1]).matrix() - merged.train.matrix())
    assert error.mean() < 0.01
    assert np.abs(merged.train.matrix() - train.expression.to_numpy()).mean() < 0.03


def test_tied_zeros_stay_tied():
    values = small_cohort("A").expression.clip(lower=8.1)
    corrected = Merged(Quantile(), jo.Study([jo.Cohort("A", values), small_cohort("B")]).view()).train.matrix()[:80]
    zeros = pd.DataFrame(corrected).where((values == 8.1).to_numpy())
    assert_frame_equal(zeros.max().to_frame(), zeros.min().to_frame())


def test_damaged_knots_are_refused():
    record = to_record(Merged(Quantile(), small_study("AB").view()).fitted)
    record["target"]["shape"] = [20, 30]
    with pytest.raises(ValueError, match="do not fit"):
        from_record(record)
