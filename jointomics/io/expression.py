"""New patients for a model to score, through the gate that its training cohorts passed."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from jointomics.errors import InputError, some
from jointomics.io.cohort_sources import path_of
from jointomics.io.files import matching_files
from jointomics.io.gate import Purpose, pass_gate
from jointomics.io.in_memory import Cohort, MatrixSource, TableSource, Value
from jointomics.io.study_keys import CohortKeys, cohort_keys_in_python
from jointomics.preprocess.declared import EXPRESSION
from jointomics.preprocess.labels import folded
from jointomics.preprocess.problems import Problems
from jointomics.study.cohort import CohortData
from jointomics.study.reading import MissingCodes

type ExpressionSource = MatrixSource | pd.Series | Cohort

_NOT_STUDY_KEYS = ("expression", "reference", "genes", "covariates", "per_sample", "log_offset")
_KEYS_OF_VALUES = ("scale", "probes", "gene", "sheet", "object", "assay", "samples_in")
_KEYS_OF_PATIENTS = ("clinical", "patient", "where", "leave_out", "recode", "divide_by")


@dataclass(frozen=True, eq=False)
class NewPatients:
    """The patients and their reference, what was dropped or changed in either, and the files that were read."""

    cohort: Cohort
    reference: Cohort | None
    notes: list[str]
    inputs: list[Path]


def read_new_patients(
    expression: ExpressionSource,
    *,
    reference: ExpressionSource | None = None,
    clinical: TableSource | Sequence[TableSource] | None = None,
    genes: Collection[str] = (),
    covariates: Sequence[str] = (),
    per_sample: bool = False,
    log_offset: int | None = None,
    scale: str | None = None,
    probes: TableSource | None = None,
    gene: str | None = None,
    gene_ids: str | None = None,
    sheet: str | int | None = None,
    object: str | None = None,
    assay: str | None = None,
    sample: str | None = None,
    patient: str | None = None,
    samples_in: str | None = None,
    all_samples: bool = False,
    missing_values: MissingCodes | None = None,
    where: Mapping[str, Value | Sequence[Value]] | None = None,
    leave_out: str | Sequence[str] | None = None,
    recode: Mapping[str, Mapping[Value, Value]] | None = None,
    divide_by: Mapping[str, float] | None = None,
    not_genes: str | Sequence[str] | None = None,
    confirm: str | Sequence[str] | None = None,
) -> NewPatients:
    """Normal tissue and a person's further samples are left out as in a study, but nobody needs an outcome.

    Parameters
    ----------
    expression
        The patients. A Series is one patient.
    reference
        An ordinary cohort on their platform. It decides the logarithm that both get, and implies ``per_sample``.
    clinical
        The patients' table.
    genes
        Those of the model. They tell which axis holds the samples, and a sample may not lack over half of them.
    covariates
        Those of the model. If it has any, each patient needs a clinical row.
    per_sample
        Let no sample's values depend on another sample. A missing value then becomes the median of its own sample.
    log_offset
        That of a training cohort which stands in for a reference.

    The other keywords are the study keys of these names.
    """
    arguments = {key: value for key, value in locals().items() if key not in _NOT_STUDY_KEYS}
    sources = [source for source in (expression, reference) if source is not None]
    unused = [key for key in _KEYS_OF_VALUES if arguments[key] is not None]
    if unused and all(isinstance(source, CohortData) for source in sources):
        raise InputError(f"A Cohort is preprocessed already, so {some(unused)} cannot apply. Pass that to Cohort.")

    problems, notes, files = Problems(), list[str](), list[Path]()

    def read(name: str, source: ExpressionSource, given: dict[str, Any], purpose: Purpose) -> Cohort | None:
        keys = _keys_for(name, source, given)
        entry = pass_gate(keys, purpose)
        problems.add(entry.problems, "" if path_of(keys.expression) else name.capitalize())
        if entry.problems:
            return None
        cohort = Cohort.of_data(entry.cohorts[0])
        place = path_of(keys.expression) or name.capitalize()
        notes.extend(f"{place}: {note}" for note in cohort.notes)
        files.extend(file for path in keys.files for file in matching_files(path))
        return _with_past(cohort, source) if isinstance(source, CohortData) else cohort

    purpose = Purpose(new_patients=True, genes=list(genes), per_sample=per_sample, log_offset=log_offset)
    basis = None
    if reference is not None:
        of_reference = {key: value for key, value in arguments.items() if key not in _KEYS_OF_PATIENTS}
        if clinical is not None:  # the key then names a column of that table
            of_reference["sample"] = None
        if isinstance(missing_values, Mapping):
            of_reference["missing_values"] = {
                k: codes for k, codes in missing_values.items() if folded(k) == EXPRESSION
            } or None
        basis = read("the reference", reference, of_reference, replace(purpose, per_sample=False, log_offset=None))
        purpose = replace(purpose, per_sample=True, log_offset=basis.reading.log_offset if basis else None)
    patients = read("the patients", expression, arguments, replace(purpose, covariates=covariates))
    problems.stop_if_any()
    assert patients is not None
    return NewPatients(patients, basis, notes, list(dict.fromkeys(files)))


def _keys_for(name: str, source: ExpressionSource, given: dict[str, Any]) -> CohortKeys:
    if isinstance(source, pd.Series):
        source = source.to_frame().T
    if not isinstance(source, CohortData):
        return cohort_keys_in_python(name, given | {"expression": source})
    # Its values have passed the gate. But without an outcome it may still hold samples that are labelled normal.
    given = {key: value for key, value in given.items() if key not in _KEYS_OF_VALUES}
    given |= {"expression": source.expression, "scale": "log", "samples_in": "rows"}
    keys = cohort_keys_in_python(name, given)
    confirm = [*keys.confirm, *source.reading.confirm, "scale", "expression"]
    all_samples = keys.all_samples or source.outcome is not None or source.reading.all_samples
    own = source.clinical
    if keys.clinical:
        # A table that is given wins. It would not, if it were joined through the cohort's own column of ids.
        own = own.loc[:, ~own.astype(str).eq(source.samples, axis=0).all()]
    return replace(keys, clinical=[*keys.clinical, own], confirm=confirm, all_samples=all_samples)


def _with_past(cohort: Cohort, source: CohortData) -> Cohort:
    """With what the given cohort knew of its values."""
    kept = source.subset(source.samples.get_indexer(cohort.samples))
    cohort.matrix, cohort.counts, cohort.imputed = kept.matrix, kept.counts, kept.imputed
    cohort.reading = replace(source.reading, gene_ids=cohort.gene_ids or source.gene_ids)
    return cohort
