"""Small cohorts whose truth is known exactly, so that a replicate costs little."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from scipy.special import ndtri

import jointomics as jo
from jointomics.study.matrix import Matrix
from jointomics.study.outcome import Outcome

HORIZON = 0.6
LAST_CENSORING = 2.5
EFFECT = 0.9
"""The standard deviation of the true log hazard, where there is signal."""


def follow_up(log_hazard: np.ndarray, rng: np.random.Generator, competing: float = 0.0) -> Outcome:
    """Exponential times and uniform censoring. ``competing`` is the hazard of another cause, the same for everyone."""
    death, censoring = rng.exponential(np.exp(-log_hazard)), rng.uniform(0, LAST_CENSORING, len(log_hazard))
    if not competing:
        return Outcome(np.minimum(death, censoring), death <= censoring)
    other = rng.exponential(1 / competing, len(log_hazard))
    time = np.minimum.reduce([death, censoring, other])
    return Outcome(time, death == time, other == time)


def gene_names(genes: int) -> list[str]:
    return [f"g{number:03}" for number in range(genes)]


def expression(patients: int, genes: int, rng: np.random.Generator, correlation: float = 0.0) -> np.ndarray:
    """Standard normal genes, correlated within blocks of ten."""
    shared = np.repeat(rng.normal(size=(patients, -(-genes // 10))), 10, axis=1)[:, :genes]
    return np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * rng.normal(size=(patients, genes))


def cohort(number: int, values: np.ndarray, outcome: Outcome, **clinical: np.ndarray) -> jo.Cohort:
    samples = [f"c{number}p{row:04}" for row in range(len(values))]
    matrix = Matrix.from_frame(pd.DataFrame(values, samples, gene_names(values.shape[1])))
    return jo.Cohort.of_checked(f"C{number}", matrix, pd.DataFrame(clinical, samples), outcome=outcome)


def study(
    cohorts: int,
    patients: int,
    coefficients: np.ndarray,
    rng: np.random.Generator,
    correlation: float = 0.0,
    competing: float = 0.0,
) -> jo.Study:
    made = []
    for number in range(cohorts):
        values = expression(patients, len(coefficients), rng, correlation)
        made.append(cohort(number, values, follow_up(values @ coefficients, rng, competing)))
    return jo.Study.of_checked(made)


def events_above_average(score: np.ndarray, time: np.ndarray, event: np.ndarray) -> float:
    """A metric as a user might write it: how far the scores of those with an event lie above the mean, in SD."""
    return float((score[event].mean() - score.mean()) / score.std())


@dataclass(frozen=True)
class Population:
    """What a normal score achieves in endless patients, given its correlation with their true log hazard."""

    competing: float

    SCORES = ndtri((np.arange(500) + 0.5) / 500)
    CORRELATIONS = np.linspace(-0.2, 1, 7)

    def measure(self, name: str, correlation: float) -> float:
        curve = np.polyfit(self.CORRELATIONS, _ranking_measures(self.competing)[name], 3)
        return float(np.polyval(curve, correlation))

    def risk(self, correlation: float) -> np.ndarray:
        """The true risk by the horizon at each of the ``SCORES``."""
        rest, weights = np.polynomial.hermite_e.hermegauss(12)
        hazard = np.exp(EFFECT * (correlation * self.SCORES[:, None] + np.sqrt(max(0, 1 - correlation**2)) * rest))
        either = hazard + self.competing
        return (hazard / either * -np.expm1(-either * HORIZON)) @ weights / weights.sum()


@cache
def _ranking_measures(competing: float) -> pd.DataFrame:
    rng, rows = np.random.default_rng(0), []
    for correlation in Population.CORRELATIONS:
        true, noise = rng.normal(size=(2, 40_000))
        outcome = follow_up(EFFECT * true, rng, competing)
        data = correlation * true + np.sqrt(max(0, 1 - correlation**2)) * noise, outcome.time, outcome.event
        rows.append(
            {
                "c_index": jo.c_index(*data, competing=outcome.competing),
                "auc_ipcw": jo.auc_ipcw(*data, horizon=HORIZON, competing=outcome.competing),
                "log_hr_sd": jo.hazard_ratio(*data).coef,
                "mine": events_above_average(*data),
            }
        )
    return pd.DataFrame(rows)
