"""A correction fitted on one training side, with the corrected training patients."""

from functools import cached_property

from jointomics.arrays import Floats
from jointomics.corrections.base import Correction
from jointomics.corrections.scaled import Scaled
from jointomics.parallel.seeds import Seed
from jointomics.study.view import View


class Merged:
    """``train`` holds the corrected training patients, and ``apply`` corrects others.

    Where a cohort lacks a gene, its patients get the gene's mean among the training patients who have it. Being
    the same for all of them, that value changes no comparison within the cohort.
    """

    def __init__(self, correction: Correction, train: View, seed: Seed | None = None) -> None:
        self.correction = correction
        self._train = train
        shown = train.without_outcomes()
        if correction.uses_test_expression and train.unlabelled is not None:
            shown = train.joined_with(train.unlabelled)
        self.fitted = correction.fit(shown, (seed or Seed(0)).child("correction"))
        self.features = self.fitted.features(train.genes)

    @cached_property
    def _unfilled(self) -> Scaled:
        return self.fitted.apply(self._train.without_outcomes())

    @cached_property
    def means(self) -> Floats:
        return self._unfilled.means()

    @cached_property
    def train(self) -> Scaled:
        return self._filled(self._unfilled)

    def apply(self, view: View) -> Scaled:
        """A patient of a training cohort is corrected as that cohort was; a new cohort on its own."""
        return self._filled(self.fitted.apply(view.without_outcomes()))

    def _filled(self, scaled: Scaled) -> Scaled:
        return scaled if scaled.has.all() else scaled.filled(self.means)
