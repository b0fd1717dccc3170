"""Plots of an ``added_value`` result. Keywords such as ``learner="lasso"`` pick rows; the default is the first run."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from jointomics.analyses.added_value.text import RUN
from jointomics.engine.result import Result
from jointomics.errors import InputError, choose, some
from jointomics.report import style
from jointomics.report.formatting import duration

NAMES = {"c": "Uno's C", "ibs": "Integrated Brier score"}
MODELS = {"clinical": (style.GREY, "o", "Clinical"), "combined": (style.BLUE, "D", "With genes")}


def added_value(result: Result, measure: str = "c", *, ax: Axes | None = None, **run: str) -> Axes:
    """Both models at each level, by ``c`` or ``ibs``. Boxes show the subsamples. Splits are averaged."""
    ax, name, rows = style.axes(ax), choose("measure", measure, NAMES), _pick(result.added_value_summary, RUN, run)
    for shift, (model, (colour, marker, label)) in zip((-0.18, 0.18), MODELS.items(), strict=True):
        places, column = np.arange(len(rows)) + shift, f"{measure.lower()}_{model}"
        _boxes(ax, result, rows, column, places, colour)
        ax.plot(places, rows[column], marker, color=colour, mec=style.BLACK, mew=0.6, ms=5, label=label, zorder=3)
    ax.legend(frameon=False, ncols=2, loc="lower center", bbox_to_anchor=(0.5, 1), borderaxespad=0.1)
    return _by_level(ax, rows, name)


def added_value_gain(result: Result, measure: str = "c", *, ax: Axes | None = None, **run: str) -> Axes:
    """What genes add at each level, with its 95% interval. Boxes show the subsamples. Splits are averaged."""
    ax, name, rows = style.axes(ax), choose("measure", measure, NAMES), _pick(result.added_value_summary, RUN, run)
    places, column = np.arange(len(rows)), f"{measure.lower()}_gain"
    shift = 0.16 if "added_value_subsamples" in result.tables else 0.0
    ax.axhline(0, color=style.GREY, lw=0.8, ls=":")
    _boxes(ax, result, rows, column, places + shift, style.BLUE)
    ax.vlines(places - shift, rows[f"{column}_low"], rows[f"{column}_high"], color=style.BLUE, lw=1.3)
    ax.plot(places - shift, rows[column], "D", color=style.BLUE, mec=style.BLACK, mew=0.6, ms=5, zorder=3)
    ax.set_title("Above 0, genes help", size="medium")
    return _by_level(ax, rows, f"Gain in {name if name == NAMES['c'] else name[0].lower() + name[1:]}")


def calibration(result: Result, *, ax: Axes | None = None, **choice: str) -> Axes:
    """Observed against predicted risk in one test ``cohort`` at one ``level``, by groups of predicted risk."""
    ax = style.axes(ax)
    rows = _pick(result.added_value_calibration, [*RUN, "level", "cohort", "train", "test"], choice)
    top = min(1.0, 0.05 + float(rows[["predicted", "observed", "observed_high"]].max(axis=None)))
    ax.plot([0, top], [0, top], color=style.GREY, lw=0.8, ls=":")
    for model, (colour, marker, label) in MODELS.items():
        own, size = rows[rows["model"] == model], 6.5 if model == "clinical" else 3.5
        ax.vlines(own["predicted"], own["observed_low"], own["observed_high"], color=colour, lw=0.7)
        ax.plot(
            own["predicted"], own["observed"], marker=marker, color=colour, lw=1, ms=size, label=label, clip_on=False
        )
    first = rows.iloc[0]
    ax.set(
        xlim=(0, top),
        ylim=(0, top),
        xlabel=f"Predicted risk by {duration(first['horizon'], result.study.time_unit)}",
        ylabel="Observed risk",
        title=f"{style.literal(first['level'], 14)} in {style.literal(first['cohort'], 16)}",
    )
    ax.legend(frameon=False, loc="lower right", borderaxespad=0, handlelength=1.2)
    return ax


def _pick(table: pd.DataFrame, columns: list[str], choice: dict[str, Any]) -> pd.DataFrame:
    """The rows with the chosen values, and with the first value of each column that was not chosen."""
    if unknown := choice.keys() - set(columns):
        raise TypeError(f"Unknown keyword {some(sorted(unknown))}. Choose by {', '.join(columns)}.")
    for column in sorted(columns, key=lambda column: column not in choice):
        value, present = choice.get(column, table[column].iloc[0]), table[column].unique()
        if value not in present:
            raise InputError(f"The result has no {column} {value!r}, only {some(present, 10)}.")
        table = table[table[column] == value]
    return table


def _boxes(ax: Axes, result: Result, rows: pd.DataFrame, column: str, places: Any, colour: str) -> None:
    if "added_value_subsamples" not in result.tables:
        return
    refits = _pick(result.added_value_subsamples, RUN, rows[RUN].iloc[0].to_dict())
    means = refits.groupby(["level", "subsample"])[column].mean()
    line = {"color": colour, "lw": 0.9}
    ax.boxplot(
        [means[level].dropna() for level in rows["level"]],
        positions=places,
        widths=0.28,
        manage_ticks=False,
        patch_artist=True,
        boxprops={"facecolor": (colour, 0.25), "edgecolor": colour, "lw": 0.9},
        medianprops=line,
        whiskerprops=line,
        capprops=line,
        flierprops={"marker": ".", "ms": 2, "mec": colour},
    )


def _by_level(ax: Axes, rows: pd.DataFrame, label: str) -> Axes:
    names = [style.literal(level, 16) for level in rows["level"]]
    crowded = len(names) * max(map(len, names)) > 36
    ax.set_xticks(range(len(rows)), names, rotation=40 * crowded, ha="right" if crowded else "center")
    ax.set(xlim=(-0.6, len(rows) - 0.4), xlabel="Clinical level", ylabel=label)
    return ax
