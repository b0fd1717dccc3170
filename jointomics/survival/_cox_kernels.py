"""The compiled partial likelihood, and the solvers that call it, which numba's cache needs in the same file.

It serves wherever thousands of models are fitted: the learners, and the meta-analysis with covariates. Two other
forms exist. ``cox_model`` fits single models in numpy, so that a first run has nothing more to compile, and
``_screen_kernel`` fits one gene at a time with many genes side by side, which is several times faster.

``order`` and ``steps`` are those of ``RiskSets``. ``counts`` says how often each patient is in a fit: 0 or 1 in a
fold, any number in a bootstrap sample. The penalised solvers treat ties as Breslow and glmnet do, and ``fit_each``
as Efron and coxph do.
"""

import math
from typing import Any

import numpy as np

from jointomics.arrays import Floats, Ints
from jointomics.parallel.compiled import kernel, reduction_kernel
from jointomics.survival._exponential import exp

LOWEST_PREDICTOR = -300.0
NOBODY = 1e-300
"""The weight of an empty risk set: far below that of any patient, and yet with a logarithm."""
MOST_NEWTON_STEPS = 60
MOST_SWEEPS = 5000
REMEMBERED_SWEEPS = 5
SMALL_COEFFICIENT = 0.01
SETTLED = 1e-15
"""Of the gain in log likelihood that Newton's step promises."""
FLAT = 1e-9
"""Information, for each event, below which a standardised column has no finite estimate."""
# Not Python's True and False, for each of which numba would compile the likelihood anew.
EFRON, BRESLOW = np.True_, np.False_

# The rows of ``by_patient``: the martingale residual, the weight in risk sets, and the expected number of events.
RESIDUAL, WEIGHT, EXPECTED = range(3)
# The rows of ``by_step``: the hazard, that over the weight at risk, and the part of it that tied events are spared.
HAZARD, HAZARD_PER_WEIGHT, SPARED = range(3)

_at: Any = np.uint64
"""A position as an unsigned number, so that indexing needs no test for negative ones."""


@kernel
def _log_weights(predictor: Floats, counts: Floats, order: Ints, steps: Ints, log_weight: Floats) -> None:
    """Each predictor less the largest of its stratum, so that no weight overflows."""
    for patient in range(len(predictor)):
        log_weight[patient] = LOWEST_PREDICTOR
    first = 0
    while first < len(steps):
        last = first
        while last + 1 < len(steps) and not steps[last + 1, 3]:
            last += 1
        members, top = order[steps[first, 0] : steps[last, 2]], -np.inf
        for member in members:
            counted = predictor[_at(member)] - (0.0 if counts[_at(member)] else np.inf)
            top = counted if counted > top else top
        for member in members:
            relative = max(predictor[_at(member)] - top, LOWEST_PREDICTOR)
            log_weight[_at(member)] = 0.0 if relative > 0.0 else relative  # only a patient outside the fit is above
        first = last + 1


@kernel
def _likelihood(
    predictor: Floats, counts: Floats, order: Ints, steps: Ints, efron: np.bool_, by_patient: Floats, by_step: Floats
) -> float:
    """The log likelihood. It also fills ``by_patient`` and ``by_step``, from which all derivatives follow.

    No branch depends on ``counts``: the processor could not predict it, and that would double the time.
    """
    residual, weight, expected = by_patient[RESIDUAL], by_patient[WEIGHT], by_patient[EXPECTED]
    log_weight = expected  # until the way back
    _log_weights(predictor, counts, order, steps, log_weight)
    for patient in range(len(predictor)):
        residual[patient], weight[patient] = 0.0, counts[patient] * exp(log_weight[patient])

    # Forwards, the risk set grows.
    loglik = at_risk = 0.0
    for step in range(len(steps)):
        start, first_event, stop = _at(steps[step, 0]), _at(steps[step, 1]), _at(steps[step, 2])
        if steps[step, 3]:
            at_risk = NOBODY
        for place in range(start, stop):
            at_risk += weight[_at(order[place])]
        deaths = dying = 0.0
        for place in range(first_event, stop):
            patient = _at(order[place])
            residual[patient] = counts[patient]
            deaths += counts[patient]
            dying += weight[patient]
            loglik += counts[patient] * log_weight[patient]
        hazard = spared = 0.0
        if efron and deaths > 1:
            for dead in range(int(deaths)):
                left = at_risk - dead / deaths * dying
                hazard += 1.0 / left
                spared += dead / deaths / left
                loglik -= math.log(left)
        else:
            hazard = deaths / at_risk
            loglik -= deaths * math.log(at_risk)
        by_step[HAZARD, step], by_step[SPARED, step] = hazard, spared
        by_step[HAZARD_PER_WEIGHT, step] = hazard / at_risk

    # Backwards, the hazard accumulates.
    for patient in range(len(predictor)):
        expected[patient] = 0.0
    cumulative = 0.0
    for step in range(len(steps) - 1, -1, -1):
        cumulative += by_step[HAZARD, step]
        first_event, spared = _at(steps[step, 1]), by_step[SPARED, step]
        for place in range(_at(steps[step, 0]), _at(steps[step, 2])):
            patient = _at(order[place])
            expected[patient] = weight[patient] * (cumulative - (spared if place >= first_event else 0.0))
            residual[patient] -= expected[patient]
        if steps[step, 3]:
            cumulative = 0.0
    return loglik


