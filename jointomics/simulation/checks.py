"""Checks of the simulator's options. Each error names its option."""

import math
from collections.abc import Iterable
from numbers import Real
from typing import Any

from jointomics.errors import InputError


def number_in(option: str, value: Any, least: float = -math.inf, below: float = math.inf) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise InputError(f"{option} must be a finite number, not {value!r}.")
    if not least <= float(value) < below:
        limits = f"at least {least:g}"
        if below < math.inf:
            limits += f" and below {below:g}"
        raise InputError(f"{option} must be {limits}, not {value!r}.")
    return float(value)


def one_or_more(option: str, value: Any) -> list[Any]:
    values = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    if not values:
        raise InputError(f"{option} needs at least one value.")
    return values


def positive_numbers(option: str, value: Any) -> list[float]:
    numbers = [number_in(option, each) for each in one_or_more(option, value)]
    if min(numbers) <= 0:
        raise InputError(f"{option} must be above 0, not {min(numbers):g}.")
    return numbers
