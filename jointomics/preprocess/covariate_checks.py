"""Covariates that would weaken the clinical model unnoticed, and so flatter the genes."""

import re
from collections.abc import Mapping, Sequence
from itertools import permutations

import numpy as np
import pandas as pd

from jointomics.arrays import holds_text
from jointomics.errors import InputError, some
from jointomics.preprocess.chart import Chart
from jointomics.preprocess.declared import column_key, if_right
from jointomics.preprocess.labels import find_label, folded
from jointomics.preprocess.missing_codes import refuse_codes
from jointomics.preprocess.problems import Problems
from jointomics.preprocess.times import not_numbers

_MOST_NUMBERED_CATEGORIES = 10
_FEWEST_MEASURED_VALUES = 8
SUSPECT_RATIO = 5
_FEWEST_TO_SHOW_TWO_VALUES = 20
_NAMES_AGE = re.compile(r"(?<![a-z])age(?![a-z])", re.IGNORECASE)
_YOUNGEST_JUDGED = 10
_DAYS_AMONG_YEARS = 20
"""The jump from the oldest age in years to the youngest in days is larger than this, and no real one is."""
_SHORT_WORD = re.compile(r"(?![ivx]+$)[a-z]+")


def check_covariates(charts: Sequence[Chart], covariates: Sequence[str], problems: Problems) -> None:
    """Look for disagreeing rows, stray words and codes in each cohort, then for other units or codings across them."""
    for name in covariates:
        columns: dict[str, list[pd.Series]] = {}
        confirmed = set()
        for chart in charts:
            if name not in chart.clinical or name in chart.outcome_columns:
                continue
            with problems.gathered(f"Cohort {chart.source!r}"):
                cells = _checked_alone(chart, name)
                if len(cells):
                    columns.setdefault(chart.source, []).append(cells)
            if chart.declared.confirms(name):
                confirmed.add(chart.source)
        by_cohort = {source: pd.concat(parts) for source, parts in sorted(columns.items())}
        with problems.gathered():
            _require_one_kind(name, by_cohort)
            doubted = {source: cells for source, cells in by_cohort.items() if source not in confirmed}
            if any(map(holds_text, doubted.values())):
                _require_one_spelling(name, doubted)
            else:
                _require_one_unit(name, doubted)
                _require_one_coding(name, doubted)
                _refuse_groups_beside_measurements(name, doubted)


def refuse_conflicts(column: str, conflicts: Mapping[str, Sequence[str]], samples: pd.Index) -> None:
    """A column in use must agree in all rows of each of these ``samples``."""
    name = find_label(column, conflicts)
    disagreeing = samples.intersection(list(conflicts[name])) if name else []
    if len(disagreeing):
        raise InputError(
            f"the ids {some(disagreeing)} have several rows that differ in the column {name!r}. Choose their rows "
            "with the key where, or name those samples in leave_out."
        )


def _checked_alone(chart: Chart, name: str) -> pd.Series:
    """The cohort's known values."""
    refuse_conflicts(name, chart.reading.conflicts, chart.clinical.index)
    cells = chart.clinical[name].dropna()
    if not holds_text(cells):
        if np.isinf(cells.to_numpy(float)).any():
            raise InputError(f"the covariate {name!r} has infinite values. Set missing_values = [-inf, inf].")
        refuse_codes(cells, "covariate", chart.declared)
        if _NAMES_AGE.search(name) and not chart.declared.has_all_codes(name):
            _refuse_days_among_years(cells)
            _refuse_newborns_among_adults(cells)
    elif len(cells) and not chart.declared.confirms(name):
        # A stray word must not turn a measurement into as many categories as it has values.
        text = cells.astype(str)
        numbered = text.str.match(r"[<>=~ +-]*[.,]?\d")
        if numbered.mean() > 0.5 and text[numbered].nunique() > _MOST_NUMBERED_CATEGORIES:
            raise InputError(f"{not_numbers(text, 'covariate')} {if_right(name)}")
    return cells


def _refuse_days_among_years(ages: pd.Series) -> None:
    values = np.unique(ages[ages >= _YOUNGEST_JUDGED].to_numpy(float))
    jumps = np.flatnonzero(values[1:] > _DAYS_AMONG_YEARS * values[:-1])
    if len(jumps):
        highest = values[jumps[0]]
        raise InputError(
            f"the covariate {ages.name!r} holds {values[jumps[0] + 1]:g} or more for the sample "
            f"{some(ages.index[ages > highest])}, and at most {highest:g} for the others, so their units may differ. "
            f"Correct them, or give them new values with {_recode(str(ages.name))}. {if_right(ages.name)}"
        )


