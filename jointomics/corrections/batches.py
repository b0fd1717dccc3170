"""One whole matrix with batch labels, as ``merge`` and the public corrections take and return it."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from jointomics.arrays import Bools, Floats, Ints, read_only
from jointomics.corrections.scaled import AS_MEASURED, BLOCK_VALUES, Moments, Samples, Scaled, measured_moments
from jointomics.errors import DataWarning, InputError, count, some
from jointomics.parallel.threads import in_blocks
from jointomics.study.align import as_frame, by_id, group_codes, is_anndata, numbers, shared_ids
from jointomics.study.matrix import Matrix
from jointomics.study.view import Part, View

CACHED_VALUES = 1 << 16
CONSTANT = "constant within a batch"


@dataclass(frozen=True, eq=False)
class Batches:
    """``values`` is genes x samples, with NaN where a value is missing or a batch lacks the gene.

    ``columns`` has the positions of each batch's samples, by label. ``covariates`` are to be protected, and have a
    row for each sample.
    """

    values: Floats
    genes: pd.Index
    samples: pd.Index
    columns: dict[Any, Ints]
    covariates: pd.DataFrame | None = None

    @staticmethod
    def read(expression: Any, batch: Any, covariates: Any = None) -> Batches:
        """From samples x genes as a user gives them. Without ``batch``, all samples are one batch."""
        frame, ids = as_frame(expression), shared_ids(expression)
        if is_anndata(expression):
            ids = frame.index
            batch, covariates = _from_obs(expression.obs, batch), _from_obs(expression.obs, covariates)
        values = read_only(np.ascontiguousarray(numbers(frame, "expression").T))
        if batch is None:
            batch = np.zeros(len(frame), int)
        codes, labels = group_codes(batch, ids, len(frame), "batch")
        columns = {label: np.flatnonzero(codes == number) for number, label in enumerate(labels)}
        if covariates is not None:
            covariates = pd.DataFrame(by_id(covariates, ids, len(frame), "covariates")).infer_objects()
        batches = Batches(values, frame.columns, frame.index, columns, covariates)
        if not batches.complete and np.isinf(values).any():
            raise InputError(
                f"expression has infinite values in {some(frame.columns[np.isinf(values).any(axis=1)])}, as the log "
                "of 0 gives. Add 1 before the log, or empty those cells."
            )
        return batches

    @staticmethod
    def of_view(view: View, *, counts: bool = False) -> Batches:
        """A copy of the cohorts side by side: their log values, or their ``counts``."""
        values = np.empty((len(view.genes), len(view)))
        columns, first = {}, 0
        for part in view.parts:
            matrix = part.counts if counts else part.matrix
            assert matrix is not None
            _copy(matrix.values, part, values[:, first : first + len(part)])
            columns[part.name] = np.arange(first, first + len(part))
            first += len(part)
        samples = pd.MultiIndex.from_arrays([view.cohorts, view.samples], names=["cohort", "sample"])
        return Batches(values, view.genes.rename("gene"), samples, columns)

    @cached_property
    def complete(self) -> bool:
        """Whether every value is a finite number."""
        with np.errstate(invalid="ignore"):
            return bool(np.isfinite(self.values.sum()))

    @property
    def sizes(self) -> list[int]:
        return [len(columns) for columns in self.columns.values()]

    @cached_property
    def codes(self) -> Ints:
        """The number of each sample's batch."""
        codes = np.empty(len(self.samples), np.int64)
        for number, columns in enumerate(self.columns.values()):
            codes[columns] = number
        return codes

    def position(self, reference: Any) -> int | None:
        """The number of the reference batch, if there is one."""
        labels = list(self.columns)
        if reference is None:
            return None
        if reference not in labels:
            raise InputError(f"The reference batch {reference!r} is not one of the batches {some(labels, 20)}.")
        return labels.index(reference)

    def require_two_samples(self, labels: Sequence[Any]) -> None:
        alone = [label for label in labels if len(self.columns[label]) < 2]
        if alone:
            raise InputError(
                f"Batch {some(alone)} has one sample, so its variance cannot be estimated. Leave it out, "
                "or join it to a similar batch."
            )

    def moments(self, label: Any, values: Floats | None = None) -> Moments:
        """Of one batch's measured values, or of other ``values`` with the same gaps."""
        matrix = self.values if values is None else values
        columns = self.columns[label]
        if self.complete:
            return Samples.plain(matrix, np.arange(len(matrix)), columns).moments()
        return Moments.of_measured(lambda genes: matrix[genes][:, columns], len(matrix), len(columns))

    def view(self) -> View:
        """A part for each batch, which lacks the genes of which it has no value. No other value may be missing."""
        values = self.values if self.complete else read_only(np.nan_to_num(self.values))
        matrix = Matrix(read_only(values), self.genes, _sample_ids(self.samples))
        parts = []
        for label, columns in self.columns.items():
            part = Part(str(label), matrix, columns, np.arange(len(self.genes)))
            parts.append(part.limited_to(~np.isnan(self.values[:, columns[0]])))
        return View(tuple(parts), self.genes)

    def gathered(self, view: View, scaled: Scaled, features: pd.Index) -> pd.DataFrame:
        """The corrected ``view`` in the samples' order."""
        scaled, unchanged = with_levelled_genes_as_measured(scaled)
        self.warn_unchanged(unchanged)
        place = np.concatenate([part.rows for part in view.parts]).argsort()
        corrected = np.empty((scaled.genes, scaled.patients))

        def fill(block: slice) -> None:
            scaled.block(block).take(place, axis=1, out=corrected[block], mode="clip")

        in_blocks(fill, scaled.genes, 1 + CACHED_VALUES // len(place))
        for part, has in zip(view.parts, scaled.has, strict=True):
            corrected[np.ix_(~has, part.rows)] = np.nan
        return pd.DataFrame(corrected.T, self.samples, features, copy=False)

    def result(self, corrected: Any) -> pd.DataFrame:
        """Samples x genes with their names, from genes x samples."""
        return pd.DataFrame(corrected.T, index=self.samples, columns=self.genes, copy=False)

    def warn_unchanged(self, genes: Bools, reason: str = CONSTANT) -> None:
        if genes.any():
            warnings.warn(unchanged_note(self.genes[genes], reason), DataWarning, stacklevel=4)


def unchanged_note(genes: pd.Index, reason: str = CONSTANT) -> str:
    return f"{count(len(genes), 'gene')} {reason} left unchanged: {some(genes)}."


def with_levelled_genes_as_measured(scaled: Scaled) -> tuple[Scaled, Bools]:
    """For a model, a gene that cannot be corrected is levelled. A merged matrix keeps its values instead.

    Also returns which genes those are.
    """
    scalings, unchanged = [], np.zeros(scaled.genes, bool)
    for part, scaling, has in zip(scaled.parts, scaled.scalings, scaled.has, strict=True):
        levelled = has & (scaling.scale == 0)
        if scaling.per_sample == AS_MEASURED:
            scale, shift = np.where(levelled, 1.0, scaling.scale), np.where(levelled, 0.0, scaling.shift)
        else:  # no scale undoes a step on each sample, but a constant gene needs only its one value
            if levelled.any():
                levelled &= measured_moments(part).squares == 0
            value = part.matrix.values[part.gene_rows, part.rows[0]]
            scale, shift = scaling.scale, np.where(levelled, value, scaling.shift)
        scalings.append(replace(scaling, scale=scale, shift=shift))
        unchanged |= levelled
    if unchanged.any():
        scaled = Scaled(scaled.parts, scalings)
    return scaled, unchanged


def _from_obs(obs: pd.DataFrame, given: Any) -> Any:
    """Beside an AnnData, a name or a list of names stands for those columns of ``obs``."""
    names = [given] if isinstance(given, str) else given
    if not isinstance(names, list) or len(names) == len(obs):
        return given
    unknown = [name for name in names if name not in obs.columns]
    if unknown:
        raise InputError(f"The AnnData has no column {some(unknown)} in obs, only {some(obs.columns, 20)}.")
    return obs[given]


def _copy(values: Floats, part: Part, out: Floats) -> None:
    def copy(genes: slice) -> None:
        rows = values[part.gene_rows[genes]]
        out[genes] = rows if len(part) == values.shape[1] else rows[:, part.rows]

    in_blocks(copy, len(out), 1 + BLOCK_VALUES // (8 * values.shape[1]))
    out[~part.has] = np.nan


def _sample_ids(samples: pd.Index) -> pd.Index:
    return samples.get_level_values(-1).rename(None)
