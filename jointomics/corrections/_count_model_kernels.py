"""Negative binomial regression of one gene at a time. The variance is ``mean + dispersion * mean**2``.

    log(mean) = log(library) + level[batch] + design @ effects

Samples with the same batch and covariates form a *cell*, and share one exponential. ``counts`` is genes x samples,
with the samples of cell c at ``starts[c] : starts[c + 1]``. ``batch`` and ``design`` have a row for each cell.
A batch whose counts of a gene are NaN lacks that gene.

Flags are passed as ``np.bool_``, since numba would compile a kernel anew for each literal.
"""

import math

import numpy as np

from jointomics.arrays import Floats, Ints
from jointomics.parallel.compiled import kernel, reduction_kernel

PRIOR_COUNT = 1e-4
"""Added to each count, as in sva, so that the fit stays finite where a whole group is zero."""
LONGEST_STEP = 1.5
"""In any log mean. Longer Newton steps can cycle."""
MOST_ITERATIONS = 100
TOLERANCE = 1e-3
"""On the last step. The error that is left is about its square."""
LEAST_INFORMATION = 1e-10
SMALL_COUNT = 12


@kernel
def fit_genes(
    counts: Floats,
    library: Floats,
    starts: Ints,
    batch: Ints,
    design: Floats,
    dispersions: Floats,
    effects: Floats,
    fixed: bool,
) -> Floats:
    """Levels as genes x batches, like ``dispersions``. The genes' ``effects`` are fitted in place, unless ``fixed``."""
    levels = np.empty(dispersions.shape)
    work = np.empty((dispersions.shape[1] + design.shape[1], design.shape[1] + 2))
    for gene in range(len(counts)):
        _start(counts[gene], library, starts, batch, levels[gene])
        _fit(counts[gene], library, starts, batch, design, dispersions[gene], levels[gene], effects[gene], work, fixed)
    return levels


@kernel
def adjusted_likelihoods(counts: Floats, library: Floats, starts: Ints, design: Floats, dispersions: Floats) -> Floats:
    """Genes x ``dispersions``: the profile log likelihood of one batch with Cox and Reid's adjustment.

    Terms that do not depend on the dispersion are left out.
    """
    likelihoods, batch = np.empty((len(counts), len(dispersions))), np.zeros(len(design), np.int64)
    level, effects = np.empty(1), np.empty(design.shape[1])
    work = np.empty((1 + design.shape[1], design.shape[1] + 2))
    small = np.zeros((len(dispersions), SMALL_COUNT))
    constants = np.empty(len(dispersions))
    for trial in range(len(dispersions)):
        size = 1 / dispersions[trial]
        constants[trial] = (size - 0.5) * math.log(size) - size + math.log(2 * math.pi) / 2 - math.lgamma(size)
        for value in range(1, SMALL_COUNT):
            small[trial, value] = small[trial, value - 1] + math.log1p((value - 1) * dispersions[trial])
    for gene in range(len(counts)):
        row = counts[gene]
        _start(row, library, starts, batch, level)
        for column in range(len(effects)):
            effects[column] = 0.0
        for trial in range(len(dispersions)):  # each fit starts from the last
            dispersion = dispersions[trial : trial + 1]
            _fit(row, library, starts, batch, design, dispersion, level, effects, work, np.bool_(False))
            _accumulate(row, library, starts, batch, design, dispersion, level, effects, work, np.bool_(True))
            _solve(work, len(level))
            likelihood = _log_gamma_terms(row, dispersion[0], small[trial], constants[trial])
            for line in range(len(work)):  # less half the log determinant of the information
                likelihood += math.log(work[line, -1] if work[line, -1] > 0 else 1 / LEAST_INFORMATION) / 2
            for cell in range(len(design)):
                log_rate = level[0] + _dot(design[cell], effects)
                rate, size = math.exp(log_rate) * dispersion[0], 1 / dispersion[0]
                for sample in range(starts[cell], starts[cell + 1]):
                    likelihood += row[sample] * log_rate - (row[sample] + size) * math.log(1 + rate * library[sample])
            likelihoods[gene, trial] = likelihood
    return likelihoods


@kernel
def _log_gamma_terms(row: Floats, dispersion: float, small: Floats, constant: float) -> float:
    """The sum of lgamma(count + size) - lgamma(size) - count * log(size): from a table, or by Stirling's series.

    The table of ``small`` counts and the series' ``constant`` depend on the dispersion alone.
    """
    size = 1 / dispersion
    total = 0.0
    for value in row:
        if value < SMALL_COUNT:
            total += small[int(value)]
        else:
            inverse = 1 / (value + size)
            series = inverse * (1 / 12 - inverse * inverse / 360)
            total += (value + size - 0.5) * math.log(1 + value * dispersion) - value + series + constant
    return total


