"""The rows of one design and subgroup, with each model named."""

import pandas as pd

from jointomics.engine.result import Result
from jointomics.errors import InputError, some


def named(table: pd.DataFrame) -> pd.DataFrame:
    """The table with a column ``model``, such as ``"nmc, late-or"``."""
    return table.assign(model=table.classifier + ", " + table.integration)


def settings_of(result: Result) -> list[tuple[str, str]]:
    """Each design and subgroup that was judged."""
    return list(dict.fromkeys(zip(result.classifiers.design, result.classifiers.group, strict=True)))


def rows_of(result: Result, table: str, design: str | None = None, group: str | None = None) -> pd.DataFrame:
    """A table's rows for one design and subgroup: by default the first."""
    for judged_design, judged_group in settings_of(result):
        if table in result.tables and design in (None, judged_design) and group in (None, judged_group):
            rows = result.tables[table]
            return named(rows[(rows.design == judged_design) & (rows.group == judged_group)])
    known = some((", ".join(setting) for setting in settings_of(result)), 10)
    raise InputError(f"This result has no such rows of {table}. Its designs and groups are {known}.")


def model_rows(rows: pd.DataFrame, model: str | None) -> pd.DataFrame:
    """The rows of a model such as ``"nmc, late-or"``: by default the first."""
    chosen = rows[rows.model == (model or next(iter(rows.model), None))]
    if chosen.empty:
        raise InputError(f"There are no such rows for the model {model!r}, only for {some(rows.model.unique(), 12)}.")
    return chosen


def title_of(result: Result, design: str, group: str) -> str:
    """What tells this design and subgroup from the others. It is empty if there are no others."""
    parts = []
    if len(result.settings["design"]) > 1:
        parts.append(design)
    by = result.settings["by"]
    if by is not None:
        parts.append(f"{by} = {group}" if by.isidentifier() else f"({by}) = {group}")
    return ", ".join(parts)
