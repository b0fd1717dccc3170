"""Partial least squares for the Cox model, on deviance residuals (Bastien 2008)."""

import numpy as np
from scipy.special import xlogy

from jointomics.arrays import Bools, Floats
from jointomics.learners.base import Learner, LinearScore, Scorer, TrainingSet
from jointomics.learners.offset.problem import Problem
from jointomics.learners.tuning import cox_problem, likeliest_setting
from jointomics.parallel.seeds import Seed
from jointomics.survival._cox_kernels import fit_each
from jointomics.survival.risk_sets import risk_sets

MOST_COMPONENTS = 4
EXHAUSTED = 1e-8
"""Once the genes' covariance with the residuals has fallen to this share, what is left of it is rounding."""


class PlsLearner(Learner):
    name = "pls"
    help = "partial least squares"
    sentence = "a Cox model of partial least squares components, whose number was cross-validated"
    colour = "#8C6D31"

    def fit(self, training: TrainingSet, seed: Seed) -> Scorer:
        problem = cox_problem(training)
        values = problem.genes.rows(slice(None))
        best = likeliest_setting(problem, seed, lambda trains: pls_weights(problem, values, trains) @ values)
        everyone = np.ones(problem.genes.patients, np.bool_)
        return LinearScore(pls_weights(problem, values, everyone)[best] / problem.genes.spread)


def pls_weights(problem: Problem, values: Floats, trains: Bools) -> Floats:
    """The genes' weights in a Cox model of the first component, of the first two, and so on: one row each.

    ``values`` is standardised genes x patients, and ``trains`` marks the patients to learn from.
    """
    outcome, strata = problem.outcome[trains], problem.genes.strata[trains]
    martingale = problem.likelihoods(problem.offset[None], trains[None].astype(np.float64))[1][0, trains]
    squared = -2 * (martingale + xlogy(outcome.event, outcome.event - martingale))
    deviance = np.sign(martingale) * np.sqrt(np.maximum(squared, 0))

    centred = values[:, trains] - values[:, trains].mean(axis=1, keepdims=True)
    axes = _pls_axes(centred, deviance)
    axes *= np.sqrt(len(outcome))  # gives each component the variance 1
    sets = risk_sets(outcome, strata)
    components = (axes @ centred).take(sets.order, axis=1)
    weights, coef = np.zeros((MOST_COMPONENTS, len(values))), np.empty(0)
    for last in range(len(axes)):
        coef = fit_each(components[last : last + 1], components[:last], coef, sets.steps)[0][0]
        if np.isnan(coef).any():
            break
        # The later rows too, in case no further component can be fitted.
        weights[last:] = coef @ axes[: last + 1]
    return weights


def _pls_axes(centred: Floats, response: Floats) -> Floats:
    """Components x genes. Each follows the genes' covariance with what the earlier ones leave of the response."""
    axes = np.empty((0, len(centred)))
    first_length = np.linalg.norm(centred @ response)
    for _ in range(MOST_COMPONENTS):
        axis = centred @ response
        if np.linalg.norm(axis) <= EXHAUSTED * first_length:
            break
        axis -= ((axes @ centred) @ (axis @ centred)) @ axes  # makes the components uncorrelated
        axis /= np.linalg.norm(axis @ centred)
        component = axis @ centred
        response = response - (response @ component) * component
        axes = np.vstack([axes, axis])
    return axes
