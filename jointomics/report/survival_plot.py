"""Kaplan-Meier or cumulative incidence curves with numbers at risk, for any groups of patients."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from jointomics.arrays import Floats
from jointomics.errors import InputError
from jointomics.report import style
from jointomics.study.outcome import Outcome
from jointomics.survival.curves import at_risk, cumulative_incidence

FIRST_ROW, ROW = 0.52, 0.14
"""Inches below the axes, of the numbers at risk."""
MOST_CENSORING_MARKS = 150


def survival_curves(
    groups: Mapping[str, Outcome],
    *,
    unit: str | None = None,
    colours: Sequence[str] = style.PALETTE,
    dashes: Sequence[Any] = style.DASHES,
    ax: Axes | None = None,
) -> Axes:
    """Plot a Kaplan-Meier curve for each group, with its 95% band, censoring marks and numbers at risk.

    If the outcomes have competing events, the curves are Aalen-Johansen's cumulative incidence instead.

    Parameters
    ----------
    groups
        Each group's outcomes by its name, such as ``study["A"].outcome[mask]``.
    unit
        Of time.
    colours, dashes
        Of the groups in turn.
    ax
        The axes to draw on; new ones by default.

    Returns
    -------
    Axes
    """
    if not isinstance(groups, Mapping) or not groups:
        raise InputError("survival_curves takes outcomes by group name. For a result of validate, use kaplan_meier.")
    ax = style.axes(ax)
    rising = any(outcome.competing is not None for outcome in groups.values())
    last = max(outcome.time.max(initial=0.0) for outcome in groups.values()) or 1.0
    ticks = _time_ticks(last, unit)
    _under_the_axes(ax, "At risk", 0, row=0, name=True)
    curves = []
    for number, (name, outcome) in enumerate(groups.items()):
        colour = colours[number % len(colours)]
        if len(outcome):
            look = {"color": colour, "ls": dashes[number % len(dashes)], "label": style.literal(name)}
            curves.append(_curve(ax, outcome, rising, look))
        _under_the_axes(ax, style.literal(name, 14), 0, row=number + 1, name=True, colour=colour)
        for tick, patients in zip(ticks, at_risk(outcome, ticks), strict=True):
            _under_the_axes(ax, f"{patients:.0f}", tick, row=number + 1)
    ax.set(xlim=(0, last * 1.02), ylim=(0, 1.03), xticks=ticks, xlabel=style.time_label(unit))
    ax.set_ylabel("Cumulative incidence" if rising else "Event-free probability")
    style.legend(ax, _free_corner(curves, last, rising))
    return ax


def _time_ticks(last: float, unit: str | None) -> Floats:
    """Whole years, where time is in months."""
    year = 12 if unit == "months" and last >= 36 else 1
    locator = MaxNLocator(7 if year > 1 else 5, steps=[1, 2, 3, 4, 5, 10], integer=year > 1)
    ticks = year * np.asarray(locator.tick_values(0, last / year))
    return np.asarray(ticks[ticks <= last])


def _curve(ax: Axes, outcome: Outcome, rising: bool, look: dict[str, Any]) -> tuple[Floats, Floats]:
    """Draw one group, and return its times and heights."""
    incidence = cumulative_incidence(outcome)

    def height(risk: Floats) -> Floats:
        return risk if rising else 1 - risk

    def to_the_end(risk: Floats) -> Floats:
        from_zero = np.append(0.0, risk)
        return height(np.append(from_zero, from_zero[-1]))

    times, heights = np.concatenate([[0.0], incidence.times, [outcome.time.max()]]), to_the_end(incidence.risk)
    ax.plot(times, heights, drawstyle="steps-post", lw=1.4, **look)
    # Where the risk reaches 1 the band has no value, yet its last step must still run up to that time.
    low, high = to_the_end(incidence.low), to_the_end(incidence.high)
    known = np.isfinite(low[:-1])
    edges = np.column_stack([times[:-1], times[1:]])[known].ravel()
    low, high = low[:-1][known].repeat(2), high[:-1][known].repeat(2)
    ax.fill_between(edges, low, high, color=look["color"], alpha=0.15, lw=0)
    censored = np.unique(outcome.time[~(outcome.event | outcome.other_cause)])
    if len(censored) <= MOST_CENSORING_MARKS:
        ax.plot(censored, height(incidence.at(censored)), "|", color=look["color"], ms=4, mew=0.6)
    return times, heights


def _free_corner(curves: Sequence[tuple[Floats, Floats]], last: float, rising: bool) -> str:
    """The corner that the curves stay furthest from. A legend takes about 40% of the width."""
    early = [float(np.interp(0.4 * last, *curve)) for curve in curves] or [0.5]
    late = [float(np.interp(0.6 * last, *curve)) for curve in curves] or [0.5]
    if rising:
        return "upper left" if 1 - max(early) >= min(late) else "lower right"
    return "lower left" if min(early) >= 1 - max(late) else "upper right"


def _under_the_axes(ax: Axes, text: str, time: float, row: int, name: bool = False, colour: str = style.BLACK) -> None:
    """A cell of the table of numbers at risk. A ``name`` stands left of the first column."""
    place = style.shifted(ax, ax.get_xaxis_transform(), right=-0.2 if name else 0.0, up=-FIRST_ROW - ROW * row)
    style.write(ax, time, 0, text, place, ha="right" if name else "center", color=colour)
