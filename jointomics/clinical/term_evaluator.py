"""What one term of a formula may compute.

Formulas come from shared files, so they are never run as Python. A term's syntax tree is translated,
node by node, into the operations listed here, and anything else is refused. All arithmetic is in
floating point, so its cost is bounded by the length of the text.
"""

import ast
import inspect
import re
from collections.abc import Callable
from functools import reduce
from itertools import pairwise, product
from typing import Any

import numpy as np
import pandas as pd

from jointomics.arrays import holds_text
from jointomics.clinical import indices
from jointomics.errors import InputError, some
from jointomics.preprocess.labels import category_meanings

LONGEST_TEXT = 5000
DEEPEST_NESTING = 100

FUNCTIONS: dict[str, Callable[..., Any]] = {
    "I": lambda x: x,
    "log": lambda x: np.log(x),
    "log2": lambda x: np.log2(x),
    "log10": lambda x: np.log10(x),
    "log1p": lambda x: np.log1p(x),
    "exp": lambda x: np.exp(x),
    "sqrt": lambda x: np.sqrt(x),
    "abs": lambda x: np.abs(x),
    "clip": lambda x, low, high: np.clip(x, low, high),
    "minimum": lambda x, y: np.minimum(x, y),
    "maximum": lambda x, y: np.maximum(x, y),
    "npi": indices.npi,
    "nih": indices.nih,
    "nih_score": indices.nih_score,
    "st_gallen": indices.st_gallen,
}
CATEGORIES, FRACTIONAL_POLYNOMIAL = ENCODINGS = ("C", "fp")
"""These wrap a whole term, and are learned from the training patients."""

_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.FloorDiv: np.floor_divide,
    ast.Mod: np.mod,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
    **dict.fromkeys([ast.And, ast.BitAnd], np.logical_and),
    **dict.fromkeys([ast.Or, ast.BitOr], np.logical_or),
    **dict.fromkeys([ast.Not, ast.Invert], np.logical_not),
}
_QUOTED = re.compile(r"""("[^"]*"|'[^']*')|`([^`]+)`""")

Step = Callable[[pd.DataFrame], Any]


