"""Gene signatures in the engine: chosen by rank or published, scored as a weighted sum or by a learner."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

from jointomics.arrays import Floats, Ints, Table
from jointomics.corrections.base import Correction
from jointomics.corrections.scaled import Scaled
from jointomics.engine.calibration import calibrate
from jointomics.engine.gene_weights import GeneWeights, MetaAnalysis, weigh_genes
from jointomics.engine.nulls import draw_gene_sets
from jointomics.engine.protocol import Fits, Fitted, Method, Prediction
from jointomics.errors import NotEstimable, count
from jointomics.learners.base import Learner, Scorer, TrainingSet
from jointomics.learners.weighted_sum import WeightedSum
from jointomics.parallel.seeds import Seed
from jointomics.study.view import View

LEAST_SHARE_OF_GENES = 0.5


@dataclass(frozen=True, eq=False)
class Published:
    """Somebody else's genes. Without ``weights``, they are learned on the training side."""

    name: str
    genes: Sequence[str]
    weights: Floats | None = None


def enough_genes(found: int, wanted: int) -> list[str]:
    """A note if part of a signature is missing, and a refusal if most of it is."""
    share = f"{found:,} of {count(wanted, 'gene')}"
    if found < LEAST_SHARE_OF_GENES * wanted:
        raise NotEstimable(f"only {share} of the signature found, and at least {LEAST_SHARE_OF_GENES:.0%} are needed")
    return [] if found == wanted else [f"scored with {share}"]


class SignatureMethod(Method):
    """One merge and one screen serve every size or published signature, and every learner."""

    def __init__(
        self,
        method: Correction,
        choices: Sequence[int | Published],
        *,
        learners: Sequence[Learner] = (WeightedSum(),),
        nulls: int = 0,
        stratify: bool = False,
        calibrate: bool = True,
    ) -> None:
        self.calibrate = calibrate
        self.method, self.nulls, self.stratify = method, nulls, stratify
        self.variants = list(product(learners, choices))
        self.uses_test_expression = method.uses_test_expression
        self.holds_gil = method.holds_gil or any(learner.holds_gil for learner in learners)
        name_learners = any(learner.name != WeightedSum.name for learner in learners)
        self.labels = [
            {
                "method": method.name,
                **({"learner": learner.name} if name_learners else {}),
                **({"signature": c.name} if isinstance(c, Published) else {"size": c} if len(choices) > 1 else {}),
            }
            for learner, c in self.variants
        ]

    def fit(self, train: View, seed: Seed) -> Fits:
        weights = weigh_genes(self.method, train, seed, stratify=self.stratify)
        fits: list[Fitted | NotEstimable] = []
        for learner, choice in self.variants:
            try:
                fits.append(FittedSignature(self, train, weights, choice, learner, seed))
            except NotEstimable as reason:
                fits.append(reason)
        return fits


class FittedSignature:
    """``genes`` are positions among the split's genes. ``cut`` is None where the test median is used."""

    def __init__(
        self, method: SignatureMethod, train: View, all_genes: GeneWeights, choice: int | Published,
        learner: Learner, seed: Seed,
    ) -> None:  # fmt: skip
        self.all_genes, self._nulls, self._seed = all_genes, method.nulls, seed
        self.genes, self.weights, chosen_notes = _choose(choice, all_genes.merged.features, all_genes)
        self.names = all_genes.merged.features.to_numpy()[self.genes]
        self.notes = [*filter(None, [method.method.note]), *all_genes.notes, *chosen_notes]
        self._learner: Scorer | None = None
        if not isinstance(learner, WeightedSum):
            x = all_genes.merged.train.block(self.genes).T
            training = TrainingSet(x, pd.Index(self.names), train.outcome, train.strata, self.weights)
            self._learner = learner.fit(training, seed)
            linear = self._learner.weights
            self.weights = np.full(len(self.genes), np.nan) if linear is None else linear
        self._hazards = None
        if method.calibrate:
            self._hazards = calibrate(train, _centred(self._risk(all_genes.merged.train), train))
        self.cut = (
            None if isinstance(method.method, MetaAnalysis) else float(np.median(self._risk(all_genes.merged.train)))
        )

    def _risk(self, scaled: Scaled) -> Floats:
        if self._learner is not None:
            return self._learner.risk(scaled.block(self.genes).T)
        return np.asarray(scaled.scores(self.genes[None], self.weights[None])[0])

    def predict(self, test: View) -> Prediction:
        scaled, notes, null_risks = self.all_genes.merged.apply(test), list(self.notes), None
        risk = self._risk(scaled)
        if self._nulls and len(self.genes) < len(self.all_genes.ranking):
            drawn = draw_gene_sets(self.all_genes.ranking, len(self.genes), self._nulls, self._seed)
            null_risks = scaled.scores(drawn, self.all_genes.weight[drawn])
        elif self._nulls:
            notes.append("no random signatures, since the signature holds every gene")
        cut = np.median(risk) if self.cut is None else self.cut
        prediction = Prediction(risk=risk, high_risk=risk >= cut, null_risks=null_risks, notes=notes)
        if self._hazards is None:
            return prediction
        terms = _centred(risk, test)
        incidence = partial(self._hazards.incidence, terms, test)
        return replace(prediction, log_hazard=self._hazards.log_hazard(terms), incidence=incidence)

    def tables(self) -> Mapping[str, Table]:
        return {"signatures": {"gene": self.names, "weight": self.weights, "p": self.all_genes.p(self.genes)}}


def _centred(score: Floats, view: View) -> Floats:
    means = np.bincount(view.strata, score) / np.bincount(view.strata)
    return np.asarray(score - means[view.strata])[:, None]


def _choose(choice: int | Published, features: pd.Index, all_genes: GeneWeights) -> tuple[Ints, Floats, list[str]]:
    if not isinstance(choice, Published):
        genes = all_genes.ranking[:choice]
        notes = [] if len(genes) == choice else [f"only {count(len(genes), 'gene')} to choose from"]
        return genes, all_genes.weight[genes], notes
    places = features.get_indexer(choice.genes)
    weights = all_genes.weight[places] if choice.weights is None else choice.weights
    found = np.flatnonzero((places >= 0) & np.isfinite(weights))
    found = found[np.argsort(places[found])]
    return places[found], weights[found], enough_genes(len(found), len(places))
