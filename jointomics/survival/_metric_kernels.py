"""Rank-based measures for many scores or many resamples at once.

Callers allocate every array, since each NumPy function used in a kernel adds to the wait of a first run.
"""

import numpy as np

from jointomics.arrays import Bools, Floats, Ints
from jointomics.parallel.compiled import kernel

# So many neighbourhoods run side by side, in the rows of one flat array: the compiler then sees that none overlap.
LANES = 32
LOW, HIGH, AT_RISK, SURVIVAL, OTHER_CAUSE, LANE_CELLS = range(0, 6 * LANES, LANES)
# Rows of whole numbers. A level is a distinct score, and they are numbered in ascending order.
LEVEL_OF, BELOW, NEAR, WHOLE_ROWS = range(4)


@kernel
def nne_areas(
    scores: Floats,
    orders: Ints,
    ended: Bools,
    case: Bools,
    counts: Ints,
    early: int,
    lanes: Floats,
    whole: Ints,
    value: Floats,
    spared: Floats,
    areas: Floats,
) -> None:
    """Fill ``areas`` with Heagerty's AUC for each resample x each row of ``scores``, whose argsorts are ``orders``.

    Patients are sorted by time, with censoring last among ties. ``ended`` marks events of any cause up to the
    horizon, all among the first ``early`` patients, and ``case`` those of interest. ``counts`` is resamples x patients.

    The rest is scratch. ``value`` is left holding the last ascending distinct scores, and ``spared`` the chance that
    each one's neighbours are spared the event.
    """
    patients = len(case)
    for resample in range(len(counts)):
        n = cases = 0
        for patient in range(patients):
            n += counts[resample, patient]
            cases += counts[resample, patient] * case[patient]
        if not cases:
            continue
        reach = int(n * (0.25 * n**-0.2) + 0.5)

        for row in range(len(scores)):
            levels, filled, latest = 0, 0, np.nan
            for rank in range(patients):
                patient = orders[row, rank]
                score, drawn = scores[row, patient], counts[resample, patient]
                value[levels], whole[BELOW, levels] = score, filled
                levels += (drawn > 0) & (score != latest)
                latest = score if drawn > 0 else latest
                whole[LEVEL_OF, patient] = levels - 1 if drawn > 0 else -1
                filled += drawn
            whole[BELOW, levels] = n

            low = top = 0
            area = spared_below = 0.0
            for first in range(0, levels, LANES):
                used = LANES if first + LANES < levels else levels - first
                lowest, highest = levels, 0
                # A neighbourhood reaches up by a number of patients, and down by the same difference in score.
                for lane in range(used):
                    centre = value[first + lane]
                    while top + 1 < levels and whole[BELOW, top + 1] <= whole[BELOW, first + lane] + reach:
                        top += 1
                    width, high = value[top] - centre, top + 1
                    while high < levels and value[high] - centre <= width:
                        high += 1
                    while centre - value[low] > width:
                        low += 1
                    while low > 0 and centre - value[low - 1] <= width:
                        low -= 1
                    lanes[LOW + lane], lanes[HIGH + lane] = low, high
                    lanes[AT_RISK + lane] = whole[BELOW, high] - whole[BELOW, low]
                    lanes[SURVIVAL + lane], lanes[OTHER_CAUSE + lane] = 1.0, 0.0
                    lowest = low if low < lowest else lowest
                    highest = high if high > highest else highest
                near = 0
                for patient in range(early):
                    whole[NEAR, near] = patient
                    near += (whole[LEVEL_OF, patient] >= lowest) & (whole[LEVEL_OF, patient] < highest)

                # Aalen-Johansen in each neighbourhood, as its patients leave in time order.
                for number in range(near):
                    patient = whole[NEAR, number]
                    level, copies = float(whole[LEVEL_OF, patient]), float(counts[resample, patient])
                    if ended[patient]:
                        is_other = 0.0 if case[patient] else 1.0
                        for lane in range(LANES):
                            inside = (lanes[LOW + lane] <= level) & (level < lanes[HIGH + lane])
                            share = copies / lanes[AT_RISK + lane]
                            lost = lanes[SURVIVAL + lane] * (share if inside else 0.0)
                            lanes[SURVIVAL + lane] -= lost
                            lanes[OTHER_CAUSE + lane] += is_other * lost
                            lanes[AT_RISK + lane] -= copies if inside else 0.0
                    else:
                        for lane in range(LANES):
                            inside = (lanes[LOW + lane] <= level) & (level < lanes[HIGH + lane])
                            lanes[AT_RISK + lane] -= copies if inside else 0.0

                for lane in range(used):
                    chance = spared[first + lane] = lanes[SURVIVAL + lane] + lanes[OTHER_CAUSE + lane]
                    tied = whole[BELOW, first + lane + 1] - whole[BELOW, first + lane]
                    area += tied * (1.0 - chance) * (spared_below + 0.5 * tied * chance)
                    spared_below += tied * chance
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
