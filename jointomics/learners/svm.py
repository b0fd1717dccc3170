"""The linear ranking support vector machine for survival (Pölsterl, Navab and Katouzian 2015)."""

from collections.abc import Sequence

import numpy as np

from jointomics.arrays import Floats, Ints
from jointomics.learners._svm_kernel import solve_ranking
from jointomics.learners.base import Learner, LinearScore, Scorer, TrainingSet
from jointomics.learners.components import principal_axes
from jointomics.learners.tuning import PairsWithinCohorts, cox_problem, training_folds
from jointomics.parallel.seeds import Seed
from jointomics.study.outcome import Outcome
from jointomics.survival.risk_sets import risk_sets

PENALTIES = (100.0, 20.0, 4.0, 0.8, 0.16, 0.032)
"""On the squared weights of standardised genes, against the mean loss of a pair."""
TOLERANCE = 1e-3


class SvmLearner(Learner):
    name = "svm"
    help = "a support vector machine that ranks patients"
    sentence = "a linear survival support vector machine with a cross-validated penalty"
    colour = "#7B3294"

    def fit(self, training: TrainingSet, seed: Seed) -> Scorer:
        problem = cox_problem(training)
        values, outcome, strata = problem.genes.rows(slice(None)), problem.outcome, problem.genes.strata
        # A rotation leaves the penalty as it is, and there are never more components than patients.
        axes = principal_axes(values)
        components = axes @ values
        concordant = np.zeros(len(PENALTIES))
        for trains in training_folds(problem, seed):
            path = ranking_weights(components[:, trains], outcome[trains], strata[trains], PENALTIES)
            held_out = PairsWithinCohorts(outcome[~trains], strata[~trains])
            concordant += [held_out.count(risk)[0] for risk in path @ components[:, ~trains]]
        best = int(np.argmax(concordant))
        weights = ranking_weights(components, outcome, strata, PENALTIES[: best + 1])[-1]
        return LinearScore(weights @ axes / problem.genes.spread)


def ranking_weights(
    values: Floats, outcome: Outcome, strata: Ints, penalties: Sequence[float], tolerance: float = TOLERANCE
) -> Floats:
    """Penalties x features, from features x patients. Each fit starts from the one before.

    In a pair of one cohort, the patient with the earlier event should score higher by 1. The weights minimise the
    mean squared shortfall of the pairs, plus the penalty times the sum of squared weights.
    """
    sets = risk_sets(outcome, strata)
    path = np.zeros((len(penalties), len(values)))
    if not len(sets.steps):
        return path
    # Patients stand by falling time, so those who outlived an event are a run: from its cohort's start to its ties.
    start, first_event, stop, opens = sets.steps.T
    step = np.repeat(np.arange(len(start)), stop - start)
    run_start = np.maximum.accumulate(start * opens)[step]
    run_stop = np.where(outcome.event[sets.order], first_event[step], run_start)
    pairs = int((run_stop - run_start).sum())
    if not pairs:
        return path
    ordered, weights = np.ascontiguousarray(values[:, sets.order]), np.zeros(len(values))
    spreads = 2 * pairs * ordered.var(axis=1)
    for row, penalty in enumerate(penalties):
        solve_ranking(ordered, spreads, run_start, run_stop, penalty * pairs, tolerance, weights)
        path[row] = weights
    return path
