"""The settings of a simulation study."""

import inspect
import math
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np

from jointomics.errors import InputError, some
from jointomics.simulation.simulator import simulate
from jointomics.study.study import StudyData
from jointomics.study.view import fingerprint

Grid = Mapping[str, Any] | Sequence[Mapping[str, Any]]
MOST_SETTINGS = 10_000
DEFAULTS = {
    name: parameter.default
    for name, parameter in inspect.signature(simulate).parameters.items()
    if name not in ("seed", "replicate")
}


def expand(grid: Grid) -> list[dict[str, Any]]:
    """Every combination of the values in lists. Each setting gets every option that any of the grids names."""
    grids = [grid] if isinstance(grid, Mapping) else list(grid)
    if not all(isinstance(part, Mapping) for part in grids):
        raise InputError("grid must be a dict of the options of simulate, or a list of such dicts.")
    names = list(dict.fromkeys(name for part in grids for name in part))
    unknown = [name for name in names if name not in DEFAULTS]
    if unknown:
        raise InputError(f"The grid cannot vary {some(unknown)}. Choose from: {', '.join(DEFAULTS)}.")
    choices = [[_alternatives(part.get(name, DEFAULTS[name])) for name in names] for part in grids]
    total = sum(math.prod(map(len, options)) for options in choices)
    if not 0 < total <= MOST_SETTINGS:
        raise InputError(f"The grid has {total:,} settings, but needs from 1 to {MOST_SETTINGS:,}.")
    return [dict(zip(names, values, strict=True)) for options in choices for values in product(*options)]


def _alternatives(value: Any) -> list[Any]:
    return [_plain(each) for each in value] if isinstance(value, list | range | np.ndarray) else [_plain(value)]


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple | range | np.ndarray):
        return tuple(map(_plain, value))
    return value.item() if isinstance(value, np.generic) else value


def label(value: Any) -> Any:
    """An option's value as one cell of a table."""
    if isinstance(value, StudyData):
        return "+".join(value.names)
    return ", ".join(map(str, value)) if isinstance(value, tuple) else value


def identity(setting: Mapping[str, Any]) -> dict[str, Any]:
    """Equal for settings that draw the same studies, and fit for JSON."""
    whole = {**DEFAULTS, **setting}
    study = whole["expression"]
    if study is not None:
        names = [np.frombuffer("\n".join([c.name, *c.genes, *c.samples]).encode(), np.uint8) for c in study]
        whole["expression"] = fingerprint(*names, *(cohort.matrix.values for cohort in study)).hex()
    return whole
