"""One row a gene, from each cohort's estimates."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from jointomics.arrays import Floats, Ints
from jointomics.errors import InputError, some
from jointomics.meta_analysis.inverse_normal import combined_z
from jointomics.meta_analysis.learned_heterogeneity import pool_over_tau2
from jointomics.meta_analysis.random_effects import pool
from jointomics.survival.evaluation import Z_95, two_sided_p, wald_columns
from jointomics.survival.false_discovery import fdr

Columns = dict[str, Any]


def gene_table(
    genes: pd.Index, cohorts: Sequence[str], coef: Floats, se: Floats, weights: Floats | None
) -> pd.DataFrame:
    """``coef`` and ``se`` are genes x cohorts, NaN where a cohort has no estimate."""
    if weights is None:
        weights = np.ones(len(cohorts))
    each = coef / se
    z = combined_z(each, weights)
    p = two_sided_p(z)
    columns: Columns = {"gene": genes, "cohorts": np.isfinite(each).sum(axis=1), "z": z, "p": p, "fdr": fdr(p)}
    with np.errstate(over="ignore"):
        for method in ("fixed", "dl", "reml"):
            columns |= _as_in_metafor(coef, se, method)
        columns |= _random_effects(coef, se)
        columns |= _one_cohort_left_out(cohorts, coef, se, weights)
        by_cohort = {"z": each, "hr": np.exp(coef), "se": se}
    clashing = [name for name in cohorts if f"hr_{name}" in columns]
    if clashing:
        raise InputError(f"The cohort {some(clashing)} would share the column hr_{clashing[0]}. Rename the cohort.")
    for prefix, values in by_cohort.items():
        columns |= {f"{prefix}_{name}": column for name, column in zip(cohorts, values.T, strict=True)}
    return pd.DataFrame(columns)


def _as_in_metafor(coef: Floats, se: Floats, method: str) -> Columns:
    pooled, hr = pool(coef, se**2, method), f"hr_{method}"
    columns = wald_columns(hr, pooled.estimate, pooled.se)
    if method == "fixed":
        return columns | {f"{hr}_fdr": fdr(columns[f"{hr}_p"]), "q": pooled.q, "q_p": pooled.q_p}
    # No FDR here: these p-values take tau² as known, and the smallest of them are far too small.
    if method == "reml":
        reach = Z_95 * np.sqrt(pooled.se**2 + pooled.tau2)
        columns |= {f"{hr}_pi_low": np.exp(pooled.estimate - reach), f"{hr}_pi_high": np.exp(pooled.estimate + reach)}
    return columns | {f"tau2_{method}": pooled.tau2, f"i2_{method}": pooled.i2}


def _random_effects(coef: Floats, se: Floats) -> Columns:
    averaged = pool_over_tau2(coef, se**2)
    return {
        "hr_random": np.exp(averaged.estimate),
        "hr_random_low": np.exp(averaged.low),
        "hr_random_high": np.exp(averaged.high),
        "hr_random_p": averaged.p,
        "hr_random_fdr": fdr(averaged.p),
        "hr_random_pi_low": np.exp(averaged.new_low),
        "hr_random_pi_high": np.exp(averaged.new_high),
    }


def _one_cohort_left_out(cohorts: Sequence[str], coef: Floats, se: Floats, weights: Floats) -> Columns:
    """The weakest inverse normal, and the weakest fixed effect, that any one cohort's absence leaves."""
    by_name = np.argsort(cohorts)  # so that ties do not go by the order of the study
    names = np.array([*sorted(cohorts), None], object)  # the position -1 is no cohort
    coef, se, weights = coef[:, by_name], se[:, by_name], weights[by_name]
    z, _, left_out = _weakest(coef / se, np.broadcast_to(weights, coef.shape))
    columns = {"loo_z": z, "loo_p": two_sided_p(z), "loo_cohort": names[left_out]}
    # The fixed effect's z is an inverse normal too, with the weights 1 / se.
    z, precision, left_out = _weakest(coef / se, 1 / se)
    return columns | {
        "loo_hr_fixed": np.exp(z / np.sqrt(precision)),
        "loo_hr_fixed_p": two_sided_p(z),
        "loo_hr_fixed_cohort": names[left_out],
    }


def _weakest(z: Floats, weights: Floats) -> tuple[Floats, Floats, Ints]:
    """Leave out the cohort without which the combined z goes least far in the direction of the whole.

    Returns that z, its sum of squared weights, and the cohort. Below two cohorts, z is NaN and the cohort -1.
    """
    present = np.isfinite(z)
    terms, squares = np.where(present, weights * z, 0.0), np.where(present, weights**2, 0.0)
    total = terms.sum(axis=1, keepdims=True)
    remaining = squares.sum(axis=1, keepdims=True) - squares
    with np.errstate(divide="ignore", invalid="ignore"):
        without = (total - terms) / np.sqrt(remaining)
    left_out = np.where(present, np.where(total < 0, -without, without), np.inf).argmin(axis=1)
    several = present.sum(axis=1) > 1
    chosen = np.arange(len(z)), left_out
    return np.where(several, without[chosen], np.nan), remaining[chosen], np.where(several, left_out, -1)
