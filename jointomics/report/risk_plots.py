"""Calibration and decision curves, for any models that give absolute risks."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from jointomics.report import style


def draw_calibration(curves: Mapping[str, pd.DataFrame], colours: Mapping[str, str], ax: Axes | None) -> Axes:
    """Each named curve has a row for each group: ``predicted``, and ``observed`` with ``_low`` and ``_high``."""
    ax = style.axes(ax)
    highest = 0.0
    for number, (name, groups) in enumerate(curves.items()):
        predicted, observed, low, high = (
            groups[column].to_numpy(np.float64) for column in ("predicted", "observed", "observed_low", "observed_high")
        )
        marker = style.MARKERS[number % len(style.MARKERS)]
        # Open markers after the first, so that both show where two curves coincide.
        look: dict[str, Any] = {"ms": 5.5, "mfc": "none"} if number else {"ms": 4}
        ax.vlines(predicted, low, high, color=colours[name], lw=0.7, alpha=0.7)
        ax.plot(predicted, observed, marker=marker, color=colours[name], lw=1.1, label=name, clip_on=False, **look)
        highest = np.nanmax([highest, *predicted, *observed, *high])
    top = min(1.0, highest + 0.05)
    ax.plot([0, top], [0, top], color=style.GREY, lw=0.8, ls=":", zorder=1)
    ax.set(xlim=(0, top), ylim=(0, top), xlabel="Predicted risk", ylabel="Observed risk")
    ax.locator_params(nbins=5, steps=[1, 2, 5, 10])
    too_low = sum((groups["observed"] - groups["predicted"]).sum() for groups in curves.values()) >= 0
    style.legend(ax, "lower right" if too_low else "upper left")
    return ax


def draw_decision_curves(
    rows: pd.DataFrame, models: Mapping[str, tuple[str, str]], horizon: str, ax: Axes | None
) -> Axes:
    """``rows`` has ``threshold`` and ``treat_all``, and ``models`` gives the name and colour of further columns.

    A column with COLUMN_low and COLUMN_high beside it gets a band.
    """
    ax = style.axes(ax)
    thresholds = rows["threshold"].to_numpy(np.float64)
    benefits = {column: rows[column].to_numpy(np.float64) for column in (*models, "treat_all")}
    for number, (column, (name, colour)) in enumerate(models.items()):
        ax.plot(thresholds, benefits[column], color=colour, lw=1.3, ls="--" if number else "-", label=name, zorder=3)
        if f"{column}_low" in rows:
            ax.fill_between(thresholds, rows[f"{column}_low"], rows[f"{column}_high"], color=colour, alpha=0.15, lw=0)
    ax.plot(thresholds, benefits["treat_all"], color=style.BLACK, lw=0.9, ls=":", label="Treat all")
    ax.axhline(0, color=style.BLACK, lw=0.7, label="Treat none")
    values = np.nan_to_num(list(benefits.values()))
    top = max(values.max(), 0.05)
    # Beyond the last threshold at which a model treats anyone, all curves are 0.
    treating = (values[:-1] != 0).any(axis=0) | (values[-1] > 0)
    end = min(1.0, thresholds[treating].max(initial=0.1) + 0.1)
    ax.set(xlim=(0, end), ylim=(-0.2 * top, 1.35 * top), xlabel=f"Threshold: risk by {horizon}", ylabel="Net benefit")
    ax.locator_params(nbins=7, steps=[1, 2, 5, 10])
    style.legend(ax, "upper right")
    return ax
