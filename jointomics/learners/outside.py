"""Any estimator in the style of scikit-survival as a learner, and any scikit-learn selector as a selector."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from jointomics.arrays import Floats, Ints
from jointomics.errors import InputError, NotEstimable
from jointomics.estimators import failures_of, fresh_copy, is_estimator, one_line, parameters_of
from jointomics.learners.base import Learner, Scorer, Selector, TrainingSet
from jointomics.parallel.seeds import Seed
from jointomics.study.align import by_id

PROBES_AT_ONCE = 256
LINEAR_WITHIN = 1e-6
"""A score is linear if weights reproduce it to this share of its range."""


class EstimatorLearner(Learner):
    holds_gil = True

    def __init__(self, estimator: Any) -> None:
        if not any(is_estimator(layer, "predict") for layer in _layers(estimator)):
            raise InputError(f"A learner is a name or a scikit-survival style estimator, not {estimator!r}.")
        self.estimator = estimator
        self.name = type(estimator).__name__
        self.sentence = one_line(estimator)

    def fit(self, training: TrainingSet, seed: Seed) -> Scorer:
        fitted = _fitted(self.name, self.estimator, training, seed.child("learner"))
        layers = list(_layers(fitted))
        if not hasattr(fitted, "predict"):
            raise InputError(f"{self.name} cannot predict once it is fitted. A search needs refit=True.")
        # Some scikit-survival estimators predict time, where higher is better, and say so by this flag.
        declared = [layer._predict_risk_score for layer in layers if hasattr(layer, "_predict_risk_score")]
        score = EstimatorScore(fitted, training.genes, predicts_time=bool(declared) and not declared[0])
        if not hasattr(layers[-1], "coef_"):
            return score

        # ``coef_`` may belong to scaled or rotated genes, and its sign to time. So ask the score itself.
        candidates = [score]
        if score.predicts_time and (score.risk(training.x) < 0).all():
            candidates.append(replace(score, on_log_scale=True))
        for candidate in candidates:
            weights = _linear_weights(candidate.risk, training.x)
            if weights is not None:
                return replace(candidate, weights=weights)
        return score


class EstimatorSelector(Selector):
    holds_gil = True

    def __init__(self, estimator: Any) -> None:
        if not any(is_estimator(layer, "get_support") for layer in _layers(estimator)):
            raise InputError(f"A selector is a name or a scikit-learn selector with get_support, not {estimator!r}.")
        self.estimator = estimator
        self.name = type(estimator).__name__
        self.sentence = one_line(estimator)

    def select(self, training: TrainingSet, seed: Seed) -> Ints:
        fitted = _fitted(self.name, self.estimator, training, seed.child("selector"))
        if hasattr(fitted, "get_support"):
            kept = np.flatnonzero(fitted.get_support())
        else:  # a pipeline, whose earlier steps may have dropped genes too
            kept = np.sort(_names(training.genes).get_indexer(fitted.get_feature_names_out()))
        if not len(kept):
            raise NotEstimable(f"{self.name} selected no gene")
        if kept[0] < 0:
            raise InputError(f"{self.name} selects features that are not genes. Make it a step of the learner.")
        return kept


@dataclass(frozen=True, eq=False)
class EstimatorScore:
    """A predicted time is negated. That of a log-linear model is ``on_log_scale``, where its weights apply."""

    estimator: Any
    genes: pd.Index
    predicts_time: bool
    on_log_scale: bool = False
    weights: Floats | None = None

    def risk(self, x: Floats) -> Floats:
        predicted = predictions(self.estimator, _as_frame(x, self.genes))
        if self.on_log_scale:
            predicted = np.log(np.maximum(predicted, np.finfo(np.float64).tiny))
        if self.predicts_time:
            return -predicted
        return predicted


def predictions(estimator: Any, patients: pd.DataFrame, **further: Any) -> Floats:
    """One number for each patient. A Series is joined by its labels, in whatever order it comes."""
    name, predicted = type(estimator).__name__, estimator.predict(patients, **further)
    if np.size(predicted) != len(patients):
        raise InputError(f"{name} must predict one number for each patient.")
    if isinstance(predicted, pd.Series | pd.DataFrame):
        predicted = by_id(predicted, patients.index, len(patients), f"The prediction of {name}")
    return np.asarray(predicted, np.float64).ravel()


def _names(genes: pd.Index) -> pd.Index:
    """scikit-learn keeps only names that are text."""
    return genes.map(str)


def _as_frame(x: Floats, genes: pd.Index) -> pd.DataFrame:
    """A copy, since a step of a pipeline may write to it."""
    return pd.DataFrame(x, columns=_names(genes), copy=True)


def _layers(estimator: Any) -> Iterator[Any]:
    """The estimator, the one whose predictions it passes on, and so on inwards."""
    while estimator is not None:
        yield estimator
        estimator = _inner(estimator)


def _inner(wrapper: Any) -> Any:
    """What a pipeline, search, stack or scorer wraps, fitted if it has been. None for anything else."""
    if isinstance(getattr(wrapper, "steps", None), list):
        return wrapper.steps[-1][1]
    if hasattr(wrapper, "best_estimator_"):
        return wrapper.best_estimator_
    # A user's own wrapper may already turn times into risks, so only what it declares itself counts.
    method = getattr(type(wrapper), "predict", None) or getattr(type(wrapper), "fit", None)
    if not getattr(method, "__module__", "").startswith(("sklearn.", "sksurv.")):
        return None
    for name in ("final_estimator_", "estimator_", "estimator"):
        if hasattr(wrapper, name):
            return getattr(wrapper, name)
    return None


def _strata_keyword(estimator: Any) -> str | None:
    """The keyword of ``fit`` that takes the strata to the estimator, or through its wrappers to its last step."""
    from sklearn.feature_selection import RFECV, SequentialFeatureSelector
    from sklearn.pipeline import Pipeline

    prefix = ""
    for layer in _layers(estimator):
        if not hasattr(layer, "fit"):
            return None
        parameters = parameters_of(layer.fit)
        if "strata" in parameters:
            return f"{prefix}strata"
        takes_keywords = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
        if not takes_keywords or isinstance(layer, RFECV | SequentialFeatureSelector):  # these two refuse them
            return None
        if isinstance(layer, Pipeline):
            prefix += f"{layer.steps[-1][0]}__"
    return None


def _fitted(name: str, estimator: Any, training: TrainingSet, seed: Seed) -> Any:
    from sklearn import config_context

    estimator = fresh_copy(estimator, seed.integer())
    keyword = _strata_keyword(estimator)
    cohorts = {} if keyword is None else {keyword: training.strata}
    with failures_of(name), config_context(enable_metadata_routing=False):
        estimator.fit(_as_frame(training.x, training.genes), training.outcome.structured(), **cohorts)
    return estimator


def _linear_weights(risk: Callable[[Floats], Floats], x: Floats) -> Floats | None:
    """How the score follows each gene alone, or None unless that explains the score of every patient of ``x``."""
    genes = x.shape[1]
    start, steps = x.mean(axis=0), np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), 1.0)
    weights = np.empty(genes)
    for first in range(0, genes, PROBES_AT_ONCE):
        moved = np.arange(first, min(first + PROBES_AT_ONCE, genes))
        probes = np.tile(start, (len(moved) + 1, 1))  # the last row stays as it is
        probes[np.arange(len(moved)), moved] += steps[moved]
        scores = risk(probes)
        weights[moved] = (scores[:-1] - scores[-1]) / steps[moved]
    scores = risk(x)
    # Equal patients can differ in their last digits, which would give unused genes a trace of weight.
    weights[np.abs(weights * steps) < 1e-12 * np.abs(scores).max()] = 0.0
    if np.ptp(scores - x @ weights) <= LINEAR_WITHIN * np.ptp(scores):
        return weights
    return None
