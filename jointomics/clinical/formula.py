"""Clinical models written as formulas. formulaic expands them into terms, and never evaluates one."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from jointomics.clinical.term_evaluator import LONGEST_TEXT, TermExpression
from jointomics.errors import InputError

MOST_TERMS = 500
HIGHEST_POWER = 8


@dataclass(frozen=True, eq=False)
class Formula:
    """Each of the ``terms`` is a product of factors, named by their keys in ``factors``. There is no intercept."""

    text: str
    terms: list[tuple[str, ...]]
    factors: dict[str, TermExpression]

    @staticmethod
    def parse(text: str) -> Formula:
        """Check a formula such as ``C(grade) + fp(age) + er:nodes``. The formula ``1`` has no terms."""
        terms: list[tuple[str, ...]] = []
        factors: dict[str, TermExpression] = {}
        for term in sorted(_expand(text), key=lambda term: len(term.factors)):
            named = [factor for factor in term.factors if factor.eval_method.value != "literal"]
            for factor in named:
                source = f"`{factor.expr}`" if factor.eval_method.value == "lookup" else factor.expr
                factors[factor.expr] = TermExpression(source)
            if named:
                terms.append(tuple(factor.expr for factor in named))
        return Formula(text, terms, factors)

    @staticmethod
    def of_columns(names: list[str]) -> Formula:
        """The sum of these columns."""
        factors = {name: TermExpression(f"`{name}`") for name in names}
        return Formula(" + ".join(names) or "1", [(name,) for name in names], factors)

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(name for factor in self.factors.values() for name in factor.columns))


def columns_of(formula: str) -> list[str]:
    """The columns that a formula reads, or a single expression such as ``er_percent > 10``."""
    try:
        return TermExpression(formula).columns
    except InputError as refusal:
        try:
            return Formula.parse(formula).columns
        except InputError:
            raise refusal from None


def evaluate_expression(formula: str, table: pd.DataFrame) -> pd.Series:
    """One expression for each row: text, or floats in which true is 1. Missing inputs give a missing value."""
    expression = TermExpression(formula)
    values = expression(table)
    expression.require_words(table)
    return pd.Series(values, table.index, name=formula)


def _expand(text: str) -> list[Any]:
    from formulaic.parser import DefaultFormulaParser

    if not isinstance(text, str) or not text.strip():
        raise InputError(f"A formula must be text such as 'age + C(grade)', or '1' for no term, not {text!r}.")
    if len(text) > LONGEST_TEXT:
        raise InputError(f"A formula has {len(text):,} characters, and the limit is {LONGEST_TEXT:,}.")
    parser = DefaultFormulaParser(feature_flags=DefaultFormulaParser.FeatureFlags.NONE)
    try:
        _count_terms(parser.get_ast(text), text)
        return list(parser.get_terms(text).root)
    except InputError:
        raise
    except Exception as error:  # on malformed text, formulaic raises errors of many built-in kinds
        raise InputError(
            f"The formula {text!r} cannot be read. Write only its right-hand side, with arithmetic and "
            "comparisons inside I(...), and `backticks` around unusual column names."
        ) from error


def _count_terms(node: Any, text: str) -> int:
    """A bound on the terms that expanding this node makes. It refuses before anything is expanded."""
    if not hasattr(node, "operator"):
        return 1
    sizes = [_count_terms(argument, text) for argument in node.args]
    symbol = node.operator.symbol
    if symbol in ("**", "^"):
        power = getattr(node.args[1], "token", "")
        if not (power.isdecimal() and 1 <= int(power) <= HIGHEST_POWER):
            raise InputError(
                f"The formula {text!r} needs a whole number from 1 to {HIGHEST_POWER} after {symbol}, which makes "
                "interactions. For a power of a column, write I(x ** 2)."
            )
        if sizes[0] == 1:
            raise InputError(f"In the formula {text!r}, {symbol} would do nothing. For a power, write I(x ** 2).")
        terms = sizes[0] ** int(power)
    elif symbol in ("+", "-", "~") or len(sizes) < 2:
        terms = sum(sizes)
    elif symbol == ":":
        terms = sizes[0] * sizes[1]
    else:
        terms = sizes[0] * sizes[1] + sum(sizes)
    if terms > MOST_TERMS:
        raise InputError(f"The formula {text!r} expands to more than {MOST_TERMS} terms. Use fewer interactions.")
    return int(terms)
