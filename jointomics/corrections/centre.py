"""Each gene minus its mean within the cohort: how the method ``meta`` scores a test cohort."""

from collections.abc import Sequence

import numpy as np

from jointomics.corrections.merged import MergeMethod
from jointomics.corrections.scaled import Scaling, measured_moments
from jointomics.study.view import Part


class Centre(MergeMethod):
    name = "centre"

    def learn(self, parts: Sequence[Part]) -> list[Scaling]:
        return [Scaling(np.ones(len(own.mean)), -own.mean) for own in map(measured_moments, parts)]
