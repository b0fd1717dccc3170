"""Intensities and counts to the log2 scale, and the check that the declared scale fits the values."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from jointomics.arrays import Floats
from jointomics.errors import InputError, count, some
from jointomics.preprocess.declared import Declared, if_right
from jointomics.preprocess.missing_codes import refuse_codes_in_matrix

LOG, LINEAR, COUNTS, LOG_COUNTS = SCALES = ("log", "linear", "counts", "log-counts")

HIGHEST_LOG = 50
_HIGHEST_USUAL_LOG2 = 25
_ENOUGH_TO_JUDGE = 200
_GENES_TO_JUDGE_A_SAMPLE = 20
_FEWEST_SAMPLES, _FEWEST_GENES, _MOST_GENES = 30, 8, 200  # to judge the shape of a distribution


def check_scale(values: Floats, samples: Sequence[str], scale: str | None, declared: Declared) -> None:
    """Stop where genes x samples do not look like this ``scale``. None means log, if the values look it."""
    highs = np.fmax.reduce(values, axis=0)
    low, high = np.fmin.reduce(values, axis=None), np.fmax.reduce(highs)
    span = f"the values run from {low:g} to {high:g}"
    refuse_codes_in_matrix(values, low, high, declared)
    if scale in (COUNTS, LOG_COUNTS) and low < 0:
        logged = " They look logged already." if _looks_logged(values, low, high) else ""
        raise InputError(f'scale is "{scale}", but {span}, and no count is negative.{logged} Set another scale.')
    if scale == LOG_COUNTS and high > HIGHEST_LOG:
        raise InputError(f'scale is "{scale}", but {span}, and no logged count is so high. Set scale = "counts".')
    if not declared.confirms("scale"):
        _refuse_mixed_scales(values, samples, low, highs)
        if scale in (LINEAR, COUNTS) and _looks_logged(values, low, high):
            raise InputError(
                f'scale is "{scale}", but {span}, which looks logged already. Set scale = "log", or "log-counts" for '
                f"log2(count + 1). {if_right('scale')}"
            )
    if scale is None and _looks_unlogged(values, low, high):
        raise InputError(
            f'{span}, which looks unlogged. Set scale = "linear" for intensities, ratios, TPM or FPKM, "counts" for '
            'read counts, or "log" to use them as they are.'
        )


def unlog_counts(values: Floats) -> None:
    """From log2(count + 1) to counts, in place."""
    np.exp2(values, out=values)
    values -= 1


def log_counts_per_million(values: Floats) -> Floats:
    """Transform genes x samples in place, and return each sample's total."""
    totals = np.zeros(values.shape[1])
    for row in values:  # a fixed order of summing, however many samples there are
        totals += np.fmax(row, 0)
    with np.errstate(divide="ignore", invalid="ignore"):
        values *= 1e6 / totals  # a sample without reads becomes missing
    values += 1
    np.log2(values, out=values)
    return totals


def log_intensities(values: Floats, offset: int | None, *, per_sample: bool) -> tuple[int | None, list[str]]:
    """Take log2(x + offset) in place, and return the offset and notes.

    Without an ``offset`` it is 1 if there are zeros, and else 0; with ``per_sample``, for each sample alone.
    """
    lows = np.fmin.reduce(values, axis=0)
    notes = []
    if (lows < 0).any():
        notes.append(f"{count(int((values < 0).sum()), 'negative value')} set to 0.")
        np.maximum(values, 0, out=values)
    has_zeros = lows <= 0
    if offset is None and per_sample and has_zeros.any():
        values += has_zeros
        notes.append("Values turned into log2(x + 1) in samples that have zeros, and log2(x) in any others.")
    elif offset == 1 or (offset is None and has_zeros.any()):
        values += 1
        reason = "since some are 0" if offset is None else "as in the reference"
        notes.append(f"Values turned into log2(x + 1), {reason}.")
        offset = 1
    else:
        if has_zeros.any():
            zeros = values == 0
            smallest = np.min(values, axis=0, where=values > 0, initial=np.inf)
            np.copyto(values, np.where(np.isinf(smallest), np.nan, smallest), where=zeros)
            notes.append(
                f"{count(int(zeros.sum()), 'zero')} raised to the smallest other value of the same sample, since the "
                "reference has no zeros and was logged as it is."
            )
        notes.append("Values turned into log2(x).")
        offset = 0
    np.log2(values, out=values)
    return offset, notes


