"""What a cohort's platform does to its expression. It never touches the outcomes."""

import numpy as np

from jointomics.arrays import read_only
from jointomics.errors import InputError, count
from jointomics.parallel.seeds import Seed
from jointomics.simulation.checks import number_in
from jointomics.study.matrix import Matrix


class Platforms:
    def __init__(self, batch_shift: float, batch_scale: float, missing_genes: float) -> None:
        self._shift = number_in("batch_shift", batch_shift, 0, 1e6)
        self._scale = number_in("batch_scale", batch_scale, 0, 10)
        self._missing = number_in("missing_genes", missing_genes, 0, 1)

    def measure(self, matrix: Matrix, seed: Seed) -> Matrix:
        values, genes = matrix.values, matrix.genes
        if self._shift or self._scale:
            shift, log_scale = seed.child("batch").generator().standard_normal((2, len(genes), 1))
            values = values * np.exp(self._scale * log_scale)
            values += self._shift * shift
        if lacking := round(self._missing * len(genes)):
            if lacking == len(genes):
                raise InputError(f"missing_genes={self._missing:g} leaves none of {count(lacking, 'gene')}. Lower it.")
            kept = np.sort(seed.child("missing genes").generator().permutation(len(genes))[lacking:])
            values, genes = values[kept], genes[kept]
        return matrix if values is matrix.values else Matrix(read_only(values), genes, matrix.samples)
