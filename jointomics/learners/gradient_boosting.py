"""Gradient-boosted regression trees on the Cox likelihood (Ridgeway 1999)."""

import numpy as np

from jointomics.learners._gradient_kernel import NODES, add_trees
from jointomics.learners._tree_kernels import LEAF
from jointomics.learners.base import Learner, Scorer, TrainingSet
from jointomics.learners.trees import Bins, TreeScore
from jointomics.learners.tuning import cox_problem, in_fixed_order, training_folds
from jointomics.parallel.seeds import Seed

BINS = 32
LEARNING_RATE = 0.05
BAG_SHARE = 0.5
LEAST_LEAF = 10
MOST_TREES = 1000
PATIENCE = 40
"""Tuning ends once this many trees have brought no better held-out likelihood."""


class GradientBoostingLearner(Learner):
    name = "gradient-boosting"
    help = "boosted trees"
    sentence = "gradient-boosted Cox trees of depth 2, whose number was cross-validated"
    colour = "#A6A000"

    def fit(self, training: TrainingSet, seed: Seed) -> Scorer:
        return boost_trees(training, seed)


def boost_trees(training: TrainingSet, seed: Seed, most_trees: int = MOST_TREES, patience: int = PATIENCE) -> TreeScore:
    """As many trees as give the best cross-validated likelihood. That may be none."""
    training = in_fixed_order(training)
    problem, bins = cox_problem(training), Bins(training.x, BINS)
    patients = len(training.x)
    # Row 0 is the fit on everyone, and the others are the folds.
    trains = np.vstack([np.ones(patients, np.bool_), training_folds(problem, seed)])
    predictors = np.zeros(trains.shape)
    least_leaf = int(np.clip(patients // 10, 3, LEAST_LEAF))  # lets a small study's half-samples still be split
    generator = seed.child("bags").generator()
    nodes, values = np.zeros((most_trees, NODES, 3), np.int64), np.zeros((most_trees, NODES))

    best, best_loglik = 0, problem.held_out_logliks(predictors[1:], trains[1:]).sum()
    for tree in range(most_trees):
        in_bag = trains & (generator.random(trains.shape) < BAG_SHARE)
        residuals = problem.likelihoods(predictors, in_bag.astype(np.float64))[1]
        nodes[tree], values[tree] = add_trees(
            bins.codes, BINS, in_bag, residuals, problem.outcome.event, least_leaf, LEARNING_RATE, predictors
        )
        loglik = problem.held_out_logliks(predictors[1:], trains[1:]).sum()
        if loglik > best_loglik:
            best, best_loglik = tree + 1, loglik
        if tree + 1 >= best + patience:
            break

    roots = NODES * np.arange(best)
    nodes[:best, :, 2] += roots[:, None] * (nodes[:best, :, 0] != LEAF)
    return bins.trees(nodes[:best].reshape(-1, 3), values[:best].flatten(), roots)
