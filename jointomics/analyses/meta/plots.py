"""Plots of a table from ``meta``, also one read back from its file. Each draws on ``ax``, or on new axes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter
from scipy.special import chdtr, log_ndtr

from jointomics.analyses.meta.agreement import cohort_names, cohort_z, correlations
from jointomics.analyses.meta.text import FDR
from jointomics.described import as_list
from jointomics.errors import InputError, some, whole_number
from jointomics.genes.finder import GeneFinder
from jointomics.report import style
from jointomics.report.forest_plot import ratio_axis
from jointomics.report.formatting import interval
from jointomics.report.grid_plot import draw_grid
from jointomics.report.plot_guard import plot_of
from jointomics.survival.evaluation import Z_95

LIGHT_GREY = "#c4c8cc"


@plot_of("meta", takes=pd.DataFrame)
def gene_forest(table: pd.DataFrame, gene: str, *, ax: Axes | None = None) -> Axes:
    """One gene's hazard ratio per SD in each cohort, pooled, and as predicted for a new cohort.

    Parameters
    ----------
    table
        From ``meta``.
    gene
        Any of the gene's names, or the name of a gene set.
    ax
        The axes to draw on.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import jointomics as jo
    >>> jo.plots.gene_forest(jo.meta(jo.example()), "ESR1").get_title()
    'ESR1'
    """
    names = cohort_names(table)
    row = _rows(table, [gene]).iloc[0]
    ratios, se = (row[[f"{column}_{name}" for name in names]].to_numpy(np.float64) for column in ("hr", "se"))
    lines = list(zip(ratios, ratios * np.exp(-Z_95 * se), ratios * np.exp(Z_95 * se), strict=True))
    labels = [style.literal(name, 16) for name in names]
    ax = style.axes(ax, height=forest_height(len(names)))
    ax.hlines(range(len(names)), [line[1] for line in lines], [line[2] for line in lines], color=style.BLACK, lw=1)
    if np.isfinite(se).any():  # areas show each cohort's weight
        areas = 6 + 50 * (np.nanmin(se) / np.nan_to_num(se, nan=np.inf)) ** 2
        ax.scatter(ratios, range(len(names)), areas, style.BLACK, marker="s", linewidths=0)
    texts = [interval(*line) for line in lines]
    if len(names) > 1:
        for label, column, colour in (
            ("These cohorts", "hr_fixed", style.BLUE),
            ("In general", "hr_random", style.PINK),
        ):
            middle, low, high = row[[column, f"{column}_low", f"{column}_high"]].to_numpy(np.float64)
            ax.fill([low, middle, high, middle], len(labels) + np.array([0, -0.3, 0, 0.3]), color=colour, lw=0)
            lines.append((middle, low, high))
            labels.append(label)
            texts.append(interval(middle, low, high))
        low, high = row[["hr_random_pi_low", "hr_random_pi_high"]].to_numpy(np.float64)
        ax.hlines(len(labels), low, high, color=style.PINK, lw=2.5)
        ax.axhline(len(names) - 0.5, color=LIGHT_GREY, lw=0.7)
        lines.append((low, low, high))
        labels.append("A new cohort")
        texts.append(f"{low:.2f} to {high:.2f}" if np.isfinite(low) else interval(low, low, high))
    ax.axvline(1, color=style.GREY, lw=0.7, zorder=0)
    ratio_axis(ax, np.ravel(lines))
    ax.set_yticks(range(len(labels)), labels)
    ax.set(ylim=(len(labels) - 0.4, -0.6), xlabel="HR per SD (95% interval)", title=style.literal(row["gene"], 38))
    for place, text in enumerate(texts):
        padded = text + 2 * "\N{EM SPACE}"  # keeps the numbers off the labels of a plot beside this one
        ax.annotate(padded, (1.02, place), xycoords=ax.get_yaxis_transform(), va="center", fontsize="small")
    return ax


def forest_height(cohorts: int) -> float:
    return 1.5 + 0.2 * cohorts


@plot_of("meta", takes=pd.DataFrame)
def volcano(table: pd.DataFrame, *, labels: int = 4, ax: Axes | None = None) -> Axes:
    """Each gene's fixed-effect hazard ratio against the p-value of its inverse normal, coloured by FDR.

    Parameters
    ----------
    table
        From ``meta``.
    labels
        How many of the strongest genes are named on each side.
    ax
        The axes to draw on.

    Returns
    -------
    Axes
    """
    cohort_names(table)
    ax = style.axes(ax)
    rows = _by_strength(table)
    rows = rows.assign(height=-(np.log(2) + log_ndtr(-rows["z"].abs())) / np.log(10))  # p itself may round to 0
    found = rows["fdr"] < FDR
    groups = {
        "FDR of 5% or more": (rows[~found], LIGHT_GREY),
        "Lower risk": (rows[found & (rows["z"] < 0)], style.BLUE),
        "Higher risk": (rows[found & (rows["z"] > 0)], style.VERMILION),
    }
    size = 2.5 if len(rows) > 500 else 4.5
    for label, (points, colour) in groups.items():
        look: dict[str, Any] = {"ms": size, "mew": 0, "color": colour, "rasterized": True}
        ax.plot(points["hr_fixed"], points["height"], "o", label=f"{label} ({len(points):,})", **look)
    ratio_axis(ax, rows["hr_fixed"].to_numpy())
    top = 1.06 * max([1.0, *rows["height"].head(1)])
    ax.set(ylim=(0, top), xlabel="Hazard ratio per SD, fixed effect", ylabel="\N{MINUS SIGN}log10 p, these cohorts")
    _name_leaders(ax, rows.groupby(rows["z"] > 0).head(whole_number("labels", labels, 0, 15)), top)
    ax.legend(frameon=False, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, columnspacing=0.8, markerscale=1.6)
    return ax


def _name_leaders(ax: Axes, leaders: pd.DataFrame, top: float) -> None:
    """The names stand in a column beside the plot, each at least a line below the last, so that none overlap."""
    line = top / max(16, len(leaders) + 1)
    place = top + line / 2
    for rank, row in enumerate(leaders.itertuples()):
        place = max(min(row.height, place - line), (len(leaders) - rank - 0.5) * line)
        ax.annotate(
            style.literal(row.gene, 38),
            (row.hr_fixed, row.height),
            (1.02, place),
            textcoords=ax.get_yaxis_transform(),
            va="center",
            fontsize="small",
            arrowprops={"arrowstyle": "-", "color": LIGHT_GREY, "lw": 0.5, "relpos": (0, 0.5), "shrinkB": 1},
        )


@plot_of("meta", takes=pd.DataFrame)
def z_by_cohort(table: pd.DataFrame, genes: int | Sequence[str] = 25, *, ax: Axes | None = None) -> Axes:
    """A heat map of each cohort's Wald statistic. A grey cell has no estimate.

    Parameters
    ----------
    table
        From ``meta``.
    genes
        How many of the strongest genes to show, or their names.
    ax
        The axes to draw on.

    Returns
    -------
    Axes
    """
    cohort_names(table)
    if isinstance(genes, int | np.integer):
        rows = _by_strength(table).head(whole_number("genes", genes, 1, 200)).sort_values("z", ascending=False)
    else:
        rows = _rows(table, as_list(genes))
    z = cohort_z(rows)
    ax = style.axes(ax, height=heat_map_height(len(z)))
    _heat_map(ax, z, max(2.0, z.abs().max(axis=None)), 1, "z (above 0: higher risk)")
    return ax


def heat_map_height(rows: int) -> float:
    return 1.3 + 0.17 * rows


@plot_of("meta", takes=pd.DataFrame)
def cohort_agreement(table: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """For each pair of cohorts, the correlation of their z over the genes that both have.

    Parameters
    ----------
    table
        From ``meta``.
    ax
        The axes to draw on.

    Returns
    -------
    Axes
    """
    pairs = correlations(table)
    pairs = pairs.mask(np.eye(len(pairs), dtype=bool))
    ax = style.axes(ax)
    _heat_map(ax, pairs, max(0.5, pairs.abs().max(axis=None)), 2, "Correlation of z")
    return ax


@plot_of("meta", takes=pd.DataFrame)
def heterogeneity(table: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """The spread of I² over the genes, beside what chance gives where cohorts do not differ at all.

    Parameters
    ----------
    table
        From ``meta``.
    ax
        The axes to draw on.

    Returns
    -------
    Axes
    """
    cohort_names(table)
    rows = table[table["i2_dl"].notna()]
    if rows.empty:
        raise InputError("Heterogeneity needs a gene with estimates in two cohorts.")
    ax = style.axes(ax)
    edges = np.linspace(0, 1, 11)
    # This I² is 1 - (k - 1) / Q, and without heterogeneity Q is chi-squared.
    freedom = rows["cohorts"].to_numpy()[:, None] - 1
    below = chdtr(freedom, freedom / (1 - edges[1:-1])).mean(axis=0)
    shares = np.histogram(rows["i2_dl"], edges)[0] / len(rows)
    ax.bar(edges[:-1], shares, 0.1, align="edge", color=style.SKY, edgecolor="white", label="Observed")
    ax.stairs(np.diff([0, *below, 1]), edges, baseline=None, color=style.BLACK, label="By chance alone")
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.yaxis.set_major_formatter(PercentFormatter(1, 0))
    ax.set(xlim=(0, 1), xlabel="I² (DerSimonian-Laird)", ylabel="Share of rows")
    ax.legend(frameon=False)
    return ax


def _by_strength(table: pd.DataFrame) -> pd.DataFrame:
    return table[table["z"].notna()].sort_values("z", key=lambda z: -z.abs(), kind="stable")


def _rows(table: pd.DataFrame, genes: Sequence[str]) -> pd.DataFrame:
    names = [str(gene) for gene in genes]
    places = GeneFinder(pd.Index(table["gene"].astype(str))).find(names)
    absent = [name for name, place in zip(names, places, strict=True) if place < 0]
    if absent:
        raise InputError(f"The table has no row for {some(absent)}. Its rows are {some(table['gene'], 3)}.")
    return table.iloc[places]


def _heat_map(ax: Axes, values: pd.DataFrame, limit: float, digits: int, title: str) -> None:
    draw_grid(ax, values, "RdBu_r", (-limit, limit), digits)
    ax.tick_params(labelsize="small")
    ax.set(title=title, facecolor=LIGHT_GREY)  # a white cell would pass for 0
