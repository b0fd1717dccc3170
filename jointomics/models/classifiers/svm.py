"""A support vector machine with the cosine kernel, C = 1 and balanced class weights.

Sequential minimal optimisation (Fan, Chen and Lin 2005). Each number of features, and each alpha,
starts from the solution for the one before.
"""

import numpy as np

from jointomics.arrays import Bools, Floats, Ints
from jointomics.models.classifiers.classifier import Mixable, cosines, running_inverse_norms
from jointomics.models.classifiers.training import Fold
from jointomics.parallel.compiled import kernel

TOLERANCE = 1e-3


class SupportVectors(Mixable):
    """The score is the decision value."""

    name = "svm"
    most_patients = 10_000

    def scores(self, fold: Fold, settings: Ints) -> Floats:
        low, high = _bounds(fold.poor)
        dual, gram = np.zeros(len(low)), np.zeros((len(low), len(low)))
        summed = np.zeros(len(low), np.int64)
        train_scale, held_scale = running_inverse_norms(fold.train), running_inverse_norms(fold.held)
        scores = np.empty((len(settings), fold.held.shape[1]))
        for number, size in enumerate(settings):
            values, scale = fold.train[:size], train_scale[size - 1]
            residual = np.where(fold.poor, 1.0, -1.0) - values @ (dual * scale) @ values * scale
            offset = _solve(gram, summed, values, scale, (scale > 0) * 1.0, low, high, dual, residual)
            scores[number] = values @ (dual * scale) @ fold.held[:size] * held_scale[size - 1] + offset
        return scores

    def mixed(self, expression: Fold, clinical: Fold, alphas: Floats) -> Floats:
        low, high = _bounds(expression.poor)
        dual, ones, summed = np.zeros(len(low)), np.ones(len(low)), np.zeros(len(low), np.int64)
        genes, chart = (cosines(fold.train, fold.train) for fold in (expression, clinical))
        held_genes, held_chart = (cosines(fold.held, fold.train) for fold in (expression, clinical))
        genes -= chart
        scores, gram = np.empty((len(alphas), len(held_genes))), np.empty(chart.shape)
        for number, alpha in enumerate(alphas):
            np.add(np.multiply(genes, alpha, out=gram), chart, out=gram)
            residual = np.where(expression.poor, 1.0, -1.0) - gram @ dual
            offset = _solve(gram, summed, gram[:0], ones, gram.diagonal().copy(), low, high, dual, residual)
            scores[number] = alpha * (held_genes @ dual) + (1 - alpha) * (held_chart @ dual) + offset
        return scores


def _bounds(poor: Bools) -> tuple[Floats, Floats]:
    """Of the signed dual coefficients, which are positive for poor outcomes."""
    return np.where(poor, 0.0, -0.5 / (1 - poor.mean())), np.where(poor, 0.5 / poor.mean(), 0.0)


@kernel
def _row(gram: Floats, summed: Ints, values: Floats, patient: int) -> Floats:
    """A row of ``gram`` holds the products of the first ``summed`` features, and catches up only when needed."""
    row: Floats = gram[patient]
    for feature in range(summed[patient], len(values)):
        own = values[feature, patient]
        for other in range(len(row)):
            row[other] += own * values[feature, other]
    summed[patient] = len(values)
    return row


@kernel
def _solve(
    gram: Floats, summed: Ints, values: Floats, scale: Floats, diagonal: Floats,
    low: Floats, high: Floats, dual: Floats, residual: Floats,
) -> float:  # fmt: skip
    """Improve ``dual`` in place, and return the intercept.

    The kernel of two patients is their entry of ``gram`` times both their ``scale``. ``residual`` is the
    label, +1 or -1, minus kernel times ``dual``.
    """
    patients, gains = len(dual), np.empty(len(dual))
    while True:
        up, top, bottom = 0, -np.inf, np.inf
        for patient in range(patients):
            rising = residual[patient] if dual[patient] < high[patient] else -np.inf
            falling = residual[patient] if dual[patient] > low[patient] else np.inf
            if rising > top:
                up, top = patient, rising
            bottom = falling if falling < bottom else bottom
        if not top - bottom >= TOLERANCE:
            break
        first, first_scale, first_diagonal = _row(gram, summed, values, up), scale[up], diagonal[up]
        for patient in range(patients):
            curvature = first_diagonal + diagonal[patient] - 2 * first[patient] * first_scale * scale[patient]
            gap = top - residual[patient]
            gains[patient] = gap * gap / max(curvature, 1e-12) * ((gap > 0) & (dual[patient] > low[patient]))
        down, most = 0, 0.0
        for patient in range(patients):
            if gains[patient] > most:
                down, most = patient, gains[patient]
        second, second_scale = _row(gram, summed, values, down), scale[down]
        rise, fall = high[up] - dual[up], dual[down] - low[down]
        step = min(most / (top - residual[down]), rise, fall)
        dual[up] = high[up] if step == rise else dual[up] + step
        dual[down] = low[down] if step == fall else dual[down] - step
        for patient in range(patients):
            residual[patient] -= step * scale[patient] * (first[patient] * first_scale - second[patient] * second_scale)
    free = (low < dual) & (dual < high)
    return float(residual[free].mean() if free.any() else (top + bottom) / 2)
