"""Trees whose root is a nearest mean on one data type, and whose other nodes are nearest means on the other."""

from dataclasses import dataclass, replace

import numpy as np

from jointomics.analyses.classify.classifiers.classifier import INTERMEDIATE, Classifier, TrainedClassifier
from jointomics.analyses.classify.classifiers.features import CLINICAL, EXPRESSION, LazyRows, PatientFeatures
from jointomics.analyses.classify.classifiers.nearest_mean import NearestMean
from jointomics.analyses.classify.classifiers.ranking import rank
from jointomics.analyses.classify.classifiers.training import TrainingPatients
from jointomics.analyses.classify.classifiers.trees import leaf_score
from jointomics.arrays import Bools, Floats

FEATURES = {EXPRESSION: 100, CLINICAL: 10}
MOST_DEPTH = 5
FEWEST_TO_SPLIT = 10


@dataclass(frozen=True, eq=False)
class _Node:
    """``tree`` and ``members`` mark who teaches the whole tree and this node; ``arrivals`` mark the held patients."""

    tree: Bools
    members: Bools
    arrivals: Bools


class HybridTree(Classifier):
    """The score is the leaf's weighted poor share minus a half."""

    possible = usual = (INTERMEDIATE,)

    def __init__(self, root: str) -> None:
        if root == EXPRESSION:
            self.name, self.help = "hybrid-e", "a tree with an expression root"
            self.sentence = "a tree of nearest means with an expression root"
            below = CLINICAL
        else:
            self.name, self.help = "hybrid-c", "a tree with a clinical root"
            self.sentence = "a tree of nearest means with a clinical root"
            below = EXPRESSION
        self._levels = [root] + [below] * (MOST_DEPTH - 1)

    def fit(self, training: TrainingPatients, data_type: str) -> TrainedClassifier:
        training.rankings(self._levels[0], FEATURES[self._levels[0]])  # refuses if the root has nothing to split on
        training_values = {name: training.features(name).values for name in FEATURES}
        inner_roots = [_Node(members, members, ~members) for members in training.inner_members]
        held_out, _ = _grow(training, self._levels, inner_roots, training_values)
        depth = training.best(held_out)[0] + 1

        def grown(held: dict[str, Floats | LazyRows]) -> tuple[Floats, dict[str, list[int]]]:
            arrivals = np.ones(held[CLINICAL][:].shape[1], np.bool_)
            root = _Node(training.everyone, training.everyone, arrivals)
            return _grow(training, self._levels[:depth], [root], held)

        def score(patients: PatientFeatures) -> Floats:
            by_depth, _ = grown({name: patients[name].values for name in FEATURES})
            return np.asarray(by_depth[-1])

        _, read = grown(training_values)
        used = {name: np.array(list(dict.fromkeys(rows)), np.int64) for name, rows in read.items()}
        return TrainedClassifier(score, held_out[depth - 1], used, {"depth": depth})


def _grow(
    training: TrainingPatients, levels: list[str], nodes: list[_Node], held: dict[str, Floats | LazyRows]
) -> tuple[Floats, dict[str, list[int]]]:
    """Return scores as depths x held patients, and the features read.

    Only the branches that a held patient takes are grown.
    """
    poor = training.poor
    scores = np.zeros((len(levels), len(nodes[0].arrivals)))
    used: dict[str, list[int]] = {name: [] for name in FEATURES}
    for depth, data_type in enumerate(levels):
        nodes = [node for node in nodes if node.members.sum() >= FEWEST_TO_SPLIT and _is_mixed(poor[node.members])]
        if not nodes:
            break
        rankings = rank(
            training.features(data_type), poor, np.array([node.members for node in nodes]), FEATURES[data_type]
        )
        children = []
        for node, ranking in zip(nodes, rankings, strict=True):
            if not len(ranking.rows):
                continue
            # The node's nearest mean sends both its members and the held patients on.
            fold = training.fold(data_type, ranking.rows, node.members)
            arriving = held[data_type][ranking.rows].compress(node.arrivals, axis=1)
            called_poor = NearestMean().whole(replace(fold, held=np.hstack([fold.train, arriving]))) > 0
            member_calls, arrival_calls = np.split(called_poor, [len(fold.poor)])
            if not _is_mixed(member_calls):
                continue
            used[data_type] += ranking.rows.tolist()
            for call in (True, False):
                members, arrivals = node.members.copy(), node.arrivals.copy()
                members[node.members] = member_calls == call
                arrivals[node.arrivals] = arrival_calls == call
                if arrivals.any():
                    scores[depth:, arrivals] = leaf_score(poor[members], poor[node.tree])
                    children.append(_Node(node.tree, members, arrivals))
        nodes = children
    return scores, used


def _is_mixed(marks: Bools) -> bool:
    return bool(marks.any() and not marks.all())
