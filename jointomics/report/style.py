"""One look for every plot."""

import warnings
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.text import Text
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Transform, offset_copy

# Okabe and Ito's colours, which people with the common colour-vision deficiencies can tell apart.
BLUE, ORANGE, GREEN, PINK, SKY, VERMILION, YELLOW, BLACK = PALETTE = (
    "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#B8A800", "#222222",
)  # fmt: skip
GREY = "#888888"
STRIPE = "#f1f3f4"
MARKERS = "os^Dv<>PXph*"
DASHES: tuple[Any, ...] = ("-", "--", ":", "-.", (0, (5, 1, 1, 1, 1, 1)))
SMALL = 7.5
"""The size in points of numbers beside a plot, and of legends on the page."""
LEGEND_ROW = 0.16
"""In inches."""

MISSING_GLYPH = "Glyph .* missing from"
"""A warning that does not concern the page, whose text the browser sets in its own fonts."""

PAGE_STYLE: dict[Any, Any] = {
    "font.size": 8.5,
    "axes.titlesize": 9.5,
    "legend.fontsize": SMALL,
    "axes.titley": 1.0,  # finding the title's place automatically costs a third of the drawing time
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "text.hinting": "no_hinting",  # so that text is equally wide in every format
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
    if len(words) > width:
        words = f"{words[: width // 2]}…{words[-(width // 2 - 1) :]}"
    if words.startswith("_"):  # matplotlib leaves such labels out of a legend
        words = "\N{ZERO WIDTH SPACE}" + words
    return words.replace("$", r"\$")


def axes(ax: Axes | None = None, width: float = 5.0, height: float = 3.8) -> Axes:
    """The axes to draw on, new if none were given. Every public plot starts here."""
    if ax is None:
        import matplotlib.pyplot as plt

        ax = plt.subplots(figsize=(width, height), layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def time_label(unit: str | None) -> str:
    return f"Time ({unit})" if unit else "Time"


def text_width(texts: Iterable[str], size: float = SMALL) -> float:
    """The width in inches of the widest text, in matplotlib's own font."""
    return max((_points_wide(text, size) for text in texts), default=0.0) / 72


@lru_cache(maxsize=4096)
def _points_wide(text: str, size: float) -> float:
    font = FontProperties(family=["DejaVu Sans"], size=size)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", MISSING_GLYPH)
        return text_to_path.get_text_width_height_descent(text, font, ismath=False)[0]


def shifted(ax: Axes, transform: Transform, right: float = 0.0, up: float = 0.0) -> Transform:
    """``transform``, and then so many inches further, however large the axes turn out."""
    return offset_copy(transform, ax.get_figure(root=True), right, up)


def write(ax: Axes, x: float, y: float, text: str, transform: Transform, **look: Any) -> Text:
    """Small text, vertically centred, which may stand outside the axes."""
    return ax.text(x, y, text, transform=transform, **{"size": SMALL, "va": "center", **look})


def say_empty(ax: Axes, reason: str = "Not estimable") -> None:
    ax.text(0.5, 0.7, reason, ha="center", transform=ax.transAxes)


def legend(ax: Axes, loc: Any, *, below: bool = False, **look: Any) -> None:
    """At ``loc``, or ``below`` the axes where it would cover the data. Without any curve, say so."""
    look = {"frameon": False, "borderaxespad": 0.2, "handlelength": 1.5, "labelspacing": 0.35, **look}
    if not ax.get_legend_handles_labels()[1]:
        say_empty(ax)
    elif below:
        under_the_label = shifted(ax, ax.transAxes, up=-0.45)
        ax.legend(loc="upper center", bbox_to_anchor=(0.45, 0), bbox_transform=under_the_label, **look | {"ncols": 1})
    else:
        ax.legend(loc=loc, **look)


def name_rows(ax: Axes, names: Sequence[str]) -> None:
    """Label the rows 0, 1, ... from the top down."""
    ax.tick_params(axis="y", length=0, labelsize=SMALL)
    ax.set_yticks(range(len(names)), names)
    ax.set_ylim(len(names) - 0.4, -0.6)
