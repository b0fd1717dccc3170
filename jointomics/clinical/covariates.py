"""Covariates as models use them: completed and encoded as learned on training patients, without outcomes."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import compress, pairwise
from typing import Any

import numpy as np
import pandas as pd

from jointomics.arrays import Bools, Floats, Ints, category_name
from jointomics.clinical.chained_equations import ChainedEquations
from jointomics.errors import InputError, count, some
from jointomics.preprocess.covariate_checks import SUSPECT_RATIO
from jointomics.preprocess.declared import if_right
from jointomics.preprocess.labels import folded
from jointomics.records import storable
from jointomics.study.view import View, fingerprint

FEWEST_TO_SHOW_A_UNIT = 3
MOST_CATEGORIES = 50
MOST_DISCRETE_VALUES = 10


@storable("covariate")
@dataclass(frozen=True, eq=False)
class _Column:
    """``levels`` are a nominal column's categories, commonest first, or a discrete one's ascending values."""

    name: str
    nominal: bool
    levels: Any

    @staticmethod
    def learn(name: str, column: pd.Series) -> _Column:
        known = column.dropna()
        values = pd.to_numeric(known, errors="coerce")
        # The gate leaves numbers as text only where they name categories.
        if values.notna().all() and not all(isinstance(value, str) for value in known.unique()):
            levels = np.unique(values.to_numpy(np.float64))
            if not np.isfinite(levels).all():
                raise InputError(f"The covariate {name!r} has infinite values. Correct them, or leave them empty.")
            return _Column(name, False, levels if len(levels) <= MOST_DISCRETE_VALUES else None)
        texts = _text(known)
        words = texts[values.isna()].unique()
        if len(words) and values.nunique() > MOST_DISCRETE_VALUES:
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

    @property
    def terms(self) -> list[str]:
        """The names of the columns of ``numeric``."""
        return [f"{self.name}={level}" for level in self.levels] if self.nominal else [self.name]

    def numeric(self, column: pd.Series) -> Floats:
        """One column of numbers, or one indicator a category. NaN where the value is missing or unseen."""
        if not self.nominal:
            return np.asarray(pd.to_numeric(column, errors="coerce").to_numpy(np.float64, na_value=np.nan)[:, None])
        codes, labels = pd.factorize(_text(column))
        indicators = (_folded(labels)[:, None] == _folded(self.levels))[codes]
        return np.where(indicators.any(axis=1, keepdims=True), indicators, np.nan)

    def possible(self, values: Floats, imputed: Bools) -> Any:
        """Turn imputed numbers into values that the column can have."""
        if self.nominal:
            return self.levels[values.argmax(axis=1)]
        if self.levels is None:
            return values[:, 0]
        return np.where(imputed, self.levels[np.abs(values - self.levels).argmin(axis=1)], values[:, 0])


def is_known(name: str, training: pd.Series, column: pd.Series) -> Bools:
    """For each value of ``column``, whether a model that learned from ``training`` takes it without imputing."""
    return np.asarray(~np.isnan(_Column.learn(name, training).numeric(column)).any(axis=1))


def _text(column: pd.Series) -> pd.Series:
    return column.astype(object).map(category_name)


def _rounded(value: object) -> object:
    return round(value, 3) if isinstance(value, float) else value


def _folded(labels: Iterable[str]) -> Any:
    """New patients' categories may be typed in another letter case."""
    return np.array([folded(label) for label in labels], dtype=object)


def _numeric(columns: Sequence[_Column], table: pd.DataFrame) -> Floats:
    return np.hstack([np.empty((len(table), 0)), *(column.numeric(table[column.name]) for column in columns)])


def _blocks(columns: Sequence[_Column]) -> list[Ints]:
    """For each covariate, its positions among the columns of ``_numeric``."""
    edges = np.cumsum([0, *(len(column.terms) for column in columns)])
    return [np.arange(start, stop) for start, stop in pairwise(edges)]