@kernel
def likelihoods(predictors: Floats, counts: Floats, order: Ints, steps: Ints) -> tuple[Floats, Floats]:
    """For fits x patients: each fit's log likelihood, and its derivative by each patient's predictor."""
    logliks, residuals = np.empty(len(counts)), np.empty(counts.shape)
    by_patient, by_step = np.empty((3, counts.shape[1])), np.empty((3, len(steps)))
    for fit in range(len(counts)):
        logliks[fit] = _likelihood(predictors[fit], counts[fit], order, steps, BRESLOW, by_patient, by_step)
        for patient in range(counts.shape[1]):
            residuals[fit, patient] = by_patient[RESIDUAL, patient]
    return logliks, residuals


@reduction_kernel
def _dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@kernel
def _add(target: Floats, factor: float, source: Floats) -> None:
    for i in range(len(target)):
        target[i] += factor * source[i]


@kernel
def _information_times(
    x: Floats, order: Ints, steps: Ints, by_patient: Floats, by_step: Floats, sums: Floats, product: Floats
) -> None:
    """The exact information matrix of the predictor (Breslow ties) times ``x``, in time linear in the patients."""
    running = 0.0
    for step in range(len(steps)):
        if steps[step, 3]:
            running = 0.0
        for place in range(_at(steps[step, 0]), _at(steps[step, 2])):
            patient = _at(order[place])
            running += by_patient[WEIGHT, patient] * x[patient]
        sums[step] = running * by_step[HAZARD_PER_WEIGHT, step]
    running = 0.0
    for step in range(len(steps) - 1, -1, -1):
        running += sums[step]
        for place in range(_at(steps[step, 0]), _at(steps[step, 2])):
            patient = _at(order[place])
            product[patient] = by_patient[EXPECTED, patient] * x[patient] - by_patient[WEIGHT, patient] * running
        if steps[step, 3]:
            running = 0.0


@kernel
def _penalty(coef: Floats, l1: Floats, l2: Floats) -> float:
    total = 0.0
    for j in range(len(coef)):
        total += l1[j] * abs(coef[j]) + 0.5 * l2[j] * coef[j] ** 2
    return total


@kernel
def _violation(score: float, coef: float, l1: float, l2: float) -> float:
    """How far a coefficient is from its optimality condition, as a share of its penalty."""
    penalty = l1 + l2 * SMALL_COEFFICIENT
    if coef == 0.0:
        return max(abs(score) - l1, 0.0) / penalty
    return abs(score - l2 * coef - math.copysign(l1, coef)) / penalty


@kernel
def _anderson_weights(history: Floats) -> Floats:
    """The weights, summing to 1, that make the shortest mixture of the differences between successive rows."""
    size = len(history) - 1
    system, weights = np.zeros((size, size)), np.ones(size)
    for a in range(size):
        for b in range(size):
            for j in range(history.shape[1]):
                system[a, b] += (history[a + 1, j] - history[a, j]) * (history[b + 1, j] - history[b, j])
        system[a, a] *= 1.0 + 1e-10
    for a in range(size):
        for b in range(size):
            if b != a:
                factor = system[b, a] / system[a, a]
                _add(system[b], -factor, system[a])
                weights[b] -= factor * weights[a]
    total = 0.0
    for a in range(size):
        weights[a] /= system[a, a]
        total += weights[a]
    for a in range(size):
        weights[a] /= total
    return weights


