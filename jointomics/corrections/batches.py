"""A user's matrix with batch labels, as the public corrections take and return it."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from jointomics.arrays import Bools, Floats, Ints, read_only
from jointomics.corrections.scaled import Moments, Samples
from jointomics.errors import DataWarning, InputError, count, some
from jointomics.study.align import as_frame, group_codes, numbers, require_finite, shared_ids


@dataclass(frozen=True, eq=False)
class Batches:
    """``values`` is genes x samples in the user's order, and ``columns`` has each batch's samples by label."""

    frame: pd.DataFrame
    ids: pd.Index | None
    values: Floats
    columns: dict[Any, Ints]

    @staticmethod
    def read(expression: Any, batch: Any) -> "Batches":
        frame, ids = as_frame(expression), shared_ids(expression)
        values = read_only(np.ascontiguousarray(numbers(frame, "expression").T))
        require_finite(values, frame.columns, "expression")
        codes, labels = group_codes(np.zeros(len(frame), int) if batch is None else batch, ids, len(frame), "batch")
        return Batches(frame, ids, values, {label: np.flatnonzero(codes == n) for n, label in enumerate(labels)})

    def require_two_samples(self, labels: list[Any]) -> None:
        if alone := [label for label in labels if len(self.columns[label]) < 2]:
            raise InputError(
                f"Batch {some(alone)} has one sample, so its variance cannot be estimated. Leave it out, "
                "or join it to a similar batch."
            )

    def moments(self, label: Any, values: Floats | None = None) -> Moments:
        values = self.values if values is None else values
        return Samples.plain(values, np.arange(len(values)), self.columns[label]).moments()

    def result(self, corrected: Floats) -> pd.DataFrame:
        return pd.DataFrame(corrected.T, index=self.frame.index, columns=self.frame.columns, copy=False)

    def warn_unchanged(self, genes: Bools) -> None:
        if genes.any():
            names = self.frame.columns[genes]
            message = f"{count(len(names), 'gene')} constant within a batch left unchanged: {some(names)}."
            warnings.warn(message, DataWarning, stacklevel=4)
