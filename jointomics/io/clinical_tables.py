"""A cohort's clinical tables, joined to its samples by id."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from jointomics.errors import InputError, count, some
from jointomics.io.cells import MISSING, TextTable, is_row_numbers
from jointomics.io.declared_cells import as_declared, divided
from jointomics.io.durations import without_units
from jointomics.io.files import naming
from jointomics.io.formats.delimited import ID_HEADER, UNNAMED
from jointomics.io.repeated_rows import one_row_each
from jointomics.io.study_keys import CohortKeys
from jointomics.preprocess.labels import find_label, folded, require_column
from jointomics.preprocess.sample_ids import match_ids, overlap

PATIENT_ID, SAMPLE_ID = "PATIENT_ID", "SAMPLE_ID"  # cBioPortal's names
_PORTAL_ID = re.compile(r"(cases?[._])?submitter_id(\.samples)?|bcr_patient_barcode|icgc_\w+_id", re.IGNORECASE)
_FEWEST_TO_RIVAL = 3


@dataclass(frozen=True, eq=False)
class ClinicalFile:
    """``path`` is None for a DataFrame, whose index is then the first column of ``table``."""

    path: Path | None
    table: TextTable
    id_column: int = 0
    nominal: Sequence[str] = ()
    """Columns whose type in a DataFrame says that they hold categories, even if those look like numbers."""

    @property
    def ids(self) -> list[str]:
        return self.table.column(self.id_column)

    @property
    def id_name(self) -> str:
        return self.table.names[self.id_column]

    @property
    def place(self) -> str:
        return "the clinical table" if self.path is None else str(self.path)


def with_id_columns(files: Sequence[ClinicalFile], keys: CohortKeys, known: Sequence[str]) -> list[ClinicalFile]:
    """Find each table's ids. ``known`` are the ids on both axes of the matrix."""
    found = []
    for file in files:
        table = file.table
        with naming(file.place):
            named = find_label(keys.sample, table.names) if keys.sample else None
            if keys.sample and not any(find_label(keys.sample, other.table.names) for other in files):
                require_column(keys.sample, table.names, "sample")
            if not named and SAMPLE_ID in table.names and PATIENT_ID in table.names:
                named = SAMPLE_ID
            column = table.names.index(named) if named else _default_id_column(table, known, keys.outcome_columns)
            if folded(table.names[column]) in map(folded, keys.outcome_columns):
                raise InputError(
                    f"it has no column of sample ids: {table.names[column]!r} holds {some(table.column(column), 3)}, "
                    f"and the matrix has {some(known, 3)}. Rows are never joined by their order. Put the ids in the "
                    "first column, or name their column with the key sample."
                )
            found.append(replace(file, id_column=column))
    return found


def _default_id_column(table: TextTable, known: Sequence[str], outcomes: Collection[str]) -> int:
    """The first, unless it only numbers the rows, or matches nothing while a column named like ids does."""
    first = table.column(0)
    named = [
        column for column, name in enumerate(table.names) if ID_HEADER.fullmatch(name) or _PORTAL_ID.fullmatch(name)
    ]
    if len(table.names) > 1 and table.names[0] in UNNAMED and is_row_numbers(first):
        return _ids_beside_row_numbers(table, named, known, outcomes)
    if len(set(first).intersection(known)) > len(first) / 2:
        _require_no_rival(table, 0, named, known)
        return 0
    return max([0, *named], key=lambda column: overlap(table.column(column), known))


def _ids_beside_row_numbers(table: TextTable, named: list[int], known: Sequence[str], outcomes: Collection[str]) -> int:
    """The row numbers are the ids only if no other column can be, since they match any numbered samples."""
    numbers = table.column(0)
    of_outcome = set(map(folded, outcomes))
    others = []
    for column in range(1, len(table.names)):
        is_distinct = len(set(table.column(column))) == len(numbers)
        if folded(table.names[column]) not in of_outcome and (is_distinct or column in named):
            others.append(column)
    candidates = [column for column in others if column == 1 or column in named]
    chosen = max([*candidates, 0], key=lambda column: overlap(table.column(column), known))
    _require_no_rival(table, chosen, others, known)
    if chosen == 0 and "0" in numbers and "0" not in known and str(len(numbers)) in set(known) - set(numbers):
        raise InputError(
            "its rows are only counted from 0, while the matrix numbers its samples from 1, and rows are never joined "
            "by their order. Give it a column of sample ids, and name that with the key sample."
        )
    return chosen


def _require_no_rival(table: TextTable, chosen: int, rivals: list[int], known: Sequence[str]) -> None:
    """Where samples are numbered, a running number matches them as well as their ids do, but in another order."""
    ids, samples = table.column(chosen), set(known)
    matching = len(samples.intersection(ids))
    if folded(table.names[chosen]).startswith("sample") or matching < _FEWEST_TO_RIVAL:
        return
    for column in rivals:
        cells = table.column(column)
        if cells != ids and len(samples.intersection(cells)) >= matching:
            name = repr(table.names[chosen]) if table.names[chosen] else "the row numbers"
            raise InputError(
                f"both {name} and {table.names[column]!r} match the ids of the matrix, but in different "
                "rows. Name the right column with the key sample."
            )


