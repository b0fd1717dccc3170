"""Follow-up times: durations and not dates, in one unit across cohorts."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from jointomics.arrays import Floats, holds_text
from jointomics.errors import InputError, some
from jointomics.study.study import DAYS_PER_UNIT

_MONTH = r"(?:jan|feb|m[aä]r|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]*"
_DATE = re.compile(
    rf"\d+([-/.]) ?\d{{1,2}}\1 ?\d+|^\d{{4}}[-/]\d\d?$|^\d\d?[-/]\d{{4}}$|\d\W*{_MONTH}|{_MONTH}\W*\d|\d年", re.I
)
_YEARS = (1950, 2100)
_SMALLEST_DATE_NUMBER = 20_000  # of spreadsheet day numbers, yymmdd, yyyymm, yyyymmdd and Unix times
_CODES_FOR_MISSING = (999, 9999, 99999)
_UNIT_IN_NAME = re.compile(r"(?<![a-z])(day|week|month|year)s(?![a-z])", re.IGNORECASE)
_FEWEST_TO_SUSPECT = 3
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
    if holds_text(column) and len(known):
        dates = [cell for cell in known if _DATE.search(cell)]
    else:
        dates = [f"{number:.0f}" for number in known] if _are_dates(known.to_numpy(float), str(column.name)) else []
    if dates:
        raise InputError(
            f"the time column {column.name!r} holds dates, such as {dates[0]!r}, and a duration is needed. "
            "Subtract the date of diagnosis or surgery, and give the follow-up as a number."
        )
    if holds_text(column) and len(known):
        raise not_numbers(known, "time column")
    if (longest := known.max()) in _CODES_FOR_MISSING and longest > 3 * known[known < longest].max():
        raise InputError(
            f"the time column {column.name!r} holds {longest:g} for the sample {some(known.index[known == longest])}, "
            "far above all other times, which looks like a code for a missing value. Empty those cells."
        )
    return column.astype(float)


def check_follow_up(times: pd.Series, events: pd.Series, columns: Sequence[str]) -> None:
    """Refuse a status given as the time, and gaps that would leave out the patients of one status only."""
    known = times.dropna()
    if len(known) >= _FEWEST_TO_SUSPECT and known.isin([0, 1]).all() and not known.all():
        raise InputError(f"the time in {some(columns)} is only ever 0 or 1, as a status is. Name the follow-up time.")
    timed = times > 0
    for status, who in ((0, "censored patients"), (1, "patients with an event")):
        own, others = timed[events == status], timed[events == 1 - status]
        if (lacking := int((~own).sum())) >= _FEWEST_TO_SUSPECT and own.mean() < 0.5 and others.mean() >= 0.9:
            raise InputError(
                f"the time in {some(columns)} is empty or 0 for {lacking:,} of the {len(own):,} {who}, but hardly for "
                "any others, which would bias every result. If their times are in another column, name both, as in "
                'time = ["days_to_death", "days_to_last_followup"], and leave cells empty where they do not apply.'
            )
    if (lacking := int(events[timed].isna().sum())) >= _FEWEST_TO_SUSPECT and set(events.dropna()) == {1}:
        raise InputError(
            f"nobody is censored, and {lacking:,} patients have a time but no status in {events.name!r}. If an empty "
            "cell means no event, write 0 in it; otherwise remove those rows."
        )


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
    if len(numbers) < _FEWEST_TO_SUSPECT:
        return False
    named_so = re.search(r"(?<![a-z])date", name, re.IGNORECASE) and numbers.min() > 3650
    years = _YEARS[0] <= numbers.min() and numbers.max() <= _YEARS[1]
    return bool(named_so or years or np.median(numbers) >= _SMALLEST_DATE_NUMBER)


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


def check_named_units(columns: Mapping[str, Sequence[str]], unit: str | None) -> None:
    """Refuse a time column whose name says another unit. ``columns`` are those of the cohorts that declare none."""
    source = "the study's time_unit"
    for cohort, column in ((cohort, column) for cohort, own in columns.items() for column in own):
        if len(named := _UNIT_IN_NAME.findall(column)) == 1:
            own_unit = f"{named[0].lower()}s"
            if unit is None:
                unit, source = own_unit, f"the name of {column!r} in {cohort!r}"
            elif own_unit != unit:
                raise InputError(
                    f"The time column {column!r} of {cohort!r} seems to hold {own_unit}, but {source} says {unit}. "
                    f'Give each cohort the time_unit of its file, such as time_unit = "{own_unit}".'
                )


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
