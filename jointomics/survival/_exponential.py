"""An exponential that vectorises, which the C library's does not.

It is compiled into ``_screen_kernel`` and ``_cox_kernels``. After a change here, delete their cached kernels.
"""

from typing import Any

from numba import types
from numba.extending import intrinsic

from jointomics.parallel.compiled import inline_kernel

# Adding this rounds to a whole number, and leaves it in the low bits with the bias of a float's exponent.
ROUNDER = 1.5 * 2.0**52 + 1023.0


def _reinterpret(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.bitcast(arguments[0], context.get_value_type(signature.return_type))


bits: Any = intrinsic(lambda typing, value: (types.int64(types.float64), _reinterpret))
from_bits: Any = intrinsic(lambda typing, value: (types.float64(types.int64), _reinterpret))


@inline_kernel
def exp(x: float) -> float:
    """exp to about one unit in the last place for x below 700, in operations that vectorise."""
    x = x if x > -700.0 else -700.0
    rounded = x * 1.4426950408889634 + ROUNDER
    k = rounded - ROUNDER
    r = (x - k * 0.6931471803691238) - k * 1.9082149292705877e-10
    r2 = r * r
    r4 = r2 * r2
    low = (1 / 2 + r * (1 / 6)) + r2 * (1 / 24 + r * (1 / 120))
    middle = (1 / 720 + r * (1 / 5040)) + r2 * (1 / 40320 + r * (1 / 362880))
    high = (1 / 3628800 + r * (1 / 39916800)) + r2 * (1 / 479001600)
    series = 1.0 + (r + r2 * (low + r4 * (middle + r4 * high)))
    power_of_two: float = from_bits(bits(rounded) << 52)
    return series * power_of_two
