"""Single passes over a genes x samples matrix that is never copied.

``genes`` and ``columns`` pick rows and ascending columns of ``values``. A picked value is first
transformed by its sample: ``(value - centre[sample]) * factor[sample]``. Callers allocate every array, since
each NumPy function used in a kernel adds to the wait of a first run.
"""

import numpy as np

from jointomics.arrays import Floats, Ints
from jointomics.parallel.compiled import inline_kernel, kernel, reduction_kernel


@inline_kernel
def _picked(row: Floats, columns: Ints, buffer: Floats) -> None:
    if len(columns) == len(row):
        for sample in range(len(columns)):
            buffer[sample] = row[sample]
    else:
        for sample in range(len(columns)):
            buffer[sample] = row[np.uint64(columns[sample])]


@reduction_kernel
def gene_moments(
    values: Floats, genes: Ints, columns: Ints, centre: Floats, factor: Floats, buffer: Floats, moments: Floats
) -> None:
    """Fill ``moments`` with (mean, sum of squared deviations) x genes. The second is exactly 0 for a constant gene."""
    n = len(columns)
    for gene in range(len(genes)):
        _picked(values[genes[gene]], columns, buffer)
        total = squares = 0.0
        for sample in range(n):
            buffer[sample] = (buffer[sample] - centre[sample]) * factor[sample]
            total += buffer[sample]
        mean = total / n
        for sample in range(n):
            squares += (buffer[sample] - mean) * (buffer[sample] - mean)
        moments[0, gene] = mean
        moments[1, gene] = 0.0 if squares <= n * 1e-26 * mean * mean else squares


@kernel
def sample_moments(values: Floats, genes: Ints, columns: Ints, buffer: Floats, mean: Floats, squares: Floats) -> None:
    """Turn the zeros in ``mean`` and ``squares`` into each sample's moments, by Welford's updates."""
    for gene in range(len(genes)):
        _picked(values[genes[gene]], columns, buffer)
        share = 1.0 / (gene + 1)
        for sample in range(len(columns)):
            deviation = buffer[sample] - mean[sample]
            mean[sample] += deviation * share
            squares[sample] += deviation * (buffer[sample] - mean[sample])


@kernel
def fill_scaled(
    values: Floats,
    genes: Ints,
    columns: Ints,
    centre: Floats,
    factor: Floats,
    scale: Floats,
    shift: Floats,
    out: Floats,
    first: int,
) -> None:
    """Write each gene times its ``scale`` plus its ``shift`` to the columns of ``out`` from ``first``."""
    for gene in range(len(genes)):
        row = out[gene, first : first + len(columns)]
        _picked(values[genes[gene]], columns, row)
        gene_scale, gene_shift = scale[gene], shift[gene]
        for sample in range(len(columns)):
            row[sample] = (row[sample] - centre[sample]) * factor[sample] * gene_scale + gene_shift


@kernel
def weighted_sums(values: Floats, genes: Ints, columns: Ints, weights: Floats, sums: Floats) -> None:
    """Add untransformed values to ``sums``, signatures x samples. ``genes`` and ``weights`` are signatures x size."""
    for signature in range(len(genes)):
        total = sums[signature]
        for place in range(genes.shape[1]):
            row, weight = values[genes[signature, place]], weights[signature, place]
            if len(columns) == len(row):
                for sample in range(len(columns)):
                    total[sample] += weight * row[sample]
            else:
                for sample in range(len(columns)):
                    total[sample] += weight * row[np.uint64(columns[sample])]
