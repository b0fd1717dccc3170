"""Clinical cells as the keys ``missing_values``, ``recode`` and ``divide_by`` say that they are meant."""

from collections.abc import Collection, Mapping

import pandas as pd

from jointomics.arrays import holds_text
from jointomics.errors import count
from jointomics.io.cells import TextTable
from jointomics.io.study_keys import CohortKeys
from jointomics.preprocess.declared import EXPRESSION
from jointomics.preprocess.labels import folded, require_column, value_key, value_name
from jointomics.preprocess.times import not_numbers


def as_declared(table: TextTable, keys: CohortKeys, ids: Collection[str]) -> tuple[TextTable, list[str]]:
    """The table with codes blanked and values recoded, and notes. The columns of ``ids`` stay as they are.

    This works on the text, so that a column becomes numeric once its one stray word is gone.
    """
    if not keys.missing_values and not keys.recode:
        return table, []
    recodes = {folded(column): new_values for column, new_values in keys.recode.items()}
    text, notes = table.text.copy(), []
    for position, column in enumerate(table.names):
        if not column or folded(column) in map(folded, ids):
            continue
        replacements = {value_key(old): value_name(new) for old, new in recodes.get(folded(column), {}).items()}
        replacements |= {value_key(code): "" for code in keys.declared.codes(column)}
        cells = table.column(position)
        meanings = {
            cell: replacements.get(value_key(cell), replacements.get(_with_point(cell), cell)) for cell in set(cells)
        }
        blanked = sum(bool(cell) and not meanings[cell] for cell in cells)
        recoded = sum(meanings[cell] not in ("", cell) for cell in cells)
        if blanked:
            notes.append(f"{count(blanked, 'value')} of {column!r} read as missing, as declared.")
        if recoded:
            notes.append(f"{count(recoded, 'value')} of {column!r} recoded.")
        if blanked or recoded:
            text.isetitem(position, pd.Series([meanings[cell] for cell in cells], text.index, dtype=object))
    return TextTable(text, table.semicolons), notes


def _with_point(cell: str) -> str:
    """So that the code 999 is found as 999,0 too."""
    return value_key(cell.replace(",", "."))


def divided(values: pd.DataFrame, keys: CohortKeys) -> tuple[pd.DataFrame, list[str]]:
    """The typed table in the units that ``divide_by`` asks for, and notes. Each column that a key names must exist."""
    for name in keys.recode:
        require_column(name, values.columns, "recode")
    for name in keys.missing_values if isinstance(keys.missing_values, Mapping) else ():
        if folded(name) != EXPRESSION:
            require_column(name, values.columns, "missing_values")
    notes = []
    for name, divisor in keys.divide_by.items():
        column = require_column(name, values.columns, "divide_by")
        if holds_text(values[column]) and values[column].notna().any():
            raise not_numbers(values[column].dropna(), "column")
        values = values.assign(**{column: values[column].astype(float) / divisor})
        notes.append(f"The column {column!r} was divided by {divisor:g}.")
    return values, notes
