"""Opening a saved folder of results again. Whatever a release has written, every later release must read."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import jointomics
from jointomics.engine.clinical_cox import CLINICAL, ClinicalCox
from jointomics.engine.gene_weights import JOINT_METHODS
from jointomics.engine.plan import StudySource, as_study
from jointomics.engine.result import OUTCOMES, REPORT, Result
from jointomics.errors import DataWarning, InputError, choose, some
from jointomics.io.atomic import PathLike
from jointomics.io.files import checksum, user_path
from jointomics.io.in_memory import Cohort, Study
from jointomics.io.result_tables import TEXT, TEXT_OR_MISSING, read_table_back
from jointomics.io.run_records import FORMAT, RunRecord, records_in
from jointomics.study.matrix import Matrix
from jointomics.study.outcome import Outcome
from jointomics.study.study import StudyData

FORMAT_1_TYPES = {
    "note": TEXT,
    **dict.fromkeys(["train", "test", "cohort", "sample", "gene", "feature", "signature", "level"], TEXT_OR_MISSING),
}
"""Format 1 recorded no types. These columns hold text even where it looks like numbers."""


def read_result(folder: PathLike, *, analysis: str | None = None, study: StudySource | None = None) -> Result:
    """Open results that a command or ``Result.save`` wrote, to plot them or to work with their tables.

    Parameters
    ----------
    folder
        The folder of results.
    analysis
        The command whose results to open, where the folder holds those of several.
    study
        The study that was analysed. Without it, ``result.study`` has each patient's follow-up but no expression.
        A folder that version 0.1 wrote has no follow-up either, so its survival and ROC curves need the study.

    Returns
    -------
    Result
        With the saved ``tables``, ``settings``, ``notes`` and ``finding``.

    Examples
    --------
    >>> import jointomics as jo
    >>> folder = jo.validate("example", methods="zscore1", test="GSE3143").save("results", report=False)
    >>> result = jo.read_result(folder)
    >>> result.metrics.n.tolist()
    [158]
    >>> axes = jo.plots.kaplan_meier(result, cohort="GSE3143")
    """
    record = _chosen_record(user_path(folder), analysis)
    try:
        return _result(record, study)
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(
            f"The results in {str(record.path.parent)!r} are not whole: {error}. Run {record.analysis} again."
        ) from error


def _chosen_record(folder: Path, analysis: str | None) -> RunRecord:
    records = {record.analysis: record for record in records_in(folder)}
    if not records:
        raise InputError(f"{str(folder)!r} holds no run.json of jointomics. Name the folder that --out named.")
    if analysis is not None:
        return choose("analysis", analysis.replace("_", "-"), records)
    if len(records) > 1:
        raise InputError(f"{str(folder)!r} holds the results of {some(records)}. Choose one with analysis=.")
    [record] = records.values()
    return record


def _result(record: RunRecord, study: StudySource | None) -> Result:
    contents, folder = record.contents, record.path.parent
    saved_format = contents.get("format", 1)
    if saved_format > FORMAT:
        raise InputError(
            f"{record.path} has the format {saved_format}, and jointomics {jointomics.__version__} reads formats "
            f"up to {FORMAT}. Upgrade jointomics."
        )
    if saved_format == 1:
        contents = _from_format_1(contents)
    tables = {}
    for name, saved in contents["tables"].items():
        path = folder / Path(saved["file"]).name
        tables[name] = read_table_back(path, saved["types"])
        if path.name in record.checksums and record.checksums[path.name] != checksum(path):
            warnings.warn(f"{path} has changed since {record.analysis} wrote it.", DataWarning, stacklevel=3)
    outcomes = tables.pop(OUTCOMES, None)
    analysed: StudyData
    if study is None:
        analysed = _study_without_expression(contents["study"], outcomes)
    else:
        analysed = as_study(study, contents["settings"].get("endpoint") if isinstance(study, str | Path) else None)
    page = next((folder / name for name in record.files if name.endswith(REPORT)), None)
    account = _SavedAccount(record.analysis, list(tables), contents["finding"], page)
    return Result(account, analysed, tables, contents["settings"], contents["notes"], inputs=contents["inputs"])


def _from_format_1(contents: Mapping[str, Any]) -> dict[str, Any]:
    files = [name for name in contents["files"] if name.endswith(".tsv")]
    tables = {name.removesuffix(".tsv"): {"file": name, "types": FORMAT_1_TYPES} for name in files}
    colours = {name: method.colour for name, method in JOINT_METHODS.items()} | {CLINICAL: ClinicalCox.colour}
    return {**contents, "tables": tables, "finding": [], "settings": {**contents["settings"], "colours": colours}}


def _study_without_expression(described: Mapping[str, Any], outcomes: pd.DataFrame | None) -> Study:
    cohorts = []
    for name in [cohort["cohort"] for cohort in described["cohorts"]]:
        if outcomes is None or name not in outcomes["cohort"].to_numpy():
            cohorts.append(Cohort.of_checked(name, Matrix(np.empty((0, 0)), pd.Index([]), pd.Index([]))))
            continue
        follow_up = outcomes[outcomes["cohort"] == name].set_index("sample").rename_axis(None).dropna(axis=1)
        no_genes = Matrix(np.empty((0, len(follow_up))), pd.Index([]), follow_up.index)
        cohorts.append(Cohort.of_checked(name, no_genes, follow_up, outcome=Outcome.from_columns(follow_up)))
    return Study.of_checked(cohorts, time_unit=described["time_unit"], max_follow_up=described["max_follow_up"])


@dataclass(frozen=True)
class _SavedAccount:
    """Tells what was said at the time. Today's words might claim what the saved tables do not hold."""

    command: str
    tables: Sequence[str]
    sentences: list[str]
    report: Path | None

    def finding(self, result: Result) -> list[str]:
        return self.sentences

    def for_terminal(self, result: Result) -> str:
        return "\n".join([*self.sentences, f"Saved tables of {self.command}: {', '.join(self.tables)}."])

    def for_notebook(self, result: Result) -> str:
        paragraphs = "".join(f"<p>{escape(line)}</p>" for line in self.for_terminal(result).splitlines())
        return f'<div class="tex2jax_ignore mathjax_ignore">{paragraphs}</div>'

    def drawn_files(
        self, result: Result, *, page: bool, formats: Sequence[str], jobs: int | None = 1
    ) -> dict[str, bytes]:
        if formats:
            raise InputError("Draw the figures of reopened results with the functions of jointomics.plots.")
        if self.report is None or not self.report.is_file():
            raise InputError(f"These results were saved without a report. Run {self.command} again to get one.")
        return {REPORT: self.report.read_bytes()}
