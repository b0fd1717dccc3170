"""What a cohort's platform does to its expression. It never touches the outcomes."""

from collections.abc import Sequence

import numpy as np

from jointomics.arrays import Floats, read_only
from jointomics.errors import InputError, choose, count
from jointomics.parallel.seeds import Seed
from jointomics.preprocess.scale import COUNTS, LOG, log_counts_per_million
from jointomics.simulation.checks import number_in, one_or_more
from jointomics.study.matrix import Matrix

PLATFORMS = {LOG: LOG, COUNTS: COUNTS}
LOG2_MEAN_COUNT, LOG2_MEAN_COUNT_SD = 7.0, 2.0
LOG2_DEPTH_SD = 0.4
HIGHEST_LOG2_COUNT = 30


class Platforms:
    """Each cohort scales and shifts each gene. An array bends it first, and RNA-seq then reads it as counts."""

    def __init__(
        self,
        *,
        platform: str | Sequence[str],
        batch_shift: float,
        batch_scale: float,
        distortion: float,
        dispersion: float,
        missing_genes: float,
        seed: Seed,
    ) -> None:
        self._platforms = [choose("platform", name, PLATFORMS) for name in one_or_more("platform", platform)]
        self._shift = number_in("batch_shift", batch_shift, 0, 1e6)
        self._scale = number_in("batch_scale", batch_scale, 0, 10)
        self._distortion = number_in("distortion", distortion, 0, 3)
        self._dispersion = number_in("dispersion", dispersion, 0, 10)
        self._missing = number_in("missing_genes", missing_genes, 0, 1)
        self._study_seed = seed

    def measure(self, cohort: int, matrix: Matrix, seed: Seed) -> tuple[Matrix, Matrix | None]:
        """The cohort's values on a log scale, and its counts if it has any."""
        values, genes, counts = matrix.values, matrix.genes, None
        sequenced = self._platforms[cohort % len(self._platforms)] == COUNTS
        if self._distortion and not sequenced:
            bend = self._distortion * seed.child("distortion").generator().standard_normal((len(genes), 1))
            values = np.expm1(bend * values) / bend
        if self._shift or self._scale:
            shift, log_scale = seed.child("batch").generator().standard_normal((2, len(genes), 1))
            values = values * np.exp(self._scale * log_scale)
            values += self._shift * shift
        if sequenced:
            counts = self._sequenced(values, seed)
        lacking = round(self._missing * len(genes))
        if lacking == len(genes):
            raise InputError(f"missing_genes={self._missing:g} leaves none of {count(lacking, 'gene')}. Lower it.")
        if lacking:
            kept = np.sort(seed.child("missing genes").generator().permutation(len(genes))[lacking:])
            values, genes = values[kept], genes[kept]
            counts = None if counts is None else counts[kept]
        if counts is None:
            unchanged = values is matrix.values
            return (matrix if unchanged else Matrix(read_only(values), genes, matrix.samples)), None
        if not counts.any(axis=0).all():
            raise InputError("A sample of counts has no reads. Raise genes, or lower dispersion or batch_shift.")
        values = counts.copy()
        log_counts_per_million(values)
        return Matrix(read_only(values), genes, matrix.samples), Matrix(read_only(counts), genes, matrix.samples)

    def _sequenced(self, log2_ratios: Floats, seed: Seed) -> Floats:
        """Negative binomial counts. A gene has the same typical count in every cohort."""
        genes, samples = log2_ratios.shape
        typical = self._study_seed.child("typical counts").generator()
        rng = seed.child("counts").generator()
        log2_means = typical.normal(LOG2_MEAN_COUNT, LOG2_MEAN_COUNT_SD, (genes, 1)) + log2_ratios
        log2_means += rng.normal(0, LOG2_DEPTH_SD, samples)
        means = np.exp2(np.minimum(log2_means, HIGHEST_LOG2_COUNT))
        if self._dispersion:
            means *= rng.gamma(1 / self._dispersion, self._dispersion, means.shape)
        return rng.poisson(means).astype(np.float64)
