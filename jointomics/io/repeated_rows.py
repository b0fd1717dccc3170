"""Tables with several rows for one id, such as GDC's, which has a row for each diagnosis and treatment."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from jointomics.arrays import Bools
from jointomics.io.cells import TextTable, is_missing
from jointomics.preprocess.labels import find_label, value_key


def one_row_each(
    table: TextTable, id_column: int, where: Mapping[str, Sequence[Any]]
) -> tuple[TextTable, dict[str, set[str]]]:
    """Each cell holds what the id's rows agree on, blanks aside; where they differ, what those in ``where`` agree on.

    Also returns, for each column, the ids whose rows differ even so. Their cells are left empty.
    """
    groups, ids = pd.factorize(np.array(table.column(id_column), dtype=object))
    if len(ids) == len(groups):
        return table, {}
    chosen = _rows_within(table, where)
    cells = np.full((len(ids), len(table.names)), "", dtype=object)
    conflicts = {}
    for position, name in enumerate(table.names):
        column = np.array(table.column(position), dtype=object)
        spellings, distinct = pd.factorize(column)
        filled = np.array([not is_missing(cell) for cell in distinct])[spellings]
        meanings = pd.factorize(np.array([value_key(cell) for cell in distinct], dtype=object))[0][spellings]
        differs = _differ(groups, meanings, filled)
        counted = filled & (chosen | ~differs[groups])
        differs = _differ(groups, meanings, counted)
        agreed = np.flatnonzero(counted & ~differs[groups])
        # Of several spellings the last in the alphabet is written last, whatever the order of the rows.
        agreed = agreed[np.argsort(distinct.argsort().argsort()[spellings[agreed]], kind="stable")]
        cells[groups[agreed], position] = column[agreed]
        if differs.any():
            conflicts[name] = set(ids[differs])
    cells[:, id_column] = ids
    return TextTable.of_rows(table.names, cells.tolist(), table.semicolons), conflicts


def _differ(groups: Any, meanings: Any, counted: Bools) -> Bools:
    """For each group, whether its ``counted`` rows have more than one meaning."""
    one_of_group = np.full(groups.max() + 1, -1)
    one_of_group[groups[counted]] = meanings[counted]
    other = counted & (meanings != one_of_group[groups])
    return np.bincount(groups[other], minlength=len(one_of_group)) > 0


def _rows_within(table: TextTable, where: Mapping[str, Sequence[Any]]) -> Bools:
    chosen = np.ones(len(table.text), bool)
    for name, wanted in where.items():
        column = find_label(name, table.names)
        if column:
            keys = set(map(value_key, wanted))
            chosen &= [value_key(cell) in keys for cell in table.column(table.names.index(column))]
    return chosen
