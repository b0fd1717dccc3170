import numpy as np
import pandas as pd
import pytest

import jointomics as jo


def lognormal_cohort(
    name="A", *, n=200, genes=40, share=0.3, interaction=0.0, planted=None, shift=0.0, seed=0, layers=()
):
    """Log time has variance 1: 0.15 from age, ``share`` from expression and ``interaction`` from it in the treated.

    About half of the patients are censored. Further ``layers`` are noise. ``shift`` moves times and features.
    """
    rng = np.random.default_rng([seed, *name.encode()])
    ids, features = [f"{name}-{i:04}" for i in range(n)], [f"g{j:05}" for j in range(genes)]
    x, age, treated = rng.normal(size=(n, genes)), rng.normal(size=n), rng.integers(2, size=n)
    weights = rng.normal(size=(2, genes)) / np.sqrt(genes)
    if planted:
        weights[0] = (np.arange(genes) < planted) / np.sqrt(planted)
    expected = np.sqrt(0.15) * age + np.sqrt(share) * x @ weights[0]
    expected += np.sqrt(2 * interaction) * treated * (x @ weights[1])
    log_time = expected + np.sqrt(0.85 - share - interaction) * rng.normal(size=n)
    censoring = rng.normal(size=n)
    clinical = pd.DataFrame(
        {
            "time": np.exp(1.5 + shift + np.minimum(log_time, censoring)),
            "event": (log_time <= censoring).astype(int),
            "age": 60 + 10 * age,
            "treated": treated,
            "true_time": np.exp(1.5 + shift + log_time),
        },
        ids,
    )
    further = {layer: pd.DataFrame(rng.normal(size=(n, 15)), ids).add_prefix("c") for layer in layers}
    return jo.Cohort(name, pd.DataFrame(x + shift, ids, features), clinical, layers=further)


@pytest.fixture(scope="session")
def cohort():
    return lognormal_cohort


@pytest.fixture(scope="session")
def study():
    """A study of these cohorts, or of one made from the keywords."""

    def make(*cohorts, **keywords):
        return jo.Study(cohorts or [lognormal_cohort(**keywords)], time_unit="years", covariates=["age", "treated"])

    return make
