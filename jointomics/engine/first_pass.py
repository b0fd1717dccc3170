"""Every gene's score test, nearly: a guide to which genes deserve a Cox model, at the cost of one product.

At a coefficient of 0, a gene's score is the sum of its values times the patients' martingale residuals. Those are
an event minus a smooth curve in time. So a cohort's values are multiplied once by its events and a few such curves,
and every split and inner fold then only mixes these sums.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from jointomics.arrays import Bools, Floats, Ints, outside_each_fold
from jointomics.corrections.scaled import Samples, Scaled
from jointomics.parallel.threads import in_blocks
from jointomics.study.outcome import Outcome
from jointomics.study.view import Part, View, fingerprint

KNOTS = 6
BLOCK_VALUES = 1 << 16
TINY = 1e-300

# The margins of ``FirstPass.ceiling``.
Z_ERROR = 0.2
Z_ERROR_WHERE_LACKING = 1.0
INFORMATION_ERROR = 1.25
LONGEST_STEP = 0.8


@dataclass(frozen=True, eq=False)
class FirstPass:
    """By gene. ``information`` takes all risk sets to have one mean, and ``reach`` is the farthest value from it."""

    score: Floats
    information: Floats
    reach: Floats

    @cached_property
    def weight(self) -> Floats:
        """The first step of Newton's method. NaN for a constant gene."""
        return self.score / np.where(self.information > 0, self.information, np.nan)

    @cached_property
    def z(self) -> Floats:
        return self.weight * np.sqrt(self.information)

    def ceiling(self, lacking: Bools) -> Floats:
        """What a gene's likelihood ratio should not exceed. It is infinite where outliers leave that open.

        Tilting each risk set linearly until it explains the score costs at most z² / (1 - step / 2), where ``step``
        is the largest tilt, and the Cox model's exponential tilt is the cheapest of all.
        """
        step = np.abs(self.weight) * self.reach
        z = np.abs(self.z) + np.where(lacking, Z_ERROR_WHERE_LACKING, Z_ERROR)
        return np.where(step < LONGEST_STEP, INFORMATION_ERROR * z**2 / (1 - np.minimum(step, 1) / 2), np.inf)


@dataclass(frozen=True, eq=False)
class _Sums:
    """One cohort before its genes are scaled. Sums are columns x genes, and the bases patients x columns."""

    curves: Floats
    by_fold: Floats
    over_folds: Floats
    over_curves: Floats
    squares_over_curves: Floats
    low: Floats
    high: Floats


def first_passes(scaled: Scaled, train: View, folds: Ints | None, *, stratify: bool) -> list[FirstPass]:
    """One for the patients outside each fold, in the order of the folds' numbers. Without folds, one for everyone."""
    if folds is None:
        folds, kept = np.zeros(len(train), np.int64), np.ones((1, len(train)), np.bool_)
    else:
        kept = outside_each_fold(folds)
    outcome, cohort = train.outcome, train.strata
    starts = np.flatnonzero(np.diff(cohort, prepend=-1))
    strata = np.split(np.arange(len(train)), starts[1:] if stratify else [])
    expected = np.hstack([_expected_events(outcome[rows], kept[:, rows]) for rows in strata])
    residuals = outcome.event * kept - expected

    # Fits x cohorts.
    events, excess = np.add.reduceat(expected, starts, axis=1), np.add.reduceat(residuals, starts, axis=1)

    score = np.zeros((len(kept), scaled.genes))
    level, variance, low, high = np.empty((4, len(train.parts), scaled.genes))
    for number, part in enumerate(train.parts):
        members, scale, shift = cohort == number, scaled.scalings[number].scale, scaled.scalings[number].shift
        sums = _remembered_sums(part, scaled.samples[number], folds[members])
        # Patients count towards the moments as long as they are at risk.
        exposure = expected[:, members].sum(axis=0)
        [shares] = _mix(sums.curves, exposure[None] / max(exposure.sum(), TINY))
        mean, mean_square = shares @ sums.over_curves, shares @ sums.squares_over_curves
        variance[number] = _spread(mean_square, mean**2) * scale**2
        level[number] = mean * scale + shift
        low[number], high[number] = sums.low * scale + shift, sums.high * scale + shift
        centred = residuals[:, members] - excess[:, [number]] * (sums.curves @ shares)
        score += (_mix(sums.by_fold, centred) @ sums.over_folds) * scale
    information = events @ variance

    has = scaled.has.astype(np.float64)
    centre = level
    if not stratify:  # then the differences between the cohorts' levels count too
        level *= has
        total = events @ level
        mean = total / np.maximum(events @ has, TINY)
        score += excess @ level - mean * (excess @ has)
        information += _spread(events @ level**2, mean * total)
        centre = mean[0]
    high -= centre
    np.subtract(centre, low, out=low)
    np.maximum(high, low, out=high)
    reach = np.multiply(high, has, out=high).max(axis=0)
    return [FirstPass(*rows, reach) for rows in zip(score, information, strict=True)]


