from types import SimpleNamespace

import matplotlib
import pandas as pd
import pytest
from helpers import REFERENCE, shared_data

import jointomics as jo
from jointomics.study.outcome import Outcome

matplotlib.use("Agg")


@pytest.fixture(scope="session")
def example():
    return jo.example()


@pytest.fixture(scope="session")
def from_r():
    """Read one of the tables of reference/offset_models.R."""
    return lambda name: pd.read_csv(REFERENCE / f"offset_{name}.tsv", sep="\t")


@pytest.fixture(scope="session")
def offset_cohort(from_r):
    table = from_r("cohort")
    outcome = Outcome(table.time.to_numpy(float), table.event.to_numpy(bool))
    x = table.filter(regex=r"^g\d")
    return SimpleNamespace(table=table, x=x, outcome=outcome, y=outcome.structured(), offset=table.offset)


@pytest.fixture(scope="session")
def breast_wide():
    return jo.read_study(shared_data("breast-wide"))
