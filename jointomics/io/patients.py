"""Which samples of a matrix become patients, with which outcome, and in which cohort."""

import copy
import re
from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

from jointomics.arrays import holds_text
from jointomics.errors import InputError, count, some
from jointomics.io.clinical_tables import PATIENT_ID, SAMPLE_ID, Clinical
from jointomics.io.durations import unit_of_times
from jointomics.io.study_keys import CohortKeys, Endpoint
from jointomics.preprocess.barcodes import parse_barcode
from jointomics.preprocess.covariate_checks import refuse_conflicts
from jointomics.preprocess.declared import if_right
from jointomics.preprocess.labels import folded, require_column, unify_categories, value_key, value_name
from jointomics.preprocess.problems import Problems
from jointomics.preprocess.sample_ids import match_ids
from jointomics.preprocess.status import read_events, says_alive
from jointomics.preprocess.times import check_follow_up, contradictions, first_times, read_times, refuse_mixed_endpoints
from jointomics.preprocess.tissue import (
    not_tumours,
    refuse_cut_barcodes,
    refuse_doubtful_tissue,
    refuse_normal_ids,
    replicates,
    tissue_columns,
)
from jointomics.study.outcome import Outcome

MOST_COHORTS = 1000

_NAMES_PERSONS = re.compile(
    r"(_?(patient|subject|donor|participant|individual|case)"
    r"|(.*[ _.])?(patient|subject|donor|participant|individual|cases?|submitter|p|pt|pat)"
    r"[ _.]?(id|no|nr|number|barcode))([:._]ch1)?",
    re.IGNORECASE,
)


