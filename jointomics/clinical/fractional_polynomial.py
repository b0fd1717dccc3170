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
    def over(values: Floats) -> "FractionalPolynomial":
        """If a value is 0 or less, all are shifted so that the least equals the smallest gap between two."""
        distinct = np.unique(values)
        gap = np.diff(distinct).min() if len(distinct) > 1 else 1.0
        return FractionalPolynomial(distinct[0], distinct[-1], 0.0 if distinct[0] > 0 else gap - distinct[0])

    def __call__(self, values: Floats, reduced: bool = True) -> dict[str, Floats]:
        """The columns, by the suffix of their names."""
        x = np.clip(values, self.low, self.high) + self.shift
        if self.powers is None:
            return {"": x}
        (first, one), (second, other) = ((f"x^{p:g}", x**p) if p else ("log x", np.log(x)) for p in self.powers)
        if first == second:
            second, other = f"{first} log x", one * np.log(x)
        return {f"[{first}]": one, f"[{second}]": other}
