"""What it costs to look at many models at once. Their shared resamples say how alike they are."""

import numpy as np
from scipy.special import ndtri, stdtr

from jointomics.arrays import Floats
from jointomics.survival.evaluation import two_sided_p


def adjusted_p(z: Floats, deviations: Floats, events: float = np.inf) -> Floats:
    """Two-sided p-values that hold the chance of any false claim among them: Westfall and Young's step-down.

    ``z`` has each model's normal test statistic, and ``deviations`` is models x resamples, on any scale. The answer
    lies between the plain p-value and Holm's, which also gives values too small for the resamples to show.

    The largest of many statistics lies far out, where it matters that their standard errors are only estimates. So
    with more than one, they are read as Student's t, whose freedom comes from the ``events`` and the resamples.
    """
    if len(z) > 1:
        z = ndtri(stdtr(1 / (1 / events + 1 / deviations.shape[1]), -np.abs(z)))
    order = np.argsort(-np.abs(z), kind="stable")
    size = np.abs(z[order])
    centred = deviations[order] - np.nanmean(deviations[order], axis=1, keepdims=True)
    chance = np.abs(np.nan_to_num(centred / np.nanstd(centred, axis=1, keepdims=True)))
    largest_of_the_rest = np.maximum.accumulate(chance[::-1])[::-1]
    resampled = (1 + (largest_of_the_rest >= size[:, None]).sum(axis=1)) / (1 + chance.shape[1])
    plain = two_sided_p(size)
    adjusted = np.empty(len(z))
    adjusted[order] = np.maximum.accumulate(np.clip(resampled, plain, plain * np.arange(len(z), 0, -1)))
    return adjusted


def holm(p: Floats) -> Floats:
    """Holm's adjustment, which holds however the tests depend on one another. A NaN stays, and is no test."""
    order = np.argsort(p, kind="stable")[: np.count_nonzero(~np.isnan(p))]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1))
    return np.asarray(np.minimum(adjusted, 1.0))


def p_of_being_top(values: Floats, deviations: Floats) -> Floats:
    """For each model, the p-value of the hypothesis that no other is truly higher.

    Its gap to the highest value is compared with the gaps that chance gives among equally good models. So the
    models with p of 0.05 or more include the truly best one, 95 times in 100.
    """
    chance_gaps = deviations.max(axis=0) - deviations
    gaps = values.max() - values
    return np.asarray((1 + (chance_gaps >= gaps[:, None]).sum(axis=1)) / (1 + deviations.shape[1]))


def flattery_of_top(values: Floats, deviations: Floats) -> float:
    """By how much the highest value is expected to exceed that model's true one.

    It is the mean luck of each resample's winner. The values are first drawn together until they spread only as
    much as chance does not explain: left as they are, equally good models would seem to have a clear winner.
    """
    luck = deviations - deviations.mean(axis=1, keepdims=True)
    observed_spread, chance_spread = values.var(), luck.var(axis=0).mean()
    kept = 0.0
    if observed_spread > chance_spread:
        kept = np.sqrt(1 - chance_spread / observed_spread)
    winners = (kept * values[:, None] + luck).argmax(axis=0)
    return max(0.0, float(luck[winners, np.arange(luck.shape[1])].mean()))
