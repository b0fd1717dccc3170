"""Z-scores: each sample across genes, then each gene across samples, both with n - 1."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from jointomics.arrays import Bools
from jointomics.corrections import _kernels
from jointomics.corrections.merged import MergeMethod
from jointomics.corrections.scaled import Moments, Samples, Scaling, inverse_root, measured_moments
from jointomics.errors import NotEstimable
from jointomics.study.view import Part, fingerprint


class ZscoreWithinCohorts(MergeMethod):
    name = "zscore1"

    def learn(self, parts: Sequence[Part]) -> list[Scaling]:
        return [scaling for part in parts for scaling in _standardise_together([part])]


class ZscorePooled(MergeMethod):
    name = "zscore2"

    def learn(self, parts: Sequence[Part]) -> list[Scaling]:
        return _standardise_together(parts)


def _standardise_together(parts: Sequence[Part]) -> list[Scaling]:
    """A constant gene becomes 0. It has no part in the samples' means, which would make it vary."""
    varying = Moments.pool([measured_moments(part) for part in parts]).squares > 0
    if np.count_nonzero(varying) < 2:
        raise NotEstimable("Z-scores need at least 2 genes that vary")
    per_sample = partial(_standardised_samples, varying)
    key = ("zscore moments", fingerprint(varying))
    pooled = Moments.pool([part.remember(key, per_sample(part).moments) for part in parts])
    scale = inverse_root(pooled.variance) * varying
    return [Scaling(scale, -pooled.mean * scale, per_sample)] * len(parts)


def _standardised_samples(counted: Bools, part: Part) -> Samples:
    mean, squares = part.remember(
        ("sample moments", fingerprint(counted)),
        lambda: _kernels.sample_moments(part.matrix.values, part.gene_rows[counted], part.rows),
    )
    factor = inverse_root(squares / (np.count_nonzero(counted) - 1))
    return Samples(part.matrix.values, part.gene_rows, part.rows, mean, factor)
