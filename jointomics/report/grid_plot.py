"""A table of numbers as coloured cells."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from jointomics.report import style
from jointomics.report.formatting import EMPTY

MOST_ANNOTATED_COLUMNS = 13
LONGEST_LABEL = 48


def draw_grid(ax: Axes, values: pd.DataFrame, colour_map: str, limits: tuple[float, float], digits: int) -> Axes:
    """The cells hold their numbers. Where there are too many columns for that, a colour bar stands in."""
    cells = values.to_numpy(np.float64)
    mesh = ax.pcolormesh(cells, cmap=colour_map, vmin=limits[0], vmax=limits[1], edgecolors="white", lw=0.6)
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)
    columns = [style.literal(name, 36) for name in values.columns]
    ax.set_xticks(np.arange(len(columns)) + 0.5, columns, rotation=40, ha="right", rotation_mode="anchor")
    ax.set_yticks(np.arange(len(values)) + 0.5, [style.literal(name, LONGEST_LABEL) for name in values.index])
    ax.set_ylim(len(values), 0)
    if len(columns) > MOST_ANNOTATED_COLUMNS:
        ax.figure.colorbar(mesh, ax=ax, shrink=0.7)
        return ax
    is_dark = mesh.to_rgba(np.nan_to_num(cells))[..., :3] @ [0.3, 0.59, 0.11] < 0.5
    for (row, column), value in np.ndenumerate(cells):
        if np.isfinite(value):
            text, colour = f"{value:.{digits}f}", "white" if is_dark[row, column] else "black"
        else:
            text, colour = EMPTY, style.GREY
        style.write(ax, column + 0.5, row + 0.53, text, ax.transData, ha="center", color=colour, in_layout=False)
    return ax
