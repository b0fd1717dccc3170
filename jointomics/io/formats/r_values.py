"""R's vectors, matrices and data frames, from the tree that rdata parses.

rdata's own converter goes through dictionaries, which lose repeated names. It also stops at factors with a missing
level, and reads 64-bit integers as tiny fractions.
"""

from typing import Any

import numpy as np
import pandas as pd

from jointomics.arrays import Floats
from jointomics.io.cells import cell_text, clean, duration_text
from jointomics.io.files import check_shape, decoded
from jointomics.io.formats.plain_table import PlainTable
from jointomics.preprocess.status import contradicts

Column = Floats | list[str]

_PARTS_OF_A_DAY = {"secs": 86_400, "mins": 1_440, "hours": 24}


def r_type(item: Any) -> str:
    """The type in which R stores it, such as REAL, STR, VEC (a list), ENV or S4."""
    return str(item.info.type.name)


def attributes(item: Any) -> dict[str, Any]:
    """These are also the slots of an S4 object, where R writes an empty slot as a symbol."""
    return {name: value for name, value in pairs(item.attributes).items() if r_type(value) != "SYM"}


def classes(item: Any) -> list[str]:
    return texts(attributes(item).get("class"))


def pairs(item: Any) -> dict[str, Any]:
    """The entries of a pairlist."""
    entries = {}
    while item is not None and r_type(_resolved(item)) == "LIST":
        item = _resolved(item)
        if item.tag is not None:
            entries[_string(_resolved(item.tag).value)] = _resolved(item.value[0])
        item = item.value[1]
    return entries


def members(item: Any) -> dict[str, Any]:
    """The entries of an environment or a list. Those without a name of their own go by their number from 1."""
    entries: dict[str, Any] = {}
    if r_type(item) == "ENV":
        for bucket in [item.value.frame, *(item.value.hash_table.value or [])]:
            entries |= pairs(bucket)
    elif r_type(item) == "VEC":
        for number, (name, value) in enumerate(_named_entries(item), 1):
            entries[name if name and name not in entries else str(number)] = value
    return entries


def texts(item: Any) -> list[str]:
    """A vector as text. NA is empty, and so is the list for NULL."""
    column = None if item is None else _column(item)
    if column is None:
        return []
    return column if isinstance(column, list) else list(map(cell_text, column.tolist()))


def is_matrix(item: Any) -> bool:
    slots = attributes(item)
    if {"i", "p", "x", "Dim"} <= slots.keys():
        return classes(item) == ["dgCMatrix"]
    if classes(item) == ["dgeMatrix"]:
        return True
    return "dim" in slots and len(slots["dim"].value) == 2 and r_type(item) in ("REAL", "INT")


def is_frame(item: Any) -> bool:
    """A data frame of any kind, or Bioconductor's DataFrame."""
    slots = attributes(item)
    return ("row.names" in slots and r_type(item) == "VEC") or {"listData", "nrows"} <= slots.keys()


def matrix(item: Any) -> tuple[Floats, list[str], list[str]]:
    """The values, and the names of the rows and of the columns, which are empty where it has none."""
    slots = {name.lower(): value for name, value in attributes(item).items()}
    rows, columns = map(int, slots["dim"].value)
    check_shape(rows, columns)
    if "p" in slots:  # compressed by column
        values = np.zeros((rows, columns), order="F")
        values[slots["i"].value, np.repeat(np.arange(columns), np.diff(slots["p"].value))] = _numbers(slots["x"])
    else:
        values = _numbers(slots.get("x", item)).reshape((rows, columns), order="F")
    if "dimnames" not in slots:
        return values, [], []
    row_names, column_names = slots["dimnames"].value
    return values, texts(row_names), texts(column_names)


