import matplotlib
import pytest

import jointomics as jo

matplotlib.use("Agg")


@pytest.fixture(scope="session")
def example():
    return jo.example()