@kernel
def _quadratic_step(
    values: Floats, genes: Ints, bent: Floats, start: Floats, residual: Floats, l1: Floats, l2: Floats,
    tolerance: float,
) -> Floats:  # fmt: skip
    """The best coefficients under the quadratic model, by coordinate descent with Anderson acceleration.

    ``bent`` is the information matrix times each gene.
    """
    size = len(genes)
    coef, left, curvature = start.copy(), residual.copy(), np.empty(size)
    history, lefts = np.empty((REMEMBERED_SWEEPS + 1, size)), np.empty((REMEMBERED_SWEEPS + 1, len(left)))
    for j in range(size):
        curvature[j] = _dot(values[genes[j]], bent[j]) + 1e-12
    for sweep in range(MOST_SWEEPS):
        worst = 0.0
        for j in range(size):
            slope = _dot(values[genes[j]], left)
            worst = max(worst, _violation(slope, coef[j], l1[j], l2[j]))
            pull = slope + curvature[j] * coef[j]
            moved = (max(pull - l1[j], 0.0) + min(pull + l1[j], 0.0)) / (curvature[j] + l2[j])
            if moved != coef[j]:
                _add(left, coef[j] - moved, bent[j])
                coef[j] = moved
        if not worst > tolerance:
            break
        slot = sweep % (REMEMBERED_SWEEPS + 1)
        for j in range(size):
            history[slot, j] = coef[j]
        for i in range(len(left)):
            lefts[slot, i] = left[i]
        if slot == REMEMBERED_SWEEPS:
            weights = _anderson_weights(history)
            mixed, mixed_left = np.zeros(size), np.zeros(len(left))
            for past in range(REMEMBERED_SWEEPS):
                _add(mixed, weights[past], history[past + 1])
                _add(mixed_left, weights[past], lefts[past + 1])
            both = left.copy()
            _add(both, 1.0, mixed_left)
            gain = _penalty(coef, l1, l2) - _penalty(mixed, l1, l2)
            for j in range(size):
                if mixed[j] != coef[j]:
                    gain += 0.5 * (mixed[j] - coef[j]) * _dot(values[genes[j]], both)
            if gain > 0:
                coef, left = mixed, mixed_left
    return coef


@kernel
def _linear_predictor(values: Floats, genes: Ints, coef: Floats, offset: Floats, predictor: Floats) -> None:
    for patient in range(len(offset)):
        predictor[patient] = offset[patient]
    for j in range(len(genes)):
        if coef[j]:
            _add(predictor, coef[j], values[genes[j]])


@kernel
def solve_penalised(
    values: Floats, genes: Ints, coef: Floats, l1: Floats, l2: Floats, offset: Floats, counts: Floats, order: Ints,
    steps: Ints, tolerance: float, predictor: Floats,
) -> bool:  # fmt: skip
    """Proximal Newton on the rows ``genes`` of ``values``, from ``coef``. It says whether it converged.

    It maximises the log likelihood less the sum of l1 |coef| + l2 coef^2 / 2, and leaves the answer in
    ``coef`` and ``predictor``.
    """
    size, patients = len(genes), len(offset)
    by_patient, by_step, sums = np.empty((3, patients)), np.empty((3, len(steps))), np.empty(len(steps))
    bent = np.zeros((size, patients))
    _linear_predictor(values, genes, coef, offset, predictor)
    objective = _likelihood(predictor, counts, order, steps, BRESLOW, by_patient, by_step) - _penalty(coef, l1, l2)
    for _ in range(MOST_NEWTON_STEPS):
        worst, moving, found = 0.0, np.empty(size, np.int64), 0
        for j in range(size):
            violation = _violation(_dot(values[genes[j]], by_patient[RESIDUAL]), coef[j], l1[j], l2[j])
            worst = max(worst, violation)
            if coef[j] or violation:
                moving[found] = j
                found += 1
        if worst <= tolerance:
            return True
        rows, start = np.empty(found, np.int64), np.empty(found)
        moving_l1, moving_l2 = np.empty(found), np.empty(found)
        for k in range(found):
            j = moving[k]
            rows[k], start[k], moving_l1[k], moving_l2[k] = genes[j], coef[j], l1[j], l2[j]
            _information_times(values[genes[j]], order, steps, by_patient, by_step, sums, bent[k])
        enough = max(0.3 * tolerance, 0.02 * min(worst, 1.0))
        goal = _quadratic_step(values, rows, bent, start, by_patient[RESIDUAL], moving_l1, moving_l2, enough)
        length, trial = 1.0, -np.inf
        while not trial >= objective - 1e-12 * (1 + abs(objective)):
            if length < 1e-6:
                return False
            for k in range(found):
                coef[moving[k]] = (1 - length) * start[k] + length * goal[k]
            _linear_predictor(values, genes, coef, offset, predictor)
            trial = _likelihood(predictor, counts, order, steps, BRESLOW, by_patient, by_step) - _penalty(coef, l1, l2)
            length /= 2
        objective = trial
    return False


