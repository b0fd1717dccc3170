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
    normal_scores = ndtri((ranks - 3 / 8) / (halves.size + 1 / 4))[which].reshape(halves.shape)

    # The autocovariance at every lag, by a Fourier transform that is padded so as not to wrap around.
    means = normal_scores.mean(axis=1)
    padded = 1 << (2 * length).bit_length()
    power = (np.abs(np.fft.rfft(normal_scores - means[:, None], padded)) ** 2).mean(axis=0)
    covariance = np.fft.irfft(power, padded)[:length] / length
    within = covariance[0] * length / (length - 1)
    total = covariance[0] + means.var(ddof=1)
    correlation = 1 - (within - covariance) / total
    correlation[0] = 1

    # Geyer's rule: sum the pairs of lags while they are positive, and let none exceed an earlier one.
    pairs = np.minimum.accumulate(correlation[: length // 2 * 2].reshape(-1, 2).sum(axis=1))
    draws_per_sample = max(2 * pairs[pairs > 0].sum() - 1, 1 / np.log10(halves.size))
    rhat = float(np.sqrt(total / within)) if within > 0 else np.inf
    return float(halves.size / draws_per_sample), rhat
