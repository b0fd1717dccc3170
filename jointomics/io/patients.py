"""Which samples of a matrix become patients, with which outcome, and in which cohort."""

from collections.abc import Iterable

import pandas as pd

from jointomics.errors import InputError, count, some
from jointomics.io.clinical_tables import PATIENT_ID, SAMPLE_ID, Clinical
from jointomics.io.study_keys import CohortKeys, Endpoint
from jointomics.preprocess.labels import find_label, folded, require_column, unify_categories, value_key, value_name
from jointomics.preprocess.status import read_events
from jointomics.preprocess.times import check_follow_up, read_times
from jointomics.preprocess.tissue import normal_samples, replicates, tissue_columns

MOST_COHORTS = 1000


class Patients:
    """The samples that are still in. Each step leaves some out, and says so in ``notes``."""

    def __init__(self, clinical: Clinical, keys: CohortKeys, endpoint: Endpoint | None) -> None:
        self.keys, self.clinical, self.notes = keys, clinical, list(clinical.notes)
        self.table = clinical.values.sort_index()
        self.outcome: pd.DataFrame | None = None
        # Without an outcome, a label such as "normal" may be the very thing that a merge is to protect.
        chosen = {folded(name) for name in [*keys.where, keys.split_by]}
        self._tissue = [c for c in tissue_columns(self.table) if folded(c) not in chosen] if endpoint else []
        if not keys.all_samples:
            self._leave_out(*normal_samples(self.table.index, self.table[self._tissue]))
        self._require(clinical.listed[self.table.index], "without a clinical row")
        for name, wanted in keys.where.items():
            self._keep_where(require_column(name, self.table.columns, "where"), wanted)

    def _leave_out(self, samples: Iterable[str], notes: list[str]) -> None:
        self.table = self.table.drop(index=samples)
        self.notes += notes
        if not len(self.table):
            raise InputError(f"no sample is left. {' '.join(self.notes)}")

    def _require(self, kept: pd.Series, lacking: str) -> None:
        if len(out := self.table.index[~kept]):
            self._leave_out(out, [f"{count(len(out), 'sample')} {lacking} left out: {some(out)}."])

    def _keep_where(self, column: str, wanted: list[object]) -> None:
        cells = self.table[column]
        kept = cells.notna() & cells.map(value_key).isin(map(value_key, wanted))
        shown = some(map(value_name, wanted))
        if not kept.any():
            present = sorted(set(map(value_name, cells.dropna())))
            raise InputError(f"where.{column} keeps nobody: it asks for {shown}, and there is {some(present, 12)}.")
        if absent := [value for value in wanted if value_key(value) not in set(cells[kept].map(value_key))]:
            self.notes.append(f"No sample has {some(map(value_name, absent))} in {column!r}.")
        self._require(kept, f"whose {column!r} is not {shown}")

    def read_outcome(self, endpoint: Endpoint) -> bool:
        """Keep those with a time and an event. False, with nobody dropped, if no patient has both."""
        columns = self.table.columns
        times = read_times([self.table[require_column(name, columns, "time")] for name in endpoint.time])
        try:
            status = self.table[require_column(endpoint.event, columns, "event")]
        except InputError as error:
            raise InputError(f"{error} Name the status column with event, and its events with event_values.") from error
        competing = status.map(value_key).isin(map(value_key, endpoint.competing_values or []))
        events, notes = read_events(status.mask(competing), endpoint.event_values)
        events[competing] = 0
        known = times.notna() & events.notna()
        if known.any():
            check_follow_up(times, events, endpoint.time)
            self.notes += notes
            self.outcome = pd.DataFrame({"time": times, "event": events})
            if endpoint.competing_values:
                self.outcome["competing"] = competing
            self._require(known, "without a time or an event")
        return bool(known.any())

    def leave_out_replicates(self) -> None:
        if not self.keys.all_samples:
            from_portal = {PATIENT_ID, SAMPLE_ID} <= set(self.table.columns) and not self.keys.patient
            patients = self.clinical.ids_in(PATIENT_ID).dropna().to_dict() if from_portal else {}
            self._leave_out(*replicates(self.table.index, patients, self.table[self._tissue]))

    def groups(self) -> dict[str, pd.Index]:
        """The samples of each cohort by its name."""
        if self.keys.split_by is None:
            return {self.keys.name: self.table.index}
        column = require_column(self.keys.split_by, self.table.columns, "split_by")
        if column in self.outcome_columns():
            raise InputError(f"split_by names {column!r}, which is part of the outcome. Split by a batch or site.")
        self._require(self.table[column].notna(), f"without a value of {column!r}")
        labels = self.table[[column]].copy()
        unify_categories([labels])
        if (distinct := labels[column].nunique()) > MOST_COHORTS:
            raise InputError(f"split_by gives {distinct:,} cohorts, and the limit is {MOST_COHORTS:,}. Check the key.")
        return {value_name(value): rows.index for value, rows in labels.groupby(column)}

    def outcome_columns(self) -> list[str]:
        named = set(map(folded, self.keys.outcome_columns))
        return [column for column in self.table.columns if folded(column) in named]

    def persons(self) -> pd.Series | None:
        """The values of the ``patient`` key's column, as written."""
        if self.keys.patient is None:
            return None
        return self.clinical.ids_in(require_column(self.keys.patient, self.table.columns, "patient"))


def has_columns(clinical: Clinical, endpoint: Endpoint) -> bool:
    return any(find_label(name, clinical.values.columns) for name in endpoint.columns)
