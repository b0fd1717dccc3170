"""Scales one above the other, as in a nomogram."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes

from jointomics.report import style

TICK = 0.09
LABEL = 0.22
"""In rows: a tick's length, and a line of labels."""


@dataclass(frozen=True)
class Ruler:
    """Each mark is a label and its place from 0 to 1. The line runs over ``span``, by default that of the marks.

    Of numbers that would collide the later is left out, whereas ``categories`` move to another line.
    """

    name: str
    marks: Sequence[tuple[str, float]]
    span: tuple[float, float] | None = None
    categories: bool = False
    minor: int = 0
    """The number of unlabelled steps from 0 to 1."""


def rulers_height(rulers: Sequence[Ruler]) -> float:
    return 0.4 + sum(0.5 + (0.06 * len(ruler.marks) if ruler.categories else 0.0) for ruler in rulers)


def draw_rulers(rulers: Sequence[Ruler], ax: Axes) -> Axes:
    # A layout may yet narrow the axes, to make room for the names.
    inches = 0.95 * ax.get_window_extent().width / ax.figure.dpi
    rows, y = [], 0.0
    for ruler in rulers:
        placed = _placed(ruler, inches)
        lines = [line for _, _, line in placed] or [0]
        y += LABEL * (max(lines) // 2)
        rows.append(y)
        places = [place for _, place, _ in placed]
        if places:
            ax.plot(ruler.span or (min(places), max(places)), [y, y], color=style.BLACK, lw=0.8)
        if ruler.minor:
            ax.vlines(np.linspace(0, 1, ruler.minor + 1), y, y - TICK / 2, color=style.BLACK, lw=0.5)
        for label, place, line in placed:
            side, reach = (1 if line % 2 else -1), TICK + LABEL * (line // 2)
            ax.plot([place, place], [y, y + side * reach], color=style.BLACK, lw=0.7 if line < 2 else 0.3)
            middle = y + side * (reach + 0.6 * LABEL)
            style.write(ax, place, middle, label, ax.transData, ha="center", gid=ruler.name, zorder=4)
        y += 0.85 + LABEL * ((max(lines) + 1) // 2)
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0, pad=22)
    ax.set_yticks(rows, [ruler.name for ruler in rulers])
    ax.set(xticks=[], xlim=(-0.015, 1.015), ylim=(y - 0.6, -0.5))
    return ax


def _placed(ruler: Ruler, inches: float) -> list[tuple[str, float, int]]:
    """Each label with its place and line: even lines lie above the ruler, and odd ones below."""
    placed: list[tuple[str, float, int]] = []
    widths = {label: (style.text_width([label]) + 0.045) / inches for label, _ in ruler.marks}
    for label, place in ruler.marks:
        taken = {line for other, at, line in placed if abs(at - place) < (widths[label] + widths[other]) / 2}
        free = min(set(range(len(taken) + 1)) - taken)
        if ruler.categories or free == 0:
            placed.append((label, place, free))
    return placed
