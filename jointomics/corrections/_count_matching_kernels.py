"""A count's quantile in one negative binomial distribution, found again in another.

``size`` is 1 / dispersion. scipy's quantile function takes some 20 times as long as the search here, which starts
from a close guess and mostly needs one value of the distribution function.
"""

import math

from jointomics.arrays import Floats
from jointomics.parallel.compiled import kernel

OUTLIER = 1e-4
"""As in sva, a count this far in the upper tail stays as it is."""
UNDERFLOW = 1e-12
LONGEST_SUM = 64
"""Up to this many probabilities are cheaper to add than one continued fraction is."""


@kernel
def match_counts(counts: Floats, means: Floats, dispersions: Floats, ratios: Floats, new_dispersions: Floats) -> None:
    """In place, on genes x samples of one batch. Each gene's new means are its ``means`` times its ``ratios``."""
    for gene in range(len(counts)):
        size, new_size = 1 / dispersions[gene], 1 / new_dispersions[gene]
        if not math.isfinite(size + new_size + ratios[gene]) or (ratios[gene] == 1 and size == new_size):
            continue
        for sample in range(counts.shape[1]):
            value, mean = counts[gene, sample], means[gene, sample]
            if not (value > 1 and mean > 0):  # as in sva, 0 and 1 stay
                continue
            below = _distribution(value - 1, mean, size)[0]
            if below < UNDERFLOW:
                counts[gene, sample] = max(round(value * ratios[gene]), 1)
            elif below <= 1 - OUTLIER:
                new_mean = mean * ratios[gene]
                guess = _guess(value - 0.5, mean, size, new_mean, new_size)
                counts[gene, sample] = 1 + _quantile(below * (1 - 1e-12), guess, new_mean, new_size)


@kernel
def _guess(value: float, mean: float, size: float, new_mean: float, new_size: float) -> float:
    """The cube root of a gamma variable with the same mean and variance is nearly normal (Wilson and Hilferty)."""
    spread, new_spread = (1 / mean + 1 / size) / 9, (1 / new_mean + 1 / new_size) / 9
    root = 1 - new_spread + ((value / mean) ** (1 / 3) - 1 + spread) * math.sqrt(new_spread / spread)
    return float(math.floor(new_mean * max(root, 0.0) ** 3))


@kernel
def _quantile(probability: float, guess: float, mean: float, size: float) -> float:
    """The least count at which the distribution function reaches ``probability``."""
    odds = mean / (mean + size)
    low, high, value = -1.0, math.inf, guess  # the answer is above low, and at most high
    for _ in range(200):
        cumulative, mass = _distribution(value, mean, size)
        steps = (probability - cumulative) / mass
        if abs(steps) < 4 * LONGEST_SUM:
            for _ in range(8 * LONGEST_SUM):
                if cumulative < probability:
                    mass *= (value + size) * odds / (value + 1)
                    cumulative += mass
                    value += 1
                    if cumulative >= probability:
                        return value
                elif value == 0 or cumulative - mass < probability:
                    return value
                else:
                    cumulative -= mass
                    mass *= value / ((value - 1 + size) * odds)
                    value -= 1
            steps = (probability - cumulative) / mass
        if cumulative < probability:
            low = value
        else:
            high = value
        if high - low <= 1:
            break
        if low + 1 <= value + steps < min(high, 2 * value + mean + 1):
            value = float(math.floor(value + steps))
        elif high < math.inf:
            value = float(math.floor((low + high) / 2))
        else:
            value = 2 * value + 1
    return high if high < math.inf else value


@kernel
def _distribution(value: float, mean: float, size: float) -> tuple[float, float]:
    """The probabilities of at most ``value``, and of exactly ``value``."""
    odds, log_zero = mean / (mean + size), -size * math.log1p(mean / size)
    if value < LONGEST_SUM and log_zero > -600:
        cumulative = mass = math.exp(log_zero)
        for lower in range(int(value)):
            mass *= (lower + size) * odds / (lower + 1)
            cumulative += mass
        return cumulative, mass
    log_ways = math.lgamma(value + size) - math.lgamma(size) - math.lgamma(value + 1)
    mass = math.exp(log_ways + log_zero - value * math.log1p(size / mean))
    # It is the incomplete beta function I(1 - odds; size, value + 1), whose fraction converges on one side of the mean.
    front = mass * odds * (value + size)
    rest = size / (mean + size)
    if rest < (size + 1) / (size + value + 3):
        return front / size * _beta_fraction(size, value + 1, rest), mass
    return 1 - front / (value + 1) * _beta_fraction(value + 1, size, odds), mass


@kernel
def _beta_fraction(a: float, b: float, x: float) -> float:
    """The continued fraction 1 / (1 + d1 / (1 + d2 / ...)) of the incomplete beta function (DLMF 8.17.22)."""
    earlier_top, earlier_bottom, fraction = 0.0, 1.0, 1.0  # the last convergent is kept over a denominator of 1
    for m in range(100_000):
        odd = -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
        even = (m + 1) * (b - m - 1) * x / ((a + 2 * m + 1) * (a + 2 * m + 2))
        top, bottom = fraction + odd * earlier_top, 1 + odd * earlier_bottom
        scale = 1 / (bottom + even)
        latest = (top + even * fraction) * scale
        if abs(latest - fraction) <= 1e-12 * abs(latest):
            return latest
        earlier_top, earlier_bottom, fraction = top * scale, bottom * scale, latest
    return fraction
