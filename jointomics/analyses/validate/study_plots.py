"""Plots across all test cohorts. Each draws on ``ax``, or on new axes, and returns them."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from jointomics.analyses.validate.selection import held_out_cohorts, models_of, rows_of
from jointomics.engine.result import Result
from jointomics.errors import InputError, choose, some
from jointomics.report import style
from jointomics.report.formatting import duration

MOST_ANNOTATED = 12


def forest(result: Result, *, metric: str = "c_index", design: str | None = None, ax: Axes | None = None) -> Axes:
    """``c_index``, ``hr_sd`` or ``auc_ipcw`` with 95% intervals, in each test cohort and pooled."""
    horizon = duration(result.settings["summary_horizon"], result.study.time_unit)
    label = choose(
        "metric", metric, {"c_index": "C-index", "hr_sd": "Hazard ratio per SD", "auc_ipcw": f"AUC at {horizon}"}
    )
    cohorts, models = held_out_cohorts(result, design), models_of(result, design)
    ax = style.axes(ax, height=forest_height(len(cohorts), len(models)))
    rows, pooled = (rows_of(result, table, design, first_horizon=True) for table in ("cohort_metrics", "summary"))
    rows = rows[rows.metric == metric].assign(place=lambda of_model: of_model.cohort.map(cohorts.index))
    if len(cohorts) > 1:
        pooled = pooled[(pooled.metric == metric) & pooled.versus.isna()].assign(place=len(cohorts))
        rows = pd.concat([table[["model", "place", "estimate", "low", "high"]] for table in (rows, pooled)])
    for number, (model, method) in enumerate(models.items()):
        of_model, colour = rows[rows.model == model], result.settings["colours"][method]
        y = of_model.place + 0.8 * ((number + 0.5) / len(models) - 0.5)
        ax.hlines(y, of_model.low, of_model.high, color=colour, lw=np.where(of_model.place == len(cohorts), 2.0, 1.0))
        ax.plot(of_model.estimate, y, style.MARKERS[number], color=colour, ms=4, label=style.literal(model, 36))
    names = [*map(style.literal, cohorts, [18] * len(cohorts)), *(["Pooled"] if len(cohorts) > 1 else [])]
    for place in range(1, len(names), 2):
        ax.axhspan(place - 0.5, place + 0.5, color="#f1f3f4", lw=0, zorder=0)
    ax.axvline(1 if metric == "hr_sd" else 0.5, color=style.GREY, lw=0.7)
    if metric == "hr_sd":
        _ratio_axis(ax, rows)
    ax.set_yticks(range(len(names)), names)
    ax.set(ylim=(len(names) - 0.5, -0.5), xlabel=f"{label} (95% interval)")
    columns = 2 if max(map(len, models)) > 8 or len(models) < 5 else 3
    ax.legend(frameon=False, loc="lower center", bbox_to_anchor=(0.4, 1), ncols=columns)
    return ax


def forest_height(cohorts: int, models: int) -> float:
    return 0.9 + 0.09 * models + (cohorts + 1) * max(0.3, 0.1 * models + 0.08)


def _ratio_axis(ax: Axes, rows: pd.DataFrame) -> None:
    low, high = np.clip([min(rows.low.min(), 1) / 1.1, max(rows.high.max(), 1) * 1.1], 0.02, 50)
    ax.set(xscale="log", xlim=np.nan_to_num([low, high], nan=1) * [0.99, 1.01])
    ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high / low > 8 else (1, 1.5, 2, 3, 5, 7)))
    ax.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    ax.xaxis.set_minor_formatter(NullFormatter())


def heat_map(result: Result, *, model: str | None = None, metric: str = "auc", ax: Axes | None = None) -> Axes:
    """Training cohort against test cohort in the design pairwise, for one model: by default the first."""
    rows = rows_of(result, "metrics", "pairwise", first_horizon=True)
    model = model or rows.model.iloc[0]
    if model not in set(rows.model):
        raise InputError(f"There is no model {model!r}, only {some(rows.model.unique(), 12)}.")
    label = choose("metric", metric, {name: name for name in ("auc", "auc_ipcw", "c_index", "c_uno")})
    names = result.study.names
    values = rows[rows.model == model].pivot(index="train", columns="test", values=label).reindex(names, columns=names)
    reach = max(0.05, (rows[label] - 0.5).abs().fillna(0).max())
    ax = _grid(style.axes(ax), values, "PuOr", 0.5 - reach, 0.5 + reach, ".2f")
    ax.set(xlabel="Tested on", ylabel="Trained on", title=f"{style.literal(model, 36)}: {label}")
    return ax


def overlap(result: Result, *, design: str | None = None, ax: Axes | None = None) -> Axes:
    """Genes that two models share within a split, and on the diagonal that one model shares between splits."""
    rows = rows_of(result, "signatures", design)
    rows = rows[rows.weight != 0]
    splits = [name for name in ("train", "test", "repeat", "fold") if name in rows]
    rows = rows.assign(split=rows.groupby(splits, dropna=False).ngroup())
    chosen = {model: rows[rows.model == model] for model in models_of(result, design)}
    chosen = {model: of_model for model, of_model in chosen.items() if len(of_model)}
    shared = pd.DataFrame(np.nan, list(chosen), list(chosen))
    for first, of_model in chosen.items():
        for second, other in chosen.items():
            shared.loc[first, second] = len(of_model.merge(other, on=["split", "gene"])) / of_model.split.nunique()
        uses, fits = of_model.gene.value_counts(), of_model.split.nunique()
        shared.loc[first, first] = (uses * (uses - 1)).sum() / (fits * (fits - 1)) if fits > 1 else np.nan
    size = max((len(of_model) / of_model.split.nunique() for of_model in chosen.values()), default=1)
    ax = _grid(style.axes(ax), shared, "Blues", 0, size, ".0f")
    ax.set_title("Genes in common, on average")
    return ax


def _grid(ax: Axes, values: pd.DataFrame, colour_map: str, low: float, high: float, digits: str) -> Axes:
    mesh: Any = ax.pcolormesh(
        values.to_numpy(np.float64), cmap=colour_map, vmin=low, vmax=high, edgecolors="white", lw=1
    )
    middles, labels = np.arange(len(values)) + 0.5, [style.literal(name, 36) for name in values.index]
    ax.set_xticks(middles, labels, rotation=40, ha="right", rotation_mode="anchor")
    ax.set_yticks(middles, labels)
    ax.invert_yaxis()
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)
    if len(values) > MOST_ANNOTATED:
        ax.figure.colorbar(mesh, ax=ax, shrink=0.7)
        return ax
    for (row, column), value in np.ndenumerate(values.to_numpy(np.float64)):
        if np.isfinite(value):
            dark = np.dot(mesh.to_rgba(value)[:3], [0.3, 0.59, 0.11]) < 0.5
            look = {"color": "white" if dark else "black", "size": 8 if len(values) <= 6 else 7}
            ax.text(column + 0.5, row + 0.5, format(value, digits), look, ha="center", va="center")
    return ax
