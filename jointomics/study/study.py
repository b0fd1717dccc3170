"""Several cohorts and the settings that they share."""

import copy
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from types import MappingProxyType
from typing import Any, Self

import numpy as np
import pandas as pd

from jointomics.arrays import Bools, Ints
from jointomics.errors import InputError, count, some
from jointomics.study.cohort import CohortData
from jointomics.study.gene_matching import GeneMatching
from jointomics.study.gene_rows import ALL, GeneRows
from jointomics.study.view import Part, View

DAYS_PER_UNIT = {"days": 1.0, "weeks": 7.0, "months": 365.25 / 12, "years": 365.25}
NOTHING_MATCHED = GeneMatching()

Selection = Mapping[str, Ints]
"""Patients as ascending row numbers, by cohort name."""


class StudyData:
    """Cohorts in a fixed order, which agree in their genes, units and spellings. ``Study`` explains the arguments."""

    def __init__(
        self,
        cohorts: Iterable[CohortData],
        *,
        time_unit: str | None = None,
        max_follow_up: float | None = None,
        covariates: Sequence[str] = (),
        levels: Mapping[str, str] | None = None,
        notes: Iterable[str] = (),
        inputs: Mapping[str, str] | None = None,
        truth: pd.DataFrame | None = None,
        gene_matching: GeneMatching = NOTHING_MATCHED,
    ) -> None:
        self._cohorts = {cohort.name: _censored(cohort, max_follow_up) for cohort in distinct_cohorts(cohorts)}
        self._max_follow_up = max_follow_up
        self.time_unit = time_unit
        self.levels = dict(levels or {})
        self.notes = list(notes)
        self.inputs = dict(inputs or {})
        self.truth = truth
        self.gene_matching = gene_matching
        StudyData._use_covariates(self, list(covariates))

    @classmethod
    def of_checked(cls, cohorts: Iterable[CohortData], **settings: Any) -> Self:
        """Without the gate, from cohorts that have passed it together or that we made ourselves."""
        study = cls.__new__(cls)
        StudyData.__init__(study, cohorts, **settings)
        return study

    @property
    def cohorts(self) -> Mapping[str, CohortData]:
        """The cohorts by name. ``with_cohorts`` gives a study of others."""
        return MappingProxyType(self._cohorts)

    @property
    def max_follow_up(self) -> float | None:
        """The time at which the cohorts were censored. It cannot be changed, since later follow-up is gone."""
        return self._max_follow_up

    @property
    def covariates(self) -> list[str]:
        """The clinical columns that models may use. A new list takes effect at once."""
        return self._covariates

    @covariates.setter
    def covariates(self, names: str | Sequence[str]) -> None:
        self._use_covariates([names] if isinstance(names, str) else list(names))

    def _use_covariates(self, names: list[str]) -> None:
        outcome_columns = {column for cohort in self for column in cohort.outcome_columns}
        for name in names:
            require_covariate(name, [cohort.clinical for cohort in self], outcome_columns)
        self._covariates = list(dict.fromkeys(names))
        self._checked_covariates = list(self._covariates)

    def with_covariates(self, covariates: Sequence[str]) -> Self:
        """The same study, with other columns open to models."""
        other = copy.copy(self)
        other.covariates = covariates
        return other

    def with_cohorts(self, cohorts: Iterable[CohortData]) -> Self:
        """The same settings for other cohorts."""
        return self.of_checked(cohorts, gene_matching=self.gene_matching, **self._settings())

    def _settings(self) -> dict[str, Any]:
        names = ("time_unit", "max_follow_up", "covariates", "levels", "notes", "inputs", "truth")
        return {name: getattr(self, name) for name in names}

    def __contains__(self, cohort: object) -> bool:
        """Whether the study has this cohort, or one of this name."""
        if isinstance(cohort, str):
            return cohort in self._cohorts
        return any(cohort is member for member in self)

    def __iter__(self) -> Iterator[CohortData]:
        return iter(self._cohorts.values())

    def __len__(self) -> int:
        return len(self._cohorts)

    def __getitem__(self, name: str) -> CohortData:
        if name not in self._cohorts:
            raise InputError(f"The study has no cohort {name!r}. Its cohorts are {some(self._cohorts, 20)}.")
        return self._cohorts[name]

    def __repr__(self) -> str:
        return f"Study of {count(len(self), 'cohort')}\n{self.table().to_string(index=False)}"

    @property
    def names(self) -> list[str]:
        """The cohorts' names, in their order."""
        return list(self._cohorts)

    def table(self) -> pd.DataFrame:
        """One row a cohort: ``cohort``, ``n``, ``events`` and ``genes``."""
        rows = []
        for cohort in self:
            events = None if cohort.outcome is None else cohort.outcome.events
            rows.append((cohort.name, len(cohort), events, len(cohort.genes)))
        return pd.DataFrame(rows, columns=["cohort", "n", "events", "genes"]).astype({"events": "Int64"})

    def all_notes(self) -> list[str]:
        """Everything that was dropped or changed on input."""
        of_cohorts = [f"{cohort.name}: {note}" for cohort in self for note in cohort.notes]
        return [*self.notes, *of_cohorts, *self.gene_matching.notes]

    def everyone(self, names: Iterable[str] | None = None) -> Selection:
        """All patients of these cohorts, by default of every cohort."""
        return {name: np.arange(len(self[name])) for name in (self.names if names is None else names)}

    @cached_property
    def _gene_rows(self) -> GeneRows:
        return GeneRows({cohort.name: cohort.genes for cohort in self})

    def all_genes(self) -> pd.Index:
        """The genes that any cohort has, sorted."""
        return self._gene_rows.genes

    def shared_genes(self, names: Iterable[str] | None = None) -> pd.Index:
        """The genes that all these cohorts have, sorted."""
        return self._gene_rows.names(self._gene_rows.in_all(self.names if names is None else names))

    def view(self, patients: Selection | None = None, *, shared_genes: str = ALL) -> View:
        """These patients, by default everyone, on the genes that ``all`` or ``most`` of their cohorts have."""
        return self.sides(self.everyone() if patients is None else patients, {}, shared_genes)[0]

    def view_by_samples(self, shared_genes: str) -> View:
        """Everyone, on genes that do not depend on whether outcomes were read: ``most`` counts samples, not events."""
        if shared_genes == ALL:
            return self.view()
        return self._view(self.everyone(), self._gene_rows.in_most({c.name: len(c) for c in self}, []))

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
        if self._covariates != self._checked_covariates:  # the list was changed in place
            self._use_covariates(self._covariates)
        parts = []
        for name, rows in patients.items():
            if not len(rows):
                continue
            cohort = self._cohorts[name]
            outcome = None if cohort.outcome is None else cohort.outcome[rows]
            gene_rows = self._gene_rows.rows(name, genes)
            covariates = cohort.clinical.reindex(columns=self._covariates) if self._covariates else None
            parts.append(
                Part(
                    name,
                    cohort.matrix,
                    rows,
                    gene_rows,
                    outcome,
                    covariates,
                    cohort.layers,
                    cohort.counts,
                    cohort.imputed,
                )
            )
        return View(tuple(parts), self._gene_rows.names(genes))


