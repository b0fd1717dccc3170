"""Features that are no copies of the outcome, but tell more of it than a gene can."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from jointomics.arrays import Floats, Ints
from jointomics.genes.table import By
from jointomics.preprocess.declared import Declared
from jointomics.preprocess.feature_names import are_genes, is_gene, is_numbered, is_of_a_series
from jointomics.preprocess.leaks import FALSE_ALARMS, FEWEST_PATIENTS, correlations, refuse_as_genes

_PATIENTS_TO_SCREEN = 100
_ROWS_AT_ONCE = 1000
_SUSPECTS = 20
_NEAR_PERFECT = 0.9
_NAMES_TO_JUDGE = 100
_SHARE_OF_COPIES = 0.25
_FAR_WIDER = 5
_WEAKEST_SCORE = 0.3
_LEAD_OF_A_SCORE = 1.2


def refuse_stand_ins(
    values: Floats, features: Sequence[str], columns: Ints, outcome: pd.DataFrame, declared: Declared, *, mixed: bool
) -> None:
    """``values`` is features x samples as in the file, and ``outcome`` has a row for each of the ``columns``.

    In a ``mixed`` table, which holds clinical columns too, no name is above suspicion. A matrix of its own may hold a
    perfect gene, as a simulation's does, so there only a stranger among known genes is.
    """
    if len(outcome) < FEWEST_PATIENTS:
        return
    time, event = outcome["time"].to_numpy(np.float64), outcome["event"].to_numpy(np.float64)
    ranks = outcome["time"].rank().to_numpy()
    # Each status on its own too, since a column such as days to death has a filler for the other.
    targets = {
        "the time": ranks,
        "the event": event,
        "the times of the events": np.where(event == 1, ranks, np.nan),
        "the censored times": np.where(event == 0, ranks, np.nan),
    }
    excess = _excess_of_events(time, event)
    few = np.argsort(time, kind="stable")[np.unique(np.linspace(0, len(time) - 1, _PATIENTS_TO_SCREEN).astype(int))]
    likeness, spreads = _screen(values, columns[few], np.column_stack([*targets.values(), excess])[few])
    suspects = np.argpartition(-likeness, min(_SUSPECTS, len(values)) - 1, axis=0)[:_SUSPECTS].T

    for (what, target), rows in zip(targets.items(), suspects, strict=False):
        follows = _follow(values[np.ix_(rows, columns)], target, len(values), ranked=what != "the event")
        names = [features[row] for row in rows[follows] if mixed or _is_stranger(features[row], features)]
        refuse_as_genes(names, f"follow {what} almost perfectly", declared)
    widths = spreads / max(np.quantile(spreads, 0.75), 1e-300)
    if not mixed:  # among counts, many a gene is wide and below the time in days
        widths[:] = 0
    times = [row for row in suspects[0] if _is_another_time(values[row, columns], time, widths[row])]
    # Whatever its name: TTR is a gene too, but no gene equals the follow-up in many patients.
    names = [features[row] for row in times if mixed or not _is_id(features[row], features)]
    refuse_as_genes(names, "look like the time to another event", declared)
    scores = _scores(values, features, columns, suspects[-1], excess)
    refuse_as_genes(scores, "are no known genes, predict far better than any gene", declared)


def _is_id(name: str, features: Sequence[str]) -> bool:
    return is_numbered(name) or is_of_a_series(name, features)


def _is_stranger(name: str, features: Sequence[str]) -> bool:
    """Whether it is no id of any kind, in a matrix whose other features are mostly genes that HGNC knows."""
    if _is_id(name, features) or is_gene(name, By.ALIAS):
        return False
    others = features[:: 1 + len(features) // _NAMES_TO_JUDGE]
    return bool(are_genes(others).mean() > 0.5)  # not by alias, which made-up names such as g1 often are


def _excess_of_events(time: Floats, event: Floats) -> Floats:
    """Each patient's event minus the Nelson-Aalen hazard up to their time: the scores of the log-rank test."""
    _, step, leaving = np.unique(time, return_inverse=True, return_counts=True)
    at_risk = np.cumsum(leaving[::-1])[::-1]
    return np.asarray(event - np.cumsum(np.bincount(step, event) / at_risk)[step])


