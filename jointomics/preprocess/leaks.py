"""Outcomes and scores that would pass for genes, told by their names or as exact copies."""

import math
import re
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from jointomics.arrays import Floats, Ints
from jointomics.errors import InputError, some
from jointomics.preprocess.declared import Declared, setting
from jointomics.preprocess.feature_names import is_gene, is_numbered
from jointomics.preprocess.labels import folded

FALSE_ALARMS = 1e-4
FEWEST_PATIENTS = 10
_PATIENTS_TO_SCREEN = 12
_FEW_VALUES = 8
_SAME_BUT_FOR_ROUNDING = 0.9995

_NEVER_A_GENE = re.compile(
    r"risk[ _.-]?(score|index|group)|follow[ _.-]?up|(os|rfs|dfs|pfs|dmfs|dss|pfi|dfi)[ _.-]time"
    r"|(prognostic|recurrence)[ _.-]?(score|index)|linear[ _.-]?predictor|nomogram|score[ _.-]?\d*$"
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
_CLINICAL_NAMES = _CLINICAL_WORDS | {"cluster", "group", "subtype", "label", "class", "signature"}
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z\d]+(?![a-z])")
_MOST_NAMED = 50


def refuse_clinical_names(features: Sequence[str], declared: Declared, *, mixed: bool) -> None:
    """Stop at features that are named like a score or an outcome. In a ``mixed`` table, one word is enough."""
    found = {name for name in features if len(name) >= _SHORTEST_SUCH_NAME and _NEVER_A_GENE.search(name.lower())}
    found |= {name for name in features if name.lower() in _CLINICAL_NAMES}
    if mixed:
        found |= {name for name in features if _CLINICAL_WORDS.intersection(map(str.lower, _WORD.findall(name)))}
    if len(found) <= min(_MOST_NAMED, len(features) / 2):  # more are the features, as with scores of gene sets
        refuse_as_genes([name for name in found if not is_gene(name)], "are named like clinical variables", declared)


def refuse_copies_of_outcome(
    values: Floats, features: Sequence[str], columns: Ints, outcome: pd.DataFrame, declared: Declared
) -> None:
    """A gene may predict perfectly, but it cannot be the time itself, in whatever unit, or the event."""
    time, event = outcome["time"].to_numpy(np.float64), outcome["event"].to_numpy(np.float64)
    if len(np.unique(time)) >= FEWEST_PATIENTS:
        # A gene with reads in one sample correlates with a time that has its one outlier there.
        copies = [row for row in _copies(values, columns, time) if _distinct(values[row, columns]) > _FEW_VALUES]
        refuse_as_genes([features[row] for row in copies], "equal the time", declared)
    copies = _copies(values, columns, event)
    if copies:
        # Among few patients, one of many sparse genes has the pattern of the events by chance.
        sparse = sum(_distinct(row[columns]) <= 2 for row in values)
        if max(sparse, 1) / FALSE_ALARMS < math.comb(len(event), int(event.sum())):
            refuse_as_genes([features[row] for row in copies], "equal the event", declared)


def refuse_copies_of_columns(
    values: Floats, features: Sequence[str], columns: Ints, clinical: pd.DataFrame, declared: Declared
) -> None:
    """Stop at a feature with the name and the numbers of a clinical column, unless that column is a gene's copy."""
    column_of = {folded(name): position for position, name in enumerate(clinical.columns) if name}
    found = []
    for row, name in enumerate(features):
        column = column_of.get(folded(name))
        if column is None or is_numbered(name):
            continue
        cells = pd.to_numeric(clinical.iloc[:, column], errors="coerce").to_numpy(np.float64)
        known = np.isfinite(cells) & np.isfinite(values[row, columns])
        distinct = _distinct(cells[known])
        if distinct < 2 or not np.allclose(values[row, columns[known]], cells[known], rtol=1e-3, atol=0.006):
            continue
        if distinct == 2 or not is_gene(name):
            found.append(name)
    refuse_as_genes(found, "equal the clinical columns of those names", declared)


def _distinct(row: Floats) -> int:
    return len(np.unique(row[np.isfinite(row)]))


def _copies(values: Floats, columns: Ints, target: Floats) -> list[int]:
    """The rows that are the target in another unit or coding, up to rounding. A row may have gaps."""
    # A few patients from the whole range of the target rule out nearly every gene.
    few = np.argsort(target)[np.linspace(0, len(target) - 1, min(len(target), _PATIENTS_TO_SCREEN)).astype(int)]
    suspects = np.flatnonzero(correlations(values[:, columns[few]], target[few]) > _SAME_BUT_FOR_ROUNDING - 0.01)
    rows = values[np.ix_(suspects, columns)]
    enough = np.isfinite(rows).sum(axis=1) >= max(FEWEST_PATIENTS, len(target) / 2)
    return list(suspects[enough & (correlations(rows, target) > _SAME_BUT_FOR_ROUNDING)])


def correlations(rows: Floats, target: Floats) -> Floats:
    """Each row's absolute correlation with the target, over its known values; NaN if either is constant."""
    known = np.isfinite(rows)
    with np.errstate(all="ignore"):
        x, y = np.where(known, rows, 0), known * target
        for side in (x, y):
            side -= known * (side.sum(axis=1) / known.sum(axis=1))[:, None]
        return np.asarray(np.abs((x * y).sum(axis=1)) / np.sqrt((x * x).sum(axis=1) * (y * y).sum(axis=1)))


def refuse_as_genes(features: Iterable[str], why: str, declared: Declared) -> None:
    names = sorted(name for name in features if not declared.confirms(name))
    if names:
        raise InputError(
            f"{some(names)} would count as genes, but {why}, and could give the outcome away. If they are none, set "
            f"{setting('not_genes', names)}; if they are genes, set {setting('confirm', names)}."
        )
