"""The gate that every cohort passes, from files or from memory: its patients, then its values."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from jointomics.errors import InputError, some
from jointomics.genes.finder import GeneFinder
from jointomics.genes.ids import ABSENT
from jointomics.io.clinical_tables import Clinical
from jointomics.io.cohort_sources import path_of, read_sources, sheets_of
from jointomics.io.layers import read_layer
from jointomics.io.patients import Patients
from jointomics.io.probes import RowGenes, row_genes
from jointomics.io.raw_matrix import RawMatrix
from jointomics.io.study_keys import CohortKeys, Endpoint
from jointomics.preprocess import leaks
from jointomics.preprocess.chart import Chart
from jointomics.preprocess.labels import folded
from jointomics.preprocess.measurements import Measurements
from jointomics.preprocess.problems import Problems
from jointomics.preprocess.stand_ins import refuse_stand_ins
from jointomics.study.cohort import CohortData
from jointomics.study.reading import Reading

_NAMES_STATUS = re.compile(r"stat|event|dea[dt]|died|cens|vital|relapse|recur|^(os|rfs|dfs|pfs)$")
_WITHOUT = "A study without outcomes can be checked and merged, and read_study reads it with outcomes=False."


@dataclass(frozen=True)
class Purpose:
    """What a cohort is read for.

    Attributes
    ----------
    endpoint
        The outcome to read, if any.
    optional
        A cohort that has no outcome at all is read without one.
    covariates
        Columns that are no genes, in a table that holds both.
    whole
        Make one cohort, even where ``split_by`` asks for several.
    new_patients
        The samples are to be scored by a model with these ``genes``.
    per_sample, log_offset
        As in ``Measurements.matrix``.
    """

    endpoint: Endpoint | None = None
    optional: bool = False
    covariates: Sequence[str] = ()
    whole: bool = False
    new_patients: bool = False
    genes: Collection[str] = ()
    per_sample: bool = False
    log_offset: int | None = None


@dataclass(eq=False)
class Entry:
    """What became of one set of cohort keys.

    It has one cohort, or one for each value of ``split_by``, whose shared ``notes`` are then here. It has none if no
    patient has the endpoint, and only ``charts`` to check further if it has ``problems``.
    """

    keys: CohortKeys
    cohorts: list[CohortData] = field(default_factory=list)
    charts: list[Chart] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    problems: Problems = field(default_factory=Problems)


def pass_gate(keys: CohortKeys, purpose: Purpose, columns: dict[str, Any] | None = None) -> Entry:
    """Read and check everything that can be. ``columns`` are clinical columns that came as Series or arrays."""
    entry = Entry(keys)
    problems, matrix_file = entry.problems, path_of(keys.expression)
    sources = read_sources(keys, problems, covariates=purpose.covariates, genes=purpose.genes, columns=columns)
    if sources is None:
        return entry
    raw, clinical = sources
    del sources

    endpoint = _endpoint_to_read(keys, purpose, clinical, problems)
    patients = Patients(clinical, keys)
    patients.choose(endpoint, new_patients=purpose.new_patients)
    if purpose.new_patients and purpose.covariates:
        patients.refuse_unlisted()
    groups = {keys.name: patients.table.index}
    with patients.problems.gathered():
        by_label = patients.groups()
        groups = {keys.name: patients.table.index} if purpose.whole else by_label
    clinical_files = [source for source in keys.clinical or [matrix_file] if isinstance(source, Path)]
    problems.add(patients.problems, " and ".join(map(str, clinical_files)))
    if endpoint and patients.follow_up is None and not problems and not purpose.optional:
        return entry

    reading = Reading(
        scale=keys.scale or "log",
        source=keys.name if keys.split_by else "",
        split_by=keys.split_by if purpose.whole else None,
        time_unit=patients.time_unit,
        time_columns=endpoint.time if endpoint else (),
        all_samples=keys.all_samples,
        confirm=tuple(keys.confirm),
        missing_codes=keys.missing_values,
        conflicts=clinical.conflicts,
    )
    if endpoint is None and not purpose.new_patients and not problems:
        reading = _set_follow_up_aside(patients, reading)
        if purpose.optional and reading.follow_up_problem:
            patients.notes.append(reading.follow_up_problem.removeprefix(f"{keys.name}: "))
    entry.charts = [_chart(name, samples, patients, reading) for name, samples in groups.items()]
    position = pd.Series(range(len(raw.columns)), raw.columns)
    genes = RowGenes(raw.rows, [], None)
    with problems.gathered(matrix_file):
        genes = row_genes(raw, keys.probes, keys.gene, sheets_of(keys).get("probes"))
        if purpose.per_sample:
            _refuse_sparse_samples(raw, genes, position[patients.table.index], purpose.genes, keys)
    leak_problems = Problems()
    with leak_problems.gathered(matrix_file):
        _refuse_leaks(raw, position[patients.table.index].to_numpy(), patients)
    problems.add(leak_problems)
    if leak_problems:  # a time among the genes would only look unlogged as well
        return entry

    shared_notes = raw.notes + patients.notes + genes.notes
    measured = {name: Measurements(raw.values, raw.rows, genes.names, position[ids]) for name, ids in groups.items()}
    del raw
    for name, measurements in measured.items():
        with problems.gathered(matrix_file, f"{keys.split_by} {name}" if len(measured) > 1 else ""):
            measurements.check(keys.scale, keys.declared)
            measurements.refuse_flat_samples(keys.scale, keys.declared)
    if problems:
        return entry
    reading = replace(reading, gene_ids=keys.gene_ids or genes.gene_ids)
    for chart in entry.charts:
        with problems.gathered(matrix_file, f"{keys.split_by} {chart.name}" if len(measured) > 1 else ""):
            entry.cohorts.append(_cohort(chart, measured[chart.name], patients, reading, purpose))
    if problems:
        return entry
    for layer, source in keys.layers.items():
        with problems.gathered(f"layer {layer!r}"):
            shared_notes += read_layer(layer, source, entry.cohorts, keys)
    if keys.split_by and not purpose.whole:
        entry.notes = shared_notes
    else:
        entry.cohorts[0].notes[:0] = shared_notes
    return entry


def _endpoint_to_read(keys: CohortKeys, purpose: Purpose, clinical: Clinical, problems: Problems) -> Endpoint | None:
    endpoint, columns = purpose.endpoint, clinical.values.columns
    if endpoint is None:
        return None
    names = set(map(folded, columns))
    # A time without any status may be the hour of a time course.
    has_status = "event" in names or ("time" in names and any(map(_NAMES_STATUS.search, names)))
    has_outcome = bool(keys.outcome or keys.endpoints or has_status)
    if purpose.optional and not has_outcome:
        return None
    with problems.gathered():
        if not len(columns):
            matrix = path_of(keys.expression) or "the matrix"
            raise InputError(f"{matrix} has no clinical data. Name a table with time and event as clinical. {_WITHOUT}")
        if not has_outcome and "time" not in names:
            raise InputError(
                f"there is no column 'time' and no column 'event'. The columns are {some(columns, 20)}. Name the "
                f"follow-up with the key time, and the status with event and event_values. {_WITHOUT}"
            )
        return endpoint
    return None


def _set_follow_up_aside(patients: Patients, reading: Reading) -> Reading:
    """No outcome was asked for, so one that is missing or doubtful costs no sample and stops nothing."""
    endpoint = patients.keys.outcome or Endpoint()
    if set(map(folded, patients.table.columns)).isdisjoint(map(folded, endpoint.columns)):
        return reading
    followed = patients.with_follow_up(endpoint)
    outcome = followed.outcome_of(followed.table.index)
    if outcome is not None:
        follow_up = (followed.table.index, outcome)
        return replace(reading, follow_up=follow_up, time_columns=endpoint.time, time_unit=followed.time_unit)
    # Such a column may be no follow-up at all, but the hour of a time course.
    renamed = {name: f"clinical_{name}" for name in ("time", "event") if name in patients.table}
    patients.table = patients.table.rename(columns=renamed)
    reasons = followed.problems.messages or ["no sample has both a time and an event."]
    problem = f"{patients.keys.name}: No follow-up was read: {reasons[0]}"
    if renamed:
        problem += f" The file's own cells are in {some(renamed.values())}."
    return replace(reading, follow_up_problem=problem)


def _refuse_leaks(raw: RawMatrix, columns: Any, patients: Patients) -> None:
    mixed, declared = bool(raw.column_table.names) and not raw.oriented, patients.declared
    if patients.follow_up is not None:
        follow_up = patients.follow_up.loc[patients.table.index]
        leaks.refuse_copies_of_outcome(raw.values, raw.rows, columns, follow_up, declared)
        refuse_stand_ins(raw.values, raw.rows, columns, follow_up, declared, mixed=mixed)
    leaks.refuse_clinical_names(raw.rows, declared, mixed=mixed)
    leaks.refuse_copies_of_columns(raw.values, raw.rows, columns, patients.table, declared)


def _refuse_sparse_samples(
    raw: RawMatrix, genes: RowGenes, columns: pd.Series, needed: Collection[str], keys: CohortKeys
) -> None:
    """A sample that is filled from its own median must have most of the genes that the model needs."""
    gaps = np.isnan(raw.values)
    if not needed or not gaps.any():
        return
    names = pd.Index(genes.names)
    distinct = names.unique()
    found = GeneFinder(distinct, keys.gene_ids or genes.gene_ids).find(needed)
    rows = np.flatnonzero(names.isin(distinct[found[found != ABSENT]]))
    lacking = 2 * gaps[np.ix_(rows, columns)].sum(axis=0) > len(rows)
    if lacking.any():
        samples = some(columns.index[lacking])
        raise InputError(f"the samples {samples} lack over half of the genes needed. Name them in leave_out.")


def _chart(name: str, samples: pd.Index, patients: Patients, reading: Reading) -> Chart:
    table = patients.table.loc[samples, [bool(column) for column in patients.table.columns]]
    named = patients.keys.outcome_columns
    outcome_columns = frozenset([*named, *(column for column in table if folded(column) in map(folded, named))])
    if patients.follow_up is None:  # columns of these names would pass for an outcome
        table = table.drop(columns=["time", "event"], errors="ignore")
    return Chart(name, table, patients.outcome_of(samples), outcome_columns, reading)


def _cohort(
    chart: Chart, measurements: Measurements, patients: Patients, reading: Reading, purpose: Purpose
) -> CohortData:
    matrix = measurements.matrix(patients.keys.scale, per_sample=purpose.per_sample, log_offset=purpose.log_offset)
    return CohortData(
        chart.name,
        matrix,
        chart.clinical,
        outcome=patients.outcome_of(matrix.samples),
        patient=patients.persons,
        counts=measurements.counts(matrix),
        imputed=measurements.imputed,
        outcome_columns=chart.outcome_columns,
        note=patients.keys.note,
        notes=measurements.notes,
        reading=replace(reading, missing_values=measurements.missing, log_offset=measurements.log_offset),
    )
