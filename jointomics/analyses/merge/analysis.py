"""Batch correction alone: several cohorts in, one matrix out."""

import dataclasses
import warnings
from collections.abc import Sequence
from typing import Any

import pandas as pd

from jointomics.analyses.merge import ACCOUNT
from jointomics.analyses.merge.confounding import ConfoundedColumns
from jointomics.analyses.merge.sample_table import sample_table
from jointomics.corrections.base import Correction
from jointomics.corrections.catalogue import QUICK, WITHOUT_TEST_SIDE, Methods, corrections_of
from jointomics.corrections.evidence import Evidence, LogValues
from jointomics.corrections.groupings import coded_unalike
from jointomics.corrections.whole_study import batches_for, corrected_with_notes
from jointomics.described import as_list
from jointomics.engine.plan import StudySource, as_study
from jointomics.engine.result import Result
from jointomics.errors import DataWarning, InputError, NotEstimable, choose, count, some
from jointomics.io.atomic import PathLike, check_page
from jointomics.io.matrix_writer import check_matrix_file, write_matrix
from jointomics.parallel.threads import thread_budget, workers
from jointomics.preprocess.clinical_columns import with_columns
from jointomics.preprocess.duplicates import identify_patients
from jointomics.preprocess.labels import find_label
from jointomics.study.gene_rows import ALL, GENE_RULES
from jointomics.study.study import StudyData
from jointomics.study.view import View


