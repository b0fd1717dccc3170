"""What a learner is given, and what it finds."""

from dataclasses import dataclass

import numpy as np

from jointomics.arrays import Bools, Floats, Ints, outside_each_fold
from jointomics.errors import NotEstimable
from jointomics.learners.offset.genes import Genes
from jointomics.parallel.threads import in_blocks
from jointomics.study.outcome import Outcome
from jointomics.survival import _cox_kernels
from jointomics.survival.risk_sets import risk_sets

THREAD_PREDICTORS = 1 << 15


class Problem:
    """Genes, outcomes and a fixed offset. Patients are compared within the strata of ``genes``."""

    def __init__(self, genes: Genes, outcome: Outcome, offset: Floats) -> None:
        if not outcome.events:
            raise NotEstimable("the training patients have no event")
        self.genes, self.outcome, self.offset = genes, outcome, np.array(offset, np.float64)
        self.sets = risk_sets(outcome, genes.strata)

    def likelihoods(self, predictors: Floats, counts: Floats) -> tuple[Floats, Floats]:
        """For fits x patients: each fit's log likelihood (Breslow ties), and each patient's residual."""

        def some(fits: slice) -> tuple[Floats, Floats]:
            return _cox_kernels.likelihoods(predictors[fits], counts[fits], self.sets.order, self.sets.steps)

        if counts.size <= THREAD_PREDICTORS:
            return some(slice(None))
        logliks, residuals = zip(*in_blocks(some, len(counts), 1 + THREAD_PREDICTORS // len(self.offset)), strict=True)
        return np.concatenate(logliks), np.concatenate(residuals)

    def held_out_logliks(self, predictors: Floats, trains: Bools) -> Floats:
        """For fits x patients: what the patients that a fit did not train on add to its log likelihood.

        This is the measure of Verweij and van Houwelingen, which stays stable where a fold has few events.
        """
        of_everyone = self.likelihoods(predictors, np.ones(trains.shape))[0]
        return of_everyone - self.likelihoods(predictors, trains.astype(np.float64))[0]

    def saturated_logliks(self, counts: Floats) -> Floats:
        """For fits x patients: the log likelihood of a perfect fit, which only tied events keep below 0."""
        deaths = np.add.reduceat((counts * self.outcome.event)[:, self.sets.order], self.sets.steps[:, 0], axis=1)
        return np.asarray(-(deaths * np.log(np.maximum(deaths, 1))).sum(axis=1))

    def deal_folds(self, folds: int, generator: np.random.Generator) -> Bools:
        """Folds x patients: whom each fold trains on. Each stratum's events are shared out evenly."""
        shuffled = generator.permutation(len(self.outcome))
        dealt = shuffled[np.lexsort((self.genes.strata[shuffled], self.outcome.event[shuffled]))]
        fold_of = dealt.argsort() % folds
        return outside_each_fold(fold_of)


@dataclass(frozen=True, eq=False)
class ChosenGenes:
    """The positions of the chosen genes, of which there may be none, and their coefficients as measured."""

    genes: Ints
    coef: Floats

    @staticmethod
    def of(standardised: Floats, genes: Genes) -> ChosenGenes:
        chosen = np.flatnonzero(standardised)
        return ChosenGenes(chosen, standardised[chosen] / genes.spread[chosen])

    def dense(self, genes: int) -> Floats:
        coef = np.zeros(genes)
        coef[self.genes] = self.coef
        return coef


@dataclass(frozen=True, eq=False)
class Tuned:
    """A learner's answer at the best of its ``settings``, each of which has a held-out ``loss``."""

    selection: ChosenGenes
    settings: Floats
    loss: Floats
    best: int
    notes: tuple[str, ...] = ()
