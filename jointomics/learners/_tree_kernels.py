"""Cutting genes into bins, and walking trees. ``trees.py`` describes the arrays."""

import math
from typing import Any

import numpy as np

from jointomics.arrays import Bools, Floats, Ints
from jointomics.parallel.compiled import inline_kernel, kernel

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


@inline_kernel
def _leaf(x: Floats, patient: int, node: int, gene: Ints, threshold: Floats, left: Ints) -> int:
    while gene[node] != LEAF:
        node = left[node] + (x[patient, gene[node]] > threshold[node])
    return node


@kernel
def leaves(x: Floats, root: int, gene: Ints, threshold: Floats, left: Ints) -> Ints:
    found = np.empty(len(x), np.int64)
    for patient in range(len(x)):
        found[patient] = _leaf(x, patient, root, gene, threshold, left)
    return found


@kernel
def sum_leaves(x: Floats, roots: Ints, gene: Ints, threshold: Floats, left: Ints, value: Floats) -> Floats:
    total = np.zeros(len(x))
    for root in roots:
        for patient in range(len(x)):
            total[patient] += value[_leaf(x, patient, root, gene, threshold, left)]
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
        for patient in range(len(x)):
            if in_bag[tree, patient]:
                continue
            walk += 1
            node = roots[tree]
            usual = value[_leaf(x, patient, node, gene, threshold, left)]
            # Only genes on the patient's own path can change their leaf.
            while gene[node] != LEAF:
                shuffled = gene[node]
                if last_walk[shuffled] != walk:
                    last_walk[shuffled], other = walk, node
                    while gene[other] != LEAF:
                        source = donors[tree, patient] if gene[other] == shuffled else patient
                        other = left[other] + (x[source, gene[other]] > threshold[other])
                    changes[shuffled, patient] += value[other] - usual
                node = left[node] + (x[patient, shuffled] > threshold[node])
    return changes