class TermExpression:
    """A checked term: the ``columns`` that it reads, and its ``encoding``, one of ``ENCODINGS`` or None."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.columns: list[str] = []
        self.encoding: str | None = None
        self._aliases: dict[str, str] = {}
        self._wanted_words: list[list[str]] = []
        if len(text) > LONGEST_TEXT:
            raise InputError(f"A term has {len(text):,} characters, and the limit is {LONGEST_TEXT:,}.")
        try:
            tree = ast.parse(_QUOTED.sub(self._alias, text).strip(), mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            raise self._refusal("it cannot be read. Put `backticks` around a column name with spaces") from error
        if isinstance(tree, ast.Call) and isinstance(tree.func, ast.Name) and tree.func.id in ENCODINGS:
            if len(tree.args) != 1 or tree.keywords:
                raise self._refusal(f"{tree.func.id} takes one argument")
            self.encoding, tree = tree.func.id, tree.args[0]
        self._compute = self._translate(tree, 0)
        if not self.columns:
            raise self._refusal("it uses no column")

    def __reduce__(self) -> tuple[Any, ...]:
        return TermExpression, (self.text,)

    def __call__(self, table: pd.DataFrame) -> Any:
        """An array of text, or of floats in which true is 1. It is missing wherever one of the columns is."""
        absent = [name for name in self.columns if name not in table.columns]
        if absent:
            raise self._refusal(f"there is no column {some(absent)}, only {some(table.columns, 20)}")
        with np.errstate(all="ignore"):
            values = self._compute(table)
        return np.where(self.missing(table), np.nan, values)

    def missing(self, table: pd.DataFrame) -> Any:
        """For each row, whether one of the columns is missing."""
        return np.any([table[name].isna().to_numpy() for name in self.columns], axis=0)

    def require_words(self, everyone: pd.DataFrame) -> None:
        """Refuse a comparison with text that no patient of the study has, since a slip would make it a constant."""
        texts = [values for values in (_values(everyone[name]) for name in self.columns) if _is_text(values)]
        for words in self._wanted_words if texts else []:
            pairs = product(texts, words)
            if not any(np.any(self._equal(values, np.array(word, dtype=object)) == 1) for values, word in pairs):
                known = pd.Series(np.hstack(texts)).dropna().unique()
                raise self._refusal(f"no patient has {some(words)}, only {some(sorted(known), 12)}")

    def _refusal(self, reason: str) -> InputError:
        return InputError(f"The term {self.text!r} cannot be used: {reason}.")

    def _alias(self, quoted: re.Match[str]) -> str:
        """Replace a name in backticks by one that Python can parse. Quoted text stays as it is."""
        if quoted[1]:
            return quoted[1]
        alias = f"_backticks_{len(self._aliases)}"
        self._aliases[alias] = quoted[2]
        return f" {alias} "

    def _translate(self, node: ast.expr, depth: int) -> Step:
        """The function that computes this node from a table."""
        if depth > DEEPEST_NESTING:
            raise self._refusal(f"it nests more than {DEEPEST_NESTING} operations")
        match node:
            case ast.Constant(str() as word):
                return lambda table: np.array(word, dtype=object)
            case ast.Constant(int() | float() as number) if abs(number) < 1e300:
                return lambda table: np.float64(number)
            case ast.Name() | ast.Attribute() if _dotted_name(node):
                return self._column(_dotted_name(node))
            case ast.UnaryOp(operator, operand):
                return self._numeric(_OPERATORS[type(operator)], [operand], depth)
            case ast.BinOp(op=ast.BitXor()):
                raise self._refusal("write a power as ** instead of ^")
            case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
                return self._numeric(_OPERATORS[type(operator)], [left, right], depth)
            case ast.BoolOp(operator, operands):
                return self._numeric(lambda *values: reduce(_OPERATORS[type(operator)], values), operands, depth)
            case ast.Compare():
                return self._comparison(node, depth)
            case ast.Call(ast.Name(name), arguments, []) if name in FUNCTIONS:
                parameters = inspect.signature(FUNCTIONS[name]).parameters
                if len(arguments) != len(parameters):
                    raise self._refusal(f"write {name}({', '.join(parameters)})")
                if name == "I":
                    return self._translate(arguments[0], depth + 1)
                return self._numeric(FUNCTIONS[name], arguments, depth)
        raise self._refusal(
            "a term may hold only columns, numbers, quoted text, arithmetic, comparisons and the functions "
            f"{', '.join(FUNCTIONS)}, with arguments by position; {' or '.join(ENCODINGS)} may wrap the whole term"
        )

    def _column(self, written: str) -> Step:
        name = self._aliases.get(written, written)
        if name not in self.columns:
            self.columns.append(name)
        return lambda table: _values(table[name])

    def _numeric(self, operation: Callable[..., Any], operands: list[ast.expr], depth: int) -> Step:
        steps = [self._translate(operand, depth + 1) for operand in operands]
        return lambda table: self._on_numbers(operation, [step(table) for step in steps])

    def _on_numbers(self, operation: Callable[..., Any], operands: list[Any]) -> Any:
        for values in filter(_is_text, operands):
            words = pd.Series(np.ravel(values)).dropna().unique()
            raise self._refusal(f"it needs numbers and meets the text {some(words, 3)}. Compare text with == or in")
        return _unless_missing(operation(*operands), operands)

    def _comparison(self, node: ast.Compare, depth: int) -> Step:
        """One comparison, or a chain such as ``1 < x <= 3``."""
        sides = [node.left, *node.comparators]
        if any(isinstance(side, ast.BinOp) and isinstance(side.op, ast.BitAnd | ast.BitOr) for side in sides):
            raise self._refusal("& and | bind before comparisons. Write and, or; or put each comparison in brackets")
        compared = [part for side in sides for part in getattr(side, "elts", [side])]
        words = [part.value for part in compared if isinstance(part, ast.Constant) and isinstance(part.value, str)]
        if words:
            self._wanted_words.append(words)
        match node:
            case ast.Compare(left, [ast.In() | ast.NotIn() as operator], [ast.Tuple(choices) | ast.List(choices)]):
                subject, *options = (self._translate(side, depth + 1) for side in (left, *choices))

                def among(table: pd.DataFrame) -> Any:
                    values = subject(table)
                    found = reduce(np.maximum, (self._equal(values, option(table)) for option in options), 0.0)
                    return _unless_missing(found if isinstance(operator, ast.In) else 1 - found, [values])

                return among
        if any(isinstance(operator, ast.In | ast.NotIn | ast.Is | ast.IsNot) for operator in node.ops):
            raise self._refusal("compare with ==, !=, <, <=, >, >=, or write x in (1, 2)")
        steps = [self._translate(side, depth + 1) for side in sides]

        def chain(table: pd.DataFrame) -> Any:
            return reduce(
                np.minimum, map(self._compare, node.ops, pairwise(step(table) for step in steps), strict=True)
            )

        return chain

    def _compare(self, operator: ast.cmpop, sides: tuple[Any, Any]) -> Any:
        if isinstance(operator, ast.Eq | ast.NotEq):
            equal = self._equal(*sides)
            return equal if isinstance(operator, ast.Eq) else 1 - equal
        return self._on_numbers(_OPERATORS[type(operator)], list(sides))

    def _equal(self, left: Any, right: Any) -> Any:
        if _is_text(left) != _is_text(right) and not (np.all(pd.isna(left)) or np.all(pd.isna(right))):
            raise self._refusal("it compares text with a number. Put quotes around text, and none around numbers")
        if _is_text(left) and _is_text(right):
            return _unless_missing(np.equal(*_meanings_of(left, right)), [left, right])
        return _unless_missing(left == right, [left, right])


def _dotted_name(node: ast.expr) -> str:
    """A name such as R's ``tumour.size``, which Python reads as an attribute. Empty for anything else."""
    rest = ""
    while isinstance(node, ast.Attribute):
        rest = f".{node.attr}{rest}"
        node = node.value
    return node.id + rest if isinstance(node, ast.Name) else ""


def _is_text(values: Any) -> bool:
    return holds_text(np.asarray(values))


def _meanings_of(*texts: Any) -> list[Any]:
    """Equal for the spellings that a study takes for one category, since it has rewritten all of them as one."""
    meanings = category_meanings(pd.Series(np.hstack(texts)).dropna().unique().tolist())
    return [np.frompyfunc(meanings.get, 1, 1)(text) for text in texts]


def _unless_missing(result: Any, operands: list[Any]) -> Any:
    return np.where(reduce(np.logical_or, map(pd.isna, operands)), np.nan, np.asarray(result, np.float64))


def _values(column: pd.Series) -> Any:
    """Floats if every recorded value is a number, else text. Categories of text stay text."""
    nominal = isinstance(column.dtype, pd.CategoricalDtype) and column.cat.categories.inferred_type == "string"
    as_numbers = pd.to_numeric(column, errors="coerce")
    if not nominal and as_numbers.count() == column.count():
        return as_numbers.to_numpy(np.float64, na_value=np.nan)
    return column.astype(object).map(str, na_action="ignore").to_numpy(object, na_value=np.nan)
