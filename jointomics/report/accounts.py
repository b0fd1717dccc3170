"""How the report finds what an analysis has to say.

The analysis ``added-value`` has the package ``report.added_value``, and so on. Its ``text`` module is
an ``Account``, and must not import matplotlib, since the terminal shows it too. Its ``sections``
module has ``sections(findings) -> list[Section]``.
"""

import importlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import pandas as pd

from jointomics.validation.findings import Findings


class Account(Protocol):
    TITLE: str

    def finding(self, findings: Findings) -> list[str]:
        """The answer in plain sentences, claiming no more than the intervals allow."""

    def overview(self, findings: Findings) -> dict[str, pd.DataFrame]:
        """The few narrow tables, by title, that the terminal, a notebook and the top of the page show."""

    def methods(self, findings: Findings) -> str:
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


def _module(findings: Findings, name: str) -> Any:
    return importlib.import_module(f"jointomics.report.{findings.analysis.replace('-', '_')}.{name}")


def account_of(findings: Findings) -> Account:
    return _module(findings, "text")  # type: ignore[no-any-return]


def sections_of(findings: Findings) -> list[Section]:
    return list(_module(findings, "sections").sections(findings))
