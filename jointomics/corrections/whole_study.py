"""A whole study corrected at once, as ``merge`` writes it and ``check`` judges it."""

import warnings
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from jointomics.corrections.base import Correction
from jointomics.corrections.batches import Batches
from jointomics.corrections.combat_seq import counts_of
from jointomics.errors import DataWarning, InputError, count, some
from jointomics.preprocess.labels import value_key
from jointomics.study.gene_rows import MOST
from jointomics.study.study import StudyData
from jointomics.study.view import View


def batches_for(
    correction: Correction, study: StudyData, view: View, protect: Sequence[str] = (), *, impute: bool = False
) -> Batches:
    """What the correction takes of a view of all the study's samples. May raise ``NotEstimable``."""
    batches = counts_of(view) if correction.needs_counts else Batches.of_view(view)
    if correction.takes_missing_values and not impute:
        for part in view.parts:
            if part.imputed is not None:
                genes, samples = np.nonzero(part.imputed[part.gene_rows])
                batches.values[genes, batches.columns[part.name][samples]] = np.nan
    if not protect or not correction.takes_covariates:
        return batches
    return replace(batches, covariates=protected_columns(study, protect))


def corrected_with_notes(
    correction: Correction, batches: Batches, progress: bool = False
) -> tuple[pd.DataFrame, list[str]]:
    """The corrected matrix, and its data warnings as notes. Other warnings, as of a user's transformer, stay such."""
    with warnings.catch_warnings(record=True, action="always", category=DataWarning) as caught:
        merged = correction.correct_together(batches, progress)
    notes = []
    for warning in caught:
        if issubclass(warning.category, DataWarning):
            notes.append(str(warning.message))
        else:
            warnings.warn_explicit(warning.message, warning.category, warning.filename, warning.lineno)
    return merged, list(dict.fromkeys(notes))


def protected_columns(study: StudyData, names: Sequence[str]) -> pd.DataFrame:
    table = study.with_covariates(names).view(shared_genes=MOST).covariates.infer_objects()
    samples = np.array([f"{cohort.name} {sample}" for cohort in study for sample in cohort.samples])
    for name in names:
        gaps = samples[table[name].isna()]
        if len(gaps):
            raise InputError(
                f"The covariate {name!r} is missing for {count(len(gaps), 'sample')} ({some(gaps)}), so it cannot "
                "be protected. Fill it in, leave those samples out, or do not protect it."
            )
    return table


def clinical_table(study: StudyData) -> pd.DataFrame:
    """Every clinical column of any cohort, indexed like the merged matrix."""
    tables = {cohort.name: cohort.clinical.dropna(axis=1, how="all") for cohort in study}
    table = pd.concat(tables, names=["cohort", "sample"]).rename(columns=str)
    for level in table.index.names:
        labels = table.index.get_level_values(level)
        if level in table.columns and list(map(value_key, table[level])) == list(map(value_key, labels)):
            del table[level]  # it only repeats the index
    return table.rename(columns={name: f"clinical_{name}" for name in table.index.names})


def telling_view(study: StudyData) -> View:
    """Everyone, on the genes of all cohorts; or on those of most, if that keeps over twice as many."""
    most = study.view(shared_genes=MOST)
    in_all = np.all([part.has for part in most.parts], axis=0)
    if in_all.all() or 2 * in_all.sum() < len(in_all):
        return most
    return study.view()
