"""Imputation by chained ridge regressions.

scikit-learn's IterativeImputer takes each column as a variable, so a category's indicators would predict
one another and stay at their starting values. Here a variable is a block of columns.
"""

from collections.abc import Sequence

import numpy as np

from jointomics.arrays import Floats, Ints

ROUNDS = 10
PENALTY = 1.0


class ChainedEquations:
    """Learned on standardised values with NaN. ``blocks`` hold each variable's columns, missing together."""

    def __init__(self, train: Floats, blocks: Sequence[Ints]) -> None:
        self._low, self._high = np.nanmin(train, axis=0), np.nanmax(train, axis=0)
        self._steps: list[tuple[Ints, Floats, Floats]] = []
        missing, values = np.isnan(train), np.nan_to_num(train)
        for _ in range(ROUNDS):
            for block in blocks:
                known = values[~missing[:, block[0]]]
                mean = known.mean(axis=0)
                others = known - mean
                others[:, block] = 0.0
                gram = others.T @ others + PENALTY * np.eye(len(mean))
                slopes = np.asarray(np.linalg.solve(gram, others.T @ known[:, block]), np.float64)
                self._steps.append((block, slopes, mean[block] - mean @ slopes))
                self._apply(self._steps[-1], values, missing)

    def complete(self, table: Floats) -> Floats:
        """Replay the training rounds. Each row is completed from its own values alone."""
        missing, values = np.isnan(table), np.nan_to_num(table)
        for step in self._steps:
            self._apply(step, values, missing)
        return values

    def _apply(self, step: tuple[Ints, Floats, Floats], values: Floats, missing: np.ndarray) -> None:
        block, slopes, intercept = step
        if len(rows := np.flatnonzero(missing[:, block[0]])):
            # Not a matrix product, whose rounding depends on a row's position and would split equal patients.
            guess = (values[rows, :, None] * slopes).sum(axis=1) + intercept
            values[rows[:, None], block] = np.clip(guess, self._low[block], self._high[block])
