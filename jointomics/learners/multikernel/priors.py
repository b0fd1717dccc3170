"""The priors by name.

The log density of the log variances v is the sum of ``-shape log v - rate / v``, plus the sum of the
weighted variances' shapes times the log of their weighted total. Without weights that is a product
of inverse gammas; with weights and negative shapes it is a Dirichlet on the shares.
"""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from jointomics.arrays import Floats
from jointomics.learners.multikernel.fixed import Fixed
from jointomics.learners.multikernel.omics import Basis

DEGREES = 5
TERM_WEIGHT, RESIDUAL_WEIGHT = 0.5, 1.0
"""The default Dirichlet prior on the shares. More weight on the residual makes intervals miss large shares."""


class Prior(ABC):
    name: str
    sentence: str
    fixed_sd: tuple[float, float]
    """In log time: of an intercept, and of a covariate's effect per standard deviation or between its two values."""

    @abstractmethod
    def variances(self, bases: Sequence[Basis], patients: int, fixed: Fixed) -> Floats:
        """Rows of shapes, rates and weights; the residual is last."""

    @abstractmethod
    def inclusion_counts(self, features: int) -> tuple[float, float]:
        """The beta prior on the share of a sparse layer's features that have an effect."""


def _inverse_chi_square(mode: float) -> tuple[float, float, float]:
    return DEGREES / 2, mode * (DEGREES + 2) / 2, 0.0


class SharePrior(Prior):
    """Dirichlet shares, and a total of any scale."""

    name = "shares"
    sentence = (
        f"The shares had a Dirichlet prior that allows zero ({Fraction(TERM_WEIGHT)} for each omics term, "
        f"{Fraction(RESIDUAL_WEIGHT)} for the residual)"
    )
    fixed_sd = (10.0, 2.5)

    def variances(self, bases: Sequence[Basis], patients: int, fixed: Fixed) -> Floats:
        kernels_of = Counter(basis.term for basis in bases)  # an interaction's two kernels share its weight
        columns = []
        for basis in bases:
            if basis.sparse:
                columns.append(_inverse_chi_square(fixed.spread / 50))
            else:
                columns.append((-TERM_WEIGHT / kernels_of[basis.term], 0.0, basis.sizes.sum() / (patients - 1)))
        # The residual's small rate keeps the posterior proper where a model can fit every event exactly.
        columns.append((-RESIDUAL_WEIGHT, fixed.spread / 100, 1.0))
        return np.array(columns).T

    def inclusion_counts(self, features: int) -> tuple[float, float]:
        return 1.0, max(features / 3, 1.0)


class BglrPrior(Prior):
    """BGLR's defaults, for FIXED, RKHS and BayesC terms: half of the variance, dealt evenly among them."""

    name = "bglr"
    sentence = "The variances had BGLR's default scaled inverse chi-square priors"
    fixed_sd = (1e5, 1e5)

    def variances(self, bases: Sequence[Basis], patients: int, fixed: Fixed) -> Floats:
        each = fixed.spread / 2 / max(len(bases) + fixed.has_covariates, 1)
        # For the residual, BGLR counts each censored patient as lying at the events' mean.
        residual = fixed.spread * (fixed.events - 1) / (fixed.patients - 1) / 2
        scales = [basis.sizes.sum() / patients / 2 if basis.sparse else basis.sizes.mean() for basis in bases]
        return np.array([*(_inverse_chi_square(each / scale) for scale in scales), _inverse_chi_square(residual)]).T

    def inclusion_counts(self, features: int) -> tuple[float, float]:
        return 6.0, 6.0


PRIORS: dict[str, Prior] = {prior.name: prior for prior in (SharePrior(), BglrPrior())}
