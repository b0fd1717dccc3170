"""Any estimator in the style of scikit-survival as a learner, and any scikit-learn selector as a selector."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from jointomics.arrays import Floats, Ints
from jointomics.errors import InputError, NotEstimable
from jointomics.estimators import fresh_copy, is_estimator, one_line
from jointomics.learners.base import Learner, Scorer, Selector, TrainingSet
from jointomics.parallel.seeds import Seed


class EstimatorLearner(Learner):
    holds_gil = True

    def __init__(self, estimator: Any) -> None:
        if not is_estimator(estimator, "predict"):
            raise InputError(f"A learner is a name or a scikit-survival style estimator, not {estimator!r}.")
        self.estimator = estimator
        self.name = type(estimator).__name__
        self.sentence = one_line(estimator)

    def fit(self, training: TrainingSet, seed: Seed) -> Scorer:
        return EstimatorScore(_fitted(self.name, self.estimator, training, seed.child("learner")), training.genes)


class EstimatorSelector(Selector):
    holds_gil = True

    def __init__(self, estimator: Any) -> None:
        if not is_estimator(estimator, "get_support"):
            raise InputError(f"A selector is a name or a scikit-learn selector with get_support, not {estimator!r}.")
        self.estimator = estimator
        self.name = type(estimator).__name__
        self.sentence = one_line(estimator)

    def select(self, training: TrainingSet, seed: Seed) -> Ints:
        kept = np.flatnonzero(_fitted(self.name, self.estimator, training, seed.child("selector")).get_support())
        if not len(kept):
            raise NotEstimable(f"{self.name} selected no gene")
        return kept


def _fitted(name: str, estimator: Any, training: TrainingSet, seed: Seed) -> Any:
    """An estimator whose ``fit`` takes ``strata`` is told each patient's cohort."""
    from sklearn.utils.validation import has_fit_parameter

    estimator = fresh_copy(estimator, seed.integer())
    cohorts = {"strata": training.strata} if has_fit_parameter(estimator, "strata") else {}
    try:
        estimator.fit(pd.DataFrame(training.x, columns=training.genes), training.outcome.structured(), **cohorts)
    except (ArithmeticError, ValueError) as error:
        if isinstance(error, TypeError | InputError):  # a bad setting, which would fail in every split
            raise InputError(f"{name} cannot be fitted: {error}") from error
        raise NotEstimable(f"{name} could not be fitted: {error}") from error
    return estimator


@dataclass(frozen=True, eq=False)
class EstimatorScore:
    estimator: Any
    genes: pd.Index

    @property
    def _sign(self) -> float:
        """Some scikit-survival estimators predict time, where higher is better, and say so by this flag."""
        final = getattr(self.estimator, "best_estimator_", self.estimator)
        return 1.0 if getattr(final, "_predict_risk_score", True) else -1.0

    @property
    def weights(self) -> Floats | None:
        coef: Any = getattr(self.estimator, "coef_", None)
        return self._sign * np.asarray(coef, np.float64) if np.shape(coef) == (len(self.genes),) else None

    def risk(self, x: Floats) -> Floats:
        return self._sign * np.asarray(self.estimator.predict(pd.DataFrame(x, columns=self.genes)), np.float64)
