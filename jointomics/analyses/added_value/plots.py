"""The plots of ``added_value``."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from jointomics.analyses.added_value.subsamples import SUBSAMPLE
from jointomics.analyses.added_value.text import RUN
from jointomics.engine.result import Result
from jointomics.errors import choose
from jointomics.report import style
from jointomics.report.chosen_rows import chosen_rows
from jointomics.report.formatting import duration
from jointomics.report.plot_guard import plot_of
from jointomics.report.risk_plots import draw_calibration, draw_decision_curves

NAMES = {"c": "Uno's C", "ibs": "Integrated Brier score", "brier": "Brier score", "ipa": "IPA"}
MODELS = {"clinical": (style.GREY, "o", "Clinical"), "combined": (style.BLUE, "D", "With genes")}
BESIDE = {"clinical": -0.18, "combined": 0.18}


@plot_of("added-value")
def added_value(
    result: Result,
    measure: str = "c",
    *,
    design: str | None = None,
    method: str | None = None,
    learner: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot both models at each level, on held-out patients. Splits are averaged, and boxes show the subsamples.

    Parameters
    ----------
    result
        From ``added_value``.
    measure
        ``c``, ``ibs``, ``brier``, ``ipa``, or the name of one of the run's ``metrics``.
    design, method, learner
        The run to show; by default the first.
    ax
        The axes to draw on; by default new ones.

    Returns
    -------
    Axes
    """
    measure, label = _measure(result, measure)
    rows = chosen_rows(result.added_value_summary, {"design": design, "method": method, "learner": learner})
    refits = _of_run(result.tables.get("added_value_subsamples"), rows)
    ax = style.axes(ax)
    for model, (colour, marker, name) in MODELS.items():
        places, column = np.arange(len(rows)) + BESIDE[model], f"{measure}_{model}"
        _boxes(ax, refits, rows["level"], column, places, colour)
        ax.plot(places, rows[column], marker, color=colour, mec=style.BLACK, mew=0.6, ms=5, label=name, zorder=3)
    _legend_above(ax)
    return _by_level(ax, rows, label)


