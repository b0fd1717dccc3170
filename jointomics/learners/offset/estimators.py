"""The offset learners as scikit-learn estimators."""

from collections.abc import Iterable
from dataclasses import replace
from numbers import Number
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import check_is_fitted

from jointomics.arrays import Bools, Floats, outside_each_fold
from jointomics.errors import InputError, some, whole_number
from jointomics.learners.base import LinearScore
from jointomics.learners.estimator_base import FitInput, SurvivalBase, frame_of, seed_of
from jointomics.learners.offset.boosting import MOST_STEPS, Boosting
from jointomics.learners.offset.genes import Genes
from jointomics.learners.offset.lasso import Lasso
from jointomics.learners.offset.problem import ChosenGenes, Problem
from jointomics.parallel.threads import thread_budget, workers
from jointomics.study.align import finite_column, group_codes, numbers, shared_ids


class _OffsetCox(SurvivalBase):
    """What both learners share. Patients with ids are fitted in the order of their ids, so row order never matters."""

    def _learn(self, problem: Problem, given: FitInput) -> ChosenGenes:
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
        given = FitInput.of(X, y, strata)
        with thread_budget(workers(self.n_jobs)):
            problem = _problem(given, _offset(offset, X, len(given.order)))
            self.coef_ = self._learn(problem, given).dense(problem.genes.count)
        self.has_offset_ = offset is not None
        self._remember_columns(X, problem.genes.count)
        return self

    def predict(self, X: Any, offset: Any = None) -> Floats:
        """The linear predictor, offset included: higher means higher risk. Named genes are matched by name."""
        check_is_fitted(self)
        if self.has_offset_ and offset is None:
            raise InputError(
                "The model was fitted with an offset. Pass these patients' offset, or zeros for genes alone."
            )
        chosen = np.flatnonzero(self.coef_)
        values = self._genes_of(X, chosen)
        return _offset(offset, X, len(values)) + LinearScore(self.coef_[chosen]).risk(values)

    def score(self, X: Any, y: Any, offset: Any = None, strata: Any = None) -> float:
        """Harrell's concordance, of pairs within ``strata`` if they are given."""
        return self._concordance(self.predict(X, offset), X, y, strata)


