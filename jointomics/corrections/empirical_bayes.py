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


def adjust_all(
    batches: Sequence[Moments], sizes: Sequence[int], genes: Bools, priors: Priors, reference: int | None = None
) -> list[Adjustment]:
    """Towards the batch at the position ``reference``, or else towards the grand mean and the pooled variance."""
    target = _target(batches, sizes, reference)
    # A gene that one batch alone has shows no batch effect. It stays as it is, and out of that batch's priors.
    alone = genes & (np.count_nonzero([batch.n for batch in batches], axis=0) == 1)
    adjustments = []
    for number, batch in enumerate(batches):
        if number == reference or len(batches) == 1:
            adjustment = Adjustment(np.zeros(len(genes)), target.mean.copy(), np.zeros(len(genes), bool))
            as_measured = genes
        else:
            adjustment = adjust_onto(batch, target, genes & ~alone, priors)
            as_measured = alone
        adjustment.scale[as_measured] = 1.0
        adjustment.shift[as_measured] = 0.0
        adjustments.append(adjustment)
    return adjustments


def _target(batches: Sequence[Moments], sizes: Sequence[int], reference: int | None) -> Moments:
    """Its variance is ``squares / n``, where the squares are those within batches."""
    pooled = Moments.pool(batches)
    target = Moments(pooled.n, pooled.mean, np.sum([batch.squares for batch in batches], axis=0))
    if reference is not None:
        target = _where_it_varies(batches[reference], target)
    complete = all(np.isin(batch.n, (0, size)).all() for batch, size in zip(batches, sizes, strict=True))
    if complete:
        return target
    # Once a value is missing, sva divides by n - 1, and still weighs each batch by all its samples.
    return Moments(np.maximum(target.n - 1, 0), common_mean(batches, sizes, reference), target.squares)


def common_mean(batches: Sequence[Moments], weights: Sequence[int], reference: int | None) -> Floats:
    """Each gene's mean in the reference batch, or else the weighted mean of the means of the batches that have it."""
    by_gene = np.array(weights)[:, None] * np.array([batch.n > 0 for batch in batches])
    mean = (by_gene * [batch.mean for batch in batches]).sum(axis=0) / np.maximum(by_gene.sum(axis=0), 1)
    if reference is not None:
        mean = np.where(batches[reference].n > 0, batches[reference].mean, mean)
    return np.asarray(mean)


def target_after(corrected: Sequence[Moments], reference: int | None) -> Moments:
    """What a new batch is mapped onto: the reference batch, or else all the corrected batches."""
    pooled = Moments.pool(corrected)
    return pooled if reference is None else _where_it_varies(corrected[reference], pooled)


def _where_it_varies(reference: Moments, others: Moments) -> Moments:
    """A gene that the reference lacks is estimated from the batches that have it."""
    varies = reference.squares > 0
    return Moments(
        np.where(varies, reference.n, others.n),
        np.where(varies, reference.mean, others.mean),
        np.where(varies, reference.squares, others.squares),
    )


def adjust_onto(batch: Moments, target: Moments, genes: Bools, priors: Priors) -> Adjustment:
    """Towards the mean and variance of ``target``, for the marked genes."""
    genes = genes & (target.squares > 0) & (batch.n > 0)
    n = batch.n[genes]
    # A gene with one value in the batch has no variance there. It takes the prior's, and does not shape it.
    has_variance = (n > 1) | priors.mean_only
    if np.count_nonzero(has_variance) < 2:
        raise NotEstimable("ComBat's priors need several genes that vary within every batch")
    centre, spread = target.mean[genes], np.sqrt(target.squares[genes] / target.n[genes])
    location, squares = (batch.mean[genes] - centre) / spread, batch.squares[genes] / spread**2
    variance = np.ones(len(location))
    if not priors.mean_only:
        variance[has_variance] = squares[has_variance] / (n[has_variance] - 1)
    if not priors.parametric:
        location, variance = _nonparametric(location, variance, squares, n, has_variance)
    elif priors.mean_only:
        # sva counts the batch as one sample here.
        location = _posterior_location(location, variance, 1, location.mean(), location.var(ddof=1))
    else:
        location, variance = _parametric(location, variance, squares, n, has_variance)
    scale, shift = np.zeros(len(genes)), target.mean.copy()
    scale[genes] = 1.0 / np.sqrt(variance)
    shift[genes] -= (centre + location * spread) * scale[genes]
    return Adjustment(scale, shift, genes)


def _posterior_location(
    observed: Floats, variance: Floats, n: Ints | int, prior_mean: float, prior_variance: float
) -> Floats:
    precision = n * prior_variance
    return np.asarray((precision * observed + variance * prior_mean) / (precision + variance))


def _parametric(
    observed: Floats, observed_variance: Floats, squares: Floats, n: Ints, has_variance: Bools
) -> tuple[Floats, Floats]:
    """Normal and inverse-gamma priors by the method of moments, written to stay finite when all genes agree."""
    mean, spread = observed_variance[has_variance].mean(), observed_variance[has_variance].var(ddof=1)
    prior = (observed.mean(), observed.var(ddof=1))
    location, variance = observed, observed_variance
    for _ in range(MAX_ITERATIONS):
        new_location = _posterior_location(observed, variance, n, *prior)
        residual = squares + n * (observed - new_location) ** 2
        new_variance = ((residual / 2 + mean) * spread + mean**3) / ((n / 2 + 1) * spread + mean**2)
        # sva's rule, with its signed denominator: stopping anywhere else changes the fifth digit.
        with np.errstate(divide="ignore", invalid="ignore"):
            change = np.fmax(np.abs(new_location - location) / location, np.abs(new_variance / variance - 1))
        location, variance = new_location, new_variance
        if change.max() <= TOLERANCE:
            break
    return location, variance


def _nonparametric(
    location: Floats, variance: Floats, squares: Floats, n: Ints, has_variance: Bools
) -> tuple[Floats, Floats]:
    """Average the other genes' estimates by their likelihood, in logs so that large batches cannot underflow."""
    # The normal log likelihood of one gene's values under another's estimates is a row of data times a model.
    data = np.column_stack([squares + n * location**2, n * location, n])
    models = np.vstack([-0.5 / variance, location / variance, -0.5 * (location**2 / variance + np.log(variance))])
    estimates = np.column_stack([location, variance, np.ones(len(location))])
    without_variance = np.flatnonzero(~has_variance)

    def average(genes: slice) -> Floats:
        likelihood = data[genes] @ models
        np.fill_diagonal(likelihood[:, genes], -np.inf)
        likelihood[:, without_variance] = -np.inf
        likelihood -= likelihood.max(axis=1, keepdims=True)
        np.maximum(likelihood, -700.0, out=likelihood)  # exp is slow where it underflows
        return np.asarray(np.exp(likelihood, out=likelihood) @ estimates)

    sums = np.vstack(in_blocks(average, len(location), 1 + BLOCK_PAIRS // len(location)))
    return sums[:, 0] / sums[:, 2], sums[:, 1] / sums[:, 2]
