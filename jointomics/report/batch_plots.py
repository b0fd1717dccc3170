"""The evidence of ``merge`` and ``check`` as figures."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from jointomics.corrections.groupings import BATCH
from jointomics.corrections.none import NONE
from jointomics.engine.result import Result
from jointomics.errors import InputError, some
from jointomics.report import style
from jointomics.report.pca_plot import group_style
from jointomics.report.plot_guard import plot_of

PLANES_IN_A_ROW = 4
MOST_IN_A_LEGEND = 20
ROW_HEIGHT = 1.3
"""Of a plane with its title, in widths of a plane."""


@plot_of("check", "merge")
def batch_components(result: Result, *, column: str = BATCH, ax: Axes | None = None) -> Axes:
    """The samples in the plane of their first two principal components, before and after each method.

    Parameters
    ----------
    result
        Of ``check`` with ``evidence=True``.
    column
        A clinical column to colour by; the cohort by default.
    ax
        The axes to draw on; new ones by default.

    Returns
    -------
    Axes
    """
    groups = _evidence(result, column)["sample_groups"][column]
    planes = result.components.groupby("method", sort=False)
    across, down = grid_shape(len(planes))
    ax = style.axes(ax, 7, 1.9 * down + 0.6)
    placed = []
    for number, (method, plane) in enumerate(planes):
        left, bottom = number % across, -ROW_HEIGHT * (number // across)
        points = plane[["pc1", "pc2"]].to_numpy()
        points = (points - points.min(axis=0)) / np.maximum(np.ptp(points, axis=0), 1e-300)
        placed.append(0.82 * points + [left + 0.09, bottom + 0.09])
        ax.fill_between([left + 0.03, left + 0.97], bottom + 0.03, bottom + 0.97, color="#F4F4F4", lw=0)
        title = "before" if method == NONE.name else style.literal(method, 18)
        shares = f"{plane['pc1_share'].iloc[0]:.0%} across, {plane['pc2_share'].iloc[0]:.0%} up"
        ax.text(left + 0.5, bottom + 1.1, title, ha="center", weight="bold")
        ax.text(left + 0.5, bottom + 1.0, shares, ha="center", size="small", color="#555555")
    points, labels = np.vstack(placed), np.tile(groups.to_numpy(object), len(planes))
    size = float(np.clip(40 / len(groups) ** 0.5, 2, 5.5))
    unknown = pd.isna(labels)
    if unknown.any():
        ax.plot(*points[unknown].T, ".", color="#BBBBBB", ms=size, mew=0, label="unknown", rasterized=True)
    names = _groups_in_order(result, column)
    for number, name in enumerate(names):
        look = {**group_style(number), "ms": size, "label": style.literal(name, 18)}
        ax.plot(*points[labels == name].T, **look, rasterized=len(points) > 1000)
    ax.set(xlim=(0, across), ylim=(-ROW_HEIGHT * (down - 1), 1.25))
    ax.set_axis_off()
    if len(names) <= MOST_IN_A_LEGEND:
        legend = {"ncols": across + 1, "markerscale": 5.5 / size, "handletextpad": 0, "columnspacing": 1}
        ax.legend(title=style.literal(column), frameon=False, loc="upper center", bbox_to_anchor=(0.5, 0), **legend)
    return ax


def grid_shape(planes: int) -> tuple[int, int]:
    """Columns and rows."""
    down = -(-planes // PLANES_IN_A_ROW)
    return -(-planes // down), down


@plot_of("check", "merge")
def batch_variance(result: Result, *, column: str = BATCH, ax: Axes | None = None) -> Axes:
    """A column's share of the variance before and after each method, beside the share that chance gives.

    Parameters
    ----------
    result
        Of ``check`` with ``evidence=True``.
    column
        A clinical column; the cohort by default.
    ax
        The axes to draw on; new ones by default.

    Returns
    -------
    Axes
    """
    evidence = _evidence(result, column)["evidence"]
    rows = evidence[(evidence["column"] == column) & evidence["share"].notna()]
    ax = style.axes(ax)
    places = np.arange(len(rows))
    bars = ax.barh(places, rows["share"], color=np.where(rows["method"] == NONE.name, style.GREY, style.BLUE))
    ax.bar_label(bars, [f"{share:.1%}" for share in rows["share"]], padding=2, size="small")
    ax.axvline(
        evidence.loc[evidence["column"] == column, "chance"].max(), color=style.VERMILION, linestyle=":", linewidth=1
    )
    ax.set_yticks(places, ["before" if name == NONE.name else style.literal(name, 18) for name in rows["method"]])
    ax.invert_yaxis()
    ax.margins(x=0.18)
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.locator_params(axis="x", nbins=5)
    ax.set(title=style.literal(column), xlabel="Share of variance (dotted: chance)")
    return ax


def _evidence(result: Result, column: str) -> dict[str, pd.DataFrame]:
    if "evidence" not in result.tables or result.components.empty:
        raise InputError("This plot needs the result of check(study, evidence=True), on two cohorts or more.")
    columns = list(dict.fromkeys(result.evidence["column"]))
    if column not in columns:
        raise InputError(f"There is no evidence on {column!r}, only on {some(columns, 20)}.")
    return result.tables


def _groups_in_order(result: Result, column: str) -> Sequence[str]:
    if column == BATCH:
        return list(dict.fromkeys(result.sample_groups[BATCH]))
    return list(dict.fromkeys(result.batch_table.loc[result.batch_table["column"] == column, "group"]))
