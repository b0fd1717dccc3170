"""Any classifier of scikit-learn, with the number of ranked features tuned like that of ours."""

from typing import Any

import numpy as np

from jointomics.analyses.classify.classifiers.classifier import Filtered, few_sizes
from jointomics.analyses.classify.classifiers.training import RankedFold
from jointomics.arrays import Floats, Ints
from jointomics.errors import InputError, NotEstimable
from jointomics.estimators import fresh_copy


class OutsideClassifier(Filtered):
    """The score is its decision function, or else its probability of poor outcome minus a half."""

    def __init__(self, estimator: Any) -> None:
        from sklearn.base import BaseEstimator, is_classifier

        name = type(estimator).__name__

        if not isinstance(estimator, BaseEstimator) or not is_classifier(estimator):
            raise InputError(f"{name} is not a classifier. Pass a name, or an instance of a scikit-learn classifier.")
        self.estimator = estimator
        self.name = self.sentence = name

    def settings(self, features: int, data_type: str) -> Ints:
        return few_sizes(features)

    def scores(self, fold: RankedFold, settings: Ints) -> Floats:
        """A size that the estimator refuses, as a PCA does too few features, is passed over."""
        scores, refusals = np.full((len(settings), fold.held.shape[1]), np.nan), []
        for number, size in enumerate(settings):
            try:
                scores[number] = self._score(fold.first(size))
            except ValueError as refusal:
                refusals.append(refusal)
        if len(refusals) == len(settings):
            raise NotEstimable(f"{self.name} failed: {' '.join(str(refusals[-1]).split())}")
        return scores

    def _score(self, fold: RankedFold) -> Any:
        model = fresh_copy(self.estimator, fold.seed.integer())
        # Copies, since an estimator may write to its input.
        model.fit(fold.train.T.copy(), fold.poor.astype(np.int64))
        held = fold.held.T.copy()
        if hasattr(model, "decision_function"):
            return model.decision_function(held)
        if hasattr(model, "predict_proba"):
            return model.predict_proba(held)[:, 1] - 0.5
        return model.predict(held) - 0.5
