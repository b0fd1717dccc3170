"""Published weights, which need no training side: each test cohort is scored with the genes that it has."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from jointomics.arrays import Floats, Table
from jointomics.corrections.base import Correction
from jointomics.corrections.merged import Merged
from jointomics.engine.cross_fitting import Published
from jointomics.engine.levels import levels_of
from jointomics.engine.model import enough_genes_in
from jointomics.engine.protocol import Fits, Prediction
from jointomics.engine.signature_method import FittedSignature, SignatureMethod, beside_random_genes
from jointomics.errors import NotEstimable
from jointomics.learners.base import LinearScore
from jointomics.parallel.seeds import Seed
from jointomics.study.view import Part, View


class GivenWeights(SignatureMethod):
    """All its choices are ``Published`` with weights. Training patients, if any, give the cut and the risks."""

    needs_training = False
    needs_shared_genes = False

    def fit(self, train: View, seed: Seed) -> Fits:
        trained: Fits = [NotEstimable("no training cohort has its genes")] * len(self.recipes)
        if not train.parts:
            trained = [NotEstimable("there are no training patients")] * len(self.recipes)
        elif len(train.genes):
            try:
                trained = super().fit(train, seed)
            except NotEstimable as reason:
                trained = [reason] * len(self.recipes)
        alone = _OnItsOwn(self.screening.correction, seed)
        fits = []
        for recipe, fit in zip(self.recipes, trained, strict=True):
            assert isinstance(recipe.choice, Published)
            assert isinstance(fit, FittedSignature | NotEstimable)
            fits.append(FittedGiven(recipe.choice, fit, alone, self.with_covariates))
        return fits


class _OnItsOwn:
    """Corrects each test cohort alone on all its genes, once for all signatures."""

    def __init__(self, correction: Correction, seed: Seed) -> None:
        self._correction, self._seed = correction, seed
        self._merged: dict[str, Merged] = {}

    def scores(self, published: Published, part: Part, test: View) -> tuple[Floats, list[str]]:
        assert published.weights is not None
        if part.name not in self._merged:
            every_gene = replace(part, gene_rows=np.arange(len(part.matrix.genes)))
            self._merged[part.name] = Merged(self._correction, View((every_gene,), part.matrix.genes), self._seed)
        merged = self._merged[part.name]
        places = merged.features.get_indexer(published.genes)
        found = np.flatnonzero(places >= 0)
        found = found[np.argsort(places[found])]
        notes = enough_genes_in(part.name, len(found), len(places), test)
        return LinearScore(published.weights[found]).risk(merged.train.block(places[found]).T), notes


@dataclass(frozen=True, eq=False)
class FittedGiven:
    published: Published
    trained: FittedSignature | NotEstimable
    alone: _OnItsOwn
    with_covariates: bool

    @property
    def inner_c(self) -> float | None:
        return self.trained.inner_c if isinstance(self.trained, FittedSignature) else None

    def predict(self, test: View) -> Prediction:
        trained = self.trained
        if isinstance(trained, FittedSignature) and not self._has_further_genes(test):
            for part in test.parts:  # half of the genes in training may be far fewer than half of the signature
                self._require_enough(part, test)
            return trained.predict(test)
        if isinstance(trained, NotEstimable) and self.with_covariates:
            raise NotEstimable(f"the score cannot be joined with covariates: {trained}")

        by_cohort = [self.alone.scores(self.published, part, test) for part in test.parts]
        scores = np.concatenate([scores for scores, _ in by_cohort])
        notes = [note for _, cohort_notes in by_cohort for note in cohort_notes]
        medians = np.array([level.median for level in levels_of(scores, test, {})])
        high_risk = scores >= medians[test.strata]
        if isinstance(trained, NotEstimable):
            notes.append(f"groups cut at the test median, and no absolute risks or random signatures: {trained}")
            return Prediction(score=scores, high_risk=high_risk, notes=notes)
        # The training cohorts' levels and cut belong to a sum of fewer genes. Its slope per SD still applies.
        prediction = replace(trained.model, levels={}).from_scores(scores, test)
        if not self.with_covariates:
            prediction = replace(prediction, high_risk=high_risk)
            notes.append("groups cut at the test median, since training lacks some of the genes")
        prediction = replace(prediction, notes=[*notes, *prediction.notes])
        return beside_random_genes(prediction, trained.model.gene_score.used, trained.method, trained.side, test)

    def _has_further_genes(self, test: View) -> bool:
        """Whether a test cohort has genes of the signature that the split lacks."""
        outside = [gene for gene in self.published.genes if gene not in test.genes]
        return any(gene in part.matrix.genes for gene in outside for part in test.parts)

    def _require_enough(self, part: Part, test: View) -> None:
        if any(gene in test.genes for gene in self.published.genes):  # and not features such as components
            found = sum(gene in part.matrix.genes for gene in self.published.genes)
            enough_genes_in(part.name, found, len(self.published.genes), test)

    def tables(self) -> Mapping[str, Table]:
        """Every gene as given. Only those that were screened have a ``p``."""
        tables, p = {}, {}
        if isinstance(self.trained, FittedSignature):
            tables = dict(self.trained.tables())
            p = dict(zip(tables["signatures"]["gene"], self.trained.p, strict=True))
        genes = list(self.published.genes)
        given = {"gene": genes, "weight": self.published.weights, "p": [p.get(gene, np.nan) for gene in genes]}
        return {**tables, "signatures": given}
