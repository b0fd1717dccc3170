"""Which genes are prognostic across cohorts, and how consistently?"""

import os
import warnings
from collections.abc import Sequence

import numpy as np
import pandas as pd

from jointomics.analyses.meta import ACCOUNT
from jointomics.analyses.meta.agreement import cohort_table
from jointomics.analyses.meta.gene_sets import StudySets
from jointomics.arrays import Bools, Floats
from jointomics.clinical.covariates import CovariateCoding
from jointomics.described import as_list
from jointomics.engine.plan import StudySource, as_study, known_names
from jointomics.engine.result import Result
from jointomics.errors import DataWarning, InputError, NotEstimable, count, some, whole_number
from jointomics.genes.set_scores import FEWEST_GENES
from jointomics.io.atomic import PathLike, check_page
from jointomics.io.files import checksum, user_path
from jointomics.io.gene_sets import GeneSets
from jointomics.meta_analysis.cohort_effects import effects_per_sd
from jointomics.meta_analysis.gene_table import gene_table
from jointomics.parallel.threads import thread_budget, workers
from jointomics.preprocess.clinical_columns import with_columns
from jointomics.preprocess.duplicates import each_person_once
from jointomics.study.study import StudyData
from jointomics.study.view import Part, View


def meta(
    study: StudySource,
    *,
    weights: str = "equal",
    adjust: str | Sequence[str] | None = None,
    min_cohorts: int = 1,
    gene_sets: GeneSets | None = None,
    report: PathLike | None = None,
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
    min_cohorts
        Leave out genes with an estimate in fewer cohorts. FDRs run over the genes that stay.
    gene_sets
        A GMT file, or the genes of each set by its name. Each row is then a set, scored as by ``score_gene_sets``.
    report
        Also write a report to this HTML file.
    endpoint
        One of the study file's ``endpoints``.
    keep_duplicates
        Count every sample of a patient who was measured several times.
    jobs
        Threads; all cores by default.

    Returns
    -------
    DataFrame
        One row a gene, by falling ``|z|``. Above 0, z means that expression raises risk, and hazard ratios are per
        SD. ``z``, ``p``, ``fdr`` and ``hr_fixed`` speak of these cohorts, and ``hr_random`` of cohorts in general.
        Then come heterogeneity, the weakest result with a cohort left out (``loo_``), ``z_COHORT``, ``hr_COHORT``,
        ``se_COHORT`` and ``note``. ``attrs["finding"]`` has the answer in sentences, and ``attrs["notes"]`` what
        was left out, here or on reading. ``plots.gene_forest`` and others draw from this table.

    Examples
    --------
    >>> import jointomics as jo
    >>> table = jo.meta(jo.example())
    >>> len(table), bool(table["fdr"].iloc[0] < 0.05)
    (7106, True)
    """
    [weighting] = known_names("weights", [weights], ["equal", "events"])
    min_cohorts = whole_number("min_cohorts", min_cohorts, 1)
    with thread_budget(workers(jobs)):
        study = with_columns(as_study(study, endpoint), as_list(adjust))
        for cohort in study:
            cohort.require_outcome()
        inputs = dict(study.inputs)
        if isinstance(gene_sets, str | os.PathLike):
            inputs[str(user_path(gene_sets))] = checksum(user_path(gene_sets))
        if report is not None:
            check_page(report, inputs)
        sets = None if gene_sets is None else StudySets(gene_sets, study)
        rows = _all_genes(study) if sets is None else sets.names
        study, duplicates = each_person_once(study, keep_duplicates=keep_duplicates, all_training=True)
        left_out: list[str] = []
        parts, designs = _usable_cohorts(study, sets, left_out)
        table = _combined(rows, parts, designs, weighting, min_cohorts, sets, left_out)
        tables = {"genes": table, "cohorts": cohort_table(table, parts, designs)}
    for note in left_out:
        warnings.warn(note, DataWarning, stacklevel=2)
    notes = [*study.all_notes(), *duplicates.notes, *left_out]
    settings = {"weights": weighting, "adjust": study.covariates, "min_cohorts": min_cohorts, "sets": sets is not None}
    result = Result(ACCOUNT, study, tables, settings, notes, inputs=inputs)
    if report is not None:
        result.report(report)
    table.attrs = {"finding": result.finding, "notes": notes, "inputs": list(inputs)}
    return table


def _all_genes(study: StudyData) -> pd.Index:
    """Those of any cohort. A cohort that shares no gene with any other has another kind of id, and is refused."""
    genes = study.all_genes()
    places = [genes.get_indexer(cohort.genes) for cohort in study]
    cohorts_with_gene = np.bincount(np.concatenate(places))
    one_shares_nothing = any(cohorts_with_gene[of_cohort].max() == 1 for of_cohort in places)
    if len(study) > 1 and one_shares_nothing:
        study.shared_genes()  # raises an error that says what each cohort's ids look like
    return genes


def _usable_cohorts(
    study: StudyData, sets: StudySets | None, notes: list[str]
) -> tuple[list[Part], list[Floats | None]]:
    """Each cohort that can be fitted, and its encoded covariates. Everyone else goes into ``notes``."""
    parts, designs = [], []
    for name in study.names:
        try:
            view = _with_covariates(study.view(study.everyone([name])), notes)
            if not view.outcome.events:
                raise NotEstimable("it has no event")
            part = view.parts[0] if sets is None else sets.scored(view.parts[0])
            if not len(part.gene_rows):
                raise NotEstimable(f"it has {FEWEST_GENES} genes of no set")
        except NotEstimable as reason:
            notes.append(f"{name} left out: {reason}.")
            continue
        parts.append(part)
        designs.append(_design(view))
    if not parts:
        raise InputError(f"No cohort can be analysed. {' '.join(notes)}")
    return parts, designs


def _with_covariates(view: View, notes: list[str]) -> View:
    missing = view.covariates.isna()
    absent = missing.columns[missing.all()]
    if len(absent):
        raise NotEstimable(f"it does not record {some(absent)}")
    dropped, why = missing.any(axis=1).to_numpy(), f"without {some(missing.columns[missing.any()])}"
    if dropped.all():
        raise NotEstimable(f"it has only samples {why}")
    if dropped.any():
        samples = view.samples[dropped]
        notes.append(f"{view.names[0]}: {count(len(samples), 'sample')} {why} left out: {some(samples)}.")
    return view.subset(~dropped)


def _design(view: View) -> Floats | None:
    table = view.covariates
    return CovariateCoding.learn(table).encode(table).to_numpy() if len(table.columns) else None


def _combined(
    rows: pd.Index,
    parts: Sequence[Part],
    designs: Sequence[Floats | None],
    weighting: str,
    min_cohorts: int,
    sets: StudySets | None,
    notes: list[str],
) -> pd.DataFrame:
    if min_cohorts > len(parts):
        raise InputError(f"min_cohorts is {min_cohorts}, but only {count(len(parts), 'cohort')} can be analysed.")
    coef, se = np.full((2, len(rows), len(parts)), np.nan)
    measured = np.zeros(coef.shape, bool)
    for number, (part, design) in enumerate(zip(parts, designs, strict=True)):
        places = rows.get_indexer(part.matrix.genes[part.gene_rows])
        coef[places, number], se[places, number] = effects_per_sd(part, design)
        measured[places, number] = True
    noun = "gene" if sets is None else "gene set"
    kept = np.isfinite(coef).sum(axis=1) >= min_cohorts
    if min_cohorts > 1 and not kept.all():
        if not kept.any():
            raise InputError(f"No {noun} has an estimate in {min_cohorts} cohorts. Lower min_cohorts.")
        notes.append(
            f"{count(int((~kept).sum()), noun)} with an estimate in fewer than {min_cohorts} cohorts left out."
        )
        rows, coef, se, measured = rows[kept], coef[kept], se[kept], measured[kept]

    names = [part.name for part in parts]
    events = np.array([part.outcome.events for part in parts if part.outcome is not None])
    table = gene_table(rows, names, coef, se, np.sqrt(events) if weighting == "events" else None)
    lacking = "not measured in"
    if sets is not None:
        table, lacking = table.join(sets.sizes, on="gene"), f"fewer than {FEWEST_GENES} genes in"
    table["note"] = _row_notes(names, measured, np.isfinite(coef), lacking)
    return table.iloc[np.argsort(-table["z"].abs().to_numpy(), kind="stable")].reset_index(drop=True)


def _row_notes(names: Sequence[str], measured: Bools, estimated: Bools, lacking: str) -> list[str]:
    """Many genes have the same gaps, so each pattern of gaps is put into words once."""
    cohorts = np.array(names, dtype=object)
    pattern_of_row, _ = pd.factorize(np.array([row.tobytes() for row in np.hstack([measured, estimated])], object))
    notes = []
    for row in np.unique(pattern_of_row, return_index=True)[1]:
        reasons = {lacking: ~measured[row], "no finite estimate in": measured[row] & ~estimated[row]}
        said = [f"{reason} {', '.join(cohorts[where])}" for reason, where in reasons.items() if where.any()]
        if estimated[row].sum() == 1:
            said.append("heterogeneity needs two cohorts")
        notes.append("; ".join(said))
    return [notes[pattern] for pattern in pattern_of_row]
