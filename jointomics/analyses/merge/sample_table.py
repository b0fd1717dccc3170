"""The clinical columns that travel with a merged matrix."""

from dataclasses import replace

import pandas as pd

from jointomics.corrections.whole_study import clinical_table
from jointomics.preprocess.chart import Chart
from jointomics.preprocess.problems import Problems
from jointomics.preprocess.time_units import agree_on_unit
from jointomics.study.cohort import CohortData
from jointomics.study.outcome import Outcome
from jointomics.study.study import StudyData

FOLLOW_UP = ("time", "event", "competing")


def sample_table(study: StudyData) -> tuple[pd.DataFrame, list[str]]:
    """The follow-up as analyses see it, and then the other clinical columns; and notes.

    The files' own cells would not do for the follow-up: one cohort has days and "dead", the next months and 1.
    """
    table = clinical_table(study)
    notes = [cohort.reading.follow_up_problem for cohort in study if cohort.reading.follow_up_problem]
    notes = list(dict.fromkeys(notes))  # the parts of a split cohort share theirs
    charts = [chart for chart in map(_with_follow_up, study) if chart is not None]
    if not charts:
        return table, notes

    problems = Problems()
    unit = agree_on_unit(charts, study.time_unit, study.max_follow_up, problems)
    if problems:
        notes.append(f"The clinical columns are without time and event. {problems.messages[0]}")
        return table.drop(columns=["time", "event"], errors="ignore"), notes
    by_cohort = {chart.name: _columns(chart, study.max_follow_up) for chart in charts}
    follow_up = pd.concat(by_cohort, names=table.index.names).reindex(table.index)

    for name in table.columns.intersection(FOLLOW_UP):
        # Where a cohort's follow-up came from other columns, one of this name holds something else.
        sources = [cohort.name for cohort in study if _is_source(name, cohort)]
        other = table.pop(name).mask(table.index.isin(sources, level="cohort"))
        if other.notna().any():
            table[f"clinical_{name}"] = other
    limit = "" if study.max_follow_up is None else f", censored at {study.max_follow_up:g}"
    notes.append(f"Among the clinical columns, time is in {unit or 'the unit of the files'}{limit}.")
    return pd.concat([follow_up, table], axis=1), notes


def _is_source(column: str, cohort: CohortData) -> bool:
    """Whether the cohort's follow-up was read from its column of this name."""
    if cohort.outcome is None or column not in cohort.outcome_columns:
        return False
    if column == "time" and cohort.reading.time_columns:
        return "time" in map(str.lower, cohort.reading.time_columns)
    return True


def _with_follow_up(cohort: CohortData) -> Chart | None:
    """The chart of those samples that have a time and an event."""
    if cohort.outcome is not None:
        return Chart.of(cohort)
    if cohort.reading.follow_up is None:
        return None
    samples, outcome = cohort.reading.follow_up
    rows = samples.get_indexer(cohort.samples)
    return replace(Chart.of(cohort), clinical=cohort.clinical[rows >= 0], outcome=outcome[rows[rows >= 0]])


def _columns(chart: Chart, max_follow_up: float | None) -> pd.DataFrame:
    assert chart.outcome is not None
    outcome: Outcome = chart.outcome if max_follow_up is None else chart.outcome.censored_at(max_follow_up)
    return pd.DataFrame(outcome.columns(), chart.clinical.index)
