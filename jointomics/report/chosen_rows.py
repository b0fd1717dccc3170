"""The rows of a result's table that a plot's options choose."""

from collections.abc import Mapping

import pandas as pd

from jointomics.errors import InputError, some

FIRST, LAST = 0, -1


def chosen_rows(table: pd.DataFrame, choice: Mapping[str, str | None], otherwise: int = FIRST) -> pd.DataFrame:
    """The rows with the chosen values. Then each column that was left open takes its first value, or its last."""
    for column in sorted(choice, key=lambda column: choice[column] is None):
        present = table[column].unique()
        value = present[otherwise] if choice[column] is None else choice[column]
        if value not in present:
            raise InputError(f"The result has no {column} {value!r}, only {some(present, 12)}.")
        table = table[table[column] == value]
    return table
