"""What the rest of the package asks of a correction."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence

import pandas as pd

from jointomics.corrections.batches import Batches
from jointomics.corrections.scaled import Scaled
from jointomics.described import Described
from jointomics.errors import NotEstimable, count
from jointomics.parallel.seeds import Seed
from jointomics.study.view import Part, View

FEWEST_TO_SCALE = 10
"""The smallest new cohort that a finished model will scale on its own."""


class FittedCorrection(ABC):
    """What a correction learned. Built-in ones are ``storable``, and hold no patient's values."""

    def features(self, genes: pd.Index) -> pd.Index:
        """The names of the corrected rows. They differ from the genes only after a method such as PCA."""
        return genes

    @abstractmethod
    def apply(self, view: View) -> Scaled:
        """A patient of a cohort that the fit knows is corrected as that cohort was; a new cohort on its own."""

    @abstractmethod
    def including(self, view: View) -> FittedCorrection:
        """The same fit, which now knows these new cohorts too, so that later patients are corrected as they are."""

    def without(self, cohorts: Collection[str]) -> FittedCorrection:
        """The same fit, less whatever it keeps of these cohorts one by one."""
        return self


class Correction(Described, ABC):
    """A way to make cohorts comparable. It is never shown an outcome."""

    note = ""
    """A caveat for every result that uses it."""
    uses_test_expression = False
    leaves_cohort_differences = False
    """If so, genes must be screened within cohorts."""
    scales_cohorts_as_one = False
    """If so, each training cohort keeps its own level of scores, although a new cohort does not."""
    fewest_samples = 2
    """The smallest cohort for which it is defined at all."""
    per_sample = False
    """If so, a sample's corrected values depend on no other sample, and one patient can be scored alone."""
    holds_gil = False
    """If so, local workers are processes rather than threads."""
    compares_batches = False
    """If so, it leaves a lone batch as it is."""
    slow = False
    """If so, ``check`` tries it only when asked."""
    needs_counts = False
    """If so, ``correct_together`` takes and returns counts."""
    takes_missing_values = False
    """If so, ``correct_together`` gets gaps where the input had them, and not imputed values."""
    takes_covariates = False
    """If so, ``correct_together`` protects the covariates of the batches."""

    @abstractmethod
    def fit(self, train: View, seed: Seed) -> FittedCorrection:
        """May raise ``NotEstimable``."""

    def correct_together(self, batches: Batches, progress: bool = False) -> pd.DataFrame:
        """Samples x features, for ``merge``. Cells stay empty where a batch lacks a gene."""
        view = batches.view()
        fitted = self.fit(view, Seed(0))
        return batches.gathered(view, fitted.apply(view), fitted.features(batches.genes))

    def for_one_cohort(self) -> Correction:
        """The simplest correction that treats a lone training cohort as this one does. They share its screen."""
        return self

    def require_size(self, parts: Sequence[Part]) -> None:
        for part in parts:
            if len(part) < self.fewest_samples:
                raise NotEstimable(
                    f"cohort {part.name!r} has {count(len(part), 'sample')}, too few to scale with {self.name}"
                )


def reference_position(reference: str | None, parts: Sequence[Part]) -> int | None:
    """The number of the reference cohort among the training ones, if there is a reference."""
    names = [part.name for part in parts]
    if reference is None:
        return None
    if reference not in names:
        raise NotEstimable(f"the reference cohort {reference!r} is not among the training cohorts")
    return names.index(reference)
