"""One Cox model for each gene, with genes side by side in lanes so that the inner loops vectorise."""

import math
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from jointomics.arrays import Floats, Ints
from jointomics.parallel.compiled import inline_kernel, kernel

OK, CONSTANT, MONOTONE, NOT_CONVERGED, NOT_FINITE = range(5)

LANES = 64
MAX_ITERATIONS = 200
# Genes are scaled into [-1, 1]. After a step this small, a Taylor expansion gives the information and
# the likelihood at the optimum to about 1e-11, which saves the last pass over the patients.
SMALL_STEP = 4e-6
# While |linear predictor| stays below SAFE_EXPONENT, a product of LOG_EVERY risk-set sums cannot overflow.
SAFE_EXPONENT = 30.0
LOG_EVERY = 16
# Adding this rounds to a whole number, and leaves it in the low bits with the bias of a float's exponent.
ROUNDER = 1.5 * 2.0**52 + 1023.0

# Offsets into one flat work array, which lets the compiler see that its rows do not overlap:
# moments 0 to 3 of the risk set (S) and of its tied events (D), then the results of a pass.
S0, S1, S2, S3, D0, D1, D2, D3, BETA, SHIFT, PRODUCT, LOG_SUM, MEAN, INFO, SKEW, WEIGHT, SIZE = range(
    0, 17 * LANES, LANES
)
# Likewise for what is seen while loading a block.
HIGH, LOW, BELOW_TOP, ABOVE_BOTTOM, EVENT_SUM, SPREAD, CHECK = range(0, 7 * LANES, LANES)


