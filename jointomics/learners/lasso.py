"""The Cox lasso, as a learner and as a selector."""

import numpy as np

from jointomics.arrays import Floats, Ints
from jointomics.errors import NotEstimable
from jointomics.learners.base import Learner, LinearScore, Scorer, Selector, TrainingSet
from jointomics.learners.offset.lasso import Lasso
from jointomics.learners.tuning import cox_problem, training_folds
from jointomics.parallel.seeds import Seed

PENALTIES = 34
"""Every third of glmnet's. A learner is refitted hundreds of times, and its deviance is flat near the best penalty."""
PATIENCE = 4
TOLERANCE = 0.01


def penalised_weights(training: TrainingSet, seed: Seed, l1_ratio: float) -> Floats:
    """Each gene's coefficient at the penalty with the least cross-validated deviance. All may be 0."""
    problem = cox_problem(training)
    settings = Lasso(l1_ratio, tolerance=TOLERANCE, penalties=PENALTIES, patience=PATIENCE)
    return settings.tune(problem, training_folds(problem, seed)).selection.dense(problem.genes.count)


class LassoLearner(Learner):
    name = "lasso"
    help = "a Cox model that keeps few genes"
    sentence = "a Cox lasso with a cross-validated penalty"
    colour = "#D55E00"

    def fit(self, training: TrainingSet, seed: Seed) -> Scorer:
        return LinearScore(penalised_weights(training, seed, l1_ratio=1.0))


class LassoSelector(Selector):
    name = "lasso"
    help = "the genes that a Cox lasso keeps"
    sentence = "a Cox lasso with a cross-validated penalty"
    colour = LassoLearner.colour

    def select(self, training: TrainingSet, seed: Seed) -> Ints:
        kept = np.flatnonzero(penalised_weights(training, seed, l1_ratio=1.0))
        if not len(kept):
            raise NotEstimable("the lasso selected no gene")
        return kept
