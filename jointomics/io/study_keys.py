"""The keys of a study, from its file or from the arguments of ``Cohort`` and ``Study``."""

import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from jointomics.errors import InputError
from jointomics.genes.ids import ID_KINDS
from jointomics.io import key_checks as form
from jointomics.io.files import reading, text_blocks, user_path
from jointomics.io.key_checks import KeyCheck, by_name, one_of, several
from jointomics.preprocess.declared import Declared
from jointomics.preprocess.labels import folded, suggestion, value_name
from jointomics.preprocess.problems import Problems
from jointomics.preprocess.scale import SCALES
from jointomics.study.reading import MissingCodes
from jointomics.study.study import DAYS_PER_UNIT

STUDY_FILE_BYTES = 10**6

Source = Any
"""A path; or in Python a DataFrame, and for a matrix an AnnData too."""


@dataclass(frozen=True)
class Endpoint:
    time: list[str] = field(default_factory=lambda: ["time"])
    event: str = "event"
    event_values: list[Any] | None = None
    competing_values: list[Any] | None = None

    @property
    def columns(self) -> list[str]:
        return [*self.time, self.event]


@dataclass(frozen=True, eq=False)
class CohortKeys:
    """The manual explains each key. ``outcome`` holds the keys of an ``Endpoint``, if any was given."""

    name: str
    expression: Source
    clinical: list[Source] = field(default_factory=list)
    sample: str | None = None
    patient: str | None = None
    own_patient_ids: bool = False
    outcome: Endpoint | None = None
    endpoints: dict[str, Endpoint] = field(default_factory=dict)
    time_unit: str | None = None
    probes: Source = None
    gene: str | None = None
    gene_ids: str | None = None
    scale: str | None = None
    layers: dict[str, Source] = field(default_factory=dict)
    where: dict[str, list[Any]] = field(default_factory=dict)
    leave_out: list[str] = field(default_factory=list)
    split_by: str | None = None
    samples_in: str | None = None
    all_samples: bool = False
    missing_values: MissingCodes | None = None
    recode: dict[str, dict[str, Any]] = field(default_factory=dict)
    divide_by: dict[str, float] = field(default_factory=dict)
    not_genes: list[str] = field(default_factory=list)
    confirm: list[str] = field(default_factory=list)
    sheet: dict[str, str | int] | str | int | None = None
    object: str | None = None
    assay: str | None = None
    note: str = ""

    @property
    def files(self) -> list[Path]:
        """The paths and patterns among the sources."""
        sources = [self.expression, *self.clinical, *self.layers.values(), self.probes]
        return [source for source in sources if isinstance(source, Path)]

    @property
    def outcome_columns(self) -> list[str]:
        return [column for end in (self.outcome or Endpoint(), *self.endpoints.values()) for column in end.columns]

    @property
    def declared(self) -> Declared:
        return Declared(tuple(self.confirm), self.missing_values)


@dataclass(frozen=True, eq=False)
class StudyKeys:
    cohorts: list[CohortKeys]
    time_unit: str | None = None
    max_follow_up: float | None = None
    covariates: list[str] = field(default_factory=list)
    levels: dict[str, str] = field(default_factory=dict)
    gene_table: Source = None
    gene_ids: str | None = None
    confirm: list[str] = field(default_factory=list)


def read_study_keys(path: Path) -> StudyKeys:
    with reading(path):
        try:
            document = tomllib.loads("".join(block.text for block in text_blocks(path, STUDY_FILE_BYTES)))
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise InputError(
                f'this is not a valid study file: {error}. Write key = "text" with straight quotes, numbers with a '
                "decimal point, paths with forward slashes, and # before any remark."
            ) from error
        problems, file = Problems(), _file_in(path.parent)
        checks = _STUDY_CHECKS | {"gene_table": file, "missing_values": _codes, "cohorts": by_name(form.anything)}
        keys = _checked(document, "", checks, problems)
        if not problems and not keys.get("cohorts"):
            raise InputError('it has no cohorts. Add a table [cohorts.NAME] with expression = "FILE".')
        missing_values = keys.pop("missing_values", None)
        cohorts = []
        for name, table in keys.pop("cohorts", {}).items():
            place = f"cohorts.{name}"
            found = _checked(table, place, _cohort_checks(file) | {"gene_table": file}, problems)
            with problems.gathered():
                gene_table = found.pop("gene_table", None)
                if gene_table and keys.setdefault("gene_table", gene_table) != gene_table:
                    raise InputError(f"{place} names a second gene_table. A study has one: put it at the top.")
                if isinstance(table, dict) and "expression" not in map(folded, table):
                    raise InputError(f'{place} lacks the key expression. Add expression = "FILE".')
            found.setdefault("missing_values", missing_values)
            found["confirm"] = [*keys.get("confirm", []), *found.get("confirm", [])]
            cohorts.append(_cohort_keys(name, found, f"{place}.", problems))
        problems.stop_if_any()
        return StudyKeys(cohorts, **keys)


