"""The Cox elastic net: like the lasso, but correlated genes tend to be kept together."""

from jointomics.learners.base import Learner, LinearScore, Scorer, TrainingSet
from jointomics.learners.lasso import penalised_weights
from jointomics.parallel.seeds import Seed


class ElasticNetLearner(Learner):
    name = "elastic-net"
    help = "half lasso and half ridge"
    sentence = "a Cox elastic net, half lasso and half ridge, with a cross-validated penalty"
    colour = "#E69F00"

    def fit(self, training: TrainingSet, seed: Seed) -> Scorer:
        return LinearScore(penalised_weights(training, seed, l1_ratio=0.5))
