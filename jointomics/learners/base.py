"""What the model asks of a learner and of a selector."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
import pandas as pd

from jointomics.arrays import Floats, Ints
from jointomics.described import Described
from jointomics.parallel.seeds import Seed
from jointomics.records import storable
from jointomics.study.outcome import Outcome


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """Corrected values as patients x genes, each patient's cohort by number, and each gene's screening weight.

    The values are finite: a gene that a cohort lacks is constant in that cohort.
    """

    x: Floats
    genes: pd.Index
    outcome: Outcome
    strata: Ints
    screen_weights: Floats

    def with_genes(self, columns: Ints) -> TrainingSet:
        return replace(
            self, x=self.x[:, columns], genes=self.genes[columns], screen_weights=self.screen_weights[columns]
        )


class Scorer(Protocol):
    """What a learner learned. Built-in ones are ``storable``, and hold no patient's values."""

    @property
    def weights(self) -> Floats | None:
        """Each gene's weight in the score, if the score is linear."""

    def risk(self, x: Floats) -> Floats:
        """From patients x the training genes. Higher means higher risk."""


@storable("linear score")
@dataclass(frozen=True, eq=False)
class LinearScore:
    weights: Floats
    intercept: float = 0.0

    def risk(self, x: Floats) -> Floats:
        # Not a matrix product, whose rounding would split patients with equal values.
        return np.asarray((x * self.weights).sum(axis=1) + self.intercept)


class Learner(Described, ABC):
    """To add one, subclass this in a new file and list it in ``catalogue.LEARNERS``."""

    holds_gil = False
    """If so, and the work takes seconds, local workers are processes rather than threads."""

    @abstractmethod
    def fit(self, training: TrainingSet, seed: Seed) -> Scorer:
        """Any tuning happens here, within the training patients. May raise ``NotEstimable``."""


class Selector(Described, ABC):
    """Narrows the screened genes before a learner sees them. List a new one in ``catalogue.SELECTORS``."""

    holds_gil = False

    @abstractmethod
    def select(self, training: TrainingSet, seed: Seed) -> Ints:
        """The ascending positions of the genes to keep. Raises ``NotEstimable`` if there are none."""