def cohort_keys_in_python(name: str, arguments: Mapping[str, Any]) -> CohortKeys:
    """From keyword arguments, of which those that are None were not given."""
    problems = Problems()
    given = {key: value for key, value in arguments.items() if value is not None}
    found = _checked(given, "", _cohort_checks(_file_or_data), problems)
    keys = _cohort_keys(name, found, "", problems)
    problems.stop_if_any()
    return keys


def study_keys_in_python(arguments: Mapping[str, Any]) -> StudyKeys:
    """Likewise, and without the cohorts."""
    problems = Problems()
    given = {key: value for key, value in arguments.items() if value is not None}
    found = _checked(given, "", _STUDY_CHECKS | {"gene_table": _file_or_data}, problems)
    problems.stop_if_any()
    return StudyKeys([], **found)


def _cohort_keys(name: str, keys: dict[str, Any], prefix: str, problems: Problems) -> CohortKeys:
    """Outcome keys beside ``endpoints`` are their defaults, and an outcome too if they name both columns."""
    outcome = {key: keys.pop(key) for key in _OUTCOME_CHECKS if key in keys}
    endpoints = {}
    for label, table in keys.pop("endpoints", {}).items():
        of_endpoint = _checked(table, f"{prefix}endpoints.{label}", _OUTCOME_CHECKS, problems)
        endpoints[folded(label)] = Endpoint(**outcome | of_endpoint)
    has_outcome = outcome and (not endpoints or {"time", "event"} <= outcome.keys())
    expression = keys.pop("expression", None)
    return CohortKeys(
        name, expression, outcome=Endpoint(**outcome) if has_outcome else None, endpoints=endpoints, **keys
    )


def _checked(table: Any, place: str, checks: Mapping[str, KeyCheck[Any]], problems: Problems) -> dict[str, Any]:
    """The keys that are right. Each of the others is a problem."""
    checked, given = {}, {}
    with problems.gathered():
        given = by_name(form.anything)(table, place or "the study")
    for name, value in given.items():
        key, full = folded(name), f"{place}.{name}".lstrip(".")
        with problems.gathered():
            if key not in checks:
                hint = " It belongs at the top, above the first [table]." if key in _STUDY_CHECKS else ""
                hint = hint or suggestion(key, checks)
                raise InputError(f"unknown key {full}.{hint} The keys here are: {', '.join(checks)}.")
            checked[key] = checks[key](value, full)
    return checked


def _file_in(folder: Path) -> KeyCheck[Path]:
    def file(value: Any, key: str) -> Path:
        if not isinstance(value, str) or not value.strip() or not value.isprintable():
            raise form.wrong(key, "a path in quotes, with forward slashes", value)
        return folder / user_path(value.strip().replace("\\", "/"))

    return file


def _file_or_data(value: Any, key: str) -> Source:
    if isinstance(value, str | os.PathLike):
        return user_path(value)
    if key == "expression" or key.startswith("layers.") or isinstance(value, pd.DataFrame):
        return value
    raise InputError(f"{key} must be a DataFrame or a path, not a {type(value).__name__}.")


def _sheet(value: Any, key: str) -> str | int:
    return value if type(value) is int else form.name(value, key)


def _sheets(value: Any, key: str) -> dict[str, str | int] | str | int:
    if not isinstance(value, Mapping):
        return _sheet(value, key)
    problems = Problems()
    sheets = _checked(value, key, dict.fromkeys(["expression", "clinical", "probes"], _sheet), problems)
    problems.stop_if_any()
    return sheets


def _codes(value: Any, key: str) -> MissingCodes:
    codes = several(form.cell, least=0)
    return by_name(codes)(value, key) if isinstance(value, Mapping) else codes(value, key)


def _id(value: Any, key: str) -> str:
    return value_name(form.cell(value, key))


_STUDY_CHECKS: dict[str, KeyCheck[Any]] = {
    "time_unit": one_of(*DAYS_PER_UNIT),
    "max_follow_up": form.positive,
    "covariates": several(form.name, least=0),
    "levels": by_name(form.text),
    "gene_ids": one_of(*ID_KINDS),
    "confirm": several(form.name, least=0),
}
_OUTCOME_CHECKS: dict[str, KeyCheck[Any]] = {
    "time": several(form.name),
    "event": form.name,
    "event_values": several(form.cell),
    "competing_values": several(form.cell),
}


def _cohort_checks(source: KeyCheck[Source]) -> dict[str, KeyCheck[Any]]:
    return {
        "expression": source,
        "clinical": several(source),
        "probes": source,
        "layers": by_name(source),
        **_OUTCOME_CHECKS,
        **dict.fromkeys(["sample", "patient", "gene", "split_by", "object", "assay"], form.name),
        **{key: _STUDY_CHECKS[key] for key in ("time_unit", "gene_ids", "confirm")},
        "endpoints": by_name(form.anything),
        "scale": one_of(*SCALES),
        "where": by_name(several(form.cell)),
        "leave_out": several(_id, least=0),
        "samples_in": one_of("columns", "rows"),
        "all_samples": form.flag,
        "own_patient_ids": form.flag,
        "missing_values": _codes,
        "recode": by_name(by_name(form.cell)),
        "divide_by": by_name(form.divisor),
        "not_genes": several(form.name, least=0),
        "sheet": _sheets,
        "note": form.text,
    }
