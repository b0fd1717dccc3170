"""One Cox model for each gene beside the same covariates, with Efron ties."""

import numpy as np

from jointomics.arrays import Floats, Ints
from jointomics.parallel.compiled import kernel, reduction_kernel

MAX_ITERATIONS = 60
SETTLED = 1e-15
"""Of the gain in log likelihood that Newton's step promises."""
FLAT = 1e-9
"""Information, for each event, below which a standardised column has no finite estimate."""


@kernel
def fit_adjusted(values: Floats, covariates: Floats, start: Floats, steps: Ints) -> Floats:
    """(Coefficient, standard error) x genes, NaN where there is no finite estimate.

    ``values`` is genes x patients and ``covariates`` columns x patients, both standardised and in the order of
    the one stratum whose ``RiskSets.steps`` these are. ``start`` is the fit of the covariates alone.
    """
    estimates, last = np.full((2, len(values)), np.nan), len(covariates)
    flat = FLAT * (steps[:, 2] - steps[:, 1]).sum()
    x = np.empty((last + 1, values.shape[1]))
    for column in range(last):
        for patient in range(x.shape[1]):
            x[column, patient] = covariates[column, patient]
    coef, step = np.empty(last + 1), np.empty(last + 1)
    for gene in range(len(values)):
        for patient in range(x.shape[1]):
            x[last, patient] = values[gene, patient]
        for column in range(last + 1):
            coef[column] = start[column] if column < last else 0.0
        best = -np.inf
        for _ in range(MAX_ITERATIONS):
            loglik, score, information = _derivatives(x, coef, steps)
            if not loglik >= best - 1e-11 * abs(best):
                for column in range(last + 1):
                    step[column] /= 2
                    coef[column] -= step[column]
                continue
            best, gain = loglik, _solve(information, score, flat, step)
            if not information[last, last] > flat:
                break
            for column in range(last + 1):
                coef[column] += step[column]
            if gain < SETTLED:
                estimates[0, gene], estimates[1, gene] = coef[last], information[last, last] ** -0.5
                break
    return estimates


@reduction_kernel
def _derivatives(x: Floats, coef: Floats, steps: Ints) -> tuple[float, Floats, Floats]:
    """The log likelihood, the score, and the lower triangle of the information."""
    size, patients = x.shape
    weight = np.zeros(patients)
    for column in range(size):
        for patient in range(patients):
            weight[patient] += coef[column] * x[column, patient]
    loglik, largest, events = 0.0, weight.max(), 0
    score, information = np.zeros(size), np.zeros((size, size))
    for number in range(len(steps)):
        for patient in range(steps[number, 1], steps[number, 2]):
            loglik += weight[patient] - largest
            events += 1
    for patient in range(patients):
        weight[patient] = np.exp(weight[patient] - largest)

    # Forwards, the risk set grows: each event's mean of x, and each step's hazard with the part that ties spare.
    means, hazard, spared = np.empty((size, events)), np.zeros(len(steps)), np.zeros(len(steps))
    sums, tied, total, event = np.zeros(size), np.zeros(size), 0.0, 0
    for number in range(len(steps)):
        first, dying, stop = steps[number, 0], steps[number, 1], steps[number, 2]
        tied_total = 0.0
        for column in range(size):
            tied[column] = 0.0
        for patient in range(first, stop):
            dies = 1.0 if patient >= dying else 0.0
            total += weight[patient]
            tied_total += dies * weight[patient]
            for column in range(size):
                sums[column] += weight[patient] * x[column, patient]
                tied[column] += dies * weight[patient] * x[column, patient]
                score[column] += dies * x[column, patient]
        for dead in range(stop - dying):
            share = dead / (stop - dying)
            inverse = 1.0 / (total - share * tied_total)
            loglik += np.log(inverse)
            hazard[number] += inverse
            spared[number] += share * inverse
            for column in range(size):
                means[column, event] = (sums[column] - share * tied[column]) * inverse
                score[column] -= means[column, event]
            event += 1

    # Backwards, each weight becomes the patient's expected number of events.
    cumulative = 0.0
    for number in range(len(steps) - 1, -1, -1):
        cumulative += hazard[number]
        for patient in range(steps[number, 0], steps[number, 2]):
            weight[patient] *= cumulative - (spared[number] if patient >= steps[number, 1] else 0.0)
    for row in range(size):
        for column in range(row + 1):
            cell = 0.0
            for patient in range(patients):
                cell += weight[patient] * x[row, patient] * x[column, patient]
            for event in range(events):
                cell -= means[row, event] * means[column, event]
            information[row, column] = cell
    return (loglik if loglik < np.inf else np.nan), score, information


@kernel
def _solve(information: Floats, score: Floats, flat: float, step: Floats) -> float:
    """Newton's step by elimination in place, which leaves each column's information given the earlier ones.

    A column without information stays where it is. Returns twice the promised gain.
    """
    size, gain = len(score), 0.0
    for pivot in range(size):
        if information[pivot, pivot] > flat:
            gain += score[pivot] ** 2 / information[pivot, pivot]
            for row in range(pivot + 1, size):
                factor = information[row, pivot] / information[pivot, pivot]
                score[row] -= factor * score[pivot]
                for column in range(pivot + 1, row + 1):
                    information[row, column] -= factor * information[column, pivot]
    for pivot in range(size - 1, -1, -1):
        rest = score[pivot]
        for row in range(pivot + 1, size):
            rest -= information[row, pivot] * step[row]
        step[pivot] = rest / information[pivot, pivot] if information[pivot, pivot] > flat else 0.0
    return gain
