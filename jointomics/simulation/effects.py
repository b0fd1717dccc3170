"""The true log hazard ratios of genes and clinical covariates."""

from collections.abc import Sequence

import numpy as np

from jointomics.arrays import Floats, read_only
from jointomics.errors import InputError, whole_number
from jointomics.parallel.seeds import Seed
from jointomics.simulation.checks import number_in, one_or_more
from jointomics.study.matrix import Matrix


class GeneEffects:
    """``genes`` are the ascending positions of the true genes. Half of ``coef`` is negative."""

    def __init__(
        self,
        genes: int,
        true_genes: int,
        effect: float | Sequence[float],
        heterogeneity: float,
        confounding: float,
        seed: Seed,
    ) -> None:
        total = whole_number("true_genes", true_genes, 0)
        if total > genes:
            raise InputError(f"true_genes is {total:,}, but genes is only {genes:,}. Lower one, or raise the other.")
        sizes = [number_in("effect", size, 0, 100) for size in one_or_more("effect", effect)]
        if len(sizes) > 2 or sizes[0] > sizes[-1]:
            raise InputError(f"effect must be one size, or the smallest and then the largest, not {effect!r}.")
        self.heterogeneity = number_in("heterogeneity", heterogeneity, 0)
        self._confounding = number_in("confounding", confounding, 0, 100)
        rng = seed.child("truth").generator()
        chosen = rng.choice(genes, total, replace=False)
        signs = np.where(np.arange(total) % 2, -1, 1)
        coef = rng.uniform(sizes[0], sizes[-1], total) * signs + 0.0  # adding 0 turns -0.0 into 0.0
        order = chosen.argsort()
        self.genes, self.coef = chosen[order], coef[order]

    def in_cohort(self, seed: Seed) -> Floats:
        if not self.heterogeneity:
            return self.coef
        return seed.child("effects").generator().normal(self.coef, self.heterogeneity)

    def confounded(self, matrix: Matrix, gene_risk: Floats, seed: Seed) -> tuple[Matrix, Floats]:
        """Move the whole cohort's risk, and its true genes by the least that explains this."""
        if not self._confounding:
            return matrix, gene_risk
        offset = seed.child("confounding").generator().normal(0, self._confounding)
        coef, values = self.in_cohort(seed), matrix.values.copy()
        if coef.any():
            values[self.genes] += (offset * coef / (coef @ coef))[:, None]
        return Matrix(read_only(values), matrix.genes, matrix.samples), gene_risk + offset


class ClinicalEffects:
    """Standard normal covariates that share signal with the genes, and have an effect of their own."""

    def __init__(self, covariates: int, correlation: float, effect: float) -> None:
        self.names = [f"clinical{n + 1}" for n in range(whole_number("covariates", covariates, 0, 1_000))]
        self._correlation = number_in("covariate_correlation", correlation, -1, 1)
        self.effect = number_in("covariate_effect", effect)

    def draw(self, gene_risk: Floats, seed: Seed) -> Floats:
        """Covariates x samples."""
        if not self.names:
            return np.empty((0, len(gene_risk)))
        noise = seed.child("covariates").generator().standard_normal((len(self.names), len(gene_risk)))
        if not np.ptp(gene_risk):
            return noise
        shared = (gene_risk - gene_risk.mean()) / gene_risk.std()
        return np.asarray(self._correlation * shared + np.sqrt(1 - self._correlation**2) * noise)
