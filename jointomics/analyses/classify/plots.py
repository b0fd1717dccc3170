"""The plots of ``classify``."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from jointomics.analyses.classify.chosen_features import MOST_CORRELATED_GENES
from jointomics.analyses.classify.classifiers.classifier import INTEGRATIONS
from jointomics.analyses.classify.result_rows import model_rows, rows_of
from jointomics.arrays import Floats, Ints
from jointomics.engine.result import Result
from jointomics.errors import InputError, choose
from jointomics.report import style
from jointomics.report.outcomes import outcome_of
from jointomics.report.plot_guard import plot_of
from jointomics.report.survival_plot import survival_curves

MOST_FEATURES = 15
MOST_NAMED_GENES = 30


def list_height(rows: int) -> float:
    """The height in inches of a plot with one line a model."""
    return 0.8 + 0.19 * max(rows, 2)


@plot_of("classify")
def classifier_ranking(
    result: Result,
    *,
    metric: str = "error",
    design: str | None = None,
    group: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot each model's error or AUC with its 95% interval.

    Parameters
    ----------
    result
        From ``classify``.
    metric
        ``error`` or ``auc``.
    design, group
        The design and subgroup to show; by default the first.
    ax
        The axes to draw on; by default new ones.

    Returns
    -------
    Axes
    """
    metric, label = choose("metric", metric, {"error": ("error", "Balanced error"), "auc": ("auc", "AUC")})
    rows = rows_of(result, "classifiers", design, group)
    ax = style.axes(ax, height=list_height(len(rows)))
    places = np.arange(len(rows))
    colours = list(rows.integration.map(style.colours(INTEGRATIONS)))
    ax.axvline(0.5, color=style.GREY, lw=0.7)
    ax.hlines(places, rows[f"{metric}_low"], rows[f"{metric}_high"], color=colours, lw=1.2)
    ax.scatter(rows[metric], places, 16, colours, zorder=3)
    ax.set_yticks(places, [style.literal(model, 26) for model in rows.model])
    ax.set(ylim=(len(rows) - 0.5, -0.5), xlabel=f"{label} (95% interval)")
    return ax