def merge(
    study: StudySource,
    *,
    method: Methods = "combat",
    reference: str | None = None,
    protect: str | Sequence[str] | None = None,
    mean_only: bool = False,
    parametric: bool = True,
    shared_genes: str = ALL,
    impute: bool = False,
    out: PathLike | None = None,
    report: PathLike | None = None,
    endpoint: str | None = None,
    jobs: int | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """Correct the cohorts together. No outcome is needed.

    Parameters
    ----------
    study
        A study, or the path of one. Each cohort is a batch.
    method
        ``combat``, ``combat-seq``, ``limma``, ``quantile``, ``zscore1``, ``zscore2``, ``rank``, ``centre`` or
        ``none``; a scikit-learn transformer; or a mapping that names one of these.
    reference
        A cohort that stays as it is, and onto which the others are mapped. For the first four methods.
    protect
        Clinical columns whose effects the first three methods keep.
    mean_only, parametric
        As in ``ComBat``.
    shared_genes
        ``all`` keeps the genes that every cohort has. ``most`` keeps those that cohorts with half of the samples
        have, and leaves a cohort's cells empty where it lacks one.
    impute
        Give ``combat`` and ``limma`` imputed values. By default a missing value stays missing with them.
    out
        Also write the matrix to this file, with the clinical columns, as ``write_matrix`` does.
    report
        Also write a page of evidence to this file. ``check`` gives the same evidence as tables.
    endpoint
        One of the study file's ``endpoints``, which is then written as ``time`` and ``event``. As in ``validate``,
        the cohorts and patients that lack it are left out.
    jobs
        Threads; all cores by default.
    progress
        Show a bar on a terminal during long work.

    Returns
    -------
    DataFrame
        Samples x genes, indexed by ``cohort`` and ``sample``: whole counts from ``combat-seq``, and otherwise values
        on a log scale. ``attrs["notes"]`` says what was left out or left unchanged, and which clinical columns are
        confounded with the batch. Each of these is also a ``DataWarning``.

    Examples
    --------
    >>> import jointomics as jo
    >>> study = jo.simulate(cohorts=3, samples=20, genes=50, batch_shift=2)
    >>> merged = jo.merge(study, method="limma")
    >>> merged.shape, merged.groupby("cohort").mean().std().max().round(9).item()
    ((60, 50), 0.0)
    """
    rule = choose("shared_genes", shared_genes, GENE_RULES)
    correction = _one_correction(method, as_list(protect))
    if mean_only:
        correction = _with_option(correction, "mean_only", mean_only)
    if not parametric:
        correction = _with_option(correction, "parametric", False)
    _check_destinations(out, report, [] if isinstance(study, StudyData) else [study])
    with thread_budget(workers(jobs)):
        study = with_columns(as_study(study, endpoint, outcomes=endpoint is not None), as_list(protect))
        _check_destinations(out, report, list(study.inputs))
        if reference is not None:
            reference = find_label(str(reference), study.names) or str(reference)
            correction = _with_option(correction, "reference", reference)
        if len(study) == 1 and (correction.compares_batches or report is not None):
            raise InputError(
                f"{correction.name if correction.compares_batches else 'The report'} needs two batches or more, and "
                f"the study has only the cohort {study.names[0]!r}. Add another, or name its batch column with the "
                "study file's key split_by."
            )
        view, protected = study.view_by_samples(rule), study.covariates
        notes = [*study.all_notes(), *identify_patients(study).notes, *_on_counts(study, correction)]
        keeps_gaps = correction.takes_missing_values and not impute
        notes += coded_unalike(study).values()
        inputs, clinical = dict(study.inputs), None
        if out is not None:
            clinical, clinical_notes = sample_table(study)
            notes += clinical_notes
        changes = [*_genes_left_out(study, view), *_genes_without_reference(view, correction)]
        confounded_columns = ConfoundedColumns(study, view, protected)
        try:
            batches = batches_for(correction, study, view, protected, impute=impute)
            reported = None if report is None else (study, view)
            del study, view  # frees the cohorts' matrices, unless the caller or the report needs them
            merged, unchanged = corrected_with_notes(correction, batches, progress)
        except NotEstimable as reason:
            raise InputError(f"Cannot correct the matrix: {reason}.") from reason
        changes += unchanged
        if not batches.complete:
            empty = count(int(merged.isna().to_numpy().sum()), "cell")
            missing = " or a value was missing: no imputed value was used" if keeps_gaps else ""
            notes.append(f"{empty} left empty, where a cohort lacks the gene{missing}.")
        del batches
        if out is not None:
            write_matrix(merged, out, clinical=clinical, inputs=inputs)
        corrected = LogValues.of_merged(merged, correction, unchanged)
        confounded = confounded_columns.notes(correction.name, corrected)
        if reported is not None and report is not None:
            settings = {"protect": protected, "reference": getattr(correction, "reference", None), "shared_genes": rule}
            _evidence(*reported, correction, corrected, settings, [*notes, *changes]).report(report)
    for note in (*changes, *confounded):
        warnings.warn(note, DataWarning, stacklevel=2)
    merged.attrs = {"notes": [*notes, *changes, *confounded], "inputs": list(inputs)}
    return merged


def _one_correction(method: Methods, protect: Sequence[str]) -> Correction:
    corrections = corrections_of(method, WITHOUT_TEST_SIDE)
    if len(corrections) != 1:
        raise InputError(f"merge takes one method, not {len(corrections)}. To compare methods, give them to check.")
    if protect and not corrections[0].takes_covariates:
        able = [name for name, other in WITHOUT_TEST_SIDE.items() if other.takes_covariates]
        raise _no_such_option(corrections[0], "protect", able)
    return corrections[0]


def _with_option(correction: Correction, option: str, value: object) -> Correction:
    """A correction's options are its fields."""
    if option not in _options(correction):
        able = [name for name, other in WITHOUT_TEST_SIDE.items() if option in _options(other)]
        raise _no_such_option(correction, option, able)
    changed: Correction = dataclasses.replace(correction, **{option: value})  # type: ignore[type-var]
    return changed.renamed(correction.name)


def _options(correction: Any) -> list[str]:
    return [field.name for field in dataclasses.fields(correction)] if dataclasses.is_dataclass(correction) else []


def _no_such_option(correction: Correction, option: str, able: Sequence[str]) -> InputError:
    return InputError(f"{correction.name} has no option {option!r}. Leave it out, or use one of: {', '.join(able)}.")


def _check_destinations(out: PathLike | None, report: PathLike | None, inputs: Sequence[PathLike]) -> None:
    if out is not None:
        check_matrix_file(out, inputs, with_clinical=True)
    if report is not None:
        check_page(report, inputs)


def _on_counts(study: StudyData, correction: Correction) -> list[str]:
    if correction.needs_counts:
        return [f"{correction.name} corrected the counts themselves, rounded to whole numbers, and not their logs."]
    if all(cohort.counts is not None for cohort in study):
        return ["The matrix is on a log scale. For counts that DESeq2 and edgeR take, use the method combat-seq."]
    return []


def _genes_left_out(study: StudyData, view: View) -> list[str]:
    wider = [cohort for cohort, part in zip(study, view.parts, strict=True) if len(cohort.genes) > part.has.sum()]
    others = sorted({gene for cohort in wider for gene in cohort.genes[view.genes.get_indexer(cohort.genes) < 0]})
    return [f"{count(len(others), 'gene')} that some cohort lacks left out: {some(others)}."] if others else []


def _genes_without_reference(view: View, correction: Correction) -> list[str]:
    reference = getattr(correction, "reference", None)
    genes = [gene for part in view.parts if part.name == reference for gene in view.genes[~part.has]]
    if not genes:
        return []
    return [
        f"{count(len(genes), 'gene')} that the reference {reference!r} lacks corrected among the other cohorts, and so "
        f"not on its scale: {some(genes)}."
    ]


def _evidence(
    study: StudyData,
    view: View,
    correction: Correction,
    corrected: LogValues,
    settings: dict[str, Any],
    notes: list[str],
) -> Result:
    """The chosen method, beside the quick ones."""
    corrections = [correction, *(other for other in QUICK if other.name != correction.name)]
    tables = Evidence(study, view, settings["protect"]).tables(corrections, {correction.name: corrected})
    return Result(ACCOUNT, study, tables, settings, notes, inputs=study.inputs, corrections=corrections)