@plot_of("added-value")
def added_value_training(
    result: Result,
    measure: str = "c",
    *,
    design: str | None = None,
    method: str | None = None,
    learner: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot both models on their own training patients, which is optimistic, beside the held-out values.

    This is figure 3 of Volkmann et al. (2019). Splits are averaged, and boxes show the subsamples.

    Parameters
    ----------
    result
        From ``added_value``.
    measure
        ``c`` or ``ibs``.
    design, method, learner
        The run to show; by default the first.
    ax
        The axes to draw on; by default new ones.

    Returns
    -------
    Axes
    """
    measure = choose("measure", measure, {"c": "c", "ibs": "ibs"})
    rows = chosen_rows(result.added_value_summary, {"design": design, "method": method, "learner": learner})
    training = _of_run(result.added_value_training, rows)
    is_refit = training.reindex(columns=[SUBSAMPLE])[SUBSAMPLE].notna()
    ax = style.axes(ax)
    for model, (colour, marker, name) in MODELS.items():
        places, column = np.arange(len(rows)) + BESIDE[model], f"{measure}_{model}"
        trained = training[~is_refit].groupby("level")[column].mean().reindex(rows["level"])
        _boxes(ax, training[is_refit], rows["level"], column, places, colour)
        ax.vlines(places, trained, rows[column], color=colour, lw=0.7, ls=":")
        look: dict[str, Any] = {"ls": "", "marker": marker, "ms": 5, "zorder": 3}
        ax.plot(places, trained, **look, mfc="white", mec=colour, label=f"{name}, training")
        ax.plot(places, rows[column], **look, color=colour, mec=style.BLACK, mew=0.6, label=f"{name}, held out")
    _legend_above(ax)
    _by_level(ax, rows, NAMES[measure])
    ax.set_xlabel("Clinical level (training values are optimistic)")
    return ax


@plot_of("added-value")
def added_value_gain(
    result: Result,
    measure: str = "c",
    *,
    design: str | None = None,
    method: str | None = None,
    learner: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot what genes add at each level, with its 95% interval. Splits are averaged, and boxes show the subsamples.

    Parameters
    ----------
    result
        From ``added_value``.
    measure
        ``c``, ``ibs``, ``brier``, ``ipa``, or the name of one of the run's ``metrics``.
    design, method, learner
        The run to show; by default the first.
    ax
        The axes to draw on; by default new ones.

    Returns
    -------
    Axes
    """
    measure, label = _measure(result, measure)
    rows = chosen_rows(result.added_value_summary, {"design": design, "method": method, "learner": learner})
    refits = _of_run(result.tables.get("added_value_subsamples"), rows)
    places, column = np.arange(len(rows)), f"{measure}_gain"
    shift = 0.16 if len(refits) else 0.0
    ax = style.axes(ax)
    ax.axhline(0, color=style.GREY, lw=0.8, ls=":")
    _boxes(ax, refits, rows["level"], column, places + shift, style.BLUE)
    ax.vlines(places - shift, rows[f"{column}_low"], rows[f"{column}_high"], color=style.BLUE, lw=1.3)
    ax.plot(places - shift, rows[column], "D", color=style.BLUE, mec=style.BLACK, mew=0.6, ms=5, zorder=3)
    ax.set_title("Above 0, genes help", size="medium")
    return _by_level(ax, rows, f"Gain in {label.replace('Integrated', 'integrated')}")


def calibration(
    result: Result,
    *,
    level: str | None = None,
    cohort: str | None = None,
    train: str | None = None,
    test: str | None = None,
    design: str | None = None,
    method: str | None = None,
    learner: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Both models at one level. See ``plots.calibration``."""
    choice = {"design": design, "method": method, "learner": learner, "level": level, "cohort": cohort}
    rows = chosen_rows(result.added_value_calibration, {**choice, "train": train, "test": test})
    curves, colours = {}, {}
    for model, (colour, _, name) in reversed(MODELS.items()):
        curves[name], colours[name] = rows[rows["model"] == model], colour
    ax = draw_calibration(curves, colours, ax)
    ax.set(xlabel=f"Predicted risk by {_horizon(result, rows)}", title=_level_in_cohort(rows))
    return ax


def decision_curve(
    result: Result,
    *,
    level: str | None = None,
    cohort: str | None = None,
    train: str | None = None,
    test: str | None = None,
    design: str | None = None,
    method: str | None = None,
    learner: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Both models at one level. See ``plots.decision_curve``."""
    choice = {"design": design, "method": method, "learner": learner, "level": level, "cohort": cohort}
    rows = chosen_rows(result.added_value_decision_curve, {**choice, "train": train, "test": test})
    models = {model: (name, colour) for model, (colour, _, name) in reversed(MODELS.items())}
    ax = draw_decision_curves(rows, models, _horizon(result, rows), ax)
    ax.set_title(_level_in_cohort(rows))
    return ax


def _measure(result: Result, measure: str) -> tuple[str, str]:
    """The prefix of the measure's columns, and its label."""
    labels = NAMES | {name: style.literal(name) for name in result.settings.get("metrics", [])}
    return choose("measure", measure, {name: (name, label) for name, label in labels.items()})


def _of_run(table: pd.DataFrame | None, rows: pd.DataFrame) -> pd.DataFrame:
    """The rows of another table, if there is one, with the design, method and learner of ``rows``."""
    if table is None:
        return pd.DataFrame()
    return table[(table[RUN] == rows[RUN].iloc[0]).all(axis=1)]


def _boxes(ax: Axes, refits: pd.DataFrame, levels: pd.Series, column: str, places: ArrayLike, colour: str) -> None:
    if refits.empty:
        return
    means = refits.groupby(["level", SUBSAMPLE], as_index=False)[column].mean()
    line = {"color": colour, "lw": 0.9}
    ax.boxplot(
        [means[column][means["level"] == level].dropna() for level in levels],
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


def _legend_above(ax: Axes) -> None:
    place: dict[str, Any] = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "borderaxespad": 0.1}
    ax.legend(frameon=False, ncols=2, columnspacing=0.6, handletextpad=0.1, **place)


def _by_level(ax: Axes, rows: pd.DataFrame, label: str) -> Axes:
    names = [style.literal(level, 16) for level in rows["level"]]
    if len(names) * max(map(len, names)) > 36:
        ax.set_xticks(range(len(rows)), names, rotation=40, ha="right")
    else:
        ax.set_xticks(range(len(rows)), names)
    ax.set(xlim=(-0.6, len(rows) - 0.4), xlabel="Clinical level", ylabel=label)
    return ax


def _level_in_cohort(rows: pd.DataFrame) -> str:
    return f"{style.literal(rows['level'].iloc[0], 14)} in {style.literal(rows['cohort'].iloc[0], 16)}"


def _horizon(result: Result, rows: pd.DataFrame) -> str:
    return duration(rows["horizon"].iloc[0], result.study.time_unit)
