"""The exceptions and warnings that jointomics raises on purpose."""

from collections.abc import Iterable, Mapping
from numbers import Integral


class InputError(ValueError):
    """Bad data or settings. The message names the place, the cause and the remedy."""


class NotEstimable(ValueError):
    """The data are valid but hold no answer. In a result this becomes an empty cell and a note."""


class DataWarning(UserWarning):
    """Part of the input was left out or left unchanged."""


def some(values: Iterable[object], limit: int = 5) -> str:
    """List the first few values for a message."""
    items = list(values)
    shown = ", ".join(repr(str(item)) for item in items[:limit])
    return shown if len(items) <= limit else f"{shown} and {len(items) - limit:,} more"


def count(number: int, noun: str) -> str:
    """Write "1 gene" or "2 genes"."""
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def choose[T](kind: str, name: str, choices: Mapping[str, T]) -> T:
    """Look a name up in any letter case, or say what could have been chosen."""
    key = str(name).strip().lower()
    if key not in choices:
        raise InputError(f"Unknown {kind} {name!r}. Choose from: {', '.join(choices)}.")
    return choices[key]


def whole_number(option: str, value: object, least: int, most: int = 1_000_000) -> int:
    """Check an integer setting against its limits."""
    if isinstance(value, Integral) and not isinstance(value, bool) and least <= int(value) <= most:
        return int(value)
    raise InputError(f"{option} must be a whole number from {least:,} to {most:,}, not {value!r}.")
