"""Whether new samples were measured as the cohort whose scaling they are given.

Another platform shifts every gene in its own way, and the model would read that as risk. Biology moves a minority
of genes, so the median gene tells the two apart, even for a group of mild tumours or a single patient.
"""

from dataclasses import dataclass

import numpy as np

from jointomics.arrays import Floats, Ints
from jointomics.corrections.scaled import Scaled
from jointomics.records import storable

PROFILE_GENES = 300
FEWEST_GENES = 20
"""The median of fewer may well be moved by biology."""
PANEL_GENES = 150
"""Fewer are mostly the model's own, which do move with risk."""


@storable("profile")
@dataclass(frozen=True, eq=False)
class CohortProfile:
    """The ``mean`` and ``sd`` of some ``genes`` in one cohort, after correction."""

    genes: Ints
    mean: Floats
    sd: Floats

    def __post_init__(self) -> None:
        if self.genes.ndim != 1 or self.genes.dtype.kind != "i" or (self.genes < 0).any():
            raise ValueError("a cohort's profile has impossible genes")
        if not self.genes.shape == self.mean.shape == self.sd.shape or not (self.sd > 0).all():
            raise ValueError("a cohort's profile needs a mean and an SD for each gene")

    @staticmethod
    def of(cohort: Scaled, model_genes: Ints) -> "CohortProfile":
        """Of genes from all over the alphabet, and of the model's own, which even a small panel has."""
        measured = np.flatnonzero(cohort.has[0])
        spread_out = measured[:: 1 + len(measured) // PROFILE_GENES]
        genes = np.union1d(spread_out, np.intersect1d(model_genes[:PROFILE_GENES], measured))
        values = cohort.block(genes)
        varies = np.ptp(values, axis=1) > 0
        return CohortProfile(genes[varies], values[varies].mean(axis=1), values[varies].std(axis=1))

    def mismatch(self, patients: Scaled) -> str | None:
        """What shows that these patients, corrected as this cohort was, were measured in another way."""
        shared = np.isin(self.genes, np.flatnonzero(patients.has[0]))
        if shared.sum() < FEWEST_GENES:
            return None
        middles = np.median(patients.block(self.genes[shared]), axis=1)
        distance = np.median(np.abs(middles - self.mean[shared]) / self.sd[shared])
        limit = _limit(patients.patients, int(shared.sum()))
        if distance <= limit:
            return None
        return f"their median gene lies {distance:.1f} SDs from its mean there, where up to {limit:.1f} is usual"


def _limit(patients: int, genes: int) -> float:
    """Above what the highest- and lowest-risk patients of public breast and glioma cohorts reach in their own cohort.

    That is 1.55 for one patient, 1.0 for three, 0.7 for ten and 0.5 for thirty; and 1.7 on the model's genes alone.
    """
    if genes < PANEL_GENES:
        return 2.0
    return float(0.8 + 0.8 / np.sqrt(patients))
