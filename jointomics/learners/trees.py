"""What forests and gradient boosting share: the cuts that trees may use, and trees as a storable score."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from jointomics.arrays import Floats, Ints
from jointomics.learners import _tree_kernels
from jointomics.records import storable

ROUNDING = 1e-12
"""Values that differ by less than this share of a gene's largest are equal, and no cut falls between them."""


class Bins:
    """Each gene cut near its quantiles into at most ``bins`` parts, of which there can be 256.

    ``codes`` is patients x genes, and counts the gene's ``cuts`` that lie below the patient's value. A cut is a
    round number in the gap between two neighbouring values, so a saved tree holds no patient's value.
    """

    def __init__(self, x: Floats, bins: int) -> None:
        self.codes: Any = np.empty(x.shape, np.uint8)
        self.cuts = np.full((x.shape[1], bins), np.inf)
        by_gene = np.ascontiguousarray(x.T, np.float64)
        _tree_kernels.cut_genes(by_gene, by_gene.argsort(axis=1), ROUNDING, self.cuts, self.codes)

    def trees(self, nodes: Ints, value: Floats, roots: Ints) -> TreeScore:
        """From nodes x (gene, last bin to go left, left child), as the kernels grow them."""
        gene, last_bin, left = (np.ascontiguousarray(column) for column in nodes.T)
        threshold = np.where(gene == _tree_kernels.LEAF, 0.0, self.cuts[gene, last_bin])
        return TreeScore(len(self.cuts), roots, gene, threshold, left, value)


@storable("tree score")
@dataclass(frozen=True, eq=False)
class TreeScore:
    """The sum over trees of the ``value`` of a patient's leaf. All trees' nodes stand in the same arrays.

    A patient goes to the node ``left`` if their ``gene`` is at most the ``threshold``, and else to the node after
    it. A leaf has the gene -1.
    """

    genes: int
    roots: Ints
    gene: Ints
    threshold: Floats
    left: Ints
    value: Floats

    def __post_init__(self) -> None:
        whole, real = (self.roots, self.gene, self.left), (self.threshold, self.value)
        for arrays, kind in ((whole, np.int64), (real, np.float64)):
            if not all(isinstance(array, np.ndarray) and array.ndim == 1 and array.dtype == kind for array in arrays):
                raise ValueError("its trees are not lists of numbers")
        nodes = len(self.gene)
        if not len(self.threshold) == len(self.left) == len(self.value) == nodes:
            raise ValueError("its trees' lists differ in length")
        if not all(np.isfinite(array).all() for array in real):
            raise ValueError("its trees lack some numbers")
        if not ((self.gene >= _tree_kernels.LEAF) & (self.gene < self.genes)).all():
            raise ValueError("a tree splits on a gene that the model lacks")
        # Children stand after their parent, so every walk ends.
        splits = np.flatnonzero(self.gene != _tree_kernels.LEAF)
        children_follow = (self.left[splits] > splits) & (self.left[splits] < nodes - 1)
        if not children_follow.all() or not ((self.roots >= 0) & (self.roots < nodes)).all():
            raise ValueError("a tree's branch leads nowhere")

    @property
    def weights(self) -> None:
        return None

    def _checked(self, x: Floats) -> Floats:
        if x.shape[1] != self.genes:
            raise ValueError(f"The trees were grown on {self.genes} genes, not {x.shape[1]}.")
        return np.require(x, np.float64, ["C", "W"])

    def leaves(self, x: Floats, tree: int, patients: Ints | None = None) -> Ints:
        """The node at which each of these patients ends in one tree; by default, everyone."""
        rows = np.arange(len(x)) if patients is None else patients
        return _tree_kernels.leaves(self._checked(x), rows, self.roots[tree], self.gene, self.threshold, self.left)

    def risk(self, x: Floats) -> Floats:
        return _tree_kernels.sum_leaves(self._checked(x), self.roots, self.gene, self.threshold, self.left, self.value)
