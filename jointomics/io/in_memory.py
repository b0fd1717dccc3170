"""The public ``Cohort`` and ``Study``, which pass their data through the gate."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from jointomics.errors import InputError, some
from jointomics.genes.cohorts import match_cohorts
from jointomics.genes.ids import AS_IS
from jointomics.io.atomic import PathLike
from jointomics.io.endpoints import choose_endpoints
from jointomics.io.files import checksum, matching_files, naming
from jointomics.io.gate import Purpose, pass_gate
from jointomics.io.patients import split_samples
from jointomics.io.study_keys import cohort_keys_in_python, study_keys_in_python
from jointomics.io.tables import read_table
from jointomics.parallel.threads import in_threads
from jointomics.preprocess.agreement import agree, require_covariates
from jointomics.preprocess.chart import Chart
from jointomics.preprocess.clinical_columns import agree_on_words
from jointomics.preprocess.covariate_checks import check_covariates
from jointomics.preprocess.labels import require_column
from jointomics.preprocess.problems import Problems
from jointomics.preprocess.scale import LINEAR
from jointomics.study.cohort import CohortData
from jointomics.study.reading import MissingCodes
from jointomics.study.study import StudyData, distinct_cohorts

if TYPE_CHECKING:
    from anndata import AnnData

type MatrixSource = pd.DataFrame | AnnData | PathLike
type TableSource = pd.DataFrame | PathLike
type Value = str | float

_NOT_COHORT_KEYS = ("self", "name", "endpoint", "notes", "outcome_columns")


class _Parts(NamedTuple):
    """The parts that ``split_by`` names, each preprocessed alone, and the notes that they share."""

    cohorts: dict[str, CohortData]
    notes: list[str]


class Cohort(CohortData):
    """One group of patients on one platform, checked and preprocessed exactly as a cohort of a study file is.

    The keywords are the cohort keys of a study file, and the manual's page on study files explains each.

    Parameters
    ----------
    name
        The cohort's name in results.
    expression
        Samples x genes: a DataFrame, an AnnData or a file. Gaps are imputed, and repeated genes averaged.
    clinical
        One row a sample, indexed by sample id or with the column ``sample``; or a list of such tables. By default it
        is the ``obs`` of an AnnData, or the clinical columns beside the genes.
    time, event
        A column of ``clinical``, a Series indexed by sample id, or an array in the order of ``expression``. By
        default the columns ``time`` and ``event``; without them the cohort has no outcome, which is enough for merging.
    event_values, competing_values
        The statuses that mean the event, and those that end follow-up for another cause.
    endpoints, endpoint
        Several outcomes by name, each with its ``time`` and ``event``, and the one to use.
    time_unit
        The unit of these times, where it is not the study's.
    sample
        The column of sample ids, where they are not the index.
    patient
        Given like ``time``: values that identify a person, within and across cohorts.
    own_patient_ids
        Those values identify a person only within this cohort.
    scale
        ``log``, ``linear``, ``counts`` or ``log-counts``.
    probes, gene, gene_ids
        A table from probe to gene, the column that holds the genes, and their kind.
    layers
        Further omics by name, each samples x features. A layer may cover only some patients.
    where, leave_out, all_samples
        Which samples to keep.
    split_by
        A column by whose values a ``Study`` cuts this cohort into several.
    missing_values, recode, divide_by, not_genes, confirm
        They settle the gate's stops, each of which names the one that it needs.
    samples_in, sheet, object, assay
        Where the matrix is in its table, workbook, R file or AnnData.
    note
        Free text for the report.
    notes
        What was dropped or changed before the data came here.
    outcome_columns
        Further clinical columns that give the outcome away, and so can never be covariates.

    Attributes
    ----------
    clinical, notes
        The clinical table in the order of ``samples``, and everything that was dropped or changed.

    Examples
    --------
    >>> import pandas as pd
    >>> import jointomics as jo
    >>> expression = pd.DataFrame({"ESR1": [64, 512, 8], "MKI67": [256, 32, 128]}, ["a", "b", "c"])
    >>> clinical = pd.DataFrame({"months": [12, 30, 7], "status": ["dead", "alive", "dead"]}, ["a", "b", "c"])
    >>> cohort = jo.Cohort("Oslo", expression, clinical, time="months", event="status", scale="linear")
    >>> cohort
    <Cohort 'Oslo': 3 patients, 2 events, 2 genes>
    >>> cohort.expression["ESR1"].tolist()
    [6.0, 9.0, 3.0]
    """

    _parts: _Parts | None = None

    def __init__(
        self,
        name: str,
        expression: MatrixSource,
        clinical: TableSource | Sequence[TableSource] | None = None,
        *,
        time: str | Sequence[str] | ArrayLike | None = None,
        event: str | ArrayLike | None = None,
        event_values: Value | Sequence[Value] | None = None,
        competing_values: Value | Sequence[Value] | None = None,
        endpoints: Mapping[str, Mapping[str, Any]] | None = None,
        endpoint: str | None = None,
        time_unit: str | None = None,
        sample: str | None = None,
        patient: str | ArrayLike | None = None,
        own_patient_ids: bool = False,
        scale: str | None = None,
        probes: TableSource | None = None,
        gene: str | None = None,
        gene_ids: str | None = None,
        layers: Mapping[str, MatrixSource] | None = None,
        where: Mapping[str, Value | Sequence[Value]] | None = None,
        leave_out: str | Sequence[str] | None = None,
        all_samples: bool = False,
        split_by: str | None = None,
        missing_values: MissingCodes | None = None,
        recode: Mapping[str, Mapping[Value, Value]] | None = None,
        divide_by: Mapping[str, float] | None = None,
        not_genes: str | Sequence[str] | None = None,
        confirm: str | Sequence[str] | None = None,
        samples_in: str | None = None,
        sheet: str | int | Mapping[str, str | int] | None = None,
        object: str | None = None,
        assay: str | None = None,
        note: str = "",
        notes: Iterable[str] = (),
        outcome_columns: Iterable[str] = (),
    ) -> None:
        arguments = {key: value for key, value in locals().items() if key not in _NOT_COHORT_KEYS}
        if not isinstance(name, str) or not name.strip():
            raise InputError("A cohort needs a name first: Cohort(name, expression, clinical).")
        columns = {key: arguments[key] for key in ("time", "event", "patient") if _holds_values(key, arguments[key])}
        with naming(f"Cohort {name!r}"):
            keys = cohort_keys_in_python(name, arguments | {key: key for key in columns})
            if endpoint is None and len(keys.endpoints) > 1 and not keys.outcome:
                raise InputError(f"it has the endpoints {some(keys.endpoints, 20)}. Choose one with endpoint=.")
            [(_, outcome)], _ = choose_endpoints([keys], endpoint, None)
            entry = pass_gate(keys, Purpose(outcome, optional=True, whole=True), columns)
            entry.problems.stop_if_any()
            [cohort] = entry.cohorts
            if cohort.outcome is None and cohort.reading.time_columns:
                raise InputError("no sample has both a time and an event.")
            notes = list(notes)
            # Imputation and the choice of logarithm look at all samples, and no part may shape another.
            if keys.split_by and (cohort.reading.missing_values or keys.scale == LINEAR):
                parts = pass_gate(keys, Purpose(outcome, optional=True), columns)
                parts.problems.stop_if_any()
                self._parts = _Parts({part.name: part for part in parts.cohorts}, [*notes, *parts.notes])
        vars(self).update(vars(cohort))
        self.notes[:0] = notes
        self.outcome_columns |= {outcome_columns} if isinstance(outcome_columns, str) else set(outcome_columns)
        self.reading = replace(self.reading, inputs=checksums(keys.files))

    @classmethod
    def of_data(cls, cohort: CohortData) -> Self:
        """The same cohort as an instance of this class."""
        public = cls.__new__(cls)
        vars(public).update(vars(cohort))
        return public


def _holds_values(key: str, argument: Any) -> bool:
    """As against naming a column; or several, as ``time`` may."""
    if argument is None or isinstance(argument, str):
        return False
    return not (key == "time" and isinstance(argument, list | tuple) and all(isinstance(x, str) for x in argument))


def checksums(paths: Iterable[Path]) -> dict[str, str]:
    """The SHA-256 of each file, also of those behind a pattern."""
    files = list(dict.fromkeys(file for path in paths for file in matching_files(path)))
    return dict(zip(map(str, files), in_threads(checksum, files), strict=True))


class Study(StudyData):
    """Cohorts in a fixed order, brought to the same genes, unit of time and spellings, as those of a study file are.

    ``study["GSE1992"]`` is one cohort, ``"GSE1992" in study`` asks for it, and iteration yields them all.

    Parameters
    ----------
    cohorts
        Cohorts with distinct names. They are not changed: the study holds copies that share their matrices.
    time_unit
        ``days``, ``weeks``, ``months`` or ``years``: the unit of every time in options and results.
    max_follow_up
        Later times are censored here.
    covariates
        The clinical columns that models may use.
    levels
        Clinical models of growing detail, as formulas by name.
    gene_ids
        ``entrez``, or ``as-is`` to turn gene matching off, for the cohorts that do not say.
    gene_table
        A newer HGNC complete set, or a like table for another species.
    confirm
        Covariates that are right as they stand, although a check doubts them.
    notes
        What was dropped or changed in the study as a whole.
    inputs
        The SHA-256 checksum of each file that was read.
    truth
        For a simulated study, the true coefficients.

    Examples
    --------
    >>> import jointomics as jo
    >>> example = jo.example()
    >>> study = jo.Study([example["GSE1992"], example["GSE4335"]], time_unit="months", covariates=["age", "er"])
    >>> study.table()["n"].tolist()
    [124, 115]
    """

    def __init__(
        self,
        cohorts: Iterable[CohortData] | Mapping[str, CohortData],
        *,
        time_unit: str | None = None,
        max_follow_up: float | None = None,
        covariates: str | Sequence[str] = (),
        levels: Mapping[str, str] | None = None,
        gene_ids: str | None = None,
        gene_table: TableSource | None = None,
        confirm: str | Sequence[str] = (),
        notes: Iterable[str] = (),
        inputs: Mapping[str, str] | None = None,
        truth: pd.DataFrame | None = None,
    ) -> None:
        keys = study_keys_in_python(
            {
                "time_unit": time_unit,
                "max_follow_up": None if max_follow_up == math.inf else max_follow_up,
                "covariates": covariates,
                "levels": levels,
                "gene_ids": gene_ids,
                "gene_table": gene_table,
                "confirm": confirm,
            }
        )
        members, split_notes = _split(distinct_cohorts(cohorts))
        charts, problems = [Chart.of(cohort) for cohort in members], Problems()
        for chart in charts:
            chart.reading = replace(chart.reading, confirm=(*chart.reading.confirm, *keys.confirm))
        unit, spelling_notes = agree(charts, keys.time_unit, keys.max_follow_up, keys.covariates, problems)
        members = [chart.applied_to(cohort) for chart, cohort in zip(charts, members, strict=True)]
        require_covariates(charts, keys.covariates, problems)
        files = {file: digest for cohort in members for file, digest in cohort.reading.inputs.items()}
        with problems.gathered():
            table = keys.gene_table
            if isinstance(table, Path):
                table, files = read_table(table), files | checksums([table])
            kinds = {cohort.name: _kind_of_ids(cohort, keys.gene_ids) for cohort in members}
            members, matching = match_cohorts(members, kinds, table)
        problems.stop_if_any()
        super().__init__(
            members,
            time_unit=unit,
            max_follow_up=keys.max_follow_up,
            covariates=keys.covariates,
            levels=keys.levels,
            notes=dict.fromkeys([*notes, *split_notes, *spelling_notes]),
            inputs=files | dict(inputs or {}),
            truth=truth,
            gene_matching=matching,
        )

    def with_cohorts(self, cohorts: Iterable[CohortData]) -> Self:
        """The same settings for other cohorts. The checks run again only if one of them is new to the study."""
        members = distinct_cohorts(cohorts)
        # A subset, or a cohort with another outcome, shares these two objects with the cohort that it came from.
        known = {(id(cohort.genes), id(cohort.reading)) for cohort in self}
        if all((id(cohort.genes), id(cohort.reading)) in known for cohort in members):
            return super().with_cohorts(members)
        matching = self.gene_matching
        return type(self)(members, gene_ids=matching.gene_ids, gene_table=matching.gene_table, **self._settings())

    def _use_covariates(self, names: list[str]) -> None:
        """A column that becomes a covariate now is checked as it would have been from the start."""
        new = [name for name in names if name not in self._checked_covariates]
        charts, problems = [Chart.of(cohort) for cohort in self], Problems()
        notes = agree_on_words(charts, new)
        check_covariates(charts, new, problems)
        problems.stop_if_any()
        super()._use_covariates(names)
        if notes:
            self._cohorts = {chart.name: chart.applied_to(self[chart.name]) for chart in charts}
            self.notes = [*self.notes, *notes]


def _kind_of_ids(cohort: CohortData, of_study: str | None) -> str | None:
    """Turning matching off holds for every cohort."""
    return AS_IS if of_study == AS_IS else cohort.gene_ids or of_study


def _split(cohorts: Sequence[CohortData]) -> tuple[list[CohortData], list[str]]:
    """With ``split_by`` carried out, and the notes of the cohorts that it cut."""
    members, notes = [], []
    for cohort in cohorts:
        if cohort.reading.split_by is None:
            members.append(cohort)
            continue
        alone = cohort._parts if isinstance(cohort, Cohort) else None
        notes += [f"{cohort.name}: {note}" for note in (alone.notes if alone else cohort.notes)]
        labels = cohort.clinical[require_column(cohort.reading.split_by, cohort.clinical.columns, "split_by")]
        for name, samples in split_samples(labels).items():
            part = cohort.subset(cohort.samples.get_indexer(samples), name)
            part.notes, part.reading = [], replace(cohort.reading, split_by=None)
            members.append(_with_values_of(part, alone.cohorts[name]) if alone and name in alone.cohorts else part)
    return distinct_cohorts(members), notes


def _with_values_of(part: CohortData, alone: CohortData) -> CohortData:
    """The part keeps its patients and their data, which may have been cut or changed since the gate."""
    part = part.subset(np.flatnonzero(part.samples.isin(alone.samples)))
    own = alone.subset(alone.samples.get_indexer(part.samples))
    part.matrix, part.counts, part.imputed, part.notes = own.matrix, own.counts, own.imputed, own.notes
    part.reading = replace(part.reading, missing_values=own.reading.missing_values, log_offset=own.reading.log_offset)
    return part
