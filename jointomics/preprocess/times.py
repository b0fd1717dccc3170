"""Follow-up times: durations and not dates, in one unit across cohorts."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from jointomics.arrays import Floats
from jointomics.errors import InputError, some
from jointomics.study.study import DAYS_PER_UNIT

_MONTH = r"(?:jan|feb|m[aä]r|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]*"
_DATE = re.compile(
    rf"\d+([-/.]) ?\d{{1,2}}\1 ?\d+|^\d{{4}}[-/]\d\d?$|^\d\d?[-/]\d{{4}}$|\d\W*{_MONTH}|{_MONTH}\W*\d|\d年", re.I
)
# Whole numbers that all lie in one of these ranges are years, spreadsheet day numbers, yyyymm, yyyymmdd or Unix times.
_DATES_AS_NUMBERS = ((1950, 2100), (20_000, 60_000), (195_001, 210_012), (1_000_000, np.inf))
_SUSPECT_RATIO = 10
_LONGEST_MEDIAN_DAYS = 100 * 365.25


def read_times(columns: Sequence[pd.Series]) -> pd.Series:
    """For each sample, the first of the columns that has a value."""
    times = _durations(columns[0])
    for column in columns[1:]:
        times = times.fillna(_durations(column))
    if (faulty := (times < 0) | np.isinf(times)).any():
        raise InputError(
            f"the time in {some(column.name for column in columns)} is negative or infinite for the sample "
            f"{some(times.index[faulty])}. Correct it, or empty the cell to leave the patient out."
        )
    return times


def _durations(column: pd.Series) -> pd.Series:
    known = column.dropna()
    if column.dtype == object and len(known):
        dates = [cell for cell in known if _DATE.search(cell)]
    else:
        dates = [f"{number:.0f}" for number in known] if _are_dates(known.to_numpy(float), str(column.name)) else []
    if dates:
        raise InputError(
            f"the time column {column.name!r} holds dates, such as {dates[0]!r}, and a duration is needed. "
            "Subtract the date of diagnosis or surgery, and give the follow-up as a number."
        )
    if column.dtype == object and len(known):
        raise not_numbers(known, "time column")
    return column.astype(float)


def not_numbers(cells: pd.Series, role: str) -> InputError:
    """The error for a column of text that ought to hold numbers."""
    faulty = cells[pd.to_numeric(cells, errors="coerce").isna()]
    shown = faulty if len(faulty) else cells.sort_values(key=lambda text: ~text.str.contains(".", regex=False))
    return InputError(
        f"the {role} {cells.name!r} holds {shown.iloc[0]!r} for the sample {shown.index[0]!r}, which is not a plain "
        "number. Write numbers with one kind of decimal mark and without units or thousands separators, and leave "
        "missing ones empty."
    )


def _are_dates(numbers: Floats, name: str) -> bool:
    if len(numbers) < 3 or (numbers != np.round(numbers)).any():
        return False
    named_so = re.search(r"(?<![a-z])date", name, re.IGNORECASE) and numbers.min() > 3650
    return bool(named_so or any(low <= numbers.min() and numbers.max() <= high for low, high in _DATES_AS_NUMBERS))


def common_unit(unit: str | None, own_units: Mapping[str, str | None], max_follow_up: float | None) -> str | None:
    """The study's unit: as declared, else that of the first cohort, where every cohort declares one."""
    declared = [own for own in own_units.values() if own]
    if unit or not declared:
        return unit
    if len(declared) < len(own_units) or (max_follow_up is not None and len(set(declared)) > 1):
        raise InputError(
            "Some cohorts have a time_unit, but the study has none. Put time_unit at the top of the study file: "
            "it is the unit of max_follow_up, of the results, and of cohorts without their own."
        )
    return declared[0]


def convert(times: pd.Series, source: str | None, target: str | None) -> pd.Series:
    if not source or not target or source == target:
        return times
    return times * DAYS_PER_UNIT[source] / DAYS_PER_UNIT[target]


def check_units(times: Mapping[str, Floats], declared: set[str], unit: str | None) -> None:
    """Refuse times that suggest a forgotten unit. The cohorts in ``declared`` have stated their own."""
    medians = {name: float(np.median(own[own > 0])) for name, own in times.items() if (own > 0).any()}
    remedy = 'Give each cohort the time_unit of its file, such as time_unit = "days", even if the times are right.'
    for name in sorted(medians.keys() - declared):
        for other, median in medians.items():
            if max(median, medians[name]) > _SUSPECT_RATIO * min(median, medians[name]):
                raise InputError(
                    f"The median time is {medians[name]:g} in {name!r} and {median:g} in {other!r}, over "
                    f"{_SUSPECT_RATIO}-fold apart, so their units may differ. {remedy}"
                )
        if unit and medians[name] * DAYS_PER_UNIT[unit] > _LONGEST_MEDIAN_DAYS:
            raise InputError(f"The median time in {name!r} is {medians[name]:g} {unit}, over 100 years. {remedy}")
