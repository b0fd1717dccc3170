"""The random survival forest as a scikit-learn estimator."""

import math
from collections.abc import Callable
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from jointomics.arrays import Floats
from jointomics.errors import NotEstimable, choose, whole_number
from jointomics.learners.estimator_base import FitInput, SurvivalBase, frame_of, seed_of, times_of
from jointomics.learners.survival_trees import ForestGrower
from jointomics.parallel.seeds import Seed
from jointomics.parallel.threads import thread_budget, workers
from jointomics.survival.curves import Curve

MOST_TREES = 100_000


class SurvivalForest(SurvivalBase):
    """A random survival forest of log-rank trees (Ishwaran et al. 2008), grown as randomForestSRC grows them.

    Each tree sees 63.2% of the patients, drawn without replacement. Each node tries ten random cuts of each of
    ``max_features`` random genes.

    Parameters
    ----------
    n_estimators
        The number of trees.
    min_samples_leaf
        The least number of a tree's patients in a leaf.
    max_features
        The genes that a node tries: a number, a share, ``sqrt`` or ``log2`` of their number, or None for all.
        Fractions are rounded up.
    random_state
        A whole number or a numpy generator. None is 0, so a fit is always repeatable.
    n_jobs
        Threads; all cores by default. Results do not depend on it.

    Attributes
    ----------
    feature_importances_
        For each gene, by how much ``oob_score_`` falls when its values are drawn from other patients. Useless genes
        scatter around 0.
    oob_score_
        Harrell's C of the training patients, each scored by the trees that did not see them.
    unique_times_
        The training patients' event times, at which the survival functions fall.

    Examples
    --------
    >>> import jointomics as jo
    >>> cohort = jo.example()["GSE1992"]
    >>> genes = cohort.expression.iloc[:, :50]
    >>> forest = jo.SurvivalForest(n_estimators=100).fit(genes, cohort.outcome.structured())
    >>> forest.predict_survival(genes[:3], times=[12, 60]).shape
    (3, 2)
    """

    def __init__(
        self,
        *,
        n_estimators: int = 500,
        min_samples_leaf: int = 10,
        max_features: int | float | str | None = "sqrt",
        random_state: int | np.random.RandomState | np.random.Generator | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.min_samples_leaf = min_samples_leaf
        self.max_features = max_features
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, strata: Any = None) -> Self:
        """Grow the trees.

        Parameters
        ----------
        X
            Patients x genes.
        y
            A structured array of event and time, as in scikit-survival, or a DataFrame with those columns.
        strata
            Each patient's cohort. Splits and risk scores compare patients only within it.
        """
        trees = whole_number("n_estimators", self.n_estimators, 1, MOST_TREES)
        least_leaf = whole_number("min_samples_leaf", self.min_samples_leaf, 1)
        given = FitInput.of(X, y, strata)
        genes, order = given.values.shape[1], given.order
        genes_tried = min(self._genes_tried(genes), genes)
        if not given.outcome.events:
            raise NotEstimable("the training patients have no event")
        self._seed = Seed(seed_of(self.random_state))
        with thread_budget(workers(self.n_jobs)):
            grower = ForestGrower(given.values[order], given.outcome[order], given.strata[order])
            self._forest = grower.grow(trees, least_leaf, self._seed, genes_tried)
        self.unique_times_ = np.unique(given.outcome.time[given.outcome.event])
        self._remember_columns(X, genes)
        return self

    def _genes_tried(self, genes: int) -> int:
        if self.max_features is None:
            return genes
        if isinstance(self.max_features, str):
            rule = choose("max_features", self.max_features, {"sqrt": math.sqrt(genes), "log2": math.log2(genes)})
            return max(math.ceil(rule), 1)
        if isinstance(self.max_features, float) and 0 < self.max_features <= 1:
            return math.ceil(self.max_features * genes)
        return whole_number("max_features", self.max_features, 1)

    @property
    def feature_importances_(self) -> Floats:
        check_is_fitted(self)
        return self._forest.importances(self._seed)

    @property
    def oob_score_(self) -> float:
        check_is_fitted(self)
        return self._forest.out_of_bag_concordance()

    def _all_genes_of(self, X: Any) -> Floats:
        check_is_fitted(self)
        return self._genes_of(X, np.arange(self.n_features_in_))

    def predict(self, X: Any) -> Floats:
        """The risk score, higher for higher risk: the patient's cumulative hazard, averaged over the event times."""
        values = self._all_genes_of(X)
        return self._forest.score.risk(values)

    def predict_survival(self, X: Any, times: Any) -> pd.DataFrame:
        """The probability of no event by each time: the mean Kaplan-Meier curve of the patient's leaves.

        Parameters
        ----------
        X
            Patients x genes.
        times
            One time or several. Curves stay flat after the last training event.

        Returns
        -------
        DataFrame
            Patients x times. A leaf's curve pools the patients of all strata.
        """
        values, at = self._all_genes_of(X), times_of(times)
        return pd.DataFrame(self._forest.survival(values, at), frame_of(X).index, pd.Index(at, name="time"))

    def predict_survival_function(self, X: Any, return_array: bool = False) -> list[Callable[[Any], Floats]] | Floats:
        """As in scikit-survival: a function of time for each patient, or an array of patients x ``unique_times_``."""
        values = self._all_genes_of(X)
        survival = self._forest.survival(values, self.unique_times_)
        if return_array:
            return survival
        return [Curve(self.unique_times_, row).at for row in survival]

    def score(self, X: Any, y: Any, strata: Any = None) -> float:
        """Harrell's concordance, of pairs within ``strata`` if they are given."""
        return self._concordance(self.predict(X), X, y, strata)
