"""The sections of the report of ``validate``."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from jointomics.analyses.validate import cohort_plots, study_plots
from jointomics.analyses.validate.selection import (
    MOST_MODELS,
    cohort_scores,
    held_out_cohorts,
    main_design,
    models_of,
    rows_if_any,
    rows_of,
)
from jointomics.analyses.validate.text import MOST_ROWS
from jointomics.engine.clinical_cox import CLINICAL
from jointomics.engine.result import Result
from jointomics.engine.splits import CV
from jointomics.errors import InputError
from jointomics.report.accounts import Panel, Section
from jointomics.report.formatting import interval, intervals
from jointomics.report.pca_plot import pca


def sections(findings: Result) -> Iterator[Section]:
    yield from _merging(findings)
    if held_out_cohorts(findings):
        yield from _across_cohorts(findings)
        yield from _pairwise(findings)
        yield from _by_cohort(findings)
        yield from _overlap(findings)
    yield from _remarks(findings)


def _merging(findings: Result) -> Iterator[Section]:
    study = findings.study
    try:
        study.shared_genes()
    except InputError:  # possible in the design pairwise, where only pairs need common genes
        return
    if len(study) > 1:
        height = 2.8 + 0.16 * -(-len(study) // 3)
        panels = [
            Panel(
                partial(pca, study, method=method),
                f"Principal components of the cohorts: {method.name if method else 'unmerged'}",
                height=height,
            )
            for method in [
                None,
                *(method for method in findings.corrections if not method.note),
            ]
        ]
        text = "Cohorts that stay apart after merging differ in ways that a model could mistake for prognosis."
        yield Section("Before and after merging", [text], panels)


def _across_cohorts(findings: Result) -> Iterator[Section]:
    if rows_if_any(findings, "cohort_metrics").empty:
        return
    models = models_of(findings)
    height = study_plots.forest_height(len(held_out_cohorts(findings)), len(models))
    width = 3.4 if max(map(len, models)) <= 14 else 5.0
    panels = [
        Panel(partial(study_plots.forest, findings, metric=metric), f"Forest plot of {metric}", width, height)
        for metric in rows_of(findings, "cohort_metrics").metric.unique()
        if metric in ("c_index", "hr_sd", "auc_ipcw")
    ]
    text = [
        f"The design is {main_design(findings)}. Each cohort counts once. The pooled interval allows for differences "
        "between cohorts, and so is wide when there are few."
    ]
    if rows_of(findings, "metrics").model.nunique() > MOST_MODELS:
        text.append(f"Plots show the first {MOST_MODELS} models. The result tables have them all.")
    summary = rows_of(findings, "summary").query("metric == 'c_index' and estimate == estimate")
    pooled, paired = summary[summary.versus.isna()], summary[summary.versus.notna()].head(MOST_ROWS)
    tables = []
    if pooled.i2.notna().any():
        spread = pd.DataFrame(
            {"model": pooled.model, "pooled C-index": _cells(pooled, 2), "I²": pooled.i2.map("{:.0%}".format, "ignore")}
        )
        if pooled.prediction_low.notna().any():
            spread["expected in a new cohort"] = [
                f"{a:.2f} to {b:.2f}" if a == a else None
                for a, b in zip(pooled.prediction_low, pooled.prediction_high, strict=True)
            ]
        tables.append(spread.head(MOST_ROWS))
    if len(paired):
        tables.append(
            pd.DataFrame(
                {
                    "model": paired.model,
                    "minus": paired.versus,
                    "difference in C-index": _cells(paired, 3),
                    "p": paired.p,
                }
            )
        )
    yield Section("Across test cohorts", text, panels, tables)
    if main_design(findings) != CV:
        yield _details(findings)


def _cells(rows: pd.DataFrame, digits: int) -> list[str]:
    return [interval(row.estimate, row.low, row.high, digits) for row in rows.itertuples()]


def _details(findings: Result) -> Section:
    rows = rows_of(findings, "metrics", first_horizon=True).head(MOST_ROWS)
    sides = ["train", "test"] if main_design(findings) == "pairwise" else ["test"]
    table = rows[["model", *sides]].copy()
    columns = {
        "auc": "AUC",
        "hr_sd": "HR per SD",
        "hr_sd_adjusted": "adjusted for covariates",
        "calibration_slope": "calibration slope",
    }
    for column, title in columns.items():
        if column in rows:
            table[title] = intervals(rows, column, 3 if column == "calibration_slope" else 2)
    text = (
        "A calibration slope below 1 means that differences in the score overstate differences in log hazard, as is "
        "usual for a sum over correlated genes. A small p for proportional hazards means that the effect changes "
        "over time."
    )
    return Section(
        "Effect sizes and model checks", [text], tables=[table.assign(**{"proportional hazards p": rows.ph_p})]
    )


def _pairwise(findings: Result) -> Iterator[Section]:
    if "pairwise" in findings.settings["design"]:
        side = min(7.0, 2.5 + 0.28 * len(findings.study))
        panels = [
            Panel(
                partial(study_plots.heat_map, findings, model=model),
                f"AUC by training and test cohort: {model}",
                side,
                side - 0.3,
            )
            for model in models_of(findings, "pairwise")
        ]
        yield Section(
            "From one cohort to another", ["The AUC of a model trained on one cohort alone. Chance is 0.5."], panels
        )


def _by_cohort(findings: Result) -> Iterator[Section]:
    cohorts, models = held_out_cohorts(findings), list(models_of(findings))
    height = 3.0 + 0.16 * cohort_plots.legend_rows(models)
    null_tests = set()
    for cohort in cohorts:
        scores = cohort_scores(findings, cohort)
        split, scored = scores.iloc[0], [model for model in models if model in set(scores.model)]
        shown = [model for place, model in enumerate(scored) if place == 0 or model == CLINICAL]
        plots = {"ROC curves": cohort_plots.roc, "AUC over time": cohort_plots.auc_over_time}
        test = CV if split.design == CV else (split.train, split.test)
        if len(findings.nulls) and test not in null_tests:
            null_tests.add(test)
            plots["AUCs of random signatures"] = cohort_plots.nulls
        panels = [
            Panel(partial(plot, findings, cohort), f"{what} in {cohort}", height=height) for what, plot in plots.items()
        ]
        panels += [
            Panel(
                partial(cohort_plots.kaplan_meier, findings, cohort, model=model),
                f"Survival by risk group of {model} in {cohort}",
            )
            for model in shown
        ]
        text = (
            "Scores are out of fold, from the first repeat."
            if split.design == CV
            else f"Trained on {split.train.replace('+', ' + ')}."
        )
        if "AUCs of random signatures" in plots:
            text += " Among the random signatures, triangles mark the chosen genes" + (
                " (median over folds)." if split.design == CV else "."
            )
        if len(shown) < len(scored):
            text += " Survival curves are those of the first model asked for, not of the best."
        yield Section(f"Test cohort {cohort}", [text], panels)


def _overlap(findings: Result) -> Iterator[Section]:
    rows = rows_of(findings, "signatures")
    models = min(rows.model.nunique(), MOST_MODELS)
    if models > 1 or (models and rows.train.nunique() > 1) or (models and main_design(findings) == CV):
        side = min(7.0, 2.4 + 0.26 * models + 0.04 * min(36, rows.model.str.len().max()))
        text = (
            "Off the diagonal: genes that two models share when trained on the same patients. On it: genes that one "
            "model keeps from one split to another."
        )
        panel = Panel(partial(study_plots.overlap, findings), "Genes shared between signatures", side, side - 0.3)
        yield Section("Overlap of the signatures", [text], [panel])


def _remarks(findings: Result) -> Iterator[Section]:
    notes = findings.metrics.assign(note=findings.metrics.note.str.split("; ")).explode("note")
    notes = (
        notes[notes.note != ""]
        .groupby("note", sort=False)
        .method.agg([lambda names: ", ".join(names.unique()), "size"])
    )
    if len(notes):
        table = notes.set_axis(["methods", "rows"], axis=1).reset_index().head(MOST_ROWS)
        yield Section("Notes on the results", tables=[table])
