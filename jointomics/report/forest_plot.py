"""Estimates with their intervals, one to a line, with the numbers beside them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from numpy.typing import ArrayLike

from jointomics.arrays import Floats
from jointomics.report import style
from jointomics.report.accounts import Margins, Panel
from jointomics.report.formatting import interval, p_value

GAP = 0.1
"""Inches between columns."""
PLOT_WIDTH = 1.35
ROUND_RATIOS = (10, 0.1, 100, 0.01, 2, 0.5, 5, 0.2, 20, 0.05, 50, 0.02, 3, 0.3, 1.5, 0.7, 1.2, 0.8, 1.1, 0.9)
"""Ticks, the most wanted first."""


@dataclass(frozen=True)
class Line:
    """Neighbouring lines of one ``group`` share its label. A ``series`` is named in the legend."""

    group: str
    estimate: float
    low: float
    high: float
    series: str = ""
    colour: str = style.BLACK
    pooled: bool = False
    p: float | None = None


@dataclass(frozen=True)
class Forest:
    """All text is ready for matplotlib. ``null`` is the value of no effect; 1 makes the axis one of ratios."""

    lines: Sequence[Line]
    label: str
    null: float
    title: str = ""

    def columns(self) -> dict[str, list[str]]:
        """The numbers on the right, by their heading."""
        columns = {"Estimate (95% CI)": [interval(line.estimate, line.low, line.high) for line in self.lines]}
        if any(line.p is not None for line in self.lines):
            columns["p"] = ["" if line.p is None else p_value(line.p) for line in self.lines]
        return columns

    def series(self) -> list[str]:
        return list(dict.fromkeys(line.series for line in self.lines))

    def legend_shape(self) -> tuple[int, int]:
        """Its rows and columns, above the plot. A lone series has none."""
        names = self.series()
        if len(names) == 1:
            return 0, 1
        columns = int(np.clip(2.9 // (style.text_width(names) + 0.28), 1, 4))
        return -(-len(names) // columns), columns

    def size(self) -> tuple[float, float, Margins]:
        """The width, height and margins that fit."""
        labels = [part for line in self.lines for part in line.group.splitlines()]
        left = style.text_width(labels, 8.5) + 0.15
        right = sum(_column_widths(self.columns())) + GAP
        top = 0.24 + style.LEGEND_ROW * self.legend_shape()[0] + (0.2 if self.title else 0.0)
        lines_in_a_label = max(len(line.group.splitlines()) for line in self.lines)
        line_height = max(0.135, (0.08 + 0.1 * lines_in_a_label) / len(self.series()))
        height = top + 0.48 + line_height * (_places(self.lines)[-1] + 1.2)
        return left + PLOT_WIDTH + right, height, Margins(left, 0.48, right, top)

    def panel(self, description: str) -> Panel:
        return Panel(self.draw, description, *self.size())

    def draw(self, ax: Axes | None = None) -> Axes:
        if ax is None:
            width, height, _ = self.size()
            ax = style.axes(None, width + 1.5, height + 0.3)
        ax = style.axes(ax)
        places = _places(self.lines)
        self._groups(ax, places)
        values = np.array([[line.estimate, line.low, line.high] for line in self.lines], np.float64)
        self._axis(ax, values)
        self._marks(ax, places, values)
        ax.axvline(self.null, color=style.GREY, lw=0.7, zorder=1)
        self._numbers(ax, places)
        legend_rows, legend_columns = self.legend_shape()
        above = style.shifted(ax, ax.transAxes, up=0.17)
        if legend_rows:
            place: dict[str, Any] = {"bbox_to_anchor": (0.5, 1), "bbox_transform": above, "borderaxespad": 0}
            style.legend(ax, "lower center", ncols=legend_columns, handletextpad=0.1, columnspacing=0.8, **place)
        if self.title:
            ax.set_title(self.title, pad=72 * (0.24 + style.LEGEND_ROW * legend_rows))
        return ax

    def _groups(self, ax: Axes, places: Sequence[float]) -> None:
        """A label for each group, and a stripe behind every other one."""
        labels: list[str] = []
        middles = []
        for label, members in groupby(zip(self.lines, places, strict=True), lambda pair: pair[0].group):
            span = [place for _, place in members]
            if len(labels) % 2:
                ax.axhspan(span[0] - 0.7, span[-1] + 0.7, color=style.STRIPE, lw=0, zorder=0)
            labels.append(label)
            middles.append(np.mean(span))
        ax.tick_params(axis="y", length=0)
        ax.spines["left"].set_visible(False)
        ax.set_yticks(middles, labels)
        ax.set_ylim(places[-1] + 0.7, -0.7)

    def _axis(self, ax: Axes, values: Floats) -> None:
        ax.set_xlabel(self.label)
        if self.null == 1:
            ratio_axis(ax, values)
            return
        known = np.append(values[np.isfinite(values)], self.null)
        margin = 0.05 * np.ptp(known) or 0.05
        ax.set_xlim(known.min() - margin, known.max() + margin)
        ax.locator_params(axis="x", nbins=5, steps=[1, 2, 5, 10])

    def _marks(self, ax: Axes, places: Sequence[float], values: Floats) -> None:
        """A marker on a line; a diamond for a pooled estimate; and an arrow where the axis cuts an interval off."""
        start, end = ax.get_xlim()
        y, (estimate, low, high) = np.array(places), np.clip(values, start, end).T
        colours = np.array([line.colour for line in self.lines])
        diamond = np.array([line.pooled for line in self.lines]) & np.isfinite(values).all(axis=1)
        ax.hlines(y[~diamond], low[~diamond], high[~diamond], colors=colours[~diamond].tolist(), lw=1)
        corners = np.stack([np.transpose([low, estimate, high, estimate]), y[:, None] + [0, -0.36, 0, 0.36]], axis=-1)
        ax.add_collection(PolyCollection(list(corners[diamond]), facecolors=colours[diamond], lw=0), autolim=False)
        for number, name in enumerate(self.series()):
            members = np.array([line.series == name for line in self.lines])
            marker, shown = style.MARKERS[number % len(style.MARKERS)], members & ~diamond
            ax.plot(values[shown, 0], y[shown], marker, color=colours[members][0], ms=3.8, label=name)
        for cut, edge, arrow in ((values[:, 1] < start, start, "<"), (values[:, 2] > end, end, ">")):
            if cut.any():
                ax.scatter(np.full(cut.sum(), edge), y[cut], 14, colours[cut], marker=arrow, lw=0, clip_on=False)

    def _numbers(self, ax: Axes, places: Sequence[float]) -> None:
        columns, offset = self.columns(), GAP
        for (heading, cells), width in zip(columns.items(), _column_widths(columns), strict=True):
            style.write(ax, 1, 1, heading, style.shifted(ax, ax.transAxes, offset, 0.08), style="italic")
            beside = style.shifted(ax, ax.get_yaxis_transform(), offset)
            for place, cell in zip(places, cells, strict=True):
                style.write(ax, 1, place, cell, beside)
            offset += width


def term_label(term: str) -> str:
    """A long contrast, such as "histology=Lobular vs Ductal", takes two lines."""
    if len(term) <= 24:
        return style.literal(term)
    return "\nvs ".join(style.literal(part, 30) for part in term.rsplit(" vs ", 1))


def _places(lines: Sequence[Line]) -> list[float]:
    """Lines are 1 apart, and a little more between groups."""
    places: list[float] = []
    for number, (_, members) in enumerate(groupby(lines, lambda line: line.group)):
        for _ in members:
            places.append(len(places) + 0.4 * number)
    return places


def _column_widths(columns: Mapping[str, Sequence[str]]) -> list[float]:
    """Digits are equally wide, so the longest cell is about the widest."""
    widths = [style.text_width([heading, max(cells, key=len)]) + GAP for heading, cells in columns.items()]
    return [*(1.06 * width for width in widths[:-1]), widths[-1]]  # on a screen, text may be set a little wider


def ratio_axis(ax: Axes, ratios: ArrayLike) -> None:
    """A logarithmic x axis that holds 1 and the ratios, as far as 0.01 and 100, with a few round ticks."""
    known = np.append(np.ravel(ratios), 1.0)
    known = known[np.isfinite(known)]
    low, high = max(known.min() / 1.1, 0.01), min(known.max() * 1.1, 100.0)
    ticks = [1.0]
    for tick in ROUND_RATIOS:
        if low <= tick <= high and np.abs(np.log(np.divide(ticks, tick))).min() > 0.18 * np.log(high / low):
            ticks.append(tick)
    ax.set(xscale="log", xlim=(low, high))
    ax.set_xticks(sorted(ticks), [f"{tick:g}" for tick in sorted(ticks)])
    ax.minorticks_off()
