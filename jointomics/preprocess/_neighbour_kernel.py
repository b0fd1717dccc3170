"""The search for each gene's nearest genes. Single precision rules most pairs out, and double precision decides."""

import numpy as np
from numpy.typing import NDArray

from jointomics.arrays import Floats, Ints
from jointomics.parallel.compiled import kernel, reduction_kernel

Singles = NDArray[np.float32]


@reduction_kernel
def _distance(a: Floats, b: Floats) -> float:
    """The mean squared difference over the samples where both are present."""
    total, shared = 0.0, 0
    for i in range(len(a)):
        difference = a[i] - b[i]
        present = difference == difference
        total += difference * difference if present else 0.0
        shared += present
    return total / shared if shared else np.inf


@kernel
def offer_tile(
    values: Floats,
    centred: Singles,
    norms: Singles,
    gap_starts: Ints,
    gaps: Ints,
    targets: Ints,
    target_terms: Singles,
    first: int,
    products: Singles,
    distances: Floats,
    neighbours: Ints,
) -> None:
    """Offer the genes from ``first`` on to each target's sorted ``distances`` and ``neighbours`` (targets x k).

    ``values`` is genes x samples with NaN. ``centred`` is samples x genes with 0 in the gaps, ``norms`` its sums
    of squares, and ``products`` (targets x tile) its inner products. Gene g lacks the samples
    ``gaps[gap_starts[g]:gap_starts[g + 1]]``. ``target_terms`` is samples x 2 targets: squares, then 1 for a gap.
    """
    size, tile = products.shape
    samples, k = values.shape[1], distances.shape[1]
    # The most that rounding can add to a sum of squared differences, as a share of the two norms.
    trusted = np.float32(1 - (samples + 16) * 2.0**-22)
    unshared = np.zeros((tile, 2 * size + 16), np.float32)  # padded, so that a column spreads over the cache
    present = np.empty(tile, np.float32)
    for j in range(tile):
        row = unshared[j]
        present[j] = samples - (gap_starts[first + j + 1] - gap_starts[first + j])
        for sample in gaps[gap_starts[first + j] : gap_starts[first + j + 1]]:
            terms = target_terms[sample]
            for t in range(2 * size):
                row[t] += terms[t]
    least = np.empty(tile, np.float32)
    tile_norms = norms[first : first + tile]
    for t in range(size):
        gene, product = targets[t], products[t]
        own_gaps = gaps[gap_starts[gene] : gap_starts[gene + 1]]
        own_norm, lacking = norms[gene], np.float32(len(own_gaps))
        for j in range(tile):
            least[j] = trusted * (own_norm + tile_norms[j]) - np.float32(2) * product[j]
        for sample in own_gaps:
            others = centred[sample, first : first + tile]
            for j in range(tile):
                least[j] -= others[j] * others[j]
        worst = distances[t, k - 1]
        for j in range(tile):
            shared = present[j] - lacking + unshared[j, size + t]
            if least[j] - unshared[j, t] > worst * shared or first + j == gene:
                continue
            distance = _distance(values[gene], values[first + j])
            if distance < worst:
                place = k - 1
                while place and distance < distances[t, place - 1]:
                    distances[t, place], neighbours[t, place] = distances[t, place - 1], neighbours[t, place - 1]
                    place -= 1
                distances[t, place], neighbours[t, place] = distance, first + j
                worst = distances[t, k - 1]


@kernel
def neighbour_means(
    values: Floats, gap_starts: Ints, gaps: Ints, targets: Ints, neighbours: Ints, fills: Floats
) -> None:
    """Set ``fills``, which runs beside ``gaps``, wherever a neighbour has a value. Absent neighbours are -1."""
    for t, gene in enumerate(targets):
        for gap in range(gap_starts[gene], gap_starts[gene + 1]):
            total, found = 0.0, 0
            for other in neighbours[t]:
                if other >= 0 and not np.isnan(values[other, gaps[gap]]):
                    total += values[other, gaps[gap]]
                    found += 1
            if found:
                fills[gap] = total / found