def _refuse_mixed_scales(values: Floats, samples: Sequence[str], low: float, highs: Floats) -> None:
    """Samples that were logged beside others that were not, as after joining two downloads."""
    small, large = highs <= _HIGHEST_USUAL_LOG2, highs > HIGHEST_LOG
    if len(values) < _GENES_TO_JUDGE_A_SAMPLE or not small.any() or not large.any() or _are_z_scores(values):
        return
    if low > 0 and (np.abs(np.log2(np.nanmedian(values, axis=0))) < 1).all():
        return  # ratios, which lie around 1 in every sample and have long tails in some
    # A library with few reads is small too, but it holds whole numbers; and one outlier makes no sample large.
    small[small] = (np.floor(values[:, small]) < values[:, small]).any(axis=0)
    large &= np.count_nonzero(values > _HIGHEST_USUAL_LOG2, axis=0) > max(1, len(values) / 100)
    if not small.any() or not large.any() or np.median(highs[large]) < 5 * np.median(highs[small]):
        return
    names = np.array(samples, dtype=object)
    raise InputError(
        f"some samples look logged and others do not: {some(names[small], 3)} reach {highs[small].max():g}, and "
        f"{some(names[large], 3)} reach {highs[large].max():g}. Bring all samples to one scale, or name one group in "
        f"leave_out. {if_right('scale')}"
    )


def _are_z_scores(values: Floats) -> bool:
    """Z-scores against a reference group have a few huge outliers, but many values below 0."""
    negative = np.count_nonzero(values < 0)
    return bool(negative > values.size / 5 and np.count_nonzero(values > HIGHEST_LOG) < values.size / 100)


def _looks_unlogged(values: Floats, low: float, high: float) -> bool:
    if high > HIGHEST_LOG:
        return not _are_z_scores(values)
    if low < 0 or values.size < _ENOUGH_TO_JUDGE:
        return False
    if _logs_are_more_even(values, low):
        return True
    if high <= _HIGHEST_USUAL_LOG2:
        return False
    # Logs that reach this high, as Ct values and protein intensities do, have their bulk up there too.
    has_tail = np.count_nonzero(values > high / 2) > max(2, values.size / 10_000)
    return bool(has_tail and np.median(values[values > 0]) < high / 5)


def _looks_logged(values: Floats, low: float, high: float) -> bool:
    if low < 0:
        return high <= HIGHEST_LOG or _are_z_scores(values)
    if high > _HIGHEST_USUAL_LOG2 or values.size < _ENOUGH_TO_JUDGE:
        return False
    ratios = low > 0 and np.count_nonzero(values < 1) > values.size / 10
    if ratios or _logs_are_more_even(values, low):
        return False
    return not np.array_equal(values, np.round(values), equal_nan=True)


def _logs_are_more_even(values: Floats, low: float) -> bool:
    """Whether genes have long upper tails that a logarithm removes, as ratios and a panel of small FPKMs do."""
    genes, samples = values.shape
    if genes < _FEWEST_GENES or samples < _FEWEST_SAMPLES:
        return False
    few = values[:, :: samples // _FEWEST_SAMPLES]
    with np.errstate(invalid="ignore"):
        levels = np.nansum(few, axis=1) / np.isfinite(few).sum(axis=1)
    if low > 0 and np.mean((levels > 0.7) & (levels < 1.6)) > 0.75:  # ratios lie around 1
        skew, skew_of_logs = _skews(values[:: max(1, genes // _MOST_GENES)])
        return skew > 0.4 and abs(skew_of_logs) < skew
    # Only the highest genes can tell, since near 0 log2(x + 1) is as skewed as x.
    highest = values[np.argsort(-levels, kind="stable")[: np.clip(genes // 10, _FEWEST_GENES, _MOST_GENES)]]
    summary = pd.DataFrame(highest.T)
    if (summary.std() / summary.mean()).median() < 0.3 or summary.median().median() < 3:
        return False
    skew, skew_of_logs = _skews(highest)
    return skew > 1 and abs(skew_of_logs) < skew / 3


def _skews(values: Floats) -> tuple[float, float]:
    """The median skewness of these genes, and that of their logarithms."""
    genes = pd.DataFrame(values.T)
    return float(genes.skew().median()), float(np.log(genes.where(genes > 0)).skew().median())
