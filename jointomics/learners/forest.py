"""The random survival forest, as a learner and as a selector."""

import numpy as np

from jointomics.arrays import Ints
from jointomics.errors import NotEstimable
from jointomics.learners.base import Learner, Scorer, Selector, TrainingSet
from jointomics.learners.survival_trees import ForestGrower, GrownForest
from jointomics.learners.tuning import in_fixed_order
from jointomics.parallel.seeds import Seed

TREES = 500
TRIAL_TREES = 100
LEAF_SIZES = (5, 15, 30)


def _tuned_forest(training: TrainingSet, seed: Seed) -> GrownForest:
    """Small trial forests choose the least size of a leaf, by their out-of-bag C."""
    training = in_fixed_order(training)
    grower = ForestGrower(training.x, training.outcome, training.strata)

    def trial_concordance(least_leaf: int) -> float:
        return grower.grow(TRIAL_TREES, least_leaf, seed.child("trial forest")).out_of_bag_concordance()

    # A leaf of more than a quarter of the patients leaves a tree little or nothing to split.
    sizes = [size for size in LEAF_SIZES if 4 * size <= len(training.x)]
    forest = grower.grow(TREES, max(sizes, key=trial_concordance, default=LEAF_SIZES[0]), seed.child("forest"))
    if len(forest.score.gene) == TREES:
        raise NotEstimable("the forest found no split of the training patients")
    return forest


class ForestLearner(Learner):
    name = "forest"
    help = "a random survival forest"
    sentence = f"a random survival forest of {TREES} log-rank trees, with the leaf size chosen out of bag"
    colour = "#009E73"

    def fit(self, training: TrainingSet, seed: Seed) -> Scorer:
        return _tuned_forest(training, seed).score


class ForestSelector(Selector):
    name = "forest"
    help = "the genes that matter to a random survival forest"
    sentence = "permutation importance in a random survival forest"
    colour = ForestLearner.colour

    def select(self, training: TrainingSet, seed: Seed) -> Ints:
        importance = _tuned_forest(training, seed).importances(seed)
        # Useless genes scatter around 0, so the negative importances show how far chance reaches.
        negative = importance[importance < 0]
        chance = np.sqrt(np.mean(negative**2)) if len(negative) else 0.0
        kept = np.flatnonzero(importance > 2 * chance)
        if not len(kept):
            raise NotEstimable("no gene was more important to the forest than by chance")
        return kept
