"""ComBat-seq as a scikit-learn transformer."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from jointomics.corrections.base import Correction
from jointomics.corrections.batch_transformer import BatchTransformer
from jointomics.corrections.batches import Batches
from jointomics.corrections.combat_seq import WITHOUT_READS, CombatSeqThenMap
from jointomics.corrections.combat_seq_model import CountModel
from jointomics.corrections.count_regression import BLOCK_VALUES
from jointomics.errors import DataWarning, InputError, some

LOGS_STAY_BELOW = 30
HIGHEST_COUNT = 1e12


class ComBatSeq(BatchTransformer):
    """Batch correction of RNA-seq counts (Zhang, Parmigiani and Johnson 2020), as by R's ``sva::ComBat_seq``.

    It takes samples x genes of raw counts, and returns whole counts that DESeq2 and edgeR accept. Estimated counts,
    as from RSEM or Salmon, are rounded first. A batch may lack a gene, which is then NaN in all its samples.

    Parameters
    ----------
    reference
        The label of a batch that stays as it is, and onto which the others are mapped.
    n_jobs
        Threads; all cores by default.
    progress
        Show a bar on a terminal during long work.

    Attributes
    ----------
    batches_, genes_
        The labels and the genes seen in ``fit``.
    constant_genes_
        Genes without reads in some batch, which are returned unchanged.

    Examples
    --------
    >>> import jointomics as jo
    >>> import numpy as np
    >>> batch = np.repeat(["old", "new"], 20)
    >>> means = np.full((40, 100), 100.0)
    >>> means[batch == "new", 0] = 400
    >>> counts = np.random.default_rng(0).negative_binomial(50, 50 / (50 + means))
    >>> corrected = jo.ComBatSeq().fit_transform(counts, batch=batch)
    >>> corrected[0].groupby(batch).mean().round(-2).to_dict()
    {'new': 200.0, 'old': 200.0}
    """

    def __init__(self, *, reference: Any = None, n_jobs: int | None = None, progress: bool = True) -> None:
        self.reference = reference
        self.n_jobs = n_jobs
        self.progress = progress

    def as_correction(self) -> Correction:
        """The form in which analyses run it."""
        return CombatSeqThenMap(None if self.reference is None else str(self.reference)).renamed("ComBatSeq")

    def _check(self, batches: Batches) -> None:
        values = batches.values
        low, high = np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)
        blocks = np.array_split(values, 1 + values.size // BLOCK_VALUES)
        fractional = any((np.abs(block - np.rint(block)) > 0).any() for block in blocks)
        if low < 0:
            raise InputError("Negative values in data: ComBatSeq takes raw counts. For log values, use ComBat.")
        if high > HIGHEST_COUNT or (fractional and high < LOGS_STAY_BELOW):
            raise InputError(
                f"The values run from {low:g} to {high:g}, and are not raw counts. For log values, use ComBat."
            )
        if fractional:
            message = "The counts were rounded. That suits estimated counts, but TPM and FPKM need a log and ComBat."
            warnings.warn(message, DataWarning, stacklevel=5)
        if batches.complete:
            return
        for label, columns in batches.columns.items():
            measured = batches.moments(label).n
            partly = (measured > 0) & (measured < len(columns))
            if partly.any():
                raise InputError(
                    f"Some counts of {some(batches.genes[partly])} are missing (NaN) in batch {label!r}. Set them to "
                    "0 if no read was found, or leave those genes out."
                )

    def _learn(self, batches: Batches) -> None:
        batches.require_two_samples(list(batches.columns))
        self.model_ = CountModel.fit(batches, batches.position(self.reference), self.progress)
        self.constant_genes_ = batches.genes[~self.model_.genes]
        batches.warn_unchanged(~self.model_.genes, WITHOUT_READS)

    def _correct(self, batches: Batches) -> pd.DataFrame:
        unseen = [label for label in batches.columns if label not in self.model_.known]
        batches.require_two_samples(unseen)
        model = self.model_.including(batches)
        for label in unseen:
            batches.warn_unchanged(model.genes & np.isnan(model.known[label].level), f"without reads in {label!r}")
        return batches.result(model.correct(batches, self.progress))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = True
        return tags
