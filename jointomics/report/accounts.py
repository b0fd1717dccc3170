"""What an analysis has to say, and how the terminal, a notebook and the page get at it."""

import importlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Protocol, cast

import pandas as pd

from jointomics.engine.result import Result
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


@dataclass(frozen=True)
class Panel:
    """One plot. ``draw`` takes the axes as ``ax``. Panels flow side by side, and stack on a phone."""

    draw: Callable[..., Any]
    description: str
    """The text alternative of the image."""
    width: float = 3.4
    height: float = 3.0
    """In inches. The page is 7 wide in print."""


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

    def figures(self, result: Result) -> dict[str, Callable[[Path], None]]:
        from jointomics.report.figures import named_panels, save_panel

        return {name: partial(save_panel, panel) for name, panel in named_panels(self.sections(result)).items()}

    def finding(self, result: Result) -> list[str]:
        return self.words.finding(result)

    def for_terminal(self, result: Result) -> str:
        tables = [f"{title}\n{plain_table(table)}" for title, table in self.words.overview(result).items()]
        return "\n\n".join([*tables, "\n".join(self.finding(result))])

    def for_notebook(self, result: Result) -> str:
        from jointomics.report.page import render_overview

        return render_overview(result, self.words)

    def page(self, result: Result) -> str:
        from jointomics.report.page import render

        return render(result, self.words, self.sections(result))
