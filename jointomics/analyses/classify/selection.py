"""The rows of one design and subgroup, with each model named."""

import pandas as pd

from jointomics.engine.result import Result
from jointomics.errors import InputError, some


def named(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(model=table.classifier + ", " + table.integration)


def settings_of(findings: Result) -> list[tuple[str, str]]:
    """Each design and subgroup that was judged."""
    return list(dict.fromkeys(zip(findings.classifiers.design, findings.classifiers.group, strict=True)))


def rows_of(findings: Result, table: str, design: str | None = None, group: str | None = None) -> pd.DataFrame:
    """By default of the first design and subgroup."""
    matching = [(d, g) for d, g in settings_of(findings) if design in (None, d) and group in (None, g)]
    if not matching or table not in findings.tables:
        known = some((f"{d}, {g}" for d, g in settings_of(findings)), 10)
        raise InputError(f"This result has no such rows of {table}. Its designs and groups are {known}.")
    rows = findings.tables[table]
    return named(rows[(rows.design == matching[0][0]) & (rows.group == matching[0][1])])


def model_rows(rows: pd.DataFrame, model: str | None) -> pd.DataFrame:
    """Of a model such as ``"nmc, late-or"``: by default the first."""
    own = rows[rows.model == (model or next(iter(rows.model), None))]
    if own.empty:
        raise InputError(f"There are no such rows for the model {model!r}, only for {some(rows.model.unique(), 12)}.")
    return own


def title_of(findings: Result, design: str, group: str) -> str:
    """Empty where there is nothing else to tell it from."""
    by, parts = findings.settings["by"], [design] * (len(findings.settings["design"]) > 1)
    if by is not None:
        parts.append(f"{by} = {group}" if by.isidentifier() else f"({by}) = {group}")
    return ", ".join(parts)
