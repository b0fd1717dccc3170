"""Logistic regression with the ridge penalty that is scikit-learn's default, which keeps it finite."""

import numpy as np
from scipy.special import expit

from jointomics.analyses.classify.classifiers.classifier import Filtered, few_sizes
from jointomics.analyses.classify.classifiers.features import CLINICAL
from jointomics.analyses.classify.classifiers.training import RankedFold
from jointomics.arrays import Bools, Floats, Ints


class Logistic(Filtered):
    """The score is the log odds minus those of the training patients. Clinical features are all used."""

    name = "logistic"
    help = "ridge regression"
    sentence = "ridge logistic regression"
    usual = (CLINICAL,)

    def settings(self, features: int, data_type: str) -> Ints:
        return np.array([features]) if data_type == CLINICAL else few_sizes(features)

    def scores(self, fold: RankedFold, settings: Ints) -> Floats:
        design = np.vstack([np.ones(len(fold.poor)), fold.train])
        prior = np.log(fold.poor.sum() / (~fold.poor).sum())
        coef, scores = np.append(prior, np.zeros(len(fold.train))), []
        for size in settings:  # each size starts from the coefficients of the one before
            coef[: size + 1] = _newton(design[: size + 1], fold.poor, coef[: size + 1])
            scores.append((coef[1 : size + 1, None] * fold.held[:size]).sum(axis=0) + coef[0] - prior)
        return np.array(scores)


def _newton(design: Floats, poor: Bools, coef: Floats) -> Floats:
    """Minimises minus the log likelihood plus half the squared coefficients, the first excepted."""
    penalised = np.minimum(np.arange(len(coef)), 1.0)
    ridge, wrong_way = np.diag(penalised), np.where(poor, -1.0, 1.0)

    def loss(at: Floats) -> float:
        return float(np.logaddexp(0.0, at @ design * wrong_way).sum() + at[1:] @ at[1:] / 2)

    current = loss(coef)
    while True:
        chance = expit(coef @ design)
        gradient = design @ (chance - poor) + penalised * coef
        step = np.linalg.solve(design * (chance * (1 - chance)) @ design.T + ridge, gradient)
        if not gradient @ step > 1e-6:
            return np.asarray(coef - step)
        after_step = loss(coef - step)
        while after_step > current:
            step /= 2
            after_step = loss(coef - step)
        coef, current = coef - step, after_step
