"""The keys by which a user settles a guess, and the words in which a stop offers them."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from jointomics.preprocess.labels import folded
from jointomics.study.reading import MissingCodes

EXPRESSION = "expression"
"""Stands for the matrix among the columns of ``missing_values``."""


@dataclass(frozen=True)
class Declared:
    """A cohort's keys ``confirm`` and ``missing_values``."""

    confirm: Sequence[str] = ()
    missing_values: MissingCodes | None = None

    def confirms(self, *names: object) -> bool:
        """Whether the user says that one of these is right as it stands."""
        return not set(map(folded, self.confirm)).isdisjoint(map(folded, names))

    def codes_of_column(self, column: str) -> Sequence[Any] | None:
        """The codes given for this very column, if it has a list of its own."""
        if not isinstance(self.missing_values, Mapping):
            return None
        return {folded(name): codes for name, codes in self.missing_values.items()}.get(folded(column))

    def codes(self, column: str) -> Sequence[Any]:
        """The values that mean missing in this column."""
        if isinstance(self.missing_values, Mapping):
            return self.codes_of_column(column) or ()
        return self.missing_values or ()

    def has_all_codes(self, column: str) -> bool:
        """Whether every other value is real. A list for the whole cohort says so only if it is empty."""
        if self.missing_values is not None and not self.missing_values:
            return True
        return self.codes_of_column(column) is not None or self.confirms(column)


def setting(key: str, values: Iterable[Any]) -> str:
    """A key and its list, as the user would type them."""
    return f"{key} = [{', '.join(map(_typed, values))}]"


def column_key(key: str, column: object) -> str:
    """Such as where.tissue, with the quotes that a name like tissue:ch1 needs."""
    name = str(column)
    return f"{key}.{name if name.isascii() and name.isidentifier() else _typed(name)}"


def if_right(*names: object) -> str:
    """The sentence that ends a stop which ``confirm`` settles."""
    return f"If this is right as it stands, set {setting('confirm', map(str, names))}."


def _typed(value: Any) -> str:
    if isinstance(value, str):
        return json.dumps(value, ensure_ascii=False)
    return repr(float(value)).removesuffix(".0")
