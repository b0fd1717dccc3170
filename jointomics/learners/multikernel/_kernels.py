"""The steps of one Gibbs sweep. The first axis of every state array runs over fits that advance together.

``variances`` has one column for each random effect, and the residual last. ``priors`` is fits x 3 x
variances, as ``Prior.variances`` makes it. Each fit draws from its own entry of ``streams`` (a
SplitMix64 counter, since numba cannot cheaply take a list of generators), so no fit affects another.
"""

import math
from typing import Any

import numpy as np

from jointomics.arrays import Floats, Ints
from jointomics.parallel.compiled import inline_kernel, kernel, reduction_kernel

ABSENT, CENSORED, EVENT = 0, 1, 2
SHAPE, RATE, WEIGHT = 0, 1, 2
METROPOLIS_STEPS = 8
OVERRELAXATION = -0.8
LOGS_AT_ONCE = 16


@inline_kernel
def _uniform(streams: Any, fit: int) -> float:
    """Strictly between 0 and 1."""
    z = streams[fit] + np.uint64(0x9E3779B97F4A7C15)
    streams[fit] = z
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return (float(np.int64((z ^ (z >> np.uint64(31))) >> np.uint64(12))) + 0.5) * 2.0**-52


@kernel
def normals(streams: Any, fit: int, size: int) -> Floats:
    """The polar method, with the rejections and the logarithms in loops of their own so that neither branches."""
    pairs = (size + 1) // 2
    drawn = np.empty(2 * pairs)
    found = 0
    while found < pairs:
        x, y = 2 * _uniform(streams, fit) - 1, 2 * _uniform(streams, fit) - 1
        drawn[2 * found], drawn[2 * found + 1] = x, y
        found += x * x + y * y < 1
    for pair in range(pairs):
        radius = drawn[2 * pair] ** 2 + drawn[2 * pair + 1] ** 2
        factor = math.sqrt(-2 * math.log(radius) / radius)
        drawn[2 * pair] *= factor
        drawn[2 * pair + 1] *= factor
    return drawn[:size]


@kernel
def normals_above(streams: Any, fit: int, bounds: Floats) -> Floats:
    """Standard normals, each above its bound: by plain rejection, and in the tail by Robert's exponential."""
    drawn = np.empty(len(bounds))
    waiting = np.empty(len(bounds), np.int64)
    left = 0
    for i in range(len(bounds)):
        bound = bounds[i]
        if bound > 0.5:
            rate = (bound + math.sqrt(bound * bound + 4)) / 2
            drawn[i] = bound - math.log(_uniform(streams, fit)) / rate
            while (drawn[i] - rate) ** 2 > -2 * math.log(_uniform(streams, fit)):
                drawn[i] = bound - math.log(_uniform(streams, fit)) / rate
        else:
            waiting[left] = i
            left += 1
    while left:
        tries = normals(streams, fit, left)
        left = 0
        for place in range(len(tries)):
            i = waiting[place]
            drawn[i] = abs(tries[place]) if bounds[i] >= 0 else tries[place]
            waiting[left] = i
            left += drawn[i] < bounds[i]
    return drawn


@reduction_kernel
def _dot(a: Any, b: Any) -> Any:
    total = np.float32(0.0)
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@kernel
def _add(to: Any, factor: float, values: Any) -> None:
    for i in range(len(to)):
        to[i] += factor * values[i]


@kernel
def _log_prior(variances: Floats, prior: Floats) -> float:
    """The density of the logarithms of the variances."""
    density, total, power = 0.0, 0.0, 0.0
    for k in range(len(variances)):
        density -= prior[SHAPE, k] * math.log(variances[k]) + prior[RATE, k] / variances[k]
        if prior[WEIGHT, k] > 0:
            total += prior[WEIGHT, k] * variances[k]
            power += prior[SHAPE, k]
    return density + power * math.log(total) if total > 0 else density


@kernel
def _rescale(
    streams: Any, fit: int, variances: Floats, prior: Floats, which: Ints, count: float,
    powers: tuple[float, float, float, float],
) -> float:  # fmt: skip
    """Multiply the variances ``which`` by g squared, and return g, drawn by Metropolis steps.

    Apart from the prior, the log density of log g is ``-count * log g - powers @ (g^-2, g^-1, g, g^2)``.
    """
    trial = variances.copy()
    g, density = 1.0, _log_prior(variances, prior) - (powers[0] + powers[1] + powers[2] + powers[3])
    reach = 3.0 / math.sqrt(abs(count) + 2)
    for _ in range(METROPOLIS_STEPS):
        new = g * math.exp(reach * (2 * _uniform(streams, fit) - 1))
        for k in which:
            trial[k] = variances[k] * new * new
        cost = (powers[0] / new + powers[1]) / new + (powers[2] + powers[3] * new) * new
        proposed = _log_prior(trial, prior) - count * math.log(new) - cost
        if math.log(_uniform(streams, fit)) < proposed - density:
            g, density = new, proposed
    for k in which:
        variances[k] *= g * g
    return g


