"""One Cox model for each gene, with genes side by side in lanes so that the inner loops vectorise.

Everything is a loop over single numbers: numba takes far longer to compile slices and whole-array operations.
"""

import math
from typing import Any

import numpy as np

from jointomics.arrays import Bools, Floats, Ints
from jointomics.parallel.compiled import inner_kernel, kernel
from jointomics.survival._exponential import bits, exp, from_bits

OK, CONSTANT, MONOTONE, NOT_CONVERGED, NOT_FINITE = range(5)

LANES = 64
MAX_ITERATIONS = 200
# Genes are scaled into [-1, 1]. After a step this small, a Taylor expansion gives the information and
# the likelihood at the optimum to about 1e-11, which saves the last pass over the patients.
SMALL_STEP = 4e-6
# While |linear predictor| stays below SAFE_EXPONENT, a product of RENORMALISE_EVERY risk-set sums cannot overflow.
SAFE_EXPONENT = 30.0
RENORMALISE_EVERY = 12

# Offsets into one flat work array, which lets the compiler see that its rows do not overlap. First come
# moments 0 to 3 of the risk set (S) and of its tied events (D), then the results of a pass over the patients.
S0, S1, S2, S3, D0, D1, D2, D3 = range(0, 8 * LANES, LANES)
SHIFT, LOG_SUM, DOUBLINGS, MEAN, INFO, SKEW, PRODUCT, WEIGHT, DEATHS = range(8 * LANES, 17 * LANES, LANES)
# What is seen while loading a block, and the state of the search.
HIGH, LOW, CENTRE, BELOW_TOP, ABOVE_BOTTOM, EVENT_SUM, SPREAD, CHECK = range(17 * LANES, 25 * LANES, LANES)
SCALE, BETA, BELOW, ABOVE, NULL_LOG_SUM, NULL_DOUBLINGS, SIZE = range(25 * LANES, 32 * LANES, LANES)


@inner_kernel
def _rescale(work: Floats, x: Floats, has: Floats, cohort: Ints, offset: Floats, step: Ints, limit: float) -> None:
    """Keep extreme lanes finite: measure their weights from the largest in the risk set so far."""
    for lane in range(LANES):
        if abs(work[BETA + lane]) > limit:
            before = -1e300 if step[3] else work[SHIFT + lane]
            top = before
            for patient in range(step[0], step[2]):
                predictor = work[BETA + lane] * x[patient, lane] + offset[patient]
                if predictor > top and has[cohort[patient], lane] > 0.0:
                    top = predictor
            for row in range(S0, D0, LANES):
                work[row + lane] *= math.exp(before - top)
            work[SHIFT + lane] = top
            work[LOG_SUM + lane] += work[DEATHS + lane] * top


@inner_kernel
def _evaluate(
    work: Floats, x: Floats, has: Floats, cohort: Ints, offset: Floats, steps: Ints, efron: bool, limit: float
) -> None:
    """At BETA, sum over events the log risk-set total (up to a constant) and the first three cumulants of x."""
    extreme, at_null = False, True
    for lane in range(LANES):
        extreme |= abs(work[BETA + lane]) > limit
        at_null &= work[BETA + lane] == 0.0
    for cell in range(WEIGHT):
        work[cell] = 1.0 if cell >= PRODUCT else 0.0
    factors = 0
    for number in range(len(steps)):
        start, first_event, stop = steps[number, 0], steps[number, 1], steps[number, 2]
        if steps[number, 3]:
            for cell in range(D0):
                work[cell] = 0.0
        for lane in range(LANES):
            work[DEATHS + lane] = 0.0
        for patient in range(first_event, stop):
            group = cohort[patient]
            for lane in range(LANES):
                work[DEATHS + lane] += has[group, lane]
        if extreme:
            _rescale(work, x, has, cohort, offset, steps[number], limit)
        tied = efron and stop - first_event > 1
        for patient in range(start, stop):
            group, fixed = cohort[patient], offset[patient]
            if at_null and not extreme:
                weight = math.exp(fixed) if fixed != 0.0 else 1.0
                for lane in range(LANES):
                    work[WEIGHT + lane] = weight * has[group, lane]
            else:  # a loop of its own, short enough for the processor to overlap its rounds
                for lane in range(LANES):
                    weight = exp(work[BETA + lane] * x[patient, lane] + (fixed - work[SHIFT + lane]))
                    work[WEIGHT + lane] = weight if has[group, lane] > 0.0 else 0.0
            into = D0 if tied and patient >= first_event else S0
            for lane in range(LANES):
                value, weight = x[patient, lane], work[WEIGHT + lane]
                work[into + lane] += weight
                work[into + LANES + lane] += weight * value
                work[into + 2 * LANES + lane] += weight * value * value
                work[into + 3 * LANES + lane] += weight * value * value * value
        for dead in range(stop - first_event):
            # Efron's share of the tied events is left / deaths. Multiplying through by deaths saves a division.
            for lane in range(LANES):
                deaths = work[DEATHS + lane]
                left = deaths - dead
                total = deaths * work[S0 + lane] + left * work[D0 + lane]
                inverse = 1.0 / total if left > 0.0 else 0.0
                m1 = (deaths * work[S1 + lane] + left * work[D1 + lane]) * inverse
                m2 = (deaths * work[S2 + lane] + left * work[D2 + lane]) * inverse
                m3 = (deaths * work[S3 + lane] + left * work[D3 + lane]) * inverse
                work[PRODUCT + lane] *= total if left > 0.0 else 1.0
                work[MEAN + lane] += m1
                work[INFO + lane] += m2 - m1 * m1
                work[SKEW + lane] += m3 - m1 * (3.0 * m2 - 2.0 * m1 * m1)
            factors += 1
            if factors == RENORMALISE_EVERY or (number == len(steps) - 1 and first_event + dead == stop - 1):
                factors = 0
                for lane in range(LANES):
                    # The exponent is counted and the mantissa stays, so only one logarithm is ever taken.
                    exponent = (bits(work[PRODUCT + lane]) >> 52) - 1023
                    work[PRODUCT + lane] = from_bits(bits(work[PRODUCT + lane]) - (exponent << 52))
                    work[DOUBLINGS + lane] += exponent
        if tied:
            for cell in range(D0):
                work[cell] += work[D0 + cell]
                work[D0 + cell] = 0.0
    for lane in range(LANES):
        work[LOG_SUM + lane] += math.log(work[PRODUCT + lane])


