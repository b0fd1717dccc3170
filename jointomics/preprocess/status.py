"""Status columns to events. A code that could mean either is never guessed."""

import difflib
import re
from collections.abc import Sequence
from typing import Any

import pandas as pd

from jointomics.errors import InputError, some
from jointomics.preprocess.declared import Declared, if_right
from jointomics.preprocess.labels import value_key, value_name
from jointomics.preprocess.missing_codes import refuse_codes_of_status

_YES = frozenset(["1", "yes", "y", "t", "event"])
_NO = frozenset(["0", "no", "n", "f"])
_DEATH = frozenset(["dead", "deceased", "died", "death"])
_RELAPSE = frozenset(
    ["relapse", "relapsed", "recurred", "recurrence", "progressed", "progression", "recurredprogressed", "metastasis"]
)
_CENSORED = frozenset(
    [
        *("alive", "living", "censored", "censor", "noevent", "diseasefree", "progressionfree"),
        *("norelapse", "norecurrence", "notrecurred", "noprogression", "nometastasis", "nodeath"),
    ]
)
_DENIAL = re.compile(r"^(no|un)|no[nt]|free|without")
_SLIP_OF_THE_PEN = 0.92
# Terminal colours, HTML, Excel's and Python's escapes, footnotes, and a no-break space in the wrong encoding.
_MARKUP = re.compile(
    r"(\x1b|\\x1b|\\033|\^\[)?\[[\d;]*m|</?[a-z][^>]*>"
    r"|&#?\w+;|_x00\w\w_|\\[nrt]|^b(?=')|(?<=.)\[\w\]|â$"
)
_AT_EITHER_END = re.compile(r"^(?:[^\w+-]|_|[+-](?!\d))+|(?:[^\w+-]|_)+$")
_NAMES_CENSORING = re.compile(r"cens|cnsr|zensiert", re.IGNORECASE)
_NAMES_VITAL_STATUS = re.compile(r"vital|^_?os(?![a-z])|overall|^(dead|death)$", re.IGNORECASE)
_ASKS_SURVIVAL = re.compile(r"survival$|free[ _.]?status$", re.IGNORECASE)
_NAMES_SURVIVORS = re.compile(
    r"alive|living|survived|survivor|^survival$|free$|^(no|not|ned|lost)(?![a-z])"
    r"|\b0 ?[=:-] ?(yes|event|dea|died|dece|relap|recur)|(yes|event|dead|death|died|deceased) ?= ?0\b",
    re.IGNORECASE,
)


def read_events(
    status: pd.Series, event_values: Sequence[Any] | None, competing_values: Sequence[Any] | None, declared: Declared
) -> tuple[pd.DataFrame, list[str]]:
    """``event`` as 1, 0 or NaN, and ``competing`` where such values are declared; and notes on how they were read."""
    values = sorted(status.dropna().unique().tolist(), key=value_name)
    other_causes = set(map(value_key, competing_values or ()))
    competing = [value for value in values if value_key(value) in other_causes]
    rest = [value for value in values if value not in competing]
    confirmed = declared.confirms("event", status.name)
    if event_values is None:
        codes, notes = _known_codes(status, rest), list[str]()
    else:
        if other_causes.intersection(map(value_key, event_values)):
            raise InputError("event_values and competing_values share a value. Give each value one meaning.")
        codes, notes = _declared_codes(status, rest, event_values, confirmed)
    events, censored = ([value for value in rest if codes[value] == code] for code in (1, 0))
    if not confirmed:
        refuse_codes_of_status(censored, str(status.name), declared)
    if competing_values is not None:
        notes += _check_competing(status, competing_values, competing, censored, confirmed)
    if not confirmed:
        _refuse_near_spellings(status, censored, event_values or (), competing_values or ())
    if competing or any(value != code for value, code in codes.items()):
        other_cause = f"a competing event is {_listed(competing)}, " if competing else ""
        notes.append(
            f"In {status.name!r}, the event is {_listed(events)}, {other_cause}and censoring is {_listed(censored)}."
        )
    table = pd.DataFrame({"event": status.map(codes | dict.fromkeys(competing, 0)).astype(float)})
    if competing_values is not None:
        table["competing"] = status.isin(competing)
    return table, notes


def says_alive(status: pd.Series) -> pd.Series:
    """Where the status says so in a word, or as the 0 of a column that is named for the vital status."""
    words = {"alive", "living", "0"} if _NAMES_VITAL_STATUS.search(str(status.name)) else {"alive", "living"}
    return status.isin([value for value in status.dropna().unique().tolist() if _plain_word(value) in words])


def contradicts(number: float, label: str) -> bool:
    """Whether the label gives a 0 or a 1 the opposite of its usual meaning, as 0 for "dead" does."""
    return _code(label) == 1 - number


def _listed(values: Sequence[Any]) -> str:
    return some(map(value_name, values), 12) or "absent"


