"""Outcomes and scores that would pass for genes."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pandas as pd

from jointomics.arrays import Floats, Ints
from jointomics.errors import InputError, some
from jointomics.genes.ids import as_text
from jointomics.genes.table import By, hgnc
from jointomics.preprocess.declared import Declared, setting
from jointomics.preprocess.labels import folded

_NEAR_PERFECT = 0.9
_FALSE_ALARMS = 1e-4
_FEWEST_PATIENTS = 10
_SUSPECTS = 20
_ROWS_AT_ONCE = 500
_SHARE_OF_COPIES = 0.25
_FAR_WIDER = 5
_PATIENTS_TO_SCREEN = 12
_FEW_VALUES = 8
_SAME_BUT_FOR_ROUNDING = 0.9995
_NUMBERED_ID = re.compile(r"\d{3}|^\d+$")  # of a probe, or from Ensembl

_NEVER_A_GENE = re.compile(
    r"risk[ _.-]?(score|index|group)|follow[ _.-]?up|(os|rfs|dfs|pfs|dmfs|dss|pfi|dfi)[ _.-]time"
    r"|(prognostic|recurrence)[ _.-]?(score|index)|linear[ _.-]?predictor"
    r"|(time|days|months|years)[ _.-]?to[ _.-]?(relapse|recur|progress|metasta|death|event|last)"
)
_SHORTEST_SUCH_NAME = len("os_time")
_CLINICAL_WORDS = frozenset(
    [
        *("risk", "score", "index", "prognosis", "prediction", "predicted", "relapse", "recurrence", "progression"),
        *("metastasis", "response", "outcome", "futime", "fustat", "surv", "pfi", "dfi", "size", "nodes", "purity"),
        *("bmi", "weight", "height", "npi", "dose"),
    ]
)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z\d]+(?![a-z])")
_MOST_NAMED = 50


def refuse_clinical_names(features: Sequence[str], declared: Declared, *, mixed: bool) -> None:
    """Stop at features that are named like a score or an outcome. In a ``mixed`` table, one word is enough."""
    found = {name for name in features if len(name) >= _SHORTEST_SUCH_NAME and _NEVER_A_GENE.search(name.lower())}
    found |= {name for name in features if name.lower() in _CLINICAL_WORDS}
    if mixed:
        found |= {name for name in features if _CLINICAL_WORDS.intersection(map(str.lower, _WORD.findall(name)))}
    if len(found) <= min(_MOST_NAMED, len(features) / 2):  # more are the features, as with scores of gene sets
        _refuse([name for name in found if not _is_gene(name)], "are named like clinical variables", declared)


def refuse_copies_of_outcome(
    values: Floats, features: Sequence[str], columns: Ints, outcome: pd.DataFrame, declared: Declared
) -> None:
    """A gene may predict perfectly, but it cannot be the time itself, in whatever unit, or the event."""
    time, event = outcome["time"].to_numpy(np.float64), outcome["event"].to_numpy(np.float64)
    if len(np.unique(time)) >= _FEWEST_PATIENTS:
        # A gene with reads in one sample correlates with a time that has its one outlier there.
        copies = [row for row in _copies(values, columns, time) if _distinct(values[row, columns]) > _FEW_VALUES]
        _refuse([features[row] for row in copies], "equal the time", declared)
    copies = _copies(values, columns, event)
    if copies:
        # Among few patients, one of many sparse genes has the pattern of the events by chance.
        sparse = sum(_distinct(row[columns]) <= 2 for row in values)
        if max(sparse, 1) / _FALSE_ALARMS < math.comb(len(event), int(event.sum())):
            _refuse([features[row] for row in copies], "equal the event", declared)


def refuse_copies_of_columns(
    values: Floats, features: Sequence[str], columns: Ints, clinical: pd.DataFrame, declared: Declared
) -> None:
    """Stop at a feature with the name and the numbers of a clinical column, unless that column is a gene's copy."""
    column_of = {folded(name): position for position, name in enumerate(clinical.columns) if name}
    found = []
    for row, name in enumerate(features):
        column = column_of.get(folded(name))
        if column is None or _NUMBERED_ID.search(name):
            continue
        cells = pd.to_numeric(clinical.iloc[:, column], errors="coerce").to_numpy(np.float64)
        known = np.isfinite(cells) & np.isfinite(values[row, columns])
        distinct = _distinct(cells[known])
        if distinct < 2 or not np.allclose(values[row, columns[known]], cells[known], rtol=1e-3, atol=0.006):
            continue
        if distinct == 2 or not _is_gene(name):
            found.append(name)
    _refuse(found, "equal the clinical columns of those names", declared)


def _distinct(row: Floats) -> int:
    return len(np.unique(row[np.isfinite(row)]))


def _is_gene(name: str) -> bool:
    return bool(hgnc().look_up(as_text([name])).by[0] in (By.SYMBOL, By.FORMER))


