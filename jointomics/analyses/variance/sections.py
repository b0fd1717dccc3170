"""The sections of the report of ``variance``."""

from collections.abc import Iterator
from functools import partial

from jointomics.analyses.variance import plots, text
from jointomics.analyses.variance.auc import EVERYONE
from jointomics.engine.result import Result
from jointomics.learners.multikernel.terms import RESIDUAL
from jointomics.report.accounts import Panel, Section
from jointomics.report.formatting import intervals

MOST_GROUPS = 12


def sections(result: Result) -> Iterator[Section]:
    if "variance_traces" not in result.tables:
        return
    yield _shares(result)
    if "variance_inclusion" in result.tables:
        yield _inclusion(result)
    if "variance_auc" in result.tables:
        for design in result.variance_auc["design"].unique():
            yield from _prediction(result, design)
    yield _traces(result)


def _shares(result: Result) -> Section:
    models, layers = result.variance["model"].nunique(), result.variance["permuted_share"].count()
    words = ["Each bar splits the variance of log time, within cohorts, among the terms of one model."]
    panels = [Panel(partial(plots.variance_shares, result), "Stacked shares of each model", 7.0, 1.1 + 0.36 * models)]
    if layers:
        words.append(
            "Permuting a layer's patients keeps its structure and breaks its link with survival, so the permuted "
            "share is what the prior and chance give. Lines are 95% intervals."
        )
        draw = partial(plots.permuted_shares, result)
        panels.append(Panel(draw, "Each layer's share beside its permuted share", 7.0, 1.0 + 0.42 * layers))
    return Section("Shares of the variance", words, panels)


def _inclusion(result: Result) -> Section:
    layers = result.variance_inclusion[["model", "layer"]].drop_duplicates().itertuples(index=False)
    panels = [
        Panel(partial(plots.inclusion, result, model, layer, 15), f"Features of {layer} in {model}", 3.4, 3.4)
        for model, layer in layers
    ]
    words = [
        "The posterior probability that a feature has an effect, coloured by what a higher value goes with. "
        "Correlated features share one probability among them. The black lines span the chains."
    ]
    return Section("Features that stand out", words, panels)


def _prediction(result: Result, design: str) -> Iterator[Section]:
    def auc(group: str, width: float, height: float, legend: bool) -> Panel:
        draw = partial(plots.auc_by_year, result, group, design, legend=legend)
        return Panel(draw, f"AUC by horizon for the group {group}", width, height)

    words = ["Each patient is scored by a model that never saw their outcome. Vertical lines are 95% intervals."]
    table = text.auc_by_horizon(result, design)
    yield Section(f"AUC by year ({design})", words, [auc(EVERYONE, 5.6, 3.4, legend=True)], [table])
    groups = [group for group in result.variance_auc["group"].unique() if group != EVERYONE]
    if groups:
        words = ["The same scores within each group, in the colours above. A group with few events has noisy AUCs."]
        if len(groups) > MOST_GROUPS:
            words.append("Further groups are in variance_auc.tsv.")
        panels = [auc(group, 3.4, 2.3, legend=False) for group in groups[:MOST_GROUPS]]
        yield Section(f"AUC by treatment or group ({design})", words, panels)
    if "variance_correlation" in result.tables:
        yield _correlation(result, design)
    if "variance_quartiles" in result.tables:
        quartiles = result.variance_quartiles
        panels = [
            Panel(partial(plots.quartile_curves, result, model, design), f"Outer quartiles of {model}", 3.4, 3.3)
            for model in quartiles["model"][quartiles["design"] == design].unique()
        ]
        among = "all patients" if result.settings["pooled"] else "each cohort"
        words = [f"The quarters of {among} with the longest and the shortest predicted survival, when held out."]
        yield Section(f"Outer quartiles ({design})", words, panels)


def _correlation(result: Result, design: str) -> Section:
    rows = result.variance_correlation[result.variance_correlation["design"] == design]
    panels = [
        Panel(partial(plots.predicted_time, result, model, design), f"Predicted and observed times of {model}")
        for model in rows["model"][rows["correlation"].notna()]
    ]
    table = rows[["model", "events"]].assign(correlation=intervals(rows, "correlation"), gain=intervals(rows, "gain"))
    words = [
        "The correlation of predicted with observed log time, among held-out patients with an event. Long survivors "
        "are mostly censored, so it is lower than it would be among all patients."
    ]
    return Section(f"Predicted and observed time ({design})", words, panels, [text.with_notes(table, rows["note"])])


def _traces(result: Result) -> Section:
    fitted = result.variance.dropna(subset="ess")
    explaining = fitted[fitted["term"] != RESIDUAL]
    slowest = explaining.loc[explaining.groupby("model", sort=False)["ess"].idxmin()]
    panels = [
        Panel(partial(plots.traces, result, row.model, row.term), f"Traces of {row.model}", 3.4, 2.0)
        for row in slowest.itertuples()
    ]
    words = ["The slowest term of each model, with one colour a chain. Converged chains overlap and do not drift."]
    return Section("Convergence", words, panels, [text.convergence(result)])
