"""ComBat with all its options, on labelled batches. ``ComBat`` is its scikit-learn face."""

from typing import Any

import numpy as np
import pandas as pd

from jointomics.arrays import Bools, Floats, Ints, read_only
from jointomics.corrections.batches import Batches
from jointomics.corrections.empirical_bayes import Adjustment, Priors, adjust_onto, adjust_together, varying_in_all
from jointomics.corrections.scaled import BLOCK_VALUES, Moments
from jointomics.errors import InputError, NotEstimable, some
from jointomics.parallel.compiled import kernel
from jointomics.parallel.threads import in_blocks, thread_budget, workers
from jointomics.study.align import by_id, numbers


class CombatModel:
    """Fits on construction. Protected effects are taken out before the correction, and put back after it."""

    def __init__(self, batches: Batches, covariates: Any, reference: Any, priors: Priors) -> None:
        labels = list(batches.columns)
        if reference is not None and reference not in labels:
            raise InputError(f"The reference batch {reference!r} is not one of the batches {some(labels, 20)}.")
        if not priors.mean_only:
            batches.require_two_samples(labels)
        self.genes, self.priors = batches.frame.columns, priors
        measured = {label: batches.moments(label) for label in labels}
        self.adjusted = varying_in_all(list(measured.values()))
        self._protected = None if covariates is None else _Protected(batches, covariates)
        moments = measured
        if self._protected is not None:
            rest = self._protected.removed(batches, covariates)
            moments = {label: batches.moments(label, rest) for label in labels}
        if reference is None and len(labels) > 1:
            found = _or_input_error(adjust_together, list(moments.values()), self.adjusted, priors)
            self.adjustments = dict(zip(labels, found, strict=True))
            self._target = Moments.pool([moments[b].mapped(a.scale, a.shift) for b, a in self.adjustments.items()])
        else:
            fixed = labels[0] if reference is None else reference
            self._target = moments[fixed]
            self.adjustments = {b: self._onto_target(moments[b], self.adjusted) for b in labels if b != fixed}
            untouched = np.zeros(len(self.genes), bool)
            self.adjustments[fixed] = Adjustment(np.ones(len(untouched)), np.zeros(len(untouched)), untouched)
        batches.warn_unchanged(~self.adjusted)

    def _onto_target(self, batch: Moments, genes: Bools) -> Adjustment:
        return _or_input_error(adjust_onto, batch, self._target, genes, self.priors)  # type: ignore[no-any-return]

    def correct(self, batches: Batches, covariates: Any) -> pd.DataFrame:
        """``batches`` has the fitted genes in the fitted order."""
        if (covariates is None) != (self._protected is None):
            raise InputError("Pass covariates to both fit and transform, or to neither.")
        rest = batches.values if self._protected is None else self._protected.removed(batches, covariates)
        batch_of_sample = np.empty(len(batches.frame), np.int64)
        adjustments = []
        for number, (label, columns) in enumerate(batches.columns.items()):
            batch_of_sample[columns] = number
            adjustments.append(self.adjustments.get(label) or self._unseen(batches, label, rest))
        gain = np.column_stack([(a.scale - 1.0) * a.adjusted for a in adjustments])
        shift = np.column_stack([a.shift * a.adjusted for a in adjustments])
        out = np.empty(rest.shape)

        def fill(genes: slice) -> None:
            _add_correction(batches.values[genes], rest[genes], batch_of_sample, gain[genes], shift[genes], out[genes])

        in_blocks(fill, len(out), 1 + BLOCK_VALUES // (4 * len(batch_of_sample)))
        return batches.result(out)

    def _unseen(self, batches: Batches, label: Any, rest: Floats) -> Adjustment:
        if not self.priors.mean_only:
            batches.require_two_samples([label])
        genes = self.adjusted & varying_in_all([batches.moments(label)])
        batches.warn_unchanged(self.adjusted & ~genes)
        return self._onto_target(batches.moments(label, rest), genes)


@kernel
def _add_correction(values: Floats, rest: Floats, batch: Ints, gain: Floats, shift: Floats, out: Floats) -> None:
    """Genes x samples; ``gain`` and ``shift`` are genes x batches. Zeros leave a value bit-identical."""
    for gene in range(len(values)):
        for sample in range(len(batch)):
            own = np.uint64(batch[sample])
            out[gene, sample] = values[gene, sample] + (rest[gene, sample] * gain[gene, own] + shift[gene, own])


def _or_input_error(adjust: Any, *arguments: Any) -> Any:
    try:
        return adjust(*arguments)
    except NotEstimable as error:
        raise InputError(f"{error}. Pass the whole matrix, as samples x genes.") from error


class _Protected:
    """Each gene's least-squares effects of the covariates, estimated within batches."""

    def __init__(self, batches: Batches, covariates: Any) -> None:
        table = self._table(batches, covariates)
        self._names = list(table.columns)
        self._levels = {
            name: sorted(set(column), key=str)
            for name, column in table.items()
            if not pd.api.types.is_numeric_dtype(column)
        }
        design, owners = self._design(table)
        self._kept = np.ptp(design, axis=0) > 0
        design, owners = design[:, self._kept], np.array(owners, dtype=object)[self._kept]
        spread = design.std(axis=0)
        for columns in batches.columns.values():
            design[columns] -= design[columns].mean(axis=0)
        for number, name in enumerate(owners, start=1):
            if np.linalg.matrix_rank((design / spread)[:, :number], tol=1e-7) < number:
                others = "" if number == 1 else " and the other covariates"
                raise InputError(
                    f"The covariate {name!r} cannot be told from the batch{others}, so its effect cannot be "
                    "protected. Leave it out."
                )
        with thread_budget(workers(None)):
            self._effects = batches.values @ (np.linalg.pinv(design / spread).T / spread)

    @staticmethod
    def _table(batches: Batches, covariates: Any) -> pd.DataFrame:
        table = pd.DataFrame(by_id(covariates, batches.ids, len(batches.frame), "covariates")).infer_objects()
        if incomplete := [name for name, column in table.items() if column.isna().any()]:
            raise InputError(f"The covariate {some(incomplete)} has missing values. Fill them, or leave it out.")
        return table

    def _design(self, table: pd.DataFrame) -> tuple[Floats, list[Any]]:
        columns, owners = [], []
        for name in self._names:
            if name not in table.columns:
                raise InputError(f"The covariates lack {name!r}, which the fit protected.")
            levels = self._levels.get(name)
            if levels is not None and (unseen := set(table[name]) - set(levels)):
                raise InputError(f"The covariate {name!r} has values that the fit never saw: {some(unseen)}.")
            own = [table[name]] if levels is None else [table[name] == level for level in levels[1:]]
            columns += [numbers(column, f"The covariate {name!r}") for column in own]
            owners += [name] * len(own)
        return np.array(columns).reshape(len(columns), len(table)).T, owners

    def removed(self, batches: Batches, covariates: Any) -> Floats:
        design = self._design(self._table(batches, covariates))[0][:, self._kept]
        with thread_budget(workers(None)):
            effects = self._effects @ design.T
        return read_only(np.subtract(batches.values, effects, out=effects))