@plot_of("classify")
def classifier_curves(
    result: Result,
    *,
    model: str | None = None,
    cohort: str | None = None,
    design: str | None = None,
    group: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot the survival of one cohort's patients, labelled or not, by the call that most held-out predictions made.

    Parameters
    ----------
    result
        From ``classify``.
    model
        A classifier and an integration, such as ``"nmc, late-or"``; by default the first.
    cohort, design, group
        The test cohort, design and subgroup to show; by default the first.
    ax
        The axes to draw on; by default new ones.

    Returns
    -------
    Axes
    """
    rows = model_rows(rows_of(result, "classifier_calls", design, group), model)
    members = result.study[cohort or rows.cohort.iloc[0]]
    rows = rows[rows.cohort == members.name]
    if rows.empty:
        raise InputError(f"No patient of {members.name!r} was tested. Choose a test cohort.")
    outcome = outcome_of(result, rows)
    groups = {f"Called {call}": outcome[(rows.call == call).to_numpy()] for call in ("good", "poor")}
    ax = survival_curves(groups, unit=result.study.time_unit, colours=[style.BLUE, style.VERMILION], ax=ax)
    ax.axvline(result.settings["horizon"], color=style.GREY, lw=0.7, zorder=0)
    title = style.literal(rows.model.iloc[0])
    if len(result.study) > 1:
        title += f"\n{style.literal(members.name)}"
    ax.set_title(title)
    return ax


@plot_of("classify")
def chosen_features(
    result: Result,
    *,
    model: str | None = None,
    design: str | None = None,
    group: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot the features that a model chose most often: genes in blue, and covariates in orange.

    Parameters
    ----------
    result
        From ``classify``.
    model
        A classifier and an integration, such as ``"nmc, late-or"``; by default the first.
    design, group
        The design and subgroup to show; by default the first.
    ax
        The axes to draw on; by default new ones.

    Returns
    -------
    Axes
    """
    rows = model_rows(rows_of(result, "classifier_features", design, group), model)
    rows = rows.sort_values(["share", "final_rank"], ascending=[False, True]).head(MOST_FEATURES)
    ax = style.axes(ax)
    ax.barh(range(len(rows)), rows.share, color=list(rows.kind.map({"gene": style.BLUE, "covariate": style.ORANGE})))
    ax.set_yticks(range(len(rows)), [style.literal(name, 22) for name in rows.feature])
    ax.set(
        xlim=(0, 1), ylim=(MOST_FEATURES - 0.4, -0.6), xlabel="Share of fits", title=style.literal(rows.model.iloc[0])
    )
    return ax


@plot_of("classify")
def feature_correlations(
    result: Result, *, model: str | None = None, group: str | None = None, ax: Axes | None = None
) -> Axes:
    """Plot the correlations among a final classifier's genes and covariates, as in van Vliet's figure 7.

    Genes come first, then the covariates, each with similar ones side by side.

    Parameters
    ----------
    result
        From ``classify``.
    model
        A classifier and an integration, such as ``"nmc, late-or"``. By default the one with the lowest error among
        those that read both genes and covariates, or else among all.
    group
        The subgroup; by default the first.
    ax
        The axes to draw on; by default new ones.

    Returns
    -------
    Axes
    """
    final = rows_of(result, "classifier_features", group=group).dropna(subset="final_rank")
    rows = model_rows(final, model or best_final_model(result, group))
    genes = rows.feature[(rows.kind == "gene") & (rows.final_rank <= MOST_CORRELATED_GENES)]
    covariates = rows.feature[rows.kind == "covariate"]
    features = pd.MultiIndex.from_arrays(
        [[*genes, *covariates], ["gene"] * len(genes) + ["covariate"] * len(covariates)]
    )

    pairs = result.classifier_correlations[result.classifier_correlations.group == rows.group.iloc[0]]
    first = features.get_indexer(pd.MultiIndex.from_frame(pairs[["feature", "kind"]]))
    second = features.get_indexer(pd.MultiIndex.from_frame(pairs[["other", "other_kind"]]))
    both = (first >= 0) & (second >= 0)
    matrix = np.eye(len(features))
    matrix[first[both], second[both]] = matrix[second[both], first[both]] = pairs.correlation[both]
    kinds = np.split(np.arange(len(features)), [len(genes)])
    order = np.concatenate([places[_clustered(matrix[places])] for places in kinds])

    # Among many genes a covariate gets a wider band, so that its name fits.
    widths = np.where(order < len(genes), 1.0, max(1.0, len(genes) / MOST_NAMED_GENES))
    edges = np.append(0, np.cumsum(widths))
    ax = style.axes(ax, 6.0, 5.0)
    mesh = ax.pcolormesh(edges, edges, matrix[np.ix_(order, order)], cmap="RdBu_r", vmin=-1, vmax=1, rasterized=True)
    ax.figure.colorbar(mesh, ax=ax, shrink=0.6, label="Correlation")
    ticks = list(edges[:-1] + widths / 2)
    names = [style.literal(name, 18) for name in features.get_level_values(0)[order]]
    if len(genes) > MOST_NAMED_GENES:
        ticks, names = [len(genes) / 2, *ticks[len(genes) :]], [f"{len(genes)} genes", *names[len(genes) :]]
    ax.set_xticks(ticks, names, rotation=90, size=6.5)
    ax.set_yticks(ticks, names, size=6.5)
    if len(genes) and len(covariates):
        ax.axhline(len(genes), color=style.BLACK, lw=0.7)
        ax.axvline(len(genes), color=style.BLACK, lw=0.7)
    ax.set(ylim=(edges[-1], 0), aspect="equal", title=style.literal(rows.model.iloc[0]))
    return ax


def best_final_model(result: Result, group: str | None) -> str | None:
    """The default ``model`` of ``feature_correlations``. None if no final classifier was fitted."""
    final = rows_of(result, "classifier_features", group=group).dropna(subset="final_rank")
    kinds = final.groupby("model").kind.nunique()
    candidates = kinds.index[kinds == kinds.max()]
    ranked = rows_of(result, "classifiers", group=group).sort_values("error", kind="stable").model
    return next(iter(ranked[ranked.isin(candidates)]), None)


def _clustered(rows: Floats) -> Ints:
    """An order that puts similar rows side by side."""
    from scipy.cluster.hierarchy import leaves_list, linkage

    if len(rows) < 3:
        return np.arange(len(rows))
    return np.asarray(leaves_list(linkage(np.nan_to_num(rows), "average", optimal_ordering=True)), np.int64)
