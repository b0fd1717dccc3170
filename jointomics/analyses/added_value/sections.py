"""The sections of the report of ``added-value``."""

from collections.abc import Callable, Iterator, Sized
from functools import partial

import pandas as pd

from jointomics.analyses.added_value import plots
from jointomics.analyses.added_value.subsamples import SHARE
from jointomics.analyses.added_value.text import MOST_RUNS, RUN, measure_table, runs
from jointomics.engine.result import Result
from jointomics.engine.splits import CV
from jointomics.report.accounts import Margins, Panel, Section

MOST_CALIBRATION_PANELS = 15
MOST_ROWS = 60


def sections(result: Result) -> Iterator[Section]:
    levels = result.settings["levels"]
    yield Section("Clinical levels", tables=[pd.DataFrame({"level": list(levels), "formula": list(levels.values())})])
    for name, rows in runs(result)[:MOST_RUNS]:
        if rows["c_gain"].notna().any():
            yield _by_level(result, name, rows)
            if "added_value_training" in result.tables:
                yield _on_training_patients(result, name, rows)
    by_cohort = result.added_value[result.added_value["design"] != CV]
    if by_cohort["test"].nunique() > 1:
        yield Section("Uno's C in each test set", _cut(by_cohort), tables=[measure_table(by_cohort[:MOST_ROWS], "c")])
    if "added_value_calibration" in result.tables:
        yield from _absolute_risks(result)
    noted = result.added_value.query("note != ''").groupby(["level", "test", "note"], sort=False).size()
    if len(noted):
        yield Section("Notes on single fits", _cut(noted), tables=[noted[:MOST_ROWS].reset_index(name="fits")])


def _cut(rows: Sized) -> list[str]:
    return [f"These are the first {MOST_ROWS} rows; added_value.tsv has all."] if len(rows) > MOST_ROWS else []


def _by_level(result: Result, name: str, rows: pd.DataFrame) -> Section:
    text = "Markers are the models fitted on all training patients"
    if rows["splits"].max() > 1:
        text += f", averaged over {rows['splits'].max()} splits"
    text += "."
    if result.settings["bootstrap"]:
        text += " The line through a gain is its 95% interval over test patients."
    if result.settings["subsamples"]:
        text += f" Boxes show {result.settings['subsamples']} refits on {SHARE:.0%} of the training patients."
    panels = [
        Panel(partial(plot, result, measure, **rows[RUN].iloc[0]), f"{plots.NAMES[measure]}: {what}", height=2.7)
        for measure in ("ibs", "c")
        for plot, what in (
            (plots.added_value, "both models at each level"),
            (plots.added_value_gain, "the gain at each level"),
        )
    ]
    return Section(f"Level by level: {name}", [text], panels)


def _on_training_patients(result: Result, name: str, rows: pd.DataFrame) -> Section:
    text = (
        "Open markers judge each model on the patients that it was fitted to. They are optimistic, and no evidence "
        "that genes help. The gap to the filled markers shows how much of the fit did not carry over to new patients."
    )
    plot = partial(plots.added_value_training, result, **rows[RUN].iloc[0])
    panels = [
        Panel(partial(plot, measure), f"{plots.NAMES[measure]}: training patients beside held-out ones", height=2.9)
        for measure in ("ibs", "c")
    ]
    return Section(f"On the training patients (optimistic): {name}", [text], panels)


def _absolute_risks(result: Result) -> Iterator[Section]:
    table = result.added_value_calibration
    run = table[RUN].iloc[0]
    shown = table[(table[RUN] == run).all(axis=1)][["cohort", "level"]].drop_duplicates()[:MOST_CALIBRATION_PANELS]
    text = (
        "Test patients are grouped by their predicted risk of an event, and each group's observed risk is shown "
        "with its 95% interval. A well calibrated model lies on the diagonal."
    )
    if table["observed"].isna().any():
        text += " A group in which nobody is followed to the horizon is left out."
    if len(table.drop_duplicates([*RUN, "level", "cohort", "train", "test"])) > len(shown):
        text += f" These are the first fits of {', '.join(run)}; added_value_calibration.tsv has all."

    def panels(plot: Callable[..., object], what: str, fits: pd.DataFrame) -> list[Panel]:
        return [
            Panel(
                partial(plot, result, cohort=cohort, level=level, **run),
                f"{what} of level {level} in {cohort}",
                width=3.0,
                height=2.8,
                margins=Margins(),
            )
            for cohort, level in fits.to_numpy()
        ]

    tables = []
    if "ipa_gain" in result.added_value_summary:
        summary = result.added_value_summary[:MOST_ROWS]
        ratios = {"O/E clinical": summary["oe_ratio_clinical"], "O/E combined": summary["oe_ratio_combined"]}
        ipa = measure_table(summary, "ipa").rename(columns={"clinical": "IPA clinical", "combined": "IPA combined"})
        tables.append(ipa.assign(**ratios))
        text += " An IPA above 0 beats giving everyone the cohort's risk, and O/E is observed over expected risk."
    yield Section("Calibration", [text], panels(plots.calibration, "Calibration", shown), tables)
    if "added_value_decision_curve" in result.tables:
        text = (
            "The net benefit of treating those whose predicted risk reaches a threshold, at each cohort's last level. "
            "A model is useful where it lies above both 0 and treating all."
        )
        last_levels = shown.drop_duplicates("cohort", keep="last")
        yield Section("Decision curves", [text], panels(plots.decision_curve, "Decision curve", last_levels))
