"""The Breslow partial likelihood with case counts, and the lasso's solver.

``order`` and ``steps`` are those of ``RiskSets``. Vectors run over patients in their own order, and
``counts`` says how often each patient is in a fit: 0 or 1 in a fold, any number in a bootstrap sample.
"""

import numpy as np

from jointomics.arrays import Floats, Ints
from jointomics.parallel.compiled import kernel, reduction_kernel

LOWEST_PREDICTOR = -300.0
MOST_NEWTON_STEPS = 50
MOST_SWEEPS = 5000
REMEMBERED_SWEEPS = 5
SMALL_COEFFICIENT = 0.01


@kernel
def _likelihood(
    predictor: Floats, counts: Floats, order: Ints, steps: Ints, by_patient: Floats, by_step: Floats
) -> float:
    """The log likelihood. It also fills in what the derivatives need.

    ``by_patient``: the derivative by the predictor, the weight in risk sets, the expected events.
    ``by_step``: the hazard, and the hazard over the weight at risk.
    """
    by_patient[:] = 0.0
    loglik = at_risk = top = 0.0
    for step in range(len(steps)):
        if steps[step, 3]:
            last = step
            while last + 1 < len(steps) and not steps[last + 1, 3]:
                last += 1
            at_risk, top = 0.0, -np.inf
            for place in range(steps[step, 0], steps[last, 2]):
                if counts[order[place]]:
                    top = max(top, predictor[order[place]])
        deaths = 0.0
        for place in range(steps[step, 0], steps[step, 2]):
            patient = order[place]
            if counts[patient]:
                relative = max(predictor[patient] - top, LOWEST_PREDICTOR)
                by_patient[1, patient] = counts[patient] * np.exp(relative)
                at_risk += by_patient[1, patient]
                if place >= steps[step, 1]:
                    by_patient[0, patient] = counts[patient]
                    deaths += counts[patient]
                    loglik += counts[patient] * relative
        by_step[0, step] = by_step[1, step] = 0.0
        if deaths:
            loglik -= deaths * np.log(at_risk)
            by_step[0, step], by_step[1, step] = deaths / at_risk, deaths / at_risk**2
    hazard = 0.0
    for step in range(len(steps) - 1, -1, -1):
        hazard += by_step[0, step]
        for place in range(steps[step, 0], steps[step, 2]):
            patient = order[place]
            by_patient[2, patient] = by_patient[1, patient] * hazard
            by_patient[0, patient] -= by_patient[2, patient]
        if steps[step, 3]:
            hazard = 0.0
    return loglik


@kernel
def likelihoods(predictors: Floats, counts: Floats, order: Ints, steps: Ints) -> tuple[Floats, Floats]:
    """For fits x patients: each fit's log likelihood, and its derivative by each patient's predictor."""
    logliks, residuals = np.empty(len(counts)), np.empty(counts.shape)
    by_patient, by_step = np.empty((3, counts.shape[1])), np.empty((2, len(steps)))
    for fit in range(len(counts)):
        logliks[fit] = _likelihood(predictors[fit], counts[fit], order, steps, by_patient, by_step)
        for patient in range(counts.shape[1]):
            residuals[fit, patient] = by_patient[0, patient]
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
    """The exact information matrix of the predictor times ``x``, in time linear in the patients."""
    running = 0.0
    for step in range(len(steps)):
        if steps[step, 3]:
            running = 0.0
        for place in range(steps[step, 0], steps[step, 2]):
            running += by_patient[1, order[place]] * x[order[place]]
        sums[step] = running * by_step[1, step]
    running = 0.0
    for step in range(len(steps) - 1, -1, -1):
        running += sums[step]
        for place in range(steps[step, 0], steps[step, 2]):
            patient = order[place]
            product[patient] = by_patient[2, patient] * x[patient] - by_patient[1, patient] * running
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
    error = max(abs(score) - l1, 0.0) if coef == 0.0 else abs(score - l2 * coef - (l1 if coef > 0 else -l1))
    return error / (l1 + l2 * SMALL_COEFFICIENT)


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
    by_patient, by_step, sums = np.empty((3, patients)), np.empty((2, len(steps))), np.empty(len(steps))
    bent = np.zeros((size, patients))
    _linear_predictor(values, genes, coef, offset, predictor)
    objective = _likelihood(predictor, counts, order, steps, by_patient, by_step) - _penalty(coef, l1, l2)
    for _ in range(MOST_NEWTON_STEPS):
        worst, moving, found = 0.0, np.empty(size, np.int64), 0
        for j in range(size):
            violation = _violation(_dot(values[genes[j]], by_patient[0]), coef[j], l1[j], l2[j])
            worst = max(worst, violation)
            if coef[j] or violation:
                moving[found] = j
                found += 1
        if worst <= tolerance:
            return True
        rows, start, own_l1, own_l2 = np.empty(found, np.int64), np.empty(found), np.empty(found), np.empty(found)
        for k in range(found):
            j = moving[k]
            rows[k], start[k], own_l1[k], own_l2[k] = genes[j], coef[j], l1[j], l2[j]
            _information_times(values[genes[j]], order, steps, by_patient, by_step, sums, bent[k])
        enough = max(0.3 * tolerance, 0.02 * min(worst, 1.0))
        goal = _quadratic_step(values, rows, bent, start, by_patient[0], own_l1, own_l2, enough)
        length, trial = 1.0, -np.inf
        while not trial >= objective - 1e-12 * (1 + abs(objective)):
            if length < 1e-6:
                return False
            for k in range(found):
                coef[moving[k]] = (1 - length) * start[k] + length * goal[k]
            _linear_predictor(values, genes, coef, offset, predictor)
            trial = _likelihood(predictor, counts, order, steps, by_patient, by_step) - _penalty(coef, l1, l2)
            length /= 2
        objective = trial
    return False