def _reinterpret(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.bitcast(arguments[0], context.get_value_type(signature.return_type))


_bits: Any = intrinsic(lambda typing, value: (types.int64(types.float64), _reinterpret))
_from_bits: Any = intrinsic(lambda typing, value: (types.float64(types.int64), _reinterpret))


@inline_kernel
def _exp(x: float) -> float:
    """exp to about one unit in the last place for x below 700, in operations that vectorise."""
    x = x if x > -700.0 else -700.0
    rounded = x * 1.4426950408889634 + ROUNDER
    k = rounded - ROUNDER
    r = (x - k * 0.6931471803691238) - k * 1.9082149292705877e-10
    r2 = r * r
    r4 = r2 * r2
    low = (1 / 2 + r * (1 / 6)) + r2 * (1 / 24 + r * (1 / 120))
    middle = (1 / 720 + r * (1 / 5040)) + r2 * (1 / 40320 + r * (1 / 362880))
    high = (1 / 3628800 + r * (1 / 39916800)) + r2 * (1 / 479001600)
    series = 1.0 + (r + r2 * (low + r4 * (middle + r4 * high)))
    power_of_two: float = _from_bits(_bits(rounded) << 52)
    return series * power_of_two


@inline_kernel
def _add(work: Floats, into: int, x: Floats, patient: int, offset: float, at_null: bool) -> None:
    """Add one patient's weight times x^0 to x^3 to the four rows from ``into``."""
    if at_null:
        weight = math.exp(offset) if offset != 0.0 else 1.0
        for lane in range(LANES):
            work[WEIGHT + lane] = weight
    else:  # a loop of its own, short enough for the processor to overlap its rounds
        for lane in range(LANES):
            work[WEIGHT + lane] = _exp(work[BETA + lane] * x[patient, lane] + (offset - work[SHIFT + lane]))
    for lane in range(LANES):
        value, weight = x[patient, lane], work[WEIGHT + lane]
        work[into + lane] += weight
        work[into + LANES + lane] += weight * value
        work[into + 2 * LANES + lane] += weight * value * value
        work[into + 3 * LANES + lane] += weight * value * value * value


@kernel
def _rescale(work: Floats, x: Floats, offset: Floats, step: Ints, limit: float) -> None:
    """Keep extreme lanes finite: measure their weights from the largest in the risk set so far."""
    start, first_event, stop, opens = step[0], step[1], step[2], step[3]
    for lane in range(LANES):
        if abs(work[BETA + lane]) > limit:
            top = -np.inf if opens else work[SHIFT + lane]
            for patient in range(start, stop):
                top = max(top, work[BETA + lane] * x[patient, lane] + offset[patient])
            if not opens:
                factor = math.exp(work[SHIFT + lane] - top)
                for row in range(S0, D0, LANES):
                    work[row + lane] *= factor
            work[SHIFT + lane] = top
            work[LOG_SUM + lane] += (stop - first_event) * top


@kernel
def _evaluate(work: Floats, x: Floats, offset: Floats, steps: Ints, efron: bool, limit: float) -> None:
    """At BETA, sum over events the log risk-set total and the first three cumulants of x."""
    largest = np.abs(work[BETA:SHIFT]).max()
    extreme = largest > limit
    at_null = largest == 0.0 and not extreme
    work[:BETA] = 0.0
    work[SHIFT:] = 0.0
    work[PRODUCT:LOG_SUM] = 1.0
    factors = 0
    for number in range(len(steps)):
        start, first_event, stop = steps[number, 0], steps[number, 1], steps[number, 2]
        if steps[number, 3]:
            work[:D0] = 0.0
        if extreme:
            _rescale(work, x, offset, steps[number], limit)
        deaths = stop - first_event
        tied = efron and deaths > 1
        for patient in range(start, first_event if tied else stop):
            _add(work, S0, x, patient, offset[patient], at_null)
        if tied:
            for patient in range(first_event, stop):
                _add(work, D0, x, patient, offset[patient], at_null)
        for death in range(deaths):
            share = 1.0 - death / deaths
            for lane in range(LANES):
                total = work[S0 + lane] + share * work[D0 + lane]
                inverse = 1.0 / total
                m1 = (work[S1 + lane] + share * work[D1 + lane]) * inverse
                m2 = (work[S2 + lane] + share * work[D2 + lane]) * inverse
                m3 = (work[S3 + lane] + share * work[D3 + lane]) * inverse
                work[PRODUCT + lane] *= total
                work[MEAN + lane] += m1
                work[INFO + lane] += m2 - m1 * m1
                work[SKEW + lane] += m3 - m1 * (3.0 * m2 - 2.0 * m1 * m1)
            factors += 1
            if factors == LOG_EVERY or (number == len(steps) - 1 and death == deaths - 1):
                factors = 0
                for lane in range(LANES):
                    work[LOG_SUM + lane] += math.log(work[PRODUCT + lane])
                    work[PRODUCT + lane] = 1.0
        if tied:
            for cell in range(D0):
                work[cell] += work[D0 + cell]
                work[D0 + cell] = 0.0


@kernel
def _load(values: Floats, order: Ints, steps: Ints, x: Floats, status: Ints) -> tuple[Floats, Floats]:
    """Fill x with genes scaled into [-1, 1]; return each one's scale and its sum over events.

    The likelihood has no maximum exactly when every event has the highest value of its risk set, or
    every event the lowest.
    """
    genes, n = len(values), len(order)
    columns = order.astype(np.uint32)  # unsigned, so that indexing needs no test for negative positions
    for first in range(0, LANES, 4):
        last = genes - 1  # spare lanes repeat the last gene
        g0, g1 = values[min(first, last)], values[min(first + 1, last)]
        g2, g3 = values[min(first + 2, last)], values[min(first + 3, last)]
        for patient in range(n):
            column = columns[patient]
            x[patient, first], x[patient, first + 1] = g0[column], g1[column]
            x[patient, first + 2], x[patient, first + 3] = g2[column], g3[column]
    a, b, c = x[0], x[n // 2], x[n - 1]
    centre = np.maximum(np.minimum(a, b), np.minimum(np.maximum(a, b), c))  # a median, safe from one outlier
    seen = np.zeros(CHECK + LANES)
    for number in range(len(steps)):
        if steps[number, 3]:
            seen[HIGH:LOW] = -np.inf
            seen[LOW:BELOW_TOP] = np.inf
        for patient in range(steps[number, 0], steps[number, 2]):
            for lane in range(LANES):
                value, high, low = x[patient, lane], seen[HIGH + lane], seen[LOW + lane]
                seen[HIGH + lane] = value if value > high else high
                seen[LOW + lane] = value if value < low else low
                seen[CHECK + lane] += 0.0 * value
        for patient in range(steps[number, 1], steps[number, 2]):
            for lane in range(LANES):
                seen[BELOW_TOP + lane] += seen[HIGH + lane] - x[patient, lane]
                seen[ABOVE_BOTTOM + lane] += x[patient, lane] - seen[LOW + lane]
                seen[EVENT_SUM + lane] += x[patient, lane] - centre[lane]
        if number == len(steps) - 1 or steps[number + 1, 3]:
            for lane in range(LANES):
                reach = max(seen[HIGH + lane] - centre[lane], centre[lane] - seen[LOW + lane])
                seen[SPREAD + lane] = max(seen[SPREAD + lane], reach)
    scale = np.zeros(LANES)
    status[:] = CONSTANT
    x[:, genes:] = centre[genes:] = 0.0
    for lane in range(genes):
        if seen[CHECK + lane] != 0.0:
            status[lane] = NOT_FINITE
            x[:, lane] = centre[lane] = 0.0
        elif seen[BELOW_TOP + lane] == 0.0 or seen[ABOVE_BOTTOM + lane] == 0.0:
            status[lane] = CONSTANT if seen[BELOW_TOP + lane] == seen[ABOVE_BOTTOM + lane] else MONOTONE
        else:
            status[lane] = NOT_CONVERGED
            scale[lane] = 1.0 / seen[SPREAD + lane]
    for patient in range(n):
        for lane in range(LANES):
            x[patient, lane] = (x[patient, lane] - centre[lane]) * scale[lane]
    return scale, seen[EVENT_SUM:SPREAD] * scale


@kernel
def fit_genes(values: Floats, order: Ints, steps: Ints, offset: Floats, efron: bool) -> tuple[Floats, Ints]:
    """Return (coefficient, standard error, likelihood ratio) x genes, and each gene's status.

    ``values`` is genes x patients; ``order`` and ``steps`` are those of ``RiskSets``, with at least
    one event; ``offset`` is already in that order. Halley's method finds the root of the score,
    inside a bracket that guarantees convergence.
    """
    estimates = np.full((3, len(values)), np.nan)
    statuses = np.empty(len(values), np.int64)
    x = np.empty((len(order), LANES))
    work = np.zeros(SIZE)
    status = np.empty(LANES, np.int64)
    limit = SAFE_EXPONENT - np.abs(offset).max()
    for first in range(0, len(values), LANES):
        block = values[first : first + LANES]
        scale, event_sum = _load(block, order, steps, x, status)
        work[BETA:SHIFT] = 0.0
        below, above, null = np.full(LANES, -np.inf), np.full(LANES, np.inf), np.zeros(LANES)
        for iteration in range(MAX_ITERATIONS):
            if not (status == NOT_CONVERGED).any():
                break
            _evaluate(work, x, offset, steps, efron, limit)
            for lane in range(len(block)):
                if status[lane] != NOT_CONVERGED:
                    continue
                beta, info, skew = work[BETA + lane], work[INFO + lane], work[SKEW + lane]
                score = event_sum[lane] - work[MEAN + lane]
                likelihood = beta * event_sum[lane] - work[LOG_SUM + lane]
                if iteration == 0:
                    null[lane] = likelihood
                step = score / info if info > 0.0 else math.copysign(np.inf, score)
                bend = 0.5 * step * skew / info
                if abs(bend) < 0.5:
                    step /= 1.0 + bend
                if abs(step) < SMALL_STEP + 1e-10 * abs(beta):
                    gain = step * (score - step * (info / 2 + step * skew / 6))
                    estimates[0, first + lane] = (beta + step) * scale[lane]
                    estimates[1, first + lane] = scale[lane] / math.sqrt(info + step * skew)
                    estimates[2, first + lane] = max(2.0 * (likelihood - null[lane] + gain), 0.0)
                    status[lane] = OK
                    continue
                if score > 0.0:
                    below[lane] = beta
                else:
                    above[lane] = beta
                beta += math.copysign(min(abs(step), 8.0 + 4.0 * abs(beta)), score)
                inside = below[lane] < beta < above[lane]
                work[BETA + lane] = beta if inside else (below[lane] + above[lane]) / 2
        statuses[first : first + LANES] = status[: len(block)]
    return estimates, statuses
