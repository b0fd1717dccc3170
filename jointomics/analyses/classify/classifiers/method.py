"""Classifiers in the engine: every variant of a split shares its standardisation, inner folds and rankings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from jointomics.analyses.classify.classifiers.classifier import (
    INTERMEDIATE,
    LATE_AND,
    LATE_OR,
    Classifier,
    Mixable,
    Model,
    Tuned,
)
from jointomics.analyses.classify.classifiers.features import CLINICAL, EXPRESSION
from jointomics.analyses.classify.classifiers.labels import sensitive_cut
from jointomics.analyses.classify.classifiers.training import Training, Tuning, settled
from jointomics.arrays import Bools, Floats, Table
from jointomics.engine.protocol import Fits, Fitted, Method, Prediction
from jointomics.errors import NotEstimable
from jointomics.parallel.seeds import Seed
from jointomics.study.view import View

Variant = tuple[Classifier, str]
"""A classifier and an integration."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Classified(Prediction):
    """``high_risk`` is the classifier's own call, and ``sensitive`` the call that misses 10% of poor outcomes."""

    high_risk: Bools
    sensitive: Bools
    parts: Floats
    """One row, the risk; or for late integration the scores of its two classifiers."""
    either: bool = True
    """Whether one of the parts is enough to call a patient poor."""


def combined_rank(parts: Floats, among: Floats, either: bool) -> Floats:
    """The higher or else the lower of a patient's places, from 0 to 1, in each row of ``among``.

    A cut on it has both classifiers call the same number of those patients poor.
    """
    places = [
        (np.searchsorted(reference, own, "left") + np.searchsorted(reference, own, "right")) / (2 * len(reference))
        for own, reference in zip(parts, np.sort(among, axis=1), strict=True)
    ]
    return np.asarray(np.max(places, axis=0) if either else np.min(places, axis=0))


@dataclass(frozen=True, eq=False)
class Chosen:
    """The names of a model's features, best first. It fills one cell, so that a split costs one row."""

    genes: Any
    covariates: Any


class Classification(Method):
    def __init__(self, variants: Sequence[Variant], tuning: Tuning, *, many_splits: bool = False) -> None:
        self.variants, self.tuning = variants, tuning
        self.labels = [{"classifier": own.name, "integration": integration} for own, integration in variants]
        self.holds_gil = many_splits

    def fit(self, train: View, seed: Seed) -> Fits:
        training = Training(train, self.tuning, seed)
        known: dict[Variant, Model] = {}

        def model(classifier: Classifier, data_type: str) -> Model:
            if (classifier, data_type) not in known:
                known[classifier, data_type] = classifier.fit(training, data_type)
            return known[classifier, data_type]

        def models(classifier: Classifier, integration: str) -> list[Model]:
            if integration in (LATE_AND, LATE_OR):
                return [model(classifier, EXPRESSION), model(classifier, CLINICAL)]
            if integration == INTERMEDIATE and isinstance(classifier, Mixable):
                alone = {own: cast(Tuned, model(classifier, own)) for own in (EXPRESSION, CLINICAL)}
                return [classifier.mix(training, alone)]
            return [model(classifier, integration)]

        fits: list[Fitted | NotEstimable] = []
        for classifier, integration in self.variants:
            try:
                fits.append(_FittedClassifier(training, models(classifier, integration), integration))
            except NotEstimable as reason:
                fits.append(reason)
        return fits


class _FittedClassifier:
    """One model, or the two of a late integration."""

    def __init__(self, training: Training, models: Sequence[Model], integration: str) -> None:
        self._training, self._models = training, models
        self._either = integration != LATE_AND
        self._held_out = settled(np.array([model.held_out for model in models]))
        self._cut = sensitive_cut(self._risk(self._held_out), training.poor)

    def _risk(self, parts: Floats) -> Floats:
        return np.asarray(parts[0]) if len(parts) == 1 else combined_rank(parts, self._held_out, self._either)

    def predict(self, test: View) -> Classified:
        patients = self._training.preparation.of(test)
        parts = settled(np.array([model.score(patients) for model in self._models]))
        if not np.isfinite(parts).all():
            raise NotEstimable("the classifier gave missing or infinite scores")
        risk, calls = self._risk(parts), (parts.max(axis=0) if self._either else parts.min(axis=0)) > 0
        return Classified(risk=risk, high_risk=calls, sensitive=risk >= self._cut, parts=parts, either=self._either)

    def tables(self) -> Mapping[str, Table]:
        genes, covariates = [], []
        tuned: dict[str, object] = {}
        for model in self._models:
            for data_type, rows in model.used.items():
                features = self._training.features(data_type)
                genes.append(features.names[rows[~features.clinical[rows]]])
                covariates.append(features.names[rows[features.clinical[rows]]])
            suffix = f"_{next(iter(model.used))}" if len(self._models) > 1 else ""
            tuned |= {name + suffix: value for name, value in model.tuned.items()}
        chosen = Chosen(np.concatenate(genes), np.concatenate(covariates))
        return {"fits": {"genes": len(chosen.genes), "covariates": len(chosen.covariates), **tuned, "chosen": chosen}}
