"""ComBat as a scikit-learn transformer."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from jointomics.corrections.base import Correction
from jointomics.corrections.batch_transformer import BatchTransformer
from jointomics.corrections.batches import Batches
from jointomics.corrections.combat import CombatThenMap
from jointomics.corrections.combat_model import CombatModel
from jointomics.corrections.empirical_bayes import Priors
from jointomics.errors import DataWarning
from jointomics.preprocess.scale import HIGHEST_LOG

GENES_TO_JUDGE = 200


class ComBat(BatchTransformer):
    """Empirical Bayes batch correction (Johnson, Li and Rabinovic 2007), equal to R's ``sva::ComBat``.

    It takes samples x genes on a log scale. Missing values stay missing, and each gene is estimated from the values
    that it has.

    Parameters
    ----------
    reference
        The label of a batch that stays as it is, and onto which the others are mapped.
    mean_only
        Correct locations but not scales.
    parametric
        Normal and inverse-gamma priors. Otherwise the priors are the other genes' estimates, and time
        grows with the square of the number of genes.
    n_jobs
        Threads; all cores by default.

    Attributes
    ----------
    batches_, genes_
        The labels and the genes seen in ``fit``.
    constant_genes_
        Genes that are returned unchanged: those constant within a batch, or with too few values.

    Examples
    --------
    >>> import jointomics as jo
    >>> import numpy as np
    >>> batch = np.repeat(["old", "new"], 20)
    >>> values = np.random.default_rng(0).normal(size=(40, 100)) + 3 * (batch == "new")[:, None]
    >>> corrected = jo.ComBat().fit_transform(values, batch=batch)
    >>> corrected.groupby(batch).mean().mean(axis=1).round(1).to_dict()
    {'new': 1.5, 'old': 1.5}
    """

    def __init__(
        self, *, reference: Any = None, mean_only: bool = False, parametric: bool = True, n_jobs: int | None = None
    ) -> None:
        self.reference = reference
        self.mean_only = mean_only
        self.parametric = parametric
        self.n_jobs = n_jobs

    def as_correction(self) -> Correction:
        """The form in which analyses run it."""
        reference = None if self.reference is None else str(self.reference)
        correction = CombatThenMap(bool(self.parametric), bool(self.mean_only), reference).renamed("ComBat")
        vars(correction)["sentence"] = f"{self!r} over the training cohorts, onto which each test cohort was mapped"
        return correction

    def _check(self, batches: Batches) -> None:
        opening = batches.values[:GENES_TO_JUDGE]
        if (opening >= 0).all() and (opening == np.round(opening)).all() and opening.max() > HIGHEST_LOG:
            message = "The values look like raw counts, which ComBat can make negative. Log them, or use ComBatSeq."
            warnings.warn(message, DataWarning, stacklevel=5)

    def _learn(self, batches: Batches) -> None:
        self.model_ = CombatModel(batches, self.reference, Priors(self.parametric, self.mean_only))
        self.constant_genes_ = batches.genes[~self.model_.genes]

    def _correct(self, batches: Batches) -> pd.DataFrame:
        return self.model_.correct(batches)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