class CoxLasso(_OffsetCox):
    """The Cox lasso or elastic net with an offset, as in glmnet: Breslow ties, and genes standardised inside.

    Parameters
    ----------
    alpha
        The penalty, glmnet's ``lambda``. By default the one with the least cross-validated deviance.
    l1_ratio
        glmnet's ``alpha``: 1 is the lasso, 0 is ridge, and between them lies the elastic net.
    cv
        The number of folds, each patient's fold, a scikit-learn splitter, or pairs of training and test rows. A
        splitter is given the events as its ``y``, and the strata as its groups.
    stop_early
        Try no smaller penalties once the deviance is far above its least value.
    tol
        The largest error in a gene's score, as a share of its penalty. For ridge, of all genes together.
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

    Examples
    --------
    >>> import jointomics as jo
    >>> cohort = jo.example()["GSE1992"]
    >>> genes = cohort.expression.iloc[:, :50]
    >>> model = jo.CoxLasso(l1_ratio=0.5, cv=5).fit(genes, cohort.outcome.structured())
    >>> model.predict(genes[:3]).shape
    (3,)
    """

    def __init__(
        self,
        *,
        alpha: float | None = None,
        l1_ratio: float = 1.0,
        cv: Any = 10,
        stop_early: bool = True,
        tol: float = 1e-4,
        random_state: int | np.random.RandomState | np.random.Generator | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.alpha = alpha
        self.l1_ratio = l1_ratio
        self.cv = cv
        self.stop_early = stop_early
        self.tol = tol
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _learn(self, problem: Problem, given: FitInput) -> ChosenGenes:
        lasso = Lasso(self.l1_ratio, tolerance=self.tol, stop_early=self.stop_early)
        if self.alpha is not None:
            penalties, selections = lasso.path(problem, _penalties([self.alpha]))
            self.alpha_ = float(penalties[-1])
            return selections[-1]
        if self.cv is None or isinstance(self.cv, Number):
            folds: Any = lasso.folds if self.cv is None else self.cv
            tuned = replace(lasso, folds=folds).fit(problem, np.random.default_rng(seed_of(self.random_state)))
        else:
            tuned = lasso.tune(problem, _training_patients(self.cv, given).take(given.order, axis=1))
        self.alphas_, self.cv_deviance_, self.alpha_ = tuned.settings, tuned.loss, float(tuned.settings[tuned.best])
        return tuned.selection

    def path(self, X: Any, y: Any, offset: Any = None, strata: Any = None, *, alphas: Any = None) -> pd.DataFrame:
        """Coefficients as penalties x genes, down to the last stable penalty. ``alphas`` default to glmnet's."""
        given = FitInput.of(X, y, strata)
        with thread_budget(workers(self.n_jobs)):
            problem = _problem(given, _offset(offset, X, len(given.order)))
            lasso = Lasso(self.l1_ratio, tolerance=self.tol)
            penalties, selections = lasso.path(problem, None if alphas is None else _penalties(alphas))
        rows = np.array([selection.dense(problem.genes.count) for selection in selections])
        return pd.DataFrame(rows, pd.Index(penalties, name="alpha"), frame_of(X).columns)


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

    Examples
    --------
    >>> import jointomics as jo
    >>> cohort = jo.example()["GSE1992"]
    >>> genes = cohort.expression.iloc[:, :50]
    >>> model = jo.CoxBoosting(n_steps=20).fit(genes, cohort.outcome.structured())
    >>> model.predict(genes[:3]).shape
    (3,)
    """

    def __init__(
        self,
        *,
        n_steps: int | None = None,
        learning_rate: float = 0.1,
        resamples: Any = 25,
        max_steps: int = 1000,
        random_state: int | np.random.RandomState | np.random.Generator | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_steps = n_steps
        self.learning_rate = learning_rate
        self.resamples = resamples
        self.max_steps = max_steps
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _learn(self, problem: Problem, given: FitInput) -> ChosenGenes:
        boosting, order = Boosting(self.learning_rate, max_steps=self.max_steps), given.order
        if self.n_steps is not None:
            self.n_steps_ = whole_number("n_steps", self.n_steps, 0, MOST_STEPS)
            return boosting.after(problem, self.n_steps_)
        if np.ndim(self.resamples):
            counts = numbers(self.resamples, "resamples")
            if counts.shape[1:] != order.shape or not ((counts >= 0) & (counts % 1 == 0)).all():
                raise InputError(f"resamples must be whole counts from 0, as resamples x {len(order)} patients.")
            tuned = boosting.tune(problem, counts[:, order].astype(np.int64))
        else:
            generator = np.random.default_rng(seed_of(self.random_state))
            tuned = replace(boosting, resamples=self.resamples).fit(problem, generator)
        self.n_steps_, self.oob_loss_ = tuned.best, tuned.loss
        return tuned.selection


def _problem(given: FitInput, offset: Floats) -> Problem:
    """With the patients in the order of their ids."""
    values, order = given.values.T, given.order
    # A slice spares a copy of each block of genes.
    patients = slice(None) if (np.diff(order) > 0).all() else order
    genes = Genes(lambda block: values[block][:, patients], len(values), given.strata[order])
    return Problem(genes, given.outcome[order], offset[order])


def _offset(offset: Any, X: Any, patients: int) -> Floats:
    if offset is None:
        return np.zeros(patients)
    return finite_column(offset, shared_ids(X), patients, "offset")


def _training_patients(cv: Any, given: FitInput) -> Bools:
    """Folds x the rows of ``X``, from a splitter, from pairs of training and test rows, or from each patient's fold."""
    patients = len(given.order)
    if hasattr(cv, "split") and not isinstance(cv, str):
        # A stratified splitter balances events, and a grouped one holds out strata.
        groups = given.strata if "groups" in get_routing_for_object(cv).consumes("split", ["groups"]) else None
        cv = cv.split(given.values, given.outcome.event, groups)
    if not isinstance(cv, Iterable) or isinstance(cv, str):
        raise InputError(f"cv must be a number of folds, a scikit-learn splitter or each patient's fold, not {cv!r}.")
    entries = list(cv)
    if all(np.isscalar(entry) for entry in entries):
        fold_of = group_codes(np.asarray(entries), None, patients, "cv")[0]
        return outside_each_fold(fold_of)
    trains = np.zeros((len(entries), patients), np.bool_)
    try:
        for fold, (training_rows, _) in enumerate(entries):
            trains[fold, training_rows] = True
    except (IndexError, TypeError, ValueError) as error:
        raise InputError(f"cv must list pairs of training and test rows among {patients} patients: {error}.") from error
    if not trains.any(axis=1).all():
        raise InputError("A fold of cv has no training patient.")
    return trains


def _penalties(alphas: Any) -> Floats:
    penalties = np.unique(numbers(alphas, "alpha"))[::-1]
    if not len(penalties) or not (np.isfinite(penalties) & (penalties > 0)).all():
        raise InputError(f"A penalty must be a number above 0, not {some(np.ravel(alphas))}.")
    return penalties
