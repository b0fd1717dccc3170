"""Many models side by side."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from jointomics.analyses.validate.gene_plots import list_height
from jointomics.analyses.validate.selection import COMMANDS, ModelsShown, by_fit, held_out_cohorts, rows_of
from jointomics.engine.clinical_cox import CLINICAL
from jointomics.engine.result import Result
from jointomics.errors import InputError, choose, count, whole_number
from jointomics.report import style
from jointomics.report.accounts import Margins
from jointomics.report.formatting import duration
from jointomics.report.grid_plot import LONGEST_LABEL, MOST_ANNOTATED_COLUMNS, draw_grid
from jointomics.report.plot_guard import plot_of

MEAN = "Mean"
LIKE_TOP = "\N{BLACK CIRCLE}"
MODELS_SHOWN = 20


def models_by_cohort(result: Result, metric: str = "c_index", design: str | None = None) -> pd.DataFrame:
    """A row for each model, highest first. The last column is the mean, which needs every cohort that any model has.

    Without a bootstrap there are no estimates by cohort, and the columns are the test sets.
    """
    if "cohort_metrics" in result.tables:
        rows = rows_of(result, "cohort_metrics", design, first_horizon=True, metric=metric)
        columns = held_out_cohorts(result, design)
    else:
        rows = rows_of(result, "metrics", design, first_horizon=True)
        rows = rows.assign(cohort=rows["test"].fillna("All folds"), estimate=rows[metric])
        columns = list(rows["cohort"].unique())
    rows = rows.reindex(columns=["model", "cohort", "estimate", "events"]).fillna({"events": 1})
    cells = rows.astype({"estimate": float, "events": float}).groupby(["model", "cohort"]).mean()
    shape = {"index": list(ModelsShown(result, design).methods), "columns": columns}
    values, events = (cells[name].unstack().reindex(**shape) for name in ("estimate", "events"))
    judged = values.columns[values.notna().any()]
    mean = (values * events)[judged].sum(axis=1, skipna=False, min_count=1) / events[judged].sum(axis=1)
    values.insert(len(columns), MEAN, mean, allow_duplicates=True)
    return values.iloc[np.argsort(-mean.to_numpy(), kind="stable")]


def heat_map_size(values: pd.DataFrame, rows: int) -> tuple[float, float, Margins | None]:
    """For so many of the rows."""
    left = style.text_width(style.literal(name, LONGEST_LABEL) for name in values.index) * 1.05 + 0.2
    top = 0.15 + 0.7 * style.text_width((style.literal(name, 36) for name in values.columns), 8.5)
    margins = Margins(left, 0.3, max(0.3, top - 0.2), top)
    width = left + margins.right + max(2.0, min(0.44 * values.shape[1], 5.0))
    height = top + 0.3 + 0.15 * rows
    return width, height, margins if values.shape[1] <= MOST_ANNOTATED_COLUMNS else None


@plot_of(*COMMANDS)
def model_heat_map(
    result: Result,
    *,
    metric: str = "c_index",
    places: tuple[int, int] | None = None,
    design: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot every model by test cohort, with their mean weighted by events, highest first.

    ``best`` and ``clinical`` stand apart at the top, in bold. Published signatures are in italics. A dot marks the
    models whose C-index cannot be told from the top one's. A model that missed a cohort has no mean, and comes last.

    Parameters
    ----------
    result
        From ``validate`` or ``compare``.
    metric
        ``c_index``, or ``auc_ipcw`` at the first horizon.
    places
        The first and last place to show, such as ``(1, 50)``; by default all. Colours are the same in every part.
    design
        By default ``leave-one-out`` where it was run, or else the first.
    ax
        The axes to draw on; new ones by default.

    Returns
    -------
    Axes
    """
    horizon = duration(result.settings["summary_horizon"], result.study.time_unit)
    label = choose("metric", metric, {"c_index": "C-index", "auc_ipcw": f"AUC at {horizon}"})
    values = models_by_cohort(result, metric, design)
    apart = [model for model in (ModelsShown(result, design).best, CLINICAL) if model in values.index]
    ranked = [model for model in values.index if model not in apart]
    first, last = places or (1, len(ranked))
    first = whole_number("the first of places", first, 1, max(len(ranked), 1))
    shown = [*apart, *ranked[first - 1 : last]]
    width, height, _ = heat_map_size(values, len(shown))
    reach = 1.15 * max(0.05, np.nan_to_num(np.abs(values.to_numpy() - 0.5)).max())
    ax = draw_grid(style.axes(ax, width + 0.5, height), values.loc[shown], "PuOr", (0.5 - reach, 0.5 + reach), 2)
    ax.tick_params(labeltop=True, labelbottom=False)
    ax.tick_params(axis="y", labelsize=style.SMALL)
    for tick in ax.get_xticklabels():
        tick.set(rotation=40, ha="left", rotation_mode="anchor")
    ax.axvline(values.shape[1] - 1, color="white", lw=4)
    ax.axhline(len(apart), color="white", lw=3)
    published, like_top = _published(result, design), _like_top(result, design) if metric == "c_index" else set()
    beside = style.shifted(ax, ax.get_yaxis_transform(), right=0.04)
    for place, (model, tick) in enumerate(zip(shown, ax.get_yticklabels(), strict=True)):
        tick.set(weight="bold" if model in apart else "normal", style="italic" if model in published else "normal")
        if model in like_top:
            style.write(ax, 1, place + 0.5, LIKE_TOP, beside, size=6)
    if like_top:
        label += f"; {LIKE_TOP} like the top model"
    ax.set_xlabel(label, size=style.SMALL)
    return ax


