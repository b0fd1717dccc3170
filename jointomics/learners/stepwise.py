"""Stepwise Cox regression by AIC, in both directions from the empty model, as R's ``step``."""

from dataclasses import dataclass

import numpy as np

from jointomics.arrays import Floats, Ints
from jointomics.errors import NotEstimable
from jointomics.learners.base import Selector, TrainingSet
from jointomics.learners.tuning import cox_problem
from jointomics.parallel.seeds import Seed
from jointomics.survival._cox_kernels import EXPECTED, FLAT, RESIDUAL, fit_each, moments

EVENTS_PER_GENE = 5
"""With many candidates AIC would go on adding genes until the model has no finite estimate."""
AIC_COST = 2.0
SHORTLIST_SHARE = 0.6
"""Score and Wald statistics approximate likelihood ratios. A move is fitted unless they miss by this factor."""
FITTED_AT_ONCE = 4


class StepwiseSelector(Selector):
    name = "stepwise"
    help = "stepwise Cox regression by AIC"
    sentence = "stepwise Cox regression by AIC"
    colour = "#555555"

    def select(self, training: TrainingSet, seed: Seed) -> Ints:
        problem = cox_problem(training)
        values = problem.genes.rows(slice(None)).take(problem.sets.order, axis=1)
        moves = _Moves(values, problem.sets.steps)
        most_genes = max(problem.outcome.events // EVENTS_PER_GENE, 1)
        model = moves.empty_model()
        while True:
            neighbours = moves.removals(model)
            if len(model.genes) < most_genes:
                neighbours += moves.additions(model)
            best = min(neighbours, key=lambda neighbour: neighbour.aic, default=model)
            if best.aic >= model.aic - 1e-7:
                break
            model = best
        if not len(model.genes):
            raise NotEstimable("stepwise regression selected no gene")
        return np.sort(model.genes)


@dataclass(frozen=True, eq=False)
class _Subset:
    """A fitted Cox model of some of the genes."""

    genes: Ints
    coef: Floats
    loglik: float

    @property
    def aic(self) -> float:
        return AIC_COST * len(self.genes) - 2 * self.loglik


class _Moves:
    """The models one gene away. ``values`` is standardised genes x patients, in the order of the risk sets."""

    def __init__(self, values: Floats, steps: Ints) -> None:
        self._values, self._squares, self._steps = values, values**2, steps
        self._flat = FLAT * (steps[:, 2] - steps[:, 1]).sum()

    def empty_model(self) -> _Subset:
        loglik = moments(self._values[:0], np.zeros(self._values.shape[1]), self._steps)[0]
        return _Subset(np.empty(0, np.int64), np.empty(0), loglik)

    def _fit_each(self, candidates: Ints, genes: Ints, start: Floats) -> list[_Subset]:
        """Each candidate beside ``genes``. Those without a finite estimate are left out."""
        coefs, _, logliks = fit_each(self._values[candidates], self._values[genes], start, self._steps)
        fitted = np.flatnonzero(np.isfinite(logliks))
        return [_Subset(np.append(genes, candidates[row]), coefs[row], logliks[row]) for row in fitted]

    def additions(self, model: _Subset) -> list[_Subset]:
        """Genes are fitted in the order of their score statistics, until the rest cannot be the best."""
        inside = self._values[model.genes]
        _, by_patient, means = moments(self._values, model.coef @ inside, self._steps)
        residual, expected = by_patient[RESIDUAL], by_patient[EXPECTED]
        shared = (inside * expected) @ self._values.T - means[model.genes] @ means.T
        explained = (shared * (np.linalg.inv(shared[:, model.genes]) @ shared)).sum(axis=0)
        information = self._squares @ expected - np.einsum("ge,ge->g", means, means) - explained
        information[model.genes] = 0.0
        statistic = (self._values @ residual) ** 2 / np.where(information > self._flat, information, np.inf)

        ranking = np.argsort(-statistic, kind="stable")
        found: list[_Subset] = []
        for first in range(0, len(ranking), FITTED_AT_ONCE):
            to_beat = max([AIC_COST, *(2 * (larger.loglik - model.loglik) for larger in found)])
            candidates = ranking[first : first + FITTED_AT_ONCE]
            candidates = candidates[statistic[candidates] > SHORTLIST_SHARE * to_beat]
            if not len(candidates):
                break
            found += self._fit_each(candidates, model.genes, model.coef)
        return found

    def removals(self, model: _Subset) -> list[_Subset]:
        """Without each gene whose Wald statistic is small enough that it might go."""
        if len(model.genes) < 2:  # a lone gene has already beaten the empty model
            return []
        inside = self._values[model.genes]
        _, by_patient, means = moments(inside, model.coef @ inside, self._steps)
        variances = np.diag(np.linalg.inv((inside * by_patient[EXPECTED]) @ inside.T - means @ means.T))
        found: list[_Subset] = []
        for place in np.flatnonzero(SHORTLIST_SHARE * model.coef**2 / variances < AIC_COST):
            genes, coef = np.delete(model.genes, place), np.delete(model.coef, place)
            found += self._fit_each(genes[-1:], genes[:-1], coef[:-1])
        return found
