"""Trees whose root is a nearest mean on one data type, and whose other nodes are nearest means on the other."""

from dataclasses import dataclass, replace

import numpy as np

from jointomics.analyses.classify.classifiers.classifier import INTERMEDIATE, Classifier, Model
from jointomics.analyses.classify.classifiers.features import CLINICAL, EXPRESSION, Patients, Rows
from jointomics.analyses.classify.classifiers.nearest_mean import NearestMean
from jointomics.analyses.classify.classifiers.ranking import rank
from jointomics.analyses.classify.classifiers.training import Training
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
        self.name = f"hybrid-{root[0]}"
        self._levels = [root] + [CLINICAL if root == EXPRESSION else EXPRESSION] * (MOST_DEPTH - 1)

    def fit(self, training: Training, data_type: str) -> Model:
        training.rankings(self._levels[0], FEATURES[self._levels[0]])  # refuses if the root has nothing to split on
        own = {name: training.features(name).values for name in FEATURES}
        inner = [_Node(members, members, ~members) for members in training.members[:-1]]
        held_out = _grow(training, self._levels, inner, own)[0]
        depth = training.best(held_out)[0] + 1
        everyone = training.members[-1]

        def grown(held: dict[str, Floats | Rows]) -> tuple[Floats, dict[str, list[int]]]:
            root = _Node(everyone, everyone, np.ones(held[CLINICAL][:0].shape[1], np.bool_))
            return _grow(training, self._levels[:depth], [root], held)

        def score(patients: Patients) -> Floats:
            return np.asarray(grown({name: patients[name].values for name in FEATURES})[0][-1])

        used = {name: np.array(list(dict.fromkeys(rows)), np.int64) for name, rows in grown(own)[1].items()}
        return Model(score, held_out[depth - 1], used, {"depth": depth})


def _grow(
    training: Training, levels: list[str], nodes: list[_Node], held: dict[str, Floats | Rows]
) -> tuple[Floats, dict[str, list[int]]]:
    """Depths x held patients, and the features read. Only branches that a held patient takes are grown."""
    poor, scores = training.poor, np.zeros((len(levels), len(nodes[0].arrivals)))
    used: dict[str, list[int]] = {name: [] for name in FEATURES}
    for depth, data_type in enumerate(levels):
        nodes = [n for n in nodes if n.members.sum() >= FEWEST_TO_SPLIT and 0 < poor[n.members].mean() < 1]
        if not nodes:
            break
        features, children = training.features(data_type), []
        rankings = rank(features, poor, np.array([node.members for node in nodes]), FEATURES[data_type])
        for node, rows in zip(nodes, (ranking.rows for ranking in rankings), strict=True):
            if not len(rows):
                continue
            fold = training.fold(data_type, rows, node.members)
            passing = np.hstack([fold.train, held[data_type][rows].compress(node.arrivals, 1)])
            called_poor = NearestMean().whole(replace(fold, held=passing)) > 0
            if not 0 < called_poor[: len(fold.poor)].mean() < 1:
                continue
            used[data_type] += rows.tolist()
            for side in (called_poor, ~called_poor):
                members, arrivals = node.members.copy(), node.arrivals.copy()
                members[node.members], arrivals[node.arrivals] = side[: len(fold.poor)], side[len(fold.poor) :]
                if arrivals.any():
                    scores[depth:, arrivals] = leaf_score(poor[members], poor[node.tree])
                    children.append(_Node(node.tree, members, arrivals))
        nodes = children
    return scores, used
