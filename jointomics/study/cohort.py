"""One group of patients measured on one platform."""

import copy
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from jointomics.arrays import Bools, Ints
from jointomics.errors import InputError, count, some
from jointomics.study.align import as_frame, by_id, numbers
from jointomics.study.matrix import Matrix
from jointomics.study.outcome import Outcome, check_outcome


@dataclass(frozen=True)
class Reading:
    """The ``scale`` of a cohort's file, and the number of its ``missing_values``."""

    scale: str = "log"
    missing_values: int = 0


class CohortData:
    """Expression, clinical data and follow-up, joined by sample id and sorted by it.

    Parameters
    ----------
    name
        The cohort's name in results.
    expression
        Samples x genes on a log scale, without missing values.
    clinical
        One row a sample, indexed by sample id.
    time, event
        A column of ``clinical``, a Series indexed by sample id, or an array in the order of
        ``expression``. Events are 1 and censoring 0. By default the columns ``time`` and ``event``;
        without them the cohort has no outcome, which is enough for merging.
    patient
        Likewise: values that identify a person across cohorts.
    layers
        Further omics by name, each samples x features. A layer may cover only some patients.
    note
        Free text for the report.
    notes
        What was dropped or changed before the data came here.
    outcome_columns
        Further clinical columns that give the outcome away, and so can never be covariates.
    reading
        What a reader found in the expression file, for ``check``.

    Samples without a clinical row, a time or an event are dropped and counted in ``notes``.
    """

    def __init__(
        self,
        name: str,
        expression: pd.DataFrame | Matrix,
        clinical: pd.DataFrame | None = None,
        *,
        time: Any = None,
        event: Any = None,
        competing: Any = None,
        patient: Any = None,
        layers: Mapping[str, pd.DataFrame | Matrix] | None = None,
        note: str = "",
        notes: Iterable[str] = (),
        outcome_columns: Iterable[str] = (),
        reading: Reading | None = None,
    ) -> None:
        if not isinstance(name, str) or not name.strip():
            raise InputError("A cohort needs a name first: Cohort(name, expression, clinical).")
        self.name = name
        self.note = note
        self.reading = reading or Reading()
        self.notes = list(notes)
        self.counts: Matrix | None = None
        self.imputed: Bools | None = None
        if time is None and event is None and clinical is not None and {"time", "event"} & set(clinical.columns):
            time, event = "time", "event"
        elif time is not None or event is not None:
            time, event = "time" if time is None else time, "event" if event is None else event
        self.outcome_columns = frozenset([*outcome_columns, *(c for c in (time, event) if isinstance(c, str))])
        try:
            self._join(expression, clinical, time, event, competing, patient)
            self.layers = {layer: self._layer(layer, values) for layer, values in (layers or {}).items()}
        except InputError as error:
            raise InputError(f"Cohort {name!r}: {error}") from error

    @classmethod
    def of_checked(cls, *data: Any, **settings: Any) -> Self:
        """From data that have passed the gate, or that we made ourselves. It takes the arguments above."""
        cohort = cls.__new__(cls)
        CohortData.__init__(cohort, *data, **settings)
        return cohort

    def _join(
        self, expression: Any, clinical: pd.DataFrame | None, time: Any, event: Any, competing: Any, patient: Any
    ) -> None:
        matrix = expression if isinstance(expression, Matrix) else Matrix.from_frame(expression)
        given_order = matrix.samples if expression is matrix else as_frame(expression).index.map(str)
        samples = matrix.samples
        if clinical is not None:
            clinical = _with_text_ids(clinical, "the clinical table")
            samples = self._keep(samples, _matches(samples, clinical.index, "the clinical table"), "a clinical row")
        self.outcome: Outcome | None = None
        if time is not None:
            times = numbers(_column(time, "time", clinical, given_order, samples), "time")
            events = numbers(_column(event, "event", clinical, given_order, samples), "event")
            known = ~(np.isnan(times) | np.isnan(events))
            samples = self._keep(samples, known, "a time or an event")
            self.outcome = check_outcome(times[known], events[known], samples)
            if competing is not None:
                other_cause = _column(competing, "competing", clinical, given_order, samples).to_numpy(bool)
                self.outcome = Outcome(self.outcome.time, self.outcome.event, other_cause)
        self.matrix = matrix if samples is matrix.samples else matrix.subset(matrix.samples.get_indexer(samples))
        self.clinical = pd.DataFrame(index=samples) if clinical is None else clinical.reindex(samples)
        self.patient = None if patient is None else _column(patient, "patient", clinical, given_order, samples)

    def _keep(self, samples: pd.Index, kept: Any, needed: str) -> pd.Index:
        if kept.all():
            return samples
        if not kept.any():
            raise InputError(f"no sample has {needed}.")
        self.notes.append(f"{count(int((~kept).sum()), 'sample')} without {needed} left out: {some(samples[~kept])}.")
        return samples[kept]

    def _layer(self, name: str, values: pd.DataFrame | Matrix) -> Matrix:
        matrix = values if isinstance(values, Matrix) else Matrix.from_frame(values, f"layer {name!r}")
        _matches(self.samples, matrix.samples, f"layer {name!r}")
        return matrix.subset(np.flatnonzero(matrix.samples.isin(self.samples)))

    def __len__(self) -> int:
        return len(self.samples)

    def __repr__(self) -> str:
        events = "no outcome" if self.outcome is None else count(self.outcome.events, "event")
        return f"<Cohort {self.name!r}: {count(len(self), 'patient')}, {events}, {count(len(self.genes), 'gene')}>"

    @property
    def samples(self) -> pd.Index:
        return self.matrix.samples

    @property
    def genes(self) -> pd.Index:
        return self.matrix.genes

    @property
    def expression(self) -> pd.DataFrame:
        """Samples x genes, read-only."""
        return self.matrix.frame()

    @property
    def time(self) -> pd.Series:
        return pd.Series(self.require_outcome().time, self.samples, name="time", copy=True)

    @property
    def event(self) -> pd.Series:
        return pd.Series(self.require_outcome().event.astype(np.int64), self.samples, name="event")

    def require_outcome(self) -> Outcome:
        if self.outcome is None:
            raise InputError(
                f"Cohort {self.name!r} has no outcome. Give it a clinical table, and name its time and event columns."
            )
        return self.outcome

    def with_outcome(self, outcome: Outcome) -> Self:
        """The same patients and matrices with other follow-up, in the order of ``samples``."""
        other = copy.copy(self)
        other.outcome, other.notes = outcome, list(self.notes)
        return other

    def subset(self, rows: Ints, name: str | None = None) -> Self:
        """The patients at these ascending positions, as a cohort of their own."""
        other = copy.copy(self)
        other.name, other.notes = name or self.name, list(self.notes)
        other.matrix, other.clinical = self.matrix.subset(rows), self.clinical.iloc[rows]
        other.counts = None if self.counts is None else self.counts.subset(rows)
        other.imputed = None if self.imputed is None else self.imputed[:, rows]
        other.outcome = None if self.outcome is None else self.outcome[rows]
        other.patient = None if self.patient is None else self.patient.iloc[rows]
        other.layers = {
            layer: matrix.subset(np.flatnonzero(matrix.samples.isin(other.samples)))
            for layer, matrix in self.layers.items()
        }
        return other