@kernel
def update_fixed(
    streams: Any, variances: Floats, priors: Floats, residuals: Floats, effects: Any, coefs: Floats, stretch: Floats,
    log_time: Floats, status: Any, design: Floats, precision: Floats, pivot: Floats, spread: Floats,
) -> None:  # fmt: skip
    """Draw the unseen times, stretch everything about the seen ones, then draw fixed effects and residual variance.

    ``design`` is fits x columns x patients, orthonormal and padded with zeros, and ``effects`` fits x random
    effects x patients. ``pivot`` holds the coefficients of ``log_time`` on the design, and ``spread`` what they leave.
    """
    fits, _, n = design.shape
    everything = np.arange(variances.shape[1])
    for fit in range(fits):
        error, coef, sd = residuals[fit], coefs[fit], math.sqrt(variances[fit, -1])
        columns = int(np.count_nonzero(precision[fit]))
        for i in range(n):
            error[i] = log_time[fit, i]
        for j in range(columns):
            _add(error, -coef[j], design[fit, j])
        for k in range(effects.shape[1]):
            _add(error, -1.0, effects[fit, k])

        # A censored patient's time lies beyond the recorded one, and an absent patient's anywhere.
        unseen, bounds, hidden = np.empty(n, np.int64), np.empty(n), 0
        for i in range(n):
            unseen[hidden] = i
            bounds[hidden] = error[i] / sd if status[fit, i] == CENSORED else -np.inf
            hidden += status[fit, i] != EVENT
        drawn = normals_above(streams, fit, bounds[:hidden])
        for place in range(hidden):
            error[unseen[place]] = sd * drawn[place]

        # The stretch moves the unseen times with the variances, which Gibbs steps alone do slowly under censoring.
        _add(error, -1.0, spread[fit])
        count, linear, quadratic = float(n - hidden - columns), 0.0, 0.0
        for j in range(columns):
            linear += precision[fit, j] * pivot[fit, j] * (coef[j] - pivot[fit, j])
            quadratic += precision[fit, j] * (coef[j] - pivot[fit, j]) ** 2 / 2
        powers = (_dot(spread[fit], spread[fit]) / (2 * sd**2), _dot(spread[fit], error) / sd**2, linear, quadratic)
        factor = stretch[fit] = _rescale(streams, fit, variances[fit], priors[fit], everything, count, powers)
        for i in range(n):
            error[i] = spread[fit, i] + factor * error[i]
        for k in range(effects.shape[1]):
            for i in range(n):
                effects[fit, k, i] *= factor

        # Each fixed effect lands on the far side of its conditional mean, which makes the chain mix faster.
        noise, variance = normals(streams, fit, columns), variances[fit, -1]
        for j in range(columns):
            old = pivot[fit, j] + factor * (coef[j] - pivot[fit, j])
            shrink = 1 / (1 + precision[fit, j] * variance)
            mean = shrink * (old + _dot(design[fit, j], error))
            coef[j] = mean + OVERRELAXATION * (old - mean)
            coef[j] += noise[j] * math.sqrt((1 - OVERRELAXATION**2) * shrink * variance)
            _add(error, old - coef[j], design[fit, j])
        squares = _dot(error, error) / (2 * variance)
        _rescale(streams, fit, variances[fit], priors[fit], everything[-1:], float(n), (squares, 0.0, 0.0, 0.0))


@kernel
def take_out(residuals: Floats, effects: Any, k: int, patients: Ints) -> Any:
    """Give effect ``k`` back to the residuals, and return them for its patients."""
    partial = np.empty((len(residuals), len(patients)), np.float32)
    for fit in range(len(residuals)):
        _add(residuals[fit], 1.0, effects[fit, k])
        for place in range(len(patients)):
            partial[fit, place] = residuals[fit, patients[place]]
    return partial


@kernel
def put_back(residuals: Floats, effects: Any, k: int, patients: Ints, effect: Any) -> None:
    for fit in range(len(residuals)):
        for place in range(len(patients)):
            effects[fit, k, patients[place]] = effect[fit, place]
        _add(residuals[fit], -1.0, effects[fit, k])


@reduction_kernel
def _marginal(ratio: float, eigenvalues: Floats, projected: Any, outside: float) -> tuple[float, float]:
    """The log determinant of I + ratio K, and the quadratic form in its inverse."""
    squares, log_determinant = outside, 0.0
    for j in range(len(eigenvalues)):
        squares += projected[j] * projected[j] / (1 + ratio * eigenvalues[j])
    for start in range(0, len(eigenvalues), LOGS_AT_ONCE):
        product = 1.0
        for value in eigenvalues[start : start + LOGS_AT_ONCE]:
            product *= 1 + ratio * value
        log_determinant += math.log(product)
    return log_determinant, squares


