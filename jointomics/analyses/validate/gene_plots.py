"""Which genes the models chose."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from jointomics.analyses.validate.selection import COMMANDS, Models, ModelsShown, by_fit, rows_of
from jointomics.engine.result import Result
from jointomics.errors import InputError, count, whole_number
from jointomics.report import style
from jointomics.report.grid_plot import draw_grid
from jointomics.report.plot_guard import plot_of

GENES_SHOWN = 25


def chosen_genes(result: Result, design: str | None = None) -> pd.DataFrame:
    """``model``, ``split``, ``gene``, ``weight`` and ``given``, of the genes that a fit kept."""
    rows = by_fit(rows_of(result, "signatures", design), ["model", "gene"])
    rows = rows.assign(given=rows["signature"].notna() if "signature" in rows else False)
    return rows.loc[rows["weight"] != 0, ["model", "split", "gene", "weight", "given"]]


def gene_choices(result: Result, model: Models = None, design: str | None = None) -> pd.DataFrame:
    """``chosen_genes`` with a number for each ``fit``. By default ``best`` and published genes are left out."""
    roster, rows = ModelsShown(result, design), chosen_genes(result, design)
    if model is None:
        rows = rows[~rows["given"] & (rows["model"] != roster.best)]
    else:
        rows = rows[rows["model"].isin(roster.shown(model))]
    return rows.assign(fit=rows.groupby(["model", "split"]).ngroup())


@plot_of(*COMMANDS)
def gene_frequency(
    result: Result, *, genes: int = GENES_SHOWN, model: Models = None, design: str | None = None, ax: Axes | None = None
) -> Axes:
    """Plot how often the commonest genes were selected over all models and splits, and with which sign.

    Parameters
    ----------
    result
        From ``validate`` or ``compare``.
    genes
        How many to show.
    model
        One or several. By default all but ``best``, which repeats another, and published signatures.
    design
        By default ``leave-one-out`` where it was run, or else the first.
    ax
        The axes to draw on; new ones by default.

    Returns
    -------
    Axes
    """
    genes, rows = whole_number("genes", genes, 1, 500), gene_choices(result, model, design)
    if rows.empty:
        raise InputError("No model of this result selected genes of its own.")
    weight, fits = rows["weight"].to_numpy(np.float64), rows["fit"].nunique()
    kinds = pd.DataFrame({"Higher risk": weight > 0, "Lower risk": weight < 0, "No sign": np.isnan(weight)})
    shares = kinds.groupby(rows["gene"].to_numpy()).sum() / fits
    shares = shares.loc[shares.sum(axis=1).round(9).sort_values(ascending=False, kind="stable").index[:genes]]
    ax = style.axes(ax, height=list_height(len(shares)))
    places, start = np.arange(len(shares)), np.zeros(len(shares))
    for kind, colour in zip(shares, (style.VERMILION, style.BLUE, style.GREY), strict=True):
        end = start + shares[kind].to_numpy()
        if shares[kind].any():
            ax.hlines(places, start, end, color=colour, lw=6, label=kind)
        start = end
    style.name_rows(ax, [style.literal(gene, 18) for gene in shares.index])
    ax.set(xlim=(0, 1), xlabel=f"Selected in this share of {count(fits, 'fit')}")
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    style.legend(ax, "lower center", bbox_to_anchor=(0.45, 1), ncols=3, handlelength=0.7, columnspacing=1)
    return ax


def list_height(rows: int) -> float:
    return 0.85 + 0.135 * rows


@plot_of(*COMMANDS)
def overlap(result: Result, *, model: Models = None, design: str | None = None, ax: Axes | None = None) -> Axes:
    """Plot how many genes two models share within a split, and on the diagonal one model between splits.

    Parameters
    ----------
    result
        From ``validate`` or ``compare``.
    model
        Several names; by default the first twelve gene models.
    design
        By default ``leave-one-out`` where it was run, or else the first.
    ax
        The axes to draw on; new ones by default.

    Returns
    -------
    Axes
    """
    rows = chosen_genes(result, design)
    models = ModelsShown(result, design).shown(model) if model else rows["model"].unique()[:12]
    chosen = {name: rows[rows["model"] == name] for name in models}
    pairs = {name: set(zip(kept["split"], kept["gene"], strict=True)) for name, kept in chosen.items() if len(kept)}
    if not pairs:
        raise InputError("No gene model of this result could be fitted.")
    shared, size = np.full((len(pairs), len(pairs)), np.nan), 1.0
    for place, (name, genes) in enumerate(pairs.items()):
        uses, fits = chosen[name]["gene"].value_counts().to_numpy(), chosen[name]["split"].nunique()
        shared[place] = [len(genes & others) / fits for others in pairs.values()]
        shared[place, place] = (uses * (uses - 1)).sum() / (fits * (fits - 1)) if fits > 1 else np.nan
        size = max(size, len(genes) / fits)
    ax = draw_grid(style.axes(ax), pd.DataFrame(shared, list(pairs), list(pairs)), "Blues", (0, size), 0)
    ax.set_title("Genes in common, on average")
    return ax