Cohort = CohortData


def _with_text_ids(table: Any, what: str) -> Any:
    if table.index.inferred_type != "string":
        table = table.set_axis(table.index.map(str))
    if table.index.has_duplicates:
        raise InputError(f"{what} repeats the sample ids {some(table.index[table.index.duplicated()])}.")
    return table


def _matches(samples: pd.Index, ids: pd.Index, what: str) -> Any:
    found = samples.isin(ids)
    if not found.any():
        raise InputError(
            f"the expression has the samples {some(samples, 3)}, and {what} has {some(ids, 3)}: none in common. "
            "Index both by sample id, with samples in the rows."
        )
    return found


def _column(
    source: Any, what: str, clinical: pd.DataFrame | None, given_order: pd.Index, samples: pd.Index
) -> pd.Series:
    if isinstance(source, str):
        if clinical is None or source not in clinical.columns:
            present = "no clinical table" if clinical is None else f"the columns {some(clinical.columns, 12)}"
            raise InputError(f"there is no column {source!r} for the {what}, only {present}.")
        return clinical[source].reindex(samples)
    if isinstance(source, pd.Series):
        source = _with_text_ids(source, what)
        _matches(samples, source.index, what)
        return source.reindex(samples)
    return pd.Series(by_id(source, None, len(given_order), what), given_order).reindex(samples)
