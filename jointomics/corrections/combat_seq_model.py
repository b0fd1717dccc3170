"""ComBat-seq (Zhang, Parmigiani and Johnson 2020) on labelled batches of counts.

Each batch has its own negative binomial distribution for each gene. A count is replaced by the count at the same
quantile of the target distribution, with the sample's own depth and covariates.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from jointomics.arrays import Bools, Floats, Ints
from jointomics.corrections._count_matching_kernels import match_counts
from jointomics.corrections.batches import Batches
from jointomics.corrections.count_regression import BLOCK_VALUES, BatchDispersions, Cells
from jointomics.corrections.design import Design, model_matrix
from jointomics.errors import NotEstimable, some
from jointomics.parallel.progress import with_progress
from jointomics.parallel.threads import in_threads
from jointomics.records import storable

FEWEST_GENES_IN_A_BLOCK = 64


@storable("negative binomials")
@dataclass(frozen=True, eq=False)
class Distributions:
    """Each gene's log share of the reads, and its dispersion. Both are NaN for a gene that is not corrected."""

    level: Floats
    dispersion: Floats


@storable("count model")
@dataclass(frozen=True, eq=False)
class CountModel:
    """``effects`` is genes x columns of the ``design``."""

    target: Distributions
    known: Mapping[Any, Distributions]
    effects: Floats
    design: Design | None

    def __post_init__(self) -> None:
        for batch in (self.target, *self.known.values()):
            if not batch.level.shape == batch.dispersion.shape == self.effects.shape[:1]:
                raise ValueError("its distributions do not fit its genes")
            if (batch.dispersion <= 0).any() or (np.abs(batch.level) > 100).any():
                raise ValueError("its distributions are impossible")

    @property
    def genes(self) -> Bools:
        """Those that are corrected: they have reads in every fitted batch that measured them."""
        return ~np.isnan(self.target.level)

    @staticmethod
    def fit(batches: Batches, reference: int | None, progress: bool = False) -> CountModel:
        """``reference`` is the position of the batch onto which the others are mapped."""
        labels, design = list(batches.columns), Design.learn(batches)
        matrix = model_matrix(design, batches)
        reads = np.array([_reads(batches, label) for label in labels])
        genes = ~(reads == 0).any(axis=0) & (reads > 0).any(axis=0)
        reads = np.nan_to_num(reads) * genes
        library = np.empty(len(batches.samples))
        for label, batch_reads in zip(labels, reads, strict=True):
            library[batches.columns[label]] = _library(batches, label, batch_reads > 0)

        def dispersions_of(number: int) -> BatchDispersions:
            return BatchDispersions(batches.values, library, matrix, batches.columns[labels[number]], reads[number])

        estimates = _shown(map(dispersions_of, range(len(labels))), len(labels), "Estimating dispersions", progress)
        cells = Cells.of(batches.values, library, batches.codes, matrix, np.arange(len(library)))
        levels, dispersions = np.full((2, len(genes), len(labels)), np.nan)
        effects = np.zeros((len(genes), matrix.shape[1]))

        def fit_block(block: Ints) -> None:
            dispersions[block] = np.column_stack([batch.of_genes(block) for batch in estimates])
            levels[block], effects[block] = cells.fit(block, dispersions[block])

        _over_genes(fit_block, genes, len(library), "Fitting genes", progress)
        known = {label: Distributions(levels[:, n].copy(), dispersions[:, n].copy()) for n, label in enumerate(labels)}
        return CountModel(_target(levels, dispersions, batches.sizes, reference), known, effects, design)

    def including(self, batches: Batches) -> CountModel:
        """The same fit, which knows the new batches too. The effects of the covariates stay as they were fitted."""
        new = {label: self._estimate(batches, label) for label in batches.columns if label not in self.known}
        return replace(self, known={**self.known, **new})

    def _estimate(self, batches: Batches, label: Any) -> Distributions:
        columns, matrix = batches.columns[label], model_matrix(self.design, batches)
        reads = np.nan_to_num(_reads(batches, label)) * self.genes
        library = np.ones(len(batches.samples))
        library[columns] = _library(batches, label, reads > 0)
        estimates = BatchDispersions(batches.values, library, matrix, columns, reads)
        cells = Cells.of(batches.values, library, np.zeros(len(library), np.int64), matrix, columns)
        level, dispersion = np.full((2, len(reads)), np.nan)

        def fit_block(block: Ints) -> None:
            dispersion[block] = estimates.of_genes(block)
            level[block] = cells.fit(block, dispersion[block, None], self.effects[block])[0][:, 0]

        _over_genes(fit_block, reads > 0, len(columns), "Fitting genes", False)
        return Distributions(level, dispersion)

    def library(self, batches: Batches, label: Any) -> Floats:
        """The depth of a known batch's samples, on the genes of its fit even if they now lack some."""
        shares = np.nan_to_num(np.exp(self.known[label].level))
        measured = (shares > 0) & ~np.isnan(batches.values[:, batches.columns[label][0]])
        return np.asarray(_library(batches, label, measured) * (shares.sum() / shares[measured].sum()))

    def correct(self, batches: Batches, progress: bool = False) -> Any:
        """Genes x samples of known batches, as integers; or as floats with NaN if a batch lacks some genes."""
        matrix = model_matrix(self.design, batches)
        libraries = {label: self.library(batches, label) for label in batches.columns}
        corrected = np.empty(batches.values.shape, np.int64 if batches.complete else np.float64)

        def correct_block(block: Ints) -> None:
            for label, columns in batches.columns.items():
                batch, cells = self.known[label], np.ix_(block, columns)
                counts = np.rint(batches.values[cells])
                means = np.exp(batch.level[block, None] + self.effects[block] @ matrix[columns].T) * libraries[label]
                ratios = np.exp(self.target.level[block] - batch.level[block])
                match_counts(counts, means, batch.dispersion[block], ratios, self.target.dispersion[block])
                corrected[cells] = counts

        _over_genes(correct_block, np.ones(len(corrected), bool), len(matrix), "Matching counts", progress)
        return corrected


