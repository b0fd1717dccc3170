"""Products of a few chains' values with a kernel's eigenvectors, which take most of a sweep on many patients.

Such a matrix fits in no cache, so reading it is the cost. BLAS copies it before a product with only a few rows.
These loops read it once for all the rows, four eigenvectors at a time, and take half as long.
"""

from typing import Any

import numpy as np

from jointomics.parallel.compiled import reduction_kernel
from jointomics.parallel.threads import in_blocks

BEYOND_CACHE = 1 << 22
"""A matrix with more values is large."""
MOST_ROWS = 8
"""With more, BLAS is faster."""
VECTORS_AT_ONCE = 1024


def project(values: Any, vectors: Any) -> Any:
    """``values @ vectors.T``, in single precision."""
    if _suits_blas(values, vectors):
        return values @ vectors.T
    return np.hstack(in_blocks(lambda some: _project(values, vectors[some]), len(vectors), VECTORS_AT_ONCE))


def combine(coefs: Any, vectors: Any) -> Any:
    """``coefs @ vectors``, in single precision."""
    if _suits_blas(coefs, vectors):
        return coefs @ vectors
    sums = in_blocks(lambda some: _combine(coefs[:, some].copy(), vectors[some]), len(vectors), VECTORS_AT_ONCE)
    return np.sum(sums, axis=0)


def _suits_blas(rows: Any, vectors: Any) -> bool:
    return bool(vectors.size <= BEYOND_CACHE or len(rows) > MOST_ROWS)


@reduction_kernel
def _project(values: Any, vectors: Any) -> Any:
    products, last = np.empty((len(values), len(vectors) + 3), np.float32), len(vectors) - 1
    for j in range(0, len(vectors), 4):
        a, b, c, d = vectors[j], vectors[min(j + 1, last)], vectors[min(j + 2, last)], vectors[min(j + 3, last)]
        for row in range(len(values)):
            x = values[row]
            with_a = with_b = with_c = with_d = np.float32(0.0)
            for i in range(len(x)):
                with_a += a[i] * x[i]
                with_b += b[i] * x[i]
                with_c += c[i] * x[i]
                with_d += d[i] * x[i]
            products[row, j], products[row, j + 1] = with_a, with_b
            products[row, j + 2], products[row, j + 3] = with_c, with_d
    return products[:, : len(vectors)]


@reduction_kernel
def _combine(coefs: Any, vectors: Any) -> Any:
    sums, last = np.zeros((len(coefs), vectors.shape[1]), np.float32), len(vectors) - 1
    padded = np.zeros((len(coefs), len(vectors) + 3), np.float32)
    padded[:, : len(vectors)] = coefs
    for j in range(0, len(vectors), 4):
        a, b, c, d = vectors[j], vectors[min(j + 1, last)], vectors[min(j + 2, last)], vectors[min(j + 3, last)]
        for row in range(len(coefs)):
            total = sums[row]
            of_a, of_b, of_c, of_d = padded[row, j], padded[row, j + 1], padded[row, j + 2], padded[row, j + 3]
            for i in range(len(total)):
                total[i] += of_a * a[i] + of_b * b[i] + of_c * c[i] + of_d * d[i]
    return sums