def _published(result: Result, design: str | None) -> set[str]:
    rows = rows_of(result, "metrics", design)
    return set(rows["model"][rows["signature"].notna()]) if "signature" in rows else set()


def _like_top(result: Result, design: str | None) -> set[str]:
    if "ranking" not in result.tables:
        return set()
    rows = rows_of(result, "ranking", design)
    return set(rows["model"][rows["like_top"].isin([True])])


def choices_of_best(result: Result, design: str | None = None) -> pd.DataFrame:
    """The rows of the table ``best``, with a number for each ``split``."""
    rows = by_fit(rows_of(result, "best", design), ["model"])
    return rows.assign(chosen=rows["chosen"].isin([True]))


@plot_of(*COMMANDS)
def best_choices(
    result: Result, *, models: int = MODELS_SHOWN, design: str | None = None, ax: Axes | None = None
) -> Axes:
    """Plot the cross-fitted C-index on training patients by which ``best`` chose, with a point for each split.

    Parameters
    ----------
    result
        From ``compare``, or from ``validate`` with the learner ``best``.
    models
        How many to show: those that were chosen, and then the highest.
    design
        By default ``leave-one-out`` where it was run, or else the first.
    ax
        The axes to draw on; new ones by default.

    Returns
    -------
    Axes
    """
    models, rows = whole_number("models", models, 1, 500), choices_of_best(result, design)
    if rows.empty:
        raise InputError("The learner best chose nothing in this design. Its note in metrics says why.")
    rivals = rows.groupby("model", sort=False).agg(chosen=("chosen", "sum"), inner_c=("inner_c", "mean"))
    names = rivals.sort_values(["chosen", "inner_c"], ascending=False, kind="stable").index[:models]
    rows = rows[rows["model"].isin(names)]
    places, chosen = names.get_indexer(rows["model"]), rows["chosen"].to_numpy()
    inner_c = rows["inner_c"].to_numpy(np.float64)
    ax = style.axes(ax, 6.0, list_height(len(names)) + 0.3)
    ax.plot(inner_c[~chosen], places[~chosen], "o", color=style.GREY, mfc="none", ms=3.5, label="Not chosen")
    ax.plot(inner_c[chosen], places[chosen], "D", color=style.VERMILION, ms=4, label="Chosen")
    style.name_rows(ax, [style.literal(name, LONGEST_LABEL) for name in names])
    ax.grid(axis="y", color=style.STRIPE)
    ax.locator_params(axis="x", nbins=5)
    ax.set_xlabel(f"C-index in training, {count(rows['split'].nunique(), 'split')}")
    style.legend(ax, "lower center", bbox_to_anchor=(0.5, 1), ncols=2, handletextpad=0.1)
    return ax
