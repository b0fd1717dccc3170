"""Status columns to events. A code that could mean either is never guessed."""

import difflib
import re
from collections.abc import Sequence
from typing import Any

import pandas as pd

from jointomics.errors import InputError, some
from jointomics.preprocess.labels import value_key, value_name

_YES = frozenset(["1", "yes", "y", "t", "event"])
_NO = frozenset(["0", "no", "n", "f"])
_DEATH = frozenset(["dead", "deceased", "died", "death"])
_RELAPSE = frozenset(
    ["relapse", "relapsed", "recurred", "recurrence", "progressed", "progression", "recurredprogressed", "metastasis"]
)
_CENSORED = frozenset(
    [
        *("alive", "living", "censored", "censor", "noevent", "diseasefree", "progressionfree"),
        *("norelapse", "norecurrence", "notrecurred", "noprogression", "nometastasis"),
    ]
)
_NAMES_CENSORING = re.compile(r"cens|cnsr|zensiert", re.IGNORECASE)
_NAMES_SURVIVORS = re.compile(
    r"alive|living|survived|survivor|^survival$|free$|^(no|not|ned|lost)(?![a-z])|\b0 ?[=:] ?(yes|event|dea|died)",
    re.IGNORECASE,
)


def read_events(status: pd.Series, event_values: Sequence[Any] | None) -> tuple[pd.Series, list[str]]:
    """1, 0 or NaN for each sample, and notes on how the values were read."""
    values = sorted(status.dropna().unique().tolist(), key=value_name)
    codes, notes = _known_codes(status, values) if event_values is None else _declared(status, values, event_values)
    if any(value != code for value, code in codes.items()):
        events, others = ([value_name(v) for v in values if codes[v] == code] for code in (1, 0))
        notes.append(
            f"In {status.name!r}, the event is {some(events, 10) or 'absent'}, "
            f"and censoring is {some(others, 10) or 'absent'}."
        )
    return status.map(codes).astype(float), notes


def _declared(status: pd.Series, values: list[Any], event_values: Sequence[Any]) -> tuple[dict[Any, int], list[str]]:
    wanted, present = {value_key(value) for value in event_values}, {value_key(value) for value in values}
    absent = [value_name(value) for value in event_values if value_key(value) not in present]
    misspelled = any(difflib.get_close_matches(key, present - wanted, 1, 0.85) for key in wanted - present)
    if values and (misspelled or not wanted & present):
        raise InputError(
            f"event_values names {some(absent)}, but the column {status.name!r} holds "
            f"{some(map(value_name, values), 12)}. Spell the values as the column does."
        )
    if _DEATH.intersection(map(_plain_word, wanted)) and (
        alike := [value for value in values if _plain_word(value) in _DEATH and value_key(value) not in wanted]
    ):
        raise InputError(
            f"the column {status.name!r} also holds {some(alike)}, which would count as censored. Add it to "
            "event_values, or spell the status in one way."
        )
    notes = [f"No patient has the event value {some(absent)}."] if absent and values else []
    return {value: int(value_key(value) in wanted) for value in values}, notes


def _known_codes(status: pd.Series, values: list[Any]) -> tuple[dict[Any, int], list[str]]:
    name, words = str(status.name), {_word(value) for value in values}
    codes = {value: _code(value) for value in values}
    if _NAMES_CENSORING.search(name) or (_NAMES_SURVIVORS.search(name) and words & (_YES | _NO)):
        doubt = "by its name it may mark those without an event"
    elif None in codes.values() or (words & _DEATH and words & _RELAPSE):
        doubt = "it is not clear which of them are events"
    else:
        return {value: code or 0 for value, code in codes.items()}, []
    raise InputError(
        f"the event column {name!r} holds {some(map(value_name, values), 12) or 'no values'}, and {doubt}. List the "
        "values that mean an event in event_values; all others are then censored."
    )


def _word(value: Any) -> str:
    return re.sub(r"(?<=[a-z])[ _/-](?=[a-z])", "", value_key(value))


def _plain_word(value: Any) -> str:
    return _word(value).rpartition(":")[2].strip()


def _code(value: Any) -> int | None:
    if numbered := re.fullmatch(r"([01]) ?: ?(\D.*)", value_key(value)):  # cBioPortal's "1:DECEASED"
        return int(numbered[1]) if _code(numbered[2]) in (None, int(numbered[1])) else None
    word = _word(value)
    return 1 if word in _YES | _DEATH | _RELAPSE else 0 if word in _NO | _CENSORED else None
