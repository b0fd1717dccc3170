"""Principal components, from whichever is smaller: genes x genes or patients x patients."""

import numpy as np

from jointomics.arrays import Floats

SMALLEST_SHARE = 1e-12
"""Of the largest component's sum of squares. Anything below it is rounding."""


def eigenvectors(products: Floats) -> tuple[Floats, Floats]:
    """Of a matrix of cross-products: the positive eigenvalues from the largest down, and a vector in each row."""
    sizes, vectors = np.linalg.eigh(products)
    kept = np.flatnonzero(sizes > SMALLEST_SHARE * sizes[-1])[::-1]
    return sizes[kept], vectors.T[kept]


def principal_axes(values: Floats) -> Floats:
    """From genes x patients, already centred: components x genes, each of length 1, the largest first."""
    genes, patients = values.shape
    if genes <= patients:
        return eigenvectors(values @ values.T)[1]
    sizes, by_patient = eigenvectors(values.T @ values)
    return np.asarray((by_patient / np.sqrt(sizes)[:, None]) @ values.T)


def first_axis(values: Floats) -> Floats:
    """The first row of ``principal_axes``, at a fraction of the cost. All 0 if no gene varies."""
    from scipy.linalg import eigh

    genes, patients = values.shape
    products = values @ values.T if genes <= patients else values.T @ values
    last = len(products) - 1
    size, vector = eigh(products, subset_by_index=(last, last), driver="evx", check_finite=False)
    if not len(size) or size[0] <= 0:
        return np.zeros(genes)
    if genes <= patients:
        return np.asarray(vector[:, 0])
    return np.asarray(values @ vector[:, 0] / np.sqrt(size[0]))