class Patients:
    """The samples that are still in. Each step leaves some out and says so in ``notes``, or adds to ``problems``."""

    def __init__(self, clinical: Clinical, keys: CohortKeys) -> None:
        self.keys, self.clinical, self.declared = keys, clinical, keys.declared
        self.notes, self.problems = list(clinical.notes), Problems()
        self.table = clinical.values.sort_index()
        self.follow_up: pd.DataFrame | None = None
        self.persons: pd.Series | None = None
        self.time_unit = keys.time_unit

    def choose(self, endpoint: Endpoint | None, *, new_patients: bool = False) -> None:
        """Take every step. ``follow_up`` stays None if no patient has the endpoint.

        ``new_patients`` are to be scored, so they need neither an outcome nor a clinical row.
        """
        # Without an outcome, a label such as "normal" may be the very thing that a merge is to protect.
        by_label = (endpoint is not None or new_patients) and not self.keys.all_samples
        with self.problems.gathered():
            self._leave_out_named()
        with self.problems.gathered():
            if by_label and not self.declared.confirms("sample"):
                refuse_cut_barcodes(self.table.index.tolist())
            if not self.keys.all_samples:
                self._leave_out_other_tissue(by_label)
            if not new_patients:
                self._require(self.clinical.listed[self.table.index], "without a clinical row")
        for name, wanted in self.keys.where.items():
            with self.problems.gathered():
                self._keep_where(self._column(name, "where"), wanted)
        if endpoint:
            self._read_follow_up(endpoint)
        with self.problems.gathered():
            self._count_persons_once()
        if by_label:
            with self.problems.gathered():
                refuse_doubtful_tissue(self._unsettled_columns())
                if not self.declared.confirms("sample"):
                    refuse_normal_ids(self.table.index.tolist())
        self._retype_numbers()

    def refuse_unlisted(self) -> None:
        """A patient whose id is mistyped in the clinical table would be scored on a chart that is wholly imputed."""
        unlisted = self.table.index[~self.clinical.listed[self.table.index]]
        with self.problems.gathered():
            if len(unlisted):
                raise InputError(
                    f"it has no row for {some(unlisted)}, and the model needs covariates. Correct the ids, name those "
                    "samples in leave_out, or add rows with empty cells to have them imputed."
                )

    def _retype_numbers(self) -> None:
        """A word in the row of someone who was left out must not make categories of everyone else's numbers."""
        if len(self.table) == len(self.clinical.values):
            return
        for name, cells in self.table.loc[:, ~self.table.columns.duplicated(keep=False)].items():
            if holds_text(cells) and name not in self.clinical.nominal and cells.notna().any():
                numbers = pd.to_numeric(cells, errors="coerce")
                had_words = pd.to_numeric(self.clinical.values[name].dropna(), errors="coerce").isna().any()
                if had_words and numbers.count() == cells.count():
                    self.table = self.table.assign(**{name: numbers})

    def _column(self, name: str, key: str) -> str:
        column = require_column(name, self.table.columns, key)
        refuse_conflicts(column, self.clinical.conflicts, self.table.index)
        return column

    def _leave_out(self, samples: Iterable[str], notes: list[str], remedy: str = "") -> None:
        rest = self.table.drop(index=samples) if notes else self.table
        if not len(rest):
            raise InputError(" ".join(["no sample is left.", *self.notes, *notes, remedy]).strip())
        self.table = rest
        self.notes += notes

    def _require(self, kept: pd.Series, lacking: str) -> None:
        others = self.table.index[~kept]
        if len(others):
            self._leave_out(others, [f"{count(len(others), 'sample')} {lacking} left out: {some(others)}."])

    def _leave_out_named(self) -> None:
        if not self.keys.leave_out:
            return
        matches = match_ids(self.table.index, self.keys.leave_out).ids
        # A barcode stands for its patient's other samples only if it names no more than the patient.
        named = {sample: name for sample, name in matches.items() if not _is_other_sample(sample, name)}
        absent = [name for name in self.keys.leave_out if name not in named.values()]
        if absent:
            raise InputError(f"leave_out names {some(absent)}, but the samples are {some(self.table.index, 3)}.")
        self._require(~self.table.index.to_series().isin(named.keys()), "named in leave_out")

    def _unsettled_columns(self) -> pd.DataFrame:
        """Without those that a key has dealt with."""
        settled = set(map(folded, [*self.keys.where, self.keys.split_by, *self.keys.confirm]))
        return self.table.loc[:, [folded(name) not in settled for name in self.table.columns]]

    def _leave_out_other_tissue(self, by_label: bool) -> None:
        columns = tissue_columns(self._unsettled_columns()) if by_label else []
        if self.clinical.conflicts:
            without_barcode = self.table.index[[not parse_barcode(sample) for sample in self.table.index]]
            for column in columns:
                refuse_conflicts(column, self.clinical.conflicts, without_barcode)
        samples, notes = not_tumours(self.table.index, self.table[columns])
        self._leave_out(samples, notes, "To keep them, set all_samples = true.")

    def _keep_where(self, column: str, wanted: Sequence[Any]) -> None:
        cells = self.table[column]
        kept = cells.notna() & cells.map(value_key).isin(map(value_key, wanted))
        shown = some(map(value_name, wanted))
        if not kept.any():
            present = sorted(set(map(value_name, cells.dropna())))
            raise InputError(f"where.{column} keeps nobody: it asks for {shown}, and there is {some(present, 12)}.")
        absent = [value for value in wanted if value_key(value) not in set(cells[kept].map(value_key))]
        if absent:
            self.notes.append(f"No sample has {some(map(value_name, absent))} in {column!r}.")
        self._require(kept, f"whose {column!r} is not {shown}")

    def _read_follow_up(self, endpoint: Endpoint) -> None:
        """Keep those with a time and an event, unless nobody has both."""
        durations = follow_up = None
        with self.problems.gathered():
            refuse_mixed_endpoints(endpoint.time, endpoint.event, self.declared)
        with self.problems.gathered():
            durations = read_times([self.table[self._column(name, "time")] for name in endpoint.time], self.declared)
            self.time_unit = unit_of_times(durations, self.clinical.units, self.keys)
        with self.problems.gathered():
            status = self._status(endpoint)
            follow_up, notes = read_events(status, endpoint.event_values, endpoint.competing_values, self.declared)
        if durations is None or follow_up is None:
            return
        follow_up["time"] = first_times(durations)
        known = follow_up["time"].notna() & follow_up["event"].notna()
        if not known.any():
            return
        with self.problems.gathered():
            sound = pd.Series(True, known.index)
            if not self.declared.confirms("time"):
                sound = ~contradictions(durations, follow_up["event"], says_alive(status))
            check_follow_up(follow_up["time"].where(sound), follow_up["event"], endpoint.time, self.declared)
            self.notes += notes
            self._require(known, "without a time or an event")
            self._require(sound[self.table.index], f"whose {status.name!r} contradicts {some(durations.columns)}")
            self.follow_up = follow_up

    def with_follow_up(self, endpoint: Endpoint) -> Patients:
        """Those who have this endpoint, with the problems of reading it. Nobody is left out of ``self``."""
        followed = copy.copy(self)
        followed.notes, followed.problems = [], Problems()
        followed._read_follow_up(endpoint)
        return followed

    def _status(self, endpoint: Endpoint) -> pd.Series:
        try:
            require_column(endpoint.event, self.table.columns, "event")
        except InputError as error:
            raise InputError(f"{error} Name the status column with event, and its events with event_values.") from error
        return self.table[self._column(endpoint.event, "event")]

    def _count_persons_once(self) -> None:
        """A person is known from the key ``patient``, a barcode, or cBioPortal's column of patients."""
        if self.keys.patient:
            self.persons = self.clinical.ids_in(self._column(self.keys.patient, "patient"))
            if self.keys.own_patient_ids:
                self.persons = self.persons.map(lambda key: f"{self.keys.name}:{key}", na_action="ignore")
        if self.keys.all_samples:
            return
        persons = self.persons
        if persons is None and {PATIENT_ID, SAMPLE_ID} <= set(self.table.columns):
            persons = self.clinical.ids_in(PATIENT_ID)
        known = {} if persons is None else persons.dropna().to_dict()
        self._leave_out(*replicates(self.table.index, known, self.table[tissue_columns(self.table)]))
        if persons is None and self.follow_up is not None:
            self._refuse_repeated_persons(self.follow_up.loc[self.table.index])

    def _refuse_repeated_persons(self, follow_up: pd.DataFrame) -> None:
        """A column that is named for patients, and repeats along with their follow-up."""
        for name, cells in self._unsettled_columns().items():
            if _NAMES_PERSONS.fullmatch(name) and 3 * cells.nunique() > cells.count() / 2:
                repeated = cells.notna() & follow_up.assign(person=cells).duplicated()
                if 2 * repeated.sum() > cells.dropna().duplicated().sum():
                    raise InputError(
                        f"the column {name!r} repeats {some(map(value_name, cells[repeated].unique()))}, each with one "
                        f'follow-up, so a patient may count twice. Set patient = "{name}". {if_right(name)}'
                    )

    def groups(self) -> dict[str, pd.Index]:
        """The samples of each cohort by its name."""
        if self.keys.split_by is None:
            return {self.keys.name: self.table.index}
        column = self._column(self.keys.split_by, "split_by")
        if folded(column) in map(folded, self.keys.outcome_columns):
            raise InputError(f"split_by names {column!r}, which is part of the outcome. Split by a batch or site.")
        self._require(self.table[column].notna(), f"without a value of {column!r}")
        return split_samples(self.table[column])

    def outcome_of(self, samples: pd.Index) -> Outcome | None:
        if self.follow_up is None:
            return None
        return Outcome.from_columns(self.follow_up.loc[samples])


def split_samples(labels: pd.Series) -> dict[str, pd.Index]:
    """The samples that have each label, whatever its spelling."""
    table = labels.to_frame("label")
    unify_categories([table])
    distinct = table["label"].nunique()
    if distinct > MOST_COHORTS:
        raise InputError(f"split_by gives {distinct:,} cohorts, and the limit is {MOST_COHORTS:,}. Check the key.")
    return {value_name(label): rows.index for label, rows in table.groupby("label")}


def _is_other_sample(sample: str, name: str) -> bool:
    ours, named = parse_barcode(sample), parse_barcode(name)
    return bool(ours and named and ours.levels[0] not in named.levels and named.levels[0] not in ours.levels)
