"""A parser for the plainest lines of a large text matrix. It gives up on anything else, which Arrow then takes."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from jointomics.parallel.compiled import inline_kernel, kernel

GAVE_UP = -1

_NEWLINE, _QUOTE, _PLUS, _MINUS, _ZERO, _N, _A, _SMALL_E, _CAPITAL_E = b'\n"+-0NAeE'
_POWERS_OF_TEN = np.array([float(10**power) for power in range(23)])  # all that a float holds exactly
_EXACT_INTEGERS = 2**53
_MOST_BEFORE_A_DIGIT = 10**17  # so that 18 digits fit an int64


@intrinsic  # type: ignore[untyped-decorator]
def _fused_multiply_add(context: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c, rounded once."""
    signature = types.float64(types.float64, types.float64, types.float64)
    return signature, lambda context, builder, signature, arguments: builder.fma(*arguments)


@inline_kernel
def _nearest_float(digits: int, exponent: int) -> float:
    """The float nearest to digits * 10^exponent, or NaN where that cannot be told quickly."""
    if abs(exponent) >= len(_POWERS_OF_TEN):
        return np.nan
    power: float = _POWERS_OF_TEN[abs(exponent)]
    rounded = float(digits)
    if digits <= _EXACT_INTEGERS:  # both operands are exact, so the one operation rounds correctly
        return rounded / power if exponent < 0 else rounded * power
    if exponent > 0:
        return np.nan
    # Correct the quotient by its remainder. Only a result next to a tie could still round either way.
    quotient = rounded / power
    correction: float = (_fused_multiply_add(-quotient, power, rounded) + (digits - int(rounded))) / power
    nearest = quotient + correction * (1 + 1e-12)
    return nearest if nearest == quotient + correction * (1 - 1e-12) else np.nan


@intrinsic  # type: ignore[untyped-decorator]
def _byte(context: Any, address: Any, offset: Any) -> Any:
    """The byte at an address. With an array, numba would count references at each call, at thrice the time."""

    def load(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = builder.inttoptr(builder.add(*arguments), context.get_value_type(types.CPointer(types.uint8)))
        return builder.zext(builder.load(pointer), context.get_value_type(types.int64))

    return types.int64(types.uintp, types.intp), load


@inline_kernel
def _digits(address: int, at: int, number: int) -> tuple[int, int]:
    """Append the digits from ``at`` to ``number``. Returns where they end, or where no more fit, and the number."""
    while 0 <= _byte(address, at) - _ZERO <= 9 and number < _MOST_BEFORE_A_DIGIT:
        number = 10 * number + _byte(address, at) - _ZERO
        at += 1
    return at, number


@inline_kernel
def _number(address: int, start: int, decimal_mark: int) -> tuple[int, float]:
    """The number at ``start``, and where it ends. Anything that is not taken ends where it starts."""
    if _byte(address, start) == _N and _byte(address, start + 1) == _A:
        return start + 2, np.nan
    negative = _byte(address, start) == _MINUS
    at, digits = _digits(address, start + negative, 0)
    if at == start + negative:
        return start, np.nan
    exponent = 0
    if _byte(address, at) == decimal_mark:
        end, digits = _digits(address, at + 1, digits)
        at, exponent = end, at + 1 - end
    if _byte(address, at) == _SMALL_E or _byte(address, at) == _CAPITAL_E:
        sign = _byte(address, at + 1)
        first = at + 1 + (sign in (_MINUS, _PLUS))
        at, written = _digits(address, first, 0)
        if at == first:
            return start, np.nan
        exponent += -written if sign == _MINUS else written
    value = _nearest_float(digits, exponent)
    if np.isnan(value):
        return start, np.nan
    return at, -value if negative else value


@kernel
def parse_lines(data: Any, delimiter: int, decimal_mark: int, is_value: Any, values: Any, text: Any) -> int:
    """Parse the UTF-8 bytes ``data``, which must end with a newline and have one line for each row of ``values``.

    ``is_value`` tells the kind of each column. The other cells are copied to ``text``, which is as long as ``data``,
    each followed by a newline. Returns the length of that text, or ``GAVE_UP``.
    """
    address = data.ctypes.data
    at = written = 0
    for row in range(len(values)):
        filled = 0
        for column in range(len(is_value)):
            if is_value[column]:
                at, values[row, filled] = _number(address, at, decimal_mark)
                filled += 1
            else:
                quoted = data[at] == _QUOTE
                at += quoted
                while data[at] != _NEWLINE and data[at] != _QUOTE and (quoted or data[at] != delimiter):
                    text[written] = data[at]
                    written += 1
                    at += 1
                if quoted and data[at] != _QUOTE:
                    return GAVE_UP
                at += quoted
                text[written] = _NEWLINE
                written += 1
            if data[at] != (delimiter if column < len(is_value) - 1 else _NEWLINE):
                return GAVE_UP
            at += 1
    return written
