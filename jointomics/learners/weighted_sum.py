"""The classic signature: each gene weighted by its own association with survival."""

from jointomics.learners.base import Learner, LinearScore, Scorer, TrainingSet
from jointomics.parallel.seeds import Seed


class WeightedSum(Learner):
    name = "signature"
    help = "a weighted sum"
    sentence = "a weighted sum"
    colour = "#332288"

    def fit(self, training: TrainingSet, seed: Seed) -> Scorer:
        return LinearScore(training.screen_weights)
