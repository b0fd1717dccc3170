"""R's .rds and .rda files: finding the object that the key ``object`` names, and reading it."""

import re
from collections import deque
from pathlib import Path
from typing import Any

from jointomics.errors import InputError, some
from jointomics.io.cells import TextTable
from jointomics.io.files import library_errors
from jointomics.io.formats import r_values
from jointomics.io.formats.column_roles import IdKeys
from jointomics.io.formats.plain_table import PlainTable
from jointomics.io.formats.r_containers import container, is_container
from jointomics.io.formats.r_parser import parse_r_file
from jointomics.io.formats.r_parser import sharing_workspaces as sharing_workspaces
from jointomics.io.formats.table_matrix import matrix_of_table
from jointomics.io.raw_matrix import RawMatrix

_DEEPEST_LIST = 6
_KINDS = "matrix, data frame, ExpressionSet, SummarizedExperiment or DGEList"


def read_r_matrix(path: Path, name: str | None, assay: str | None, keys: IdKeys) -> RawMatrix:
    with library_errors():
        objects = _objects(path)
        item = objects[_chosen(objects, name)]
        if is_container(item):
            return container(item).matrix(assay)
        if assay is not None:
            raise InputError("the key assay is set, but this object is a single table. Remove the key.")
        return matrix_of_table(_plain_table(item), keys)


def read_r_table(path: Path, name: str | None) -> TextTable:
    with library_errors():
        objects = _objects(path)
        item = objects[_chosen_table(objects, name)]
        if is_container(item):
            return container(item).matrix(None).sample_table()
        table = _plain_table(item)
        return table.text_table(range(len(table.names)))


def _plain_table(item: Any) -> PlainTable:
    if r_values.is_frame(item):
        row_names, table = r_values.frame(item)
        return table if row_names is None else table.with_row_names(row_names)
    values, rows, columns = r_values.matrix(item)
    if not rows or not columns:
        raise InputError("the matrix has no row names or no column names. Set them to the gene and sample ids.")
    return PlainTable(columns, {}, values).with_row_names(rows)


def _objects(path: Path) -> dict[str, Any]:
    """Everything in the file by its path, such as train$expr. The root of an .rds file has the empty path."""
    root, is_workspace = parse_r_file(path)
    waiting = deque(r_values.pairs(root).items() if is_workspace else [("", root)])
    objects, opened = {}, set()
    while waiting:
        label, item = waiting.popleft()
        objects[label] = item
        # Environments can hold each other.
        if r_values.is_frame(item) or id(item) in opened or label.count("$") >= _DEEPEST_LIST:
            continue
        opened.add(id(item))
        for name, member in r_values.members(item).items():
            waiting.append((f"{label}${name}" if label else name, member))
    return objects


def _is_data(item: Any) -> bool:
    return is_container(item) or r_values.is_frame(item) or r_values.is_matrix(item)


def _data_within(objects: dict[str, Any], label: str) -> list[str]:
    """The object at ``label`` if it can be read, or else those inside it. A container hides its own parts."""
    if label in objects and _is_data(objects[label]):
        return [label]
    found: dict[str, None] = {}
    for inner, item in objects.items():
        inside = not label or inner.startswith(f"{label}$")
        if inside and inner.rpartition("$")[0] not in found and _is_data(item):
            found[inner] = None
    return list(found)


def _named(objects: dict[str, Any], name: str | None) -> str:
    """The path that ``name`` stands for: a whole path, or else the end of just one."""
    if name is None:
        return ""
    wanted = re.sub(r"\[\[(.*?)\]\]", r"$\1", name)  # train[["expr"]]
    wanted = "$".join(part.strip(" `'\"") for part in wanted.split("$")).removeprefix("$")
    if wanted in objects:
        return wanted
    alike = [label for label in objects if label.casefold() == wanted.casefold()]
    alike = alike or [label for label in objects if label.casefold().endswith(f"${wanted.casefold()}")]
    if len(alike) == 1:
        return alike[0]
    if not alike and _data_within(objects, "") == [""]:  # saveRDS does not keep the name of its object
        return ""
    problem = f"several objects are called {name!r}" if alike else f"it has no object {name!r}"
    raise InputError(f"{problem}. Set the key object to one of {some(alike or _data_within(objects, ''), 20)}.")


def _only_one(labels: list[str], name: str | None) -> str:
    subject = "it" if name is None else f"the object {name!r}"
    if not labels:
        raise InputError(f"{subject} holds no {_KINDS}. Save one of these with saveRDS.")
    if len(labels) > 1:
        raise InputError(f"{subject} holds several objects. Set the key object to one of {some(labels, 20)}.")
    return labels[0]


def _chosen(objects: dict[str, Any], name: str | None) -> str:
    return _only_one(_data_within(objects, _named(objects, name)), name)


def _chosen_table(objects: dict[str, Any], name: str | None) -> str:
    """Where ``name`` is the cohort's matrix, its table is the only one beside it."""
    label = _named(objects, name)
    if label and r_values.is_matrix(objects[label]):
        label = label.rpartition("$")[0]
        name = label or None
    candidates = _data_within(objects, label)
    tables = [candidate for candidate in candidates if not r_values.is_matrix(objects[candidate])]
    if candidates and not tables:
        raise InputError("it holds a matrix where a table is needed. Save a data frame.")
    return _only_one(tables, name)
