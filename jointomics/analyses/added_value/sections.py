"""The sections of the report of ``added-value``."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import pandas as pd

from jointomics.analyses.added_value import plots
from jointomics.analyses.added_value.subsamples import SHARE
from jointomics.analyses.added_value.text import MOST_RUNS, RUN, measure_table, runs
from jointomics.engine.result import Result
from jointomics.engine.splits import CV
from jointomics.report.accounts import Panel, Section

MOST_CALIBRATION_PANELS = 15
MOST_ROWS = 60


def sections(result: Result) -> Iterator[Section]:
    levels = result.settings["levels"]
    yield Section("Clinical levels", tables=[pd.DataFrame({"level": list(levels), "formula": list(levels.values())})])
    for name, rows in runs(result)[:MOST_RUNS]:
        if rows["c_gain"].notna().any():
            yield _by_level(result, name, rows)
    by_cohort = result.added_value[result.added_value["design"] != CV]
    if by_cohort["test"].nunique() > 1:
        yield Section("Uno's C in each test set", _cut(by_cohort), tables=[measure_table(by_cohort[:MOST_ROWS], "c")])
    if "added_value_calibration" in result.tables:
        yield _calibration(result)
    noted = result.added_value.query("note != ''").groupby(["level", "test", "note"], sort=False).size()
    if len(noted):
        yield Section("Notes on single fits", _cut(noted), tables=[noted[:MOST_ROWS].reset_index(name="fits")])


def _cut(rows: Any) -> list[str]:
    return [f"These are the first {MOST_ROWS} rows; added_value.tsv has all."] if len(rows) > MOST_ROWS else []


def _by_level(result: Result, name: str, rows: pd.DataFrame) -> Section:
    text = "Markers are the models fitted on all training patients"
    text += f", averaged over {rows['splits'].max()} splits." if rows["splits"].max() > 1 else "."
    if result.settings["bootstrap"]:
        text += " The line through a gain is its 95% interval over test patients."
    if subsamples := result.settings["subsamples"]:
        text += f" Boxes show {subsamples} refits on {SHARE:.0%} of the training patients."
    panels = [
        Panel(partial(plot, result, measure, **rows[RUN].iloc[0]), f"{plots.NAMES[measure]}: {what}", height=2.7)
        for measure in ("ibs", "c")
        for plot, what in (
            (plots.added_value, "both models at each level"),
            (plots.added_value_gain, "the gain at each level"),
        )
    ]
    return Section(f"Level by level: {name}", [text], panels)


def _calibration(result: Result) -> Section:
    table = result.added_value_calibration
    run = table[RUN].iloc[0]
    shown = table[(table[RUN] == run).all(axis=1)][["cohort", "level"]].drop_duplicates()
    text = (
        "Test patients are grouped by their predicted risk of an event, and each group's Kaplan-Meier risk is shown "
        "with its 95% interval. A well calibrated model lies on the diagonal."
    )
    if table["observed"].isna().any():
        text += " A group in which nobody is followed to the horizon is left out."
    if len(table.drop_duplicates([*RUN, "level", "cohort", "train", "test"])) > min(
        len(shown), MOST_CALIBRATION_PANELS
    ):
        text += f" These are the first fits of {', '.join(run)}; added_value_calibration.tsv has all."
    panels = [
        Panel(
            partial(plots.calibration, result, cohort=cohort, level=level, **run),
            f"Calibration of level {level} in {cohort}",
            2.25,
            2.35,
        )
        for cohort, level in shown.to_numpy()[:MOST_CALIBRATION_PANELS]
    ]
    return Section("Calibration", [text], panels)
