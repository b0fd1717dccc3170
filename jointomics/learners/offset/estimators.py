"""The offset learners as scikit-learn estimators."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from jointomics.arrays import Floats, Ints
from jointomics.errors import InputError, some, whole_number
from jointomics.learners.offset.boosting import MOST_STEPS, Boosting
from jointomics.learners.offset.genes import Genes
from jointomics.learners.offset.lasso import Lasso
from jointomics.learners.offset.problem import Problem, Selection
from jointomics.parallel.threads import thread_budget, workers
from jointomics.study.align import as_frame, finite_column, group_codes, numbers, require_finite, shared_ids
from jointomics.study.outcome import Outcome
from jointomics.survival.evaluation import Evaluation


class _OffsetCox(BaseEstimator):
    """What both learners share. Patients with ids are fitted in the order of their ids, so row order never matters."""

    def _learn(self, problem: Problem, order: Ints) -> Selection:
        raise NotImplementedError

    def fit(self, X: Any, y: Any, offset: Any = None, strata: Any = None) -> Self:
        """Choose genes and their coefficients.

        Parameters
        ----------
        X
            Patients x genes.
        y
            A structured array of event and time, as in scikit-survival, or a DataFrame with those columns.
        offset
            A part of the linear predictor that stays fixed, such as a clinical model's.
        strata
            Each patient's cohort. Patients are compared only within it.
        """
        with thread_budget(workers(self.n_jobs)):
            problem, order = _problem(X, y, offset, strata)
            self.coef_ = self._learn(problem, order).dense(problem.genes.count)
        self.n_features_in_, self.has_offset_ = problem.genes.count, offset is not None
        if isinstance(X, pd.DataFrame):
            self.feature_names_in_ = X.columns.to_numpy()
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        return self

    def predict(self, X: Any, offset: Any = None) -> Floats:
        """The linear predictor, offset included: higher means higher risk. Named genes are matched by name."""
        check_is_fitted(self)
        if self.has_offset_ and offset is None:
            raise InputError(
                "The model was fitted with an offset. Pass these patients' offset, or zeros for genes alone."
            )
        frame, chosen = as_frame(X, "X"), np.flatnonzero(self.coef_)
        names = getattr(self, "feature_names_in_", None)
        if isinstance(X, pd.DataFrame) and names is not None and not np.array_equal(names, X.columns):
            if absent := [name for name in names[chosen] if name not in X.columns]:
                raise InputError(f"X lacks the chosen genes {some(absent)}.")
            frame = X[names[chosen]]
        elif frame.shape[1] == self.n_features_in_:
            frame = frame.iloc[:, chosen]
        else:
            raise InputError(f"X has {frame.shape[1]} genes, and the model was fitted on {self.n_features_in_}.")
        values = numbers(frame, "X")
        require_finite(values.T, frame.columns, "X")
        return np.asarray(_offset(offset, shared_ids(X), len(frame)) + (values * self.coef_[chosen]).sum(axis=1))

    def score(self, X: Any, y: Any, offset: Any = None) -> float:
        """Harrell's concordance."""
        risk = self.predict(X, offset)
        return float(Evaluation(Outcome.from_structured(y, len(risk), shared_ids(X))).c_index(risk)[0])


