"""Several cohorts and the settings that they share."""

import copy
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from jointomics.arrays import Bools, Ints
from jointomics.errors import InputError, choose, count, some
from jointomics.study.cohort import Cohort
from jointomics.study.gene_rows import ALL, GeneRows
from jointomics.study.view import Part, View

DAYS_PER_UNIT = {"days": 1.0, "weeks": 7.0, "months": 365.25 / 12, "years": 365.25}

Selection = Mapping[str, Ints]
"""Patients as ascending row numbers, by cohort name."""


class StudyData:
    """Cohorts in a fixed order. ``study["GSE1992"]`` is one cohort, and iteration yields them all.

    Parameters
    ----------
    cohorts
        Cohorts with distinct names, whose times are in one unit.
    time_unit
        ``days``, ``weeks``, ``months`` or ``years``: the unit of every time in options and results.
    max_follow_up
        Later times are censored here.
    covariates
        The clinical columns that models may use.
    levels
        Clinical models of growing detail, as formulas by name.
    notes
        What was dropped or changed in the study as a whole.
    inputs
        The SHA-256 checksum of each file that was read.
    truth
        For a simulated study, the true coefficients.
    """

    def __init__(
        self,
        cohorts: Iterable[Cohort],
        *,
        time_unit: str | None = None,
        max_follow_up: float | None = None,
        covariates: Sequence[str] = (),
        levels: Mapping[str, str] | None = None,
        notes: Iterable[str] = (),
        inputs: Mapping[str, str] | None = None,
        truth: pd.DataFrame | None = None,
    ) -> None:
        members = list(cohorts.values() if isinstance(cohorts, Mapping) else cohorts)
        if not members or not all(isinstance(cohort, Cohort) for cohort in members):
            raise InputError("A study needs a list of one or more Cohort objects.")
        if repeated := [name for name, n in Counter(cohort.name for cohort in members).items() if n > 1]:
            raise InputError(f"Several cohorts are named {some(repeated)}. Give each its own name.")
        if max_follow_up is not None and not max_follow_up > 0:
            raise InputError(f"max_follow_up must be above 0, not {max_follow_up!r}.")
        self.cohorts = {cohort.name: _censored(cohort, max_follow_up) for cohort in members}
        self.time_unit = time_unit and choose("time_unit", time_unit, {unit: unit for unit in DAYS_PER_UNIT})
        self.max_follow_up = max_follow_up
        self.levels = dict(levels or {})
        self.notes = list(notes)
        self.inputs = dict(inputs or {})
        self.truth = truth
        self._set_covariates([covariates] if isinstance(covariates, str) else covariates)

    @classmethod
    def of_checked(cls, cohorts: Iterable[Cohort], **settings: Any) -> Self:
        """From cohorts that are known to agree in their genes, units and spellings."""
        study = cls.__new__(cls)
        StudyData.__init__(study, cohorts, **settings)
        return study

    def _set_covariates(self, covariates: Sequence[str]) -> None:
        self.covariates = list(dict.fromkeys(covariates))
        for name in self.covariates:
            if any(name in cohort.outcome_columns for cohort in self):
                raise InputError(f"The covariate {name!r} is part of the outcome, so no model may use it.")
            if not any(name in cohort.clinical.columns for cohort in self):
                columns = dict.fromkeys(column for cohort in self for column in cohort.clinical.columns)
                raise InputError(f"No cohort has the covariate {name!r}. The columns are {some(columns, 20)}.")
        self._covariates = {
            cohort.name: cohort.clinical.reindex(columns=self.covariates) for cohort in self if self.covariates
        }

    def with_covariates(self, covariates: Sequence[str]) -> Self:
        """The same study, with other columns open to models."""
        other = copy.copy(self)
        other._set_covariates(covariates)
        return other

    def with_cohorts(self, cohorts: Iterable[Cohort]) -> Self:
        """The same settings for other cohorts."""
        shared = ("time_unit", "max_follow_up", "covariates", "levels", "notes", "inputs", "truth")
        return self.of_checked(cohorts, **{name: getattr(self, name) for name in shared})

    def __iter__(self) -> Iterator[Cohort]:
        return iter(self.cohorts.values())

    def __len__(self) -> int:
        return len(self.cohorts)

    def __getitem__(self, name: str) -> Cohort:
        if name not in self.cohorts:
            raise InputError(f"The study has no cohort {name!r}. Its cohorts are {some(self.cohorts, 20)}.")
        return self.cohorts[name]

    def __repr__(self) -> str:
        return f"Study of {count(len(self), 'cohort')}\n{self.table().to_string(index=False)}"

    @property
    def names(self) -> list[str]:
        return list(self.cohorts)

    def table(self) -> pd.DataFrame:
        """One row a cohort: ``cohort``, ``n``, ``events`` and ``genes``."""
        rows = [(c.name, len(c), None if c.outcome is None else c.outcome.events, len(c.genes)) for c in self]
        return pd.DataFrame(rows, columns=["cohort", "n", "events", "genes"]).astype({"events": "Int64"})

    def all_notes(self) -> list[str]:
        """Everything that was dropped or changed on input."""
        return [*self.notes, *(f"{cohort.name}: {note}" for cohort in self for note in cohort.notes)]

    def everyone(self, names: Iterable[str] | None = None) -> Selection:
        return {name: np.arange(len(self[name])) for name in (self.names if names is None else names)}

    @cached_property
    def _gene_rows(self) -> GeneRows:
        return GeneRows({cohort.name: cohort.genes for cohort in self})

    def shared_genes(self, names: Iterable[str] | None = None) -> pd.Index:
        """The genes that all these cohorts have, sorted."""
        return self._gene_rows.names(self._gene_rows.in_all(self.names if names is None else names))

    def view(self, patients: Selection | None = None, *, shared_genes: str = ALL) -> View:
        """These patients, by default everyone, on the genes that ``all`` or ``most`` of their cohorts have."""
        return self.sides(self.everyone() if patients is None else patients, {}, shared_genes)[0]

    def sides(self, train: Selection, test: Selection, shared_genes: str) -> tuple[View, View]:
        """The two sides of a split, on one list of genes. Cohorts without a patient have no part.

        Under ``all``, every cohort has each gene. Under ``most``, a test cohort has it, and so do training cohorts
        with at least half of the events, or of the patients where there are no events.
        """
        if shared_genes == ALL:
            genes = self._gene_rows.in_all([*train, *test])
        else:
            genes = self._gene_rows.in_most(self._weights(train), test)
        return self._view(train, genes), self._view(test, genes)

    def _weights(self, patients: Selection) -> dict[str, int]:
        outcomes = {name: self[name].outcome for name in patients}
        events = {name: outcome[patients[name]].events for name, outcome in outcomes.items() if outcome is not None}
        if len(events) == len(patients) and any(events.values()):
            return events
        return {name: len(rows) for name, rows in patients.items()}

    def _view(self, patients: Selection, genes: Bools) -> View:
        parts = []
        for name, rows in patients.items():
            if not len(rows):
                continue
            cohort = self.cohorts[name]
            outcome = None if cohort.outcome is None else cohort.outcome[rows]
            gene_rows = self._gene_rows.rows(name, genes)
            covariates = self._covariates.get(name)
            parts.append(Part(name, cohort.matrix, rows, gene_rows, outcome, covariates, cohort.layers, cohort.counts))
        return View(tuple(parts), self._gene_rows.names(genes))


Study = StudyData


def _censored(cohort: Cohort, limit: float | None) -> Cohort:
    if limit is None or cohort.outcome is None or cohort.outcome.time.max() <= limit:
        return cohort
    shortened = cohort.with_outcome(cohort.outcome.censored_at(limit))
    later = cohort.outcome.time > limit
    shortened.notes.append(
        f"{count(int(later.sum()), 'patient')} censored at the maximum follow-up of {limit:g}, "
        f"with {count(cohort.outcome[later].events, 'later event')}."
    )
    return shortened
