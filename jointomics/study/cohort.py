"""One group of patients measured on one platform, as plain data."""

import copy
from collections.abc import Iterable, Mapping
from typing import Any, Self

import numpy as np
import pandas as pd

from jointomics.arrays import Bools, Ints
from jointomics.errors import InputError, count
from jointomics.study.matrix import Matrix
from jointomics.study.outcome import Outcome, check_outcome
from jointomics.study.reading import Reading


class CohortData:
    """What a cohort holds once it has passed the gate. Everything is in the order of the matrix's samples.

    Attributes
    ----------
    name, note
        The cohort's name in results, and free text for the report.
    matrix
        The expression, on a log scale and without gaps.
    clinical
        One row a sample.
    outcome
        The follow-up, or None. By default it is in the columns ``time`` and ``event``, where there are such.
    patient
        Values that identify a person across cohorts, or None.
    layers
        Further omics by name. A layer may cover only some patients.
    counts
        For a cohort read as counts, those counts, in the shape of ``matrix``. They are float32 where that is exact.
    imputed
        True where ``matrix`` has a value that was missing, or None if none was.
    outcome_columns
        The clinical columns that give the outcome away, and so can never be covariates.
    notes
        What was dropped or changed.
    reading
        How the cohort was read.
    """

    def __init__(
        self,
        name: str,
        matrix: Matrix,
        clinical: pd.DataFrame | None = None,
        *,
        outcome: Outcome | None = None,
        patient: pd.Series | None = None,
        layers: Mapping[str, Matrix] | None = None,
        counts: Matrix | None = None,
        imputed: Bools | None = None,
        outcome_columns: Iterable[str] = (),
        note: str = "",
        notes: Iterable[str] = (),
        reading: Reading | None = None,
    ) -> None:
        self.name, self.note, self.notes = name, note, list(notes)
        self.matrix, self.counts, self.imputed = matrix, counts, imputed
        self.layers = dict(layers or {})
        self.clinical = pd.DataFrame(index=matrix.samples) if clinical is None else clinical.reindex(matrix.samples)
        self.patient = None if patient is None else patient.reindex(matrix.samples)
        self.outcome, self.outcome_columns = outcome, frozenset(outcome_columns)
        if outcome is None and {"time", "event"} <= set(self.clinical.columns):
            self.outcome = check_outcome(self.clinical["time"], self.clinical["event"], matrix.samples)
            self.outcome_columns |= {"time", "event"}
        self.reading = reading or Reading()

    @classmethod
    def of_checked(cls, name: str, matrix: Matrix, clinical: pd.DataFrame | None = None, **attributes: Any) -> Self:
        """Without the gate, from data that have passed it or that we made ourselves."""
        cohort = cls.__new__(cls)
        CohortData.__init__(cohort, name, matrix, clinical, **attributes)
        return cohort

    def __len__(self) -> int:
        return len(self.samples)

    def __repr__(self) -> str:
        events = "no outcome" if self.outcome is None else count(self.outcome.events, "event")
        return f"<Cohort {self.name!r}: {count(len(self), 'patient')}, {events}, {count(len(self.genes), 'gene')}>"

    @property
    def samples(self) -> pd.Index:
        """The sample ids, sorted."""
        return self.matrix.samples

    @property
    def genes(self) -> pd.Index:
        """The genes, sorted."""
        return self.matrix.genes

    @property
    def gene_ids(self) -> str | None:
        """``entrez`` or ``as-is``, where the key or a header declares it."""
        return self.reading.gene_ids

    @property
    def expression(self) -> pd.DataFrame:
        """Samples x genes, read-only."""
        return self.matrix.frame()

    @property
    def time(self) -> pd.Series:
        """Each patient's follow-up time."""
        return pd.Series(self.require_outcome().time, self.samples, name="time", copy=True)

    @property
    def event(self) -> pd.Series:
        """1 where follow-up ended in the event of interest, and 0 elsewhere."""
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
