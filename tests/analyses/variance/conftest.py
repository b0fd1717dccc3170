import pytest
from helpers import lognormal_cohort

import jointomics as jo


@pytest.fixture(scope="session")
def cohort():
    return lognormal_cohort


@pytest.fixture(scope="session")
def study():
    """A study of these cohorts, or of one made from the keywords."""

    def make(*cohorts, **keywords):
        return jo.Study(cohorts or [lognormal_cohort(**keywords)], time_unit="years", covariates=["age", "treated"])

    return make
