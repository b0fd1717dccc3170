"""Classification trees by Gini's index, with balanced class weights."""

import numpy as np

from jointomics.analyses.classify.classifiers.classifier import Filtered
from jointomics.analyses.classify.classifiers.training import RankedFold, TrainingPatients
from jointomics.arrays import Bools, Floats, Ints
from jointomics.parallel.compiled import kernel

MOST_DEPTH = 10
HYBRID_TREES = ("hybrid-c", "hybrid-e")


class UnprunedTree(Filtered):
    """Grown until pure on a tuned number of features. The score is the leaf's weighted poor share minus a half."""

    name = "tree2"
    help = sentence = "an unpruned tree"
    intermediate_forms = HYBRID_TREES

    def scores(self, fold: RankedFold, settings: Ints) -> Floats:
        return np.asarray(_grown(fold, settings, np.array([len(fold.poor)]))[0][:, 0])


class DepthTunedTree(Filtered):
    """Chooses among all features. Of equally good splits it takes the one on the better-ranked feature."""

    name = "tree1"
    help = sentence = "a tree of tuned depth"
    intermediate_forms = HYBRID_TREES
    setting = "depth"

    def most_features(self, training: TrainingPatients, data_type: str) -> int:
        return len(training.features(data_type).names)

    def settings(self, features: int, data_type: str) -> Ints:
        return np.arange(1, MOST_DEPTH + 1)

    def scores(self, fold: RankedFold, settings: Ints) -> Floats:
        return np.asarray(_grown(fold, np.array([len(fold.train)]), settings)[0][0])

    def used(self, fold: RankedFold, setting: int) -> Ints:
        return np.flatnonzero(_grown(fold, np.array([len(fold.train)]), np.array([setting]))[1])


def leaf_score(in_leaf: Bools, poor: Bools) -> float:
    """``in_leaf`` are the labels of a leaf's patients, and ``poor`` those of all."""
    poor_share, good_share = in_leaf.sum() / poor.sum(), (~in_leaf).sum() / (~poor).sum()
    return float(poor_share / (poor_share + good_share) - 0.5)


def _grown(fold: RankedFold, sizes: Ints, depths: Ints) -> tuple[Floats, Bools]:
    train = fold.train[: sizes[-1]]
    return _grow(train, train.argsort(axis=1).astype(np.int32), fold.poor, fold.held, sizes, depths)


_leaf_score = kernel(leaf_score)


@kernel
def _best_split(values: Floats, order: Ints, poor: Bools, poor_total: int, weight: float) -> tuple[float, int]:
    """The least impurity on one feature, and how many of ``order`` go left. Good patients weigh 1."""
    # Impurities are compared as fractions, which saves a division for every patient.
    best_numerator, best_denominator, place = 1e150, 1.0, 0
    good_total, poor_so_far = len(order) - poor_total, 0
    for left in range(1, len(order)):
        poor_so_far += poor[order[left - 1]]
        poor_left, good_left = poor_so_far * weight, float(left - poor_so_far)
        poor_right, good_right = (poor_total - poor_so_far) * weight, good_total - good_left
        all_left, all_right = poor_left + good_left, poor_right + good_right
        numerator = poor_left * good_left * all_right + poor_right * good_right * all_left
        denominator = all_left * all_right
        better = numerator * best_denominator < best_numerator * denominator * (1 - 1e-12)
        if better and values[order[left - 1]] < values[order[left]]:
            best_numerator, best_denominator, place = numerator, denominator, left
    return best_numerator / best_denominator, place


@kernel
def _kept(order: Ints, kept: Bools, patients: int) -> Ints:
    """Each feature's sorted patients, without those who went the other way."""
    flat, place = np.empty(len(order) * patients + 1, order.dtype), 0
    for patient in order.ravel():
        flat[place] = patient
        place += kept[patient]
    return flat[:-1].reshape(len(order), patients)


@kernel
def _grow(train: Floats, order: Ints, poor: Bools, held: Floats, sizes: Ints, depths: Ints) -> tuple[Floats, Bools]:
    """Scores as sizes x depths x held patients, and the features split on. ``order`` sorts each feature.

    Trees on more features share a node for as long as no further feature splits it better, so a node
    stands for a run of sizes. Only branches that a held patient takes are grown.
    """
    scores, used = np.empty((len(sizes), len(depths), held.shape[1])), np.zeros(len(train), np.bool_)
    weight = (~poor).sum() / poor.sum()
    nodes = [(order, np.arange(held.shape[1]), 0, len(sizes), 0)]
    while nodes:
        order, arrivals, first, stop, depth = nodes.pop()
        labels = poor[order[0]]
        score, poor_total = _leaf_score(labels, poor), labels.sum()
        for size in range(first, stop):
            for number in range(np.searchsorted(depths, depth), len(depths)):
                for patient in arrivals:
                    scores[size, number, patient] = score
        if depth >= depths[-1] or poor_total == 0 or poor_total == len(labels):
            continue
        # For each size, the best of that many features.
        features, places, least = np.full(len(sizes), -1), np.zeros(len(order), np.int64), 1e100
        size, best = first, -1
        for feature in range(len(order)):
            impurity, places[feature] = _best_split(train[feature], order[feature], poor, poor_total, weight)
            if impurity < least * (1 - 1e-12):
                least, best = impurity, feature
            if feature + 1 == sizes[size]:
                features[size] = best
                size += 1
        # One pair of children for each run of sizes that chose the same feature.
        for size in range(first, stop):
            feature = features[size]
            if size + 1 < stop and features[size + 1] == feature:
                continue
            if feature >= 0:
                used[feature], left = True, places[feature]
                lower, upper = train[feature, order[feature, left - 1]], train[feature, order[feature, left]]
                goes_left = held[feature][arrivals] <= (lower + upper) / 2
                within_size = order[: sizes[size]]
                if goes_left.any():
                    child = _kept(within_size, train[feature] <= lower, left)
                    nodes.append((child, arrivals[goes_left], first, size + 1, depth + 1))
                if not goes_left.all():
                    child = _kept(within_size, train[feature] > lower, len(labels) - left)
                    nodes.append((child, arrivals[~goes_left], first, size + 1, depth + 1))
            first = size + 1
    return scores, used
