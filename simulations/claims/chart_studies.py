"""Studies in which genes may only mirror the chart, for the claims of added-value, classify and variance."""

import numpy as np
import pandas as pd

import jointomics as jo
from jointomics.study.matrix import Matrix
from jointomics.study.outcome import Outcome

GENES = 40
MIRRORS = 8
HORIZON = 1.0
FIRST_SEED = 1_000_000
COVARIATES = ["stage", "age"]


def cohort(name: str, number: int, n: int, *, chart: float = 0.0, gene: float = 0.0, missing: float = 0.0) -> jo.Cohort:
    """``chart`` is the log hazard ratio of stage, and twice that of age. Eight genes mirror stage.

    The last gene has the log hazard ratio ``gene``, and is unrelated to the chart. Stage is missing at random for
    the share ``missing``. About a third of the patients are censored.
    """
    generator = np.random.default_rng([number, *name.encode()])
    stage, age = generator.integers(1, 5, n), generator.normal(size=n)
    expression = generator.normal(size=(n, GENES))
    expression[:, :MIRRORS] += stage[:, None]
    hazard = 0.6 * np.exp(chart * (stage - 2.5 + age / 2) + gene * expression[:, -1])
    death, censoring = generator.exponential(1 / hazard), generator.uniform(0.3, 4, n)
    ids = [f"{name}{patient:05}" for patient in range(n)]
    clinical = {
        "time": np.ceil(50 * np.minimum(death, censoring)) / 50,
        "event": (death <= censoring).astype(int),
        "stage": np.where(generator.random(n) < missing, np.nan, stage),
        "age": 60 + 10 * age,
    }
    genes = [f"g{place:02}" for place in range(GENES)]
    return made_cohort(name, pd.DataFrame(8 + expression, ids, genes), pd.DataFrame(clinical, ids))


def made_cohort(name: str, expression: pd.DataFrame, clinical: pd.DataFrame) -> jo.Cohort:
    """Without the checks of input, which would take much of a replicate's time. The ids are in order."""
    outcome = Outcome(clinical["time"].to_numpy(), clinical["event"].to_numpy() == 1)
    return jo.Cohort.of_checked(name, Matrix.from_frame(expression, name), clinical, outcome=outcome)


def study(number: int, sizes: dict[str, int], **effects: float) -> jo.Study:
    return _study_of([cohort(name, number, n, **effects) for name, n in sizes.items()])


def usual_and_large(number: int, n: int, **effects: float) -> tuple[jo.Study, jo.Study]:
    """Two studies with the same training cohort A. The test cohort B has ``n`` patients, or enough to show the truth.

    A fit's seed depends on the names in its split, so only equal names give both studies the same fitted model.
    """
    training = cohort("A", FIRST_SEED + number, 200, **effects)
    usual = cohort("B", FIRST_SEED + number, n, **effects)
    large = cohort("B", 2 * FIRST_SEED + number, 8000, **effects)
    return _study_of([training, usual]), _study_of([training, large])


def _study_of(cohorts: list[jo.Cohort]) -> jo.Study:
    return jo.Study.of_checked(cohorts, time_unit="years", covariates=COVARIATES)


DESIGNS = {
    "one test cohort": ({"A": 200, "B": 200}, {"test": "B"}),
    "three cohorts": ({"A": 120, "B": 120, "C": 120}, {"design": "leave-one-out"}),
    "cv": ({"A": 200}, {"design": "cv", "folds": 5, "repeats": 2}),
}
"""The cohorts' sizes and the options of the analysis, by name."""
QUIETLY = {"jobs": 1, "progress": False}
