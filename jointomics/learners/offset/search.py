"""The gene that best fits each resample's residuals, found without scoring every gene at every step.

A gene's score is its product with the residuals over its norm, so by Cauchy and Schwarz it has moved no
further than the residuals have. Only genes that were within that distance of the best are scored again.
"""

from typing import Any

import numpy as np

from jointomics.arrays import Floats, Ints
from jointomics.learners.offset.genes import THREAD_VALUES, Genes
from jointomics.parallel.compiled import reduction_kernel
from jointomics.parallel.threads import in_blocks

SINGLE_SCORES_PER_GENE = 4
"""Once the single scores add up to this, they have cost as much as scoring all genes in one matrix product."""
FEW_VALUES = 1 << 16
"""Up to this many genes x patients, scoring all genes takes less time than finding out which to score."""


class FullSearch:
    """Scores every gene at every step. ``best`` answers as that of ``Search`` does."""

    def __init__(self, genes: Genes, counts: Floats) -> None:
        self._values, self._fits = genes.rows(slice(None)), np.arange(len(counts))
        self.norms = genes.norms(counts, centred=False)

    def best(self, residuals: Floats) -> tuple[Ints, Floats, Floats]:
        scores = residuals @ self._values.T / self.norms
        best = np.abs(scores).argmax(axis=1)
        return best, scores[self._fits, best], self._values[best]


class Search:
    """One fit for each row of ``counts``. The answers are those of a full search in double precision."""

    def __init__(self, genes: Genes, counts: Floats, residuals: Floats) -> None:
        self._genes, self._weights = genes, 1 / np.maximum(counts, 1)
        self.norms = genes.norms(counts, centred=False)
        self._inverse = (1 / self.norms).astype(np.float32)
        self._score_all(residuals)

    def _score_all(self, residuals: Floats) -> None:
        self._bounds, self._scored_at = self._genes.score_bounds(residuals, self._inverse), residuals
        self._best, self._scored = self._bounds.argmax(axis=1), 0

    def best(self, residuals: Floats) -> tuple[Ints, Floats, Floats]:
        """For each fit: the first gene with the largest absolute score, the score, and the gene's values."""
        if self._scored > SINGLE_SCORES_PER_GENE * self._genes.count:
            self._score_all(residuals)
        fits, genes = np.array(self._contenders(residuals)).T
        values = self._genes.rows(genes)
        scores = (values * residuals[fits]).sum(axis=1) / self.norms[fits, genes]
        # Sorted by fit, falling score and gene, each fit's winner is the first of its run.
        won = np.lexsort((genes, -np.abs(scores), fits))[np.searchsorted(fits, np.arange(len(residuals)))]
        self._best = genes[won]
        return self._best, scores[won], values[won]

    def _contenders(self, residuals: Floats) -> list[tuple[int, int]]:
        """By fit, its genes that single precision cannot tell from the best."""
        moved = np.sqrt(((residuals - self._scored_at) ** 2 * self._weights).sum(axis=1))
        single, slack = self._genes.in_single_precision(residuals)
        by_fit = (self._bounds, self._inverse, single, slack[:, 0], moved, self._best)

        def scan(fits: slice) -> tuple[list[tuple[int, int]], int]:
            return _scan(self._genes.single, *by_fit, fits.start, fits.stop)

        at_once = max(len(residuals) // 4, 16 * THREAD_VALUES // self._genes.single.size, 1)
        found = in_blocks(scan, len(residuals), at_once)
        self._scored += sum(scored for _, scored in found)
        return [pair for pairs, _ in found for pair in pairs]


@reduction_kernel
def _score_range(gene: Any, residuals: Any, slack: float, inverse_norm: float) -> tuple[float, float]:
    """The least and the most that the gene's absolute score can be, given the rounding of single precision."""
    total = np.float32(0.0)
    for patient in range(len(gene)):
        total += gene[patient] * residuals[patient]
    return max(abs(float(total)) - slack, 0.0) * inverse_norm, (abs(float(total)) + slack) * inverse_norm


@reduction_kernel
def _scan(
    values: Any, bounds: Any, inverse: Any, residuals: Any, slack: Any, moved: Floats, guesses: Ints, first: int,
    stop: int,
) -> tuple[list[tuple[int, int]], int]:  # fmt: skip
    """Pairs of fit and contender, at least one a fit, and how many genes were scored to find them."""
    pairs, scored = [], 0
    genes, highs = np.empty(len(values), np.int64), np.empty(len(values))
    for fit in range(first, stop):
        # The last winner sets the floor that other genes must be able to reach.
        genes[0], found, gene_bounds = guesses[fit], 1, bounds[fit]
        floor, highs[0] = _score_range(values[genes[0]], residuals[fit], slack[fit], inverse[fit, genes[0]])
        needed = floor - moved[fit]
        for gene in range(len(values)):
            if gene_bounds[gene] > needed and gene != guesses[fit]:
                low, high = _score_range(values[gene], residuals[fit], slack[fit], inverse[fit, gene])
                scored += 1
                if high > floor:
                    genes[found], highs[found], floor = gene, high, max(floor, low)
                    found, needed = found + 1, floor - moved[fit]
        for place in range(found):
            if not highs[place] < floor:
                pairs.append((fit, genes[place]))
    return pairs, scored
