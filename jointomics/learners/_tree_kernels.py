"""Cutting genes into bins, and walking trees. ``trees.py`` describes the arrays."""

import math
from typing import Any

import numpy as np

from jointomics.arrays import Bools, Floats, Ints
from jointomics.parallel.compiled import kernel

LEAF = -1


@kernel
def cut_genes(values: Floats, ascending: Ints, rounding: float, cuts: Floats, codes: Any) -> None:
    """Fill ``cuts`` and ``codes``, from genes x patients and each gene's patients in ascending order."""
    patients, bins = values.shape[1], cuts.shape[1]
    for gene in range(len(values)):
        lowest, highest = values[gene, ascending[gene, 0]], values[gene, ascending[gene, -1]]
        least_gap = rounding * max(abs(lowest), abs(highest))
        made, next_quantile, below = 0, 1, lowest
        for rank in range(patients):
            patient = ascending[gene, rank]
            gap = values[gene, patient] - below
            if gap > least_gap and rank * bins >= next_quantile * patients:
                # The middle of the gap, rounded to a power of 2 of at most half its width.
                unit = math.ldexp(1.0, math.frexp(gap)[1] - 2)
                cuts[gene, made] = np.rint((below + gap / 2) / unit) * unit
                made += 1
                next_quantile = rank * bins // patients + 1
            codes[patient, gene], below = made, values[gene, patient]


@kernel
def leaves(x: Floats, patients: Ints, root: int, gene: Ints, threshold: Floats, left: Ints) -> Ints:
    """The leaf of each of these patients. All go down one level at a time, so that none waits for another's memory."""
    node, walking = np.full(len(patients), root), np.arange(len(patients))
    still = 0 if gene[root] == LEAF else len(patients)
    while still:
        before, still = still, 0
        for number in range(before):
            place = np.uint64(walking[number])
            here = np.uint64(node[place])
            child = left[here] + (x[np.uint64(patients[place]), np.uint64(gene[here])] > threshold[here])
            node[place], walking[still] = child, place
            still += gene[np.uint64(child)] != LEAF
    return node


@kernel
def sum_leaves(x: Floats, roots: Ints, gene: Ints, threshold: Floats, left: Ints, value: Floats) -> Floats:
    total, everyone = np.zeros(len(x)), np.arange(len(x))
    for root in roots:
        found = leaves(x, everyone, root, gene, threshold, left)
        for patient in range(len(x)):
            total[patient] += value[found[patient]]
    return total


@kernel
def shuffled_changes(
    x: Floats, in_bag: Bools, donors: Ints, roots: Ints, gene: Ints, threshold: Floats, left: Ints, value: Floats
) -> Floats:
    """Genes x patients: how the sum over a patient's out-of-bag trees changes when that one gene is another's.

    ``in_bag`` and ``donors``, who lend the gene's value, are trees x patients.
    """
    changes = np.zeros((x.shape[1], len(x)))
    last_walk, walk = np.zeros(x.shape[1], np.int64), 0
    for tree in range(len(roots)):
        unseen = np.flatnonzero(~in_bag[tree])
        usual = leaves(x, unseen, roots[tree], gene, threshold, left)
        for place, patient in enumerate(unseen):
            walk += 1
            node, donor = roots[tree], donors[tree, patient]
            # Only genes on the patient's own path can change their leaf.
            while gene[node] != LEAF:
                shuffled = gene[node]
                if last_walk[shuffled] != walk:
                    last_walk[shuffled], other = walk, node
                    while gene[other] != LEAF:
                        source = donor if gene[other] == shuffled else patient
                        other = left[other] + (x[source, gene[other]] > threshold[other])
                    changes[shuffled, patient] += value[other] - value[usual[place]]
                node = left[node] + (x[patient, shuffled] > threshold[node])
    return changes
