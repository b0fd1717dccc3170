"""Cox ridge regression: every gene stays, and all are shrunk."""

from jointomics.learners.base import Learner, LinearScore, Scorer, TrainingSet
from jointomics.learners.lasso import penalised_weights
from jointomics.parallel.seeds import Seed


class RidgeLearner(Learner):
    name = "ridge"
    help = "a Cox model that shrinks all genes"
    sentence = "Cox ridge regression with a cross-validated penalty"
    colour = "#0072B2"

    def fit(self, training: TrainingSet, seed: Seed) -> Scorer:
        return LinearScore(penalised_weights(training, seed, l1_ratio=0.0))