@kernel
def _dot(first: Floats, second: Floats) -> float:
    total = 0.0
    for place in range(len(first)):
        total += first[place] * second[place]
    return total


@kernel
def _start(row: Floats, library: Floats, starts: Ints, batch: Ints, levels: Floats) -> None:
    """Each batch's Poisson level. The cells of a batch follow one another."""
    reads = depth = 0.0
    for cell in range(len(batch)):
        for sample in range(starts[cell], starts[cell + 1]):
            reads += row[sample] + PRIOR_COUNT
            depth += library[sample]
        if cell == len(batch) - 1 or batch[cell + 1] != batch[cell]:
            levels[batch[cell]] = math.log(reads / depth)
            reads = depth = 0.0


@kernel
def _fit(
    row: Floats,
    library: Floats,
    starts: Ints,
    batch: Ints,
    design: Floats,
    dispersions: Floats,
    levels: Floats,
    effects: Floats,
    work: Floats,
    fixed: bool | np.bool_,
) -> None:
    """Newton's method from the given ``levels`` and ``effects``, in place."""
    batches, columns = len(levels), len(effects)
    for _ in range(MOST_ITERATIONS):
        _accumulate(row, library, starts, batch, design, dispersions, levels, effects, work, np.bool_(False))
        if fixed:
            for line in range(batches, len(work)):
                work[line, line - batches] = math.inf  # what is known for certain takes no step
        _solve(work, batches)
        longest = 0.0
        for cell in range(len(batch)):
            change = work[batch[cell], columns]
            for column in range(columns):
                change += design[cell, column] * work[batches + column, columns]
            longest = max(longest, abs(change))
        share = LONGEST_STEP / max(longest, LONGEST_STEP)
        for number in range(batches):
            levels[number] += share * work[number, columns]
        for column in range(columns):
            effects[column] += share * work[batches + column, columns]
        if longest < TOLERANCE:
            break


@reduction_kernel
def _accumulate(
    row: Floats,
    library: Floats,
    starts: Ints,
    batch: Ints,
    design: Floats,
    dispersions: Floats,
    levels: Floats,
    effects: Floats,
    work: Floats,
    expected: bool | np.bool_,
) -> None:
    """Fill ``work`` with the score and the observed, or the ``expected``, information.

    It has a row for each level and then for each effect. Its columns are the information shared with each effect,
    the score, and for a level its own information: two levels share none.
    """
    batches, columns = len(levels), len(effects)
    for line in range(len(work)):
        for column in range(columns + 2):
            work[line, column] = 0.0
    for cell in range(len(batch)):
        number = batch[cell]
        if math.isnan(levels[number]):
            continue
        rate, dispersion = math.exp(levels[number] + _dot(design[cell], effects)), dispersions[number]
        score = weight = 0.0
        for sample in range(np.uint64(starts[cell]), np.uint64(starts[cell + 1])):
            mean, value = rate * library[sample], row[sample] + PRIOR_COUNT
            shrink = 1 / (1 + dispersion * mean)
            score += (value - mean) * shrink
            weight += mean * shrink * (1.0 if expected else (1 + dispersion * value) * shrink)
        work[number, columns] += score
        work[number, columns + 1] += weight
        for column in range(columns):
            work[number, column] += weight * design[cell, column]
            work[batches + column, columns] += score * design[cell, column]
            for other in range(columns):
                work[batches + column, other] += weight * design[cell, column] * design[cell, other]


@kernel
def _solve(work: Floats, batches: int) -> None:
    """Turn the scores into Newton steps by Gaussian elimination, with each pivot's inverse in the last column.

    The levels go first, which takes time in proportion to their number. What has no information takes no step.
    """
    columns = len(work) - batches
    for line in range(len(work)):
        first = max(line - batches + 1, 0)  # the first effect that is still to be eliminated
        pivot = work[line, columns + 1] if line < batches else work[line, first - 1]
        inverse = 1 / pivot if pivot > LEAST_INFORMATION else 0.0
        for effect in range(first, columns):
            factor = work[line, effect] * inverse
            for column in range(first, columns + 1):
                work[batches + effect, column] -= factor * work[line, column]
        work[line, columns + 1] = inverse
    for line in range(len(work) - 1, -1, -1):
        for effect in range(max(line - batches + 1, 0), columns):
            work[line, columns] -= work[line, effect] * work[batches + effect, columns]
        work[line, columns] *= work[line, columns + 1]
