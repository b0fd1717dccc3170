"""Edén's committee of 60 small neural networks, which all train side by side."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from jointomics.analyses.classify.classifiers.classifier import Classifier, TrainedClassifier
from jointomics.analyses.classify.classifiers.features import CLINICAL, PatientFeatures
from jointomics.analyses.classify.classifiers.training import TrainingPatients, deal
from jointomics.arrays import Bools, Floats

REPEATS, FOLDS = 20, 3
HIDDEN_NODES, DECAYS, EPOCHS = (0, 2, 3), (0.0, 0.01), (50, 100)
RATE, SHRINKAGE, MOMENTUM = 0.5, 0.98, 0.1
RANKED_FEATURES = 10


@dataclass(frozen=True, eq=False)
class Networks:
    """Networks run along the last axis. Each layer's last row is its bias.

    ``inner`` is hidden nodes x (features + 1) x networks. ``outer`` has a row for each hidden node or,
    without any, for each feature.
    """

    inner: Any
    outer: Any

    @staticmethod
    def random(features: int, hidden: int, networks: int, generator: np.random.Generator) -> Networks:
        """Starting weights, which are smaller where a node has more inputs."""
        outer_inputs = (hidden or features) + 1
        inner = generator.uniform(-1, 1, (hidden, features + 1, networks)) / np.sqrt(features + 1)
        outer = generator.uniform(-1, 1, (outer_inputs, networks)) / np.sqrt(outer_inputs)
        return Networks(_single(inner), _single(outer))

    def forward(self, inputs: Any) -> tuple[Any, Any]:
        """The hidden nodes, and the output minus a half, patients x networks. ``inputs`` end with ones."""
        hidden = np.tanh(inputs @ self.inner)
        if len(hidden):
            output = np.einsum("hpn,hn->pn", hidden, self.outer[:-1]) + self.outer[-1]
        else:
            output = inputs @ self.outer
        return hidden, np.tanh(output / 2) / 2

    def gradients(self, inputs: Any, targets: Any, shares: Any) -> tuple[Any, Any]:
        """Of the mean cross-entropy over each network's own patients, whose ``shares`` add up to 1."""
        hidden, miss = self.forward(inputs)
        miss -= targets
        miss *= shares
        if not len(hidden):
            return self.inner, inputs.T @ miss
        passed_on = hidden * miss
        outer = np.vstack([inputs[:, -1] @ passed_on, inputs[:, -1] @ miss])
        # The slope of tanh is 1 - hidden squared. Working in place saves most of the time.
        passed_on *= hidden
        return inputs.T @ np.subtract(miss, passed_on, out=passed_on) * self.outer[:-1, None], outer

    def trained(self, inputs: Any, poor: Bools, members: Bools, decay: Floats) -> list[Networks]:
        """After each of ``EPOCHS``, with one step an epoch. ``members`` is patients x networks."""
        targets, shares = _single(poor[:, None] - 0.5), _single(members / members.sum(axis=0))
        layers, stages = [self.inner, self.outer], []
        steps = [np.zeros_like(layer) for layer in layers]
        decays = []
        for layer in layers:
            is_weight = np.arange(layer.shape[-2]) < layer.shape[-2] - 1  # a bias does not decay
            decays.append(_single(np.outer(is_weight, decay)))
        for epoch in range(EPOCHS[-1]):
            for number, gradient in enumerate(Networks(*layers).gradients(inputs, targets, shares)):
                slope = gradient + decays[number] * layers[number]
                steps[number] = MOMENTUM * steps[number] - RATE * SHRINKAGE**epoch * slope
                layers[number] = layers[number] + steps[number]
            if epoch + 1 in EPOCHS:
                stages.append(Networks(*layers))
        return stages


def _single(values: Any) -> Any:
    return np.ascontiguousarray(values, np.float32)


def with_ones(values: Floats) -> Any:
    """Patients x (features + 1), in the single precision that the networks use."""
    return _single(np.vstack([values, np.ones(values.shape[1])]).T)


class Committee(Classifier):
    """The score is the mean output minus the poor share of the training patients.

    It reads all clinical features; of other data, the 10 that rank best on the training patients.
    """

    name = "committee"
    help = "small neural networks"
    sentence = f"a committee of {REPEATS * FOLDS} neural networks"
    usual = (CLINICAL,)

    def fit(self, training: TrainingPatients, data_type: str) -> TrainedClassifier:
        rows = training.rankings(data_type, training.tuning.most_features)[-1].rows
        if data_type != CLINICAL:
            rows = rows[:RANKED_FEATURES]
        inputs = with_ones(training.features(data_type).values[rows])
        usual_output = training.poor.mean() - 0.5
        generator = training.seed.child("committee").generator()

        # Each network of a committee learns from two of three folds.
        size = REPEATS * FOLDS
        dealings = [deal(training.labels.cells, FOLDS, generator) for _ in range(REPEATS)]
        members = np.column_stack([fold_of != fold for fold_of in dealings for fold in range(FOLDS)])

        designs, held_out = [], []
        for hidden in HIDDEN_NODES:
            start = Networks.random(len(rows), hidden, size * len(DECAYS), generator)
            stages = start.trained(inputs, training.poor, np.tile(members, len(DECAYS)), np.repeat(DECAYS, size))
            for number, decay in enumerate(DECAYS):
                with_decay = slice(number * size, (number + 1) * size)
                for epochs, stage in zip(EPOCHS, stages, strict=True):
                    networks = Networks(stage.inner[..., with_decay], stage.outer[..., with_decay])
                    designs.append((networks, {"hidden": hidden, "decay": decay, "epochs": epochs}))
                    unseen_outputs = networks.forward(inputs)[1] * ~members
                    held_out.append(unseen_outputs.sum(axis=1, dtype=np.float64) / REPEATS - usual_output)
        best = training.best(np.array(held_out))[0]
        committee, design = designs[best]

        def score(patients: PatientFeatures) -> Floats:
            # Patients with equal features must tie, which the rounding of a matrix product would not ensure.
            distinct, places = np.unique(patients[data_type].values[rows], axis=1, return_inverse=True)
            outputs = committee.forward(with_ones(distinct))[1]
            return np.asarray(outputs.mean(axis=1, dtype=np.float64)[places.ravel()] - usual_output)

        return TrainedClassifier(score, held_out[best], {data_type: rows}, design)
