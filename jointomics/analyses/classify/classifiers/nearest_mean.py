"""The nearest class mean by cosine."""

import numpy as np

from jointomics.analyses.classify.classifiers.classifier import Mixable, running_inverse_norms
from jointomics.analyses.classify.classifiers.training import RankedFold
from jointomics.arrays import Floats, Ints


class NearestMean(Mixable):
    """The score is the cosine with the poor mean minus that with the good mean."""

    name = "nmc"
    help = "nearest mean"
    sentence = "the nearest mean by cosine"

    def scores(self, fold: RankedFold, settings: Ints) -> Floats:
        # A cosine ignores length, so a class's sum serves as its mean. Running sums give every number of features.
        sums = fold.train @ np.column_stack([fold.poor, ~fold.poor]).astype(np.float64)
        scale = running_inverse_norms(sums)
        poor = np.cumsum(fold.held * sums[:, [0]], axis=0) * scale[:, [0]]
        good = np.cumsum(fold.held * sums[:, [1]], axis=0) * scale[:, [1]]
        return np.asarray(((poor - good) * running_inverse_norms(fold.held))[settings - 1])

    def mixed(self, expression: RankedFold, clinical: RankedFold, alphas: Floats) -> Floats:
        return np.asarray(np.outer(alphas, self.whole(expression)) + np.outer(1 - alphas, self.whole(clinical)))
