"""What the engine asks of a model."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from jointomics.arrays import Bools, Floats, Table
from jointomics.errors import NotEstimable
from jointomics.parallel.seeds import Seed
from jointomics.study.view import View

Labels = Mapping[str, object]
"""The columns that name a model's rows in every table, such as ``{"method": "combat", "size": 100}``."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Prediction:
    """For the test patients in order. Subclass it where an analysis needs more."""

    score: Floats
    """Higher means higher risk. It is on a scale of its own: ``incidence`` gives absolute risks."""
    high_risk: Bools | None = None
    log_hazard: Floats | None = None
    """The calibrated model's linear predictor for the event, whose slope on test patients should be 1."""
    incidence: Callable[[Floats], Floats] | None = None
    """From times to the absolute risk of the event by each, patients x times. It allows for competing events.

    It raises ``NotEstimable`` for a time beyond the training follow-up.
    """
    covariates: Sequence[str] = ()
    """The study's covariates that went into ``score``."""
    null_scores: Floats | None = None
    """Random signatures x patients."""
    null_rival: Floats | None = None
    """The model's genes, weighted as the random ones are. This is what they are compared with; ``score`` if None."""
    notes: Sequence[str] = ()


class CohortNotScored(NotEstimable):
    """Raised by ``predict`` for one test cohort. The model is then judged on the others."""

    def __init__(self, reason: str, cohort: str) -> None:
        super().__init__(reason)
        self.cohort = cohort


class Fitted(Protocol):
    def predict(self, test: View) -> Prediction:
        """``test`` has no outcomes. May raise ``NotEstimable``."""

    def tables(self) -> Mapping[str, Table]:
        """What was learned, by table name. The engine adds the columns that name split and model."""


Fits = Sequence[Fitted | NotEstimable]
"""One for each entry of ``Method.labels``."""


class Method(ABC):
    """One or more models that share work, such as signatures of several sizes from one screen."""

    labels: Sequence[Labels]
    batch_size = 1
    """Splits handed to ``fit_many`` at once."""
    uses_test_expression = False
    """If so, each training view carries its test patients as ``unlabelled``."""
    holds_gil = False
    """If so, and the work takes seconds, local workers are processes rather than threads."""
    needs_training = True
    """If not, ``fit`` is also called with a view that has no patients."""
    needs_shared_genes = True
    """If not, ``fit`` is also called where the two sides have no gene in common, with views on no genes."""

    @abstractmethod
    def fit(self, train: View, seed: Seed) -> Fits:
        """Raising ``NotEstimable`` fails all the models, and the run goes on."""

    def fit_many(self, trains: Sequence[View], seeds: Sequence[Seed]) -> Sequence[Fits]:
        """Override this where many folds advance together in one matrix product."""
        return [self._fit_or_fail(train, seed) for train, seed in zip(trains, seeds, strict=True)]

    def uncalibrated(self) -> Method:
        """The same ``score`` at less cost, without ``log_hazard`` and ``incidence``."""
        return self

    def _fit_or_fail(self, train: View, seed: Seed) -> Fits:
        try:
            return self.fit(train, seed)
        except NotEstimable as reason:
            return [reason] * len(self.labels)


@dataclass(eq=False)
class Best(Method):
    """In each split, the model of the other methods whose ``inner_c`` is highest. It fits nothing itself.

    The rivals are the fitted models that have that attribute, which they compute from training patients alone.
    """

    labels: Sequence[Labels]

    colour = "#7B3294"

    def fit(self, train: View, seed: Seed) -> Fits:
        raise NotEstimable("no model could be cross-fitted on the training patients")


def best_of(inner_c: Sequence[float]) -> int | None:
    """The position of the highest value, or of the first such. None if all are NaN."""
    if np.isnan(inner_c).all():
        return None
    return int(np.nanargmax(inner_c))
