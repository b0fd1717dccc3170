"""Z-scores: each sample across genes, then each gene across samples, both with n - 1."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from jointomics.arrays import Bools, Floats
from jointomics.corrections import _kernels
from jointomics.corrections.base import Correction
from jointomics.corrections.scale_and_shift import ScaleAndShift
from jointomics.corrections.scaled import Moments, Samples, Scaling, inverse_root, measured_moments
from jointomics.errors import NotEstimable
from jointomics.records import storable
from jointomics.study.view import Part, fingerprint


@storable("zscore1")
@dataclass(frozen=True, eq=False)
class ZscoreWithinCohorts(ScaleAndShift):
    name = "zscore1"
    help = "Z-scores within each cohort"
    sentence = "Z-scores of samples and then genes within each cohort"
    colour = "#0072B2"

    def learn(self, parts: Sequence[Part]) -> list[Scaling]:
        return [_standardise_alone(part) for part in parts]


ZSCORE_WITHIN_COHORTS = ZscoreWithinCohorts()


@storable("zscore2")
@dataclass(frozen=True, eq=False)
class ZscorePooled(ScaleAndShift):
    name = "zscore2"
    help = "Z-scores over the pooled cohorts"
    sentence = "Z-scores within the pooled training set and, apart, the pooled test set"
    colour = "#56B4E9"
    scales_cohorts_as_one = True

    def learn(self, parts: Sequence[Part]) -> list[Scaling]:
        return [_standardise_together(parts)] * len(parts)

    def for_one_cohort(self) -> Correction:
        return ZSCORE_WITHIN_COHORTS


@storable("standardised samples")
@dataclass(frozen=True, eq=False)
class StandardisedSamples:
    """Each sample to mean 0 and variance 1 over the ``counted`` genes that it has."""

    counted: Bools

    def __call__(self, part: Part) -> Samples:
        counted = self.counted & part.has
        mean, squares = part.remember(("sample moments", fingerprint(counted)), lambda: _sample_moments(part, counted))
        factor = inverse_root(squares / max(int(counted.sum()) - 1, 1))
        return Samples(part.matrix.values, part.gene_rows, part.rows, mean, factor)


def _sample_moments(part: Part, counted: Bools) -> tuple[Floats, Floats]:
    buffer, mean, squares = np.zeros((3, len(part)))
    _kernels.sample_moments(part.matrix.values, part.gene_rows[counted], part.rows, buffer, mean, squares)
    return mean, squares


def _standardise_alone(part: Part) -> Scaling:
    """Every split that holds the whole cohort asks for this."""
    return part.remember("zscore scaling", lambda: _standardise_together([part]))


def _standardise_together(parts: Sequence[Part]) -> Scaling:
    """A constant gene becomes 0. It has no part in the samples' means, which would make it vary."""
    varying = Moments.pool([measured_moments(part) for part in parts]).squares > 0
    if np.count_nonzero(varying) < 2:
        raise NotEstimable("Z-scores need at least 2 genes that vary")
    per_sample = StandardisedSamples(varying)
    key = ("zscore moments", fingerprint(varying))
    pooled = Moments.pool([part.remember(key, per_sample(part).moments) for part in parts])
    scale = inverse_root(pooled.variance) * varying
    return Scaling(scale, -pooled.mean * scale, per_sample)