@kernel
def update_kernel(
    streams: Any, variances: Floats, priors: Floats, residuals: Floats, k: int, eigenvalues: Floats, projected: Any,
    means: Floats,
) -> None:  # fmt: skip
    """Draw variance ``k`` and the residual's with the effect integrated out, and then the effect.

    ``projected`` holds the residuals on the eigenvectors, and becomes the effect's coefficients. Their
    conditional means are added to ``means``. The ratio of the two variances is slice-sampled as
    (s / (1 - s))^2 for s in (0, 1), while the residual variance follows its best value for each ratio.
    """
    fits, n = residuals.shape
    pair = np.array([k, variances.shape[1] - 1])
    for fit in range(fits):
        fit_variances, coef, trial = variances[fit], projected[fit], variances[fit].copy()
        outside = max(_dot(residuals[fit], residuals[fit]) - _dot(coef, coef), 0.0)
        log_determinant, squares = _marginal(fit_variances[k] / fit_variances[-1], eigenvalues, coef, outside)
        chi_square, now = squares / fit_variances[-1], 1 / (1 + math.sqrt(fit_variances[-1] / fit_variances[k]))
        # The first pass sets the slice's level at the present point. Later ones shrink the interval towards it.
        s, low, high, level = now, 0.0, 1.0, np.inf
        while high - low > 1e-12:
            ratio = (s / (1 - s)) ** 2
            if level < np.inf:
                log_determinant, squares = _marginal(ratio, eigenvalues, coef, outside)
            trial[k], trial[-1] = ratio * squares / chi_square, squares / chi_square
            density = _log_prior(trial, priors[fit]) - (log_determinant + n * math.log(squares)) / 2
            density -= math.log(s * (1 - s))
            if density > level:
                fit_variances[k], fit_variances[-1] = trial[k], trial[-1]
                break
            if level == np.inf:
                level = density + math.log(_uniform(streams, fit))
            elif s < now:
                low = s
            else:
                high = s
            s = low + (high - low) * _uniform(streams, fit)
        _rescale(streams, fit, fit_variances, priors[fit], pair, float(n), (chi_square / 2, 0.0, 0.0, 0.0))

        # On the eigenvectors the effect's coefficients are independent, each a shrunken residual plus noise.
        noise, variance, residual = normals(streams, fit, len(coef)), fit_variances[k], fit_variances[-1]
        for j in range(len(coef)):
            shrink = variance * eigenvalues[j] / (variance * eigenvalues[j] + residual)
            means[fit, j] += shrink * coef[j]
            coef[j] = shrink * coef[j] + math.sqrt(shrink * residual) * noise[j]


@kernel
def update_sparse(
    streams: Any, variances: Floats, priors: Floats, k: int, features: Any, squares: Floats, partial: Any, coefs: Any,
    stretch: Floats, prior_counts: tuple[float, float], means: Floats, inclusion: Floats,
) -> Any:  # fmt: skip
    """Draw each feature in or out, and the slab's variance ``k``. Returns the effect, fits x patients.

    The share of included features has a beta prior and is integrated out. Conditional means and
    probabilities are added to ``means`` and ``inclusion``.
    """
    effect = np.zeros_like(partial)
    p = len(features)
    for fit in range(len(partial)):
        error, coef, included = partial[fit].copy(), coefs[fit], 0
        for j in range(p):
            if coef[j] != 0:
                coef[j] *= stretch[fit]
                included += 1
                _add(error, -coef[j], features[j])
        slab, residual = variances[fit, k], variances[fit, -1]
        for j in range(p):
            old = coef[j]
            included -= old != 0
            shrink = 1 / (squares[j] + residual / slab)
            mean = shrink * (_dot(features[j], error) + squares[j] * old)
            odds = (included + prior_counts[0]) / (p - 1 - included + prior_counts[1])
            against = math.exp(-mean * mean / (2 * shrink * residual)) / (odds * math.sqrt(shrink * residual / slab))
            chance = 1 / (1 + against)
            means[fit, j] += chance * mean
            inclusion[fit, j] += chance
            coef[j] = 0.0
            if _uniform(streams, fit) < chance:
                coef[j] = mean + math.sqrt(shrink * residual) * normals(streams, fit, 1)[0]
            included += coef[j] != 0
            if coef[j] != old:
                _add(error, old - coef[j], features[j])
        for j in range(p):
            if coef[j] != 0:
                _add(effect[fit], coef[j], features[j])
        powers = (_dot(coef, coef) / (2 * slab), 0.0, 0.0, 0.0)
        _rescale(streams, fit, variances[fit], priors[fit], np.array([k]), float(included), powers)
    return effect
