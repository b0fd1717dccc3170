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
    FilteredFit,
    Mixable,
    TrainedClassifier,
)
from jointomics.analyses.classify.classifiers.features import CLINICAL, EXPRESSION, has_enough_genes
from jointomics.analyses.classify.classifiers.labels import sensitive_cut
from jointomics.analyses.classify.classifiers.training import TrainingPatients, Tuning, settled
from jointomics.arrays import Bools, Floats, Table, twice_mid_ranks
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
    scored: Bools | None = None
    """The patients whose scores mean something, if not all do."""


def combined_rank(parts: Floats, among: Floats, either: bool) -> Floats:
    """Join two classifiers' scores by each patient's places, from 0 to 1, in the rows of ``among``.

    With ``either`` the higher place counts, and otherwise the lower. A cut on the result has both classifiers call
    the same number of those patients poor.
    """
    places = [twice_mid_ranks(scores, others) / (2 * len(others)) for scores, others in zip(parts, among, strict=True)]
    return _joined(np.array(places), either)


def _joined(rows: Floats, either: bool) -> Floats:
    return np.asarray(rows.max(axis=0) if either else rows.min(axis=0))


@dataclass(frozen=True, eq=False)
class ChosenFeatures:
    """The names of a model's features, best first. It fills one cell, so that a split costs one row."""

    genes: Any
    covariates: Any


class Classification(Method):
    """All the variants that learn. With ``many_splits`` the run is long enough to be worth processes."""

    def __init__(self, variants: Sequence[Variant], tuning: Tuning, *, many_splits: bool = False) -> None:
        self.variants, self.tuning = variants, tuning
        self.labels = [{"classifier": classifier.name, "integration": name} for classifier, name in variants]
        self.holds_gil = many_splits
        self.needs_shared_genes = any(name != CLINICAL for _, name in variants)

    def fit(self, train: View, seed: Seed) -> Fits:
        with_genes = has_enough_genes(train)
        trainers: dict[bool, _Trainer] = {}
        fits: list[Fitted | NotEstimable] = []
        for classifier, integration in self.variants:
            narrowed = integration != CLINICAL and not with_genes.all()
            try:
                if narrowed not in trainers:
                    kept = with_genes if narrowed else None
                    trainers[narrowed] = _Trainer(TrainingPatients(train, self.tuning, seed, kept))
                fits.append(trainers[narrowed].fit(classifier, integration))
            except NotEstimable as reason:
                fits.append(reason)
        return fits


class _Trainer:
    """Fits each classifier once on each data type, since the integrations are built from those fits."""

    def __init__(self, training: TrainingPatients) -> None:
        self._training = training
        self._known: dict[Variant, TrainedClassifier] = {}

    def fit(self, classifier: Classifier, integration: str) -> _FittedClassifier:
        if integration in (LATE_AND, LATE_OR):
            models = [self._on(classifier, EXPRESSION), self._on(classifier, CLINICAL)]
        elif integration == INTERMEDIATE and isinstance(classifier, Mixable):
            genes = cast(FilteredFit, self._on(classifier, EXPRESSION))
            chart = cast(FilteredFit, self._on(classifier, CLINICAL))
            models = [classifier.mix(self._training, genes, chart)]
        else:
            models = [self._on(classifier, integration)]
        return _FittedClassifier(self._training, models, integration)

    def _on(self, classifier: Classifier, data_type: str) -> TrainedClassifier:
        if (classifier, data_type) not in self._known:
            self._known[classifier, data_type] = classifier.fit(self._training, data_type)
        return self._known[classifier, data_type]


class _FittedClassifier:
    """One model, or the two of a late integration."""

    def __init__(self, training: TrainingPatients, models: Sequence[TrainedClassifier], integration: str) -> None:
        self._training, self._models = training, models
        self._either = integration != LATE_AND
        self._reads_genes = integration != CLINICAL
        self._held_out = settled(np.array([model.held_out for model in models]))
        self._cut = sensitive_cut(self._risk(self._held_out), training.poor)

    def _risk(self, parts: Floats) -> Floats:
        return np.asarray(parts[0]) if len(parts) == 1 else combined_rank(parts, self._held_out, self._either)

    def predict(self, test: View) -> Classified:
        patients = self._training.preparation.of(test)
        parts = settled(np.array([model.score(patients) for model in self._models]))
        if not np.isfinite(parts).all():
            raise NotEstimable("the classifier gave missing or infinite scores")
        risk = self._risk(parts)
        calls = _joined(parts, self._either) > 0
        scored = has_enough_genes(test) if self._reads_genes else None
        if scored is not None and not scored.any():
            raise NotEstimable("the test patients lack most of the genes")
        return Classified(
            score=risk, high_risk=calls, sensitive=risk >= self._cut, parts=parts, either=self._either, scored=scored
        )

    def tables(self) -> Mapping[str, Table]:
        genes, covariates = [], []
        tuned: dict[str, object] = {}
        for model in self._models:
            for data_type, rows in model.used.items():
                features = self._training.features(data_type)
                genes.append(features.names[rows[~features.clinical[rows]]])
                covariates.append(features.names[rows[features.clinical[rows]]])
            for setting, value in model.tuned.items():
                if len(self._models) > 1:  # the two classifiers of a late integration are told apart by data type
                    setting = f"{setting}_{next(iter(model.used))}"
                tuned[setting] = value
        chosen = ChosenFeatures(np.concatenate(genes), np.concatenate(covariates))
        return {"fits": {"genes": len(chosen.genes), "covariates": len(chosen.covariates), **tuned, "chosen": chosen}}
