"""Intensities and counts to the log2 scale, and the check that the declared scale fits the values."""

import numpy as np

from jointomics.arrays import Floats
from jointomics.errors import InputError, count

SCALES = ("log", "linear", "counts")

_HIGHEST_LOG = 50
_HIGHEST_USUAL_LOG2 = 25
_ENOUGH_TO_JUDGE = 200
_CODES_FOR_MISSING = (-99, -999, -9999, -99999)


def to_log_scale(values: Floats, scale: str | None, *, per_sample: bool = False) -> list[str]:
    """Transform genes x samples in place, and return notes. No ``scale`` means log, if the values look it."""
    low, high = np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)
    span = f"the values run from {low:g} to {high:g}"
    if scale is None and high > _HIGHEST_LOG and not _are_z_scores(values):
        raise InputError(
            f'{span}, which looks unlogged. Set scale = "linear" for intensities, TPM or FPKM, "counts" for '
            'read counts, or "log" to use them as they are.'
        )
    if scale in (None, "log"):
        if low in _CODES_FOR_MISSING:
            raise InputError(f"it holds {low:g}, which looks like a code for a missing value. Empty those cells.")
        return []
    if _looks_logged(values, low, high):
        raise InputError(f'scale is "{scale}", but {span}, which looks logged already. Set scale = "log".')
    if scale == "counts":
        if low < 0:
            raise InputError(f'scale is "counts", but {span}, and no count is negative. Set another scale.')
        totals = np.zeros(values.shape[1])
        for row in values:  # a fixed order of summing, however many samples there are
            totals += np.fmax(row, 0)
        with np.errstate(divide="ignore", invalid="ignore"):
            values *= 1e6 / totals  # a sample without reads becomes missing
        values += 1
        np.log2(values, out=values)
        return ["Counts turned into log2(counts per million + 1)."]
    notes = [f"{count(int((values < 0).sum()), 'negative value')} set to 0."] if low < 0 else []
    if low <= 0:
        np.maximum(values, 0, out=values)
        values += np.fmin.reduce(values, axis=0) == 0 if per_sample else 1
    np.log2(values, out=values)
    where = " in samples that have zeros, and log2(x) in any others" if per_sample else ", since some are 0"
    return [*notes, "Values turned into log2(x)." if low > 0 else f"Values turned into log2(x + 1){where}."]


def _are_z_scores(values: Floats) -> bool:
    """Z-scores against a reference group have a few huge outliers, but many values below 0."""
    negative = np.count_nonzero(values < 0)
    return bool(negative > values.size / 5 and np.count_nonzero(values > _HIGHEST_LOG) < values.size / 100)


def _looks_logged(values: Floats, low: float, high: float) -> bool:
    if low < 0:
        return high <= _HIGHEST_LOG or _are_z_scores(values)
    if high > _HIGHEST_USUAL_LOG2 or values.size < _ENOUGH_TO_JUDGE:
        return False
    ratios = low > 0 and np.count_nonzero(values < 1) > values.size / 10
    return not ratios and not np.array_equal(values, np.round(values), equal_nan=True)