def distinct_cohorts(cohorts: Iterable[CohortData] | Mapping[str, CohortData]) -> list[CohortData]:
    """The cohorts as a list, if they are cohorts and their names differ."""
    members: list[Any] = []
    if isinstance(cohorts, Mapping):
        members = list(cohorts.values())
    elif isinstance(cohorts, Iterable):
        members = list(cohorts)
    if not members or not all(isinstance(cohort, CohortData) for cohort in members):
        raise InputError("A study needs a list of one or more Cohort objects.")
    repeated = [name for name, times in Counter(cohort.name for cohort in members).items() if times > 1]
    if repeated:
        raise InputError(f"Several cohorts are named {some(repeated)}. Give each its own name.")
    return members


def require_covariate(name: str, tables: Sequence[pd.DataFrame], outcome_columns: set[str]) -> None:
    """Refuse a column that no cohort has, or that gives the outcome away."""
    if name in outcome_columns:
        raise InputError(f"The covariate {name!r} is part of the outcome, so no model may use it.")
    if not any(name in table.columns for table in tables):
        columns = dict.fromkeys(column for table in tables for column in table.columns)
        raise InputError(
            f"No cohort has the covariate {name!r}. The columns are {some(columns, 20)}. If it stands among the "
            "genes, name it in the key not_genes."
        )


def _censored(cohort: CohortData, limit: float | None) -> CohortData:
    if limit is None or cohort.outcome is None or cohort.outcome.time.max() <= limit:
        return cohort
    shortened = cohort.with_outcome(cohort.outcome.censored_at(limit))
    later = cohort.outcome.time > limit
    shortened.notes.append(
        f"{count(int(later.sum()), 'patient')} censored at the maximum follow-up of {limit:g}, "
        f"with {count(cohort.outcome[later].events, 'later event')}."
    )
    return shortened
