"""The sections of the report of ``classify``."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

import pandas as pd

from jointomics.analyses.classify import plots
from jointomics.analyses.classify.chosen_features import FINAL
from jointomics.analyses.classify.result_rows import named, rows_of, settings_of, title_of
from jointomics.analyses.classify.text import CLASSIFIERS_NOT_DATA
from jointomics.engine.result import Result
from jointomics.errors import count
from jointomics.report.accounts import Panel, Section
from jointomics.report.formatting import interval, intervals
from jointomics.report.notes import notes_section

MOST_ROWS = 30
MOST_PANELS = 6
MOST_CURVES = 18
MOST_SETTINGS = 6


def sections(result: Result) -> Iterator[Section]:
    settings = settings_of(result)
    if len(settings) > MOST_SETTINGS:
        yield Section("Designs and subgroups", [_first(MOST_SETTINGS, len(settings), "classifiers").strip()])
    for design, group in settings[:MOST_SETTINGS]:
        if rows_of(result, "classifiers", design, group).error.isna().all():
            continue
        title = title_of(result, design, group)
        for part in (_performance, _comparisons, _survival, _features):
            for section in part(result, {"design": design, "group": group}):
                yield replace(section, title=f"{section.title}: {title}") if title else section
    yield from _final(result)
    yield from _correlations(result)
    yield from notes_section(named(result.classifiers), "model", MOST_ROWS)


def _correlations(result: Result) -> Iterator[Section]:
    if "classifier_correlations" not in result.tables:
        return
    panels = []
    for group in result.classifier_correlations.group.unique()[:MOST_SETTINGS]:
        if plots.best_final_model(result, group) is not None:
            draw = partial(plots.feature_correlations, result, group=group)
            panels.append(Panel(draw, f"Correlations among the final classifier's features, group {group}", 6.0, 5.0))
    text = (
        "The correlations within cohorts among the features of the final classifier with the lowest error, of those "
        "that read both genes and covariates if any does. Genes that follow a covariate repeat what the chart says."
    )
    if panels:
        yield Section("Correlations among the chosen features", [text], panels)


def _first(shown: int, available: int, table: str) -> str:
    """A sentence to append where not everything is shown."""
    if shown >= available:
        return ""
    return f" The first {shown} of {available:,} are shown, and {table}.tsv has them all."


def _performance(result: Result, where: dict[str, str]) -> Iterator[Section]:
    rows, plot = rows_of(result, "classifiers", **where), partial(plots.classifier_ranking, result)
    panels = [
        Panel(partial(plot, metric=metric, **where), f"The {metric} of each model", height=plots.list_height(len(rows)))
        for metric in ("error", "auc")
    ]
    table = rows[["model", "sensitivity", "specificity"]].assign(
        **{"hazard ratio": intervals(rows, "hr", 1), "missed poor": rows.missed_poor, "spared good": rows.spared_good}
    )
    text = (
        "The grey line is chance. Sensitivity, specificity and the hazard ratio are those of each model's own calls. "
        "The last two columns count the patients called good at the odds ratio's threshold."
    )
    yield Section("Error and AUC", [text], panels, [table])


def _comparisons(result: Result, where: dict[str, str]) -> Iterator[Section]:
    rows = rows_of(result, "classifier_comparisons", **where)
    rows = rows[rows.metric == "error"].dropna(subset="difference")
    if len(rows):
        shown = rows.sort_values("p", kind="stable").head(MOST_ROWS)
        table = pd.DataFrame(
            {
                "model": shown.model,
                "minus": shown.versus_classifier + ", " + shown.versus_integration,
                "difference in error": [interval(r.difference, r.low, r.high, 3) for r in shown.itertuples()],
                "p": shown.p,
                "adjusted p": shown.holm_p,
            }
        )
        text = "All models had the same splits and patients. Pairs are in the order of p, which is adjusted over all."
        text += _first(len(shown), len(rows), "classifier_comparisons")
        if {"clinical"} < {*rows.integration, *rows.versus_integration}:
            text += f" {CLASSIFIERS_NOT_DATA}"
        if "uncorrected_p" in shown:
            table["paper's p"] = shown.uncorrected_p
            text += " The paper's test takes overlapping folds as independent, and is far too confident."
        yield Section("Paired comparisons", [text], tables=[table])


def _survival(result: Result, where: dict[str, str]) -> Iterator[Section]:
    pairs = rows_of(result, "classifier_calls", **where)[["model", "cohort"]].drop_duplicates()
    plot, cohorts = partial(plots.classifier_curves, result), pairs.cohort.nunique()
    models = max(1, min(MOST_PANELS, MOST_CURVES // cohorts))
    panels = [
        Panel(partial(plot, model=model, cohort=cohort, **where), f"Survival by the call of {model} in {cohort}")
        for model, cohort in pairs.head(cohorts * models).to_numpy()
    ]
    text = (
        "Each patient has the call that most fits made without seeing them. Patients without a label are included, "
        "and the grey line is the horizon."
    )
    yield Section("Survival by call", [text + _first(len(panels), len(pairs), "classifier_calls")], panels)


def _features(result: Result, where: dict[str, str]) -> Iterator[Section]:
    if "classifier_features" not in result.tables:
        return
    rows = rows_of(result, "classifier_features", **where)
    # The other integrations only repeat the features of these.
    choosing = rows.integration.isin(["expression", "clinical", "early"])
    if choosing.any():
        rows = rows[choosing]
    sizes = rows.groupby("model", sort=False).size()
    plot = partial(plots.chosen_features, result)
    panels = [
        Panel(partial(plot, model=model, **where), f"The features that {model} chose most often")
        for model in islice(sizes.index, MOST_PANELS)
    ]
    text = "Genes are blue and covariates orange. Features that change from fit to fit are not a stable signature."
    if panels:
        yield Section("Chosen features", [text + _first(len(panels), len(sizes), "classifier_features")], panels)


def _final(result: Result) -> Iterator[Section]:
    if "classifier_fits" not in result.tables:
        return
    fits = result.classifier_fits
    group = [] if result.settings["by"] is None else ["group"]
    final = named(fits[fits.design == FINAL]).dropna(axis=1, how="all")
    if final.empty:
        return
    tuned = final.drop(columns=["model", "design", "classifier", "integration", "train", "test", "group"])
    tables = [final[["model", *group, *tuned]]]
    text = ["Each model was fitted once more on all patients. classifier_features.tsv ranks their features."]
    if "classifier_enrichment" in result.tables:
        enriched = result.classifier_enrichment.query("bonferroni_p < 0.05").sort_values("p", kind="stable")
        text.append(
            f"Of {count(result.settings['gene_sets'], 'gene set')}, {enriched.gene_set.nunique() or 'none'} held "
            "more of a model's genes than expected, with Bonferroni's p below 0.05. The test takes genes as "
            "independent, which correlated genes are not."
        )
        if len(enriched):
            shown = named(enriched).drop_duplicates(["gene_set", "genes", *group]).head(MOST_ROWS)
            table = shown[["model", *group, "gene_set", "size", "overlap", "expected", "bonferroni_p"]]
            tables.append(table.rename(columns={"gene_set": "gene set", "bonferroni_p": "Bonferroni p"}))
    yield Section("The final classifiers", text, tables=tables)
