"""Rank-based measures for many scores or many resamples at once.

Patients arrive sorted by time, with events before censoring at equal times. ``counts`` is
resamples x patients and says how often each patient was drawn; a row of ones is the data themselves.
"""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from jointomics.arrays import Bools, Floats, Ints
from jointomics.parallel.compiled import inline_kernel, kernel

Words = NDArray[np.uint64]
ONE = np.uint64(1)


def _population_count(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.ctpop(arguments[0])


_bits_set: Any = intrinsic(lambda typing, word: (types.uint64(types.uint64), _population_count))


@inline_kernel
def _toggle(window: Words, place: int) -> None:
    window[np.uint64(place) >> np.uint64(6)] ^= ONE << (np.uint64(place) & np.uint64(63))


@inline_kernel
def _kaplan_meier(window: Words, cases: Words, members: int, survives: Floats) -> float:
    """Survival among the patients in a bit set. Bits run in time order, so those at risk are counted."""
    survival = 1.0
    at_risk = np.uint64(members)
    for word in range(len(cases)):
        inside = window[word]
        events = inside & cases[word]
        while events:
            earlier = (events - ONE) & ~events
            survival *= survives[at_risk - _bits_set(inside & earlier)]
            events &= events - ONE
        at_risk -= _bits_set(inside)
    return survival


@kernel
def _nne_survival(score: Floats, place: Ints, cases: Words, survives: Floats, survival: Floats) -> None:
    """Fill in each patient's survival among their neighbours. ``score`` ascends; ``place`` is the time rank."""
    n = len(score)
    reach = int(n * (0.25 * n**-0.2) + 0.5)
    window = np.zeros(n // 64 + 1, np.uint64)
    low = high = 0
    for patient in range(n):
        centre = score[patient]
        if patient and centre == score[patient - 1]:
            survival[patient] = survival[patient - 1]
            continue
        width = score[min(patient + reach, n - 1)] - centre
        while high < n and score[high] - centre <= width:
            _toggle(window, place[high])
            high += 1
        while score[high - 1] - centre > width:
            high -= 1
            _toggle(window, place[high])
        while centre - score[low] > width:
            _toggle(window, place[low])
            low += 1
        while low > 0 and centre - score[low - 1] <= width:
            low -= 1
            _toggle(window, place[low])
        survival[patient] = _kaplan_meier(window, cases, high - low, survives)


@kernel
def nne_areas(scores: Floats, orders: Ints, case: Bools, counts: Ints, survival: Floats) -> Floats:
    """Heagerty's AUC for each resample x each row of ``scores``, whose argsorts are ``orders``.

    ``case`` marks events up to the horizon. ``survival``, as long as the largest resample, is left
    holding the last neighbourhood estimates, by ascending score.
    """
    areas = np.full((len(counts), len(scores)), np.nan)
    survives = 1.0 - 1.0 / np.arange(len(survival) + 1.0)
    score, place = np.empty(len(survival)), np.empty(len(survival), np.int64)
    for resample in range(len(counts)):
        drawn = counts[resample]
        first_place = np.cumsum(drawn) - drawn
        n, last_case = drawn.sum(), -1
        cases = np.zeros(n // 64 + 1, np.uint64)
        for patient in np.flatnonzero(case):
            for last_case in range(first_place[patient], first_place[patient] + drawn[patient]):
                _toggle(cases, last_case)
        if last_case < 0:
            continue
        for row in range(len(scores)):
            filled = 0
            for patient in orders[row]:
                for copy in range(drawn[patient]):
                    score[filled], place[filled] = scores[row, patient], first_place[patient] + copy
                    filled += 1
            _nne_survival(score[:n], place, cases[: last_case // 64 + 1], survives, survival)
            area = alive_below = tied_alive = tied_dead = 0.0
            for rank in range(n):
                tied_alive += survival[rank]
                tied_dead += 1.0 - survival[rank]
                if rank == n - 1 or score[rank + 1] != score[rank]:
                    area += tied_dead * (alive_below + 0.5 * tied_alive)
                    alive_below += tied_alive
                    tied_alive = tied_dead = 0.0
            areas[resample, row] = area / (alive_below * (n - alive_below))
    return areas


@kernel
def uncensored_share(time: Floats, event: Bools, counts: Ints) -> Floats:
    """Kaplan-Meier of censoring, G, at each patient's time for each resample. Tied events leave first."""
    shares = np.empty(counts.shape)
    for resample in range(len(counts)):
        at_risk, share, start, censored = int(counts[resample].sum()), 1.0, 0, 0
        for patient in range(len(time)):
            if event[patient]:
                at_risk -= counts[resample, patient]
            else:
                censored += counts[resample, patient]
            if patient == len(time) - 1 or time[patient + 1] != time[patient]:
                if censored:
                    share *= 1.0 - censored / at_risk
                shares[resample, start : patient + 1] = share
                at_risk, censored, start = at_risk - censored, 0, patient + 1
    return shares


@kernel
def concordant_pairs(rank: Ints, time: Floats, event: Bools, counts: Ints, weights: Floats) -> Floats:
    """Weighted (concordant, comparable) pairs x resamples; tied scores count half.

    ``rank`` numbers the distinct scores from 0. A pair is an event, with its entry of ``weights``, and
    someone who outlived it. Resamples run side by side through one Fenwick tree of later patients.
    """
    draws, n = counts.shape
    tree = np.zeros((rank.max() + 2, draws))
    equal = np.zeros((rank.max() + 1, draws))
    later, lower = np.zeros(draws), np.empty(draws)
    drawn = np.empty(draws)
    pairs = np.zeros((2, draws))
    waiting = n
    for patient in range(n - 1, -1, -1):
        if not event[patient]:
            continue
        while waiting - 1 > patient and not (event[waiting - 1] and time[waiting - 1] == time[patient]):
            waiting -= 1
            for draw in range(draws):
                drawn[draw] = counts[draw, waiting]
                later[draw] += drawn[draw]
                equal[rank[waiting], draw] += drawn[draw]
            node = rank[waiting] + 1
            while node < len(tree):
                for draw in range(draws):
                    tree[node, draw] += drawn[draw]
                node += node & -node
        node = rank[patient]
        for draw in range(draws):
            lower[draw] = 0.5 * equal[node, draw]
        while node > 0:
            for draw in range(draws):
                lower[draw] += tree[node, draw]
            node -= node & -node
        for draw in range(draws):
            weight = weights[draw, patient] * counts[draw, patient]
            pairs[0, draw] += weight * lower[draw]
            pairs[1, draw] += weight * later[draw]
    return pairs
