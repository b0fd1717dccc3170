"""Rank-based measures for many scores or many resamples at once.

Callers allocate every array, since each NumPy function used in a kernel adds to the wait of a first run.
"""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from jointomics.arrays import Bools, Floats, Ints
from jointomics.parallel.compiled import kernel

Words = NDArray[np.uint64]
ONE = np.uint64(1)
BIT = ONE << np.arange(64, dtype=np.uint64)


def _population_count(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.ctpop(arguments[0])


_bits_set: Any = intrinsic(lambda typing, word: (types.uint64(types.uint64), _population_count))


@kernel
def nne_areas(
    scores: Floats,
    orders: Ints,
    ended: Bools,
    case: Bools,
    counts: Ints,
    survives: Floats,
    sets: Words,
    place: Ints,
    work: Floats,
    areas: Floats,
) -> None:
    """Fill ``areas`` with Heagerty's AUC for each resample x each row of ``scores``, whose argsorts are ``orders``.

    Patients are sorted by time, with censoring last among ties. ``ended`` marks events of any cause up to the
    horizon, and ``case`` those of interest. ``counts`` is resamples x patients, and ``survives[k]`` is 1 - 1 / k.

    The rest is scratch for the largest resample. Each drawn patient has a place in time order, and the rows of
    ``sets`` are bit sets of places: the neighbourhood, the ended, and the other causes. ``work`` is left holding the
    last ascending scores, and the chance that each one's neighbours are spared the event.
    """
    patients = len(case)
    for resample in range(len(counts)):
        for word in range(sets.shape[1]):
            sets[1, word] = sets[2, word] = 0
        n = words = 0
        has_case = False
        for patient in range(patients):
            place[1, patient] = n
            for _ in range(counts[resample, patient]):
                if ended[patient]:
                    sets[1, n >> 6] |= BIT[n & 63]
                    words = (n >> 6) + 1
                    if case[patient]:
                        has_case = True
                    else:
                        sets[2, n >> 6] |= BIT[n & 63]
                n += 1
        if not has_case:
            continue
        reach = int(n * (0.25 * n**-0.2) + 0.5)

        for row in range(len(scores)):
            filled = 0
            for rank in range(patients):
                patient = orders[row, rank]
                for copy in range(counts[resample, patient]):
                    work[0, filled] = scores[row, patient]
                    place[0, filled] = place[1, patient] + copy
                    filled += 1
            for word in range(sets.shape[1]):
                sets[0, word] = 0

            low = high = start = 0
            area = spared_below = 0.0
            while start < n:
                centre = work[0, start]
                width = work[0, start + reach if start + reach < n else n - 1] - centre
                # Move the neighbourhood's two ends, one patient at a time, to those within the width.
                while True:
                    if high < n and work[0, high] - centre <= width:
                        moved = place[0, high]
                        high += 1
                    elif work[0, high - 1] - centre > width:
                        high -= 1
                        moved = place[0, high]
                    elif centre - work[0, low] > width:
                        moved = place[0, low]
                        low += 1
                    elif low > 0 and centre - work[0, low - 1] <= width:
                        low -= 1
                        moved = place[0, low]
                    else:
                        break
                    sets[0, moved >> 6] ^= BIT[moved & 63]

                # Aalen-Johansen among the neighbours. Bits run in time order, so those at risk are counted.
                survival, other_cause = 1.0, 0.0
                at_risk = np.uint64(high - low)
                for word in range(words):
                    inside = sets[0, word]
                    events = inside & sets[1, word]
                    while events:
                        earlier = (events - ONE) & ~events
                        after = survival * survives[at_risk - _bits_set(inside & earlier)]
                        if sets[2, word] & (earlier + ONE):
                            other_cause += survival - after
                        survival = after
                        events &= events - ONE
                    at_risk -= _bits_set(inside)

                spared, tied = survival + other_cause, 0
                while start < n and work[0, start] == centre:
                    work[1, start] = spared
                    start += 1
                    tied += 1
                area += tied * (1.0 - spared) * (spared_below + 0.5 * tied * spared)
                spared_below += tied * spared
            areas[resample, row] = area / (spared_below * (n - spared_below))


@kernel
def concordant_pairs(
    rank: Ints, rivals: Ints, weights: Floats, cases: Ints, met: Ints, case_weights: Floats, tree: Floats, sums: Floats
) -> None:
    """Add each resample's weighted concordant and comparable pairs to the first two rows of ``sums``.

    Patients have a ``rank`` of their score from 0, and tied scores count half. The k-th of the ``cases`` is compared
    with the first ``met[k]`` of the ``rivals``, and ``met`` ascends. Both kinds of weight are patients x resamples,
    which run side by side through one Fenwick ``tree`` of zeros. The third row of ``sums`` is scratch, of zeros.
    """
    draws, entered = weights.shape[1], 0
    for number in range(len(cases)):
        case = cases[number]
        while entered < met[number]:
            rival = rivals[entered]
            for draw in range(draws):
                sums[2, draw] += weights[rival, draw]
            node = rank[rival] + 1
            while node < len(tree):
                for draw in range(draws):
                    tree[node, draw] += weights[rival, draw]
                node += node & -node
            entered += 1
        for draw in range(draws):
            sums[1, draw] += case_weights[case, draw] * sums[2, draw]
        # The mean of those below and those not above. The two walks down the tree soon meet.
        lower, upper = rank[case], rank[case] + 1
        while lower + upper > 0:
            share = 1.0 if lower == upper else 0.5
            node = upper if upper > lower else lower
            for draw in range(draws):
                sums[0, draw] += share * case_weights[case, draw] * tree[node, draw]
            if lower == node:
                lower -= node & -node
            if upper == node:
                upper -= node & -node
