"""Supervised principal components (Bair and Tibshirani 2004): the first component of the most prognostic genes."""

from collections.abc import Sequence

import numpy as np

from jointomics.arrays import Bools, Floats, Ints
from jointomics.learners.base import Learner, LinearScore, Scorer, TrainingSet
from jointomics.learners.components import first_axis
from jointomics.learners.tuning import cox_problem, likeliest_setting
from jointomics.parallel.seeds import Seed
from jointomics.study.outcome import Outcome
from jointomics.survival.screen import screen_genes

SIZES = 8
FEWEST_GENES = 2


class SuperPcLearner(Learner):
    name = "superpc"
    help = "supervised principal components"
    sentence = "the first principal component of the most prognostic genes, whose number was cross-validated"
    colour = "#56B4E9"

    def fit(self, training: TrainingSet, seed: Seed) -> Scorer:
        problem = cox_problem(training)
        values, outcome, strata = problem.genes.rows(slice(None)), problem.outcome, problem.genes.strata
        spaced = np.geomspace(min(FEWEST_GENES, len(values)), len(values), SIZES)
        sizes = sorted({round(size) for size in spaced})

        def predictors_from(trains: Bools) -> Floats:
            return component_weights(values[:, trains], outcome[trains], strata[trains], sizes) @ values

        size = sizes[likeliest_setting(problem, seed, predictors_from)]
        return LinearScore(component_weights(values, outcome, strata, [size])[0] / problem.genes.spread)


def component_weights(values: Floats, outcome: Outcome, strata: Ints, sizes: Sequence[int]) -> Floats:
    """Sizes x genes: the first component of that many of the best genes, times its Cox coefficient.

    ``values`` is standardised genes x patients. Genes are ranked by their own likelihood ratio.
    """
    screen = screen_genes(values.__getitem__, len(values), outcome, strata=strata)
    ranking = np.argsort(-np.nan_to_num(screen.lr), kind="stable")
    axes = np.zeros((len(sizes), len(values)))
    for row, size in enumerate(sizes):
        axes[row, ranking[:size]] = first_axis(values[ranking[:size]])
    components = axes @ values
    slopes = screen_genes(components.__getitem__, len(components), outcome, strata=strata).coef
    return np.asarray(axes * np.nan_to_num(slopes)[:, None])
