"""A support vector machine with the cosine kernel, C = 1 and balanced class weights.

Sequential minimal optimisation on the patients near the margin. Each number of features, and each
alpha, starts from the solution for the one before.
"""

import numpy as np

from jointomics.analyses.classify.classifiers.classifier import Mixable, running_inverse_norms, unit_columns
from jointomics.analyses.classify.classifiers.training import RankedFold
from jointomics.arrays import Bools, Floats, Ints
from jointomics.parallel.compiled import kernel

TOLERANCE = 1e-3
WORKING_SET = 64
"""Patients at a bound who are optimised at once, beside all those between the bounds."""


class SupportVectors(Mixable):
    """The score is the decision value."""

    name = "svm"
    help = "support vectors"
    sentence = "a support vector machine with the cosine kernel"

    def scores(self, fold: RankedFold, settings: Ints) -> Floats:
        machine = _Machine(fold.poor)
        train_scale, held_scale = running_inverse_norms(fold.train), running_inverse_norms(fold.held)
        scores = np.empty((len(settings), fold.held.shape[1]))
        for number, size in enumerate(settings):
            weights, offset = machine.fit(fold.train[:size], train_scale[size - 1])
            scores[number] = (weights[:, None] * fold.held[:size]).sum(axis=0) * held_scale[size - 1] + offset
        return scores

    def mixed(self, expression: RankedFold, clinical: RankedFold, alphas: Floats) -> Floats:
        """Mixing two cosine kernels is joining the unit vectors, each times the root of its share."""
        machine, folds = _Machine(expression.poor), (expression, clinical)
        train = np.vstack([unit_columns(fold.train) for fold in folds])
        held = np.vstack([unit_columns(fold.held) for fold in folds])
        scores = np.empty((len(alphas), held.shape[1]))
        for number, alpha in enumerate(alphas):
            roots = np.repeat(np.sqrt([alpha, 1 - alpha]), [len(fold.train) for fold in folds])
            weights, offset = machine.fit(train * roots[:, None], np.ones(train.shape[1]))
            scores[number] = ((weights * roots)[:, None] * held).sum(axis=0) + offset
        return scores


class _Machine:
    """Holds the signed dual coefficients, which are positive for poor outcomes, from one fit to the next."""

    def __init__(self, poor: Bools) -> None:
        self._labels = np.where(poor, 1.0, -1.0)
        self._dual = np.zeros(len(poor))
        # A coefficient is bounded by C times the weight of the patient's class.
        self._low = np.where(poor, 0.0, -0.5 / (1 - poor.mean()))
        self._high = np.where(poor, 0.5 / poor.mean(), 0.0)

    def fit(self, values: Floats, scale: Floats) -> tuple[Floats, float]:
        """The weights and intercept of the linear machine on the columns of ``values`` times ``scale``."""
        dual, low, high = self._dual, self._low, self._high
        while True:
            weights = values @ (dual * scale)
            residual = self._labels - weights @ values * scale
            offset, active = _working_set(residual, dual, low, high, WORKING_SET)
            if not len(active):
                return weights, offset
            columns = values.take(active, axis=1) * scale[active]
            dual[active] = _optimised(columns.T @ columns, residual[active], dual[active], low[active], high[active])


@kernel
def _extremes(residual: Floats, dual: Floats, low: Floats, high: Floats) -> tuple[int, int]:
    """Who most wants their coefficient to rise, and who to fall. At the optimum the first's residual is not larger."""
    up, down, top, bottom = 0, 0, -np.inf, np.inf
    for patient in range(len(dual)):
        rising = residual[patient] if dual[patient] < high[patient] else -np.inf
        falling = residual[patient] if dual[patient] > low[patient] else np.inf
        if rising > top:
            up, top = patient, rising
        if falling < bottom:
            down, bottom = patient, falling
    return up, down


@kernel
def _working_set(residual: Floats, dual: Floats, low: Floats, high: Floats, size: int) -> tuple[float, Ints]:
    """The intercept, and the patients to optimise next: nobody at the optimum."""
    up, down = _extremes(residual, dual, low, high)
    active = (low < dual) & (dual < high)
    offset = float(residual[active].mean() if active.any() else (residual[up] + residual[down]) / 2)
    if not residual[up] - residual[down] >= TOLERANCE:
        return offset, np.empty(0, np.int64)
    for at_bound, sign in ((dual == low, -1.0), (dual == high, 1.0)):
        patients = np.flatnonzero(at_bound)
        if len(patients) > size // 2:
            patients = patients[np.argsort(sign * residual[patients], kind="mergesort")[: size // 2]]
        active[patients] = True
    return offset, np.flatnonzero(active)


@kernel
def _optimised(gram: Floats, residual: Floats, dual: Floats, low: Floats, high: Floats) -> Floats:
    """Moves two coefficients at a time, chosen by the gain to second order. ``residual`` is label minus fit."""
    diagonal, gains = np.diag(gram).copy(), np.empty(len(dual))
    while True:
        up, down = _extremes(residual, dual, low, high)
        top = residual[up]
        if not top - residual[down] >= TOLERANCE / 2:
            return dual
        for patient in range(len(dual)):
            gap, curvature = top - residual[patient], diagonal[up] + diagonal[patient] - 2 * gram[up, patient]
            gains[patient] = gap * gap / max(curvature, 1e-12) * ((gap > 0) & (dual[patient] > low[patient]))
        most = 0.0
        for patient in range(len(dual)):
            if gains[patient] > most:
                down, most = patient, gains[patient]
        # A coefficient that reaches its bound is set to it exactly, since bounds are later tested by equality.
        rise, fall = high[up] - dual[up], dual[down] - low[down]
        step = min(most / (top - residual[down]), rise, fall)
        dual[up] = high[up] if step == rise else min(dual[up] + step, high[up])
        dual[down] = low[down] if step == fall else max(dual[down] - step, low[down])
        for patient in range(len(dual)):
            residual[patient] -= step * (gram[up, patient] - gram[down, patient])
