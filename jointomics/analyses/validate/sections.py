"""The sections of the report of ``validate`` and ``compare``."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from jointomics.analyses.validate import gene_plots, study_plots
from jointomics.analyses.validate.cohort_sections import cohort_sections, pooled_risk_sections
from jointomics.analyses.validate.comparison_sections import comparison_sections
from jointomics.analyses.validate.selection import (
    ModelsShown,
    at_horizon,
    held_out_cohorts,
    judged_horizons,
    main_design,
    rows_if_any,
    rows_of,
)
from jointomics.analyses.validate.text import MOST_ROWS
from jointomics.engine.clinical_cox import CLINICAL
from jointomics.engine.result import Result
from jointomics.engine.splits import CV
from jointomics.errors import InputError
from jointomics.report import style
from jointomics.report.accounts import Margins, Panel, Section
from jointomics.report.formatting import duration, interval, intervals
from jointomics.report.notes import notes_section
from jointomics.report.pca_plot import pca

MOST_AUC_FORESTS = 3
SPLIT_COLUMNS = {
    "genes": "genes",
    "test_genes": "of them in the test set",
    "train_n": "training patients",
    "train_events": "training events",
    "test_n": "test patients",
    "test_events": "test events",
}


def sections(result: Result) -> Iterator[Section]:
    yield from _merging(result)
    yield _splits(result)
    if held_out_cohorts(result):
        roster = ModelsShown(result)
        yield from comparison_sections(result, roster)
        yield from _across_cohorts(result, roster)
        yield from pooled_risk_sections(result, roster)
        yield from _pairwise(result)
        yield from cohort_sections(result, roster)
        yield from _genes(result, roster)
    yield from notes_section(result.metrics, "method", MOST_ROWS)


def _merging(result: Result) -> Iterator[Section]:
    study = result.study
    try:
        study.shared_genes()
    except InputError:  # possible in the design pairwise, where only pairs need common genes
        return
    if len(study) > 1:
        margins = Margins(left=0.3, bottom=0.4 + style.LEGEND_ROW * -(-len(study) // 3))
        height = 2.5 + margins.bottom
        panels = [Panel(partial(pca, study), "PCA before merging", 3.4, height, margins)]
        for method in result.corrections:
            if not method.note:
                panels.append(
                    Panel(partial(pca, study, method=method), f"PCA after {method.name}", 3.4, height, margins)
                )
        text = "Cohorts that stay apart after merging differ in ways that a model could mistake for prognosis."
        yield Section("Before and after merging", [text], panels)


def _splits(result: Result) -> Section:
    rows = result.splits
    text = ["Each model chose among its split's genes. A gene that the test set lacks counts as its training mean."]
    folds, table = rows[rows["design"] == CV], rows[rows["design"] != CV]
    table = pd.concat([table, folds.head(1)]).reindex(columns=["design", "train", "test", *SPLIT_COLUMNS])
    if len(table.head(MOST_ROWS)) < len(rows):
        text.append(f"These are the first of {len(rows):,} splits; splits.tsv has all.")
    return Section(
        "Genes and patients in each split", text, tables=[table.head(MOST_ROWS).rename(columns=SPLIT_COLUMNS)]
    )


def _across_cohorts(result: Result, roster: ModelsShown) -> Iterator[Section]:
    by_cohort = rows_if_any(result, "cohort_metrics")
    if by_cohort.empty:
        return
    first = judged_horizons(result)[0]
    forests = [("c_index", first, "Forest of C-index"), ("hr_sd", first, "Forest of hazard ratios")]
    for horizon in judged_horizons(result)[:MOST_AUC_FORESTS]:
        forests.append(("auc_ipcw", horizon, f"Forest of AUC at {duration(horizon, result.study.time_unit)}"))
    known = by_cohort[by_cohort["estimate"].notna()]
    panels = []
    for metric, horizon, description in forests:
        if metric in set(at_horizon(known, horizon)["metric"]):
            panels.append(study_plots.cohort_forest(result, metric, horizon=horizon).panel(description))
    text = [f"The design is {main_design(result)}."]
    if len(held_out_cohorts(result)) > 1:
        text[0] += (
            " “These cohorts” is their mean, weighted by events. “Cohorts in general” also allows for differences "
            "between cohorts, and so is wide when there are few."
        )
    if CLINICAL in roster.methods:
        text.append(
            "The clinical model imputes what a chart lacks, which weakens it. Set genes against it by the table of "
            "differences, which has only patients with a full chart."
        )
    if roster.many:
        shown = " and ".join(f"“{model}”" for model in roster.shown())
        text.append(f"From here on the report shows {shown}. The result tables have all models.")
    summary = rows_of(result, "summary", metric="c_index")
    summary = summary[summary["estimate"].notna() & summary["model"].isin(roster.shown())]
    tables = [_spread(summary[summary["versus"].isna()]), _differences(summary[summary["versus"].notna()])]
    yield Section("Across test cohorts", text, panels, [table.head(MOST_ROWS) for table in tables if len(table)])
    if main_design(result) != CV:
        yield _details(result, roster)


def _spread(pooled: pd.DataFrame) -> pd.DataFrame:
    pooled = pooled[pooled["i2"].notna()]
    table = pd.DataFrame({"model": pooled["model"], "C-index in general": _cells(pooled, 2)})
    table["I²"] = [f"{share:.0%}" for share in pooled["i2"]]
    ranged = pooled[pooled["prediction_low"].notna()]
    if len(ranged):
        ranges = [f"{row.prediction_low:.2f} to {row.prediction_high:.2f}" for row in ranged.itertuples()]
        table["expected in a new cohort"] = pd.Series(ranges, ranged.index)
    return table


def _differences(paired: pd.DataFrame) -> pd.DataFrame:
    table = pd.DataFrame({"model": paired["model"], "minus": paired["versus"]})
    return table.assign(
        **{"difference in C-index": _cells(paired, 3), "p": paired["p"], "adjusted p": paired["adjusted_p"]}
    )


def _cells(rows: pd.DataFrame, digits: int) -> list[str]:
    return [interval(row.estimate, row.low, row.high, digits) for row in rows.itertuples()]


def _details(result: Result, roster: ModelsShown) -> Section:
    rows = rows_of(result, "metrics", first_horizon=True)
    rows = rows[rows["model"].isin(roster.shown())].head(MOST_ROWS)
    sides = ["train", "test"] if main_design(result) == "pairwise" else ["test"]
    table = rows[["model", *sides]].copy()
    columns = {
        "auc": "AUC",
        "hr_sd": "HR per SD",
        "hr_sd_adjusted": "adjusted for covariates",
        "calibration_slope": "calibration slope",
    }
    for column, title in columns.items():
        if column in rows and rows[column].notna().any():
            table[title] = intervals(rows, column)
    table["proportional hazards p"] = rows["ph_p"]
    text = (
        "A calibration slope below 1 means that the model's risks are too extreme, and above 1 that they are too "
        "cautious. A small p for proportional hazards means that the effect changes over time."
    )
    return Section("Effect sizes and model checks", [text], tables=[table])


def _pairwise(result: Result) -> Iterator[Section]:
    if "pairwise" in result.settings["design"]:
        labels = style.text_width(style.literal(name, 48) for name in result.study.names)
        side = min(7.0, 2.0 + 1.2 * labels + 0.32 * len(result.study))
        panels = [
            Panel(partial(study_plots.heat_map, result, model=model), f"Pairwise AUC of {model}", side, side - 0.3)
            for model in ModelsShown(result, "pairwise").shown()
        ]
        text = "The AUC of a model trained on one cohort alone. Chance is 0.5."
        yield Section("From one cohort to another", [text], panels)


def _genes(result: Result, roster: ModelsShown) -> Iterator[Section]:
    text, panels = [], []
    choices = gene_plots.gene_choices(result)
    if choices["fit"].nunique() > 1:
        genes = choices["gene"].unique()
        longest = sorted((style.literal(gene, 18) for gene in genes), key=len)[-20:]
        margins = Margins(left=style.text_width(longest) + 0.2, right=0.25)
        height = gene_plots.list_height(min(len(genes), gene_plots.GENES_SHOWN))
        panels.append(Panel(partial(gene_plots.gene_frequency, result), "Gene frequency", 3.4, height, margins))
        text.append("The fits share training patients, so a gene that all of them selected is not thereby confirmed.")
    rows = gene_plots.chosen_genes(result)
    models = rows["model"].unique()
    if len(models) > 1 and not roster.many:
        labels = style.text_width((style.literal(model, 48) for model in models), 8.5)
        margins, side = Margins(labels + 0.3, 0.7 * labels + 0.25, 0.3), max(1.8, 0.4 * len(models))
        size = (side + margins.left + margins.right, side + margins.bottom + margins.top)
        panels.append(Panel(partial(gene_plots.overlap, result), "Gene overlap", *size, margins))
        text.append(
            "Off the diagonal: genes that two models share when trained on the same patients. On it: genes that one "
            "model keeps from one split to another."
        )
    if panels:
        yield Section("The selected genes", text, panels)
