"""A formula's columns of numbers, as learned from the training patients' covariates."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from jointomics.arrays import Floats, category_name, holds_text
from jointomics.clinical.covariates import MOST_CATEGORIES
from jointomics.clinical.formula import MOST_TERMS, Formula
from jointomics.clinical.fractional_polynomial import FractionalPolynomial
from jointomics.clinical.term_evaluator import CATEGORIES, FRACTIONAL_POLYNOMIAL, TermExpression
from jointomics.errors import InputError, count, some

Encoder = Callable[[Any, bool], dict[str, Floats]]
"""From a factor's values, and whether to leave out a reference category, to columns by the suffix of their names."""


def finite_values(factor: TermExpression, table: pd.DataFrame) -> Any:
    """The factor's values. Recorded inputs without a finite value, such as the logarithm of 0, are refused."""
    values = factor(table)
    if holds_text(values):
        if factor.encoding == FRACTIONAL_POLYNOMIAL:
            raise InputError(f"The term {factor.text!r} needs numbers, and meets the text {some(pd.unique(values))}.")
        return values
    faulty = int(np.count_nonzero(~np.isfinite(values) & ~factor.missing(table)))
    if faulty:
        raise InputError(
            f"The term {factor.text!r} has no finite value for {count(faulty, 'patient')}. Keep its input in "
            "range, for example with log1p or clip."
        )
    return values


def _as_it_is(values: Floats, reduced: bool) -> dict[str, Floats]:
    return {"": values}


@dataclass(frozen=True, eq=False)
class _Categories:
    """Indicators of the sorted ``levels``. A number that training never saw joins the nearest level."""

    levels: Any

    def __call__(self, values: Any, reduced: bool) -> dict[str, Floats]:
        if not holds_text(self.levels):
            values = self.levels[np.abs(values[:, None] - self.levels).argmin(axis=1)]
        with_column = self.levels[1:] if reduced else self.levels
        return {f"[{category_name(level)}]": (values == level).astype(np.float64) for level in with_column}


def _encoder(factor: TermExpression, values: Any) -> Encoder:
    if factor.encoding == FRACTIONAL_POLYNOMIAL:
        return FractionalPolynomial.over(values)
    if factor.encoding != CATEGORIES and not holds_text(values):
        return _as_it_is
    levels = np.unique(values)
    if len(levels) > MOST_CATEGORIES:
        raise InputError(
            f"The term {factor.text!r} has {len(levels)} categories, and the limit is {MOST_CATEGORIES}. Group "
            "them, or use the column as a number."
        )
    return _Categories(levels)


@dataclass(frozen=True, eq=False)
class FormulaDesign:
    """A formula's ``terms``, and how each factor is encoded."""

    factors: Mapping[str, TermExpression]
    terms: list[tuple[str, ...]]
    encoders: Mapping[str, Encoder]

    @staticmethod
    def learn(formula: Formula, train: pd.DataFrame) -> FormulaDesign:
        encoders = {name: _encoder(factor, finite_values(factor, train)) for name, factor in formula.factors.items()}
        return FormulaDesign(formula.factors, formula.terms, encoders)

    @property
    def polynomials(self) -> dict[str, FractionalPolynomial]:
        return {name: encoder for name, encoder in self.encoders.items() if isinstance(encoder, FractionalPolynomial)}

    def with_powers(self, name: str, powers: tuple[float, float]) -> FormulaDesign:
        return replace(self, encoders={**self.encoders, name: replace(self.polynomials[name], powers=powers)})

    def values(self, table: pd.DataFrame) -> dict[str, Any]:
        """Each factor before it is encoded."""
        return {name: finite_values(factor, table) for name, factor in self.factors.items()}

    def matrix(self, values: Mapping[str, Any], patients: int) -> tuple[list[str], Floats]:
        """The names of the columns, and the matrix as patients x columns."""
        present = {frozenset(), *map(frozenset, self.terms)}
        names, columns = [], [np.empty((patients, 0))]
        for term in self.terms:
            by_factor = []
            for name in term:
                # As in R, a factor loses its reference category if the rest of the term is a term too.
                reduced = frozenset(term) - {name} in present
                encoded = self.encoders[name](values[name], reduced)
                by_factor.append([(name + suffix, column) for suffix, column in encoded.items()])
            for combination in product(*by_factor):
                names.append(":".join(name for name, _ in combination))
                columns.append(np.prod([column for _, column in combination], axis=0))
                if len(names) > MOST_TERMS:
                    raise InputError(f"The formula makes more than {MOST_TERMS} columns. Use fewer interactions.")
        return names, np.column_stack(columns)

    def notes(self, values: Mapping[str, Any]) -> list[str]:
        """Where these patients lie outside what training saw."""
        notes = []
        for name, encoder in self.encoders.items():
            if isinstance(encoder, _Categories):
                unseen = [category_name(value) for value in np.setdiff1d(values[name], encoder.levels)]
                if unseen:
                    notes.append(f"{name} {some(unseen)} unseen in training, so taken as the nearest category")
            elif isinstance(encoder, FractionalPolynomial):
                outside = np.flatnonzero((values[name] < encoder.low) | (values[name] > encoder.high))
                if len(outside):
                    notes.append(f"{name} held at the end of its training range for {count(len(outside), 'patient')}")
        return notes
