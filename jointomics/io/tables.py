"""Small tables of any format, such as published signatures."""

import re

import pandas as pd

from jointomics.io.atomic import PathLike
from jointomics.io.files import user_path
from jointomics.io.formats.detect import read_text_table


def read_table(path: PathLike, *, sheet: str | int | None = None) -> pd.DataFrame:
    """Read delimited text, a worksheet, Parquet or an R data frame.

    Parameters
    ----------
    path
        The file. Titles above the header, blank rows and stray spaces are ignored.
    sheet
        For a workbook, the sheet's name or its number from 1.

    Returns
    -------
    pandas.DataFrame
        All columns, with numeric ones as numbers and missing values as NaN. A column of row names is called "".
        A column with ids such as 007 stays text.
    """
    table = read_text_table(user_path(path), sheet)[0]
    typed = table.typed()
    for position in range(len(table.names)):
        if any(re.fullmatch(r"0\d+", cell) for cell in table.column(position)):
            typed.isetitem(position, table.text.iloc[:, position].where(typed.iloc[:, position].notna()))
    return typed
