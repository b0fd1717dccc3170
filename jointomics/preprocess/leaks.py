"""Outcomes that would pass for genes, in a table that holds both."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from jointomics.arrays import Floats, Ints
from jointomics.errors import InputError, some

_NEAR_PERFECT = 0.9
_FALSE_ALARMS = 1e-4
_FEWEST_PATIENTS = 10
_SUSPECTS = 20
_ROWS_AT_ONCE = 500


def refuse_outcomes_as_genes(values: Floats, features: Sequence[str], columns: Ints, outcome: pd.DataFrame) -> None:
    """``values`` is features x samples as in the file, and ``outcome`` has a row for each of the ``columns``."""
    for what, chosen, target, ranked in _targets(outcome):
        if len(target) < _FEWEST_PATIENTS or not np.ptp(target):
            continue
        own = columns[chosen]
        suspects = np.argsort(-_likeness(values, own, target), kind="stable")[:_SUSPECTS]
        if found := [features[row] for row in suspects if _follows(values[row, own], target, ranked, len(values))]:
            raise InputError(
                f"{some(sorted(found))} would count as genes, but follow {what} almost perfectly, and would give the "
                "outcome away. Remove them from the table. If they are genes, move the clinical data to a file of "
                "their own."
            )


def _targets(outcome: pd.DataFrame) -> Iterator[tuple[str, Ints, Floats, bool]]:
    """Each group on its own too, since a column such as days to death has a filler for the other."""
    time, event = outcome["time"].rank().to_numpy(), outcome["event"].to_numpy(np.float64)
    everyone = np.arange(len(time))
    yield "the time", everyone, time, True
    yield "the event", everyone, event, False
    for what, status in (("the times of the events", 1), ("the censored times", 0)):
        yield what, everyone[event == status], time[event == status], True


def _likeness(values: Floats, columns: Ints, target: Floats) -> Floats:
    """Proportional to each row's absolute correlation with the target."""
    likeness = np.empty(len(values))
    for start in range(0, len(values), _ROWS_AT_ONCE):
        block = values[start : start + _ROWS_AT_ONCE, columns]
        known = np.isfinite(block)
        block[~known] = 0
        block -= known * (block.sum(axis=1) / np.maximum(known.sum(axis=1), 1))[:, None]
        with np.errstate(all="ignore"):
            likeness[start : start + len(block)] = np.abs(block @ target) / np.linalg.norm(block, axis=1)
    return np.nan_to_num(likeness)


def _follows(row: Floats, target: Floats, ranked: bool, features: int) -> bool:
    """Nearly perfectly correlated, and more so than the best of that many features would be by chance."""
    pairs = pd.DataFrame({"row": row, "target": target})[np.isfinite(row)]
    if len(pairs) < _FEWEST_PATIENTS or pairs.nunique().min() < 2:
        return False
    if not ranked and pairs["target"].value_counts().min() < _FEWEST_PATIENTS / 2:
        return False
    r = min(abs(pairs.corr("spearman" if ranked else "pearson").to_numpy()[0, 1]), 1)
    chance = (1 - r * r) ** ((len(pairs) - 2) / 2)  # an upper bound of the t-test's p-value
    return bool(r >= _NEAR_PERFECT and chance * features < _FALSE_ALARMS)
