"""What the built-in learners share: a fixed order of patients, folds, and two measures of held-out fit."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from jointomics.arrays import Bools, Floats, Ints
from jointomics.errors import NotEstimable
from jointomics.learners.base import TrainingSet
from jointomics.learners.offset.genes import Genes
from jointomics.learners.offset.problem import Problem
from jointomics.parallel.seeds import Seed
from jointomics.study.outcome import Outcome
from jointomics.survival.follow_up import FollowUp

FOLDS = 5
TIE_BREAKING_GENES = 3


def in_fixed_order(training: TrainingSet) -> TrainingSet:
    """Patients and cohorts in an order that their data decide, so that the order given changes no random draw."""
    if training.outcome.events < 2:
        raise NotEstimable("too few training events to fit a learner")
    time, event = training.outcome.time, training.outcome.event
    leading_genes = training.x[:, :TIE_BREAKING_GENES]
    by_time = np.lexsort((*leading_genes.T, event, time))
    cohorts = [by_time[training.strata[by_time] == stratum] for stratum in np.unique(training.strata)]
    cohorts.sort(key=lambda rows: (len(rows), event[rows].sum(), *leading_genes[rows[0]], time[rows].sum()))
    order = np.concatenate(cohorts)
    strata = np.repeat(np.arange(len(cohorts)), [len(rows) for rows in cohorts])
    return replace(training, x=training.x[order], outcome=training.outcome[order], strata=strata)


def cox_problem(training: TrainingSet) -> Problem:
    """The patients in their fixed order, with genes centred within cohorts and scaled, and no offset."""
    training = in_fixed_order(training)
    values = np.ascontiguousarray(training.x.T, np.float64)
    genes = Genes(values.__getitem__, len(values), training.strata)
    return Problem(genes, training.outcome, np.zeros(genes.patients))


def training_folds(problem: Problem, seed: Seed) -> Bools:
    """Folds x patients: whom each fold trains on. All learners of a split tune on the same folds."""
    return problem.deal_folds(FOLDS, seed.child("tuning folds").generator())


def likeliest_setting(problem: Problem, seed: Seed, predictors_from: Callable[[Bools], Floats]) -> int:
    """The position of the setting with the best cross-validated partial likelihood.

    ``predictors_from`` learns from the patients marked, and returns settings x all patients.
    """
    total = np.zeros(1)
    for trains in training_folds(problem, seed):
        predictors = predictors_from(trains)
        total = total + problem.held_out_logliks(predictors, np.tile(trains, (len(predictors), 1)))
    return int(np.argmax(total))


class PairsWithinCohorts:
    """Harrell's pairs of patients, formed within each cohort."""

    def __init__(self, outcome: Outcome, strata: Ints) -> None:
        self._rows = [np.flatnonzero(strata == stratum) for stratum in np.unique(strata)]
        cause_specific = Outcome(outcome.time, outcome.event)
        self._follow_ups = [FollowUp(cause_specific[rows]) for rows in self._rows]

    def count(self, risk: Floats) -> Floats:
        """The numbers of concordant and of comparable pairs."""
        pairs = np.zeros(2)
        for rows, follow_up in zip(self._rows, self._follow_ups, strict=True):
            pairs += follow_up.harrell_pairs(risk[rows])[:, 0]
        return pairs

    def concordance(self, risk: Floats) -> float:
        """Harrell's C, or one half where no pair is comparable."""
        concordant, comparable = self.count(risk)
        return float(concordant / comparable) if comparable else 0.5
