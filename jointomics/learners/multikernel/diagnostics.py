"""Have the chains converged? Split, rank-normalised R-hat and effective sample size, as Stan reports them."""

import numpy as np
from scipy.special import ndtri

from jointomics.arrays import Floats


def diagnose(draws: Floats) -> tuple[float, float]:
    """The bulk effective sample size and R-hat of chains x draws."""
    length = draws.shape[1] // 2
    halves = np.vstack([draws[:, :length], draws[:, -length:]])
    _, which, ties = np.unique(halves.ravel(), return_inverse=True, return_counts=True)
    if len(ties) == 1:
        return float(halves.size), 1.0
    ranks = np.cumsum(ties) - (ties - 1) / 2
    z = ndtri((ranks - 3 / 8) / (halves.size + 1 / 4))[which].reshape(halves.shape)
    means = z.mean(axis=1)
    size = 1 << (2 * length).bit_length()
    power = (np.abs(np.fft.rfft(z - means[:, None], size)) ** 2).mean(axis=0)
    covariance = np.fft.irfft(power, size)[:length] / length
    within, total = covariance[0] * length / (length - 1), covariance[0] + means.var(ddof=1)
    correlation = 1 - (within - covariance) / total
    correlation[0] = 1
    # Geyer's rule: sum the pairs of lags while they are positive, and let none exceed an earlier one.
    pairs = np.minimum.accumulate(correlation[: length // 2 * 2].reshape(-1, 2).sum(axis=1))
    time = max(2 * pairs[pairs > 0].sum() - 1, 1 / np.log10(halves.size))
    return float(halves.size / time), float(np.sqrt(total / within)) if within > 0 else np.inf
