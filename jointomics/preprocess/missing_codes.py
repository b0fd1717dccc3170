"""Numbers such as 999 that stand for a missing value: those that the user declares, and those that we suspect."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from jointomics.arrays import Floats
from jointomics.errors import InputError, count, some
from jointomics.preprocess.declared import EXPRESSION, Declared, setting

_HIGH_CODES = (88, 98, 99, 99.9, 777, 888, 997, 998, 999, 999.9, 8888, 9998, 9999, 99999, 999999)
_NEGATIVE_CODES = (-1, -7, -8, -9, -88, -99, -666, -888, -999, -9999, -99999)
_CODE_AMONG_GRADES, _HIGHEST_GRADE = 9, 4
_SMALLEST_CODE_OF_TIME = 999
_SEVERAL = 3


def refuse_codes(column: pd.Series, role: str, declared: Declared) -> None:
    """``role`` is "time column" or "covariate". Among times, only the codes from 999 are suspected."""
    if declared.has_all_codes(str(column.name)):
        return
    known = column.dropna().astype(float)
    codes = _suspected(known.to_numpy())
    if role == "time column":
        codes = [code for code in codes if code >= _SMALLEST_CODE_OF_TIME]
    if codes:
        coded = known.isin(codes)
        raise InputError(
            f"the {role} {column.name!r} holds {' and '.join(f'{code:g}' for code in codes)} for the sample "
            f"{some(known.index[coded])}, beside values from {known[~coded].min():g} to {known[~coded].max():g}, "
            f"which looks like a code for a missing value. {_either_way(codes)}"
        )


def refuse_codes_of_status(censored: Sequence[object], column: str, declared: Declared) -> None:
    """``censored`` are the statuses that no key names. Where there are several, one such as -99 may mean unknown."""
    suspects = (_CODE_AMONG_GRADES, *_HIGH_CODES, *_NEGATIVE_CODES)
    codes = [float(code) for code in suspects if code in censored]
    if 0 < len(codes) < len(censored) and not declared.has_all_codes(column):
        raise InputError(
            f"the event column {column!r} holds {codes[0]:g}, which would count as censored, but looks like a code for "
            f"a missing value. {_either_way(codes)}"
        )


def _suspected(numbers: Floats) -> list[float]:
    values, times = np.unique(numbers, return_counts=True)
    candidates = np.isin(values, [*_HIGH_CODES, *_NEGATIVE_CODES, _CODE_AMONG_GRADES])
    others = values[~candidates]
    if not len(others):
        return []
    low, high = others[0], others[-1]
    most_often = times[~candidates & (values != 0)].max(initial=1)
    codes = []
    for code, often in zip(values[candidates], times[candidates], strict=True):
        if code < 0:
            suspect = (low >= 0 and len(others) > 1) or (code <= -99 and code < 3 * low)
        elif code == _CODE_AMONG_GRADES:  # a count of nodes has such a tail too, but not a heap at its end
            graded = high <= _HIGHEST_GRADE and (others == np.round(others)).all() and len(others) > 1
            suspect = graded and (often > 1 or high < _HIGHEST_GRADE - 1)
        else:
            far_above = code > 3 * high
            heaped_above = often >= _SEVERAL and code > high + (high - low) / 8
            heaped_within = code >= _SMALLEST_CODE_OF_TIME and often > max(_SEVERAL, 2 * most_often)
            suspect = far_above or heaped_above or heaped_within
        if suspect:
            codes.append(float(code))
    return codes


def blank_codes_in_matrix(values: Floats, declared: Declared) -> list[str]:
    """Turn the declared codes into NaN, in place, and return notes.

    A list for the whole cohort is mostly meant for its clinical table, and 999 is a count like any other. So its
    codes are missing here only where they lie outside the range of all other values, and 0 never is.
    """
    codes = [code for code in declared.codes(EXPRESSION) if not isinstance(code, str)]
    if codes and declared.codes_of_column(EXPRESSION) is None:
        ordinary = ~np.isin(values, [code for code in codes if code])
        low = np.fmin.reduce(values, axis=None, where=ordinary, initial=np.inf)
        high = np.fmax.reduce(values, axis=None, where=ordinary, initial=-np.inf)
        codes = [code for code in codes if code and not low <= code <= high]
    if not codes:
        return []
    coded = np.isin(values, codes)
    values[coded] = np.nan
    if not coded.any():
        return []
    return [f"{count(int(coded.sum()), 'expression value')} read as missing, by the key missing_values."]


def refuse_codes_in_matrix(values: Floats, low: float, high: float, declared: Declared) -> None:
    """``low`` and ``high`` are the extremes of ``values``, and a code is always one of those."""
    if declared.has_all_codes(EXPRESSION):
        return
    codes = []
    if low <= -99 and low in _NEGATIVE_CODES and low < 2 * np.min(values, where=values > low, initial=0):
        codes.append(low)
    if high >= 99 and high in _HIGH_CODES and high > 3 * np.max(values, where=values < high, initial=0):
        codes.append(high)
    if codes:
        raise InputError(f"it holds {codes[0]:g}, which looks like a code for a missing value. {_either_way(codes)}")


def _either_way(codes: list[float]) -> str:
    return f"If it is one, set {setting('missing_values', codes)}; if it is real, set missing_values = []."
