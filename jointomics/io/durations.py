"""Columns that declare their own unit of time: R's difftime, and the durations of pandas and Parquet."""

import re
from collections.abc import Mapping, Sequence

import pandas as pd

from jointomics.errors import InputError, some
from jointomics.io.cells import TextTable
from jointomics.io.study_keys import CohortKeys
from jointomics.preprocess.labels import folded
from jointomics.preprocess.time_units import unit_in_name

_DURATION = re.compile(r"P-?\d+(\.\d+)?(e[+-]\d+)?[DW]")  # as ``duration_text`` writes it
_UNITS = {"D": "days", "W": "weeks"}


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


def unit_of_times(columns: Sequence[str], units: Mapping[str, str], keys: CohortKeys) -> str | None:
    """The unit that these time columns declare, or else the cohort's key."""
    divided = set(map(folded, keys.divide_by))
    declared = {column: units[column] for column in columns if column in units and folded(column) not in divided}
    if not declared or (keys.time_unit and keys.declared.confirms("time")):
        return keys.time_unit
    unit, *others = sorted(set(declared.values()))
    if others:
        raise InputError(f"the time columns {some(declared)} mix days and weeks. Divide the days by 7 with divide_by.")
    # In R, a difftime that was divided by 30.44 still calls itself days.
    claimed = keys.time_unit or unit_in_name(next(iter(declared))) or unit
    if claimed != unit:
        source = "the cohort's time_unit" if keys.time_unit else "its name"
        raise InputError(
            f"the time in {some(declared)} is a duration in {unit}, but {source} says {claimed}. Give the cohort "
            f'time_unit = "{unit}"; or, if the numbers are {claimed}, time_unit = "{claimed}" and confirm = ["time"].'
        )
    return unit
