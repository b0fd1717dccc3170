"""Newton's method for the ranking loss, whose sums over pairs take time n log n in binary indexed trees.

Patient ``i`` forms a pair with each of the patients ``run_start[i]:run_stop[i]``, who outlived them. A pair is
*short* while the score of ``i`` does not lead by 1.
"""

import numpy as np

from jointomics.arrays import Floats, Ints
from jointomics.parallel.compiled import kernel, reduction_kernel

MOST_NEWTON_STEPS = 50
MOST_GRADIENT_STEPS = 100


@kernel
def _add_at(tree: Floats, place: int, amount: float) -> None:
    place += 1
    while place < len(tree):
        tree[place] += amount
        place += place & -place


@kernel
def _sum_before(tree: Floats, place: int) -> float:
    total = 0.0
    while place > 0:
        total += tree[place]
        place -= place & -place
    return total


@kernel
def _partner_sums(
    amounts: Floats, score: Floats, by_score: Ints, run_start: Ints, run_stop: Ints
) -> tuple[Floats, Floats]:
    """For each patient, sums of ``amounts`` over their short pairs: of those who lived longer, and who died sooner."""
    patients = len(score)
    longer, sooner = np.zeros(patients), np.zeros(patients)
    tree, waiting = np.zeros(patients + 1), patients - 1
    for place in range(patients - 1, -1, -1):
        patient = by_score[place]
        if run_stop[patient] > run_start[patient]:
            while waiting >= 0 and score[by_score[waiting]] > score[patient] - 1:
                _add_at(tree, by_score[waiting], amounts[by_score[waiting]])
                waiting -= 1
            longer[patient] = _sum_before(tree, run_stop[patient]) - _sum_before(tree, run_start[patient])
    tree, waiting = np.zeros(patients + 1), 0
    for patient in by_score:
        while waiting < patients and score[patient] > score[by_score[waiting]] - 1:
            other = by_score[waiting]
            if run_stop[other] > run_start[other]:
                _add_at(tree, run_start[other], amounts[other])
                _add_at(tree, run_stop[other], -amounts[other])
            waiting += 1
        sooner[patient] = _sum_before(tree, patient + 1)
    return longer, sooner


@reduction_kernel
def _dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@kernel
def _scores(values: Floats, weights: Floats) -> Floats:
    score = np.zeros(values.shape[1])
    for feature in range(len(weights)):
        for patient in range(len(score)):
            score[patient] += weights[feature] * values[feature, patient]
    return score


@kernel
def _loss(score: Floats, by_score: Ints, run_start: Ints, run_stop: Ints) -> tuple[float, Floats, Floats]:
    """The sum of squared shortfalls, half its derivative by each score, and each patient's number of short pairs."""
    patients = len(score)
    longer, sooner = _partner_sums(np.ones(patients), score, by_score, run_start, run_stop)
    longer_scores, sooner_scores = _partner_sums(score, score, by_score, run_start, run_stop)
    loss, slope, partners = 0.0, np.empty(patients), np.empty(patients)
    for i in range(patients):
        partners[i] = longer[i] + sooner[i]
        lead = longer[i] - sooner[i]
        slope[i] = partners[i] * score[i] - longer_scores[i] - sooner_scores[i] - lead
        loss += score[i] * (slope[i] - lead) + longer[i]
    return loss, slope, partners


@kernel
def solve_ranking(
    values: Floats, spreads: Floats, run_start: Ints, run_stop: Ints, penalty: float, tolerance: float, weights: Floats
) -> None:
    """Move ``weights`` to the least sum of squared shortfalls + penalty x sum of squared weights.

    ``values`` is features x patients. Each step is found by conjugate gradients, which ``spreads``, each
    feature's summed squared difference within pairs, preconditions.
    """
    features = len(weights)
    start, step = weights.copy(), np.zeros(features)
    left, scaled, direction, bent = np.empty(features), np.empty(features), np.empty(features), np.empty(features)
    least = np.inf
    for _ in range(MOST_NEWTON_STEPS):
        score = _scores(values, weights)
        by_score = np.argsort(score)
        loss, slope, partners = _loss(score, by_score, run_start, run_stop)
        loss += penalty * _dot(weights, weights)
        if loss > least * (1 + 1e-12):  # the step overshot
            for j in range(features):
                weights[j] = (weights[j] + start[j]) / 2
            continue
        least = loss
        for j in range(features):
            start[j], step[j] = weights[j], 0.0
            left[j] = -_dot(values[j], slope) - penalty * weights[j]
            direction[j] = scaled[j] = left[j] / (spreads[j] + penalty)
        remaining = at_first = _dot(left, scaled)
        if at_first <= tolerance**2 * penalty * _dot(weights, weights):
            return
        for _ in range(MOST_GRADIENT_STEPS):
            change = _scores(values, direction)
            longer, sooner = _partner_sums(change, score, by_score, run_start, run_stop)
            for i in range(len(change)):
                change[i] = partners[i] * change[i] - longer[i] - sooner[i]
            for j in range(features):
                bent[j] = _dot(values[j], change) + penalty * direction[j]
            length = remaining / _dot(direction, bent)
            for j in range(features):
                step[j] += length * direction[j]
                left[j] -= length * bent[j]
                scaled[j] = left[j] / (spreads[j] + penalty)
            before, remaining = remaining, _dot(left, scaled)
            if remaining <= 1e-3 * at_first:
                break
            for j in range(features):
                direction[j] = scaled[j] + remaining / before * direction[j]
        for j in range(features):
            weights[j] += step[j]
