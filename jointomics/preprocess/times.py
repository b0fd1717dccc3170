"""Follow-up times: durations and not dates, which agree with the status."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from jointomics.arrays import Floats, holds_text
from jointomics.errors import InputError, some
from jointomics.preprocess.declared import Declared, column_key, if_right, setting
from jointomics.preprocess.gene_names import MONTH
from jointomics.preprocess.missing_codes import refuse_codes

_DATE = re.compile(
    rf"\d+([-/.]) ?\d{{1,2}}\1 ?\d+|^\d{{4}}[-/]\d\d?$|^\d\d?[-/]\d{{4}}$|\d\W*{MONTH}|{MONTH}[a-z]*\W*\d|\d年",
    re.IGNORECASE,
)
_YEARS = (1950, 2100)
_SMALLEST_DATE_NUMBER = 20_000  # of spreadsheet day numbers, yymmdd, yyyymm, yyyymmdd and Unix times
_NAMES_EVENT_TIME = re.compile(r"death|dead|died|relapse|recur|progress|metasta|new.?tumou?r", re.IGNORECASE)
_NAMES_DEATH_TIME = re.compile(r"death|dead|died", re.IGNORECASE)
_NAMES_ANY_END = re.compile(r"follow|contact|last|free|censor|alive", re.IGNORECASE)
_ENDPOINTS = {
    "survival": re.compile(r"(?<![a-z])(os|dss)(?![a-z])|overall.?surv|vital|death|dead|died", re.IGNORECASE),
    "relapse": re.compile(
        r"(?<![a-z])(rfs|dfs|pfs|efs|dmfs|drfs|pfi|dfi|mets?)(?![a-z])|free|relapse|recur|progress|metasta|new.?tumo",
        re.IGNORECASE,
    ),
}
_FEWEST_TO_SUSPECT = 3
_MOST_CODES_OFFERED = 30


def read_times(columns: Sequence[pd.Series], declared: Declared) -> pd.DataFrame:
    """The time columns as numbers, side by side."""
    durations = pd.concat([_durations(column, declared) for column in columns], axis=1)
    times = first_times(durations)
    faulty = times[(times < 0) | np.isinf(times)]
    if len(faulty):
        codes = setting("missing_values", np.unique(faulty)[:_MOST_CODES_OFFERED])
        raise InputError(
            f"the time in {some(durations.columns)} is negative or infinite for the sample {some(faulty.index)}. "
            f"Correct it, or leave such patients out with {codes}."
        )
    return durations


def refuse_mixed_endpoints(times: Sequence[str], event: str, declared: Declared) -> None:
    """Stop at a time to death beside the status of relapse, such as OS.time with PFI, and at the reverse."""
    of_time, of_status = _endpoints_named(" ".join(times)), _endpoints_named(event)
    if of_time and of_status and of_time.isdisjoint(of_status) and not declared.confirms("time", "event"):
        raise InputError(
            f"by their names, the time {times[0]!r} and the status {event!r} belong to different endpoints. Give the "
            f"keys time and event the columns of one. {if_right('time')}"
        )


def _endpoints_named(column: str) -> set[str]:
    return {endpoint for endpoint, words in _ENDPOINTS.items() if words.search(column)}


def first_times(durations: pd.DataFrame) -> pd.Series:
    """For each sample, the first of the columns that has a value."""
    return durations.bfill(axis=1).iloc[:, 0]


def _durations(column: pd.Series, declared: Declared) -> pd.Series:
    known = column.dropna()
    if holds_text(column) and len(known):
        dates = [cell for cell in known if _DATE.search(cell)]
        raise InputError(_holds_dates(column, dates[0])) if dates else not_numbers(known, "time column")
    if not declared.confirms("time", column.name):
        refuse_codes(column, "time column", declared)
        if _are_dates(known.to_numpy(float), str(column.name)):
            raise InputError(f"{_holds_dates(column, f'{known.iloc[0]:.0f}')} {if_right('time')}")
    return column.astype(float)


def _holds_dates(column: pd.Series, example: str) -> str:
    return (
        f"the time column {column.name!r} holds dates, such as {example!r}, and a duration is needed. Subtract the "
        "date of diagnosis or surgery, and name that column with the key time."
    )


def contradictions(durations: pd.DataFrame, events: pd.Series, alive: pd.Series) -> pd.Series:
    """Where the time comes from columns such as days_to_death, the patients whose status disagrees with them.

    They are alive with a day of death, or have an event without its day, so that a last contact would pass for it.
    """
    names = [str(name) for name in durations.columns]
    of_event = [bool(_NAMES_EVENT_TIME.search(name)) and not _NAMES_ANY_END.search(name) for name in names]
    if all(of_event) or not any(of_event):
        return pd.Series(False, durations.index)
    of_death = [dated and bool(_NAMES_DEATH_TIME.search(name)) for dated, name in zip(of_event, names, strict=True)]
    event_times = first_times(durations.loc[:, of_event])
    has_time = first_times(durations).notna()
    died_alive = alive & durations.loc[:, of_death].notna().any(axis=1)
    undated = (events == 1) & has_time & event_times.isna()
    # Some tables fill the day of death for the living too, and others keep every time in the second column.
    if died_alive.sum() > max(1, alive.sum() / 2) or event_times.isna().all():
        return pd.Series(False, durations.index)
    overruled = (events == 1) & (event_times > first_times(durations))
    if not of_event[0] and overruled.any():
        raise InputError(
            f"the event of {some(durations.index[overruled])} would be dated by {names[0]!r}, though "
            f"{names[of_event.index(True)]!r} is later. Put that column first in the key time. {if_right('time')}"
        )
    return died_alive | undated


def check_follow_up(times: pd.Series, events: pd.Series, columns: Sequence[str], declared: Declared) -> None:
    """Refuse a status given as the time, and gaps that would leave out the patients of one status only."""
    timed = times > 0
    if not declared.confirms("time", *columns):
        known = times.dropna()
        if len(known) >= _FEWEST_TO_SUSPECT and known.isin([0, 1]).all() and not known.all():
            raise InputError(
                f"the time in {some(columns)} is only ever 0 or 1, as a status is. Name the follow-up with the key "
                f"time. {if_right('time')}"
            )
        for status, who in ((0, "censored patients"), (1, "patients with an event")):
            group = timed[events == status]
            if _lacks_far_more(group, timed[events == 1 - status]):
                rounded = "If times were rounded down, add half a unit to each. " if (times == 0).any() else ""
                raise InputError(
                    f"the time in {some(columns)} is empty, 0 or at odds with the status for {(~group).sum():,} of "
                    f"the {len(group):,} {who}, but for far fewer others, which would bias every result. If their "
                    'times are in another column, name both, as in time = ["days_to_death", "days_to_last_followup"], '
                    f"and leave cells empty where they do not apply. {rounded}{if_right('time')}"
                )
    without_status = int(events[timed].isna().sum())
    if without_status >= _FEWEST_TO_SUSPECT and set(events.dropna()) == {1} and not declared.confirms("event"):
        raise InputError(
            f"nobody is censored, and {without_status:,} patients have a time but no status. If an empty cell means "
            f"no event, write 0 in it. {if_right('event')}"
        )


def _lacks_far_more(group: pd.Series, others: pd.Series) -> bool:
    """Whether the share with a time is much lower in ``group``, and by more than three standard errors."""
    if (~group).sum() < _FEWEST_TO_SUSPECT or not len(others):
        return False
    gap, share = others.mean() - group.mean(), (group.sum() + others.sum()) / (len(group) + len(others))
    error = np.sqrt(share * (1 - share) * (1 / len(group) + 1 / len(others)))
    return bool(gap > 0.5 or (gap > 1 / 3 and gap > 3 * error))


def not_numbers(cells: pd.Series, role: str) -> InputError:
    """The error for a column of text that ought to hold numbers."""
    faulty = cells[pd.to_numeric(cells, errors="coerce").isna()]
    shown = faulty if len(faulty) else cells.sort_values(key=lambda text: ~text.str.contains(".", regex=False))
    return InputError(
        f"the {role} {cells.name!r} holds {shown.iloc[0]!r} for the sample {shown.index[0]!r}, which is not a plain "
        "number. Write numbers with one kind of decimal mark and without units or thousands separators. If it means "
        f"missing, set {setting('missing_values', [shown.iloc[0]])}; else give it a number with "
        f"{column_key('recode', cells.name)}."
    )


def _are_dates(numbers: Floats, name: str) -> bool:
    if len(numbers) < _FEWEST_TO_SUSPECT:
        return False
    named_so = re.search(r"(?<![a-z])date", name, re.IGNORECASE) and numbers.min() > 3650
    years = _YEARS[0] <= numbers.min() and numbers.max() <= _YEARS[1]
    return bool(named_so or years or np.median(numbers) >= _SMALLEST_DATE_NUMBER)
