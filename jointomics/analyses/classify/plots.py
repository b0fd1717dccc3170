"""The plots of ``classify``."""

import numpy as np
from matplotlib.axes import Axes

from jointomics.analyses.classify.classifiers.classifier import INTEGRATIONS
from jointomics.analyses.classify.result_rows import model_rows, rows_of
from jointomics.engine.result import Result
from jointomics.errors import InputError, choose
from jointomics.report import style
from jointomics.report.survival_plot import survival_curves

MOST_FEATURES = 15


def list_height(rows: int) -> float:
    """The height in inches of a plot with one line a model."""
    return 0.8 + 0.19 * max(rows, 2)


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
    outcome = members.require_outcome()[members.samples.get_indexer(rows["sample"])]
    groups = {f"Called {call}": outcome[(rows.call == call).to_numpy()] for call in ("good", "poor")}
    ax = survival_curves(groups, unit=result.study.time_unit, colours=[style.BLUE, style.VERMILION], ax=ax)
    ax.axvline(result.settings["horizon"], color=style.GREY, lw=0.7, zorder=0)
    title = style.literal(rows.model.iloc[0])
    if len(result.study) > 1:
        title += f"\n{style.literal(members.name)}"
    ax.set_title(title)
    return ax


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