def _refuse_newborns_among_adults(ages: pd.Series) -> None:
    others = ages[ages != 0]
    if len(others) < len(ages) and others.nunique() >= _FEWEST_MEASURED_VALUES and others.min() >= _YOUNGEST_JUDGED:
        raise InputError(
            f"the covariate {ages.name!r} holds 0 for the sample {some(ages.index[ages == 0])}, and {others.min():g} "
            f"or more for the others. If 0 means missing, set {column_key('missing_values', ages.name)} = [0]. "
            f"{if_right(ages.name)}"
        )


def _require_one_kind(name: str, columns: Mapping[str, pd.Series]) -> None:
    worded = [cohort for cohort, cells in columns.items() if holds_text(cells)]
    numeric = [cohort for cohort in columns if cohort not in worded]
    if worded and numeric:
        raise InputError(
            f"The covariate {name!r} holds numbers in {numeric[0]!r}, but {some(_categories(columns[worded[0]]))} in "
            f"{worded[0]!r}. Code it alike in all cohorts, with {_recode(name)} or missing_values."
        )


def _require_one_spelling(name: str, columns: Mapping[str, pd.Series]) -> None:
    """A cohort with one category may simply be a cohort of one kind, such as one site."""
    categories = {cohort: set(_categories(cells)) for cohort, cells in columns.items()}
    for cohort, other in permutations(categories, 2):
        ours, theirs = categories[cohort] - categories[other], categories[other] - categories[cohort]
        unrelated = _cover_most(ours, columns[cohort]) and _cover_most(theirs, columns[other])
        linked = any(ours & third and theirs & third for third in categories.values())
        shortened = any(_abbreviates(short, word) for short in ours for word in theirs)
        if (unrelated and not linked) or shortened:
            raise InputError(
                f"The covariate {name!r} holds {some(sorted(ours))} in {cohort!r}, but "
                f"{some(sorted(theirs))} in {other!r}, which may be other spellings of them. If so, match "
                f"them with {_recode(name)}. {if_right(name)}"
            )


def _cover_most(categories: set[str], cells: pd.Series) -> bool:
    return len(categories) > 1 and bool(cells.astype(str).isin(categories).mean() > 0.5)


def _abbreviates(short: str, word: str) -> bool:
    short, word = folded(short), folded(word)
    return bool(_SHORT_WORD.fullmatch(short)) and len(word) > len(short) + 1 and word.startswith(short)


def _require_one_unit(name: str, columns: Mapping[str, pd.Series]) -> None:
    """Another unit moves the whole distribution, where another mix of patients leaves an overlap."""
    sizes = {}
    for cohort, cells in columns.items():
        if cells.nunique() >= _FEWEST_MEASURED_VALUES:
            sizes[cohort] = np.quantile(cells[cells != 0].abs().to_numpy(float), [0.25, 0.5, 0.9])
    for large, small in permutations(sizes, 2):
        (lower, median, _), (_, small_median, small_upper) = sizes[large], sizes[small]
        other_sign = columns[large].max() < 0 < columns[small].min()
        if (median > SUSPECT_RATIO * small_median and lower > small_upper) or other_sign:
            raise InputError(
                f"The covariate {name!r} has the median {columns[large].median():g} in {large!r} and "
                f"{columns[small].median():g} in {small!r}, so their units may differ. If so, convert one, as "
                f"{column_key('divide_by', name)} = 365.25 does from days to years. {if_right(name)}"
            )


def _require_one_coding(name: str, columns: Mapping[str, pd.Series]) -> None:
    codings = {frozenset(cells.unique().tolist()): cohort for cohort, cells in columns.items()}
    from_zero, from_one = frozenset([0, 1]), frozenset([1, 2])
    if from_zero in codings and from_one in codings and max(map(len, codings)) == 2:
        raise InputError(
            f"The covariate {name!r} holds 0 and 1 in {codings[from_zero]!r}, but 1 and 2 in {codings[from_one]!r}. "
            f"Code it alike with {_recode(name)}. {if_right(name)}"
        )


def _refuse_groups_beside_measurements(name: str, columns: Mapping[str, pd.Series]) -> None:
    """Such as node-positive in one cohort and the number of nodes in another."""
    for grouped, measured in permutations(columns, 2):
        groups, values = columns[grouped], columns[measured]
        two_groups = len(groups) >= _FEWEST_TO_SHOW_TWO_VALUES and set(groups) == {0, 1}
        if two_groups and values.nunique() >= _FEWEST_MEASURED_VALUES and values.max() > SUSPECT_RATIO:
            raise InputError(
                f"The covariate {name!r} holds only 0 and 1 in {grouped!r}, but {values.min():g} to {values.max():g} "
                f"in {measured!r}, so one may have been cut into groups. Code it alike in all cohorts, as with "
                f"{_recode(name)}. {if_right(name)}"
            )


def _categories(cells: pd.Series) -> list[str]:
    return sorted(map(str, cells.unique()))


def _recode(name: str) -> str:
    return f"{column_key('recode', name)} = {{ OLD = NEW }}"
