"""Componentwise boosting of the Cox likelihood from an offset. All resamples step together."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from jointomics.arrays import Floats, Ints
from jointomics.errors import InputError, NotEstimable, whole_number
from jointomics.learners.offset.problem import ChosenGenes, Problem, Tuned
from jointomics.learners.offset.search import FEW_VALUES, FullSearch, Search
from jointomics.survival.follow_up import bootstrap_counts

PATIENCE = 25
"""After the least number of steps, tuning ends once this many have brought no better held-out likelihood."""
MOST_STEPS = 100_000


@dataclass(frozen=True)
class Boosting:
    """The settings of the learner."""

    learning_rate: float = 0.1
    resamples: int = 25
    max_steps: int = 1000
    least_steps: int = 100

    def __post_init__(self) -> None:
        if not 0 < self.learning_rate <= 1:
            raise InputError(f"learning_rate must be above 0 and at most 1, not {self.learning_rate!r}.")
        whole_number("The number of resamples", self.resamples, 1, 1000)
        whole_number("max_steps", self.max_steps, 1, MOST_STEPS)

    def fit(self, problem: Problem, generator: np.random.Generator) -> Tuned:
        return self.tune(problem, bootstrap_counts(len(problem.outcome), self.resamples, generator))

    def tune(self, problem: Problem, resamples: Ints) -> Tuned:
        """Stop at the least mean loss of the patients that each resample left out. That may be at step 0."""
        left_out = (resamples == 0).astype(np.float64)
        if problem.outcome.events < 2 or not (left_out @ problem.outcome.event).any():
            raise NotEstimable("too few training events to choose when to stop")
        sizes = np.maximum(left_out.sum(axis=1), 1)
        counts = np.vstack([np.ones(len(problem.offset)), resamples])  # row 0 is the fit on everyone

        def loss(predictors: Floats) -> float:
            return float(-(problem.likelihoods(predictors, left_out)[0] / sizes).mean())

        losses = [loss(np.tile(problem.offset, (len(left_out), 1)))]
        moves, best = [], 0
        for step, (move, predictors) in enumerate(islice(self._steps(problem, counts), self.max_steps), start=1):
            moves.append(move)
            losses.append(loss(predictors[1:]))
            if losses[step] < losses[best]:
                best = step
            if step >= max(self.least_steps, best + PATIENCE):
                break
        notes: tuple[str, ...] = ()
        if best == self.max_steps:
            notes = (f"boosting was still improving at its limit of {best} steps",)
        steps = np.arange(len(losses), dtype=np.float64)
        return Tuned(_selection(moves[:best], problem), steps, np.array(losses), best, notes)

    def after(self, problem: Problem, steps: int) -> ChosenGenes:
        """The fit at a fixed number of steps."""
        taken = islice(self._steps(problem, np.ones((1, len(problem.offset)))), steps)
        return _selection([move for move, _ in taken], problem)

    def _steps(self, problem: Problem, counts: Floats) -> Iterator[tuple[tuple[int, float], Floats]]:
        """Without end: the first fit's gene and change of coefficient, and every fit's predictor."""
        fits, predictors = np.arange(len(counts)), np.tile(problem.offset, (len(counts), 1))
        search: FullSearch | Search
        if problem.genes.single.size <= FEW_VALUES:
            search = FullSearch(problem.genes, counts)
        else:
            search = Search(problem.genes, counts, problem.likelihoods(predictors, counts)[1])
        while True:
            best, scores, values = search.best(problem.likelihoods(predictors, counts)[1])
            change = self.learning_rate * scores / search.norms[fits, best]
            predictors += change[:, None] * values
            yield (int(best[0]), float(change[0])), predictors


def _selection(moves: list[tuple[int, float]], problem: Problem) -> ChosenGenes:
    coef = np.zeros(problem.genes.count)
    for gene, change in moves:
        coef[gene] += change
    return ChosenGenes.of(coef, problem.genes)
