"""The result of any analysis."""

import platform
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Protocol

import pandas as pd

import jointomics
from jointomics.corrections.base import Correction
from jointomics.described import as_list
from jointomics.engine.tables import stack
from jointomics.errors import choose
from jointomics.io.atomic import PathLike, replacing_file
from jointomics.io.result_folder import ResultFolder, Writer
from jointomics.io.result_tables import column_types, write_table
from jointomics.study.study import StudyData

LIBRARIES = ("numpy", "pandas", "scipy", "numba", "pyarrow", "sklearn", "sksurv", "formulaic", "matplotlib")
REPORT = "report.html"
FIGURE_PREFIX = "figure_"
FIGURE_FORMATS = {name: name for name in ("pdf", "svg", "png")}
OUTCOMES = "outcomes"
STUDY_TABLES = (OUTCOMES, "gene_ids", "gene_matching")
"""Saved with any analysis's tables."""


class Account(Protocol):
    """How an analysis tells its result. The analysis hands this in, so the engine needs to know no report."""

    @property
    def command(self) -> str: ...

    @property
    def tables(self) -> Sequence[str]:
        """The name of every table that the analysis can give."""

    def drawn_files(
        self, result: Result, *, page: bool, formats: Sequence[str], jobs: int | None = 1
    ) -> Mapping[str, bytes]:
        """By file name, the report if ``page`` is set, and each of its figures in each format."""

    def finding(self, result: Result) -> list[str]: ...

    def for_terminal(self, result: Result) -> str: ...

    def for_notebook(self, result: Result) -> str: ...


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """Tables as DataFrames (``result.metrics``, or ``result.tables``), with ``settings`` and ``notes``."""

    account: Account
    study: StudyData
    tables: dict[str, pd.DataFrame]
    settings: dict[str, Any]
    notes: list[str]
    inputs: dict[str, str] = field(default_factory=dict, kw_only=True)
    corrections: Sequence[Correction] = field(default=(), kw_only=True)

    def __post_init__(self) -> None:
        self.tables.update(_gene_tables(self.study))

    def __getattr__(self, name: str) -> pd.DataFrame:
        tables = vars(self).get("tables", {})
        if name not in tables:
            raise AttributeError(f"This result has no table {name!r}. Its tables are: {', '.join(tables)}.")
        return tables[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.tables]

    @property
    def analysis(self) -> str:
        """The name of the command that gives this result."""
        return self.account.command

    @property
    def finding(self) -> list[str]:
        """The answer in plain sentences."""
        return self.account.finding(self)

    def save(
        self, folder: PathLike, *, report: bool = True, figures: str | Sequence[str] = (), jobs: int | None = 1
    ) -> Path:
        """Write each table as NAME.tsv, with run.json and report.html. Either all are written or none.

        An earlier run of the same analysis is replaced whole. Nothing else is: another analysis's files stay, and
        ours of the same names get a prefix, as in classify_report.html. An input or a file of the user's that is in
        the way is an ``InputError``.

        Parameters
        ----------
        folder
            It is made if need be.
        report
            Write report.html.
        figures
            ``pdf``, ``svg`` or ``png``, or several: also write each of the report's figures as figure_NAME.pdf.
        jobs
            On Linux, how many processes may draw, up to four; None for all cores. The files are the same.

        Returns
        -------
        Path
            The folder, which ``read_result`` opens again.
        """
        target = ResultFolder(folder, self.analysis, self.inputs)
        tables = {**self.tables, **_outcomes(self.study)}
        writers: dict[str, Writer] = {f"{name}.tsv": partial(write_table, table) for name, table in tables.items()}
        formats = figure_formats(figures)
        if report or formats:
            for name, contents in self.account.drawn_files(self, page=report, formats=formats, jobs=jobs).items():
                writers[name] = partial(Path.write_bytes, data=contents)
        layout = {
            name: {"file": target.file_name(f"{name}.tsv"), "types": column_types(table)}
            for name, table in tables.items()
        }
        target.write(writers, self._record() | {"tables": layout})
        return target.path

    def html(self) -> str:
        """The report, as one page that needs no network."""
        return self.account.drawn_files(self, page=True, formats=())[REPORT].decode()

    def report(self, file: PathLike) -> None:
        """Write the report alone."""
        with replacing_file(file, self.inputs) as scratch:
            scratch.write_bytes(self.html().encode())

    def _record(self) -> dict[str, Any]:
        versions = {name: sys.modules[name].__version__ for name in LIBRARIES if name in sys.modules}
        study = {name: getattr(self.study, name) for name in ("time_unit", "max_follow_up", "covariates")}
        return {
            "finding": self.finding,
            "settings": self.settings,
            "study": study | {"cohorts": self.study.table().to_dict("records")},
            "versions": {"jointomics": jointomics.__version__, "python": platform.python_version(), **versions},
            "gene_table_date": self.study.gene_matching.table_date,
            "inputs": self.inputs,
            "notes": self.notes,
        }

    def __repr__(self) -> str:
        return self.account.for_terminal(self)

    def _repr_html_(self) -> str:
        return self.account.for_notebook(self)


def figure_formats(figures: str | Sequence[str] | None) -> list[str]:
    return [choose("figure format", name, FIGURE_FORMATS) for name in as_list(figures)]


def check_destination(
    folder: PathLike, account: Account, inputs: Sequence[PathLike], *, report: bool, figures: Sequence[str] | None
) -> ResultFolder:
    """Refuse now whatever ``Result.save`` could refuse after the work."""
    target = ResultFolder(folder, account.command, inputs)
    patterns = [f"{name}.tsv" for name in (*account.tables, *STUDY_TABLES)]
    patterns += [f"{FIGURE_PREFIX}*.{suffix}" for suffix in figure_formats(figures)]
    if report:
        patterns.append(REPORT)
    target.check(patterns)
    return target


def _gene_tables(study: StudyData) -> dict[str, pd.DataFrame]:
    """How many ids of each cohort matched and how, and every id that changed. A study whose ids agree has neither."""
    tables = {"gene_matching": study.gene_matching.counts, "gene_ids": study.gene_matching.changes}
    return {name: table for name, table in tables.items() if len(table)}


def _outcomes(study: StudyData) -> dict[str, pd.DataFrame]:
    """Follow-up as the analysis saw it, so that a reopened result can draw survival curves."""
    tables = []
    for cohort in study:
        if cohort.outcome is not None:
            tables.append({"cohort": cohort.name, "sample": cohort.samples.to_numpy(), **cohort.outcome.columns()})
    return {OUTCOMES: stack(tables)} if tables else {}
