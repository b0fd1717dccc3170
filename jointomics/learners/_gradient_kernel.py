"""One round of gradient boosting: regression trees of depth 2, from histograms of binned genes."""

from typing import Any

import numpy as np

from jointomics.arrays import Bools, Floats, Ints
from jointomics.learners._tree_kernels import LEAF
from jointomics.parallel.compiled import kernel

NODES, BRANCHING_NODES = 7, 3
"""Node k has the children 2k + 1 and 2k + 2."""
PRIOR_EVENTS = 1.0
"""Added to a leaf's expected events, so that a leaf which expects next to none cannot take a huge step."""
# One whole number holds a bin's patients in its low bits and their summed residuals above, so one addition does both.
COUNT_BITS = 24
COUNT_MASK = (1 << COUNT_BITS) - 1
RESIDUAL_UNIT = 2.0**-14


@kernel
def _fill(histogram: Ints, codes: Any, members: Bools, packed: Ints) -> None:
    """Bins x genes, of the patients in or below each bin."""
    bins, genes = histogram.shape
    for code in range(bins):
        for gene in range(genes):
            histogram[code, gene] = 0
    for patient in range(len(codes)):
        if members[patient]:
            amount = packed[patient]
            for gene in range(genes):
                histogram[codes[patient, gene], gene] += amount
    for code in range(1, bins):
        for gene in range(genes):
            histogram[code, gene] += histogram[code - 1, gene]


@kernel
def _best_split(histogram: Ints, least_leaf: int) -> tuple[int, int]:
    """The gene, and its last bin to go left, that most reduce the squared error. ``LEAF`` if none does."""
    bins, genes = histogram.shape
    size = np.float32(histogram[-1, 0] & COUNT_MASK)
    mean, least = np.float32(histogram[-1, 0] >> COUNT_BITS) / size, np.float32(least_leaf)
    gains, last_bins = np.zeros(genes, np.float32), np.zeros(genes, np.int32)
    for code in range(bins - 1):
        for gene in range(genes):
            left = np.float32(histogram[code, gene] & COUNT_MASK)
            excess = np.float32(histogram[code, gene] >> COUNT_BITS) - left * mean
            gain = excess * excess / (left * (size - left))
            better = (gain > gains[gene]) & (left >= least) & (size - left >= least)
            gains[gene] = gain if better else gains[gene]
            last_bins[gene] = code if better else last_bins[gene]
    best, largest = LEAF, 0.0
    for gene in range(genes):
        if gains[gene] > largest:
            best, largest = gene, gains[gene]
    return best, last_bins[best]


@kernel
def add_trees(
    codes: Any, bins: int, in_bag: Bools, residuals: Floats, event: Bools, least_leaf: int, rate: float,
    predictors: Floats,
) -> tuple[Ints, Floats]:  # fmt: skip
    """Add a tree to each row of ``predictors``, grown on the same row of ``in_bag`` and of martingale ``residuals``.

    Returns the first row's tree: nodes x (gene, last bin to go left, left child), and the values of its leaves.
    """
    fits, patients = predictors.shape
    nodes, values = np.zeros((fits, NODES, 3), np.int64), np.zeros((fits, NODES))
    histogram = np.empty((bins, codes.shape[1]), np.int64)
    other = np.empty_like(histogram)
    packed, node_of, members = np.empty(patients, np.int64), np.empty(patients, np.int64), np.empty(patients, np.bool_)
    for fit in range(fits):
        for patient in range(patients):
            packed[patient] = (int(np.rint(residuals[fit, patient] / RESIDUAL_UNIT)) << COUNT_BITS) + 1
            node_of[patient] = 0
        for node in range(NODES):
            nodes[fit, node, 0] = LEAF
        _fill(histogram, codes, in_bag[fit], packed)
        gene, last_bin = _best_split(histogram, least_leaf)
        if gene == LEAF:
            continue
        nodes[fit, 0, 0], nodes[fit, 0, 1] = gene, last_bin

        # Only the smaller side is counted: the larger is what it leaves of the root.
        left_is_smaller = 2 * (histogram[last_bin, gene] & COUNT_MASK) <= (histogram[-1, gene] & COUNT_MASK)
        for patient in range(patients):
            members[patient] = in_bag[fit, patient] and (codes[patient, gene] <= last_bin) == left_is_smaller
        _fill(other, codes, members, packed)
        for code in range(bins):
            for column in range(codes.shape[1]):
                histogram[code, column] -= other[code, column]
        smaller, larger = (1, 2) if left_is_smaller else (2, 1)
        nodes[fit, smaller, 0], nodes[fit, smaller, 1] = _best_split(other, least_leaf)
        nodes[fit, larger, 0], nodes[fit, larger, 1] = _best_split(histogram, least_leaf)
        for node in range(BRANCHING_NODES):
            if nodes[fit, node, 0] != LEAF:
                nodes[fit, node, 2] = 2 * node + 1

        excess, expected = np.zeros(NODES), np.zeros(NODES)
        for patient in range(patients):
            node = 0
            while nodes[fit, node, 0] != LEAF:
                node = nodes[fit, node, 2] + (codes[patient, nodes[fit, node, 0]] > nodes[fit, node, 1])
            node_of[patient] = node
            if in_bag[fit, patient]:
                excess[node] += residuals[fit, patient]
                expected[node] += event[patient] - residuals[fit, patient]
        for node in range(NODES):
            values[fit, node] = rate * excess[node] / (expected[node] + PRIOR_EVENTS)
        for patient in range(patients):
            predictors[fit, patient] += values[fit, node_of[patient]]
    return nodes[0], values[0]
