"""The linear model that ComBat and limma share: protected effects are taken out, and put back after the correction."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from jointomics.arrays import Bools, Floats, Ints, read_only
from jointomics.corrections.batches import Batches
from jointomics.corrections.design import Design, centred_within_batches, model_matrix
from jointomics.corrections.empirical_bayes import Adjustment
from jointomics.corrections.scaled import BLOCK_VALUES
from jointomics.parallel.compiled import kernel
from jointomics.parallel.threads import in_blocks, thread_budget, workers

NEGLIGIBLE_SQUARES = 1e-8
"""A direction of the standardised covariates with a smaller sum of squares does not vary."""


class ProtectedEffects:
    """Each gene's least-squares effects of the covariates, estimated within batches from its measured values.

    A gene is ``confounded`` if so many of its values are missing that a covariate cannot be told from the batch.
    """

    def __init__(self, batches: Batches) -> None:
        self._design = Design.learn(batches)
        matrix = model_matrix(self._design, batches)
        self.confounded = np.zeros(len(batches.genes), bool)
        self._effects = np.empty((len(batches.genes), matrix.shape[1]))
        if not matrix.shape[1]:
            return
        if batches.complete:
            with thread_budget(workers(None)):
                self._effects = batches.values @ np.linalg.pinv(centred_within_batches(matrix, batches)).T
            return

        def fit(genes: slice) -> None:
            self._effects[genes], self.confounded[genes] = _fit_with_gaps(batches.values[genes], matrix, batches)

        in_blocks(fit, len(batches.genes), 1 + BLOCK_VALUES // (8 * matrix.size))
        batches.warn_unchanged(self.confounded, "with too few values to tell the covariates from the batch")

    def removed(self, batches: Batches) -> Floats:
        """Genes x samples, without the protected effects."""
        matrix = model_matrix(self._design, batches)
        if not matrix.shape[1]:
            return batches.values
        with thread_budget(workers(None)):
            effects = self._effects @ matrix.T
        return read_only(np.subtract(batches.values, effects, out=effects))


def _fit_with_gaps(values: Floats, matrix: Floats, batches: Batches) -> tuple[Floats, Bools]:
    """Each gene has normal equations of its own, over the samples that have a value."""
    measured = ~np.isnan(values)
    covariates = measured[:, :, None] * matrix  # genes x samples x columns
    overall = _centred(covariates, measured)
    within = np.empty(covariates.shape)
    for samples in batches.columns.values():
        within[:, samples] = _centred(covariates[:, samples], measured[:, samples])
    squares, directions = np.linalg.eigh(within.mT @ within)
    varying = squares > NEGLIGIBLE_SQUARES
    products = (np.nan_to_num(values)[:, None, :] @ within @ directions)[:, 0]
    effects = directions @ np.divide(products, squares, out=np.zeros(squares.shape), where=varying)[:, :, None]
    varying_overall = np.linalg.eigvalsh(overall.mT @ overall) > NEGLIGIBLE_SQUARES
    return effects[:, :, 0], varying.sum(axis=1) < varying_overall.sum(axis=1)


def _centred(covariates: Floats, measured: Bools) -> Floats:
    means = covariates.sum(axis=1) / np.maximum(measured.sum(axis=1, keepdims=True), 1)
    return np.asarray(covariates - measured[:, :, None] * means[:, None, :])


def adjusted(batches: Batches, rest: Floats, adjustments: Sequence[Adjustment]) -> pd.DataFrame:
    """Apply each batch's adjustment to ``rest``, which is the values without the protected effects."""
    gain = np.column_stack([(adjustment.scale - 1.0) * adjustment.adjusted for adjustment in adjustments])
    shift = np.column_stack([adjustment.shift * adjustment.adjusted for adjustment in adjustments])
    out, batch = np.empty(rest.shape), batches.codes

    def fill(genes: slice) -> None:
        _add_correction(batches.values[genes], rest[genes], batch, gain[genes], shift[genes], out[genes])

    in_blocks(fill, len(out), 1 + BLOCK_VALUES // (4 * len(batch)))
    return batches.result(out)


@kernel
def _add_correction(values: Floats, rest: Floats, batch: Ints, gain: Floats, shift: Floats, out: Floats) -> None:
    """Genes x samples; ``gain`` and ``shift`` are genes x batches. Zeros leave a value bit-identical."""
    for gene in range(len(values)):
        for sample in range(len(batch)):
            number = np.uint64(batch[sample])
            change = rest[gene, sample] * gain[gene, number] + shift[gene, number]
            out[gene, sample] = values[gene, sample] + change
