"""What our scikit-learn estimators share: reading their input, and remembering its columns."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array, check_is_fitted

from jointomics.arrays import Floats, Ints
from jointomics.errors import InputError, some, whole_number
from jointomics.learners.tuning import PairsWithinCohorts
from jointomics.parallel.seeds import LARGEST_SEED
from jointomics.study.align import as_frame, group_codes, numbers, require_finite, shared_ids
from jointomics.study.outcome import Outcome


class NotNumbers(InputError, TypeError):
    """Cells that are neither numbers nor text, for which scikit-learn expects a ``TypeError``."""


def frame_of(X: Any) -> pd.DataFrame:
    """A DataFrame as it is, and anything else after scikit-learn's checks."""
    if isinstance(X, pd.DataFrame):
        return as_frame(X, "X")
    try:
        array = check_array(X, dtype=None, ensure_all_finite=False, input_name="X")
        if array.dtype == object:
            with suppress(ValueError):  # text stays, since it may be a covariate
                array = array.astype(np.float64)
    except ValueError as error:
        raise InputError(f"X must be a table of samples x genes. {error}") from error
    except TypeError as error:
        raise NotNumbers(f"X must be a dense table of numbers. {error}") from error
    return pd.DataFrame(array, copy=False)


def training_outcome(y: Any, X: Any, patients: int) -> Outcome:
    if y is None:
        raise InputError("y should be a 1d array of events and times, as sksurv.util.Surv makes, and not None.")
    if patients < 2:
        raise InputError("A model cannot be fitted to 1 sample.")
    return Outcome.from_structured(y, patients, shared_ids(X))


def finite_values(frame: pd.DataFrame) -> Floats:
    values = numbers(frame, "X")
    require_finite(values.T, frame.columns, "X")
    return values


def strata_of(strata: Any, X: Any, patients: int) -> Ints:
    if strata is None:
        return np.zeros(patients, np.int64)
    return group_codes(strata, shared_ids(X), patients, "strata")[0]


def times_of(times: Any) -> Floats:
    at = np.atleast_1d(numbers(times, "times"))
    if at.ndim != 1 or not (at >= 0).all():
        raise InputError("times must be one time or a list of times, none of them negative or missing.")
    return at


def seed_of(random_state: Any) -> int:
    """From a whole number or one of numpy's generators. None is 0, so that a fit is always repeatable."""
    if random_state is None:
        return 0
    if isinstance(random_state, np.random.RandomState | np.random.Generator):
        return int.from_bytes(random_state.bytes(4))
    return whole_number("random_state", random_state, 0, LARGEST_SEED)


@dataclass(frozen=True, eq=False)
class FitInput:
    """The checked arguments of ``fit``, in the rows of ``X``.

    ``order`` lists those rows by patient id. Fitting in that order makes the order of the rows irrelevant.
    """

    values: Floats
    outcome: Outcome
    strata: Ints
    order: Ints

    @staticmethod
    def of(X: Any, y: Any, strata: Any) -> FitInput:
        frame = frame_of(X)
        values, patients = finite_values(frame), len(frame)
        outcome = training_outcome(y, X, patients)
        return FitInput(values, outcome, strata_of(strata, X, patients), frame.index.argsort(kind="stable"))


class SurvivalBase(BaseEstimator):
    """An estimator whose ``y`` is follow-up, and whose ``predict`` is higher for higher risk."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def _remember_columns(self, X: Any, columns: int) -> None:
        self.n_features_in_ = columns
        if isinstance(X, pd.DataFrame):
            self.feature_names_in_ = X.columns.to_numpy(object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_

    def _require_same_width(self, frame: pd.DataFrame) -> None:
        if frame.shape[1] != self.n_features_in_:
            raise InputError(
                f"X has {frame.shape[1]} features, but {type(self).__name__} is expecting {self.n_features_in_} "
                f"features as input: it was fitted on {self.n_features_in_} columns."
            )

    def _genes_of(self, X: Any, wanted: Ints) -> Floats:
        """Patients x the ``wanted`` genes of ``fit``. Named genes are matched by name, and others by position."""
        check_is_fitted(self)
        frame, names = frame_of(X), getattr(self, "feature_names_in_", None)
        if isinstance(X, pd.DataFrame) and names is not None and not np.array_equal(names, X.columns):
            absent = [name for name in names[wanted] if name not in X.columns]
            if absent:
                raise InputError(f"X lacks the chosen genes {some(absent)}.")
            if frame[names[wanted]].shape[1] != len(wanted):
                raise InputError(f"X repeats the genes {some(X.columns[X.columns.duplicated()])}.")
            return finite_values(frame[names[wanted]])
        self._require_same_width(frame)
        if isinstance(X, pd.DataFrame):  # genes that the model does not use may be missing
            return finite_values(frame.iloc[:, wanted])
        return finite_values(frame)[:, wanted]

    def _concordance(self, risk: Floats, X: Any, y: Any, strata: Any = None) -> float:
        outcome = Outcome.from_structured(y, len(risk), shared_ids(X))
        concordant, comparable = PairsWithinCohorts(outcome, strata_of(strata, X, len(risk))).count(risk)
        return float(concordant / comparable) if comparable else np.nan
