"""Which genes are prognostic across cohorts, and how consistently?"""

import warnings
from collections.abc import Sequence
from functools import reduce

import numpy as np
import pandas as pd

from jointomics.arrays import Bools, Floats, Ints
from jointomics.clinical.covariates import Covariates
from jointomics.described import as_list
from jointomics.engine.plan import StudySource, as_study, known_names
from jointomics.errors import DataWarning, InputError, NotEstimable, count, some
from jointomics.meta_analysis.cohort_effects import effects_per_sd
from jointomics.meta_analysis.gene_table import gene_table
from jointomics.parallel.threads import thread_budget, workers
from jointomics.preprocess.clinical_columns import with_columns
from jointomics.preprocess.duplicates import BY_PROFILE, Duplicates, identify_patients
from jointomics.study.study import Study
from jointomics.study.view import View


def meta(
    study: StudySource,
    *,
    weights: str = "equal",
    adjust: str | Sequence[str] | None = None,
    endpoint: str | None = None,
    keep_duplicates: bool = False,
    jobs: int | None = None,
) -> pd.DataFrame:
    """Fit a Cox model for each gene in each cohort, and combine the cohorts.

    Parameters
    ----------
    study
        A study, or the path of one.
    weights
        Of the cohorts in the inverse normal: ``equal``, or ``events`` for the root of their number.
    adjust
        Clinical columns to fit beside every gene. Patients and cohorts that lack one are left out.
    endpoint
        One of the study file's ``endpoints``.
    keep_duplicates
        Count every sample of a patient who was measured several times.
    jobs
        Threads; all cores by default.

    Returns
    -------
    DataFrame
        One row a gene, by falling ``|z|``: ``gene``, ``cohorts``, the inverse normal's ``z``, ``p`` and ``fdr``,
        fixed- and random-effects hazard ratios per SD, heterogeneity, ``z_COHORT`` and ``note``. Above 0, z means
        that expression raises risk. ``attrs["notes"]`` says what was left out, here or on reading.
    """
    [weighting] = known_names("weights", [weights], ["equal", "events"])
    with thread_budget(workers(jobs)):
        study = with_columns(as_study(study, endpoint), as_list(adjust))
        for cohort in study:
            cohort.require_outcome()
        genes, duplicates = _all_genes(study), identify_patients(study)
        views, left_out = _usable_patients(study, duplicates, keep_duplicates)
        coef, se = np.full((2, len(genes), len(views)), np.nan)
        measured = np.zeros(coef.shape, bool)
        for number, view in enumerate(views):
            rows = genes.get_indexer(view.genes)
            coef[rows, number], se[rows, number] = effects_per_sd(view.parts[0], _design(view))
            measured[rows, number] = True
    names = [view.names[0] for view in views]
    events = np.array([view.outcome.events for view in views])
    table = gene_table(genes, names, coef, se, np.sqrt(events) if weighting == "events" else None)
    table["note"] = _gene_notes(names, measured, np.isfinite(coef))
    table = table.iloc[np.argsort(-table["z"].abs().to_numpy(), kind="stable")].reset_index(drop=True)
    for note in left_out:
        warnings.warn(note, DataWarning, stacklevel=2)
    table.attrs = {"notes": [*study.all_notes(), *duplicates.notes, *left_out], "inputs": list(study.inputs)}
    return table


def _all_genes(study: Study) -> pd.Index:
    """A cohort that shares no gene with any other has another kind of id, which ``shared_genes`` explains."""
    for cohort in study:
        if len(study) > 1 and not any(cohort.genes.isin(other.genes).any() for other in study if other is not cohort):
            study.shared_genes()
    return reduce(lambda a, b: a.union(b), (cohort.genes for cohort in study))


def _usable_patients(study: Study, duplicates: Duplicates, keep_duplicates: bool) -> tuple[list[View], list[str]]:
    """A view of each cohort that can be fitted, and notes on everyone else. Cohorts take their turn by name."""
    notes: list[str] = []
    views, counted = {}, np.empty(0, np.int64)
    for name in sorted(study.names):
        view = study.view(study.everyone([name]))
        try:
            view = _with_covariates(view, notes)
            persons = duplicates.persons[name]
            repeats = _repeats(view, persons, counted, duplicates) & (not keep_duplicates)
            view = _without(view, repeats, "of a patient who is counted already", notes)
            if not view.outcome.events:
                raise NotEstimable("it has no event")
        except NotEstimable as reason:
            notes.append(f"{name} left out: {reason}.")
        else:
            views[name], counted = view, np.append(counted, persons[view.parts[0].rows])
    if not views:
        raise InputError(f"No cohort can be analysed. {' '.join(notes)}")
    return [views[name] for name in study.names if name in views], notes


def _with_covariates(view: View, notes: list[str]) -> View:
    missing = view.covariates.isna()
    if len(absent := missing.columns[missing.all()]):
        raise NotEstimable(f"it does not record {some(absent)}")
    return _without(view, missing.any(axis=1).to_numpy(), f"without {some(missing.columns[missing.any()])}", notes)


def _repeats(view: View, persons: Ints, counted: Ints, duplicates: Duplicates) -> Bools:
    """Within a cohort, two records that only a profile links both stay: nothing tells which of them is right."""
    [part] = view.parts
    named = {
        sample
        for pair in duplicates.pairs
        for cohort, sample in ((pair.cohort, pair.sample), (pair.other_cohort, pair.other_sample))
        if cohort == part.name and pair.evidence != BY_PROFILE
    }
    own, by_name = persons[part.rows], part.samples.isin(named)
    repeats = np.isin(own, counted)
    repeats[by_name] |= pd.Index(own[by_name]).duplicated()
    return repeats


def _without(view: View, dropped: Bools, why: str, notes: list[str]) -> View:
    if dropped.all():
        raise NotEstimable(f"it has only samples {why}")
    if dropped.any():
        samples = view.samples[dropped]
        notes.append(f"{view.names[0]}: {count(len(samples), 'sample')} {why} left out: {some(samples)}.")
    return view.subset(~dropped)


def _design(view: View) -> Floats | None:
    table = view.covariates
    return Covariates(table).encode(table).to_numpy() if len(table.columns) else None


def _gene_notes(names: Sequence[str], measured: Bools, estimated: Bools) -> list[str]:
    cohorts, notes = np.array(names, dtype=object), [""] * len(measured)
    for gene in np.flatnonzero(~estimated.all(axis=1) | (len(names) == 1)):
        reasons = {"not measured in": ~measured[gene], "no finite estimate in": measured[gene] & ~estimated[gene]}
        said = [f"{reason} {', '.join(cohorts[where])}" for reason, where in reasons.items() if where.any()]
        notes[gene] = "; ".join(said + ["heterogeneity needs two cohorts"] * int(estimated[gene].sum() == 1))
    return notes
