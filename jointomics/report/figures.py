"""A report's panels as images, for its page and as files of their own."""

import io
import re
import warnings
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import matplotlib.style
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from jointomics.report.accounts import Panel, Section
from jointomics.report.style import PAGE_STYLE

LONGEST_NAME = 80
METADATA = {"svg": ["Date", "Creator", "Format", "Type"], "pdf": ["CreationDate"], "png": []}
"""What is left out of each format, so that equal results give equal files."""


def drawn(panel: Panel, image_format: str) -> bytes:
    with matplotlib.style.context(["default", PAGE_STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure = Figure((panel.width, panel.height), layout="constrained")
        panel.draw(ax=figure.add_subplot())
        # Lay out once. Left to savefig, the figure would be laid out twice and drawn twice.
        ConstrainedLayoutEngine().execute(figure)
        figure.set_layout_engine(None)
        image = io.BytesIO()
        dots_per_inch = 200 if image_format == "svg" else 300
        figure.savefig(image, format=image_format, dpi=dots_per_inch, metadata=dict.fromkeys(METADATA[image_format]))
    return image.getvalue()


def save_panel(panel: Panel, path: Path) -> None:
    path.write_bytes(drawn(panel, path.suffix.removeprefix(".")))


def named_panels(sections: Sequence[Section]) -> dict[str, Panel]:
    """By distinct names made from their descriptions, which are safe as file names whatever a cohort is called."""
    panels = {}
    seen: Counter[str] = Counter()
    for section in sections:
        for panel in section.panels:
            name = re.sub(r"[^a-z0-9]+", "-", panel.description.lower()).strip("-")[:LONGEST_NAME]
            seen[name] += 1
            panels[name if seen[name] == 1 else f"{name}_{seen[name]}"] = panel
    return panels
