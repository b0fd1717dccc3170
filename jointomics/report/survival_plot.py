"""Kaplan-Meier curves with numbers at risk, for any groups of patients."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from jointomics.report import style
from jointomics.study.outcome import Outcome
from jointomics.survival.curves import at_risk, kaplan_meier

FIRST_ROW_POINTS = 40
ROW_POINTS = 10


def survival_curves(
    groups: Mapping[str, Outcome],
    *,
    unit: str | None = None,
    colours: Sequence[str] = style.PALETTE,
    dashes: Sequence[object] = style.DASHES,
    ax: Axes | None = None,
) -> Axes:
    """One curve for each named group, with ticks where patients are censored."""
    ax = style.axes(ax)
    last = max(outcome.time.max(initial=0.0) for outcome in groups.values()) or 1.0
    ticks = np.asarray(MaxNLocator(5, steps=[1, 2, 2.5, 3, 5, 10]).tick_values(0, last))
    ticks = ticks[ticks <= last]

    def below(text: str, x: float, row: int, colour: str, align: str = "center") -> None:
        offset = (0 if align == "center" else -14, -FIRST_ROW_POINTS - ROW_POINTS * row)
        ax.annotate(text, (x, 0), offset, ("data", "axes fraction"), "offset points", ha=align, color=colour, size=7.5)

    below("At risk", 0, 0, style.BLACK, "right")
    for number, (name, outcome) in enumerate(groups.items()):
        colour, curve = colours[number % len(colours)], kaplan_meier(outcome)
        times = np.concatenate([[0.0], curve.times, [outcome.time.max(initial=0.0)]])
        dash = dashes[number % len(dashes)]
        ax.step(times, curve.at(times), where="post", color=colour, ls=dash, lw=1.4, label=style.literal(name))
        censored = np.unique(outcome.time[~outcome.event])
        if len(censored) <= 150:
            ax.plot(censored, curve.at(censored), "|", color=colour, ms=4, mew=0.6)
        below(style.literal(name, 14), 0, number + 1, colour, "right")
        for tick, patients in zip(ticks, at_risk(outcome, ticks), strict=True):
            below(f"{patients:.0f}", tick, number + 1, style.BLACK)
    ax.set(
        xlim=(0, last * 1.02), ylim=(0, 1.03), xticks=ticks, xlabel=style.time_label(unit), ylabel="Event-free share"
    )
    ax.legend(frameon=False, loc="lower left")
    return ax
