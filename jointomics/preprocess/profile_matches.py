"""Pairs of samples whose profiles are too alike to come from two tumours."""

from collections.abc import Iterator, Sequence
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from jointomics.arrays import Floats, Ints
from jointomics.errors import some
from jointomics.parallel.threads import in_blocks, in_threads
from jointomics.preprocess.profiles import Profiles, Singles, profiles_of
from jointomics.study.cohort import CohortData

FEWEST_GENES = 50
FEWEST_SAMPLES = 8
LEAST_EVIDENCE = 35.0
"""Minus the log of the chance of such a correlation between two random profiles."""
LEAD_ACROSS, LEAD_WITHIN = 6.0, 7.0
"""Over the runner-up, on Fisher's scale, in SDs of the other correlations. Copies on one platform are closer."""
FURTHER_COPY, MOST_COPIES = 0.75, 6
"""Up to this many samples that correlate this well are copies too, and so no runner-up."""
FEWEST_DISTINCT_VALUES = 10
"""Of an exact copy. Profiles of a few values, such as mutations, can be equal by chance."""
BLOCK_ROWS = 256


class Match(NamedTuple):
    """Two samples, by cohort and row."""

    cohort: CohortData
    row: int
    other_cohort: CohortData
    other_row: int
    correlation: float


def matching_profiles(cohorts: Sequence[CohortData]) -> tuple[list[Match], str]:
    """Within each cohort and between any two; and a sentence on where the search could not run, or "".

    Cohorts are taken by name, so their order does not matter.
    """
    cohorts = sorted(cohorts, key=lambda cohort: cohort.name)
    usable = [cohort for cohort in cohorts if len(cohort) >= FEWEST_SAMPLES and len(cohort.genes) >= FEWEST_GENES]
    profiles = profiles_of([cohort.matrix for cohort in usable]) if usable else []
    comparable, apart = [], []
    for first, second in combinations_with_replacement(range(len(usable)), 2):
        genes = np.intersect1d(profiles[first].genes, profiles[second].genes, assume_unique=True)
        if len(genes) >= FEWEST_GENES:
            comparable.append((first, second, genes))
        else:
            apart.append(f"{usable[first].name} and {usable[second].name}")

    def search(task: tuple[int, int, Ints]) -> list[Match]:
        first, second, genes = task
        found = list(_matches(profiles[first], profiles[second], genes))
        if first != second:
            panels = [_panel(usable[number], profiles[number], genes[:FEWEST_GENES]) for number in (first, second)]
            found += [(row, other_row, 1.0) for row, other_row in _equal_rows(*panels)]
        return [Match(usable[first], row, usable[second], other_row, r) for row, other_row, r in found]

    matches = [match for found in in_threads(search, comparable) for match in found]
    return matches, _unsearched([cohort.name for cohort in cohorts if cohort not in usable], apart)


def _panel(cohort: CohortData, profiles: Profiles, genes: Ints) -> Floats:
    """Samples x these genes, as they were measured."""
    return cohort.matrix.values[profiles.rows[np.searchsorted(profiles.genes, genes)]].T


def _equal_rows(first: Floats, second: Floats) -> Iterator[tuple[int, int]]:
    """Exact copies. Scaling each cohort on itself hides one that was pasted into a cohort of another platform."""
    row_of = {values.tobytes(): row for row, values in enumerate(first)}
    for other_row, values in enumerate(second):
        row = row_of.get(values.tobytes())
        if row is not None and len(np.unique(values)) >= FEWEST_DISTINCT_VALUES:
            yield row, other_row


def _unsearched(small: Sequence[str], apart: Sequence[str]) -> str:
    places = []
    if small:
        places.append(f"in {some(small)}")
    if apart:
        places.append(f"between {some(apart, 3)}")
    if not places:
        return ""
    return (
        f"Duplicates were not sought by profile {', nor '.join(places)}: that needs {FEWEST_GENES} genes and "
        f"{FEWEST_SAMPLES} samples."
    )


def _matches(first: Profiles, second: Profiles, genes: Ints) -> Iterator[tuple[int, int, float]]:
    within = first is second
    left, right = first.on(genes), second.on(genes)
    best, correlation, variance = _best_partners(left, right, within)
    spread = np.sqrt(max(variance, 1 / len(genes)))
    strong = np.flatnonzero(correlation > np.sqrt(-np.expm1(-2 * LEAST_EVIDENCE * spread**2)).clip(max=0.999))
    for start in range(0, len(strong), BLOCK_ROWS):
        rows = strong[start : start + BLOCK_ROWS]
        runner_up = np.maximum(
            _runner_up(left, rows, right, best[rows], within), _runner_up(right, best[rows], left, rows, within)
        )
        lead = _fisher(correlation[rows]) - _fisher(runner_up)
        for row in rows[lead >= (LEAD_WITHIN if within else LEAD_ACROSS) * spread]:
            yield int(row), int(best[row]), min(float(correlation[row]), 1.0)


def _best_partners(left: Singles, right: Singles, within: bool) -> tuple[Ints, Floats, float]:
    """Each left row's best partner and its correlation, and the mean square of all the other correlations.

    Within a cohort, only later rows are partners: that halves the work, and still links every group of copies.
    """

    def search(rows: slice) -> tuple[Ints, Singles, float]:
        first = rows.start if within else 0
        block = left[rows] @ right[first:].T
        if within:
            block[np.tril_indices(len(block))] = 0
        best = block.max(axis=1)
        return first + block.argmax(axis=1), best, float((np.vecdot(block, block) - best**2).sum())

    partners, correlations, squares = zip(*in_blocks(search, len(left), BLOCK_ROWS), strict=True)
    pairs = len(left) * (len(left) - 1) // 2 if within else len(left) * len(right)
    return np.concatenate(partners), np.concatenate(correlations, dtype=np.float64), sum(squares) / (pairs - len(left))


def _runner_up(profiles: Singles, rows: Ints, others: Singles, partners: Ints, within: bool) -> Floats:
    block, each = profiles[rows] @ others.T, np.arange(len(rows))
    block[each, partners] = 0
    if within:
        block[each, rows] = 0
    copies = block > FURTHER_COPY
    block[copies & (copies.sum(axis=1, keepdims=True) <= MOST_COPIES)] = 0
    return np.asarray(block.max(axis=1), np.float64)


def _fisher(correlation: Floats) -> Floats:
    return np.asarray(np.arctanh(correlation.clip(max=1 - 1e-6)))
