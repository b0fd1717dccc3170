"""The words and short tables of ``added-value``."""

from typing import Any

import pandas as pd

import jointomics
from jointomics.analyses.added_value.subsamples import SHARE
from jointomics.engine.result import Result
from jointomics.engine.splits import CV
from jointomics.report.formatting import duration, interval, intervals, listing, number

TITLE = "What do genes add to the clinical model?"
RUN = ["design", "method", "learner"]
"""The columns that tell apart runs through the levels."""
MOST_RUNS = 6


def runs(result: Result) -> list[tuple[str, pd.DataFrame]]:
    """The summary's rows for each run, with a name made of what differs between runs."""
    summary = result.added_value_summary
    named = [column for column in RUN if column == "learner" or summary[column].nunique() > 1]
    return [(", ".join(rows[named].iloc[0]), rows) for _, rows in summary.groupby(RUN, sort=False)]


def up_to(result: Result) -> str:
    horizons, unit = result.added_value["horizon"], result.study.time_unit
    first, last = duration(horizons.min(), unit), duration(horizons.max(), unit)
    return f"up to {last}" if first == last else f"up to each test set's horizon ({first} to {last})"


def finding(result: Result) -> list[str]:
    sentences = [
        f"{name[0].upper()}{name[1:]}: " + " ".join(_verdict(row) for row in _first_and_last(rows))
        for name, rows in runs(result)[:MOST_RUNS]
    ]
    if set(result.settings["levels"].values()) == {"1"}:
        sentences.append("No clinical model was given, so this says nothing about what genes add to one.")
    if unrecorded := result.settings["unrecorded"]:
        gaps = "; ".join(f"{cohort} does not record {listing(columns)}" for cohort, columns in unrecorded.items())
        sentences.append(f"{gaps}. That weakens the clinical model, and so flatters the genes.")
    if result.settings["pooled"]:
        sentences.append("Test cohorts were pooled, so differences between them count as prognosis.")
    if "combat-joint" in result.settings["methods"]:
        sentences.append("With combat-joint, the test patients' expression shaped the model.")
    return [*sentences, f"Both measures run {up_to(result)}. The 95% intervals take the fitted models as given."]


def _first_and_last(rows: pd.DataFrame) -> list[Any]:
    return [rows.iloc[place] for place in sorted({0, len(rows) - 1})]


def _verdict(row: Any) -> str:
    level = f"level {row['level']}"
    if pd.isna(row["c_gain"]):
        return f"Nothing could be estimated at {level}; the notes say why."
    if not row["genes"]:
        return f"At {level} no gene was chosen, so Uno's C stays at {number(row['c_clinical'])}."
    low, high = row["c_gain_low"], row["c_gain_high"]
    verdict = (
        "without an interval, that is no evidence either way" if pd.isna(low)
        else "they help" if low > 0
        else "they do harm" if high < 0
        else "that is compatible with no gain"
    )  # fmt: skip
    if low > 0 and row["ibs_gain_high"] < 0:
        verdict = "they rank patients better, but worsen the Brier score"
    mean = f" on average over {row['splits']} splits" if row["splits"] > 1 else ""
    return (
        f"At {level} genes take Uno's C from {number(row['c_clinical'])} to {number(row['c_combined'])}{mean}, "
        f"a gain of {interval(row['c_gain'], low, high, 3)}: {verdict}."
    )


def overview(result: Result) -> dict[str, pd.DataFrame]:
    summary = result.added_value_summary
    mean = ", mean over splits" if summary["splits"].max() > 1 else ""
    return {
        f"Uno's C (higher is better){mean}": measure_table(summary, "c"),
        f"Integrated Brier score (lower is better){mean}": measure_table(summary, "ibs"),
    }


def measure_table(rows: pd.DataFrame, measure: str) -> pd.DataFrame:
    """Both models and the gain, after the columns that tell the rows apart."""
    varying = [name for name in (*RUN, "train", "test") if name in rows and rows[name].nunique() > 1]
    return rows[[*varying, "level"]].assign(
        genes=[number(genes, 0 if pd.isna(genes) or genes % 1 == 0 else 1) for genes in rows["genes"]],
        clinical=rows[f"{measure}_clinical"],
        combined=rows[f"{measure}_combined"],
        **{"gain (95% interval)": intervals(rows, f"{measure}_gain", 3)},
    )


def methods(result: Result) -> str:
    settings = result.settings
    penalty = "the lasso" if settings["l1_ratio"] == 1 else f"an elastic net (l1 ratio {settings['l1_ratio']:g})"
    learners = {
        "lasso": f"{penalty} at the least 10-fold cross-validated deviance",
        "boosting": "componentwise boosting (step 0.1), stopped by 25 bootstrap samples",
    }
    designs = [
        f"{settings['folds']}-fold cross-validation repeated {settings['repeats']} times" if name == CV else name
        for name in settings["design"]
    ]
    sentences = [
        f"The added value of gene expression was assessed with jointomics {jointomics.__version__}, following "
        f"Volkmann et al. (2019), with the design {listing(designs)} and expression scaled by "
        f"{listing(settings['methods'])}.",
        f"The clinical levels were {listing(f'{name} ({text})' for name, text in settings['levels'].items())}.",
        "Missing covariates were imputed from the training patients, and each level was fitted as a Cox model "
        "stratified by cohort.",
        "With its linear predictor as a fixed offset, genes were chosen by "
        f"{', and by '.join(learners[name] for name in settings['learners'])}.",
        f"Uno's C and the integrated Brier score were computed {up_to(result)}, "
        + ("in the pooled test cohorts." if settings["pooled"] else "within each test cohort."),
    ]
    if settings["bootstrap"]:
        sentences.append(f"Intervals come from {settings['bootstrap']} paired bootstrap samples of the test patients.")
        if result.added_value_summary["splits"].max() > 1:
            sentences.append("For a mean over splits, which share patients, the bootstrap variance was doubled.")
    if settings["subsamples"]:
        sentences.append(
            f"All fitting was repeated on {settings['subsamples']} subsamples of {SHARE:.0%} of the training patients."
        )
    return " ".join(sentences)