def _screen(values: Floats, columns: Ints, targets: Floats) -> tuple[Floats, Floats]:
    """Proportional to each row's absolute correlation with each target, and to its standard deviation.

    A target is NaN for the patients whom it leaves out. A gap in a row counts as the row's mean.
    """
    members = np.isfinite(targets).astype(np.float64)
    sizes = np.maximum(members.sum(axis=0), 1)
    centred = np.nan_to_num(targets - np.nansum(targets, axis=0) / sizes)
    products, squares = np.empty((2, len(values), targets.shape[1]))
    with np.errstate(all="ignore"):
        for start in range(0, len(values), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            block = values[rows, columns]
            known = np.isfinite(block)
            if not known.all():
                block = np.where(known, block, (block.sum(axis=1, where=known) / known.sum(axis=1))[:, None])
            block -= block[:, :1].copy()  # so that a constant row is exactly 0
            products[rows] = block @ centred
            squares[rows] = (block * block) @ members - (block @ members) ** 2 / sizes
        spreads = np.sqrt(squares)
        return np.nan_to_num(np.abs(products) / spreads, posinf=0), np.nan_to_num(spreads[:, 0])


def _follow(rows: Floats, target: Floats, features: int, *, ranked: bool) -> Ints:
    """The rows that correlate nearly perfectly, and more so than the best of that many features would by chance."""
    rows, target = rows[:, np.isfinite(target)], target[np.isfinite(target)]
    if ranked:
        r, chance = _strength(pd.DataFrame(rows).rank(axis=1).to_numpy(), target)
    else:
        r, chance = _strength(rows, target)
        known = np.isfinite(rows)
        r[np.minimum(known @ target, known @ (1 - target)) < FEWEST_PATIENTS / 2] = 0
    return np.flatnonzero((r >= _NEAR_PERFECT) & (chance * features < FALSE_ALARMS))


def _strength(rows: Floats, target: Floats) -> tuple[Floats, Floats]:
    """Each row's absolute correlation, or 0 if it has too few values; and an upper bound of the t-test's p-value."""
    patients = np.isfinite(rows).sum(axis=1)
    r = np.where(patients >= FEWEST_PATIENTS, np.nan_to_num(correlations(rows, target)), 0).clip(max=1)
    return r, (1 - r * r) ** ((patients - 2) / 2)


def _is_another_time(row: Floats, time: Floats, width: float) -> bool:
    """A time to relapse is the follow-up time itself for many patients, in whatever unit; or it never exceeds it.

    ``width`` is the row's spread over that of a gene.
    """
    known = np.isfinite(row) & (time > 0)
    row, time = row[known], time[known]
    if len(row) < FEWEST_PATIENTS or (row < 0).any():
        return False
    ratios = row / time
    copies = np.isclose(ratios, np.quantile(ratios, 0.9, method="lower"), rtol=1e-3) & (row > 0)
    if len(np.unique(time[copies])) >= max(FEWEST_PATIENTS / 2, _SHARE_OF_COPIES * len(np.unique(time))):
        return True
    return bool(width > _FAR_WIDER and ratios.max() <= 1 and np.median(ratios) > _SHARE_OF_COPIES)


def _scores(values: Floats, features: Sequence[str], columns: Ints, suspects: Ints, excess: Floats) -> list[str]:
    """A score that was fitted to these patients leads all genes, under a name that no gene has."""
    strength, chance = _strength(values[np.ix_(suspects, columns)], excess)
    strong = (strength >= _WEAKEST_SCORE) & (chance < FALSE_ALARMS)
    names = [features[row] for row in suspects]
    # The leader alone settles nearly every cohort, and most without the gene table.
    leader = int(np.argmax(strength))
    stands_out = strong[leader] and strength[leader] >= _LEAD_OF_A_SCORE * np.median(strength)
    if not stands_out or not _is_stranger(names[leader], features):
        return []
    measured = np.array([not _is_stranger(name, features) for name in names])
    leading = strong & ~measured & (strength > _LEAD_OF_A_SCORE * strength[measured].max(initial=0))
    return [names[row] for row in np.flatnonzero(leading)]
