"""The words and short tables of ``added-value``."""

from typing import Any

import numpy as np
import pandas as pd

import jointomics
from jointomics.analyses.added_value.subsamples import SHARE
from jointomics.engine.result import Result
from jointomics.engine.split_means import widening_sentence
from jointomics.report.design_words import designs_in_words, fairness_caveats
from jointomics.report.formatting import duration, interval, intervals, listing, number

TITLE = "What do genes add to the clinical model?"
RUN = ["design", "method", "learner"]
"""The columns that tell apart runs through the levels."""
MOST_RUNS = 6


def runs(result: Result) -> list[tuple[str, pd.DataFrame]]:
    """The summary's rows for each run, with a name made of what differs between runs."""
    summary = result.added_value_summary
    naming = [column for column in RUN if column == "learner" or summary[column].nunique() > 1]
    return [(", ".join(rows[naming].iloc[0]), rows) for _, rows in summary.groupby(RUN, sort=False)]


def up_to(result: Result) -> str:
    horizons, unit = result.added_value["horizon"], result.study.time_unit
    first, last = duration(horizons.min(), unit), duration(horizons.max(), unit)
    return f"up to {last}" if first == last else f"up to each test set's horizon ({first} to {last})"


def finding(result: Result) -> list[str]:
    settings = result.settings
    sentences = []
    for name, rows in runs(result)[:MOST_RUNS]:
        verdicts = [_verdict(rows.iloc[place]) for place in _telling_levels(rows)]
        sentences.append(f"{name[0].upper()}{name[1:]}: {' '.join(verdicts)}")
    if set(settings["levels"].values()) == {"1"}:
        sentences.append("No clinical model was given, so this says nothing about what genes add to one.")
    sentences += _on_missing_covariates(result)
    sentences += fairness_caveats(result)
    return [*sentences, f"The measures run {up_to(result)}. The 95% intervals take the fitted models as given."]


def _telling_levels(rows: pd.DataFrame) -> list[int]:
    """The places of the first level, the last, and the last that could be estimated."""
    estimated = np.flatnonzero(rows["c_gain"].notna())
    return sorted({0, *estimated[-1:], len(rows) - 1})


def _on_missing_covariates(result: Result) -> list[str]:
    sentences = []
    lacking = result.settings["unrecorded"]
    if lacking:
        gaps = "; ".join(f"{cohort} does not record {listing(columns)}" for cohort, columns in lacking.items())
        sentences.append(f"{gaps}. A level that needs these is neither fitted nor judged there.")
    rows = result.added_value
    if rows["unrecorded"].sum():
        by_level = rows.dropna(subset="unrecorded").groupby("level", sort=False)[["n", "unrecorded"]].sum()
        shares = by_level["unrecorded"] / by_level.sum(axis=1)
        sentences.append(
            "Each level is fitted and judged on the patients whose covariates were recorded, which leaves out up to "
            f"{shares.max():.1%} of the test patients (level {shares.idxmax()})."
        )
    return sentences


def _verdict(row: Any) -> str:
    level = f"level {row['level']}"
    if pd.isna(row["c_gain"]):
        return f"Nothing could be estimated at {level}; the notes say why."
    if not row["genes"]:
        return f"At {level} no gene was chosen, so Uno's C stays at {number(row['c_clinical'])}."
    low, high = row["c_gain_low"], row["c_gain_high"]
    if pd.isna(low):
        verdict = "without an interval, that is no evidence either way"
    elif low > 0 and row["ibs_gain_high"] < 0:
        verdict = "they rank patients better, but worsen the Brier score"
    elif low > 0:
        verdict = "they help"
    elif high < 0:
        verdict = "they do harm"
    else:
        verdict = "that is compatible with no gain"
    splits = row["judged_splits"]
    mean = f" on average over {splits} splits" if splits > 1 else ""
    return (
        f"At {level} genes take Uno's C from {number(row['c_clinical'])} to {number(row['c_combined'])}{mean}, "
        f"a gain of {interval(row['c_gain'], low, high, 3)}: {verdict}."
    )


def overview(result: Result) -> dict[str, pd.DataFrame]:
    summary = result.added_value_summary
    mean = ", mean over splits" if summary["splits"].max() > 1 else ""
    tables = {
        f"Uno's C (higher is better){mean}": measure_table(summary, "c"),
        f"Integrated Brier score (lower is better){mean}": measure_table(summary, "ibs"),
    }
    for name in result.settings["metrics"]:
        tables[f"{name}{mean}"] = measure_table(summary, name)
    return tables


def measure_table(rows: pd.DataFrame, measure: str) -> pd.DataFrame:
    """Both models and the gain, after the columns that tell the rows apart."""
    varying = [name for name in (*RUN, "train", "test") if name in rows and rows[name].nunique() > 1]
    return rows[[*varying, "level"]].assign(
        genes=[number(genes, 1).removesuffix(".0") for genes in rows["genes"]],
        clinical=rows[f"{measure}_clinical"],
        combined=rows[f"{measure}_combined"],
        **{"gain (95% interval)": intervals(rows, f"{measure}_gain", 3)},
    )


def methods(result: Result) -> str:
    settings, summary = result.settings, result.added_value_summary
    levels = [f"{name} ({text})" for name, text in settings["levels"].items()]
    among = "in the pooled test cohorts" if settings["pooled"] else "within each test cohort"
    sentences = [
        f"The added value of gene expression was assessed with jointomics {jointomics.__version__}, following "
        f"Volkmann et al. (2019), by {designs_in_words(result)}, with expression scaled by "
        f"{listing(settings['methods'])}.",
        f"The clinical levels were {listing(levels)}.",
        "Each level was fitted as a Cox model stratified by cohort, and was fitted and judged on the patients whose "
        "covariates were recorded.",
        f"Genes were added by {', and by '.join(settings['learner_sentences'])}.",
        f"Uno's C and the integrated Brier score were computed {up_to(result)}, {among}.",
    ]
    if settings["competing"]:
        sentences.append("Risks came from cause-specific hazards, and the measures allowed for competing events.")
    if settings["bootstrap"]:
        sentences.append(f"Intervals come from {settings['bootstrap']} paired bootstrap samples of the test patients.")
        sentences.append(widening_sentence(zip(summary["design"], summary["widening"], strict=True)))
    if settings["subsamples"]:
        sentences.append(
            f"All fitting was repeated on {settings['subsamples']} subsamples of {SHARE:.0%} of the training patients."
        )
    return " ".join(filter(None, sentences))
