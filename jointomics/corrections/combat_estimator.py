"""ComBat as a scikit-learn style estimator."""

from typing import Any, Self

import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from jointomics.corrections.base import Correction
from jointomics.corrections.batches import Batches
from jointomics.corrections.combat import CombatThenMap
from jointomics.corrections.combat_model import CombatModel
from jointomics.corrections.empirical_bayes import Priors
from jointomics.corrections.transformer import TransformerCorrection
from jointomics.errors import InputError, some
from jointomics.study.align import as_frame


class ComBat(BaseEstimator):
    """Empirical Bayes batch correction (Johnson, Li and Rabinovic 2007), equal to R's ``sva::ComBat``.

    Matrices are samples x genes. ``batch`` has a label for each sample, and ``covariates`` a column for
    each effect to protect; text and categorical columns become indicators. Series and DataFrames are
    joined by sample id.

    Parameters
    ----------
    reference
        The label of a batch that stays as it is, and onto which the others are mapped.
    mean_only
        Correct locations but not scales.
    parametric
        Normal and inverse-gamma priors. Otherwise the priors are the other genes' estimates, and time
        grows with the square of the number of genes.

    Attributes
    ----------
    batches_
        The labels seen in ``fit``.
    constant_genes_
        Genes that are constant within a batch, and so are returned unchanged.
    """

    def __init__(self, *, reference: Any = None, mean_only: bool = False, parametric: bool = True) -> None:
        self.reference = reference
        self.mean_only = mean_only
        self.parametric = parametric

    def as_correction(self) -> Correction:
        """The form in which analyses run it."""
        if self.reference is not None:
            return TransformerCorrection(self)
        correction = CombatThenMap(bool(self.parametric), bool(self.mean_only)).renamed("ComBat")
        vars(correction)["sentence"] = f"{self!r} over the training cohorts, onto which each test cohort was mapped"
        return correction

    def _fit(self, batches: Batches, covariates: Any) -> CombatModel:
        self.model_ = CombatModel(batches, covariates, self.reference, Priors(self.parametric, self.mean_only))
        self.batches_ = list(batches.columns)
        self.constant_genes_ = self.model_.genes[~self.model_.adjusted]
        return self.model_

    def fit(self, expression: Any, y: None = None, *, batch: Any, covariates: Any = None) -> Self:
        """Learn each batch's correction."""
        self._fit(Batches.read(expression, batch), covariates)
        return self

    def fit_transform(self, expression: Any, y: None = None, *, batch: Any, covariates: Any = None) -> pd.DataFrame:
        """Learn the correction, and return the corrected matrix."""
        batches = Batches.read(expression, batch)
        return self._fit(batches, covariates).correct(batches, covariates)

    def transform(self, expression: Any, *, batch: Any, covariates: Any = None) -> pd.DataFrame:
        """Correct samples of fitted batches as learned, and map each unseen batch onto the fitted data.

        Where there is a reference batch, that is what an unseen batch is mapped onto. The fit never changes.
        """
        check_is_fitted(self)
        frame, genes = as_frame(expression), self.model_.genes
        if frame.columns.equals(genes):
            return self.model_.correct(Batches.read(expression, batch), covariates)
        if len(differing := genes.symmetric_difference(frame.columns)) or len(genes) != frame.shape[1]:
            raise InputError(f"The genes differ from those of the fit in {some(differing)}. Fit on the shared genes.")
        return self.model_.correct(Batches.read(frame[genes], batch), covariates)[frame.columns]
