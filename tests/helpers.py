"""Shared by all tests."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import jointomics as jo
from jointomics.io.expression import read_new_patients

ROOT = Path(__file__).parents[1]
REFERENCE = ROOT / "tests" / "reference"


def unavailable(reason):
    """Skip on a user's machine. CI has everything, so there it is a failure."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def shared_data(name):
    """A path among the public data sets that the project may not redistribute."""
    path = ROOT.parent / "shared" / "data" / name
    if not path.exists():
        unavailable(f"needs the data set {name} in ../shared/data")
    return path


def cli(*arguments, cwd=None, status=0, **environment):
    """Run the real program and check its exit status. No outcome may show a traceback."""
    done = subprocess.run(
        [sys.executable, "-m", "jointomics", *map(str, arguments)],
        cwd=cwd,
        env=os.environ | environment,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


def read_expression(path, **options):
    """One matrix on its own with every sample kept, and its notes."""
    cohort = read_new_patients(path, all_samples=True, **options).cohort
    return cohort.matrix, cohort.notes


def small_cohort(name, *, n=80, genes=30, effect=0.8, seed=0, **keywords):
    """Gene g000 and age raise the hazard. Times are whole numbers, so there are ties."""
    rng = np.random.default_rng([seed, *name.encode()])
    ids = [f"{name}-{i:03}" for i in range(n)]
    x = rng.normal(size=(n, genes))
    age = rng.normal(60, 10, n)
    death = rng.exponential(40 / np.exp(effect * (x[:, 0] + (age - 60) / 20)))
    censoring = rng.uniform(5, 120, n)
    clinical = pd.DataFrame(
        {
            "time": np.ceil(np.minimum(death, censoring)),
            "event": (death <= censoring).astype(int),
            "age": age,
            "er": rng.integers(2, size=n),
            "type": rng.choice(["ductal", "lobular", "other"], n, p=[0.6, 0.3, 0.1]),
        },
        ids,
    )
    measured = x * rng.uniform(0.7, 1.4, genes) + rng.normal(8, 1, genes)
    return jo.Cohort(name, pd.DataFrame(measured, ids, [f"g{j:03}" for j in range(genes)]), clinical, **keywords)


def small_study(names=("A", "B", "C"), *, covariates=(), **keywords):
    return jo.Study([small_cohort(name, **keywords) for name in names], time_unit="months", covariates=covariates)


def shuffled_outcomes(study, rng, names=None):
    """The study with outcomes permuted within each of the named cohorts; by default within all."""
    return study.with_cohorts(
        cohort.with_outcome(cohort.outcome[rng.permutation(len(cohort))])
        if names is None or cohort.name in names
        else cohort
        for cohort in study
    )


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
