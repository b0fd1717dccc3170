"""The false discovery rate of tests on many genes."""

import numpy as np

from jointomics.arrays import Floats


def fdr(p: Floats) -> Floats:
    """Benjamini and Hochberg's adjusted p-values, among those that are not NaN."""
    falling = np.argsort(p)[: np.count_nonzero(~np.isnan(p))][::-1]
    adjusted = np.full(len(p), np.nan)
    adjusted[falling] = np.minimum.accumulate(p[falling] * len(falling) / np.arange(len(falling), 0, -1))
    return adjusted