def _declared_codes(
    status: pd.Series, values: list[Any], event_values: Sequence[Any], confirmed: bool
) -> tuple[dict[Any, int], list[str]]:
    wanted, present = set(map(value_key, event_values)), set(map(value_key, values))
    absent = [value for value in event_values if value_key(value) not in present]
    codes = {value: int(value_key(value) in wanted) for value in values}
    censored = [value for value in values if not codes[value]]
    if values and not confirmed and (_misspelled(absent, censored) or not wanted & present):
        raise _not_in_column("event_values", absent, status)
    if not confirmed and {_plain_word(value) for value in event_values} <= {"alive", "living"}:
        raise InputError(
            f"event_values names {_listed(event_values)}, so the living would have the event. Name the values that "
            f"mean death. {if_right('event')}"
        )
    return codes, [f"No patient has the event value {_listed(absent)}."] if absent and values else []


def _refuse_near_spellings(
    status: pd.Series, censored: list[Any], event_values: Sequence[Any], competing_values: Sequence[Any]
) -> None:
    competing = set(map(value_key, competing_values))
    doubtful = []
    for value in censored:
        bare = _without_stray_characters(value)
        if bare in competing or any(_may_mean_the_same(bare, event) for event in event_values):
            doubtful.append(value)
    if doubtful:
        raise InputError(
            f"the column {status.name!r} also holds {some(doubtful)}, which would count as censored. Add it to "
            f"event_values or competing_values. {if_right('event')}"
        )


def _without_stray_characters(value: Any) -> str:
    """Signs stay, since they tell -1 from 1 and N+ from N-."""
    return value_key(_AT_EITHER_END.sub("", _MARKUP.sub("", value_key(value))))


def _may_mean_the_same(value: str, event: Any) -> bool:
    """The event itself, another phrase for death or a slip of the pen, but not its denial or another number."""
    if value == value_key(event):
        return True
    if _plain_word(event) in _DEATH and (_plain_word(value) in _DEATH or value.partition(" ")[0] in _DEATH):
        return True
    first, second = (re.sub(r"[\W_]", "", value_key(word)) for word in (value, event))
    if not (first.isalpha() and second.isalpha()) or bool(_DENIAL.search(first)) != bool(_DENIAL.search(second)):
        return False
    signs_differ = value_key(value).endswith(("+", "-")) or value_key(event).endswith(("+", "-"))
    return not signs_differ and difflib.SequenceMatcher(None, first, second).ratio() >= _SLIP_OF_THE_PEN


def _check_competing(
    status: pd.Series, wanted: Sequence[Any], found: list[Any], censored: list[Any], confirmed: bool
) -> list[str]:
    """A cohort may have no competing event, but then it has just one value for censoring."""
    absent = [value for value in wanted if value_key(value) not in set(map(value_key, found))]
    if absent and not confirmed and (_misspelled(absent, censored) or (not found and len(censored) > 1)):
        raise _not_in_column("competing_values", absent, status)
    return [f"No patient has the competing value {_listed(absent)}."] if absent else []


def _misspelled(absent: Sequence[Any], others: Sequence[Any]) -> bool:
    keys = [value_key(value) for value in others]
    return any(difflib.get_close_matches(value_key(value), keys, 1, 0.85) for value in absent)


def _not_in_column(key: str, absent: Sequence[Any], status: pd.Series) -> InputError:
    values = sorted(status.dropna().unique().tolist(), key=value_name)
    return InputError(
        f"{key} names {_listed(absent)}, but the column {status.name!r} holds {_listed(values)}. Spell the values as "
        f"the column does. {if_right('event')}"
    )


def _known_codes(status: pd.Series, values: list[Any]) -> dict[Any, int]:
    name, words = str(status.name), {_word(value) for value in values}
    codes = {value: _code(value) for value in values}
    # Under "overall survival", 1 is a death by custom, but "yes" may well say that the patient survived.
    answers_survival = _ASKS_SURVIVAL.search(name) and words & {"yes", "y", "no", "n"}
    if _NAMES_CENSORING.search(name) or (_NAMES_SURVIVORS.search(name) and words & (_YES | _NO)) or answers_survival:
        doubt = "by its name it may mark those without an event"
    elif None in codes.values() or (words & _DEATH and words & _RELAPSE):
        doubt = "it is not clear which of them are events"
    else:
        return {value: code or 0 for value, code in codes.items()}
    raise InputError(
        f"the event column {name!r} holds {some(map(value_name, values), 12) or 'no values'}, and {doubt}. List the "
        "values that mean an event in event_values, and any competing events in "
        "competing_values; all others are then censored."
    )


def _word(value: Any) -> str:
    return re.sub(r"(?<=[a-z])[ _/-](?=[a-z])", "", value_key(value))


def _plain_word(value: Any) -> str:
    return _word(value).rpartition(":")[2].strip()


def _code(value: Any) -> int | None:
    numbered = re.fullmatch(r"([01]) ?: ?(\D.*)", value_key(value))  # cBioPortal's "1:DECEASED"
    if numbered:
        return int(numbered[1]) if _code(numbered[2]) in (None, int(numbered[1])) else None
    word = _word(value)
    if word in _YES | _DEATH | _RELAPSE:
        return 1
    return 0 if word in _NO | _CENSORED else None
