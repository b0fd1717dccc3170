"""Numbers and tables as people read them."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

EMPTY = "-"


def number(value: Any, digits: int = 2) -> str:
    if pd.isna(value):
        return EMPTY
    return f"{value:.2g}" if abs(value) >= 1e5 else f"{round(value, digits) + 0.0:.{digits}f}"


def percent(share: float) -> str:
    """With a decimal below 10%."""
    if pd.isna(share):
        return EMPTY
    return f"{share:.0%}" if share >= 0.095 else f"{share:.1%}"


def p_value(p: float) -> str:
    if pd.isna(p):
        return EMPTY
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def p_statement(p: float) -> str:
    """p = 0.012, or p < 0.001"""
    return "p < 0.001" if p < 0.001 else f"p = {p_value(p)}"


def interval(estimate: float, low: float, high: float, digits: int = 2) -> str:
    """0.70 (0.61 to 0.79)"""
    if pd.isna(estimate) or pd.isna(low):
        return number(estimate, digits)
    return f"{number(estimate, digits)} ({number(low, digits)} to {number(high, digits)})"


def intervals(table: pd.DataFrame, column: str, digits: int = 2) -> list[str]:
    """``interval`` of a column that has COLUMN_low and COLUMN_high beside it."""
    cells = table.reindex(columns=[column, f"{column}_low", f"{column}_high"]).to_numpy(np.float64)
    return [interval(estimate, low, high, digits) for estimate, low, high in cells]


def listing(items: Iterable[object]) -> str:
    """a, b and c"""
    words = [str(item) for item in items]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def duration(time: float, unit: str | None) -> str:
    return f"{float(f'{time:.3g}'):g} {unit or 'time units'}"


def readable(table: pd.DataFrame) -> pd.DataFrame:
    """Every cell as text. Columns named ``p`` or ending in ``_p`` are p-values; other floats get 3 decimals."""

    def cell(name: str, value: Any) -> str:
        if isinstance(value, float):
            return p_value(value) if name == "p" or name.endswith(("_p", " p")) else number(value, 3)
        return EMPTY if pd.isna(value) else str(value)

    return pd.DataFrame({name: [cell(str(name), value) for value in column] for name, column in table.items()})


def plain_table(table: pd.DataFrame) -> str:
    """Aligned columns, with no character that a terminal would act on."""
    columns = [[printable(cell) for cell in (str(name), *cells)] for name, cells in readable(table).items()]
    widths = [max(map(len, column)) for column in columns]
    rows = [list(row) for row in zip(*columns, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    return "\n".join("  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows)


def printable(text: str) -> str:
    return "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in text)


def missing_table(command: str, table: str) -> str:
    return (
        f"This result has no table {table}, which the plot needs. The run's options or data did not give it, or an "
        f"earlier release saved it. The manual of {command} says when it is written."
    )