def _reads(batches: Batches, label: Any) -> Floats:
    """Each gene's total in the batch, or NaN if the batch lacks it."""
    columns, step = batches.columns[label], 1 + BLOCK_VALUES // len(batches.columns[label])
    blocks = (batches.values[first : first + step, columns] for first in range(0, len(batches.genes), step))
    return np.concatenate([np.rint(block).sum(axis=1) for block in blocks])


def _library(batches: Batches, label: Any, genes: Bools) -> Floats:
    """Each sample's reads in the marked genes."""
    if not genes.any():
        raise NotEstimable(f"batch {label!r} has no reads in any gene that has reads in the other batches")
    columns = batches.columns[label]
    library = np.zeros(len(columns))
    for block in _blocks(genes, len(columns)):
        library += np.rint(batches.values[np.ix_(block, columns)]).sum(axis=0)
    if not library.all():
        empty = batches.samples.get_level_values(-1)[columns[library == 0]]
        raise NotEstimable(f"the samples {some(empty)} have no reads in the genes that every batch expresses")
    return library


def _target(levels: Floats, dispersions: Floats, sizes: Sequence[int], reference: int | None) -> Distributions:
    """The mean level, weighted by size, and the mean dispersion, among the batches that have the gene."""
    has = ~np.isnan(levels)
    if reference is not None:
        # A gene that the reference has is taken from it alone.
        in_reference = has[:, reference].copy()
        has[in_reference] = False
        has[in_reference, reference] = True
    weights = has * np.array(sizes)
    with np.errstate(invalid="ignore"):
        level = (np.nan_to_num(levels) * (weights / weights.sum(axis=1, keepdims=True))).sum(axis=1)
        dispersion = (np.nan_to_num(dispersions) * has).sum(axis=1) / has.sum(axis=1)
    return Distributions(level, dispersion)


def _blocks(genes: Bools, samples: int) -> list[Ints]:
    positions, step = np.flatnonzero(genes), max(BLOCK_VALUES // samples, FEWEST_GENES_IN_A_BLOCK)
    return [positions[first : first + step] for first in range(0, len(positions), step)]


def _over_genes(work: Callable[[Ints], None], genes: Bools, samples: int, description: str, progress: bool) -> None:
    blocks = _blocks(genes, samples)
    _shown(in_threads(work, blocks), len(blocks), description, progress)


def _shown(answers: Iterator[Any], total: int, description: str, progress: bool) -> list[Any]:
    return list(with_progress(answers, total, description) if progress else answers)
