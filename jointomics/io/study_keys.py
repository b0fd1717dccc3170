"""The keys of a study file, checked one by one, with errors that point at the key."""

import math
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from jointomics.errors import InputError
from jointomics.io.cells import clean
from jointomics.io.files import reading, text_blocks, user_path
from jointomics.preprocess.labels import folded, suggestion
from jointomics.preprocess.scale import SCALES
from jointomics.study.study import DAYS_PER_UNIT

T = TypeVar("T")
Check = Callable[[Any, str], T]
"""Takes a key's value and its full name, and returns the value in its one form."""

STUDY_FILE_BYTES = 10**6


@dataclass(frozen=True)
class Endpoint:
    time: list[str] = field(default_factory=lambda: ["time"])
    event: str = "event"
    event_values: list[Any] | None = None
    competing_values: list[Any] | None = None

    @property
    def columns(self) -> list[str]:
        return [*self.time, self.event]


@dataclass(frozen=True)
class CohortKeys:
    """``outcome`` holds the keys ``time``, ``event`` and ``event_values``, if any was given."""

    name: str
    expression: Path
    clinical: list[Path] = field(default_factory=list)
    sample: str | None = None
    patient: str | None = None
    outcome: Endpoint | None = None
    endpoints: dict[str, Endpoint] = field(default_factory=dict)
    time_unit: str | None = None
    probes: Path | None = None
    gene: str | None = None
    scale: str | None = None
    layers: dict[str, Path] = field(default_factory=dict)
    where: dict[str, list[Any]] = field(default_factory=dict)
    split_by: str | None = None
    samples_in: str | None = None
    all_samples: bool = False
    sheet: dict[str, str | int] | str | int | None = None
    object: str | None = None
    note: str = ""

    @property
    def files(self) -> list[Path]:
        return [self.expression, *self.clinical, *self.layers.values(), *([self.probes] if self.probes else [])]

    @property
    def outcome_columns(self) -> list[str]:
        return [column for end in (self.outcome or Endpoint(), *self.endpoints.values()) for column in end.columns]


@dataclass(frozen=True)
class StudyKeys:
    cohorts: list[CohortKeys]
    time_unit: str | None = None
    max_follow_up: float | None = None
    covariates: list[str] = field(default_factory=list)
    levels: dict[str, str] = field(default_factory=dict)


def read_study_keys(path: Path) -> StudyKeys:
    with reading(path):
        try:
            document = tomllib.loads("".join(block.text for block in text_blocks(path, STUDY_FILE_BYTES)))
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise InputError(
                f'this is not a valid study file: {error}. Write key = "text" with straight quotes, numbers with a '
                "decimal point, paths with forward slashes, and # before any remark."
            ) from error
        keys = _keys(document, "", _STUDY_CHECKS | {"cohorts": _named(_keep)})
        if not keys.get("cohorts"):
            raise InputError('it has no cohorts. Add a table [cohorts.NAME] with expression = "FILE".')
        keys["cohorts"] = [_cohort(name, table, path.parent) for name, table in keys["cohorts"].items()]
        return StudyKeys(**keys)


def _cohort(name: str, table: Any, folder: Path) -> CohortKeys:
    def file(value: Any, key: str) -> Path:
        if not isinstance(value, str) or not value.strip() or not value.isprintable():
            raise _wrong(key, "a path in quotes, with forward slashes", value)
        return folder / user_path(value.strip().replace("\\", "/"))

    place = f"cohorts.{name}"
    files = {"expression": file, "clinical": _several(file), "probes": file, "layers": _named(file)}
    keys = _keys(table, place, files | _COHORT_CHECKS | _OUTCOME_CHECKS)
    if "expression" not in keys:
        raise InputError(f'{place} lacks the key expression. Add expression = "FILE".')
    outcome = {key: keys.pop(key) for key in _OUTCOME_CHECKS if key in keys}
    endpoints = {
        folded(label): Endpoint(**outcome | _keys(own, f"{place}.endpoints.{label}", _OUTCOME_CHECKS))
        for label, own in keys.pop("endpoints", {}).items()
    }
    own_outcome = outcome and (not endpoints or {"time", "event"} <= outcome.keys())
    return CohortKeys(name, outcome=Endpoint(**outcome) if own_outcome else None, endpoints=endpoints, **keys)


