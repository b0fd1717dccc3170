"""Each gene minus its mean within the cohort."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from jointomics.corrections.scale_and_shift import ScaleAndShift
from jointomics.corrections.scaled import Scaling, measured_moments
from jointomics.records import storable
from jointomics.study.view import Part


@storable("centre")
@dataclass(frozen=True, eq=False)
class Centre(ScaleAndShift):
    name = "centre"
    help = "each gene centred within its cohort"
    sentence = "centring each gene within its cohort"
    colour = "#B8A800"

    def learn(self, parts: Sequence[Part]) -> list[Scaling]:
        return [Scaling(np.ones(len(moments.mean)), -moments.mean) for moments in map(measured_moments, parts)]