@kernel
def solve_ridge(
    values: Floats, sizes: Floats, coef: Floats, l2: float, counts: Floats, order: Ints, steps: Ints, tolerance: float,
    predictor: Floats,
) -> bool:  # fmt: skip
    """Newton's method with conjugate gradients, from ``coef`` and its ``predictor``. It says whether it converged.

    It maximises the log likelihood less l2 |coef|^2 / 2, in place. ``values`` is components x patients. Since
    components are uncorrelated, ``sizes``, a guess at each one's information, is a good preconditioner.
    """
    size, patients = values.shape
    by_patient, by_step, sums = np.empty((3, patients)), np.empty((3, len(steps))), np.empty(len(steps))
    left, scaled, direction, bent = np.empty(size), np.empty(size), np.empty(size), np.empty(size)
    product = np.empty(patients)
    objective = _likelihood(predictor, counts, order, steps, BRESLOW, by_patient, by_step) - l2 * _dot(coef, coef) / 2
    for _ in range(MOST_NEWTON_STEPS):
        for j in range(size):
            left[j] = _dot(values[j], by_patient[RESIDUAL]) - l2 * coef[j]
            direction[j] = scaled[j] = left[j] / (sizes[j] + l2)
        error = np.sqrt(_dot(left, left))
        allowed = tolerance * l2 * np.sqrt(_dot(coef, coef)) + 1e-12 * sizes[0]
        if error <= allowed:
            return True

        step, change, remaining = np.zeros(size), np.zeros(patients), _dot(left, scaled)
        for _ in range(2 * size + 10):
            along = np.zeros(patients)
            for j in range(size):
                _add(along, direction[j], values[j])
            for patient in range(patients):
                product[patient] = 0.0
            _information_times(along, order, steps, by_patient, by_step, sums, product)
            for j in range(size):
                bent[j] = _dot(values[j], product) + l2 * direction[j]
            length = remaining / _dot(direction, bent)
            _add(step, length, direction)
            _add(change, length, along)
            _add(left, -length, bent)
            if not np.sqrt(_dot(left, left)) > max(0.5 * allowed, 0.003 * error):
                break
            for j in range(size):
                scaled[j] = left[j] / (sizes[j] + l2)
            before, remaining = remaining, _dot(left, scaled)
            for j in range(size):
                direction[j] = scaled[j] + remaining / before * direction[j]

        # Take the whole step, then go back by halves until it is an improvement.
        length, move = 1.0, 1.0
        while True:
            _add(coef, move, step)
            _add(predictor, move, change)
            trial = _likelihood(predictor, counts, order, steps, BRESLOW, by_patient, by_step)
            trial -= l2 * _dot(coef, coef) / 2
            if trial >= objective - 1e-12 * (1 + abs(objective)):
                break
            if length < 1e-6:
                return False
            length /= 2
            move = -length
        objective = trial
    return False


@reduction_kernel
def _risk_set_means(x: Floats, weight: Floats, steps: Ints) -> Floats:
    """Columns x events: the weighted mean of those at risk, less Efron's share of the tied events."""
    columns, events = len(x), 0
    for step in range(len(steps)):
        events += steps[step, 2] - steps[step, 1]
    means, sums, tied = np.empty((columns, events)), np.zeros(columns), np.zeros(columns)
    at_risk, event = 0.0, 0
    for step in range(len(steps)):
        start, first_event, stop = steps[step, 0], steps[step, 1], steps[step, 2]
        carried = 0.0 if steps[step, 3] else 1.0
        at_risk, dying = carried * at_risk, 0.0
        for column in range(columns):
            sums[column], tied[column] = carried * sums[column], 0.0
        for patient in range(start, stop):
            dies = 1.0 if patient >= first_event else 0.0
            at_risk += weight[patient]
            dying += dies * weight[patient]
            for column in range(columns):
                sums[column] += weight[patient] * x[column, patient]
                tied[column] += dies * weight[patient] * x[column, patient]
        for dead in range(stop - first_event):
            share = dead / (stop - first_event)
            inverse = 1.0 / (at_risk - share * dying)
            for column in range(columns):
                means[column, event] = (sums[column] - share * tied[column]) * inverse
            event += 1
    return means