def _wrong(key: str, wanted: str, value: Any) -> InputError:
    return InputError(f"{key} must be {wanted}, not {value!r:.80}.")


def _keys(table: Any, place: str, checks: Mapping[str, Check[Any]]) -> dict[str, Any]:
    checked = {}
    for name, value in _named(_keep)(table, place or "the study").items():
        key, full = folded(name), f"{place}.{name}".lstrip(".")
        if key not in checks:
            hint = " It belongs at the top, above the first [table]." if key in _STUDY_CHECKS else ""
            hint = hint or suggestion(key, checks)
            raise InputError(f"unknown key {full}.{hint} The keys here are: {', '.join(checks)}.")
        checked[key] = checks[key](value, full)
    return checked


def _keep(value: Any, key: str) -> Any:
    return value


def _named(check: Check[T]) -> Check[dict[str, T]]:
    def named(table: Any, key: str) -> dict[str, T]:
        if not isinstance(table, dict):
            raise _wrong(key, "a table of names and values", table)
        if len({folded(name) for name in table} - {""}) < len(table):
            raise InputError(f"{key} has an empty name, or two that differ only in letter case. Rename one.")
        return {clean(name): check(value, f"{key}.{name}") for name, value in table.items()}

    return named


def _several(check: Check[T], least: int = 1) -> Check[list[T]]:
    def several(values: Any, key: str) -> list[T]:
        values = values if isinstance(values, list) else [values]
        if len(values) < least:
            raise _wrong(key, "one value or a list of them", values)
        return [check(value, key) for value in values]

    return several


def _one_of(*choices: str) -> Check[str]:
    def one_of(value: Any, key: str) -> str:
        for choice in choices:
            if folded(value) in (choice, choice.removesuffix("s")):
                return choice
        raise _wrong(key, "one of " + ", ".join(f'"{choice}"' for choice in choices), value)

    return one_of


def _text(value: Any, key: str) -> str:
    if not isinstance(value, str):
        raise _wrong(key, "text in quotes", value)
    return value.strip()


def _name(value: Any, key: str) -> str:
    if not isinstance(value, str) or not value.strip():
        raise _wrong(key, "a name in quotes", value)
    return clean(value)


def _value(value: Any, key: str) -> Any:
    if not isinstance(value, str | int | float):
        raise _wrong(key, "text, a number, or a list of them", value)
    return clean(value) if isinstance(value, str) else value


def _positive(value: Any, key: str) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 < value < math.inf:
        raise _wrong(key, "a number above 0, without quotes", value)
    return value


def _flag(value: Any, key: str) -> bool:
    if not isinstance(value, bool):
        raise _wrong(key, "true or false, without quotes", value)
    return value


def _sheet(value: Any, key: str) -> str | int:
    return value if type(value) is int else _name(value, key)


def _sheets(value: Any, key: str) -> dict[str, str | int] | str | int:
    if isinstance(value, dict):
        return _keys(value, key, dict.fromkeys(["expression", "clinical", "probes"], _sheet))
    return _sheet(value, key)


_STUDY_CHECKS: dict[str, Check[Any]] = {
    "time_unit": _one_of(*DAYS_PER_UNIT),
    "max_follow_up": _positive,
    "covariates": _several(_name, least=0),
    "levels": _named(_text),
}
_OUTCOME_CHECKS: dict[str, Check[Any]] = {
    "time": _several(_name),
    "event": _name,
    "event_values": _several(_value),
    "competing_values": _several(_value),
}
_COHORT_CHECKS: dict[str, Check[Any]] = {
    **dict.fromkeys(["sample", "patient", "gene", "split_by", "object"], _name),
    "endpoints": _named(_keep),
    "time_unit": _STUDY_CHECKS["time_unit"],
    "scale": _one_of(*SCALES),
    "where": _named(_several(_value)),
    "samples_in": _one_of("columns", "rows"),
    "all_samples": _flag,
    "sheet": _sheets,
    "note": _text,
}
