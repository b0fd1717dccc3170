"""What a classifier is, and the inner loop that tunes it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from jointomics.analyses.classify.classifiers.features import CLINICAL, EARLY, EXPRESSION, PatientFeatures
from jointomics.analyses.classify.classifiers.training import RankedFold, TrainingPatients
from jointomics.arrays import Floats, Ints
from jointomics.corrections.scaled import inverse_root
from jointomics.described import Described

INTERMEDIATE, LATE_AND, LATE_OR = "intermediate", "late-and", "late-or"
INTEGRATIONS = (EXPRESSION, CLINICAL, EARLY, INTERMEDIATE, LATE_AND, LATE_OR)
UNMIXED = tuple(name for name in INTEGRATIONS if name != INTERMEDIATE)
ALPHAS = np.arange(101) / 100
FEW_SIZES = np.array([1, 2, 5, 10, 20, 50, 100, 200, 500, 1000])


@dataclass(frozen=True, eq=False)
class TrainedClassifier:
    """A fitted classifier. A score above 0 calls a patient poor."""

    score: Callable[[PatientFeatures], Floats]
    held_out: Floats
    """The training patients' scores, each from a fit that did not see them."""
    used: Mapping[str, Ints]
    """The rows of the features that it reads, by data type."""
    tuned: Mapping[str, object]


class Classifier(Described, ABC):
    """To add one, subclass ``Filtered`` in a new file and list it in ``catalogue.CLASSIFIERS``."""

    possible: tuple[str, ...] = UNMIXED
    """The integrations that it can do."""
    usual: tuple[str, ...] = INTEGRATIONS
    """The integrations to run when none is named."""
    intermediate_forms: tuple[str, ...] = ()
    """The classifiers that stand in for it, if it cannot mix two data types itself."""
    most_patients = 1_000_000

    @abstractmethod
    def fit(self, training: TrainingPatients, data_type: str) -> TrainedClassifier:
        """``data_type`` is expression, clinical or early; or intermediate, for one that integrates by itself."""


class Filtered(Classifier):
    """Learns from the best features, with one setting tuned in the inner folds: by default their number."""

    setting: str | None = None
    """The name of a setting other than the number of features."""

    @abstractmethod
    def scores(self, fold: RankedFold, settings: Ints) -> Floats:
        """Ascending settings x held patients. A score above 0 calls a patient poor."""

    def most_features(self, training: TrainingPatients, data_type: str) -> int:
        return training.tuning.most_features

    def settings(self, features: int, data_type: str) -> Ints:
        """The values that the inner loop tries, in ascending order."""
        return np.arange(1, features + 1)

    def used(self, fold: RankedFold, setting: int) -> Ints:
        """The places in the ranking of the features that the fitted classifier reads."""
        return np.arange(setting)

    def _within_reach(self, fold: RankedFold, settings: Ints) -> Floats:
        """Fewer features may vary in an inner fold than in all the training patients."""
        if self.setting or settings[-1] <= len(fold.train):
            return self.scores(fold, settings)
        sizes, places = np.unique(np.minimum(settings, len(fold.train)), return_inverse=True)
        return self.scores(fold, sizes)[places]

    def fit(self, training: TrainingPatients, data_type: str) -> FilteredFit:
        rankings = training.rankings(data_type, self.most_features(training, data_type))
        settings = self.settings(len(rankings[-1].rows), data_type)
        by_fold = []
        for ranking, members in zip(rankings[:-1], training.inner_members, strict=True):
            by_fold.append(self._within_reach(training.fold(data_type, ranking.rows, members), settings))
        held_out = training.held_out(by_fold)
        best = training.best(held_out)[0]
        chosen = settings[best]

        if self.setting:
            tuned = {self.setting: chosen}
            rows = [ranking.rows for ranking in rankings]
        else:
            tuned = {}
            rows = [ranking.rows[:chosen] for ranking in rankings]
        whole = training.fold(data_type, rows[-1], training.everyone)

        def score(patients: PatientFeatures) -> Floats:
            held = patients[data_type].values[rows[-1]]
            return np.asarray(self.scores(replace(whole, held=held), np.array([chosen]))[0])

        used = {data_type: rows[-1][self.used(whole, chosen)]}
        return FilteredFit(score, held_out[best].copy(), used, tuned, rows)


@dataclass(frozen=True, eq=False)
class FilteredFit(TrainedClassifier):
    rows: list[Ints]
    """The features that were kept for each row of ``TrainingPatients.members``."""


class Mixable(Filtered):
    """Has an intermediate integration: alpha times expression plus 1 - alpha times clinical."""

    possible = INTEGRATIONS

    @abstractmethod
    def mixed(self, expression: RankedFold, clinical: RankedFold, alphas: Floats) -> Floats:
        """Alphas x held patients, from all the features of both folds."""

    def whole(self, fold: RankedFold) -> Floats:
        """The held patients' scores from all the features of the fold."""
        return np.asarray(self.scores(fold, np.array([len(fold.train)]))[0])

    def mix(self, training: TrainingPatients, genes: FilteredFit, chart: FilteredFit) -> TrainedClassifier:
        """Each data type keeps the features that it chose alone. Among equally good alphas, the middle one wins.

        Alpha is judged in the inner folds: on the patients who chose them, even genes of pure noise beat the chart.
        """
        by_fold = []
        for number, members in enumerate(training.inner_members):
            inner_expression = training.fold(EXPRESSION, genes.rows[number], members)
            inner_clinical = training.fold(CLINICAL, chart.rows[number], members)
            by_fold.append(self.mixed(inner_expression, inner_clinical, ALPHAS))
        held_out = training.held_out(by_fold)
        tied = training.best(held_out)
        best = tied[len(tied) // 2]
        expression = training.fold(EXPRESSION, genes.rows[-1], training.everyone)
        clinical = training.fold(CLINICAL, chart.rows[-1], training.everyone)

        def score(patients: PatientFeatures) -> Floats:
            new_expression = replace(expression, held=patients[EXPRESSION].values[genes.rows[-1]])
            new_clinical = replace(clinical, held=patients[CLINICAL].values[chart.rows[-1]])
            return np.asarray(self.mixed(new_expression, new_clinical, ALPHAS[[best]])[0])

        used = {EXPRESSION: genes.rows[-1], CLINICAL: chart.rows[-1]}
        return TrainedClassifier(score, held_out[best].copy(), used, {"alpha": ALPHAS[best]})


def few_sizes(features: int) -> Ints:
    """For classifiers that must be fitted anew for each number of features."""
    return np.append(FEW_SIZES[features > FEW_SIZES], features)


def running_inverse_norms(values: Floats) -> Floats:
    """For each column, 1 / the length of its first 1, 2, ... entries."""
    return inverse_root(np.cumsum(values**2, axis=0))


def unit_columns(values: Floats) -> Floats:
    return values * inverse_root((values**2).sum(axis=0))
