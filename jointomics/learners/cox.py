"""The plain Cox model of all genes, without a penalty."""

import numpy as np

from jointomics.errors import NotEstimable, count
from jointomics.learners.base import Learner, LinearScore, Scorer, TrainingSet
from jointomics.learners.tuning import cox_problem
from jointomics.parallel.seeds import Seed
from jointomics.survival.cox_model import fit_cox


class CoxLearner(Learner):
    name = "cox"
    help = "a Cox model without a penalty"
    sentence = "an unpenalised Cox model"
    colour = "#555555"

    def fit(self, training: TrainingSet, seed: Seed) -> Scorer:
        problem = cox_problem(training)
        genes, events = problem.genes, problem.outcome.events
        varying = int(np.isfinite(genes.spread).sum())
        if varying >= events:
            raise NotEstimable(
                f"{count(events, 'event')} are too few for a plain Cox model of {count(varying, 'gene')}"
            )
        fit = fit_cox(genes.rows(slice(None)).T, problem.outcome, strata=genes.strata)
        if fit.infinite.any():
            raise NotEstimable("the plain Cox model has no finite estimate, as its genes order the events perfectly")
        return LinearScore(fit.coef / genes.spread)
