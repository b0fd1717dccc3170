"""The baseline: values as they were measured."""

from collections.abc import Sequence
from dataclasses import dataclass

from jointomics.corrections.scale_and_shift import ScaleAndShift
from jointomics.corrections.scaled import Scaling
from jointomics.records import storable
from jointomics.study.view import Part


@storable("none")
@dataclass(frozen=True, eq=False)
class NoCorrection(ScaleAndShift):
    name = "none"
    help = "no correction, as a baseline"
    sentence = "no correction"
    colour = "#888888"
    leaves_cohort_differences = True
    fewest_samples = 1
    per_sample = True

    def learn(self, parts: Sequence[Part]) -> list[Scaling]:
        return [Scaling.unchanged(part) for part in parts]


NONE = NoCorrection()