class CoxLasso(_OffsetCox):
    """The Cox lasso or elastic net with an offset, as in glmnet: Breslow ties, and genes standardised inside.

    Parameters
    ----------
    alpha
        The penalty, glmnet's ``lambda``. By default the one with the least cross-validated deviance.
    l1_ratio
        glmnet's ``alpha``: 1 is the lasso, 0 is ridge, and between them lies the elastic net.
    cv
        The number of folds, or each patient's fold.
    stop_early
        Try no smaller penalties once the deviance is far above its least value.
    tol
        The largest error in a gene's score, as a share of its penalty.
    random_state
        Of the folds. None is 0, so a fit is always repeatable.
    n_jobs
        Threads; all cores by default. Results do not depend on it.

    Attributes
    ----------
    coef_
        One coefficient a gene, in the units of ``X``. All may be 0.
    alpha_
        The penalty. Where a given ``alpha`` is too small for a stable fit, the last stable one above it.
    alphas_, cv_deviance_
        The penalties that were tried, and the cross-validated deviance per event of each.
    """

    def __init__(
        self,
        *,
        alpha: float | None = None,
        l1_ratio: float = 1.0,
        cv: Any = 10,
        stop_early: bool = True,
        tol: float = 1e-4,
        random_state: int | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.alpha = alpha
        self.l1_ratio = l1_ratio
        self.cv = cv
        self.stop_early = stop_early
        self.tol = tol
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _learn(self, problem: Problem, order: Ints) -> Selection:
        lasso = Lasso(self.l1_ratio, 10 if np.ndim(self.cv) else self.cv, self.tol, self.stop_early)
        if self.alpha is not None:
            penalties, selections = lasso.path(problem, _penalties([self.alpha]))
            self.alpha_ = float(penalties[-1])
            return selections[-1]
        if np.ndim(self.cv):
            fold_of = group_codes(np.asarray(self.cv), None, len(order), "cv")[0][order]
            tuned = lasso.tune(problem, fold_of != np.unique(fold_of)[:, None])
        else:
            tuned = lasso.fit(problem, np.random.default_rng(self.random_state or 0))
        self.alphas_, self.cv_deviance_, self.alpha_ = tuned.settings, tuned.loss, float(tuned.settings[tuned.best])
        return tuned.selection

    def path(self, X: Any, y: Any, offset: Any = None, strata: Any = None, *, alphas: Any = None) -> pd.DataFrame:
        """Coefficients as penalties x genes, down to the last stable penalty. ``alphas`` default to glmnet's."""
        with thread_budget(workers(self.n_jobs)):
            problem = _problem(X, y, offset, strata)[0]
            lasso = Lasso(self.l1_ratio, tolerance=self.tol)
            penalties, selections = lasso.path(problem, None if alphas is None else _penalties(alphas))
        rows = np.array([selection.dense(problem.genes.count) for selection in selections])
        return pd.DataFrame(rows, pd.Index(penalties, name="alpha"), as_frame(X).columns)


class CoxBoosting(_OffsetCox):
    """Componentwise boosting of the Cox likelihood from an offset, as mboost's ``glmboost`` with ``CoxPH``.

    Parameters
    ----------
    n_steps
        A fixed number of steps. By default the number at which the patients left out of the resamples fare best.
    learning_rate
        The share of each least-squares step that is taken.
    resamples
        The number of bootstrap samples, or resamples x patients of how often each patient is drawn.
    max_steps
        The most steps to try. Beyond 100, the search goes on only while it finds better ones.
    random_state
        Of the bootstrap samples. None is 0, so a fit is always repeatable.
    n_jobs
        Threads; all cores by default. Results do not depend on it.

    Attributes
    ----------
    coef_
        One coefficient a gene, in the units of ``X``. All may be 0.
    n_steps_
        The steps taken.
    oob_loss_
        From step 0: the negative log likelihood per left-out patient, averaged over the resamples.
    """

    def __init__(
        self,
        *,
        n_steps: int | None = None,
        learning_rate: float = 0.1,
        resamples: Any = 25,
        max_steps: int = 1000,
        random_state: int | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_steps = n_steps
        self.learning_rate = learning_rate
        self.resamples = resamples
        self.max_steps = max_steps
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _learn(self, problem: Problem, order: Ints) -> Selection:
        boosting = Boosting(self.learning_rate, 25 if np.ndim(self.resamples) else self.resamples, self.max_steps)
        if self.n_steps is not None:
            self.n_steps_ = whole_number("n_steps", self.n_steps, 0, MOST_STEPS)
            return boosting.after(problem, self.n_steps_)
        if np.ndim(self.resamples):
            counts = numbers(self.resamples, "resamples")
            if counts.shape[1:] != order.shape or not ((counts >= 0) & (counts % 1 == 0)).all():
                raise InputError(f"resamples must be whole counts from 0, as resamples x {len(order)} patients.")
            tuned = boosting.tune(problem, counts[:, order].astype(np.int64))
        else:
            tuned = boosting.fit(problem, np.random.default_rng(self.random_state or 0))
        self.n_steps_, self.oob_loss_ = tuned.best, tuned.loss
        return tuned.selection


def _problem(X: Any, y: Any, offset: Any, strata: Any) -> tuple[Problem, Ints]:
    """The checked input, and the rows of ``X`` in the order in which it is held."""
    frame, ids = as_frame(X, "X"), shared_ids(X)
    values, patients = numbers(frame, "X").T, len(frame)
    require_finite(values, frame.columns, "X")
    in_order = ids is None or ids.is_monotonic_increasing
    order = np.arange(patients) if in_order else frame.index.argsort(kind="stable")
    rows = slice(None) if in_order else order
    codes = np.zeros(patients, np.int64) if strata is None else group_codes(strata, ids, patients, "strata")[0]
    genes = Genes(lambda block: values[block][:, rows], len(values), codes[order])
    return Problem(
        genes, Outcome.from_structured(y, patients, ids)[order], _offset(offset, ids, patients)[order]
    ), order


def _offset(offset: Any, ids: pd.Index | None, patients: int) -> Floats:
    return np.zeros(patients) if offset is None else finite_column(offset, ids, patients, "offset")


def _penalties(alphas: Any) -> Floats:
    penalties = np.unique(numbers(alphas, "alpha"))[::-1]
    if not len(penalties) or not (np.isfinite(penalties) & (penalties > 0)).all():
        raise InputError(f"A penalty must be a number above 0, not {some(np.ravel(alphas))}.")
    return penalties
