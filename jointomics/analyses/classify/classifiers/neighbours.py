"""Three nearest neighbours by cosine, with votes divided by the class priors."""

import numpy as np

from jointomics.analyses.classify.classifiers.classifier import Mixable, running_inverse_norms, unit_columns
from jointomics.analyses.classify.classifiers.training import RankedFold
from jointomics.arrays import Bools, Floats, Ints
from jointomics.parallel.compiled import kernel, reduction_kernel

TIE = 1e-12


class Neighbours(Mixable):
    """The score is the poor share of the weighted votes, minus a half. Patients tied for third place share it."""

    name = "3nn"
    help = "nearest neighbours"
    sentence = "three nearest neighbours by cosine"
    most_patients = 10_000

    def scores(self, fold: RankedFold, settings: Ints) -> Floats:
        votes = _votes_by_size(fold.train, running_inverse_norms(fold.train), fold.poor, fold.held, settings)
        return _score(votes, fold.poor)

    def mixed(self, expression: RankedFold, clinical: RankedFold, alphas: Floats) -> Floats:
        genes = unit_columns(expression.held).T @ unit_columns(expression.train)
        chart = unit_columns(clinical.held).T @ unit_columns(clinical.train)
        return _score(_votes_by_alpha(genes, chart, expression.poor, alphas), expression.poor)


def _score(poor_votes: Floats, poor: Bools) -> Floats:
    for_poor, for_good = poor_votes / poor.mean(), (3 - poor_votes) / (1 - poor.mean())
    return np.asarray(for_poor / (for_poor + for_good) - 0.5)


@reduction_kernel
def _poor_votes(similarity: Floats, poor: Bools) -> float:
    """How many of the three most similar patients are poor. Those tied for third place share what is left."""
    first = second = third = -np.inf
    for value in similarity:
        if value > third:
            first, second, third = max(first, value), max(second, min(first, value)), min(second, value)
    above = above_poor = reached = reached_poor = 0
    for patient in range(len(poor)):
        is_above, reaches = similarity[patient] > third + TIE, similarity[patient] >= third - TIE
        above += is_above
        above_poor += is_above & poor[patient]
        reached += reaches
        reached_poor += reaches & poor[patient]
    return above_poor + (3 - above) * (reached_poor - above_poor) / (reached - above)


@kernel
def _votes_by_size(train: Floats, inverse_norms: Floats, poor: Bools, held: Floats, sizes: Ints) -> Floats:
    """A held patient's own length does not change who is nearest, so it is left out."""
    votes, similarity = np.empty((len(sizes), held.shape[1])), np.empty(len(poor))
    for patient in range(held.shape[1]):
        products, feature = np.zeros(len(poor)), 0
        for number, size in enumerate(sizes):
            while feature < size:
                value = held[feature, patient]
                for other in range(len(poor)):
                    products[other] += value * train[feature, other]
                feature += 1
            for other in range(len(poor)):
                similarity[other] = products[other] * inverse_norms[size - 1, other]
            votes[number, patient] = _poor_votes(similarity, poor)
    return votes


@kernel
def _votes_by_alpha(genes: Floats, chart: Floats, poor: Bools, alphas: Floats) -> Floats:
    votes, similarity = np.empty((len(alphas), len(genes))), np.empty(len(poor))
    for patient in range(len(genes)):
        for number, alpha in enumerate(alphas):
            for other in range(len(poor)):
                similarity[other] = alpha * genes[patient, other] + (1 - alpha) * chart[patient, other]
            votes[number, patient] = _poor_votes(similarity, poor)
    return votes