def frame(item: Any) -> tuple[list[str] | None, PlainTable]:
    """The row names, unless R only counts the rows; and the columns, except lists and matrices such as a Surv."""
    slots = attributes(item)
    if "listData" in slots:
        item, row_names, length = slots["listData"], texts(slots.get("rownames")) or None, int(slots["nrows"].value[0])
    elif np.ma.is_masked(slots["row.names"].value):  # c(NA, -n)
        row_names, length = None, abs(int(slots["row.names"].value[1]))
    else:
        row_names = texts(slots["row.names"])
        length = len(row_names)
    check_shape(length, len(item.value))
    names: list[str] = []
    text: dict[int, list[str]] = {}
    numbers, categories = [], []
    for name, value in _named_entries(item):
        column = _column(value)
        if column is None or len(column) != length:
            continue
        if isinstance(column, list):
            text[len(names)] = column
        else:
            numbers.append(column)
        if "levels" in attributes(value):
            categories.append(len(names))
        names.append(name)
    return row_names, PlainTable(names, dict(text), np.array(numbers).reshape(len(numbers), length).T, categories)


def _resolved(item: Any) -> Any:
    return item.referenced_object or item


def _named_entries(item: Any) -> list[tuple[str, Any]]:
    names = texts(attributes(item).get("names")) or [""] * len(item.value)
    return list(zip(names, map(_resolved, item.value), strict=True))


def _string(item: Any) -> str:
    content = item.value or b""
    return clean(content.decode() if content.isascii() else decoded(content))


def _column(item: Any) -> Column | None:
    """Numbers, or text for anything else that has one value for each row."""
    slots, stored_as = attributes(item), r_type(item)
    if stored_as == "STR":
        return list(map(_string, item.value))
    if stored_as == "LGL":
        return [{True: "TRUE", False: "FALSE", None: ""}[value] for value in item.value.tolist()]
    if stored_as == "S4" and {"values", "lengths"} <= slots.keys():  # run-length encoded
        check_shape(int(slots["lengths"].value.sum()), 1)
        return list(np.repeat(np.array(texts(slots["values"]), dtype=object), slots["lengths"].value))
    if stored_as not in ("REAL", "INT"):
        return None
    if "levels" in slots:
        levels = ["", *texts(slots["levels"])]
        return [levels[code] for code in np.ma.filled(item.value, 0)]
    if "Date" in classes(item) or "POSIXct" in classes(item):
        is_date = "Date" in classes(item)
        moments = pd.to_datetime(_numbers(item), unit="D" if is_date else "s", errors="coerce")
        return [cell_text(moment.date() if is_date and moment is not pd.NaT else moment) for moment in moments]
    if "difftime" in classes(item) and "units" in slots:
        unit = texts(slots["units"])[0]
        numbers = _numbers(item) / _PARTS_OF_A_DAY.get(unit, 1)
        return [duration_text(number, "weeks" if unit == "weeks" else "days") for number in numbers.tolist()]
    if "labels" in slots:
        return _labelled(_numbers(item), slots["labels"])
    return _numbers(item)


def _labelled(numbers: Floats, labels: Any) -> Column:
    """haven's column from SPSS or Stata keeps its numbers, unless they would mislead, as 0 for "dead" would."""
    label_of = dict(zip(texts(labels), texts(attributes(labels).get("names")), strict=False))
    if not any(contradicts(number, label_of.get(str(number), "")) for number in (0, 1)):
        return numbers
    return [label_of.get(cell, cell) for cell in map(cell_text, numbers.tolist())]


def _numbers(item: Any) -> Floats:
    """With a plain NaN for each missing value: R's NA is a masked integer, or a NaN that sets off warnings."""
    slots = attributes(item)
    if "integer64" in classes(item):
        whole = item.value.view(np.int64)
        return np.where(whole == np.iinfo(np.int64).min, np.nan, whole)
    numbers: Floats = np.ma.filled(item.value.astype(np.float64, copy=False), np.nan)
    numbers[np.isnan(numbers)] = np.nan
    # haven keeps the codes that an SPSS file declares to be missing.
    if "na_values" in slots:
        numbers = np.where(np.isin(numbers, slots["na_values"].value), np.nan, numbers)
    if "na_range" in slots:
        lowest, highest = slots["na_range"].value
        numbers = np.where((lowest <= numbers) & (numbers <= highest), np.nan, numbers)
    return numbers
