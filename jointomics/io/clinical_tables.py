"""A cohort's clinical tables, joined to its samples by id."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from jointomics.arrays import Ints
from jointomics.errors import InputError, count, some
from jointomics.io.cells import MISSING, TextTable, is_row_numbers
from jointomics.io.files import naming
from jointomics.io.formats.delimited import ID_HEADER, UNNAMED
from jointomics.preprocess.labels import find_label, folded, require_column
from jointomics.preprocess.sample_ids import match_ids, overlap

PATIENT_ID, SAMPLE_ID = "PATIENT_ID", "SAMPLE_ID"  # cBioPortal's names


@dataclass(frozen=True, eq=False)
class ClinicalFile:
    path: Path
    table: TextTable
    id_column: int

    @property
    def ids(self) -> list[str]:
        return self.table.column(self.id_column)

    @property
    def id_name(self) -> str:
        return self.table.names[self.id_column]


def with_id_columns(
    tables: Sequence[tuple[Path, TextTable]], sample: str | None, outcome_columns: Iterable[str], known: Sequence[str]
) -> list[ClinicalFile]:
    """Find each table's ids. ``known`` are the ids on both axes of the matrix."""
    files = []
    for path, table in tables:
        with naming(path):
            named = find_label(sample, table.names) if sample else None
            if sample and not any(find_label(sample, other.names) for _, other in tables):
                require_column(sample, table.names, "sample")
            named = named or (SAMPLE_ID if SAMPLE_ID in table.names and PATIENT_ID in table.names else None)
            column = table.names.index(named) if named else _default_id_column(table, known)
            if folded(table.names[column]) in map(folded, outcome_columns):
                raise InputError(
                    f"it has no column of sample ids: {table.names[column]!r} holds {some(table.column(column), 3)}, "
                    f"and the matrix has {some(known, 3)}. Rows are never joined by their order. Put the ids in the "
                    "first column, or name their column with the key sample."
                )
            files.append(ClinicalFile(path, table, column))
    return files


def _default_id_column(table: TextTable, known: Sequence[str]) -> int:
    """The first, unless it only numbers the rows, or matches nothing while a column named like ids does."""
    first = table.column(0)
    named = [column for column, name in enumerate(table.names) if ID_HEADER.fullmatch(name)]
    if len(table.names) > 1 and table.names[0] in UNNAMED and is_row_numbers(first):
        if overlap(table.column(1), known) >= max(overlap(first, known), 1):
            return 1
    elif len(set(first).intersection(known)) > len(first) / 2:
        _require_no_rival(table, named, set(known))
        return 0
    return max([0, *named], key=lambda column: overlap(table.column(column), known))


def _require_no_rival(table: TextTable, named: list[int], known: set[str]) -> None:
    """Where samples are numbered, a running number matches them as well as their ids do, but in another order."""
    first = table.column(0)
    for column in [] if folded(table.names[0]).startswith("sample") else named:
        cells = table.column(column)
        if cells != first and len(known.intersection(cells)) >= len(known.intersection(first)):
            raise InputError(
                f"both {table.names[0]!r} and {table.names[column]!r} match the ids of the matrix, but in different "
                "rows. Name the right column with the key sample."
            )


@dataclass(eq=False)
class Clinical:
    """The columns of all tables, by the matrix's sample ids: interpreted in ``values``, and as written in ``text``."""

    values: pd.DataFrame
    text: pd.DataFrame
    listed: pd.Series
    """Whether every clinical file has a row for the sample."""
    notes: list[str] = field(default_factory=list)

    def ids_in(self, column: str) -> pd.Series:
        cells = self.text[column]
        return cells.where(~cells.str.lower().isin(MISSING))


def join_tables(samples: list[str], embedded: TextTable, files: Sequence[ClinicalFile]) -> Clinical:
    """Where names clash, the first file wins, and any file wins over the matrix's own ``embedded`` table."""
    index = pd.Index(samples, dtype=object)
    texts, values = [embedded.text.set_axis(index)], [embedded.typed().set_axis(index)]
    listed, notes = pd.Series(True, index), []

    def refers_to_another(file: ClinicalFile) -> bool:
        return any(file.id_name in other.table.names and file.id_name != other.id_name for other in files)

    for file in sorted(files, key=refers_to_another):
        with naming(file.path):
            rows, own_notes = _rows_of(samples, file, _side_by_side(texts))
        texts.insert(-1, file.table.text.reindex(rows, fill_value="").set_axis(index))
        typed = file.table.take(np.where(rows < 0, rows.max(), rows)).typed(file.table.marks).set_axis(index)
        values.insert(-1, typed[rows >= 0].reindex(index))
        listed &= rows >= 0
        notes += own_notes
    return Clinical(_side_by_side(values), _side_by_side(texts), listed, notes)


def _side_by_side(tables: list[pd.DataFrame]) -> pd.DataFrame:
    parts, taken = [], set[str]()
    for table in tables:
        parts.append(table.loc[:, [folded(name) not in taken for name in table.columns]])
        taken |= set(map(folded, table.columns))
    return pd.concat(parts, axis=1)


def _rows_of(samples: list[str], file: ClinicalFile, joined: pd.DataFrame) -> tuple[Ints, list[str]]:
    """Each sample's row in the file, or -1. A table of patients is reached through a column already joined."""
    ids = file.ids
    keys = samples
    if file.id_name and (link := find_label(file.id_name, joined.columns)):
        linked, listed = list(joined[link]), set(ids) - {""}
        keys = linked if sum(key in listed for key in linked) >= overlap(samples, ids) else samples
    matches = match_ids(keys, ids)
    if not matches.ids:
        better = [
            name for i, name in enumerate(file.table.names) if 2 * overlap(keys, file.table.column(i)) > len(keys)
        ]
        remedy = f"Set sample = {better[0]!r}" if better else "Name the column of ids with the key sample"
        raise InputError(
            f"no id in common with the matrix. Its column {file.id_name!r} holds {some(ids, 3)}, and the matrix has "
            f"{some(keys, 3)}. {remedy}; rows are never joined by their order."
        )
    used = file.table.text[pd.Index(ids).isin(matches.ids.values())]
    distinct = used.iloc[:, file.id_column :].drop_duplicates() if not file.table.names[0] else used.drop_duplicates()
    own = used.iloc[:, file.id_column][distinct.index]
    if own.duplicated().any():
        raise InputError(
            f"the ids {some(own[own.duplicated()].unique())} have several rows that differ. Keep one each."
        )
    if repeats := len(used) - len(distinct):
        matches.notes.append(f"{count(repeats, 'repeated row')} of {file.path.name} ignored.")
    row_of = dict(zip(own, own.index, strict=True))
    return np.array([row_of[matches.ids[key]] if key in matches.ids else -1 for key in keys]), matches.notes
