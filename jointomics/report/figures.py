"""A report's panels as images, for its page and as files of their own."""

import io
import re
import warnings
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import partial

import matplotlib.style
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.text import Text

from jointomics.parallel.forked import in_forks
from jointomics.parallel.threads import thread_budget, workers
from jointomics.report.accounts import Panel, Section
from jointomics.report.style import MISSING_GLYPH, PAGE_STYLE, text_width

LONGEST_NAME = 80
FEWEST_PANELS_A_PROCESS = 5
MOST_PROCESSES = 4
DOTS_PER_INCH = {"svg": 200, "pdf": 300, "png": 300}
METADATA = {"svg": ["Date", "Creator", "Format", "Type"], "pdf": ["CreationDate"], "png": []}
"""What is left out of each format, so that equal results give equal files."""


def all_drawn(panels: Sequence[Panel], formats: Collection[str], jobs: int | None) -> dict[Panel, dict[str, bytes]]:
    processes = min(workers(jobs), len(panels) // FEWEST_PANELS_A_PROCESS, MOST_PROCESSES)
    images = in_forks([partial(drawn, panel, formats) for panel in panels], processes)
    return dict(zip(panels, images, strict=True))


def drawn(panel: Panel, formats: Iterable[str]) -> dict[str, bytes]:
    """The panel's image in each format. It is built and laid out once."""
    images = {}
    with matplotlib.style.context(["default", PAGE_STYLE]), thread_budget(1), warnings.catch_warnings():
        warnings.filterwarnings("ignore", MISSING_GLYPH)
        figure = laid_out(panel)
        for image_format in sorted(formats):
            image = io.BytesIO()
            left_out = dict.fromkeys(METADATA[image_format])
            figure.savefig(image, format=image_format, dpi=DOTS_PER_INCH[image_format], metadata=left_out)
            images[image_format] = image.getvalue()
    return images


def laid_out(panel: Panel) -> Figure:
    if panel.margins is not None:
        left, bottom, right, top = panel.margins
        figure = Figure((panel.width, panel.height))
        corner = (left / panel.width, bottom / panel.height)
        size = (1 - (left + right) / panel.width, 1 - (bottom + top) / panel.height)
        ax = figure.add_axes((*corner, *size))
        panel.draw(ax=ax)
        _shrink_to_fit(ax.title, room=panel.width - abs(left - right) - 0.08)
        return figure
    figure = Figure((panel.width, panel.height), layout="constrained")
    panel.draw(ax=figure.add_subplot())
    # Left to savefig, the figure would be laid out twice and drawn twice.
    ConstrainedLayoutEngine().execute(figure)
    figure.set_layout_engine(None)
    return figure


def _shrink_to_fit(title: Text, room: float) -> None:
    size = float(title.get_fontsize())
    width = text_width(title.get_text().splitlines(), size)
    if width > room:
        title.set_fontsize(size * room / width)


def named_panels(sections: Sequence[Section]) -> dict[str, Panel]:
    """By distinct names made from their descriptions, which are safe as file names whatever a cohort is called."""
    panels = {}
    seen: Counter[str] = Counter()
    for section in sections:
        for panel in section.panels:
            name = re.sub(r"[^a-z0-9]+", "-", panel.description.lower()).strip("-")[:LONGEST_NAME]
            seen[name] += 1
            if seen[name] > 1:
                name = f"{name}_{seen[name]}"
            panels[name] = panel
    return panels
