"""Negative binomial regression of many genes, with dispersions estimated as edgeR does for sva."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from jointomics.arrays import Floats, Ints
from jointomics.corrections import _count_model_kernels as kernels
from jointomics.errors import NotEstimable
from jointomics.parallel.threads import in_blocks

BLOCK_VALUES = 1 << 15
FEWEST_READS = 5
"""A gene with fewer in a batch says nothing on dispersion, and takes the batch's common one."""
LOG2_COMMON_RANGE = (-20, 2)
FEW_GENES = 100
CLOSE_STEP = 0.25
MOST_MOVES = 50
GRID_STEP = 1.2
GRID = GRID_STEP * np.arange(-5, 6)
"""The log2 of the multiples of the common dispersion at which each gene's likelihood is computed."""


@dataclass(frozen=True, eq=False)
class Cells:
    """Some samples of a matrix of counts, sorted into cells of the same batch and covariates for the kernels."""

    counts: Floats
    columns: Ints
    library: Floats
    starts: Ints
    batch: Ints
    design: Floats

    @staticmethod
    def of(counts: Floats, library: Floats, batch: Ints, design: Floats, columns: Ints) -> Cells:
        """``library``, ``batch`` and ``design`` describe all samples, of which ``columns`` are used."""
        rows = np.column_stack([batch, design])[columns]
        cells, cell_of_sample, sizes = np.unique(rows, axis=0, return_inverse=True, return_counts=True)
        columns = columns[np.argsort(cell_of_sample.ravel(), kind="stable")]
        starts = np.append(0, sizes.cumsum())
        return Cells(counts, columns, library[columns], starts, cells[:, 0].astype(np.int64), cells[:, 1:].copy())

    def rows(self, genes: Ints) -> Floats:
        return np.rint(self.counts[np.ix_(genes, self.columns)])

    def fit(self, genes: Ints, dispersions: Floats, known_effects: Floats | None = None) -> tuple[Floats, Floats]:
        """Levels as genes x batches, like ``dispersions``, and the effects of the covariates."""
        fixed = known_effects is not None
        effects = np.zeros((len(genes), self.design.shape[1])) if known_effects is None else known_effects.copy()
        cells = (self.library, self.starts, self.batch, self.design)
        return kernels.fit_genes(self.rows(genes), *cells, dispersions, effects, fixed), effects

    def likelihoods(self, genes: Ints, dispersions: Floats) -> Floats:
        return kernels.adjusted_likelihoods(self.rows(genes), self.library, self.starts, self.design, dispersions)


class BatchDispersions:
    """Of one batch. ``reads`` has each gene's total in it, and 0 for a gene that takes no part.

    A batch that is too small to fit the covariates, or in which one does not vary, has one dispersion for all genes.
    """

    def __init__(self, counts: Floats, library: Floats, design: Floats, columns: Ints, reads: Floats) -> None:
        within = design[columns] - design[columns].mean(axis=0)
        self._by_gene = len(columns) > design.shape[1] + 1
        if design.shape[1] and np.linalg.matrix_rank(within, tol=1e-7) < design.shape[1]:
            self._by_gene = False
        if not self._by_gene:
            design = design[:, :0]
        self._cells = Cells.of(counts, library, np.zeros(len(library), np.int64), design, columns)
        self._reads = reads
        self._common = self._common_dispersion(np.flatnonzero(reads >= FEWEST_READS))

    def _common_dispersion(self, genes: Ints) -> float:
        """The peak of the summed likelihood: found roughly on a few genes, and then closely on all."""
        if not len(genes):
            raise NotEstimable(f"no gene has {FEWEST_READS} reads in one of the batches")
        lowest, highest = LOG2_COMMON_RANGE
        few = genes[:: 1 + len(genes) // FEW_GENES]
        peak = lowest + self._peak(few, np.arange(lowest, highest + 1.0))
        for _ in range(MOST_MOVES):
            first = CLOSE_STEP * (round(peak / CLOSE_STEP) - 2)
            place = self._peak(genes, first + CLOSE_STEP * np.arange(5))
            peak = first + CLOSE_STEP * place
            if 0 < place < 4 or not lowest < peak < highest:
                break
        return float(2 ** np.clip(round(peak, 3), lowest, highest))  # further digits depend on the order of the sums

    def _peak(self, genes: Ints, log2_dispersions: Floats) -> float:
        """As a place among the dispersions, counting from 0."""

        def of_block(block: slice) -> Floats:
            return np.asarray(self._cells.likelihoods(genes[block], 2**log2_dispersions).sum(axis=0))

        sums = in_blocks(of_block, len(genes), 1 + BLOCK_VALUES // len(self._cells.columns))
        return float(_highest_place(np.sum(sums, axis=0)[None])[0])

    def of_genes(self, genes: Ints) -> Floats:
        """NaN for a gene without reads."""
        dispersions = np.where(self._reads[genes] > 0, self._common, np.nan)
        informative = self._reads[genes] >= FEWEST_READS
        if self._by_gene:
            likelihoods = self._cells.likelihoods(genes[informative], self._common * 2**GRID)
            dispersions[informative] *= 2 ** (GRID[0] + GRID_STEP * _highest_place(likelihoods))
        return dispersions


@cache
def _curvature_matrix(points: int) -> Floats:
    """From values at 0, 1, ... to the second derivatives of Forsythe, Malcolm and Moler's cubic spline.

    At each end, its third derivative is that of the cubic through the four nearest points. scipy lacks this kind.
    """
    identity = np.eye(points)
    left = 4 * identity + np.eye(points, k=1) + np.eye(points, k=-1)
    left[[0, -1]] = np.diff(identity, axis=0)[[0, -1]]
    third = np.diff(identity, 3, axis=0)
    return np.asarray(np.linalg.solve(left, np.vstack([third[0], 6 * np.diff(identity, 2, axis=0), third[-1]])))


def _highest_place(values: Floats) -> Floats:
    """For each row, where its spline peaks beside its highest point, counting from 0."""
    rows, top = np.arange(len(values)), values.argmax(axis=1)
    values = values - values[rows, top, None]
    curvature = values @ _curvature_matrix(values.shape[1]).T
    place, height = top.astype(np.float64), np.zeros(len(values))
    for start in (np.maximum(top - 1, 0), np.minimum(top, values.shape[1] - 2)):
        # On this side of the highest point the spline is a cubic, which peaks where its slope is 0.
        left, right = curvature[rows, start], curvature[rows, start + 1]
        linear = values[rows, start + 1] - values[rows, start] - (2 * left + right) / 6
        square, cube = left / 2, (right - left) / 6
        with np.errstate(invalid="ignore", divide="ignore"):
            peak = linear / (np.sqrt(square**2 - 3 * cube * linear) - square)
            peak_height = values[rows, start] + peak * (linear + peak * (square + peak * cube))
        higher = (peak > 0) & (peak < 1) & (peak_height > height)
        place[higher], height[higher] = (start + peak)[higher], peak_height[higher]
    return np.asarray(place)