@storable("covariates")
@dataclass(frozen=True, eq=False)
class CovariateCoding:
    """How covariates become a model's terms.

    Columns of numbers stay numbers, and columns of text are nominal. Missing values are imputed from
    the other covariates by chained ridge regressions; an imputed value of a nominal column, or of one
    with at most 10 distinct values, is moved to a value that training saw. A category that training
    never saw counts as missing. A column that no training patient has is ``absent``, and left out.
    """

    columns: Sequence[_Column]
    absent: Sequence[str]
    mean: Floats
    spread: Floats
    imputer: ChainedEquations

    @staticmethod
    def learn(train: pd.DataFrame) -> CovariateCoding:
        """From the training patients' table, as ``View.covariates`` gives it."""
        absent = [name for name in train.columns if train[name].isna().all()]
        columns = [_Column.learn(name, train[name]) for name in train.columns if name not in absent]
        known = _numeric(columns, train)
        mean, spread = np.nanmean(known, axis=0), np.nanstd(known, axis=0)
        spread = np.where(spread > 0, spread, 1.0)
        standardised = (known - mean) / spread
        low, high = np.nanmin(standardised, axis=0), np.nanmax(standardised, axis=0)
        # The ends of a measurement's range are two patients' values, so they move inwards to a tenth of an SD.
        continuous = np.array([column.levels is None for column in columns for _ in column.terms], np.bool_)
        low[continuous], high[continuous] = np.ceil(10 * low[continuous]) / 10, np.floor(10 * high[continuous]) / 10
        imputer = ChainedEquations.learn(standardised, _blocks(columns), low, high)
        return CovariateCoding(columns, absent, mean, spread, imputer)

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def terms(self) -> list[str]:
        """The columns of ``encode``."""
        return list(compress([term for column in self.columns for term in column.terms], self._not_reference))

    @property
    def term_spreads(self) -> Floats:
        """What ``encode`` divided each term by."""
        return self.spread[self._not_reference]

    @property
    def _not_reference(self) -> Bools:
        """For each term: False for a nominal column's first category, and else True."""
        marks = []
        for column in self.columns:
            marks += [place > 0 or not column.nominal for place in range(len(column.terms))]
        return np.array(marks, np.bool_)

    def complete(self, table: pd.DataFrame) -> pd.DataFrame:
        """The table without missing values, in its own units. No patient's values depend on another's."""
        values = _numeric(self.columns, table)
        missing = np.isnan(values)
        rows = missing.any(axis=1)
        if rows.any():
            guessed = self.imputer.complete((values[rows] - self.mean) / self.spread) * self.spread + self.mean
            values[rows] = np.where(missing[rows], guessed, values[rows])
        completed = {}
        for column, block in zip(self.columns, _blocks(self.columns), strict=True):
            completed[column.name] = column.possible(values[:, block], missing[:, block[0]])
        return pd.DataFrame(completed, index=table.index)

    def encode(self, table: pd.DataFrame, *, every_category: bool = False) -> pd.DataFrame:
        """Completed and standardised as the training patients were, with indicators named ``column=category``.

        The commonest category is the reference, and has no column unless ``every_category``.
        """
        values = (_numeric(self.columns, self.complete(table)) - self.mean) / self.spread
        names = np.array([term for column in self.columns for term in column.terms], dtype=object)
        kept = self._not_reference | every_category
        return pd.DataFrame(values[:, kept], index=table.index, columns=names[kept])

    def behind(self, marked: Bools) -> list[str]:
        """The covariates that the marked columns of ``encode`` come from."""
        sources = compress([column.name for column in self.columns for _ in column.terms], self._not_reference)
        return list(dict.fromkeys(compress(sources, marked)))

    def usual_values(self, name: str) -> list[Any]:
        """Every category or discrete value of a covariate, or else the two ends of its training range."""
        place = self.names.index(name)
        if self.columns[place].levels is not None:
            return list(self.columns[place].levels)
        [position] = _blocks(self.columns)[place]
        ends = self.imputer.low[position], self.imputer.high[position]
        return [float(end * self.spread[position] + self.mean[position]) for end in ends]

    def require_same_coding(self, table: pd.DataFrame, confirmed: Collection[str] = ()) -> None:
        """Refuse new patients' values in another unit or coding than training had, or mistyped by a digit.

        The ``confirmed`` columns are taken as they are.
        """
        for column in self.columns:
            given = table[column.name].dropna()
            if given.empty or column.name.lower() in map(str.lower, confirmed):
                continue
            usual, values = self.usual_values(column.name), column.numeric(given)[:, 0]
            doubtful = np.isnan(values) if np.isnan(values).all() else np.zeros(len(values), np.bool_)
            if column.levels is None:
                expected = f"about {usual[0]:.3g} to {usual[-1]:.3g}"
            else:
                expected = some(_text(pd.Series(usual)), MOST_DISCRETE_VALUES)
            if not column.nominal and len(usual) > 1:
                margin = usual[-1] - usual[0]
                doubtful |= (values < usual[0] - margin) | (values > usual[-1] + margin)
                if column.levels is None and usual[0] >= 0:
                    doubtful |= self._too_small(column.name, values)
                if column.levels is not None and len(usual) == 2:  # such as 1 and 2 for what was 0 and 1
                    doubtful |= ~np.isin(values, usual) & ~np.isnan(values)
            if doubtful.any():
                raise InputError(
                    f"The covariate {column.name!r} is {some(_text(given[doubtful].map(_rounded)).unique(), 3)} for "
                    f"{count(int(doubtful.sum()), 'patient')} here, and was {expected} in training. Give it in the "
                    "same unit and coding, for example with divide_by or recode, or leave it empty to have it "
                    f"imputed. {if_right(column.name)}"
                )

    def _too_small(self, name: str, values: Floats) -> Bools:
        """Of a measurement that was never negative: such values as centring it gives, or a larger unit."""
        [position] = _blocks(self.columns)[self.names.index(name)]
        mean, spread, lowest = self.mean[position], self.spread[position], self.usual_values(name)[0]
        too_small: Bools = values < -spread / 10  # the lowest value was rounded up by as much
        if lowest > spread:  # as with adults' ages, 0 lies far outside the range
            too_small |= values < lowest / 3
        # A count such as of nodes spreads beyond its mean, and may well be near 0 in a whole group of patients.
        if len(values) >= FEWEST_TO_SHOW_A_UNIT and mean > spread and values.mean() < mean / SUSPECT_RATIO:
            too_small[:] = True
        return too_small

    def imputed(self, table: pd.DataFrame) -> list[str]:
        """For each patient, the covariates that ``complete`` fills in, as text."""
        missing = [np.isnan(column.numeric(table[column.name])[:, 0]) for column in self.columns]
        return [", ".join(compress(self.names, of_patient)) for of_patient in zip(*missing, strict=True)]

    def notes(self, table: pd.DataFrame, columns: Collection[str] | None = None) -> list[str]:
        """What completing this table involves, in all its columns or in the named ones."""
        absent = [name for name in self.absent if columns is None or name in columns]
        notes = [f"no training patient has {some(absent)}"] if absent else []
        imputed = []
        for column in self.columns:
            if columns is not None and column.name not in columns:
                continue
            missing = np.isnan(column.numeric(table[column.name])[:, 0])
            unseen = table[column.name][missing].dropna().unique()
            if len(unseen):
                notes.append(f"{column.name} {some(unseen)} unseen in training, so imputed")
            if missing.any():
                imputed.append(f"{column.name} for {count(int(missing.sum()), 'patient')}")
        if imputed:
            notes.append(f"imputed {', '.join(imputed)}")
        return notes


def learn_covariates(train: View) -> CovariateCoding:
    """Memoised, since every model of a split needs the same imputation."""
    table = train.covariates
    if not len(table.columns):
        return CovariateCoding.learn(table)
    contents = fingerprint(pd.util.hash_pandas_object(table, index=False).to_numpy())
    key = ("covariates", tuple(table.columns), contents)
    return train.parts[0].remember(key, lambda: CovariateCoding.learn(table))