@kernel
def moments(x: Floats, predictor: Floats, steps: Ints) -> tuple[float, Floats, Floats]:
    """With Efron ties: the log likelihood, ``by_patient``, and columns x events of the mean in each risk set.

    ``x`` is columns x patients, already in the order of the risk sets. The score is x times the residuals. The
    information is x diag(expected) x' less the means' cross-products.
    """
    patients = len(predictor)
    by_patient, by_step = np.empty((3, patients)), np.empty((3, len(steps)))
    loglik = _likelihood(predictor, np.ones(patients), np.arange(patients), steps, EFRON, by_patient, by_step)
    return loglik, by_patient, _risk_set_means(x, by_patient[WEIGHT], steps)


@kernel
def fit_each(values: Floats, covariates: Floats, start: Floats, steps: Ints) -> tuple[Floats, Floats, Floats]:
    """One Cox model for each gene beside the same covariates, whose own fit is ``start``.

    ``values`` is genes x patients and ``covariates`` columns x patients, both standardised and in the order of the
    risk sets. Returns genes x coefficients with the gene's last, the gene's standard error, and the log likelihood.
    All are NaN where the gene has no finite estimate.
    """
    genes, patients = values.shape
    last, flat = len(covariates), 0.0
    for number in range(len(steps)):
        flat += FLAT * (steps[number, 2] - steps[number, 1])
    coefs, errors, logliks = np.full((genes, last + 1), np.nan), np.full(genes, np.nan), np.full(genes, np.nan)
    x, weighted = np.empty((last + 1, patients)), np.empty(patients)
    for column in range(last):
        for patient in range(patients):
            x[column, patient] = covariates[column, patient]
    coef, step, score = np.empty(last + 1), np.empty(last + 1), np.empty(last + 1)
    information = np.empty((last + 1, last + 1))
    # Every gene starts with a coefficient of 0, and so from the same likelihood.
    predictor, no_offset, columns = np.empty(patients), np.zeros(patients), np.arange(last + 1)
    _linear_predictor(x, columns[:last], start, no_offset, predictor)
    first_loglik, first_by_patient, _ = moments(covariates, predictor, steps)
    for gene in range(genes):
        for patient in range(patients):
            x[last, patient] = values[gene, patient]
        for column in range(last + 1):
            coef[column] = start[column] if column < last else 0.0
        best = -np.inf
        for iteration in range(MOST_NEWTON_STEPS):
            if iteration == 0:
                loglik, by_patient = first_loglik, first_by_patient
                means = _risk_set_means(x, by_patient[WEIGHT], steps)
            else:
                _linear_predictor(x, columns, coef, no_offset, predictor)
                loglik, by_patient, means = moments(x, predictor, steps)
            if not loglik >= best - 1e-11 * abs(best):  # the step overshot
                for column in range(last + 1):
                    step[column] /= 2
                    coef[column] -= step[column]
                continue
            for row in range(last + 1):
                score[row] = _dot(x[row], by_patient[RESIDUAL])
                for patient in range(patients):
                    weighted[patient] = by_patient[EXPECTED, patient] * x[row, patient]
                for column in range(row + 1):
                    information[row, column] = _dot(weighted, x[column]) - _dot(means[row], means[column])
            best, gain = loglik, _newton_step(information, score, flat, step)
            if not information[last, last] > flat:
                break
            _add(coef, 1.0, step)
            if gain < SETTLED:
                for column in range(last + 1):
                    coefs[gene, column] = coef[column]
                errors[gene], logliks[gene] = information[last, last] ** -0.5, loglik
                break
    return coefs, errors, logliks


@kernel
def _newton_step(information: Floats, score: Floats, flat: float, step: Floats) -> float:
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
