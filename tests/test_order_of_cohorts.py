"""Rule 3 in every analysis that fits models: the order of a study's cohorts changes nothing."""

import pandas as pd
import pytest
from helpers import small_cohort

import jointomics as jo

RUNS = {
    "validate": lambda study: jo.validate(study, methods="zscore1", genes=3, train=["A", "B"], nulls=0).metrics,
    "classify": lambda study: jo.classify(study, horizon=24, train=["A", "B"]).classifiers,
    "variance": lambda study: jo.variance(study, models="clinical+expression").variance,
}


@pytest.mark.parametrize("analysis", RUNS)
def test_the_order_of_the_cohorts_changes_nothing(analysis):
    cohorts = [small_cohort(name, n=50, genes=12) for name in "ABC"]
    first, second = (RUNS[analysis](jo.Study(order, covariates=["age"])) for order in (cohorts, cohorts[::-1]))
    pd.testing.assert_frame_equal(first.select_dtypes("number"), second.select_dtypes("number"), rtol=1e-12)
