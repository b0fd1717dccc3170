"""Whether new samples were measured as the cohort whose scaling they are given.

Another platform shifts every gene in its own way, and the model would read that as risk. Biology moves genes too,
but a minority of them, and along the cohort's own principal components. So the median gene tells the two apart,
even in a group of mild tumours.

The limits lie beyond what public breast and glioma cohorts reach against the other half of their own cohort: single
patients, those of the highest and lowest risk, and clinical subgroups.
"""

from dataclasses import dataclass

import numpy as np

from jointomics.arrays import Floats, Ints
from jointomics.corrections.base import FEWEST_TO_SCALE
from jointomics.corrections.scaled import Scaled
from jointomics.errors import some
from jointomics.records import storable

PROFILE_GENES = 300
FEWEST_GENES = 20
"""The median of fewer may well be moved by biology."""
PANEL_GENES = 150
"""Fewer are mostly the model's own, which do move with risk."""
MOST_COMPONENTS = 5
PATIENTS_FOR_A_COMPONENT = 5
FARTHEST_SAMPLE = 2.5
"""In SDs, for its median gene."""
LEAST_SPREAD = 0.45
"""As a share of the cohort's. Logarithms to the base 10 have 0.3 of the spread of those to the base 2."""


@storable("variation")
@dataclass(frozen=True, eq=False)
class Variation:
    """How a cohort's ``patients`` differ, in SDs of each gene.

    ``components`` is genes x leading principal components. ``distance`` is that of the median gene from its mean, in
    the median patient.
    """

    patients: int
    components: Floats
    distance: float

    def __post_init__(self) -> None:
        if self.patients < 1 or self.components.ndim != 2 or not np.isfinite(self.components.sum() + self.distance):
            raise ValueError("a cohort's variation is impossible")

    @staticmethod
    def of(z: Floats) -> Variation:
        patients = z.shape[1]
        leading = min(MOST_COMPONENTS, patients // PATIENTS_FOR_A_COMPONENT)
        components = np.linalg.eigh(z @ z.T)[1][:, -leading:]
        return Variation(patients, components.round(4), float(np.median(_distances(z))))


@storable("profile")
@dataclass(frozen=True, eq=False)
class CohortProfile:
    """The ``mean`` and ``sd`` of some ``genes`` in one cohort, after correction."""

    genes: Ints
    mean: Floats
    sd: Floats
    variation: Variation | None = None

    def __post_init__(self) -> None:
        if self.genes.ndim != 1 or self.genes.dtype.kind != "i" or (self.genes < 0).any():
            raise ValueError("a cohort's profile has impossible genes")
        if not self.genes.shape == self.mean.shape == self.sd.shape or not (self.sd > 0).all():
            raise ValueError("a cohort's profile needs a mean and an SD for each gene")
        if self.variation is not None and len(self.variation.components) != len(self.genes):
            raise ValueError("a cohort's components do not fit its genes")

    @staticmethod
    def of(cohort: Scaled, model_genes: Ints) -> CohortProfile:
        """Of genes from all over the alphabet, and of the model's own, which even a small panel has."""
        measured = np.flatnonzero(cohort.has[0])
        spread_out = measured[:: 1 + len(measured) // PROFILE_GENES]
        genes = np.union1d(spread_out, np.intersect1d(model_genes[:PROFILE_GENES], measured))
        values = cohort.block(genes)
        varies = np.ptp(values, axis=1) > 0
        genes, values = genes[varies], values[varies]
        mean, sd = values.mean(axis=1), values.std(axis=1)
        if len(genes) < FEWEST_GENES:
            return CohortProfile(genes, mean, sd)
        return CohortProfile(genes, mean, sd, Variation.of((values - mean[:, None]) / sd[:, None]))

    def mismatch(self, patients: Scaled) -> str | None:
        """What shows that these patients, corrected as this cohort was, were measured in another way."""
        shared = np.isin(self.genes, np.flatnonzero(patients.has[0]))
        if shared.sum() < FEWEST_GENES:
            return None
        z = (patients.block(self.genes[shared]) - self.mean[shared, None]) / self.sd[shared, None]
        found = _too_far(z, patients.parts[0].samples.to_list())
        if found or self.variation is None:
            return found
        return _too_narrow(z, self.variation) or _shifted(z, self.variation.components[shared], self.variation.patients)


def _distances(z: Floats) -> Floats:
    """Of each patient's median gene from its mean. ``z`` is genes x patients."""
    return np.asarray(np.median(np.abs(z), axis=0))


def _too_far(z: Floats, samples: list[str]) -> str | None:
    """The patients as a group, and then each one, since a file may hold a few samples of another platform."""
    genes, patients = z.shape
    distances = _distances(z)
    limit = 2.0 if genes < PANEL_GENES else 1.2 + 0.6 / np.sqrt(patients)
    middle = np.median(distances)
    if middle > limit:
        return f"their median gene lies {middle:.1f} SDs from its mean there, where up to {limit:.1f} is usual"
    strays = [sample for sample, distance in zip(samples, distances, strict=True) if distance > FARTHEST_SAMPLE]
    if strays:
        return f"in {some(strays)}, which --leave-out can drop, most genes lie over {FARTHEST_SAMPLE} SDs out"
    return None


def _too_narrow(z: Floats, usual: Variation) -> str | None:
    """Log ratios stay near 0 under another base, and every risk would be drawn to the middle."""
    genes, patients = z.shape
    if genes < PANEL_GENES and patients < 3:  # an average patient is average in all of the model's genes
        return None
    least = LEAST_SPREAD
    if genes >= PANEL_GENES and patients >= FEWEST_TO_SCALE:
        # About their own mean, no shift can pass for spread. But a few tumours of one kind may be much alike.
        z = z - z.mean(axis=1, keepdims=True)
        least = min(LEAST_SPREAD, 0.5 - 0.4 / np.sqrt(patients))
    distance = np.median(_distances(z))
    if distance < least * usual.distance:
        return f"their genes have only {distance / usual.distance:.0%} of the spread that they had there"
    return None


def _shifted(z: Floats, components: Floats, cohort_size: int) -> str | None:
    """The patients' mean, less what the cohort's own kinds of variation explain."""
    genes, patients = z.shape
    shift = z.mean(axis=1).clip(-3, 3)  # a gene that was all but constant must not steer the fit
    unexplained = np.median(np.abs(shift - components @ np.linalg.lstsq(components, shift)[0]))
    limit = 0.15 + 1.1 * np.sqrt(1 / patients + 1 / cohort_size) + 1.5 / np.sqrt(genes)
    if unexplained > limit:
        return (
            f"their median gene is shifted by {unexplained:.2f} SDs beyond what patients differ by there, where up to "
            f"{limit:.2f} is usual"
        )
    return None
