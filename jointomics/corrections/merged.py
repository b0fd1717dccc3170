"""A merge method fitted on training cohorts, and how it scales the patients who come later."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property

from jointomics.corrections.scaled import Moments, Scaled, Scaling
from jointomics.errors import NotEstimable, count
from jointomics.study.view import Part, View

FEWEST_TO_SCALE = 10
"""The smallest new cohort that a finished model will scale on its own."""


class MergeMethod(ABC):
    """To add one, subclass this in a new file and list it in ``methods.MERGE_METHODS``."""

    name: str
    note = ""
    """A caveat for every result that uses the method."""
    uses_test_expression = False
    leaves_cohort_differences = False
    """If so, genes must be screened within cohorts."""
    fewest_samples = 2
    """The smallest cohort for which the method is defined at all."""

    @abstractmethod
    def learn(self, parts: Sequence[Part]) -> list[Scaling]:
        """One scaling for each training cohort."""

    def target(self, parts: Sequence[Part], scalings: Sequence[Scaling]) -> Moments | None:
        """What new cohorts are mapped onto, if anything. A saved signature keeps it."""
        return None

    def learn_new(self, parts: Sequence[Part], target: Moments | None) -> list[Scaling]:
        """One scaling for each cohort that training never saw."""
        return self.learn(parts)

    def require_size(self, parts: Sequence[Part]) -> None:
        for part in parts:
            if len(part) < self.fewest_samples:
                raise NotEstimable(
                    f"cohort {part.name!r} has {count(len(part), 'sample')}, too few to scale with {self.name}"
                )


class Merged:
    """``train`` holds the corrected training patients, and ``apply`` corrects others."""

    def __init__(self, method: MergeMethod, train: View) -> None:
        self.method = method
        parts = list(train.parts)
        if method.uses_test_expression and train.unlabelled is not None:
            parts = list(train.joined_with(train.unlabelled).parts)
        method.require_size(parts)
        self._scalings = dict(zip((part.name for part in parts), method.learn(parts), strict=True))
        self._parts, self._train = parts, train

    @cached_property
    def train(self) -> Scaled:
        return self.apply(self._train)

    @cached_property
    def target(self) -> Moments | None:
        return self.method.target(self._parts, list(self._scalings.values()))

    def apply(self, view: View) -> Scaled:
        """A patient of a training cohort is scaled as that cohort was; a new cohort is scaled on its own."""
        scalings = dict(self._scalings)
        if new := [part for part in view.parts if part.name not in scalings]:
            self.method.require_size(new)
            scalings.update(zip((part.name for part in new), self.method.learn_new(new, self.target), strict=True))
        return Scaled(view.parts, [scalings[name] for name in view.names])
