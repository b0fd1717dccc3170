"""Columns that declare their own unit of time: R's difftime, and the durations of pandas and Parquet."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from jointomics.arrays import Floats
from jointomics.errors import InputError, some
from jointomics.io.cells import TextTable
from jointomics.io.study_keys import CohortKeys
from jointomics.preprocess.labels import folded
from jointomics.preprocess.time_units import unit_in_name
from jointomics.preprocess.times import first_times
from jointomics.study.study import DAYS_PER_UNIT

_DURATION = re.compile(r"P-?\d+(\.\d+)?(e[+-]\d+)?[DW]")  # as ``duration_text`` writes it
_UNITS = {"D": "days", "W": "weeks"}
_FEWEST_TO_JUDGE = 10
_MOST_MONTHS, _MOST_WEEKS = 400, 1700  # of follow-up: about 33 years
_CHANGE_OF_CLOCKS = 0.05  # a little over an hour, in days


def without_units(table: TextTable, ids: Sequence[str]) -> tuple[TextTable, dict[str, str]]:
    """The table with its durations as plain numbers, and the unit of each such column. ``ids`` stay as they are."""
    text, units = table.text.copy(deep=False), {}
    for position, (name, cells) in enumerate(zip(table.names, table.text.to_numpy().T, strict=True)):
        if name in ids or not all(map(_DURATION.fullmatch, filter(None, cells))):
            continue
        letters = {cell[-1] for cell in cells if cell}
        if len(letters) == 1:
            units[name] = _UNITS[letters.pop()]
            text.isetitem(position, pd.Series([cell[1:-1] for cell in cells], text.index, dtype=object))
    return TextTable(text, table.semicolons), units


def unit_of_times(times: pd.DataFrame, units: Mapping[str, str], keys: CohortKeys) -> str | None:
    """The unit that these time columns declare, or else the cohort's key."""
    divided = set(map(folded, keys.divide_by))
    declared = {column: units[column] for column in times if column in units and folded(column) not in divided}
    if not declared or (keys.time_unit and keys.declared.confirms("time")):
        return keys.time_unit
    unit, *others = sorted(set(declared.values()))
    if others:
        raise InputError(f"the time columns {some(declared)} mix days and weeks. Divide the days by 7 with divide_by.")
    claimed = keys.time_unit or unit_in_name(next(iter(declared)))
    numbers = first_times(times[list(declared)]).dropna().to_numpy()
    if claimed != unit and _may_be_divided(numbers, unit):
        if keys.time_unit:
            return keys.time_unit
        raise InputError(
            f"the time in {some(declared)} calls itself {unit}, but runs from {numbers.min():g} to {numbers.max():g}, "
            f"and a duration that was divided into months or years keeps its old unit. Give the cohort the time_unit "
            f'of these numbers, such as time_unit = "months", or time_unit = "{unit}" if that is right.'
        )
    if claimed not in (None, unit):
        source = "the cohort's time_unit" if keys.time_unit else "its name"
        raise InputError(
            f"the time in {some(declared)} is a duration in {unit}, but {source} says {claimed}. Give the cohort "
            f'time_unit = "{unit}"; or, if the numbers are {claimed}, time_unit = "{claimed}" and confirm = ["time"].'
        )
    return unit


def _may_be_divided(numbers: Floats, unit: str) -> bool:
    """Whether they are few enough to be months; or to be weeks, and not the whole days that lie between two dates."""
    if len(numbers) < _FEWEST_TO_JUDGE:
        return False
    days = numbers * DAYS_PER_UNIT[unit]
    are_whole = np.mean(np.abs(days - np.round(days)) < _CHANGE_OF_CLOCKS) > 0.5
    return bool(days.max() < _MOST_MONTHS or (numbers.max() < _MOST_WEEKS and not are_whole))
