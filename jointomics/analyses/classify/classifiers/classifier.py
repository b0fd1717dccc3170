"""What a classifier is, and the inner loop that tunes it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from jointomics.analyses.classify.classifiers.features import CLINICAL, EARLY, EXPRESSION, Patients
from jointomics.analyses.classify.classifiers.training import Fold, Training
from jointomics.arrays import Floats, Ints
from jointomics.corrections.scaled import inverse_root

INTERMEDIATE, LATE_AND, LATE_OR = "intermediate", "late-and", "late-or"
INTEGRATIONS = (EXPRESSION, CLINICAL, EARLY, INTERMEDIATE, LATE_AND, LATE_OR)
UNMIXED = tuple(name for name in INTEGRATIONS if name != INTERMEDIATE)
ALPHAS = np.arange(101) / 100
FEW_SIZES = np.array([1, 2, 5, 10, 20, 50, 100, 200, 500, 1000])


@dataclass(frozen=True, eq=False)
class Model:
    """A fitted classifier. A score above 0 calls a patient poor."""

    score: Callable[[Patients], Floats]
    held_out: Floats
    """The training patients' scores, each from a fit that did not see them."""
    used: Mapping[str, Ints]
    """The rows of the features that it reads, by data type."""
    tuned: Mapping[str, object]


class Classifier(ABC):
    """To add one, subclass ``Filtered`` in a new file and list it in ``catalogue.CLASSIFIERS``."""

    name: str
    possible: tuple[str, ...] = UNMIXED
    usual: tuple[str, ...] = INTEGRATIONS
    """The integrations to run when none is named."""
    most_patients = 1_000_000

    @abstractmethod
    def fit(self, training: Training, data_type: str) -> Model:
        """``data_type`` is expression, clinical or early; or intermediate, for one that integrates by itself."""


class Filtered(Classifier):
    """Learns from the best features, with one setting tuned in the inner folds: by default their number."""

    setting: str | None = None
    """The name of a setting other than the number of features."""

    @abstractmethod
    def scores(self, fold: Fold, settings: Ints) -> Floats:
        """Ascending settings x held patients. A score above 0 calls a patient poor."""

    def most_features(self, training: Training, data_type: str) -> int:
        return training.tuning.most_features

    def settings(self, features: int, data_type: str) -> Ints:
        return np.arange(1, features + 1)

    def used(self, fold: Fold, setting: int) -> Ints:
        """The places in the ranking of the features that the fitted classifier reads."""
        return np.arange(setting)

    def _within_reach(self, fold: Fold, settings: Ints) -> Floats:
        """Fewer features may vary in an inner fold than in all the training patients."""
        if self.setting or settings[-1] <= len(fold.train):
            return self.scores(fold, settings)
        sizes, places = np.unique(np.minimum(settings, len(fold.train)), return_inverse=True)
        return self.scores(fold, sizes)[places]

    def fit(self, training: Training, data_type: str) -> "Tuned":
        rankings = training.rankings(data_type, self.most_features(training, data_type))
        settings = self.settings(len(rankings[-1].rows), data_type)
        folds = (training.fold(data_type, r.rows, own) for r, own in zip(rankings, training.members[:-1], strict=False))
        held_out = training.held_out([self._within_reach(fold, settings) for fold in folds])
        best = training.best(held_out)[0]
        chosen, kept = settings[best : best + 1], None if self.setting else settings[best]
        rows = [own.rows[:kept] for own in rankings]
        whole = training.fold(data_type, rows[-1], training.members[-1])

        def score(patients: Patients) -> Floats:
            return np.asarray(self.scores(replace(whole, held=patients[data_type].values[rows[-1]]), chosen)[0])

        used = {data_type: rows[-1][self.used(whole, chosen[0])]}
        return Tuned(score, held_out[best].copy(), used, {self.setting: chosen[0]} if self.setting else {}, rows)


@dataclass(frozen=True, eq=False)
class Tuned(Model):
    rows: list[Ints]
    """The features that were kept for each row of ``Training.members``."""


class Mixable(Filtered):
    """Has an intermediate integration: alpha times expression plus 1 - alpha times clinical."""

    possible = INTEGRATIONS

    @abstractmethod
    def mixed(self, expression: Fold, clinical: Fold, alphas: Floats) -> Floats:
        """Alphas x held patients, from all the features of both folds."""

    def whole(self, fold: Fold) -> Floats:
        return np.asarray(self.scores(fold, np.array([len(fold.train)]))[0])

    def mix(self, training: Training, models: Mapping[str, Tuned]) -> Model:
        """Each data type keeps the features that it chose alone. Among equally good alphas, the middle one."""

        def folds(number: int) -> list[Fold]:
            return [training.fold(own, models[own].rows[number], training.members[number]) for own in models]

        expression, clinical = folds(-1)
        tied = training.best(self.mixed(expression, clinical, ALPHAS))
        alpha = ALPHAS[tied[len(tied) // 2], None]
        used = {own: model.rows[-1] for own, model in models.items()}

        def score(patients: Patients) -> Floats:
            genes, chart = (patients[own].values[rows] for own, rows in used.items())
            return np.asarray(self.mixed(replace(expression, held=genes), replace(clinical, held=chart), alpha)[0])

        inner = map(folds, range(len(training.members) - 1))
        held_out = training.held_out([self.mixed(genes, chart, alpha) for genes, chart in inner])[0]
        return Model(score, held_out, used, {"alpha": alpha[0]})


def few_sizes(features: int) -> Ints:
    """For classifiers that must be fitted anew for each number of features."""
    return np.append(FEW_SIZES[features > FEW_SIZES], features)


def running_inverse_norms(values: Floats) -> Floats:
    """For each column, 1 / the length of its first 1, 2, ... entries."""
    return inverse_root(np.cumsum(values**2, axis=0))


def unit_columns(values: Floats) -> Floats:
    return values * inverse_root((values**2).sum(axis=0))
