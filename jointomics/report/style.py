"""One look for every plot."""

from collections.abc import Iterable
from typing import Any

from matplotlib.axes import Axes

# Okabe and Ito's colours, which people with the common colour-vision deficiencies can tell apart.
BLUE, ORANGE, GREEN, PINK, SKY, VERMILION, YELLOW, BLACK = PALETTE = (
    "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#B8A800", "#222222",
)  # fmt: skip
GREY = "#888888"
MARKERS = "os^Dv<>PXph*"
DASHES: tuple[Any, ...] = ("-", "--", ":", "-.", (0, (5, 1, 1, 1, 1, 1)))

PAGE_STYLE: dict[Any, Any] = {
    "font.size": 8.5,
    "axes.titlesize": 9.5,
    "legend.fontsize": 7.5,
    "axes.titley": 1.0,  # finding the title's place automatically costs a third of the drawing time
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "pdf.fonttype": 42,  # TrueType, which journals ask for
    "svg.fonttype": "none",
    "svg.hashsalt": "jointomics",
}


def colours(names: Iterable[str]) -> dict[str, str]:
    """A colour for each name, in order."""
    return {name: PALETTE[number % len(PALETTE)] for number, name in enumerate(dict.fromkeys(names))}


def literal(text: object, width: int = 32) -> str:
    """Users' text for a label: never mathematics, never hidden from a legend, and short enough to fit."""
    words = " ".join(str(text).split())
    words = words if len(words) <= width else f"{words[: width // 2]}…{words[-(width // 2 - 1) :]}"
    return ("\u200b" if words.startswith("_") else "") + words.replace("$", r"\$")


def axes(ax: Axes | None = None, width: float = 5.0, height: float = 3.8) -> Axes:
    """The axes to draw on, new if none were given. Every public plot starts here."""
    if ax is None:
        import matplotlib.pyplot as plt

        ax = plt.subplots(figsize=(width, height), layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def time_label(unit: str | None) -> str:
    return f"Time ({unit})" if unit else "Time"
