"""Bayes' rule with independent features and equal priors."""

import numpy as np

from jointomics.analyses.classify.classifiers.classifier import Mixable
from jointomics.analyses.classify.classifiers.training import RankedFold
from jointomics.arrays import Bools, Floats, Ints

ADDED_VARIANCE = 1e-9


class Bayes(Mixable):
    """The score is the log odds of poor outcome; when mixed, its posterior probability minus a half."""

    name = "bayes"
    help = "naive Bayes"
    sentence = "Bayes' rule with independent features"

    def scores(self, fold: RankedFold, settings: Ints) -> Floats:
        poor = fold.train.compress(fold.poor, axis=1)
        good = fold.train.compress(~fold.poor, axis=1)
        in_poor = in_good = None
        if fold.measured is not None:
            in_poor, in_good = fold.measured.compress(fold.poor, axis=1), fold.measured.compress(~fold.poor, axis=1)
        evidence = _log_density(poor, in_poor, fold.held) - _log_density(good, in_good, fold.held)
        for row in np.flatnonzero(fold.discrete):
            levels = np.unique(fold.train[row])
            log_odds = _log_frequency(poor[row], levels) - _log_frequency(good[row], levels)
            evidence[row] = (fold.held[row, :, None] == levels) @ log_odds
        # Independent features add their evidence, so one running sum gives every number of features.
        return np.asarray(np.cumsum(evidence, axis=0)[settings - 1])

    def mixed(self, expression: RankedFold, clinical: RankedFold, alphas: Floats) -> Floats:
        # tanh(x / 2) / 2 turns log odds into the probability minus a half.
        genes = np.tanh(self.whole(expression) / 2) / 2
        chart = np.tanh(self.whole(clinical) / 2) / 2
        return np.asarray(np.outer(alphas, genes) + np.outer(1 - alphas, chart))


def _log_density(train: Floats, measured: Bools | None, held: Floats) -> Floats:
    """The normal density of each feature, learned from the patients who have it."""
    where = np.True_ if measured is None else measured
    mean = train.mean(axis=1, keepdims=True, where=where)
    variance = train.var(axis=1, keepdims=True, where=where) + ADDED_VARIANCE
    return np.asarray(-((held - mean) ** 2 / variance + np.log(variance)) / 2)


def _log_frequency(values: Floats, levels: Floats) -> Floats:
    """With one more patient at every level, so that none is impossible."""
    return np.asarray(np.log(((values[:, None] == levels).sum(axis=0) + 1) / (len(values) + len(levels))))
