"""ComBat's shrinkage (Johnson, Li and Rabinovic 2007), from each batch's means and variances alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from jointomics.arrays import Bools, Floats, Ints
from jointomics.corrections.scaled import Moments
from jointomics.errors import NotEstimable
from jointomics.parallel.threads import in_blocks

TOLERANCE = 1e-4
MAX_ITERATIONS = 1000
BLOCK_PAIRS = 1 << 17


@dataclass(frozen=True)
class Priors:
    parametric: bool = True
    mean_only: bool = False


@dataclass(frozen=True, eq=False)
class Adjustment:
    """A batch's corrected value is ``value * scale + shift``. Genes not ``adjusted`` become a constant."""

    scale: Floats
    shift: Floats
    adjusted: Bools


def varying_in_all(batches: Sequence[Moments]) -> Bools:
    """As in sva, a gene that is constant within any batch that has it takes no part."""
    return np.asarray(np.all([(batch.squares > 0) | (batch.n <= 1) for batch in batches], axis=0))


def adjust_together(batches: Sequence[Moments], genes: Bools, priors: Priors) -> list[Adjustment]:
    """Towards the grand mean and the pooled variance, which divides by the number of all samples."""
    pooled = Moments.pool(batches)
    target = Moments(pooled.n, pooled.mean, np.sum([batch.squares for batch in batches], axis=0))
    # A gene that one batch alone has shows no batch effect. It stays as it is, and out of that batch's priors.
    alone = genes & (np.count_nonzero([batch.n for batch in batches], axis=0) == 1)
    adjustments = [adjust_onto(batch, target, genes & ~alone, priors) for batch in batches]
    for adjustment in adjustments:
        adjustment.scale[alone] = 1.0
        adjustment.shift[alone] = 0.0
    return adjustments


def adjust_onto(batch: Moments, target: Moments, genes: Bools, priors: Priors) -> Adjustment:
    """Towards the mean and variance of ``target``, for the marked genes."""
    genes = genes & (target.squares > 0) & (batch.n > 0)
    if np.count_nonzero(genes) < 2:
        raise NotEstimable("ComBat's priors need several genes that vary within every batch")
    n = batch.n[genes]
    centre, spread = target.mean[genes], np.sqrt(target.squares[genes] / target.n[genes])
    location, squares = (batch.mean[genes] - centre) / spread, batch.squares[genes] / spread**2
    variance = np.ones(len(location)) if priors.mean_only else squares / (n - 1)
    if not priors.parametric:
        location, variance = _nonparametric(location, variance, squares, n)
    elif priors.mean_only:
        location = _posterior_location(location, variance, 1)  # sva counts the batch as one sample here
    else:
        location, variance = _parametric(location, variance, squares, n)
    scale, shift = np.zeros(len(genes)), target.mean.copy()
    scale[genes] = 1.0 / np.sqrt(variance)
    shift[genes] -= (centre + location * spread) * scale[genes]
    return Adjustment(scale, shift, genes)


def _posterior_location(observed: Floats, variance: Floats, n: Ints | int) -> Floats:
    precision = n * observed.var(ddof=1)
    return np.asarray((precision * observed + variance * observed.mean()) / (precision + variance))


def _parametric(observed: Floats, observed_variance: Floats, squares: Floats, n: Ints) -> tuple[Floats, Floats]:
    """Normal and inverse-gamma priors by the method of moments, written to stay finite when all genes agree."""
    mean, spread = observed_variance.mean(), observed_variance.var(ddof=1)
    location, variance = observed, observed_variance
    for _ in range(MAX_ITERATIONS):
        new_location = _posterior_location(observed, variance, n)
        residual = squares + n * (observed - new_location) ** 2
        new_variance = ((residual / 2 + mean) * spread + mean**3) / ((n / 2 + 1) * spread + mean**2)
        # sva's rule, with its signed denominator: stopping anywhere else changes the fifth digit.
        with np.errstate(divide="ignore", invalid="ignore"):
            change = np.fmax(np.abs(new_location - location) / location, np.abs(new_variance / variance - 1))
        location, variance = new_location, new_variance
        if change.max() <= TOLERANCE:
            break
    return location, variance


def _nonparametric(location: Floats, variance: Floats, squares: Floats, n: Ints) -> tuple[Floats, Floats]:
    """Average the other genes' estimates by their likelihood, in logs so that large batches cannot underflow."""
    data = np.column_stack([squares + n * location**2, n * location, n])
    models = np.vstack([-0.5 / variance, location / variance, -0.5 * (location**2 / variance + np.log(variance))])
    estimates = np.column_stack([location, variance, np.ones(len(location))])

    def average(genes: slice) -> Floats:
        likelihood = data[genes] @ models
        np.fill_diagonal(likelihood[:, genes], -np.inf)
        likelihood -= likelihood.max(axis=1, keepdims=True)
        np.maximum(likelihood, -700.0, out=likelihood)  # exp is slow where it underflows
        return np.asarray(np.exp(likelihood, out=likelihood) @ estimates)

    sums = np.vstack(in_blocks(average, len(location), 1 + BLOCK_PAIRS // len(location)))
    return sums[:, 0] / sums[:, 2], sums[:, 1] / sums[:, 2]
