"""The plots of ``variance``."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from jointomics.analyses.variance.auc import EVERYONE
from jointomics.analyses.variance.text import marked
from jointomics.engine.result import Result
from jointomics.learners.multikernel.terms import CLINICAL, RESIDUAL
from jointomics.report import style
from jointomics.report.chosen_rows import LAST, chosen_rows
from jointomics.report.formatting import intervals
from jointomics.report.outcomes import outcome_of
from jointomics.report.plot_guard import plot_of
from jointomics.report.survival_plot import survival_curves

LIGHT_GREY = "#DDDDDD"
MODEL_WIDTH = 48


def _term_colours(result: Result) -> dict[str, str]:
    terms = [term for term in result.variance["term"] if term not in (CLINICAL, RESIDUAL)]
    return {CLINICAL: "#555555", **style.colours(terms), RESIDUAL: LIGHT_GREY}


def _chosen(table: pd.DataFrame, **wanted: str | None) -> pd.DataFrame:
    """The largest model stands last, and is the one to show."""
    return chosen_rows(table, wanted, LAST)


def _tick_label(share: float, place: object) -> str:
    return f"{100 * share:g}%"


def _name(rows: pd.DataFrame) -> str:
    return style.literal(rows["model"].iloc[0], MODEL_WIDTH) + marked(rows)


@plot_of("variance")
def variance_shares(result: Result, *, ax: Axes | None = None) -> Axes:
    """Plot one stacked bar of shares for each model.

    Parameters
    ----------
    result
        From ``variance``.
    ax
        The axes to draw on; by default new ones.

    Returns
    -------
    Axes
    """
    ax, colours = style.axes(ax, 7.0), _term_colours(result)
    models, bars = [rows for _, rows in result.variance.groupby("model", sort=False)], {}
    for place, rows in enumerate(models):
        left = 0.0
        for term, share in rows[["term", "share"]].dropna().itertuples(index=False):
            bars[term] = ax.barh(place, share, 0.62, left, color=colours[term], edgecolor="white", lw=0.6)
            if share >= 0.055:
                ink = style.BLACK if colours[term] in (LIGHT_GREY, style.ORANGE, style.SKY) else "white"
                ax.text(left + share / 2, place, f"{share:.0%}", ha="center", va="center", color=ink, size=7.5)
            left += share
    ax.set_yticks(range(len(models)), list(map(_name, models)))
    ax.set(xlim=(0, 1), ylim=(len(models) - 0.5, -0.5), xlabel="Share of the variance of log time")
    ax.xaxis.set_major_formatter(_tick_label)
    shown = [term for term in colours if term in bars]
    handles, labels = [bars[term] for term in shown], list(map(style.literal, shown))
    ax.legend(handles, labels, frameon=False, ncols=4, loc="lower right", bbox_to_anchor=(1, 1))
    return ax


@plot_of("variance")
def permuted_shares(result: Result, *, ax: Axes | None = None) -> Axes:
    """Plot each layer's share and 95% interval, beside those with its patients permuted.

    Parameters
    ----------
    result
        From ``variance``.
    ax
        The axes to draw on; by default new ones.

    Returns
    -------
    Axes
    """
    ax, rows = style.axes(ax, 7.0), result.variance.dropna(subset="permuted_share")
    places = np.arange(len(rows))
    kinds = {"As measured": ("", -0.15, style.BLUE, "o"), "Permuted": ("permuted_", 0.15, style.GREY, "s")}
    for label, (prefix, shift, colour, marker) in kinds.items():
        ax.hlines(places + shift, rows[f"{prefix}low"], rows[f"{prefix}high"], colour, lw=1.3)
        ax.plot(rows[f"{prefix}share"], places + shift, marker, color=colour, ms=4, label=label, clip_on=False)
    names = [f"{style.literal(rows['term'].iloc[place])}\nin {_name(rows.iloc[[place]])}" for place in places]
    ax.set_yticks(places, names)
    ax.set(xlim=(0, None), ylim=(max(len(rows), 1) - 0.5, -0.5), xlabel="Share of the variance of log time")
    ax.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    ax.xaxis.set_major_formatter(_tick_label)
    ax.legend(frameon=False, ncols=2, loc="lower right", bbox_to_anchor=(1, 1))
    return ax


@plot_of("variance")
def auc_by_year(
    result: Result, group: str = EVERYONE, design: str | None = None, *, ax: Axes | None = None, legend: bool = True
) -> Axes:
    """Plot each model's held-out AUC by horizon.

    Parameters
    ----------
    result
        From ``variance`` with a design.
    group
        ``"all"``, or a treatment group such as ``"hormone=1"``.
    design
        By default the last.
    legend
        Whether to name the models.
    ax
        The axes to draw on; by default new ones.

    Returns
    -------
    Axes
    """
    ax, aucs = style.axes(ax), _chosen(result.variance_auc, design=design)
    rows, colours = _chosen(aucs, group=group), style.colours(m for m in aucs["model"] if m != CLINICAL)
    x = "year" if result.study.time_unit else "horizon"
    gap = (np.ptp(rows[x].to_numpy()) or rows[x].max()) / 70
    models = rows.groupby("model", sort=False)
    for number, (model, of_model) in enumerate(models):
        colour, at = colours.get(model, style.BLACK), of_model[x] + gap * (number - (len(models) - 1) / 2)
        marker = style.MARKERS[number % len(style.MARKERS)]
        ax.plot(at, of_model["auc"], marker=marker, ms=3.5, lw=1.2, color=colour, label=_name(of_model))
        ax.vlines(at, of_model["auc_low"], of_model["auc_high"], colour, lw=0.7, alpha=0.6)
    ax.axhline(0.5, color=style.GREY, lw=0.7, ls=":")
    ax.set(ylim=(min(0.45, np.nan_to_num(aucs["auc"].min(), nan=1) - 0.03), 1), ylabel="AUC")
    who = "All patients" if group == EVERYONE else style.literal(group)
    ax.set(xlabel="Year" if x == "year" else "Time", title=f"{who} (n = {rows['n'].max():,}){marked(rows)}")
    if legend:
        ax.legend(frameon=False, loc="best")
    return ax


@plot_of("variance")
def quartile_curves(
    result: Result, model: str | None = None, design: str | None = None, *, ax: Axes | None = None
) -> Axes:
    """Plot survival in the outer quartiles of a model's held-out predictions.

    Parameters
    ----------
    result
        From ``variance`` with a design.
    model
        Such as ``"clinical+expression"``; by default the last.
    design
        By default the last.
    ax
        The axes to draw on; by default new ones.

    Returns
    -------
    Axes
    """
    rows = _chosen(result.variance_quartiles, design=design, model=model)
    groups = {
        f"{group.capitalize()} risk": outcome_of(result, members)
        for group, members in rows.groupby("group", sort=False)
    }
    colours = [style.VERMILION if name.startswith("High") else style.BLUE for name in groups]
    ax = survival_curves(groups, unit=result.study.time_unit, colours=colours, ax=ax)
    ax.set_title(_name(rows), size=8)
    return ax


@plot_of("variance")
def predicted_time(
    result: Result, model: str | None = None, design: str | None = None, *, ax: Axes | None = None
) -> Axes:
    """Plot observed against predicted time among held-out patients with an event, with their correlation.

    Both are relative to the geometric mean of such patients in the cohort. Repeats are averaged.

    Parameters
    ----------
    result
        From ``variance`` with a design.
    model
        Such as ``"clinical+expression"``; by default the last.
    design
        By default the last.
    ax
        The axes to draw on; by default new ones.

    Returns
    -------
    Axes
    """
    row = _chosen(result.variance_correlation, design=design, model=model)
    scores = _chosen(result.variance_scores, design=row["design"].iloc[0], model=row["model"].iloc[0])
    patients = scores.groupby(["cohort", "sample"], as_index=False)["score"].mean()
    outcome = outcome_of(result, patients)
    timed = outcome.event & (outcome.time > 0)
    logs = pd.DataFrame({"predicted": -patients["score"][timed], "observed": np.log(outcome.time[timed])})
    groups = np.zeros(len(logs)) if result.settings["pooled"] else patients["cohort"][timed]
    relative = np.exp(logs - logs.groupby(groups).transform("mean"))

    ax = style.axes(ax)
    ax.scatter(relative["predicted"], relative["observed"], 7, style.BLUE, alpha=0.5, lw=0)
    ax.set(xlabel="Predicted time, relative to the cohort", ylabel="Observed time, relative to the cohort")
    for set_scale, axis in ((ax.set_xscale, ax.xaxis), (ax.set_yscale, ax.yaxis)):
        set_scale("log", base=2)
        axis.set_major_formatter(lambda ratio, place: f"{ratio:g}" if ratio >= 1 else f"1/{1 / ratio:g}")
    ax.set_title(f"{_name(row)}\nr = {intervals(row, 'correlation')[0]}, {row['events'].iloc[0]:,} events", size=8)
    return ax


@plot_of("variance")
def traces(result: Result, model: str | None = None, term: str | None = None, *, ax: Axes | None = None) -> Axes:
    """Plot a term's share along each chain.

    Parameters
    ----------
    result
        From ``variance``.
    model
        Such as ``"clinical+expression"``; by default the last.
    term
        By default the residual.
    ax
        The axes to draw on; by default new ones.

    Returns
    -------
    Axes
    """
    ax, rows = style.axes(ax), _chosen(result.variance_traces, model=model, term=term)
    for number, (_, chain) in enumerate(rows.groupby("chain")):
        ax.plot(chain["iteration"], chain["share"], lw=0.5, alpha=0.8, color=style.PALETTE[number % len(style.PALETTE)])
    row = _chosen(result.variance, model=rows["model"].iloc[0], term=rows["term"].iloc[0])
    ax.set(xlabel="Iteration", ylabel=f"Share of {style.literal(rows['term'].iloc[0], 22)}")
    ax.set_title(_name(row), size=8)
    return ax


@plot_of("variance")
def inclusion(
    result: Result, model: str | None = None, layer: str | None = None, top: int = 15, *, ax: Axes | None = None
) -> Axes:
    """Plot the most probable features of a spike-and-slab layer, with the range among chains.

    Parameters
    ----------
    result
        From ``variance`` with ``spike_slab``.
    model
        Such as ``"clinical+expression"``; by default the last.
    layer
        By default the last with that prior.
    top
        The number of features.
    ax
        The axes to draw on; by default new ones.

    Returns
    -------
    Axes
    """
    ax, rows = style.axes(ax), _chosen(result.variance_inclusion, model=model, layer=layer).head(top)
    places, longer = np.arange(len(rows)), rows["effect"].to_numpy() > 0
    for label, shown, colour in (("Longer survival", longer, style.BLUE), ("Shorter survival", ~longer, style.ORANGE)):
        if shown.any():
            ax.barh(places[shown], rows["inclusion"][shown], 0.7, color=colour, label=label)
    ax.hlines(places, rows["lowest_chain"], rows["highest_chain"], style.BLACK, lw=0.8)
    ax.set_yticks(places, [style.literal(name, 20) for name in rows["feature"]])
    ax.set(xlim=(0, 1), ylim=(len(rows) - 0.4, -0.6), xlabel="Inclusion probability")
    ax.set_title(_name(rows), size=8)
    ax.legend(frameon=False, loc="best")
    return ax
