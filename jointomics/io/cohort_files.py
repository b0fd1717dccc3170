"""One entry of a study file, from its files to preprocessed cohorts."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from jointomics.arrays import Bools
from jointomics.errors import InputError, count, some
from jointomics.io.clinical_tables import Clinical, ClinicalFile, join_tables, with_id_columns
from jointomics.io.files import naming
from jointomics.io.formats.detect import file_format, read_raw_matrix, read_text_table
from jointomics.io.orientation import samples_in_rows, with_samples_in_columns
from jointomics.io.patients import Patients, has_columns
from jointomics.io.probes import genes_of_rows
from jointomics.io.raw_matrix import RawMatrix
from jointomics.io.study_keys import CohortKeys, Endpoint
from jointomics.preprocess.gene_names import usable_genes
from jointomics.preprocess.labels import find_label, require_column
from jointomics.preprocess.leaks import refuse_outcomes_as_genes
from jointomics.preprocess.measurements import Measurements
from jointomics.preprocess.sample_ids import match_ids, r_name
from jointomics.preprocess.tissue import normal_samples
from jointomics.study.matrix import Matrix


@dataclass(eq=False)
class Part:
    """What a ``Cohort`` is made of, before names and units are agreed with the other cohorts."""

    name: str
    matrix: Matrix
    clinical: pd.DataFrame
    outcome: pd.DataFrame | None
    patient: pd.Series | None
    missing_values: int
    notes: list[str]
    counts: Matrix | None
    imputed: Bools | None
    layers: dict[str, Matrix] = field(default_factory=dict)


@dataclass(eq=False)
class Entry:
    """One part, or one for each value of ``split_by``; none if no patient has the endpoint."""

    keys: CohortKeys
    parts: list[Part]
    notes: list[str]
    time_columns: Sequence[str] = ()


def read_entry(keys: CohortKeys, endpoint: Endpoint | None, covariates: Sequence[str], *, optional: bool) -> Entry:
    """With ``optional``, an entry that has no outcome at all is read without one."""
    with naming(f"Cohort {keys.name!r}"):
        sheets = _sheets(keys)
        raw, clinical = _read_files(keys, sheets, covariates)
        if endpoint and optional and not (keys.outcome or keys.endpoints or has_columns(clinical, endpoint)):
            endpoint = None
        if endpoint and not len(clinical.values.columns):
            raise InputError(f"{keys.expression} has no clinical data. Name a table with time and event as clinical.")
        with naming(" and ".join(map(str, keys.clinical or [keys.expression]))):
            patients = Patients(clinical, keys, endpoint)
            if endpoint and not patients.read_outcome(endpoint) and not optional:
                return Entry(keys, [], [])
            patients.leave_out_replicates()
            groups, persons = patients.groups(), patients.persons()
        position = pd.Series(range(len(raw.columns)), raw.columns)
        with naming(keys.expression):
            genes, gene_notes = genes_of_rows(raw, keys.probes, keys.gene, sheets.get("probes"))
            if patients.outcome is not None and raw.column_table.names and not raw.oriented:
                kept = patients.table.index
                refuse_outcomes_as_genes(raw.values, raw.rows, position[kept].to_numpy(), patients.outcome.loc[kept])
        notes = raw.notes + patients.notes + gene_notes
        measured = {name: Measurements(raw.values, raw.rows, genes, position[ids]) for name, ids in groups.items()}
        del raw
        parts = []
        for name, own in measured.items():
            with naming(f"{keys.expression}, {keys.split_by} {name}" if keys.split_by else keys.expression):
                matrix = own.matrix(keys.scale)
            table = patients.table.loc[matrix.samples]
            parts.append(
                Part(name, matrix, table, patients.outcome, persons, own.missing, own.notes, own.counts, own.imputed)
            )
        for layer, path in keys.layers.items():
            notes += _add_layer(layer, path, parts, keys)
        return Entry(keys, parts, notes, endpoint.time if endpoint else ())


def _sheets(keys: CohortKeys) -> dict[str, str | int]:
    """A plain ``sheet`` is for the first workbook among the clinical table, the matrix and the probes."""
    if keys.sheet is None or isinstance(keys.sheet, dict):
        return keys.sheet or {}
    roles = [*(("clinical", path) for path in keys.clinical), ("expression", keys.expression), ("probes", keys.probes)]
    for role, path in roles:
        if path and file_format(path) == "excel":
            return {role: keys.sheet}
    raise InputError("the key sheet is set, but none of the cohort's files is a workbook. Remove the key.")


def _read_files(
    keys: CohortKeys, sheets: dict[str, str | int], covariates: Sequence[str]
) -> tuple[RawMatrix, Clinical]:
    """The matrix with samples in its columns, and everything clinical by those samples."""
    in_matrix = file_format(keys.expression) == "r"
    raw = read_raw_matrix(keys.expression, sheets.get("expression"), keys.object)
    tables = []
    for path in keys.clinical:
        r_object = keys.object if not in_matrix or path == keys.expression else None
        table, notes = read_text_table(path, sheets.get("clinical"), r_object)
        tables.append((path, table))
        raw.notes.extend(notes)
    files = with_id_columns(tables, keys.sample, keys.outcome_columns, raw.columns + raw.rows)
    labels = keys.outcome_columns
    if not files and not raw.oriented:
        labels = [*labels, *covariates, *keys.where, *filter(None, [keys.split_by, keys.patient])]
    with naming(keys.expression):
        ids = {sample for file in files for sample in file.ids}
        raw = with_samples_in_columns(raw, _in_rows(raw, keys, ids, labels), labels)
        if texts := sorted(ids.intersection(raw.row_table.names)):
            raise InputError(f"the samples {some(texts)} hold text, not numbers. Correct them, or remove them.")
        if keys.sample and not files and not find_label(keys.sample, [raw.id_header]):
            column = raw.column_table.names.index(require_column(keys.sample, raw.column_table.names, "sample"))
            raw = with_samples_in_columns(replace(raw, columns=raw.column_table.column(column)), False)
        raw = _as_before_r(raw, files)
    return raw, join_tables(raw.columns, raw.column_table, files)


def _in_rows(raw: RawMatrix, keys: CohortKeys, samples: set[str], labels: Sequence[str] = ()) -> bool:
    if keys.samples_in and not raw.oriented:
        return keys.samples_in == "rows"
    return samples_in_rows(raw, samples=samples, labels=labels)


def _as_before_r(raw: RawMatrix, files: Sequence[ClinicalFile]) -> RawMatrix:
    """Where R rewrote the ids of the matrix, results carry the spelling of the clinical table."""
    matched = match_ids(raw.columns, files[0].ids).ids if files else {}
    restored = {own: other for own, other in matched.items() if own != other and own == r_name(other)}
    if not restored:
        return raw
    first = min(restored)
    pair = f"{first!r} with {restored[first]!r}"
    note = f"{count(len(restored), 'sample')} matched on ids as R rewrites them, such as {pair}."
    return replace(raw, columns=[restored.get(own, own) for own in raw.columns], notes=[*raw.notes, note])


def _add_layer(layer: str, path: Path, parts: list[Part], keys: CohortKeys) -> list[str]:
    """Layers are imputed and averaged like expression, and keep their scale."""
    samples = [sample for part in parts for sample in part.matrix.samples]
    raw = read_raw_matrix(path)
    with naming(path):
        raw = with_samples_in_columns(raw, _in_rows(raw, keys, set(samples)), keys.outcome_columns)
        matches = match_ids(samples, raw.columns if keys.all_samples else _without_normals(raw.columns))
        if not matches.ids:
            raise InputError(f"it has the samples {some(raw.columns, 3)}, and the cohort has {some(samples, 3)}.")
        features, notes = usable_genes(raw.rows, raw.rows)
        position = {sample: column for column, sample in enumerate(raw.columns)}
        for part in parts:
            columns = {s: position[matches.ids[s]] for s in part.matrix.samples if s in matches.ids}
            if columns:
                measured = Measurements(raw.values, raw.rows, features, pd.Series(columns, dtype=np.int64))
                part.layers[layer] = measured.matrix("log")
                part.notes += [f"Layer {layer!r}: {note}" for note in measured.notes]
            if lacking := len(part.matrix.samples) - len(columns):
                part.notes.append(f"Layer {layer!r} lacks {count(lacking, 'patient')}.")
    return [f"Layer {layer!r}: {note}" for note in raw.notes + matches.notes + notes]


def _without_normals(samples: list[str]) -> set[str]:
    return set(samples).difference(normal_samples(samples, pd.DataFrame())[0])
