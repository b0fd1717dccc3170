"""The result of any analysis."""

import json
import platform
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import pandas as pd

import jointomics
from jointomics.corrections.base import Correction
from jointomics.errors import InputError, some
from jointomics.io.atomic import PathLike, replacing_file, replacing_files
from jointomics.io.files import user_path
from jointomics.io.result_tables import write_table
from jointomics.study.study import Study

LIBRARIES = ("numpy", "pandas", "scipy", "numba", "pyarrow", "sklearn", "sksurv", "formulaic", "matplotlib")


class Account(Protocol):
    """How an analysis tells its result. The analysis hands this in, so the engine needs to know no report."""

    @property
    def command(self) -> str: ...

    def finding(self, result: "Result") -> list[str]: ...

    def for_terminal(self, result: "Result") -> str: ...

    def for_notebook(self, result: "Result") -> str: ...

    def page(self, result: "Result") -> str: ...


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """Tables as DataFrames (``result.metrics``, or ``result.tables``), with ``settings`` and ``notes``."""

    account: Account
    study: Study
    tables: dict[str, pd.DataFrame]
    settings: dict[str, Any]
    notes: list[str]
    inputs: dict[str, str] = field(default_factory=dict, kw_only=True)
    corrections: Sequence[Correction] = field(default=(), kw_only=True)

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

    def save(self, folder: PathLike, *, report: bool = True) -> Path:
        """Write each table as NAME.tsv, with run.json and report.html. Either all are written or none."""
        target = user_path(folder)
        files = [*(f"{name}.tsv" for name in self.tables), *(["report.html"] if report else []), "run.json"]
        inputs = {Path(source).resolve() for source in self.inputs}
        if clashing := [name for name in files if (target / name).resolve() in inputs]:
            raise InputError(
                f"Saving to {str(target)!r} would overwrite the input {some(clashing)}. Choose another folder."
            )
        with replacing_files(target, self._outdated(target)) as scratch:
            for name, table in self.tables.items():
                write_table(table, scratch / f"{name}.tsv")
            if report:
                (scratch / "report.html").write_text(self.html(), encoding="utf-8")
            record = json.dumps(self._record(files), indent=2, ensure_ascii=False, default=_plain)
            (scratch / "run.json").write_text(record + "\n", encoding="utf-8")
        return target

    def html(self) -> str:
        """The report, as one page that needs no network."""
        return self.account.page(self)

    def report(self, file: PathLike) -> None:
        """Write the report alone."""
        with replacing_file(file) as scratch:
            scratch.write_text(self.html(), encoding="utf-8")

    def _outdated(self, folder: Path) -> list[str]:
        """The files of an earlier run of this analysis, which would otherwise pass for part of this one."""
        try:
            earlier = json.loads((folder / "run.json").read_text(encoding="utf-8"))
            return [Path(name).name for name in earlier["files"]] if earlier["analysis"] == self.analysis else []
        except (OSError, ValueError, KeyError, TypeError):
            return []

    def _record(self, files: list[str]) -> dict[str, Any]:
        versions = {name: sys.modules[name].__version__ for name in LIBRARIES if name in sys.modules}
        study = {name: getattr(self.study, name) for name in ("time_unit", "max_follow_up", "covariates")}
        return {
            "analysis": self.analysis,
            "settings": self.settings,
            "study": study | {"cohorts": self.study.table().to_dict("records")},
            "versions": {"jointomics": jointomics.__version__, "python": platform.python_version(), **versions},
            "inputs": self.inputs,
            "notes": self.notes,
            "files": files,
        }

    def __repr__(self) -> str:
        return self.account.for_terminal(self)

    def _repr_html_(self) -> str:
        return self.account.for_notebook(self)


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else str(value)
