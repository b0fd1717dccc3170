"""Growing survival trees by the stratified log-rank statistic. All cuts that a node tries are scored side by side.

Patients stand by stratum and falling time. ``tie`` numbers their distinct pairs of stratum and time.
"""

from typing import Any

import numpy as np

from jointomics.arrays import Bools, Floats, Ints
from jointomics.learners._tree_kernels import LEAF
from jointomics.parallel.compiled import kernel

CUTS_PER_GENE = 10
LEAST_VARIANCE = 1e-4


@kernel
def _log_rank(
    codes: Any, members: Ints, event: Bools, tie: Ints, strata: Ints, genes: Any, cuts: Any, least_leaf: int
) -> int:
    """Of the pairs of ``genes`` and ``cuts``, the position of the one that best splits the node, or -1."""
    tried = len(cuts)
    bins = np.empty(tried, np.uint8)
    # For the left side of each cut: its size, those at risk, observed less expected events, and their variance.
    size, at_risk = np.zeros(tried, np.float32), np.zeros(tried, np.float32)
    excess, variance = np.zeros(tried, np.float32), np.zeros(tried, np.float32)
    everyone = deaths = 0
    for place in range(len(members)):
        patient = members[place]
        for slot in range(tried // CUTS_PER_GENE):
            code = codes[patient, genes[slot * CUTS_PER_GENE]]
            for k in range(CUTS_PER_GENE):
                bins[slot * CUTS_PER_GENE + k] = code
        died = np.float32(event[patient])
        for k in range(tried):
            goes_left = np.float32(bins[k] <= cuts[k])
            at_risk[k] += goes_left
            excess[k] += died * goes_left
        everyone += 1
        deaths += event[patient]
        last = place + 1 == len(members)
        if deaths and (last or tie[members[place + 1]] != tie[patient]):
            total, hazard = np.float32(everyone), np.float32(deaths / everyone)
            spread = np.float32(deaths * (everyone - deaths) / (max(everyone - 1.0, 1.0) * everyone * everyone))
            for k in range(tried):
                excess[k] -= hazard * at_risk[k]
                variance[k] += spread * at_risk[k] * (total - at_risk[k])
            deaths = 0
        if last or strata[members[place + 1]] != strata[patient]:
            for k in range(tried):
                size[k] += at_risk[k]
                at_risk[k] = 0.0
            everyone = 0
    best, largest = -1, 0.0
    for k in range(tried):
        if least_leaf <= size[k] <= len(members) - least_leaf and variance[k] > LEAST_VARIANCE:
            statistic = excess[k] * excess[k] / variance[k]
            if statistic > largest:
                best, largest = k, statistic
    return best


@kernel
def _mortalities(leaf_of: Ints, nodes: int, event: Bools, by_clock: Ints, later: Floats) -> Floats:
    """For each node, the Nelson-Aalen hazard of its patients summed over all event times.

    ``leaf_of`` is -1 out of bag. ``by_clock`` orders patients by falling time on a clock that the strata share, and
    ``later`` is the share of all event times that come at or after a patient's.
    """
    mortality, at_risk = np.zeros(nodes), np.zeros(nodes)
    first = 0
    while first < len(by_clock):
        stop = first
        while stop < len(by_clock) and later[by_clock[stop]] == later[by_clock[first]]:
            if leaf_of[by_clock[stop]] >= 0:
                at_risk[leaf_of[by_clock[stop]]] += 1
            stop += 1
        for place in range(first, stop):
            patient = by_clock[place]
            if event[patient] and leaf_of[patient] >= 0:
                mortality[leaf_of[patient]] += later[patient] / at_risk[leaf_of[patient]]
        first = stop
    return mortality


@kernel
def grow_trees(
    codes: Any, event: Bools, tie: Ints, strata: Ints, by_clock: Ints, later: Floats, in_bag: Bools, genes_tried: int,
    least_leaf: int, generator: Any,
) -> tuple[Ints, Floats, Ints]:  # fmt: skip
    """One tree for each row of ``in_bag``: nodes x (gene, last bin to go left, left child), mortalities and roots."""
    patients, all_genes = codes.shape
    most_nodes = 2 * (patients // least_leaf) + 1
    nodes, value = np.zeros((len(in_bag) * most_nodes, 3), np.int64), np.zeros(len(in_bag) * most_nodes)
    roots, bounds = np.empty(len(in_bag), np.int64), np.empty((most_nodes, 2), np.int64)
    members, going_right, leaf_of = np.empty(patients, np.int64), np.empty(patients, np.int64), np.empty_like(tie)
    pool = np.arange(all_genes)
    genes, cuts = np.empty(genes_tried * CUTS_PER_GENE, np.uint32), np.empty(genes_tried * CUTS_PER_GENE, np.uint8)
    root = 0
    for tree in range(len(in_bag)):
        drawn = 0
        for patient in range(patients):
            members[drawn], leaf_of[patient] = patient, -1
            drawn += in_bag[tree, patient]
        bounds[0, 0], bounds[0, 1] = 0, drawn
        node, grown = 0, 1
        while node < grown:
            start, stop = bounds[node, 0], bounds[node, 1]
            best = -1
            if stop - start >= 2 * least_leaf:
                for slot in range(genes_tried):
                    other = slot + int(generator.random() * (all_genes - slot))
                    pool[slot], pool[other] = pool[other], pool[slot]
                    for k in range(slot * CUTS_PER_GENE, (slot + 1) * CUTS_PER_GENE):
                        genes[k] = pool[slot]
                        cuts[k] = codes[members[start + int(generator.random() * (stop - start))], pool[slot]]
                best = _log_rank(codes, members[start:stop], event, tie, strata, genes, cuts, least_leaf)
            if best < 0:
                nodes[root + node, 0] = LEAF
                for place in range(start, stop):
                    leaf_of[members[place]] = node
            else:
                # Both sides keep their order, so no node needs sorting.
                middle, moved = start, 0
                for place in range(start, stop):
                    patient = members[place]
                    goes_left = codes[patient, genes[best]] <= cuts[best]
                    members[middle] = going_right[moved] = patient
                    middle += goes_left
                    moved += 1 - goes_left
                for place in range(moved):
                    members[middle + place] = going_right[place]
                nodes[root + node, 0], nodes[root + node, 1] = genes[best], cuts[best]
                nodes[root + node, 2] = root + grown
                bounds[grown, 0], bounds[grown, 1] = start, middle
                bounds[grown + 1, 0], bounds[grown + 1, 1] = middle, stop
                grown += 2
            node += 1
        mortality = _mortalities(leaf_of, grown, event, by_clock, later)
        for node in range(grown):
            value[root + node] = mortality[node]
        roots[tree] = root
        root += grown
    return nodes[:root].copy(), value[:root].copy(), roots
