"""Selector and learners on a training side, and each training patient's score from a fit that left them out."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from jointomics.arrays import Bools, Floats, Ints
from jointomics.engine.levels import levels_of, standardised, training_levels
from jointomics.engine.model import GeneScore, enough_genes
from jointomics.engine.screened import Fold, Screened
from jointomics.errors import NotEstimable, count
from jointomics.learners.base import Learner, Selector, TrainingSet
from jointomics.learners.weighted_sum import WeightedSum
from jointomics.parallel.threads import in_threads


@dataclass(frozen=True, eq=False)
class Published:
    """Somebody else's genes. Without ``weights``, they are learned on the training side."""

    name: str
    genes: Sequence[str]
    weights: Floats | None = None


Choice = int | Published
"""The genes that a model starts from: so many from the top of the screen, or a list."""


@dataclass(frozen=True, eq=False)
class Learned:
    """``scores`` are those of all training patients, also those that the fit left out."""

    gene_score: GeneScore
    scores: Floats
    notes: list[str]


@dataclass(frozen=True, eq=False)
class Recipe:
    """One selection of genes, which all the learners share."""

    choice: Choice
    selector: Selector | None
    learners: Sequence[Learner]

    @property
    def is_fixed(self) -> bool:
        """Whether the score learns nothing from any patient."""
        given = isinstance(self.choice, Published) and self.choice.weights is not None
        return given and self.selector is None and all(isinstance(learner, WeightedSum) for learner in self.learners)

    def learn(self, side: Screened, fold: Fold) -> list[Learned | NotEstimable]:
        """One for each learner."""
        try:
            genes, weights, notes = _choose(self.choice, side, fold)
            x = side.merged.train.block(genes).T
            training = _training_set(side, fold.kept, x, genes, weights)
            if self.selector is not None:
                selected = self.selector.select(training, side.seed)
                genes, x, training = genes[selected], x[:, selected], training.with_genes(selected)
        except NotEstimable as reason:
            return [reason] * len(self.learners)
        means = x.mean(axis=0)
        learned: list[Learned | NotEstimable] = []
        for learner in self.learners:
            try:
                scorer = learner.fit(training, side.seed)
                scores = scorer.risk(x)
                if not np.isfinite(scores).all():
                    raise NotEstimable("the model predicted missing or infinite scores")
                learned.append(Learned(GeneScore(genes, means, scorer), scores, notes))
            except NotEstimable as reason:
                learned.append(reason)
        return learned

    def cross_fit(self, side: Screened, numbers: Ints) -> Floats:
        """Learners x patients, in the folds with these ``numbers``. NaN where a fit failed or had nothing to say."""
        folds = side.folds(numbers)
        scores = np.empty((len(self.learners), len(numbers)))
        for fold, held_out in zip(folds, in_threads(partial(self._held_out, side), folds), strict=True):
            scores[:, ~fold.kept] = held_out
        return scores

    def _held_out(self, side: Screened, fold: Fold) -> Floats:
        scores = np.full((len(self.learners), np.count_nonzero(~fold.kept)), np.nan)
        if side.train.outcome[fold.kept].events:
            for number, learned in enumerate(self.learn(side, fold)):
                if isinstance(learned, Learned):
                    scores[number] = standard_scores(side, learned, fold.kept)[~fold.kept]
        return scores


def standard_scores(side: Screened, learned: Learned, kept: Bools) -> Floats:
    """Every fit has a scale of its own, so each is measured by its training patients, as the final one will be."""
    known = training_levels(learned.scores, side.train, kept, learned.gene_score.measured_in(side.merged.train))
    levels = levels_of(learned.scores, side.train, known)
    informative = np.array([level.sd > 0 for level in levels])[side.train.strata]
    return np.where(informative, standardised(learned.scores, side.train, levels), np.nan)


def _training_set(side: Screened, kept: Bools, x: Floats, genes: Ints, weights: Floats) -> TrainingSet:
    strata = np.unique(side.train.strata[kept], return_inverse=True)[1]
    if not kept.all():
        x = x.T.compress(kept, axis=1).T  # along the rows in memory, which is several times faster
    return TrainingSet(x, side.features[genes], side.train.outcome[kept], strata, weights)


def _choose(choice: Choice, side: Screened, fold: Fold) -> tuple[Ints, Floats, list[str]]:
    """Positions among the features, their weights, and notes."""
    if isinstance(choice, Published):
        places = side.features.get_indexer(choice.genes)
        weights = fold.weights.weight[places] if choice.weights is None else choice.weights
        found = np.flatnonzero((places >= 0) & np.isfinite(weights))
        found = found[np.argsort(places[found])]
        return places[found], weights[found], enough_genes(len(found), len(places))
    genes = fold.weights.strongest(side.wanted.pool, choice)
    if not len(genes):
        raise NotEstimable("no candidate gene has a finite estimate on the training patients")
    notes = [] if len(genes) == choice else [f"only {count(len(genes), 'gene')} to choose from"]
    return genes, fold.weights.weight[genes], notes
