"""The multi-kernel model of one layer as a learner. Its kernel is linear, so its posterior mean is a weighted sum."""

import numpy as np
import pandas as pd

from jointomics.arrays import Floats
from jointomics.errors import NotEstimable
from jointomics.learners.base import Learner, LinearScore, Scorer, TrainingSet
from jointomics.learners.offset.problem import Problem
from jointomics.learners.tuning import cox_problem
from jointomics.parallel.seeds import Seed
from jointomics.study.matrix import Matrix
from jointomics.study.view import Part, View

CHAINS = 1
"""A score needs only the posterior mean, which settles long before the shares of variance do."""


class MultiKernelLearner(Learner):
    name = "multikernel"
    help = "the Bayesian model of the variance command"
    sentence = "a Bayesian model of censored log time with a random effect of expression"
    colour = "#17BECF"

    def fit(self, training: TrainingSet, seed: Seed) -> Scorer:
        # The sampler's modules are many, and most runs need none of them.
        from jointomics.corrections.centre import Centre
        from jointomics.learners.multikernel.fitted import fit_alone
        from jointomics.learners.multikernel.omics import Layers, Omics
        from jointomics.learners.multikernel.sampling import MOST_SWEEPS, Sampling
        from jointomics.learners.multikernel.terms import EXPRESSION, parse_model
        from jointomics.parallel.executor import Executor

        problem = cox_problem(training)
        if not np.isfinite(problem.genes.spread).any():
            raise NotEstimable("no gene varies among the training patients")
        values = problem.genes.rows(slice(None))
        train, model = _as_view(values, problem), parse_model(EXPRESSION, [EXPRESSION])
        sampling = Sampling.of("shares", CHAINS, MOST_SWEEPS)
        omics = Omics(train, [model], Layers(Centre()))
        posterior = fit_alone(omics, train, model, sampling, sampling.for_scores(), seed, Executor()).posterior

        # The effect on log time is a mixture of the kernel's eigenvectors, each of which is a weighted sum of genes.
        loadings = values @ posterior.bases[0].vectors.T
        longer_life = loadings @ (posterior.mean(1) / (loadings**2).sum(axis=0))
        return LinearScore(-longer_life / problem.genes.spread)


def _as_view(values: Floats, problem: Problem) -> View:
    """Genes x patients as one part for each cohort. The patients already stand by cohort."""
    genes, parts = pd.RangeIndex(len(values)), []
    for stratum in np.unique(problem.genes.strata):
        rows = np.flatnonzero(problem.genes.strata == stratum)
        matrix = Matrix(values.take(rows, axis=1), genes, pd.Index(rows))
        clinical = pd.DataFrame(index=matrix.samples)
        places = np.arange(len(rows))
        parts.append(Part(str(stratum), matrix, places, np.arange(len(genes)), problem.outcome[rows], clinical, {}))
    return View(tuple(parts), genes)
