"""What all models of one correction share in a split: the merge, and the screens of everyone and of each fold."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from jointomics.arrays import Bools, Ints
from jointomics.corrections.base import Correction
from jointomics.corrections.merged import Merged
from jointomics.corrections.scaled import Scaled
from jointomics.engine.gene_weights import GeneWeights, Wanted, weigher_of
from jointomics.engine.inner_folds import training_seed
from jointomics.engine.memo import Memo
from jointomics.errors import NotEstimable
from jointomics.parallel.seeds import Seed
from jointomics.study.view import View, fingerprint

REMEMBERED_SIDES = 2


@dataclass(frozen=True, eq=False)
class Fold:
    """The patients that one fit learns from, and their screen."""

    kept: Bools
    weights: GeneWeights


@dataclass(frozen=True, eq=False)
class Screening:
    """Models will want the ``top`` genes among the ``candidates`` (by default all), and those ``listed`` by name.

    If several methods use it, ``shared`` lets the later ones find a training side ready.
    """

    correction: Correction
    top: int
    listed: Sequence[str] = ()
    candidates: Sequence[str] | None = None
    stratify: bool = False
    shared: bool = False
    _sides: Memo = field(default_factory=lambda: Memo(REMEMBERED_SIDES), repr=False)

    def of(self, train: View, seed: Seed) -> Screened:
        if not self.shared:
            return Screened(self, train, seed)
        key = (seed.root, _identity(train), train.unlabelled and _identity(train.unlabelled))
        return self._sides.get(key, lambda: Screened(self, train, seed))


def _identity(view: View) -> Hashable:
    """Matrices and tables count by identity. Whatever is remembered under this key holds them, so none is reused."""
    parts = []
    for part in view.parts:
        outcome = () if part.outcome is None else (part.outcome.time, part.outcome.event, part.outcome.other_cause)
        parts.append((part.name, part.matrix, id(part.cohort_covariates), part.fingerprint, fingerprint(*outcome)))
    return tuple(parts)


class Screened:
    """One training side. Its cohorts are in the order of their names, so that their order in the study is nothing."""

    def __init__(self, screening: Screening, train: View, seed: Seed) -> None:
        correction = screening.correction
        self.train = _scalable(train, correction).sorted_by_name()
        if train.unlabelled is not None:
            self.train = replace(self.train, unlabelled=_scalable(train.unlabelled, correction))
        self.seed = training_seed(self.train, seed)
        self.merged = Merged(correction, self.train, self.seed)
        self.features = self.merged.features
        self.wanted = Wanted(screening.top, self._positions(screening.candidates), self._positions(screening.listed))
        self._weigher = weigher_of(self.merged, self.train, stratify=screening.stratify)
        self.everyone = Fold(np.ones(len(self.train), np.bool_), self._weigher.on_everyone(self.wanted))
        if np.isnan(self.everyone.weights.null_weight).all():
            raise NotEstimable("no gene has a finite estimate on the training patients")
        self.notes = [correction.note] if correction.note else []
        self.notes += [
            f"{name} is too small to scale, so not trained on" for name in train.names if name not in self.train.names
        ]
        self.notes += [*self._weigher.notes, *self.everyone.weights.notes]
        self._folds, self._tests = Memo(2), Memo(1_000)

    def _positions(self, names: Sequence[str] | None) -> Ints:
        if names is None:
            return np.arange(len(self.features))
        if not len(names):
            return np.empty(0, np.int64)
        return np.flatnonzero(self.features.isin(names))

    def folds(self, numbers: Ints) -> list[Fold]:
        """Inner folds reuse the correction, which saw no outcome, and redo the screen."""

        def screen() -> list[Fold]:
            weights = self._weigher.without_each(numbers, self.wanted)
            return [Fold(numbers != number, found) for number, found in zip(np.unique(numbers), weights, strict=True)]

        return self._folds.get(fingerprint(numbers), screen)

    def corrected(self, test: View) -> Scaled:
        return self._tests.get(_identity(test), lambda: self.merged.apply(test))

    def positions_among(self, genes: pd.Index | None) -> tuple[Ints, int]:
        """Where the features are among a study's genes, and how many those are. Other features count as they come."""
        if genes is not None and len(genes) > len(self.features):
            positions = genes.get_indexer(self.features)
            if (positions >= 0).all():
                return positions, len(genes)
        return np.arange(len(self.features)), len(self.features)


def _scalable(view: View, correction: Correction) -> View:
    """Without the cohorts that are too small for the correction. If all are, it will say so itself."""
    large = [part.name for part in view.parts if len(part) >= correction.fewest_samples]
    return view.of_cohorts(large) if large else view
