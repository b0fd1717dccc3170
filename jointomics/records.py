"""Fitted objects as plain JSON data, and back. Unlike a pickle, reading a record runs no code of its author's.

The name given to ``storable`` and the names of the fields are part of the signature format: changing one needs a
migration. A class checks in ``__post_init__`` whatever a damaged file could break, and raises ``ValueError``.
"""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

_CLASSES: dict[str, type] = {}
_NAMES: dict[type, str] = {}
_ARRAY_TYPES = {"floats": np.float64, "integers": np.int64, "booleans": np.bool_, "objects": object}
_ARRAY_KINDS = {"f": "floats", "i": "integers", "u": "integers", "b": "booleans"}


class NotStorable(TypeError):
    """An object from outside the package, which only a pickle could store."""


def storable[Class: type](name: str) -> Callable[[Class], Class]:
    """Let a dataclass be stored under this name. Its subclasses need their own."""

    def register(cls: Class) -> Class:
        _CLASSES[name] = cls
        _NAMES[cls] = name
        return cls

    return register


def to_record(value: Any) -> Any:
    """Storable dataclasses, arrays, indexes, mappings by text, sequences and plain values, nested in any way."""
    if type(value) in _NAMES:
        fields = {field.name: to_record(getattr(value, field.name)) for field in dataclasses.fields(value)}
        return {"is": _NAMES[type(value)], **fields}
    if isinstance(value, pd.Index):
        return {"is": "names", "values": value.tolist()}
    if isinstance(value, np.ndarray):
        kind = _ARRAY_KINDS.get(value.dtype.kind, "objects")
        cells = np.where(np.isnan(value), None, value) if kind == "floats" else value  # type: ignore[call-overload]
        return {"is": kind, "shape": list(value.shape), "values": cells.ravel().tolist()}
    if isinstance(value, Mapping):
        return {"is": "mapping", "values": {key: to_record(member) for key, member in value.items()}}
    if isinstance(value, list | tuple):
        return [to_record(member) for member in value]
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    raise NotStorable(type(value).__name__)


def from_record(record: Any) -> Any:
    """Sequences come back as lists. A damaged record raises ``KeyError``, ``TypeError`` or ``ValueError``."""
    if isinstance(record, list):
        return [from_record(member) for member in record]
    if not isinstance(record, dict):
        return record
    kind = record["is"]
    if kind == "names":
        return pd.Index(record["values"])
    if kind == "mapping":
        return {key: from_record(member) for key, member in dict(record["values"]).items()}
    if kind in _ARRAY_TYPES:
        return np.array(record["values"], _ARRAY_TYPES[kind]).reshape(record["shape"])
    if kind not in _CLASSES:
        raise ValueError(f"it holds a {kind!r}, which this version does not know")
    return _CLASSES[kind](**{name: from_record(member) for name, member in record.items() if name != "is"})
