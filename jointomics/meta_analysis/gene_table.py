"""One row a gene, from each cohort's estimates."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from jointomics.arrays import Floats
from jointomics.meta_analysis.inverse_normal import combined_z
from jointomics.meta_analysis.random_effects import pool
from jointomics.survival.evaluation import Z_95, two_sided_p


def gene_table(
    genes: pd.Index, cohorts: Sequence[str], coef: Floats, se: Floats, weights: Floats | None
) -> pd.DataFrame:
    """``coef`` and ``se`` are genes x cohorts, NaN where a cohort has no estimate."""
    each = coef / se
    z = combined_z(each, weights)
    p = two_sided_p(z)
    columns: dict[str, Any] = {"gene": genes, "cohorts": np.isfinite(each).sum(axis=1), "z": z, "p": p, "fdr": fdr(p)}
    for method in ("fixed", "dl", "reml"):
        pooled, hr = pool(coef, se**2, method), f"hr_{method}"
        with np.errstate(over="ignore"):
            for name, reach in ((hr, 0.0), (f"{hr}_low", -Z_95), (f"{hr}_high", Z_95)):
                columns[name] = np.exp(pooled.estimate + reach * pooled.se)
        p = two_sided_p(pooled.estimate / pooled.se)
        columns |= {f"{hr}_p": p, f"{hr}_fdr": fdr(p)}
        if method == "fixed":
            columns |= {"q": pooled.q, "q_p": pooled.q_p}
        else:
            columns |= {f"tau2_{method}": pooled.tau2, f"i2_{method}": pooled.i2}
    return pd.DataFrame(columns | {f"z_{name}": own for name, own in zip(cohorts, each.T, strict=True)})


def fdr(p: Floats) -> Floats:
    """Benjamini and Hochberg's adjusted p-values, among those that are not NaN."""
    falling = np.argsort(p)[: np.count_nonzero(~np.isnan(p))][::-1]
    adjusted = np.full(len(p), np.nan)
    adjusted[falling] = np.minimum.accumulate(p[falling] * len(falling) / np.arange(len(falling), 0, -1))
    return adjusted
