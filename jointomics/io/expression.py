"""One expression file on its own, without a study."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from jointomics.errors import InputError, choose, some
from jointomics.io.atomic import PathLike
from jointomics.io.files import naming, user_path
from jointomics.io.formats.detect import read_raw_matrix
from jointomics.io.orientation import samples_in_rows, with_samples_in_columns
from jointomics.io.probes import genes_of_rows
from jointomics.preprocess.measurements import Measurements
from jointomics.preprocess.scale import SCALES
from jointomics.study.matrix import Matrix


def read_expression(
    path: PathLike,
    *,
    genes: Iterable[str] | None = None,
    scale: str | None = None,
    probes: PathLike | None = None,
    sheet: str | int | None = None,
    object: str | None = None,
    gene: str | None = None,
    per_sample: bool = False,
) -> tuple[Matrix, list[str]]:
    """Read a matrix of any format, and preprocess it as a cohort's is. Every sample is kept, of any tissue.

    Parameters
    ----------
    path
        The file, with one sample or many.
    genes
        Genes that it should have. They tell which axis holds the samples; by default it is the columns.
    scale, probes, sheet, object, gene
        As the study keys of these names.
    per_sample
        Let no sample's values depend on another sample. A missing value then becomes the median of its own
        sample, and a sample that lacks over half of ``genes`` is refused.

    Returns
    -------
    tuple
        The matrix, and notes on what was dropped or changed.
    """
    file, wanted = user_path(path), set(() if genes is None else genes)
    scale = None if scale is None else choose("scale", scale, {name: name for name in SCALES})
    raw = read_raw_matrix(file, sheet, object)
    with naming(file):
        raw = with_samples_in_columns(raw, samples_in_rows(raw, genes=wanted))
        names, gene_notes = genes_of_rows(raw, None if probes is None else user_path(probes), gene)
        if per_sample and (rows := [row for row, name in enumerate(names) if name in wanted]):
            lacking = np.isnan(raw.values[rows]).mean(axis=0) > 0.5
            if lacking.any():
                samples = some(np.array(raw.columns)[lacking])
                raise InputError(f"the samples {samples} lack over half of the genes needed. Leave them out.")
        measurements = Measurements(raw.values, raw.rows, names, pd.Series(range(len(raw.columns)), raw.columns))
        notes = raw.notes + gene_notes
        del raw
        return measurements.matrix(scale, per_sample=per_sample), notes + measurements.notes
