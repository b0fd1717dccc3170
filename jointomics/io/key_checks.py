"""The forms that a key's value may have, with errors that point at the key."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

import numpy as np

from jointomics.errors import InputError
from jointomics.io.cells import clean
from jointomics.preprocess.labels import folded

type KeyCheck[T] = Callable[[Any, str], T]
"""Takes a key's value and its full name, and returns the value in its one form."""


def wrong(key: str, wanted: str, given: Any) -> InputError:
    return InputError(f"{key} must be {wanted}, not {given!r:.80}.")


def anything(given: Any, key: str) -> Any:
    return given


def by_name[T](check: KeyCheck[T]) -> KeyCheck[dict[str, T]]:
    """A table whose names the user chooses."""

    def checked(table: Any, key: str) -> dict[str, T]:
        if not isinstance(table, Mapping):
            raise wrong(key, "a table of names and values", table)
        if len({folded(label) for label in table} - {""}) < len(table):
            raise InputError(f"{key} has an empty name, or two that differ only in letter case. Rename one.")
        return {clean(str(label)): check(given, f"{key}.{label}") for label, given in table.items()}

    return checked


def several[T](check: KeyCheck[T], least: int = 1) -> KeyCheck[list[T]]:
    """A list, for which a single value may stand."""

    def checked(given: Any, key: str) -> list[T]:
        is_list = (
            isinstance(given, Collection) and not isinstance(given, str | Mapping) and getattr(given, "ndim", 1) == 1
        )
        items = list(given) if is_list else [given]
        if len(items) < least:
            raise wrong(key, "one value or a list of them", given)
        return [check(item, key) for item in items]

    return checked


def one_of(*choices: str) -> KeyCheck[str]:
    def checked(given: Any, key: str) -> str:
        for choice in choices:
            if folded(given).replace("_", "-") in (choice, choice.removesuffix("s")):
                return choice
        raise wrong(key, "one of " + ", ".join(f'"{choice}"' for choice in choices), given)

    return checked


def text(given: Any, key: str) -> str:
    if not isinstance(given, str):
        raise wrong(key, "text in quotes", given)
    return given.strip()


def name(given: Any, key: str) -> str:
    if not isinstance(given, str) or not given.strip():
        raise wrong(key, "a name in quotes", given)
    return clean(given)


def cell(given: Any, key: str) -> Any:
    """What a cell of a table may hold."""
    if isinstance(given, np.generic):
        given = given.item()
    if not isinstance(given, str | int | float):
        raise wrong(key, "text, a number, or a list of them", given)
    return clean(given) if isinstance(given, str) else given


def positive(given: Any, key: str) -> float:
    if not _is_finite(given) or given <= 0:
        raise wrong(key, "a number above 0, without quotes", given)
    return int(given) if isinstance(given, int) else float(given)


def divisor(given: Any, key: str) -> float:
    if not _is_finite(given) or not given:
        raise wrong(key, "a number other than 0, without quotes", given)
    return float(given)


def _is_finite(given: Any) -> bool:
    is_number = isinstance(given, int | float | np.integer | np.floating) and not isinstance(given, bool)
    return is_number and bool(-1e300 < given < 1e300)


def flag(given: Any, key: str) -> bool:
    if not isinstance(given, bool | np.bool_):
        raise wrong(key, "true or false, without quotes", given)
    return bool(given)