@inner_kernel
def _load(
    work: Floats, x: Floats, has: Floats, cohort: Ints, values: Floats, first: int, order: Ints, steps: Ints
) -> None:
    """Fill x with the genes from ``first`` scaled into [-1, 1], and note what tells whether they can be fitted.

    The likelihood has no maximum exactly when every event has the highest value of its risk set, or
    every event the lowest. Spare lanes get the scale 0, as do genes that cannot be fitted.
    """
    n, genes = len(order), len(values) - first
    for lane in range(0, LANES, 4):
        a = first + lane if lane < genes else first
        b = a + 1 if lane + 1 < genes else first
        c = a + 2 if lane + 2 < genes else first
        d = a + 3 if lane + 3 < genes else first
        for patient in range(n):
            column = order[patient]
            x[patient, lane], x[patient, lane + 1] = values[a, column], values[b, column]
            x[patient, lane + 2], x[patient, lane + 3] = values[c, column], values[d, column]
    for cell in range(CENTRE, SIZE):
        work[cell] = 0.0
    for lane in range(LANES):  # the median of three values, which is safe from one outlier
        low, high, middle = x[0, lane], x[n - 1, lane], x[n // 2, lane]
        if low > high:
            low, high = high, low
        middle = middle if middle > low else low
        work[CENTRE + lane] = middle if middle < high else high
    for number in range(len(steps)):
        if steps[number, 3]:
            for lane in range(LANES):
                work[HIGH + lane], work[LOW + lane] = -np.inf, np.inf
        for patient in range(steps[number, 0], steps[number, 2]):
            group = cohort[patient]
            for lane in range(LANES):
                value, high, low = x[patient, lane], work[HIGH + lane], work[LOW + lane]
                measured, spread = has[group, lane] > 0.0, work[SPREAD + lane]
                reach = abs(value - work[CENTRE + lane]) * has[group, lane]
                work[HIGH + lane] = value if measured & (value > high) else high
                work[LOW + lane] = value if measured & (value < low) else low
                work[SPREAD + lane] = reach if reach > spread else spread
                work[CHECK + lane] += 0.0 * value
        for patient in range(steps[number, 1], steps[number, 2]):
            group = cohort[patient]
            for lane in range(LANES):
                value, measured = x[patient, lane], has[group, lane] > 0.0
                below_top, above_bottom = work[HIGH + lane] - value, value - work[LOW + lane]
                work[BELOW_TOP + lane] += below_top if measured else 0.0
                work[ABOVE_BOTTOM + lane] += above_bottom if measured else 0.0
                work[EVENT_SUM + lane] += (value - work[CENTRE + lane]) * has[group, lane]
    for lane in range(LANES):
        if lane < genes and work[CHECK + lane] == 0.0 and work[BELOW_TOP + lane] > 0.0 < work[ABOVE_BOTTOM + lane]:
            work[SCALE + lane] = 1.0 / work[SPREAD + lane]
    for patient in range(n):
        group = cohort[patient]
        for lane in range(LANES):
            scale = work[SCALE + lane] * has[group, lane]
            value = (x[patient, lane] - work[CENTRE + lane]) * scale
            x[patient, lane] = value if scale > 0.0 else 0.0


@kernel
def _search(
    values: Floats,
    measured: Bools,
    order: Ints,
    cohort: Ints,
    steps: Ints,
    offset: Floats,
    efron: bool,
    limit: float,
    work: Floats,
    x: Floats,
    has: Floats,
    estimates: Floats,
    status: Ints,
) -> None:
    """Halley's method finds the root of the score, inside a bracket that guarantees convergence."""
    for first in range(0, len(values), LANES):
        lanes = LANES if first + LANES < len(values) else len(values) - first
        for group in range(len(has)):
            for lane in range(lanes):
                has[group, lane] = measured[group, first + lane]
        _load(work, x, has, cohort, values, first, order, steps)
        searching = 0
        for lane in range(lanes):
            work[BELOW + lane], work[ABOVE + lane] = -np.inf, np.inf
            if work[SCALE + lane] > 0.0:
                status[first + lane] = NOT_CONVERGED
                searching += 1
            elif work[CHECK + lane] != 0.0:
                status[first + lane] = NOT_FINITE
            else:
                status[first + lane] = CONSTANT if work[BELOW_TOP + lane] == work[ABOVE_BOTTOM + lane] else MONOTONE
        for iteration in range(MAX_ITERATIONS):
            if not searching:
                break
            _evaluate(work, x, has, cohort, offset, steps, efron, limit)
            for lane in range(lanes):
                gene = first + lane
                if status[gene] != NOT_CONVERGED:
                    continue
                beta, info, skew, scale = work[BETA + lane], work[INFO + lane], work[SKEW + lane], work[SCALE + lane]
                event_sum = work[EVENT_SUM + lane] * scale
                score = event_sum - work[MEAN + lane]
                if iteration == 0:
                    work[NULL_LOG_SUM + lane] = work[LOG_SUM + lane]
                    work[NULL_DOUBLINGS + lane] = work[DOUBLINGS + lane]
                step = score / info if info > 0.0 else math.copysign(np.inf, score)
                bend = 0.5 * step * skew / info
                if abs(bend) < 0.5:
                    step /= 1.0 + bend
                if abs(step) < SMALL_STEP + 1e-10 * abs(beta):
                    gain = beta * event_sum - (work[LOG_SUM + lane] - work[NULL_LOG_SUM + lane])
                    gain -= math.log(2.0) * (work[DOUBLINGS + lane] - work[NULL_DOUBLINGS + lane])
                    gain += step * (score - step * (info / 2 + step * skew / 6))
                    estimates[0, gene] = (beta + step) * scale
                    estimates[1, gene] = scale / math.sqrt(info + step * skew)
                    estimates[2, gene] = 2.0 * gain if gain > 0.0 else 0.0
                    status[gene] = OK
                    searching -= 1
                    continue
                work[(BELOW if score > 0.0 else ABOVE) + lane] = beta
                longest = 8.0 + 4.0 * abs(beta)
                beta += math.copysign(abs(step) if abs(step) < longest else longest, score)
                below, above = work[BELOW + lane], work[ABOVE + lane]
                work[BETA + lane] = beta if below < beta < above else (below + above) / 2


def fit_genes(
    values: Floats, measured: Bools, order: Ints, cohort: Ints, steps: Ints, offset: Floats, efron: bool
) -> tuple[Floats, Ints]:
    """Return (coefficient, standard error, likelihood ratio) x genes, and each gene's status.

    ``values`` is genes x patients, and ``measured`` cohorts x genes: a gene is fitted on the patients of the
    cohorts that measured it. ``order`` and ``steps`` are those of ``RiskSets``, with at least one event. Each
    patient's ``cohort`` and ``offset`` are already in that order.
    """
    estimates, status = np.full((3, len(values)), np.nan), np.empty(len(values), np.int64)
    scratch = np.zeros(SIZE), np.empty((len(order), LANES)), np.zeros((len(measured), LANES))
    limit = SAFE_EXPONENT - np.abs(offset).max()
    # Unsigned, so that indexing needs no test for negative positions.
    columns: Any = order.view(np.uint64)
    groups: Any = cohort.view(np.uint64)
    _search(values, measured, columns, groups, steps, offset, efron, limit, *scratch, estimates, status)
    return estimates, status