@dataclass(eq=False)
class Clinical:
    """The columns of all tables, by the matrix's sample ids: interpreted in ``values``, and as written in ``text``."""

    values: pd.DataFrame
    text: pd.DataFrame
    listed: pd.Series
    """Whether every clinical file has a row for the sample."""
    conflicts: dict[str, list[str]]
    """For each column, the samples whose repeated rows disagree in it. Those cells are empty."""
    units: dict[str, str]
    """The unit of each column that was stored as a duration."""
    notes: list[str]
    nominal: Collection[str]
    """The columns that were declared to hold categories."""

    def ids_in(self, column: str) -> pd.Series:
        cells = self.text[column]
        return cells.where(~cells.str.lower().isin(MISSING))


def join_tables(samples: list[str], embedded: TextTable, files: Sequence[ClinicalFile], keys: CohortKeys) -> Clinical:
    """Where names clash, the first file wins, and any file wins over the matrix's ``embedded`` table."""
    index = pd.Index(samples, dtype=object)
    id_names = [PATIENT_ID, SAMPLE_ID, *filter(None, [keys.sample, keys.patient]), *(file.id_name for file in files)]
    embedded, embedded_units = without_units(embedded, id_names)
    embedded, notes = as_declared(embedded, keys, id_names)
    texts, values = [embedded.text.set_axis(index)], [embedded.typed().set_axis(index)]
    listed, conflicts = pd.Series(True, index), dict[str, list[str]]()
    units: dict[str, str] = {}

    def refers_to_another(file: ClinicalFile) -> bool:
        return any(
            file.id_name in other.table.names and file.id_name != other.id_name for other in files if file.id_name
        )

    for file in sorted(files, key=refers_to_another):
        with naming(file.place):
            ids, match_notes = _ids_in_file(samples, file, _side_by_side(texts))
        used = file.table.take(np.flatnonzero(pd.Index(file.ids).isin(set(ids) - {""})))
        used, file_units = without_units(used, id_names)
        used, cell_notes = as_declared(used, keys, id_names)
        single, disagreeing = one_row_each(used, file.id_column, keys.where)
        notes += match_notes + cell_notes
        if len(single.text) < len(used.text):
            repeats = count(len(used.text) - len(single.text), "repeated row")
            notes.append(f"{repeats} of {Path(file.place).name} joined with the first of the same id.")
        earlier = {folded(name) for table in texts[:-1] for name in table.columns}
        units |= {name: unit for name, unit in file_units.items() if folded(name) not in earlier}
        for name, differing in disagreeing.items():
            if name and folded(name) not in earlier:
                conflicts[name] = [sample for sample, key in zip(samples, ids, strict=True) if key in differing]
        rows = pd.Index(single.column(file.id_column)).get_indexer(ids)
        texts.insert(-1, single.text.reindex(rows, fill_value="").set_axis(index))
        values.insert(-1, _typed(single, file).reindex(rows).set_axis(index))
        listed &= rows >= 0
    in_files = {folded(name) for table in texts[:-1] for name in table.columns}
    units |= {name: unit for name, unit in embedded_units.items() if folded(name) not in in_files}
    typed, unit_notes = divided(_side_by_side(values), keys)
    nominal = {name for file in files for name in file.nominal}
    return Clinical(typed, _side_by_side(texts), listed, conflicts, units, notes + unit_notes, nominal)


def _typed(rows: TextTable, file: ClinicalFile) -> pd.DataFrame:
    typed = rows.typed(file.table.marks)
    for name in file.nominal:
        typed[name] = rows.text[name].where(typed[name].notna())
    return typed


def _side_by_side(tables: list[pd.DataFrame]) -> pd.DataFrame:
    parts, taken = [], set[str]()
    for table in tables:
        parts.append(table.loc[:, [folded(name) not in taken for name in table.columns]])
        taken |= set(map(folded, table.columns))
    return pd.concat(parts, axis=1)


def _ids_in_file(samples: list[str], file: ClinicalFile, joined: pd.DataFrame) -> tuple[list[str], list[str]]:
    """Each sample's id in the file, or ""; and notes. A table of patients is reached through a joined column."""
    ids, keys = file.ids, samples
    link = find_label(file.id_name, joined.columns) if file.id_name else None
    if link:
        linked, listed = list(joined[link]), set(ids) - {""}
        if sum(key in listed for key in linked) >= overlap(samples, ids):
            keys = linked
    matches = match_ids(keys, ids)
    if not matches.ids:
        better = [
            name for i, name in enumerate(file.table.names) if 2 * overlap(keys, file.table.column(i)) > len(keys)
        ]
        remedy = f"Set sample = {better[0]!r}" if better else "Name the column of ids with the key sample"
        where = f"column {file.id_name!r}" if file.path or file.id_column else "index"
        raise InputError(
            f"no id in common with the matrix. Its {where} holds {some(ids, 3)}, and the matrix has "
            f"{some(keys, 3)}. {remedy}; rows are never joined by their order."
        )
    return [matches.ids.get(key, "") for key in keys], matches.notes
