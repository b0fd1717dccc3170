"""The sections of ``meta``'s report."""

from functools import partial

import pandas as pd

from jointomics.analyses.meta import plots
from jointomics.analyses.meta.text import ROWS_SHOWN, noun, small_p
from jointomics.engine.result import Result
from jointomics.report.accounts import Panel, Section
from jointomics.report.formatting import EMPTY, number, percent

FORESTS = 6
HEAT_MAP_ROWS = 25


def sections(result: Result) -> list[Section]:
    table = result.genes[result.genes["z"].notna()]
    if table.empty:
        return []
    found = [_volcano(result, table), _forests(result, table)]
    if table["i2_dl"].notna().any():
        found += [_by_cohort(result, table), _heterogeneity(result, table), _agreement(result, table)]
    return found


def _volcano(result: Result, table: pd.DataFrame) -> Section:
    row = noun(result)
    text = [
        f"Each point is a {row}. Its p-value tests whether it is prognostic in the cohorts at hand, taken together. "
        "That can be so because of one cohort, and promises nothing about the next."
    ]
    if result.settings["sets"]:
        text.append(
            "A set is tested through its score in each patient, so correlated genes do not inflate it. A small p "
            "says that the set is prognostic, and not that it is more so than other genes."
        )
    return Section(f"All {row}s", text, [Panel(partial(plots.volcano, table), f"Volcano plot of all {row}s", 7, 3.6)])


def _forests(result: Result, table: pd.DataFrame) -> Section:
    text = [f"These {noun(result)}s were chosen for their strength, so their hazard ratios are flattered."]
    if len(result.cohorts) > 1:
        text.append(
            "“These cohorts” is the fixed effect. “In general” is the mean over cohorts like these, which allows for "
            "how much cohorts differ. “A new cohort” is the range in which its true hazard ratio should lie."
        )
    height = plots.forest_height(len(result.cohorts))
    panels = [
        Panel(partial(plots.gene_forest, table, gene), f"Forest plot of {gene}", 3.5, height)
        for gene in table["gene"].head(FORESTS)
    ]
    return Section(f"The strongest {noun(result)}s in each cohort", text, panels)


def _by_cohort(result: Result, table: pd.DataFrame) -> Section:
    top, row = table.head(ROWS_SHOWN), noun(result)
    left_out = {
        row: top["gene"],
        "z": top["z"].map(number),
        "weakest without": top["loo_cohort"].fillna(EMPTY),
        "z without it": top["loo_z"].map(number),
        "p without it": top["loo_p"].map(small_p),
    }
    height = plots.heat_map_height(min(len(table), HEAT_MAP_ROWS))
    width = min(7.0, 2.2 + 0.45 * len(result.cohorts) + 0.07 * table["gene"].head(HEAT_MAP_ROWS).str.len().max())
    return Section(
        "Does one cohort drive the result?",
        [f"A {row} that one cohort drives has one dark cell in its row, and a weak z once that cohort is left out."],
        [
            Panel(
                partial(plots.z_by_cohort, table, HEAT_MAP_ROWS), f"z of the strongest {row}s by cohort", width, height
            )
        ],
        [pd.DataFrame(left_out)],
    )


def _heterogeneity(result: Result, table: pd.DataFrame) -> Section:
    differing = (table["q_p"].dropna() < 0.05).mean()
    text = (
        f"I² is the share of the spread of a {noun(result)}'s estimates that comes from true differences between "
        f"cohorts. Cochran's Q has p < 0.05 for {percent(differing)} of the {noun(result)}s, where chance gives 5%."
    )
    panel = Panel(partial(plots.heterogeneity, table), "Histogram of I squared, beside chance", 4.5, 2.8)
    return Section("Heterogeneity", [text], [panel])


def _agreement(result: Result, table: pd.DataFrame) -> Section:
    cohorts, row = result.cohorts, noun(result)
    text = (
        f"The plot correlates each pair of cohorts' z over the {row}s that both have. Small cohorts correlate weakly "
        f"even where they agree. The table tests, in each cohort, a score of the other cohorts' leading "
        f"{row}s. Its z should be positive, and near 0 once events and censoring are swapped."
    )
    shown = {
        "cohort": cohorts["cohort"],
        "patients used": cohorts["n"],
        "events": cohorts["events"],
        f"{row}s estimated": cohorts["estimated"].map("{:,}".format),
        "mean correlation": cohorts["correlation"].map(number),
        "z of the others' score": cohorts["z_of_others"].map(number),
        "z with status swapped": cohorts["z_reversed"].map(number),
    }
    side = min(6.0, 1.6 + 0.33 * len(cohorts))
    panel = Panel(partial(plots.cohort_agreement, table), "Correlation of z between cohorts", side + 1, side)
    return Section("How well the cohorts agree", [text], [panel], [pd.DataFrame(shown)])
