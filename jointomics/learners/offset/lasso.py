"""The Cox lasso and elastic net with an offset. The whole fit and all folds descend the path together."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from jointomics.arrays import Bools, Floats, Ints
from jointomics.errors import InputError, NotEstimable, whole_number
from jointomics.learners.offset import _kernels
from jointomics.learners.offset.problem import Problem, Selection, Tuned
from jointomics.parallel.threads import in_threads

PENALTIES = 100
NEARLY_RIDGE = 1e-3
SATURATED = 0.99
"""A fit that explains this share of the deviance is about to diverge, so its path ends."""
HOPELESS_RISE = (50, 100)
"""Tuning ends once the cross-validated deviance is above its least value by 1 an event, held within these limits."""
THREADED_VALUES = 1 << 15


@dataclass(frozen=True)
class Lasso:
    """The settings of the learner. ``tolerance`` is the largest error in a gene's score, as a share of its penalty."""

    l1_ratio: float = 1.0
    folds: int = 10
    tolerance: float = 1e-4
    stop_early: bool = True

    def __post_init__(self) -> None:
        if not 0 <= self.l1_ratio <= 1:
            raise InputError(f"l1_ratio must be from 0 (ridge) to 1 (the lasso), not {self.l1_ratio!r}.")
        if not 1e-12 <= self.tolerance <= 0.1:
            raise InputError(f"The tolerance must be from 1e-12 to 0.1, not {self.tolerance!r}.")
        whole_number("The number of folds", self.folds, 2, 1000)

    def fit(self, problem: Problem, generator: np.random.Generator) -> Tuned:
        """Tune on folds that share out each stratum's events evenly."""
        shuffled = generator.permutation(len(problem.outcome))
        dealt = shuffled[np.lexsort((problem.genes.strata[shuffled], problem.outcome.event[shuffled]))]
        return self.tune(problem, dealt.argsort() % self.folds)

    def tune(self, problem: Problem, fold_of: Ints) -> Tuned:
        """The fit at the least cross-validated deviance (Verweij and van Houwelingen), given per event."""
        if problem.outcome.events < 2 or len(np.unique(fold_of)) < 2:
            raise NotEstimable("too few training events to choose a penalty")
        counts = np.vstack([np.ones(len(fold_of)), fold_of != np.unique(fold_of)[:, None]])
        descent, everyone = _Descent(self, problem, counts), np.ones(counts.shape)
        hopeless = np.clip(problem.outcome.events, *HOPELESS_RISE) if self.stop_early else np.inf
        fits, deviances = [], []
        for fit in descent.along(descent.penalties()):
            lost = descent.saturated[0] - problem.likelihoods(descent.predictors, everyone)[0]
            fits.append(fit)
            deviances.append(2 * (lost - (descent.saturated - descent.logliks))[1:].sum())
            if deviances[-1] > min(deviances) + hopeless:
                break
        best = int(np.argmin(deviances))
        penalties, selections = zip(*fits, strict=True)
        return Tuned(selections[best], np.array(penalties), np.array(deviances) / problem.outcome.events, best)

    def path(self, problem: Problem, penalties: Floats | None = None) -> tuple[Floats, list[Selection]]:
        """The fits at falling penalties, as far as they are stable."""
        descent = _Descent(self, problem, np.ones((1, len(problem.outcome))))
        reached, selections = zip(*descent.along(descent.penalties() if penalties is None else penalties), strict=True)
        return np.array(reached), list(selections)


