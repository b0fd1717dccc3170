"""Small tables of any format, such as published signatures."""

from pathlib import Path

import pandas as pd

from jointomics.io.atomic import PathLike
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
    """
    return read_text_table(Path(path).expanduser(), sheet)[0].typed()
