"""Van 't Veer's classifier: Pearson's correlation with the mean profile of the good outcomes."""

import numpy as np

from jointomics.analyses.classify.classifiers.classifier import Filtered
from jointomics.analyses.classify.classifiers.features import EXPRESSION
from jointomics.analyses.classify.classifiers.training import RankedFold
from jointomics.arrays import Floats, Ints
from jointomics.corrections.scaled import inverse_root

FEWEST_FEATURES = 3


class Correlation(Filtered):
    """The score is a cut minus the correlation. The cut is midway between the two classes' mean correlations."""

    name = "correlation"
    help = "van 't Veer's"
    sentence = "the correlation with the good outcomes' mean profile"
    usual = (EXPRESSION,)

    def settings(self, features: int, data_type: str) -> Ints:
        return np.arange(min(FEWEST_FEATURES, features), features + 1)

    def scores(self, fold: RankedFold, settings: Ints) -> Floats:
        profile = fold.train.compress(~fold.poor, 1).mean(axis=1, keepdims=True)
        trained = _running_correlations(fold.train, profile)
        cut = (trained[:, fold.poor].mean(axis=1) + trained[:, ~fold.poor].mean(axis=1)) / 2
        return np.asarray((cut[:, None] - _running_correlations(fold.held, profile))[settings - 1])


def _running_correlations(values: Floats, profile: Floats) -> Floats:
    """The correlation of each column's first 1, 2, ... entries with those of the profile."""
    sizes = np.arange(1, len(values) + 1)[:, None]

    def products(first: Floats, second: Floats) -> Floats:
        return np.asarray((first * second).cumsum(axis=0) - first.cumsum(axis=0) * second.cumsum(axis=0) / sizes)

    squares = np.maximum(products(values, values) * products(profile, profile), 0.0)
    return products(values, profile) * inverse_root(squares)
