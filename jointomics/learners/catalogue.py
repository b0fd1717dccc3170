"""Survival estimators that learn from the selected genes."""

import importlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from jointomics.arrays import Floats
from jointomics.errors import InputError, NotEstimable, choose
from jointomics.parallel.seeds import Seed
from jointomics.study.view import View

WEIGHTED_SUM = "signature"

LEARNERS: dict[str, tuple[str, str, dict[str, Any]] | None] = {
    WEIGHTED_SUM: None,
    "ridge": ("jointomics.learners.offset.estimators", "CoxLasso", {"l1_ratio": 0.0}),
    "forest": ("sksurv.ensemble", "RandomSurvivalForest", {"min_samples_leaf": 10, "low_memory": True}),
    "gradient-boosting": ("sksurv.ensemble", "GradientBoostingSurvivalAnalysis", {"max_features": "sqrt"}),
    "lasso": ("jointomics.learners.offset.estimators", "CoxLasso", {}),
    "boosting": ("jointomics.learners.offset.estimators", "CoxBoosting", {}),
    "multikernel": ("jointomics.learners.multikernel.estimator", "MultiKernelSurvival", {}),
}
"""The module, class and settings behind each value of ``--learner``."""


@dataclass(frozen=True, eq=False)
class Learner:
    """An unfitted estimator in the style of scikit-survival. Without one, the signature's own weighted sum."""

    name: str
    estimator: Any = None

    @staticmethod
    def of(learner: Any) -> "Learner":
        """From a name in ``LEARNERS``, or an estimator."""
        if not isinstance(learner, str):
            if isinstance(learner, type) or not all(hasattr(learner, m) for m in ("fit", "predict", "get_params")):
                raise InputError(f"A learner is a name or a scikit-survival style estimator, not {learner!r}.")
            return Learner(type(learner).__name__, learner)
        name, recipe = learner.strip().lower(), choose("learner", learner, LEARNERS)
        if recipe is None:
            return Learner(name)
        module, estimator, settings = recipe
        try:
            return Learner(name, getattr(importlib.import_module(module), estimator)(**settings))
        except ImportError as error:
            if not module.startswith("sksurv"):
                raise
            raise InputError(
                f"The learner {name!r} needs scikit-survival. Install it with: pip install scikit-survival"
            ) from error

    def fit(self, x: Floats, train: View, seed: Seed) -> "FittedLearner":
        """An estimator whose ``fit`` takes ``strata`` is told each patient's cohort."""
        from sklearn.base import clone
        from sklearn.utils.validation import has_fit_parameter

        estimator = clone(self.estimator)
        unseeded = [k for k, v in estimator.get_params().items() if k.endswith("random_state") and v is None]
        estimator.set_params(**dict.fromkeys(unseeded, seed.child("learner").integer()))
        cohorts = {"strata": train.strata} if has_fit_parameter(estimator, "strata") else {}
        try:
            return FittedLearner(estimator.fit(x, train.outcome.structured(), **cohorts))
        except (ArithmeticError, ValueError) as error:
            if isinstance(error, TypeError | InputError):  # a bad setting, which would fail in every split
                raise InputError(f"The learner {self.name!r} cannot be fitted: {error}") from error
            raise NotEstimable(f"{self.name} could not be fitted: {error}") from error


@dataclass(frozen=True, eq=False)
class FittedLearner:
    estimator: Any

    def risk(self, x: Floats) -> Floats:
        """Some scikit-survival estimators predict time, where higher is better, and say so by this flag."""
        predicted = np.asarray(self.estimator.predict(x), np.float64)
        final = getattr(self.estimator, "best_estimator_", self.estimator)
        return predicted if getattr(final, "_predict_risk_score", True) else -predicted

    def weights(self, genes: int) -> Floats:
        """The coefficients of a linear learner; NaN for any other."""
        coef: Any = getattr(self.estimator, "coef_", None)
        return np.asarray(coef, np.float64) if np.shape(coef) == (genes,) else np.full(genes, np.nan)
