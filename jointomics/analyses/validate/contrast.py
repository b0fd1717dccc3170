"""Recognises part of a training cohort after its expression was processed anew and its samples were renamed.

A hash of each patient's follow-up puts them into one of two arbitrary halves, and the signature keeps each gene's
difference between the halves. That difference is noise, but it is these patients' noise: in any version of their
expression, they lie on the side that their follow-up names. Strangers lie on either side alike.
"""

import hashlib
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from jointomics.arrays import Floats, Ints
from jointomics.preprocess.profiles import MOST_GENES, profiles_of
from jointomics.records import storable
from jointomics.study.matrix import Matrix
from jointomics.study.outcome import Outcome
from jointomics.study.view import Part

BY_CHANCE = 1e-6
FEWEST_GENES = 50
FEWEST_FOLLOW_UPS = 20
"""So many coins fall alike once in a million times."""
TIME_STEP = 0.03
"""Times count as equal within this share, since sources round them and differ on the length of a month."""


@storable("contrast")
@dataclass(frozen=True, eq=False)
class Contrast:
    """The ``difference`` between the halves, for some ``genes`` of the fit."""

    genes: Ints
    difference: Floats

    def __post_init__(self) -> None:
        if self.genes.ndim != 1 or self.genes.dtype.kind != "i" or self.genes.shape != self.difference.shape:
            raise ValueError("the contrast of a training cohort is damaged")
        if len(self.genes) > MOST_GENES or len(np.unique(self.genes)) < len(self.genes):
            raise ValueError("the contrast of a training cohort has impossible genes")

    @staticmethod
    def of(part: Part) -> Contrast | None:
        measured = np.flatnonzero(part.has)
        genes = measured[:: 1 + len(measured) // MOST_GENES]
        if part.outcome is None or len(genes) < FEWEST_GENES:
            return None
        codes = _follow_up_codes(part.outcome)
        if len(np.unique(codes)) < FEWEST_FOLLOW_UPS:  # one half might then be a single patient
            return None
        return Contrast(genes, (_sides(codes) @ _individual_part(part, genes)).round(3))

    def overlaps(self, part: Part, outcome: Outcome) -> bool:
        """A t test of how far the patients lie on their own sides."""
        shared, codes = part.has[self.genes], _follow_up_codes(outcome)
        if shared.sum() < FEWEST_GENES or len(np.unique(codes)) < FEWEST_FOLLOW_UPS:
            return False
        agreement = _sides(codes) * (_individual_part(part, self.genes[shared]) @ self.difference[shared])
        # Patients with one follow-up share a side, so together they are one toss of the coin.
        _, group, sizes = np.unique(codes, return_inverse=True, return_counts=True)
        tosses = np.bincount(group, agreement) / np.sqrt(sizes)
        if not tosses.std():
            return False
        t = tosses.mean() / tosses.std(ddof=1) * np.sqrt(len(tosses))
        return bool(stdtr(len(tosses) - 1, -t) < BY_CHANCE)


def _follow_up_codes(outcome: Outcome) -> Ints:
    steps = np.round(np.log(np.maximum(outcome.time, 1e-9)) / TIME_STEP).astype(np.int64)
    return np.asarray(2 * steps + outcome.event)


def _sides(codes: Ints) -> Floats:
    """1 or -1."""
    return np.array([1.0 if hashlib.sha256(b"%d" % code).digest()[0] % 2 else -1.0 for code in codes])


def _individual_part(part: Part, genes: Ints) -> Floats:
    """Patients x genes, without the levels, scales and shared biology that would drown the patients' own values."""
    rows = part.gene_rows[genes]
    [profiles] = profiles_of(
        [Matrix(part.matrix.values[np.ix_(rows, part.rows)], part.matrix.genes[rows], part.samples)]
    )
    return profiles.values.astype(np.float64)
