"""What ``ComBat`` and ``ComBatSeq`` share as scikit-learn transformers."""

from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn import get_config
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted

from jointomics.corrections.batches import Batches
from jointomics.errors import InputError, NotEstimable, some
from jointomics.parallel.threads import thread_budget, workers
from jointomics.preprocess.labels import value_name
from jointomics.study.align import is_anndata


class BatchTransformer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """A subclass learns from ``Batches`` and corrects them."""

    # With scikit-learn's metadata routing on, a pipeline hands these over without being asked to.
    __metadata_request__fit: ClassVar = {"batch": True, "covariates": True}
    __metadata_request__transform: ClassVar = {"batch": True, "covariates": True}
    n_jobs: int | None

    @abstractmethod
    def _learn(self, batches: Batches) -> None: ...

    @abstractmethod
    def _correct(self, batches: Batches) -> pd.DataFrame: ...

    def _check(self, batches: Batches) -> None:
        """Refuse values that the method cannot take."""

    def fit(self, X: Any, y: Any = None, *, batch: Any = None, covariates: Any = None) -> Self:
        """Learn each batch's correction.

        Parameters
        ----------
        X
            Samples x genes: a DataFrame, an array, a sparse matrix or an AnnData.
        y
            Ignored.
        batch
            A label for each sample. A Series is joined by sample id. Beside an AnnData, it may name a column of
            ``obs``.
        covariates
            Likewise, a column for each effect to protect. Text and categorical columns become indicators.

        Returns
        -------
        self
        """
        with self._working():
            self._fit(self._read(X, batch, covariates), _has_names(X))
        return self

    def fit_transform(self, X: Any, y: Any = None, *, batch: Any = None, covariates: Any = None) -> pd.DataFrame:
        """``fit``, then return the corrected samples x genes."""
        with self._working():
            batches = self._read(X, batch, covariates)
            self._fit(batches, _has_names(X))
            return self._correct(batches)

    def transform(self, X: Any, *, batch: Any = None, covariates: Any = None) -> pd.DataFrame:
        """Correct samples of fitted batches as learned, and map each unseen batch onto the fitted data.

        Where there is a reference batch, that is what an unseen batch is mapped onto. The fit never changes.

        Parameters
        ----------
        X, batch, covariates
            As in ``fit``. Named genes may come in any order.

        Returns
        -------
        DataFrame
            Samples x genes.
        """
        check_is_fitted(self)
        with self._working():
            batches = self._with_fitted_labels(self._read(X, batch, covariates))
            given, fitted = batches.genes, self.genes_
            if not (_has_names(X) and self._fitted_on_names) or given.equals(fitted):
                if len(given) != len(fitted):
                    raise InputError(
                        f"X has {len(given)} features, but {type(self).__name__} is expecting {len(fitted)} features "
                        "as input. Pass the genes of the fit."
                    )
                return self._correct(batches if _has_names(X) else replace(batches, genes=fitted))
            differing = fitted.symmetric_difference(given, sort=False)
            if len(differing) or given.has_duplicates or fitted.has_duplicates:
                named = some(differing) if len(differing) else "their repeats"
                raise InputError(f"The genes differ from those of the fit in {named}. Fit on the shared genes.")
            corrected = self._correct(replace(batches, values=batches.values[given.get_indexer(fitted)], genes=fitted))
            # set_output names the columns by their position in the fit.
            return corrected if self._names_by_position() else corrected[given]

    def _with_fitted_labels(self, batches: Batches) -> Batches:
        """A file may give the fitted batch 1 as "1", which would otherwise be estimated anew as an unseen batch."""
        fitted = {value_name(label): label for label in self.batches_}
        columns = {}
        for label, positions in batches.columns.items():
            known = label if label in self.batches_ else fitted.get(value_name(label), label)
            if known in columns:
                raise InputError(f"The batch {known!r} is given both as a number and as text. Use one of the two.")
            columns[known] = positions
        return replace(batches, columns=columns)

    def _names_by_position(self) -> bool:
        configured = getattr(self, "_sklearn_output_config", {})
        return bool(configured.get("transform", get_config()["transform_output"]) != "default")

    def _read(self, X: Any, batch: Any, covariates: Any) -> Batches:
        if batch is None:
            raise InputError(
                f"{type(self).__name__} needs batch=, with a label for each sample. To pass it through a pipeline, "
                "call sklearn.set_config(enable_metadata_routing=True) first."
            )
        if not _has_names(X):
            try:
                X = check_array(X, accept_sparse="csr", ensure_all_finite=False)
            except ValueError as error:
                raise InputError(f"X must be a table of samples x genes. {error}") from error
        batches = Batches.read(X.toarray() if issparse(X) else X, batch, covariates)
        self._check(batches)
        return batches

    def _fit(self, batches: Batches, has_names: bool) -> None:
        self._learn(batches)
        self._fitted_on_names = has_names
        self.batches_ = list(batches.columns)
        self.genes_ = batches.genes
        self.n_features_in_ = len(batches.genes)
        self.__dict__.pop("feature_names_in_", None)
        if batches.genes.inferred_type == "string":
            self.feature_names_in_ = np.asarray(batches.genes, dtype=object)

    @contextmanager
    def _working(self) -> Iterator[None]:
        try:
            with thread_budget(workers(self.n_jobs)):
                yield
        except NotEstimable as error:
            raise InputError(f"Cannot correct the matrix: {error}. Pass all of it, as samples x genes.") from error

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = []
        return tags


def _has_names(matrix: Any) -> bool:
    return isinstance(matrix, pd.DataFrame) or is_anndata(matrix)
