"""The learners and selectors by name, and the way in for those from outside the package."""

import importlib
from typing import Any

from jointomics.described import by_name, resolve
from jointomics.errors import InputError
from jointomics.learners.base import Learner, Scorer, Selector, TrainingSet
from jointomics.learners.outside import EstimatorLearner, EstimatorSelector
from jointomics.learners.weighted_sum import WeightedSum
from jointomics.parallel.seeds import Seed

WEIGHTED_SUM = WeightedSum.name


class _Imported(Learner):
    holds_gil = True

    def __init__(self, name: str, module: str, estimator: str, **settings: Any) -> None:
        self.name = self.sentence = name
        self._module, self._estimator, self._settings = module, estimator, settings

    def fit(self, training: TrainingSet, seed: Seed) -> Scorer:
        try:
            module = importlib.import_module(self._module)
        except ImportError as error:
            raise InputError(f"The learner {self.name!r} needs scikit-survival. Install it with pip.") from error
        estimator = getattr(module, self._estimator)(**self._settings)
        return EstimatorLearner(estimator).renamed(self.name).fit(training, seed)


LEARNERS: dict[str, Learner] = by_name(
    WeightedSum(),
    _Imported("ridge", "jointomics.learners.offset.estimators", "CoxLasso", l1_ratio=0.0),
    _Imported("forest", "sksurv.ensemble", "RandomSurvivalForest", min_samples_leaf=10, low_memory=True),
    _Imported("gradient-boosting", "sksurv.ensemble", "GradientBoostingSurvivalAnalysis", max_features="sqrt"),
    _Imported("lasso", "jointomics.learners.offset.estimators", "CoxLasso"),
    _Imported("boosting", "jointomics.learners.offset.estimators", "CoxBoosting"),
    _Imported("multikernel", "jointomics.learners.multikernel.estimator", "MultiKernelSurvival"),
)

SELECTORS: dict[str, Selector] = {}


def learners_of(given: Any) -> list[Learner]:
    """From a name, an estimator, a list of these, or a mapping that names them."""
    return resolve("learner", given, LEARNERS, _adopt_learner)


def selectors_of(given: Any) -> list[Selector]:
    """From a name, a scikit-learn selector, a list of these, or a mapping that names them."""
    return resolve("selector", given, SELECTORS, _adopt_selector)


def _adopt_learner(learner: Any) -> Learner:
    return learner if isinstance(learner, Learner) else EstimatorLearner(learner)


def _adopt_selector(selector: Any) -> Selector:
    return selector if isinstance(selector, Selector) else EstimatorSelector(selector)
