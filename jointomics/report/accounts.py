"""What an analysis has to say, and how the terminal, a notebook and the page get at it."""

import importlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, cast

import pandas as pd

from jointomics.engine.result import FIGURE_PREFIX, REPORT, Result
from jointomics.report.formatting import plain_table


class Words(Protocol):
    """An analysis's ``text`` module. It must not import matplotlib, since the terminal shows it too."""

    TITLE: str

    def finding(self, result: Result) -> list[str]:
        """The answer in plain sentences, claiming no more than the intervals allow."""

    def overview(self, result: Result) -> dict[str, pd.DataFrame]:
        """The few narrow tables, by title, that the terminal, a notebook and the top of the page show."""

    def methods(self, result: Result) -> str:
        """A paragraph to paste into a paper."""


class Margins(NamedTuple):
    """The inches around a plot's axes. The defaults hold short tick labels, both axis labels and a title."""

    left: float = 0.62
    bottom: float = 0.48
    right: float = 0.16
    top: float = 0.28


@dataclass(frozen=True, eq=False)
class Panel:
    """One plot. ``draw`` takes the axes as ``ax``. Panels flow side by side, and stack on a phone."""

    draw: Callable[..., Any]
    description: str
    """Short and telling: the text alternative of the image, and the name of its file."""
    width: float = 3.4
    height: float = 3.0
    """In inches. The page is 7 wide in print."""
    margins: Margins | None = None
    """Without them the labels are measured, which doubles the time of drawing."""


@dataclass(frozen=True)
class Section:
    """All text here is plain: the page escapes it."""

    title: str
    text: Sequence[str] = ()
    panels: Sequence[Panel] = ()
    tables: Sequence[pd.DataFrame] = ()


@dataclass(frozen=True)
class PackageAccount:
    """The account in an analysis's ``package``, whose modules are imported only when they are needed.

    Its ``text`` module has the ``Words``, and its ``sections`` module has ``sections(result) -> list[Section]``.
    """

    command: str
    package: str
    tables: Sequence[str] = ()

    @property
    def words(self) -> Words:
        return cast(Words, importlib.import_module(f"{self.package}.text"))

    def sections(self, result: Result) -> list[Section]:
        return list(importlib.import_module(f"{self.package}.sections").sections(result))

    def drawn_files(
        self, result: Result, *, page: bool, formats: Sequence[str], jobs: int | None = 1
    ) -> dict[str, bytes]:
        from jointomics.report.figures import all_drawn, named_panels
        from jointomics.report.page import render

        sections = self.sections(result)
        panels = named_panels(sections)
        needed = {*formats, "svg"} if page else set(formats)
        images = all_drawn(list(panels.values()), needed, jobs)
        files = {}
        if page:
            svgs = {panel: by_format["svg"] for panel, by_format in images.items()}
            files[REPORT] = render(result, self.words, sections, svgs).encode()
        for suffix in formats:
            for name, panel in panels.items():
                files[f"{FIGURE_PREFIX}{name}.{suffix}"] = images[panel][suffix]
        return files

    def finding(self, result: Result) -> list[str]:
        return self.words.finding(result)

    def for_terminal(self, result: Result) -> str:
        tables = [f"{title}\n{plain_table(table)}" for title, table in self.words.overview(result).items()]
        return "\n\n".join([*tables, "\n".join(self.finding(result))])

    def for_notebook(self, result: Result) -> str:
        from jointomics.report.page import render_overview

        return render_overview(result, self.words)