def _spread(squares: Floats, explained: Floats) -> Floats:
    """Their difference, or 0 where that is only rounding."""
    spread = squares - explained
    return np.asarray(spread * (spread > 1e-11 * squares))


def _expected_events(outcome: Outcome, kept: Bools) -> Floats:
    """Fits x patients, as ``kept`` is: the Nelson-Aalen hazard at each kept patient's time, and 0 for the others."""
    order = outcome.time.argsort()
    time, members = outcome.time[order], kept.take(order, axis=1)
    at_risk = np.cumsum(members[:, ::-1], axis=1)[:, ::-1].take(np.searchsorted(time, time), axis=1)
    hazard = np.cumsum((members & outcome.event[order]) / np.maximum(at_risk, 1), axis=1)
    expected = np.empty(kept.shape)
    expected[:, order] = hazard.take(np.searchsorted(time, time, "right") - 1, axis=1) * members
    return expected


def _mix(basis: Floats, wanted: Floats) -> Floats:
    """The weights of the basis's columns that come nearest to each row of ``wanted``."""
    gram = basis.T @ basis
    ridge = 1e-12 * np.trace(gram) * np.eye(len(gram))  # columns repeat, as when every patient has an event
    return np.asarray(np.linalg.solve(gram + ridge, basis.T @ wanted.T).T, np.float64)


def _remembered_sums(part: Part, samples: Samples, folds: Ints) -> _Sums:
    """A cohort keeps its latest sums of each kind, since they are larger than its other statistics."""
    assert part.outcome is not None
    numbers, groups = np.unique(folds, return_inverse=True)
    if samples.values is not part.matrix.values:  # such as ranks, of which the key below would know nothing
        return _sums(samples, part.outcome, groups)
    latest: dict[str, Any] = part.matrix.remember(("first pass", len(numbers), samples.centre.any()), dict)
    key = fingerprint(
        samples.genes, samples.columns, samples.centre, samples.factor, part.outcome.time, part.outcome.event, groups
    )
    remembered_key, sums = latest.get("sums", (None, None))
    if remembered_key != key:
        sums = _sums(samples, part.outcome, groups)
        latest["sums"] = key, sums
    assert isinstance(sums, _Sums)
    return sums


def _sums(samples: Samples, outcome: Outcome, groups: Ints) -> _Sums:
    patients, everyone = len(outcome), np.ones((1, len(outcome)), np.bool_)
    knots = np.unique(np.quantile(outcome.time, np.linspace(0, 1, KNOTS)))
    tents = [np.interp(outcome.time, knots, peak) for peak in np.eye(len(knots))]
    curves = np.column_stack([*tents, *_expected_events(outcome, everyone)])
    with_events = np.column_stack([curves, outcome.event])
    by_fold = np.hstack([with_events * (groups == group)[:, None] for group in range(groups.max() + 1)])

    def sum_block(genes: slice) -> Floats:
        values = samples.values[samples.genes[genes]].astype(np.float64, copy=False)
        if patients < values.shape[1]:
            values = values.take(samples.columns, axis=1)
        values -= samples.centre
        values *= samples.factor
        products, low, high = values @ by_fold, values.min(axis=1), values.max(axis=1)
        return np.column_stack([products, np.square(values, out=values) @ curves, low, high])

    table = np.vstack(in_blocks(sum_block, len(samples.genes), 1 + BLOCK_VALUES // patients)).T.copy()
    over_folds, squares = table[: by_fold.shape[1]], table[by_fold.shape[1] : -2]
    over_curves = over_folds.reshape(-1, with_events.shape[1], table.shape[1])[:, :-1].sum(axis=0)
    return _Sums(curves, by_fold, over_folds, over_curves, squares, table[-2], table[-1])
