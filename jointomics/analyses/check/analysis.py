"""What was read, dropped and suspected, before any model is fitted."""

from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

from jointomics.arrays import Floats
from jointomics.corrections.catalogue import WITHOUT_TEST_SIDE
from jointomics.corrections.merged import Merged
from jointomics.corrections.scaled import BLOCK_VALUES, Scaled
from jointomics.engine.plan import StudySource, as_study
from jointomics.errors import NotEstimable, count, some
from jointomics.io.atomic import PathLike, check_file, replacing_files
from jointomics.io.files import user_path
from jointomics.io.result_tables import write_table
from jointomics.parallel.threads import in_blocks, thread_budget, workers
from jointomics.preprocess.duplicates import Pair, identify_patients
from jointomics.preprocess.profile_matches import FEWEST_GENES, FEWEST_SAMPLES, can_be_matched
from jointomics.report.formatting import plain_table
from jointomics.study.cohort import Cohort
from jointomics.study.outcome import Outcome
from jointomics.study.study import Study
from jointomics.study.view import View
from jointomics.survival.curves import kaplan_meier

ROWS_SHOWN = 30


@dataclass(frozen=True, eq=False, repr=False)
class Check:
    """The tables of ``check``, and ``notes`` on everything that was dropped, changed or suspected."""

    study: Study
    cohorts: pd.DataFrame
    gene_overlap: pd.DataFrame
    cohort_variance: pd.DataFrame
    duplicates: pd.DataFrame
    notes: list[str]

    def save(self, folder: PathLike) -> Path:
        """Write each table as NAME.tsv. Either all are written or none."""
        target = user_path(folder)
        with replacing_files(target) as scratch:
            for name in ("cohorts", "gene_overlap", "cohort_variance", "duplicates"):
                write_table(getattr(self, name), scratch / check_file(target / f"{name}.tsv", self.study.inputs).name)
        return target

    def __repr__(self) -> str:
        unit = f" (follow-up in {self.study.time_unit})" if self.study.time_unit else ""
        sections = [_section(f"Cohorts{unit}", self.cohorts, len(self.cohorts))]
        if len(self.study) > 1:
            shared = count(len(self.study.shared_genes()), "gene")
            sections.append(_section(f"Gene overlap: {shared} in all cohorts", self.gene_overlap))
            sections.append(_section("Share of variance due to cohort", self.cohort_variance))
        sections.append(_section("Duplicate patients", self.duplicates))
        return "\n\n".join([*sections, "\n".join(["Notes", *self.notes]) if self.notes else "Nothing was dropped."])


def _section(title: str, table: pd.DataFrame, rows: int = ROWS_SHOWN) -> str:
    if table.empty:
        return f"{title}: none found"
    shown = table.drop(columns="note") if "note" in table and not table["note"].any() else table
    more = f"\nand {count(len(table) - rows, 'more row')}" if len(table) > rows else ""
    return f"{title}\n{plain_table(shown.head(rows))}{more}"


def check(study: StudySource, *, endpoint: str | None = None, jobs: int | None = None) -> Check:
    """Describe a study, or the one at a path, as the analyses will see it. Outcomes are used where there are any.

    Returns
    -------
    Check
        With the DataFrames ``cohorts``, ``gene_overlap``, ``cohort_variance`` and ``duplicates``, and ``notes``.
    """
    with thread_budget(workers(jobs)):
        study = as_study(study, endpoint, outcomes=None)
        variance, duplicates = _cohort_variance(study.view()), identify_patients(study)
    cohorts = study.table().join(pd.DataFrame(map(_description, study)))
    overlap = pd.DataFrame(
        [(a.name, b.name, int(a.genes.isin(b.genes).sum())) for a, b in combinations(study, 2)],
        columns=["cohort", "other_cohort", "genes"],
    )
    notes = [*study.all_notes(), *duplicates.notes]
    if small := [cohort.name for cohort in study if not can_be_matched(cohort)]:
        notes.append(
            f"Duplicates were not sought by profile in {some(small)}: that needs {FEWEST_GENES} genes and "
            f"{FEWEST_SAMPLES} samples."
        )
    return Check(study, cohorts, overlap, variance, pd.DataFrame(duplicates.pairs, columns=Pair._fields), notes)


def _description(cohort: Cohort) -> dict[str, object]:
    median, note = np.nan, "no outcome"
    if cohort.outcome is not None:
        median = _median_follow_up(cohort.outcome)
        note = "too few are censored for a median follow-up" if np.isnan(median) else ""
    reading = cohort.reading
    return {"median_follow_up": median, "scale": reading.scale, "missing_values": reading.missing_values, "note": note}


def _median_follow_up(outcome: Outcome) -> float:
    """By the reverse Kaplan-Meier curve. As in R, it is the middle of a stretch at exactly one half."""
    curve = kaplan_meier(Outcome(outcome.time, ~outcome.event))
    reached, passed = (curve.times[curve.survival < 0.5 + slack][:1] for slack in (1e-9, -1e-9))
    return float(np.mean([*reached, *passed])) if len(reached) else np.nan


def _cohort_variance(view: View) -> pd.DataFrame:
    rows = []
    for method in dict.fromkeys(["none", *WITHOUT_TEST_SIDE]) if len(view.parts) > 1 else ():
        try:
            scaled = Merged(WITHOUT_TEST_SIDE[method], view).train
            rows.append((method, _share_between_cohorts(scaled), ""))
        except NotEstimable as reason:
            rows.append((method, np.nan, str(reason)))
    return pd.DataFrame(rows, columns=["method", "share", "note"])


def _share_between_cohorts(scaled: Scaled) -> float:
    """The sum of squares between cohorts over the total, each added up over genes."""
    sizes = np.array([len(part) for part in scaled.parts])

    def squares(genes: slice) -> Floats:
        values = scaled.block(genes)
        values -= values.mean(axis=1, keepdims=True)
        sums = np.add.reduceat(values, sizes.cumsum() - sizes, axis=1)
        return np.array([(sums**2 / sizes).sum(), np.vdot(values, values)])

    between, total = np.sum(in_blocks(squares, scaled.genes, 1 + BLOCK_VALUES // (8 * scaled.patients)), axis=0)
    if not total > 0:
        raise NotEstimable("no gene varies")
    return float(between / total)
