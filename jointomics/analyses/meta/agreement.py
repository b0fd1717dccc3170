"""How well the cohorts agree on which genes matter, and whether one runs against the rest."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import ndtri

from jointomics.arrays import Floats
from jointomics.errors import InputError
from jointomics.meta_analysis.inverse_normal import combined_z
from jointomics.study.outcome import Outcome
from jointomics.study.view import Part
from jointomics.survival.cox_model import fit_cox
from jointomics.survival.evaluation import Z_95

FEWEST_SHARED = 10
TOP_GENES = 100
LEVEL = 0.05
"""The chance of naming any cohort of a study in vain, shared among the cohorts and their two tests."""


def cohort_names(table: pd.DataFrame) -> list[str]:
    """The cohorts of a table from ``meta``."""
    names = []
    if isinstance(table, pd.DataFrame) and len(table):
        names = [column.removeprefix("se_") for column in map(str, table.columns) if column.startswith("se_")]
    if not names:
        raise InputError("This needs a table from jointomics.meta, with all its columns and at least one row.")
    return names


def cohort_z(table: pd.DataFrame) -> pd.DataFrame:
    """Genes x cohorts."""
    names = cohort_names(table)
    return pd.DataFrame(table[[f"z_{name}" for name in names]].to_numpy(np.float64), table["gene"], names)


def correlations(table: pd.DataFrame) -> pd.DataFrame:
    """Cohorts x cohorts: the correlation of z over the genes that both have."""
    return cohort_z(table).corr(min_periods=FEWEST_SHARED)


def cohort_table(table: pd.DataFrame, parts: Sequence[Part], designs: Sequence[Floats | None]) -> pd.DataFrame:
    """One row a cohort, with its test of the signature that the other cohorts choose.

    Genes are correlated, so a correlation over genes has no test, but a score in each patient has one. Its Wald
    statistic is ``z_of_others``, and ``z_reversed`` with events and censoring swapped. Inverted values make the first
    negative. A status coded backwards only brings it near 0, as genes do not predict censoring, so that needs the
    second.
    """
    z = cohort_z(table).sort_index()
    pairs = correlations(table).mask(np.eye(len(parts), dtype=bool))
    statistics = [_signature_z(z, part, design) for part, design in zip(parts, designs, strict=True)]
    as_coded, swapped = np.array(statistics).T
    beyond_chance = -ndtri(LEVEL / (2 * len(parts)))
    opposed = (pairs.max() < 0).to_numpy() & (as_coded < -beyond_chance)
    # An opposed cohort turns the score of the others around, so they cannot be judged until it is mended.
    status_reversed = (swapped > beyond_chance) & (as_coded < Z_95) & (not opposed.any())
    return pd.DataFrame(
        {
            "cohort": z.columns,
            "n": [len(part) for part in parts],
            "events": [part.outcome.events for part in parts if part.outcome is not None],
            "estimated": z.count().to_numpy(),
            "correlation": pairs.mean().to_numpy(),
            "z_of_others": as_coded,
            "z_reversed": swapped,
            "opposed": opposed,
            "reversed": status_reversed,
        }
    )


def _signature_z(z: pd.DataFrame, part: Part, design: Floats | None) -> tuple[float, float]:
    """The cohort's Wald statistics for the others' leading genes: as its status is coded, and with it swapped."""
    others = pd.Series(combined_z(z.drop(columns=part.name).to_numpy()), z.index)
    others = others[others.notna() & z[part.name].notna()]
    if len(others) < FEWEST_SHARED:
        return np.nan, np.nan
    weights = others.iloc[np.argsort(-others.abs().to_numpy(), kind="stable")[:TOP_GENES]]
    values = part.matrix.values[np.ix_(part.matrix.genes.get_indexer(weights.index), part.rows)]
    score = (weights.to_numpy() / values.std(axis=1)) @ values
    predictors = (score - score.mean())[:, None]
    if design is not None:
        predictors = np.hstack([design, predictors])
    assert part.outcome is not None
    return _last_z(predictors, part.outcome), _last_z(predictors, Outcome(part.outcome.time, ~part.outcome.event))


def _last_z(predictors: Floats, outcome: Outcome) -> float:
    if not outcome.events:
        return np.nan
    fit = fit_cox(predictors, outcome)
    return float(fit.coef[-1] / fit.se[-1])
