"""What was read, dropped and suspected, before any model is fitted."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from jointomics.analyses.check import ACCOUNT
from jointomics.analyses.check.genes import gene_tables
from jointomics.corrections.batches import with_levelled_genes_as_measured
from jointomics.corrections.catalogue import QUICK, WITHOUT_TEST_SIDE, Methods, corrections_of
from jointomics.corrections.evidence import Evidence, LogValues, explained_shares
from jointomics.corrections.groupings import batch_grouping, coded_unalike
from jointomics.corrections.merged import Merged
from jointomics.corrections.none import NONE
from jointomics.corrections.whole_study import protected_columns, telling_view
from jointomics.described import as_list
from jointomics.engine.plan import StudySource, as_study
from jointomics.engine.result import Result
from jointomics.errors import InputError, NotEstimable
from jointomics.parallel.threads import thread_budget, workers
from jointomics.preprocess.clinical_columns import with_columns
from jointomics.preprocess.duplicates import Pair, identify_patients
from jointomics.study.cohort import CohortData
from jointomics.study.outcome import Outcome
from jointomics.study.study import StudyData
from jointomics.study.view import View
from jointomics.survival.curves import kaplan_meier


class Check(Result):
    """The result of ``check``. Its ``notes`` name everything that was dropped, changed or suspected."""

    def __repr__(self) -> str:
        notes = "\n".join(["Notes", *self.notes]) if self.notes else "Nothing was dropped."
        return f"{super().__repr__()}\n\n{notes}"


def check(
    study: StudySource,
    *,
    evidence: bool = False,
    methods: Methods | None = None,
    protect: str | Sequence[str] | None = None,
    endpoint: str | None = None,
    jobs: int | None = None,
) -> Check:
    """Describe a study as the analyses will see it. Outcomes are used where there are any.

    Parameters
    ----------
    study
        A study, or the path of one.
    evidence
        Also run every correction that suits the study, and measure what each does to the batch and to each clinical
        column. ``methods`` and ``protect`` imply this.
    methods
        The corrections to judge: names, scikit-learn transformers, or a mapping that names them.
    protect
        Clinical columns whose effects are kept by the methods that can, as in ``merge``.
    endpoint
        One of the study file's ``endpoints``.
    jobs
        Threads; all cores by default.

    Returns
    -------
    Check
        With ``notes``, and the DataFrames ``cohorts``, ``gene_overlap``, ``split_genes``, ``cohort_variance`` and
        ``duplicates``. Two cohorts or more add ``confounding`` and ``batch_table``, and their evidence adds
        ``evidence``, ``components`` and ``sample_groups``.

    Examples
    --------
    >>> import jointomics as jo
    >>> study = jo.simulate(cohorts=3, samples=40, genes=100, batch_shift=1)
    >>> found = jo.check(study, methods="limma")
    >>> found.evidence.query("column == 'cohort'").set_index("method")["share"].round(1).to_dict()
    {'none': 0.4, 'limma': 0.0}
    """
    corrections = corrections_of(methods, WITHOUT_TEST_SIDE)
    with thread_budget(workers(jobs)):
        study = as_study(study, endpoint, outcomes=None)
        protected = with_columns(study, as_list(protect)).covariates
        if (corrections or protected) and len(study) == 1:
            raise InputError("Corrections need two batches or more. Name the batch column with the key split_by.")
        if protected:
            protected_columns(study, protected)  # refuses missing values before the work
        if not corrections and (evidence or protected) and len(study) > 1:
            has_counts = all(cohort.counts is not None for cohort in study)
            corrections = [method for method in WITHOUT_TEST_SIDE.values() if has_counts or not method.needs_counts]
        duplicates = identify_patients(study)
        tables = {
            "cohorts": study.table().join(pd.DataFrame(map(_description, study))),
            **gene_tables(study),
            "cohort_variance": pd.DataFrame(columns=["method", "share", "note"]),
            "duplicates": pd.DataFrame(duplicates.pairs, columns=Pair._fields),
        }
        names = [method.name for method in corrections]
        settings: dict[str, object] = {"endpoint": endpoint, "methods": names, "protect": protected}
        if len(study) > 1:
            view = telling_view(study)
            judge = Evidence(study, view, protected)
            tables["cohort_variance"] = _cohort_variance(study, view)
            tables |= judge.tables(corrections, {}) if corrections else judge.confounding
            settings["genes"] = len(view.genes)
    notes = [*study.all_notes(), *duplicates.notes, *coded_unalike(study).values()]
    return Check(ACCOUNT, study, tables, settings, notes, inputs=study.inputs, corrections=corrections)


def _description(cohort: CohortData) -> dict[str, object]:
    median, note = np.nan, "no outcome"
    if cohort.outcome is not None:
        median = _median_follow_up(cohort.outcome)
        note = "too few are censored for a median follow-up" if np.isnan(median) else ""
    reading = cohort.reading
    return {"median_follow_up": median, "scale": reading.scale, "missing_values": reading.missing_values, "note": note}


def _median_follow_up(outcome: Outcome) -> float:
    """By the reverse Kaplan-Meier curve. As in R, it is the middle of a stretch at exactly one half."""
    curve = kaplan_meier(Outcome(outcome.time, ~outcome.event))
    at_or_below_half = curve.times[curve.survival < 0.5 + 1e-9]
    below_half = curve.times[curve.survival < 0.5 - 1e-9]
    if not len(at_or_below_half):
        return np.nan
    if not len(below_half):
        return float(at_or_below_half[0])
    return float((at_or_below_half[0] + below_half[0]) / 2)


def _cohort_variance(study: StudyData, view: View) -> pd.DataFrame:
    """In the matrix that ``merge`` would write by each quick method.

    No corrected matrix is stored for this, so it costs little on any study.
    """
    batch, rows = batch_grouping(study), []
    for method in dict.fromkeys([NONE, *QUICK]):
        try:
            corrected, _ = with_levelled_genes_as_measured(Merged(method, view).train)
            [(share, _)] = explained_shares(LogValues(corrected.block, corrected.genes), [batch])
            rows.append((method.name, share, ""))
        except NotEstimable as reason:
            rows.append((method.name, np.nan, str(reason)))
    return pd.DataFrame(rows, columns=["method", "share", "note"])