def _copies(values: Floats, columns: Ints, target: Floats) -> list[int]:
    """The rows that are the target in another unit or coding, up to rounding. A row may have gaps."""
    # A few patients from the whole range of the target rule out nearly every gene.
    few = np.argsort(target)[np.linspace(0, len(target) - 1, min(len(target), _PATIENTS_TO_SCREEN)).astype(int)]
    suspects = np.flatnonzero(_correlations(values[:, columns[few]], target[few]) > _SAME_BUT_FOR_ROUNDING - 0.01)
    rows = values[np.ix_(suspects, columns)]
    enough = np.isfinite(rows).sum(axis=1) >= max(_FEWEST_PATIENTS, len(target) / 2)
    return list(suspects[enough & (_correlations(rows, target) > _SAME_BUT_FOR_ROUNDING)])


def _correlations(rows: Floats, target: Floats) -> Floats:
    """Each row's absolute correlation with the target, over its known values; NaN if either is constant."""
    known = np.isfinite(rows)
    with np.errstate(all="ignore"):
        x, y = np.where(known, rows, 0), known * target
        for side in (x, y):
            side -= known * (side.sum(axis=1) / known.sum(axis=1))[:, None]
        return np.asarray(np.abs((x * y).sum(axis=1)) / np.sqrt((x * x).sum(axis=1) * (y * y).sum(axis=1)))


def refuse_outcomes_as_genes(
    values: Floats, features: Sequence[str], columns: Ints, outcome: pd.DataFrame, declared: Declared
) -> None:
    """``values`` is features x samples as in the file, and ``outcome`` has a row for each of the ``columns``."""
    for what, chosen, target, ranked in _targets(outcome):
        if len(target) < _FEWEST_PATIENTS or not np.ptp(target):
            continue
        positions = columns[chosen]
        likeness, spreads = _likeness(values, positions, target)
        suspects = np.argsort(-likeness, kind="stable")[:_SUSPECTS]
        found = [features[row] for row in suspects if _follows(values[row, positions], target, ranked, len(values))]
        _refuse(found, f"follow {what} almost perfectly", declared)
        if what == "the time":
            time = outcome["time"].to_numpy()
            widths = spreads / max(np.quantile(spreads, 0.75), 1e-300)
            found = [features[row] for row in suspects if _is_another_time(values[row, columns], time, widths[row])]
            _refuse(found, "look like the time to another event", declared)


def _refuse(features: Iterable[str], why: str, declared: Declared) -> None:
    names = sorted(name for name in features if not declared.confirms(name))
    if names:
        raise InputError(
            f"{some(names)} would count as genes, but {why}, and could give the outcome away. If they are none, set "
            f"{setting('not_genes', names)}; if they are genes, set {setting('confirm', names)}."
        )


def _is_another_time(row: Floats, time: Floats, width: float) -> bool:
    """A time to relapse is the follow-up time itself for many patients, in whatever unit; or it never exceeds it.

    ``width`` is the row's spread over that of a gene.
    """
    known = np.isfinite(row) & (time > 0)
    row, time = row[known], time[known]
    if len(row) < _FEWEST_PATIENTS or (row < 0).any():
        return False
    ratios = row / time
    copies = np.isclose(ratios, np.quantile(ratios, 0.9, method="lower"), rtol=1e-3) & (row > 0)
    if len(np.unique(time[copies])) >= max(_FEWEST_PATIENTS / 2, _SHARE_OF_COPIES * len(np.unique(time))):
        return True
    return bool(width > _FAR_WIDER and ratios.max() <= 1 and np.median(ratios) > _SHARE_OF_COPIES)


def _targets(outcome: pd.DataFrame) -> Iterator[tuple[str, Ints, Floats, bool]]:
    """Each group on its own too, since a column such as days to death has a filler for the other."""
    time, event = outcome["time"].rank().to_numpy(), outcome["event"].to_numpy(np.float64)
    everyone = np.arange(len(time))
    yield "the time", everyone, time, True
    yield "the event", everyone, event, False
    for what, status in (("the times of the events", 1), ("the censored times", 0)):
        yield what, everyone[event == status], time[event == status], True


def _likeness(values: Floats, columns: Ints, target: Floats) -> tuple[Floats, Floats]:
    """Proportional to each row's absolute correlation with the target, and to its standard deviation."""
    products, spreads = np.empty((2, len(values)))
    for start in range(0, len(values), _ROWS_AT_ONCE):
        block = values[start : start + _ROWS_AT_ONCE, columns]
        known = np.isfinite(block)
        block[~known] = 0
        block -= known * (block.sum(axis=1) / np.maximum(known.sum(axis=1), 1))[:, None]
        products[start : start + len(block)] = np.abs(block @ target)
        spreads[start : start + len(block)] = np.linalg.norm(block, axis=1)
    with np.errstate(all="ignore"):
        return np.nan_to_num(products / spreads), spreads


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
