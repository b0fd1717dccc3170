"""The labelled training patients of one split, with the inner folds and rankings that all classifiers share."""

from dataclasses import dataclass

import numpy as np

from jointomics.analyses.classify.classifiers.features import (
    CLINICAL,
    EARLY,
    EXPRESSION,
    FeatureTable,
    PatientFeatures,
    Preparation,
)
from jointomics.analyses.classify.classifiers.labels import POOR, UNKNOWN, Labelled, censoring_weights, classes_at
from jointomics.analyses.classify.classifiers.ranking import Ranking, rank
from jointomics.arrays import Bools, Floats, Ints
from jointomics.errors import NotEstimable
from jointomics.parallel.seeds import Seed
from jointomics.study.view import View

FEWEST_IN_CLASS = 3
CRITERIA = ("error", "auc")


@dataclass(frozen=True)
class Tuning:
    """What is asked of the inner loop."""

    horizon: float
    criterion: str = "error"
    inner_folds: int = 10
    most_features: int = 200
    pooled: bool = False


@dataclass(frozen=True, eq=False)
class RankedFold:
    """Patients to learn from and patients to score, as features x patients with the best feature first."""

    train: Floats
    poor: Bools
    held: Floats
    discrete: Bools
    seed: Seed
    measured: Bools | None = None
    """Where ``train`` holds measured values, if a cohort lacks any feature."""

    def first(self, size: int) -> RankedFold:
        measured = None if self.measured is None else self.measured[:size]
        return RankedFold(self.train[:size], self.poor, self.held[:size], self.discrete[:size], self.seed, measured)


def settled(scores: Floats) -> Floats:
    """Without the rounding errors that would order tied patients, such as all those on one side of one feature."""
    return np.round(scores, 12)


def deal(cells: Ints, folds: int, generator: np.random.Generator) -> Ints:
    """A random fold for each patient, stratified by ``cells``, whose last bit is the class."""
    by_class_then_cell = np.lexsort((generator.permutation(len(cells)), cells, cells & 1))
    return by_class_then_cell.argsort() % folds


class TrainingPatients:
    """``members`` has a row for each inner fold, marking who trains in it, and a last row of everyone.

    With ``kept``, only the marked patients teach.
    """

    def __init__(self, train: View, tuning: Tuning, seed: Seed, kept: Bools | None = None) -> None:
        self.tuning, self.seed = tuning, seed
        self.preparation = Preparation(train)
        classes = classes_at(train.outcome, tuning.horizon)
        labelled = classes != UNKNOWN
        if kept is not None:
            labelled &= kept
        self._patients = PatientFeatures(self.preparation, train, labelled)

        outcome, cohort_of = train.outcome, train.strata
        weights = [
            censoring_weights(outcome[cohort_of == number], tuning.horizon) for number in range(len(train.parts))
        ]
        strata = np.zeros_like(cohort_of) if tuning.pooled else cohort_of
        self.labels = Labelled(classes == POOR, np.concatenate(weights), strata)[labelled]
        self.poor = self.labels.poor
        poor, good = np.count_nonzero(self.poor), np.count_nonzero(~self.poor)
        if min(poor, good) < FEWEST_IN_CLASS:
            raise NotEstimable(f"{poor} poor and {good} good outcomes to train on, and each needs {FEWEST_IN_CLASS}")

        folds = min(tuning.inner_folds, len(self.poor))
        fold_of = deal(self.labels.cells, folds, seed.child("inner").generator())
        self.members = fold_of != np.arange(folds + 1)[:, None]
        self.inner_members, self.everyone = self.members[:-1], self.members[-1]
        self._rankings: dict[tuple[str, int], list[Ranking]] = {}

    def features(self, data_type: str) -> FeatureTable:
        return self._patients[data_type]

    def rankings(self, data_type: str, most: int) -> list[Ranking]:
        """One for each row of ``members``."""
        rankings = self._ranked(data_type, most)
        if not all(len(ranking.rows) for ranking in rankings):
            raise NotEstimable(f"no {data_type} feature varies among the training patients of every inner fold")
        return rankings

    def _ranked(self, data_type: str, most: int) -> list[Ranking]:
        if data_type == EARLY:
            pairs = zip(self._ranked(EXPRESSION, most), self._ranked(CLINICAL, most), strict=True)
            return [genes.joined(chart, len(self.features(EXPRESSION).names), most) for genes, chart in pairs]
        features = self.features(data_type)
        most = min(most, max(len(features.names), 1))
        if (data_type, most) not in self._rankings:
            self._rankings[data_type, most] = rank(features, self.poor, self.members, most)
        return self._rankings[data_type, most]

    def fold(self, data_type: str, rows: Ints, members: Bools) -> RankedFold:
        """These features, to learn from ``members`` and score the rest; or themselves, if nobody is left."""
        features = self.features(data_type)
        values = features.values[rows]
        if members.all():
            train = held = values
        else:
            train, held = values.compress(members, axis=1), values.compress(~members, axis=1)
        measured = None if features.gaps is None else features.gaps.measured(rows).compress(members, axis=1)
        return RankedFold(train, self.poor[members], held, features.discrete[rows], self.seed, measured)

    def held_out(self, by_fold: list[Floats]) -> Floats:
        """Put each inner fold's settings x patients together, in the order of the patients."""
        scores = np.empty((len(by_fold[0]), len(self.poor)))
        for members, fold_scores in zip(self.inner_members, by_fold, strict=True):
            scores[:, ~members] = fold_scores
        return scores

    def best(self, scores: Floats) -> Ints:
        """The rows of settings x patients that share the best value of the criterion."""
        usable, scores = np.isfinite(scores).all(axis=1), settled(scores)
        if not usable.any():
            raise NotEstimable("the classifier gave missing or infinite scores")
        loss = -self.labels.auc(scores) if self.tuning.criterion == "auc" else self.labels.error(scores > 0)
        return np.flatnonzero(usable & (loss <= loss[usable].min() + 1e-12))
