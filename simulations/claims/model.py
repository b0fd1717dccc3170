"""Are a model's risks right in a new cohort, and does ``best`` choose well without being flattered?"""

from functools import partial

import numpy as np
import pandas as pd

import jointomics as jo
from jointomics.study.matrix import Matrix
from jointomics.study.outcome import Outcome
from simulations.claims.frame import Scenario, mean

HORIZON = 60
RATE = 1 / 120
QUICK = {"test": "new", "nulls": 0, "bootstrap": 0, "horizon": HORIZON, "jobs": 1, "progress": False}

TRUTHS = {
    "noise": lambda x: np.zeros(len(x)),
    "sparse": lambda x: 0.5 * x[:, :3].sum(axis=1),
    "dense": lambda x: 0.9 * x[:, :40].sum(axis=1) / np.sqrt(40),
    "non-linear": lambda x: 1.2 * (np.abs(x[:, 0]) - 0.8) + 1.2 * ((x[:, 1] > 0) & (x[:, 2] > 0)),
}


def draw(number, truth, sizes, genes, other_rate=0.0):
    """A study whose last cohort is "new", and that cohort's true risks. Age drives the competing cause."""
    rng, cohorts = np.random.default_rng([number, *truth.encode()]), []
    names = [*(f"train{place}" for place in range(len(sizes) - 1)), "new"]
    for name, size in zip(names, sizes, strict=True):
        x, age = rng.normal(size=(size, genes)), rng.normal(size=size)
        hazard, other = RATE * np.exp(TRUTHS[truth](x)), other_rate * np.exp(0.7 * age)
        either = hazard + other
        time, censoring = rng.exponential(1 / either), rng.uniform(20, 200, size)
        ended, of_interest = time <= censoring, rng.random(size) < hazard / either
        outcome = Outcome(
            np.minimum(time, censoring), ended & of_interest, ended & ~of_interest if other_rate else None
        )
        measured = x * rng.uniform(0.7, 1.4, genes) + rng.normal(8, 0.5, genes)
        frame = pd.DataFrame(measured, [f"{name}-{row:04}" for row in range(size)]).add_prefix("g")
        clinical = pd.DataFrame({"age": 60 + 10 * age}, frame.index)
        cohorts.append(jo.Cohort.of_checked(name, Matrix.from_frame(frame), clinical, outcome=outcome))
    return jo.Study.of_checked(cohorts), hazard / either * -np.expm1(-either * HORIZON)


def calibration(truth, sizes, learner, number):
    study, true_risk = draw(number, truth, sizes, 400)
    result = jo.validate(study, methods="zscore1", genes=30, learner=learner, **QUICK)
    return {
        mean("Held-out calibration slope (1 is right)"): result.metrics.calibration_slope,
        mean("Mean predicted minus true risk"): result.scores[f"risk_{HORIZON}"].mean() - true_risk.mean(),
    }


def competing(with_covariates, number):
    study, true_risk = draw(number, "sparse", (250, 250, 500), 200, other_rate=RATE)
    study = study.with_covariates(["age"] if with_covariates else [])
    scores = jo.validate(study, methods="zscore1", genes=10, with_covariates=with_covariates, **QUICK).scores
    risks = scores.loc[scores.method == "zscore1", f"risk_{HORIZON}"]
    return {mean("Mean predicted minus true risk, with competing deaths"): risks.mean() - true_risk.mean()}


def best_on_noise(number):
    study, _ = draw(number, "noise", (80, 80, 100), 200)
    rows = jo.compare(study, genes=20, selector=["none", "stepwise"], **QUICK).metrics
    return {
        mean("C of `best` on noise"): rows.c_index[rows.learner == "best"],
        mean("C of the top row on noise"): rows.c_index[rows.learner != "best"].max(),
    }


def best_on_signal(truth, number):
    """The top learner is picked in the test cohort, so this overstates what ``best`` loses."""
    study, _ = draw(number, truth, (200, 200, 1000), 50)
    c_index = jo.compare(study, genes=50, selector="none", **QUICK).metrics.set_index("learner").c_index
    return {mean("C of `best` minus that of the study's top learner"): c_index["best"] - c_index.max()}


SCENARIOS = [
    Scenario("sparse, 2 training cohorts", partial(calibration, "sparse", (200, 200, 500), "signature"), 100),
    Scenario("dense, 2 training cohorts", partial(calibration, "dense", (300, 300, 500), "signature"), 100),
    Scenario("sparse, 5 training cohorts", partial(calibration, "sparse", (80,) * 5 + (500,), "signature"), 100),
    Scenario("sparse, lasso", partial(calibration, "sparse", (200, 200, 500), "lasso"), 60),
    Scenario("sparse, forest", partial(calibration, "sparse", (200, 200, 500), "forest"), 30),
    Scenario("competing deaths", partial(competing, False), 100),
    Scenario("competing deaths, with covariates", partial(competing, True), 100),
    Scenario("best on noise", best_on_noise, 60),
    *(Scenario(f"best, {truth}", partial(best_on_signal, truth), 15) for truth in ("sparse", "dense", "non-linear")),
]
