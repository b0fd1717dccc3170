"""One unit of time for all cohorts."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from jointomics.arrays import Floats
from jointomics.errors import InputError
from jointomics.preprocess.chart import Chart
from jointomics.preprocess.problems import Problems
from jointomics.study.study import DAYS_PER_UNIT

# A singular counts only as the last word, and not after a number, since "5 year survival" gives no unit.
_UNIT_IN_NAME = re.compile(
    r"(?<![a-z])(?:days|weeks|wks|months|mths|mos|years|yrs)(?![a-z])"
    r"|(?<=[ _.(])(?<!\d.)(?:day|week|month|year|yr|mo)(?=[).]?$)|(?<=\()[dwmy](?=\)$)",
    re.IGNORECASE,
)
_UNIT_OF_LETTER = {unit[0]: unit for unit in DAYS_PER_UNIT}
_LONGEST_MEDIAN_YEARS, _LONGEST_MEDIAN_AGE = 40, 100
"""A time in years may be an age. One in a smaller unit that spans a lifetime is more likely in days."""
_SUSPECT_RATIO = 6
"""Half of the 12 between months and years. Real cohorts of one disease differ up to about 5-fold."""
_SUSPECT_RATIO_OF_FEW, _FEW = 10, 10
_REMEDY = 'Give each cohort the time_unit of its file, such as time_unit = "days", even if the times are right.'


def agree_on_unit(
    charts: Sequence[Chart], unit: str | None, max_follow_up: float | None, problems: Problems
) -> str | None:
    """Bring the charts' times to the study's ``unit``, or else to that of the first cohort, and return the unit."""
    timed = [chart for chart in charts if chart.outcome is not None]
    if unit is None and any(chart.reading.time_unit for chart in timed):
        with problems.gathered():
            unit = _unit_of_cohorts(timed, max_follow_up)
        if unit is None:
            return None
    _check_column_names([chart for chart in timed if not chart.reading.time_unit], unit, problems)
    declared = {chart.source for chart in timed if chart.reading.time_unit}
    times = defaultdict(list)
    for chart in timed:
        times[chart.source].append(_convert(chart, unit))
    _check_medians({source: np.concatenate(parts) for source, parts in times.items()}, declared, unit, problems)
    return unit


def unit_in_name(column: str) -> str | None:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub(r"[:.]ch\d$", "", column))  # SurvivalDays; GEOquery's ending
    words = _UNIT_IN_NAME.findall(spaced)
    return _UNIT_OF_LETTER[words[0][0].lower()] if len(words) == 1 else None


def _unit_of_cohorts(charts: Sequence[Chart], max_follow_up: float | None) -> str | None:
    readings = [chart.reading for chart in charts if chart.reading.time_unit]
    units = [reading.time_unit for reading in readings]
    several = len(set(units)) > 1
    from_one_study = not several and all(reading.unit_of_study for reading in readings)
    if (len(units) < len(charts) and not from_one_study) or (several and max_follow_up is not None):
        raise InputError(
            "Some cohorts have a time_unit, but the study has none. Give the study a time_unit, at the top of its "
            "file: it is the unit of max_follow_up, of the results, and of cohorts without their own."
        )
    return units[0]


def _convert(chart: Chart, unit: str | None) -> Floats:
    """Returns the chart's times, now in this unit."""
    assert chart.outcome is not None
    given = chart.reading.time_unit
    if given and unit and given != unit:
        chart.outcome = replace(chart.outcome, time=chart.outcome.time * DAYS_PER_UNIT[given] / DAYS_PER_UNIT[unit])
        chart.notes.append(f"Times converted from {given} to {unit}.")
    chart.reading = replace(chart.reading, time_unit=unit, unit_of_study=True)
    return chart.outcome.time


def _check_column_names(undeclared: Sequence[Chart], unit: str | None, problems: Problems) -> None:
    """Refuse a time column whose name says another unit."""
    authority = "the study's time_unit"
    for chart in undeclared:
        with problems.gathered():
            for column in chart.reading.time_columns:
                named = unit_in_name(column)
                if named is None:
                    continue
                if unit is None:
                    unit, authority = named, f"the name of {column!r} in {chart.source!r}"
                elif named != unit:
                    raise InputError(
                        f"The time column {column!r} of {chart.source!r} seems to hold {named}, but {authority} says "
                        f'{unit}. Give each cohort the time_unit of its file, such as time_unit = "{named}".'
                    )


def _check_medians(times: Mapping[str, Floats], declared: set[str], unit: str | None, problems: Problems) -> None:
    """Refuse times that suggest a forgotten unit. The cohorts in ``declared`` have stated theirs."""
    medians = {name: float(np.median(time[time > 0])) for name, time in sorted(times.items()) if (time > 0).any()}
    apart: dict[str, list[str]] = {}
    for name, median in medians.items():
        apart[name] = []
        for other, other_median in medians.items():
            ratio = _SUSPECT_RATIO if min(len(times[name]), len(times[other])) >= _FEW else _SUSPECT_RATIO_OF_FEW
            if {name, other} - declared and max(median, other_median) > ratio * min(median, other_median):
                apart[name].append(other)
    # The cohort that differs from most others is named first, and the others are not blamed for differing from it.
    blamed: set[str] = set()
    for name in sorted(medians.keys() - declared, key=lambda name: (-len(apart[name]), name)):
        others = [other for other in apart[name] if other not in blamed]
        with problems.gathered():
            if others:
                blamed.add(name)
                raise InputError(
                    f"The median time is {medians[name]:g} in {name!r} and {medians[others[0]]:g} in {others[0]!r}, "
                    f"so far apart that their units may differ. {_REMEDY}"
                )
            longest = _LONGEST_MEDIAN_AGE if unit == "years" else _LONGEST_MEDIAN_YEARS
            if unit and medians[name] * DAYS_PER_UNIT[unit] > longest * DAYS_PER_UNIT["years"]:
                raise InputError(
                    f"The median time in {name!r} is {medians[name]:g} {unit}, over {longest} years. {_REMEDY}"
                )