class _Descent:
    """One fit for each row of ``counts``, the first on everyone. Each standardises genes on its own patients."""

    def __init__(self, settings: Lasso, problem: Problem, counts: Floats) -> None:
        self._settings, self._problem, self._counts = settings, problem, counts
        self._root_size = np.sqrt(counts.sum(axis=1))
        self._norms = problem.genes.norms(counts, centred=True)
        self._inverse = (1 / (self._norms * self._root_size[:, None])).astype(np.float32)
        self._coef = np.zeros(self._norms.shape)
        self._active = [np.empty(0, np.int64)] * len(counts)
        self._live = np.ones(len(counts), bool)
        self.predictors = np.tile(problem.offset, (len(counts), 1))
        self.saturated = self._saturated_logliks()
        self.logliks, residuals = problem.likelihoods(self.predictors, counts)
        self._null_logliks = self.logliks.copy()
        # The l1 penalty below which each gene would enter each fit.
        self._entry = problem.genes.score_bounds(residuals, self._inverse)
        slack = problem.genes.in_single_precision(residuals)[1][0]
        leading = np.flatnonzero(self._entry[0] >= self._entry[0].max() - 2 * slack * self._inverse[0].max())
        scores = np.abs(problem.genes.rows(leading) @ residuals[0]) / self._norms[0, leading]
        self._largest = float(scores.max() / (max(settings.l1_ratio, NEARLY_RIDGE) * self._root_size[0]))

    def _saturated_logliks(self) -> Floats:
        sets, event = self._problem.sets, self._problem.outcome.event
        deaths = np.add.reduceat((self._counts * event)[:, sets.order], sets.steps[:, 0], axis=1)
        return np.asarray(-(deaths * np.log(np.maximum(deaths, 1))).sum(axis=1))

    def penalties(self) -> Floats:
        """glmnet's sequence: from the least penalty that keeps every gene out."""
        if self._largest < 1e-12:
            return np.ones(1)
        genes = self._problem.genes
        # A ridge path starts so high that glmnet's range would end before the coefficients have grown.
        depth = 1e-5 if self._settings.l1_ratio < 0.01 else 1e-2 if genes.patients < genes.count else 1e-4
        return self._largest * np.geomspace(1, depth, PENALTIES)

    def along(self, penalties: Floats) -> Iterator[tuple[float, Selection]]:
        """The whole fit at each penalty, or at last at the least stable one. An unstable fold stays where it was."""
        reached, given = self._largest, np.inf
        for goal in penalties:
            while self._live[0] and given != goal:
                # Warm starts need near neighbours, so a wide gap is crossed in stages.
                penalty = 0.8 * reached if 0.7 * reached > max(goal, 1e-12) else float(goal)
                if self._descend(reached, penalty):
                    reached = penalty
                if (reached == goal or not self._live[0]) and reached != given:
                    given = reached
                    yield reached, Selection.of(self._coef[0], self._problem.genes)

    def _descend(self, previous: float, penalty: float) -> bool:
        """Solve on the genes that the strong rule keeps, then admit any that it was wrong about."""
        ratio = self._settings.l1_ratio
        working: Bools = self._entry > float(ratio * np.clip(2 * penalty - previous, 0.8 * penalty, penalty))
        for fit, active in enumerate(self._active):
            working[fit, active] = True
        pending, stable = np.flatnonzero(self._live), np.ones(len(self._live), bool)
        threaded = len(self._active[0]) * self._problem.genes.patients > THREADED_VALUES
        while len(pending):
            wanted = np.flatnonzero(working[pending].any(axis=0))
            solve = partial(self._solve, penalty, working, wanted, self._problem.genes.rows(wanted))
            stable[pending] = list(in_threads(solve, pending.tolist()) if threaded else map(solve, pending))
            self.logliks[pending], residuals = self._problem.likelihoods(
                self.predictors[pending], self._counts[pending]
            )
            self._entry[pending] = entry = self._problem.genes.score_bounds(residuals, self._inverse[pending])
            overlooked = (entry > ratio * penalty) & ~working[pending]
            working[pending] |= overlooked
            pending = pending[overlooked.any(axis=1) & stable[pending]]
        explained, possible = self.logliks - self._null_logliks, self.saturated - self._null_logliks
        self._live &= stable & (explained <= SATURATED * possible)
        return bool(stable[0])

    def _solve(self, penalty: float, working: Bools, wanted: Ints, values: Floats, fit: int) -> bool:
        """``values`` are those of the genes ``wanted``, which include the fit's working ones."""
        problem, ratio, genes = self._problem, self._settings.l1_ratio, np.flatnonzero(working[fit])
        norms, coef, predictor = self._norms[fit, genes], self._coef[fit, genes], np.empty(len(problem.offset))
        l1, l2 = penalty * ratio * self._root_size[fit] * norms, penalty * (1 - ratio) * norms**2
        converged = _kernels.solve_penalised(
            values, np.searchsorted(wanted, genes), coef, l1, l2, problem.offset, self._counts[fit],
            problem.sets.order, problem.sets.steps, self._settings.tolerance, predictor,
        )  # fmt: skip
        if converged:
            self._coef[fit, genes], self._active[fit], self.predictors[fit] = coef, genes[coef != 0], predictor
        return converged
