"""Componentwise Cox boosting, as a learner and as a selector."""

import numpy as np

from jointomics.arrays import Floats, Ints
from jointomics.errors import NotEstimable
from jointomics.learners.base import Learner, LinearScore, Scorer, Selector, TrainingSet
from jointomics.learners.offset.boosting import Boosting
from jointomics.learners.tuning import cox_problem, training_folds
from jointomics.parallel.seeds import Seed

LEARNING_RATE = 0.3
"""Three times mboost's, which reaches much the same model in a third of the steps."""
LEAST_STEPS = 30


def _boosted_weights(training: TrainingSet, seed: Seed) -> Floats:
    problem = cox_problem(training)
    folds = training_folds(problem, seed).astype(np.int64)
    tuned = Boosting(LEARNING_RATE, least_steps=LEAST_STEPS).tune(problem, folds)
    return tuned.selection.dense(problem.genes.count)


class BoostingLearner(Learner):
    name = "boosting"
    help = "a Cox model built up one gene at a time"
    sentence = "componentwise Cox boosting with a cross-validated number of steps"
    colour = "#CC79A7"

    def fit(self, training: TrainingSet, seed: Seed) -> Scorer:
        return LinearScore(_boosted_weights(training, seed))


class BoostingSelector(Selector):
    name = "boosting"
    help = "the genes that Cox boosting uses"
    sentence = BoostingLearner.sentence
    colour = BoostingLearner.colour

    def select(self, training: TrainingSet, seed: Seed) -> Ints:
        kept = np.flatnonzero(_boosted_weights(training, seed))
        if not len(kept):
            raise NotEstimable("boosting selected no gene")
        return kept
