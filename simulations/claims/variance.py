"""The shares and held-out measures of ``variance``."""

from functools import cache, partial

import numpy as np
import pandas as pd

import jointomics as jo
from simulations.claims.chart_studies import DESIGNS, QUIETLY, made_cohort, study
from simulations.claims.frame import Scenario, coverage, covers, mean, size

FULL = "clinical+expression"
CLINICAL_SHARE = 0.15
variance = partial(jo.variance, chains=2, **QUIETLY)


def lognormal_study(number: int, features: int, share: float, patients: int = 200) -> jo.Study:
    """Log time has variance 1, of which the features explain ``share``. Half of the patients are censored."""
    generator = np.random.default_rng([number, features])
    x, age = generator.normal(size=(patients, features)), generator.normal(size=patients)
    log_time = np.sqrt(CLINICAL_SHARE) * age + np.sqrt(share / features) * x @ generator.normal(size=features)
    log_time += np.sqrt(1 - CLINICAL_SHARE - share) * generator.normal(size=patients)
    censoring = generator.normal(size=patients)
    ids = [f"p{patient:04}" for patient in range(patients)]
    clinical = {"time": np.exp(np.minimum(log_time, censoring)), "event": 1 * (log_time <= censoring)}
    expression = pd.DataFrame(8 + x, ids).add_prefix("g")
    cohort = made_cohort("A", expression, pd.DataFrame({**clinical, "age": 60 + 10 * age}, ids))
    return jo.Study.of_checked([cohort], time_unit="years", covariates=["age"])


def shares(features: int, share: float, number: int) -> dict:
    rows = variance(lognormal_study(number, features, share), models=FULL).variance
    covered = covers(rows.low, rows.high, [CLINICAL_SHARE, share, 1 - CLINICAL_SHARE - share])
    return {
        coverage("Share of the covariates"): covered[0],
        coverage("Share of a layer"): covered[1],
        coverage("Share of the residual"): covered[2],
        mean("Bias of a layer's share"): rows.share[1] - share,
    }


def explains(result: jo.Result) -> bool:
    return "expression explains" in result.finding[0]


def wide_noise(number: int) -> dict:
    result = variance(lognormal_study(number, 400, 0.0), models=FULL)
    return {size("A layer explains survival, where it does not"): explains(result)}


def mirrored(number: int) -> dict:
    result = variance(study(number, {"A": 400}, chart=0.8, missing=0.4), models=FULL)
    return {size("A layer explains survival, where it does not"): explains(result)}


def held_out_noise(design: str, number: int) -> dict:
    sizes, options = DESIGNS[design]
    result = variance(study(number, sizes), horizons=[0.5, 1], max_iterations=200, chains=1, **options)
    aucs, correlations = result.variance_gain, result.variance_correlation
    return {
        coverage("Mean AUC"): covers(aucs.auc_low, aucs.auc_high, 0.5),
        coverage("Gain in AUC"): covers(aucs.gain_low, aucs.gain_high, 0.0),
        coverage("Correlation of times"): covers(correlations.correlation_low, correlations.correlation_high, 0.0),
        coverage("Gain in correlation"): covers(correlations.gain_low, correlations.gain_high, 0.0),
    }


@cache
def _auc_of_age() -> float:
    """At time 1, among very many patients without censoring."""
    age, error = np.random.default_rng(0).normal(size=(2, 200_000))
    time = np.exp(np.sqrt(CLINICAL_SHARE) * age + np.sqrt(1 - CLINICAL_SHARE) * error)
    return jo.auc_ipcw(-age, time, np.ones(len(time)), horizon=1)


def held_out_signal(number: int) -> dict:
    """With one covariate, every fit ranks the patients as that covariate does."""
    options = {"design": "cv", "folds": 5, "repeats": 1, "horizons": 1, "max_iterations": 200}
    row = variance(lognormal_study(number, 2, 0.0, patients=300), models="clinical", **options).variance_gain
    return {coverage("Mean AUC"): covers(row.auc_low, row.auc_high, _auc_of_age())}


SCENARIOS = [
    *(
        Scenario(f"{features} features, share {share}", partial(shares, features, share), 200)
        for features, share in ((40, 0.3), (400, 0.1), (400, 0.3), (400, 0.6))
    ),
    Scenario("400 features of noise", wide_noise, 150),
    Scenario("mirror, 40% missing", mirrored, 150),
    *(Scenario(f"noise, {design}", partial(held_out_noise, design), 100) for design in DESIGNS),
    Scenario("signal, cv", held_out_signal, 100),
]
