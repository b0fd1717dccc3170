"""The learners and selectors by name, and the way in for those from outside the package."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from jointomics.described import by_name, resolve
from jointomics.learners.base import Learner, Selector
from jointomics.learners.boosting import BoostingLearner, BoostingSelector
from jointomics.learners.cox import CoxLearner
from jointomics.learners.elastic_net import ElasticNetLearner
from jointomics.learners.forest import ForestLearner, ForestSelector
from jointomics.learners.gradient_boosting import GradientBoostingLearner
from jointomics.learners.lasso import LassoLearner, LassoSelector
from jointomics.learners.multikernel.learner import MultiKernelLearner
from jointomics.learners.outside import EstimatorLearner, EstimatorSelector
from jointomics.learners.pls import PlsLearner
from jointomics.learners.ridge import RidgeLearner
from jointomics.learners.stepwise import StepwiseSelector
from jointomics.learners.superpc import SuperPcLearner
from jointomics.learners.svm import SvmLearner
from jointomics.learners.weighted_sum import WeightedSum


class SurvivalEstimator(Protocol):
    """In the style of scikit-survival. ``fit`` may also take ``strata``."""

    def fit(self, expression: Any, outcome: Any, /) -> Any: ...

    def predict(self, expression: Any, /) -> Any: ...


class FeatureSelector(Protocol):
    """In the style of scikit-learn. ``fit`` may also take ``strata``."""

    def fit(self, expression: Any, outcome: Any, /) -> Any: ...

    def get_support(self) -> Any: ...


OneLearner = str | SurvivalEstimator
Learners = OneLearner | Sequence[OneLearner] | Mapping[str, OneLearner]
"""How users choose learners."""

OneSelector = str | FeatureSelector
Selectors = OneSelector | Sequence[OneSelector] | Mapping[str, OneSelector]
"""How users choose selectors."""

WEIGHTED_SUM = WeightedSum.name

LEARNERS: dict[str, Learner] = by_name(
    WeightedSum(),
    RidgeLearner(),
    LassoLearner(),
    ElasticNetLearner(),
    CoxLearner(),
    BoostingLearner(),
    ForestLearner(),
    GradientBoostingLearner(),
    MultiKernelLearner(),
    SuperPcLearner(),
    PlsLearner(),
    SvmLearner(),
)

SELECTORS: dict[str, Selector] = by_name(LassoSelector(), BoostingSelector(), ForestSelector(), StepwiseSelector())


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
