"""Fractional polynomials of degree 2 (Royston and Altman 1994)."""

from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np

from jointomics.arrays import Floats

POWERS = (-2.0, -1.0, -0.5, 0.0, 0.5, 1.0, 2.0, 3.0)
PAIRS = tuple(combinations_with_replacement(POWERS, 2))


@dataclass(frozen=True)
class FractionalPolynomial:
    """Two powers of ``x + shift``, where power 0 is the logarithm, and a repeated one is multiplied by it.

    Values beyond the training range ``low`` to ``high`` are held at its ends, since such curves run wild there.
    Without ``powers`` it is the straight line from which a search starts.
    """

    low: float
    high: float
    shift: float
    powers: tuple[float, float] | None = None

    @staticmethod
    def over(values: Floats) -> FractionalPolynomial:
        """If a value is 0 or less, all are shifted so that the least equals the smallest gap between two."""
        distinct = np.unique(values)
        shift = 0.0
        if distinct[0] <= 0:
            gap = np.diff(distinct).min() if len(distinct) > 1 else 1.0
            shift = gap - distinct[0]
        return FractionalPolynomial(distinct[0], distinct[-1], shift)

    @np.errstate(all="ignore")  # a column that is not finite is refused where it is fitted
    def __call__(self, values: Floats, reduced: bool = True) -> dict[str, Floats]:
        """The columns, by the suffix of their names."""
        x = np.clip(values, self.low, self.high) + self.shift
        if self.powers is None:
            return {"": x}
        first_name, first = _power(x, self.powers[0])
        if self.powers[0] == self.powers[1]:
            second_name, second = f"{first_name} log x", first * np.log(x)
        else:
            second_name, second = _power(x, self.powers[1])
        return {f"[{first_name}]": first, f"[{second_name}]": second}


def _power(x: Floats, power: float) -> tuple[str, Floats]:
    if power == 0:
        return "log x", np.log(x)
    return f"x^{power:g}", x**power
