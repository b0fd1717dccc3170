"""The sections of evidence that the reports of ``merge`` and ``check`` share."""

from functools import partial

from jointomics.corrections.groupings import BATCH, CONFOUNDED
from jointomics.engine.result import Result
from jointomics.report import batch_words
from jointomics.report.accounts import Panel, Section
from jointomics.report.batch_plots import batch_components, batch_variance, grid_shape

MOST_COLUMNS_DRAWN = 8
MOST_CROSS_TABLES = 12


def evidence_sections(result: Result) -> list[Section]:
    sections = []
    if "evidence" in result.tables and not result.components.empty:
        told = batch_words.columns_to_tell(result.tables, result.settings["protect"], MOST_COLUMNS_DRAWN)
        sections += [_shares(result, [BATCH, *told]), _components(result, [BATCH, *told])]
    if "confounding" in result.tables and not result.confounding.empty:
        sections.append(_confounding(result))
    return sections


def _shares(result: Result, columns: list[str]) -> Section:
    height = 0.9 + 0.22 * result.evidence["method"].nunique()
    panels = [
        Panel(partial(batch_variance, result, column=name), f"The share of variance of {name}", height=height)
        for name in columns
    ]
    text = [
        "A good correction brings the cohort's share down to chance and its mixing up to about 1, and keeps the "
        "genes that are associated with each clinical column. A share of 0 says only that the means agree.",
        "Where a column is confounded with the batch, the data cannot say whether the genes that a correction took "
        "from it were biology or batch. Those that are associated with it within batches are no batch effect.",
    ]
    table = result.evidence.rename(columns={"genes": "associated genes", "genes_within": "within batches"})
    order = {name: place for place, name in enumerate(dict.fromkeys([*columns, *table["column"]]))}
    table = table.sort_values("column", key=lambda names: names.map(order), kind="stable")
    if not table["note"].any():
        table = table.drop(columns="note")
    return Section("Variance and mixing", text, panels, [table])


def _components(result: Result, columns: list[str]) -> Section:
    across, down = grid_shape(result.components["method"].nunique())
    size = (max(1.75 * across, 4.5), 2.0 * down + 0.7)
    panels = [
        Panel(partial(batch_components, result, column=name), f"Principal components, coloured by {name}", *size)
        for name in columns
    ]
    text = ["Each square is the plane of the first two components, with their shares of the variance."]
    return Section("Principal components", text, panels)


def _confounding(result: Result) -> Section:
    text = [
        "The share of each column that the batch explains. Levelling the batches removes about that share of the "
        f"column's effect, so from {CONFOUNDED:.0%} the column counts as confounded. Numbers are cut into thirds below."
    ]
    shares = result.confounding.assign(confounded=result.confounding["confounded"].map({True: "yes", False: "no"}))
    tables = [shares]
    for column in result.confounding["column"][:MOST_CROSS_TABLES]:
        tables.append(batch_words.cross_table(result.tables, column).rename(columns={BATCH: f"{BATCH} by {column}"}))
    return Section("The batch against each clinical column", text, tables=tables)
