"""Forest plots and grids of a few models."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from jointomics.analyses.validate.looks import label_of, model_looks
from jointomics.analyses.validate.selection import (
    COMMANDS,
    Models,
    ModelsShown,
    at_horizon,
    chosen_horizons,
    held_out_cohorts,
    of_same_split,
    rows_of,
)
from jointomics.engine.result import Result
from jointomics.errors import InputError, choose, some
from jointomics.report import style
from jointomics.report.forest_plot import Forest, Line, term_label
from jointomics.report.formatting import duration
from jointomics.report.grid_plot import draw_grid
from jointomics.report.plot_guard import plot_of

POOLED_METRICS = {
    "c_index": ("C-index", 0.5),
    "hr_sd": ("Hazard ratio per SD", 1.0),
    "auc_ipcw": ("AUC at {horizon}", 0.5),
    "oe_ratio": ("Observed / expected at {horizon}", 1.0),
    "ipa": ("IPA at {horizon}", 0.0),
}
"""Each one's label, and its value for a model that knows nothing or errs in nothing."""
POOLED_ROWS = {"These cohorts": "these_", "Cohorts in general": ""}
"""With the prefix of their columns in the summary."""


@plot_of(*COMMANDS)
def forest(
    result: Result,
    *,
    metric: str = "c_index",
    model: Models = None,
    horizon: float | None = None,
    design: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot a measure with its 95% interval in each test cohort, over these cohorts, and for cohorts in general.

    Parameters
    ----------
    result
        From ``validate`` or ``compare``.
    metric
        ``c_index``, ``hr_sd``, ``auc_ipcw``, ``oe_ratio`` or ``ipa``.
    model
        One or several. By default all of up to eight, and otherwise ``best`` or the first, and ``clinical``.
    horizon
        One of the run's horizons; by default the first.
    design
        By default ``leave-one-out`` where it was run, or else the first.
    ax
        The axes to draw on; new ones by default.

    Returns
    -------
    Axes
    """
    return cohort_forest(result, metric, model, horizon, design).draw(ax)


def cohort_forest(
    result: Result, metric: str, model: Models = None, horizon: float | None = None, design: str | None = None
) -> Forest:
    label, null = choose("metric", metric, POOLED_METRICS)
    roster, horizon = ModelsShown(result, design), chosen_horizons(result, horizon)[0]
    looks, cohorts = model_looks(result, roster, roster.shown(model)), held_out_cohorts(result, design)
    by_cohort = at_horizon(rows_of(result, "cohort_metrics", design, metric=metric), horizon)
    if by_cohort.empty:
        raise InputError(f"This result has no {metric} in any test cohort.")

    def lines_of(group: str, rows: pd.DataFrame, prefix: str = "", pooled: bool = False) -> list[Line]:
        numbers = np.transpose([rows[prefix + name].to_numpy(np.float64) for name in ("estimate", "low", "high")])
        found = dict(zip(rows["model"], numbers, strict=True))
        lines = []
        for name, look in looks.items():
            estimate, low, high = found.get(name, [np.nan] * 3)
            lines.append(Line(group, estimate, low, high, label_of(name), look["color"], pooled))
        return lines

    lines = []
    for cohort in cohorts:
        lines += lines_of(style.literal(cohort, 18), by_cohort[by_cohort["cohort"] == cohort])
    if len(cohorts) > 1:
        summary = at_horizon(rows_of(result, "summary", design, metric=metric, versus=None), horizon)
        for group, prefix in POOLED_ROWS.items():
            if f"{prefix}estimate" in summary:  # 0.1.0 pooled only for cohorts in general
                lines += lines_of(group.replace(" in ", " in\n"), summary, prefix, pooled=True)
    title = lines[0].series if len(looks) == 1 else ""
    return Forest(lines, label.format(horizon=duration(horizon, result.study.time_unit)), null, title)


@plot_of(*COMMANDS)
def multivariable_cox(
    result: Result, cohort: str, *, model: str | None = None, design: str | None = None, ax: Axes | None = None
) -> Axes:
    """Plot the hazard ratios of the score and the covariates in one test cohort, each alone and beside the others.

    Parameters
    ----------
    result
        From ``validate`` or ``compare``, of a study with covariates.
    cohort
        A test cohort.
    model
        By default ``best``, or else the first.
    design
        By default ``leave-one-out`` where it was run, or else the first.
    ax
        The axes to draw on; new ones by default.

    Returns
    -------
    Axes
    """
    return cox_forest(cox_rows(result, cohort, ModelsShown(result, design).one(model), design)).draw(ax)


def cox_rows(result: Result, cohort: str, model: str, design: str | None = None) -> pd.DataFrame:
    """From the first split that tests the cohort."""
    rows = rows_of(result, "multivariable_cox", design)
    rows = rows[rows["model"] == model]
    fitted = rows["cohort"][rows["hr"].notna()].unique()
    if cohort not in fitted:
        others = f"only in {some(fitted, 20)}" if len(fitted) else "or in any other cohort"
        raise InputError(f"The model {model!r} was not set beside the covariates in {cohort!r}, {others}.")
    rows = rows[rows["cohort"] == cohort]
    if "test" in rows and rows["test"].notna().all():
        return of_same_split(rows, rows[rows["hr"].notna()])
    return rows


def cox_forest(rows: pd.DataFrame) -> Forest:
    lines = []
    for row in rows.to_dict("records"):
        for column, series, colour in (("hr_alone", "Alone", style.GREY), ("hr", "Adjusted", style.BLUE)):
            ratio, low, high, p = (row[column + suffix] for suffix in ("", "_low", "_high", "_p"))
            lines.append(Line(term_label(row["term"]), ratio, low, high, series, colour, p=p))
    first = rows.iloc[0]
    title = f"{style.literal(first['cohort'], 18)}: {first['n']:,.0f} patients, {first['events']:,.0f} events"
    return Forest(lines, "Hazard ratio", 1.0, title)


@plot_of(*COMMANDS)
def heat_map(result: Result, *, model: str | None = None, metric: str = "auc", ax: Axes | None = None) -> Axes:
    """Plot one model's measure by training cohort and test cohort, in the design ``pairwise``.

    For many models by test cohort, see ``model_heat_map``.

    Parameters
    ----------
    result
        From ``validate`` or ``compare``, with the design ``pairwise``.
    model
        By default ``best``, or else the first.
    metric
        ``auc``, ``auc_ipcw``, ``c_index`` or ``c_uno``, at the first horizon.
    ax
        The axes to draw on; new ones by default.

    Returns
    -------
    Axes
    """
    label = choose("metric", metric, {"auc": "AUC", "auc_ipcw": "AUC (IPCW)", "c_index": "C", "c_uno": "Uno's C"})
    rows, names = rows_of(result, "metrics", "pairwise", first_horizon=True), result.study.names
    model = ModelsShown(result, "pairwise").one(model)
    values = rows[rows["model"] == model].pivot(index="train", columns="test", values=metric)
    reach = max(0.05, (rows[metric] - 0.5).abs().fillna(0).max())
    ax = draw_grid(style.axes(ax), values.reindex(names, columns=names), "PuOr", (0.5 - reach, 0.5 + reach), 2)
    ax.set(xlabel="Tested on", ylabel="Trained on", title=f"{label_of(model)}: {label}")
    return ax
