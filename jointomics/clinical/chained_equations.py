"""Imputation by chained ridge regressions.

scikit-learn's IterativeImputer takes each column as a variable, so a category's indicators would predict
one another and stay at their starting values. Here a variable is a block of columns.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from jointomics.arrays import Bools, Floats, Ints
from jointomics.records import storable

ROUNDS = 10
PENALTY = 1.0


@storable("regression")
@dataclass(frozen=True, eq=False)
class _Regression:
    """Predicts the columns ``block`` from all others."""

    block: Ints
    slopes: Floats
    intercept: Floats

    @staticmethod
    def learn(block: Ints, known: Floats) -> _Regression:
        mean = known.mean(axis=0)
        others = known - mean
        others[:, block] = 0.0
        gram = others.T @ others + PENALTY * np.eye(len(mean))
        slopes = np.asarray(np.linalg.solve(gram, others.T @ known[:, block]), np.float64)
        return _Regression(block, slopes, mean[block] - mean @ slopes)

    def fill(self, values: Floats, missing: Bools, low: Floats, high: Floats) -> None:
        rows = np.flatnonzero(missing[:, self.block[0]])
        if len(rows):
            # Not a matrix product, whose rounding depends on a row's position and would split equal patients.
            guess = (values[rows, :, None] * self.slopes).sum(axis=1) + self.intercept
            values[rows[:, None], self.block] = np.clip(guess, low[self.block], high[self.block])


@storable("chained equations")
@dataclass(frozen=True, eq=False)
class ChainedEquations:
    """For standardised values with NaN. Imputed ones are kept between ``low`` and ``high``."""

    steps: Sequence[_Regression]
    low: Floats
    high: Floats

    @staticmethod
    def learn(train: Floats, blocks: Sequence[Ints], low: Floats, high: Floats) -> ChainedEquations:
        """``blocks`` hold each variable's columns, which are missing together."""
        missing, values = np.isnan(train), np.nan_to_num(train)
        if not missing.any():  # then every round learns the same
            return ChainedEquations([_Regression.learn(block, values) for block in blocks] * ROUNDS, low, high)
        steps = []
        for _ in range(ROUNDS):
            for block in blocks:
                steps.append(_Regression.learn(block, values[~missing[:, block[0]]]))
                steps[-1].fill(values, missing, low, high)
        return ChainedEquations(steps, low, high)

    def complete(self, table: Floats) -> Floats:
        """Replay the training rounds. Each row is completed from its own values alone."""
        missing, values = np.isnan(table), np.nan_to_num(table)
        for step in self.steps:
            step.fill(values, missing, self.low, self.high)
        return values
