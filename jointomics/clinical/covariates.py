"""Covariates as models use them: completed and encoded as learned on training patients, without outcomes."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from jointomics.arrays import Bools, Floats
from jointomics.clinical.chained_equations import ChainedEquations
from jointomics.errors import InputError, count, some
from jointomics.study.view import View, fingerprint

MOST_CATEGORIES = 50
MOST_DISCRETE_VALUES = 10


@dataclass(frozen=True, eq=False)
class _Column:
    """``levels`` are a nominal column's categories, commonest first, or a discrete one's ascending values."""

    name: str
    nominal: bool
    levels: Any

    @staticmethod
    def learn(name: str, column: pd.Series) -> "_Column":
        known = column.dropna()
        values = pd.to_numeric(known, errors="coerce")
        if values.notna().all():
            levels = np.unique(values.to_numpy(np.float64))
            if not np.isfinite(levels).all():
                raise InputError(f"The covariate {name!r} has infinite values. Correct them, or leave them empty.")
            return _Column(name, False, levels if len(levels) <= MOST_DISCRETE_VALUES else None)
        texts = _text(known)
        words = texts[values.isna()].unique()
        if values.nunique() > MOST_DISCRETE_VALUES:
            raise InputError(
                f"The covariate {name!r} holds numbers and also {some(words)}. Make these numbers, or leave them empty."
            )
        categories, sizes = np.unique(texts.to_numpy(), return_counts=True)
        if len(categories) > MOST_CATEGORIES:
            raise InputError(
                f"The covariate {name!r} has {len(categories)} categories ({some(categories, 3)}), and the limit "
                f"is {MOST_CATEGORIES}. Group them, or leave it out."
            )
        return _Column(name, True, categories[np.argsort(-sizes, kind="stable")])

    def numeric(self, column: pd.Series) -> Floats:
        """One column of numbers, or one indicator a category. NaN where the value is missing or unseen."""
        if not self.nominal:
            return np.asarray(pd.to_numeric(column, errors="coerce").to_numpy(np.float64, na_value=np.nan)[:, None])
        indicators = _text(column).to_numpy()[:, None] == self.levels
        return np.where(indicators.any(axis=1, keepdims=True), indicators, np.nan)

    def possible(self, values: Floats, imputed: Bools) -> Any:
        """Turn imputed numbers into values that the column can have."""
        if self.nominal:
            return self.levels[values.argmax(axis=1)]
        if self.levels is None:
            return values[:, 0]
        return np.where(imputed, self.levels[np.abs(values - self.levels).argmin(axis=1)], values[:, 0])


def _text(column: pd.Series) -> pd.Series:
    return column.astype(object).map(lambda value: f"{value:g}" if isinstance(value, float) else str(value))


class Covariates:
    """Learned from the training patients' table, as ``View.covariates`` gives it.

    Columns of numbers stay numbers, and columns of text are nominal. Missing values are imputed from
    the other covariates by chained ridge regressions; an imputed value of a nominal column, or of one
    with at most 10 distinct values, is moved to a value that training saw. A category that training
    never saw counts as missing. A column that no training patient has is left out.
    """

    def __init__(self, train: pd.DataFrame) -> None:
        self._absent = [name for name in train.columns if train[name].isna().all()]
        self._columns = [_Column.learn(name, train[name]) for name in train.columns if name not in self._absent]
        known = self._numeric(train)
        self._edges = np.cumsum([len(c.levels) if c.nominal else 1 for c in self._columns], dtype=np.int64)[:-1]
        self._mean, spread = np.nanmean(known, axis=0), np.nanstd(known, axis=0)
        self._spread = np.where(spread > 0, spread, 1.0)
        self._standardised = (known - self._mean) / self._spread

    def _numeric(self, table: pd.DataFrame) -> Floats:
        return np.hstack([np.empty((len(table), 0)), *(c.numeric(table[c.name]) for c in self._columns)])

    @cached_property
    def _imputer(self) -> ChainedEquations:
        return ChainedEquations(self._standardised, np.split(np.arange(len(self._mean)), self._edges))

    def complete(self, table: pd.DataFrame) -> pd.DataFrame:
        """The table without missing values, in its own units. No patient's values depend on another's."""
        values = self._numeric(table)
        missing = np.isnan(values)
        if (rows := missing.any(axis=1)).any():
            guessed = self._imputer.complete((values[rows] - self._mean) / self._spread) * self._spread + self._mean
            values[rows] = np.where(missing[rows], guessed, values[rows])
        pieces = zip(self._columns, np.hsplit(values, self._edges), np.hsplit(missing, self._edges), strict=False)
        return pd.DataFrame({c.name: c.possible(own, gaps[:, 0]) for c, own, gaps in pieces}, index=table.index)

    def encode(self, table: pd.DataFrame, *, every_category: bool = False) -> pd.DataFrame:
        """Completed and standardised as the training patients were, with indicators named ``column=category``.

        The commonest category is the reference, and has no column unless ``every_category``.
        """
        values = (self._numeric(self.complete(table)) - self._mean) / self._spread
        names, kept = [], []
        for column in self._columns:
            own = [f"{column.name}={level}" for level in column.levels] if column.nominal else [column.name]
            names += own
            kept += [every_category or not column.nominal] + [True] * (len(own) - 1)
        return pd.DataFrame(values[:, kept], index=table.index, columns=np.array(names, dtype=object)[kept])

    def behind(self, marked: Bools) -> list[str]:
        """The covariates that the marked columns of ``encode`` come from."""
        sources = [c.name for c in self._columns for _ in range(len(c.levels) - 1 if c.nominal else 1)]
        return list(dict.fromkeys(compress(sources, marked)))

    def notes(self, table: pd.DataFrame, columns: Collection[str] | None = None) -> list[str]:
        """What completing this table involves, in all its columns or in the named ones."""
        absent = [name for name in self._absent if columns is None or name in columns]
        notes = [f"no training patient has {some(absent)}"] if absent else []
        imputed = []
        for column in (own for own in self._columns if columns is None or own.name in columns):
            missing = np.isnan(column.numeric(table[column.name])[:, 0])
            if len(unseen := table[column.name][missing].dropna().unique()):
                notes.append(f"{column.name} {some(unseen)} unseen in training, so imputed")
            if missing.any():
                imputed.append(f"{column.name} for {count(int(missing.sum()), 'patient')}")
        return [*notes, f"imputed {', '.join(imputed)}"] if imputed else notes


def learn_covariates(train: View) -> Covariates:
    """Memoised, since every model of a split needs the same imputation."""
    table = train.covariates
    if not len(table.columns):
        return Covariates(table)
    contents = fingerprint(pd.util.hash_pandas_object(table, index=False).to_numpy())
    return train.parts[0].remember(("covariates", tuple(table.columns), contents), lambda: Covariates(table))
