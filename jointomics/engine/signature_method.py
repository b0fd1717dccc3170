"""Gene models in the engine: from a training side to a calibrated ``Model``, judged beside random genes."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from jointomics.arrays import Floats, Ints, Table
from jointomics.clinical.covariates import learn_covariates
from jointomics.corrections.base import Correction
from jointomics.engine.calibration import fit_slopes
from jointomics.engine.cross_fitting import Choice, Learned, Published, Recipe, standard_scores
from jointomics.engine.gene_weights import MetaAnalysis
from jointomics.engine.hazards import Hazards
from jointomics.engine.inner_folds import calibration_folds, choice_folds
from jointomics.engine.levels import training_levels
from jointomics.engine.model import Calibration, Model
from jointomics.engine.nulls import draw_gene_sets
from jointomics.engine.protocol import Fits, Fitted, Labels, Method, Prediction
from jointomics.engine.screened import Screened, Screening
from jointomics.errors import NotEstimable
from jointomics.learners.base import Learner, Selector
from jointomics.learners.weighted_sum import WeightedSum
from jointomics.parallel.seeds import Seed
from jointomics.study.view import View
from jointomics.survival.evaluation import Evaluation

NO_SELECTOR = "none"


class SignatureMethod(Method):
    """One merge and one screen serve every size or published signature, and one selection every learner.

    Parameters
    ----------
    method
        The correction, or a ``Screening`` that further methods share.
    choices, selector, learners
        There is a model for each learner and choice.
    nulls, study_genes
        The number of random signatures, and the sorted genes from which every split draws them.
    stratify
        Screen within cohorts. A ``Screening`` has its own setting.
    calibrate
        Cross-fit the score, and give absolute risks.
    with_covariates
        Join the score and the study's covariates in one model.
    compete
        Give each model the ``inner_c`` by which ``Best`` chooses.
    """

    def __init__(
        self,
        method: Correction | Screening,
        choices: Sequence[Choice],
        *,
        selector: Selector | None = None,
        learners: Sequence[Learner] = (WeightedSum(),),
        nulls: int = 0,
        study_genes: pd.Index | None = None,
        stratify: bool = False,
        calibrate: bool = True,
        with_covariates: bool = False,
        compete: bool = False,
    ) -> None:
        self.screening = method if isinstance(method, Screening) else screening_for(method, choices, stratify=stratify)
        self.recipes = [Recipe(choice, selector, learners) for choice in choices]
        self.nulls, self.study_genes = nulls, study_genes
        self.calibrate, self.with_covariates, self.compete = calibrate, with_covariates, compete
        correction = self.screening.correction
        self.uses_test_expression = correction.uses_test_expression
        self.holds_gil = any(part is not None and part.holds_gil for part in (correction, selector, *learners))
        self.full_labels = [
            _labels(correction, selector, learner, choice) for learner in learners for choice in choices
        ]
        self.label_with(label_columns(choices, [selector], learners))

    def label_with(self, columns: Sequence[str]) -> None:
        """Methods of one run name their rows by the same columns."""
        self.labels = [{name: labels[name] for name in columns if name in labels} for labels in self.full_labels]

    def uncalibrated(self) -> SignatureMethod:
        other = copy.copy(self)
        other.calibrate = False
        return other

    def fit(self, train: View, seed: Seed) -> Fits:
        side = self.screening.of(train, seed)
        by_choice = [self._fit_recipe(recipe, side) for recipe in self.recipes]
        return [fit for by_learner in zip(*by_choice, strict=True) for fit in by_learner]

    def _fit_recipe(self, recipe: Recipe, side: Screened) -> list[Fitted | NotEstimable]:
        finals = recipe.learn(side, side.everyone)
        if not any(isinstance(final, Learned) for final in finals):
            return [final for final in finals if isinstance(final, NotEstimable)]
        to_calibrate = to_choose = None
        if self.calibrate or self.with_covariates:
            to_calibrate = _CrossFitted.of(recipe, side, finals, calibration_folds(side.train, side.seed))
        if self.compete:
            folds = choice_folds(side.train, side.seed)
            to_choose = to_calibrate
            if to_choose is None or not np.array_equal(folds, to_choose.folds):
                to_choose = _CrossFitted.of(recipe, side, finals, folds)

        fits: list[Fitted | NotEstimable] = []
        for number, final in enumerate(finals):
            try:
                if isinstance(final, NotEstimable):
                    raise final
                model, notes = self._model(side, final, None if to_calibrate is None else to_calibrate.scores[number])
                inner_c = None
                if to_choose is not None:
                    inner_c = self._inner_c(side, to_choose.scores[number], to_choose.folds)
                fits.append(FittedSignature(self, side, model, [*side.notes, *final.notes, *notes], inner_c))
            except NotEstimable as reason:
                fits.append(reason)
        return fits

    def _model(self, side: Screened, final: Learned, cross_fitted: Floats | None) -> tuple[Model, list[str]]:
        train, merged, correction = side.train, side.merged, self.screening.correction
        levels = training_levels(final.scores, train, side.everyone.kept, final.gene_score.measured_in(merged.train))
        cut: float | None = float(np.median(final.scores))
        if isinstance(correction, MetaAnalysis) or correction.leaves_cohort_differences:
            cut = None
        model = Model(correction, merged.fitted, train.genes, final.gene_score, levels, cut, None)
        notes = [] if len(final.gene_score.used) else ["the learner gave no gene a weight"]
        if cross_fitted is None:
            return model, notes

        terms, spread = self._terms(side, cross_fitted)
        try:
            slopes = fit_slopes(train, terms)
        except NotEstimable as reason:
            if self.with_covariates:
                raise
            return model, [*notes, f"no absolute risks: {reason}"]
        hazards = Hazards.learn(train, terms, slopes.coef)
        covariates = learn_covariates(train) if self.with_covariates else None
        if self.with_covariates:
            cut = float(np.median(hazards.log_hazard(terms)))
        # A fit spreads its own patients more widely than later patients of their cohort.
        levels = {name: replace(level, sd=level.sd * spread) for name, level in levels.items()}
        model = replace(model, levels=levels, cut=cut, calibration=Calibration(slopes, hazards, covariates))
        return model, [*notes, *slopes.notes]

    def _terms(self, side: Screened, cross_fitted: Floats) -> tuple[Floats, float]:
        """The score with an SD of 1 and any covariates, and the SD that the score had."""
        known = cross_fitted[~np.isnan(cross_fitted)]
        spread = float(np.sqrt(np.mean(known**2))) if known.any() else 1.0
        columns = [np.nan_to_num(cross_fitted) / spread]
        if self.with_covariates:
            columns.append(learn_covariates(side.train).encode(side.train.covariates).to_numpy())
        return np.column_stack(columns), spread

    def _inner_c(self, side: Screened, cross_fitted: Floats, folds: Ints) -> float:
        """Patients are compared within their cohort and fold. Where a fit failed they tie, which counts as chance."""
        train, terms = side.train, self._terms(side, cross_fitted)[0]
        try:
            coef = fit_slopes(train, terms).coef if self.with_covariates else np.ones(1)
            held_out = Evaluation(train.outcome, train.strata * (folds.max() + 1) + folds)
            return float(held_out.c_index((terms * coef).sum(axis=1))[0])
        except NotEstimable:
            return np.nan


@dataclass(frozen=True, eq=False)
class _CrossFitted:
    """``scores`` is learners x patients."""

    folds: Ints
    scores: Floats

    @staticmethod
    def of(recipe: Recipe, side: Screened, finals: Sequence[Learned | NotEstimable], folds: Ints) -> _CrossFitted:
        if not recipe.is_fixed:
            return _CrossFitted(folds, recipe.cross_fit(side, folds))
        fixed = [standard_scores(side, final, side.everyone.kept) for final in finals if isinstance(final, Learned)]
        return _CrossFitted(folds, np.array(fixed))


def screening_for(
    correction: Correction,
    choices: Sequence[Choice],
    *,
    candidates: Sequence[str] | None = None,
    stratify: bool = False,
    shared: bool = False,
) -> Screening:
    top = max((choice for choice in choices if not isinstance(choice, Published)), default=0)
    listed = {gene for choice in choices if isinstance(choice, Published) for gene in choice.genes}
    return Screening(correction, top, sorted(listed), candidates, stratify, shared)


def label_columns(
    choices: Sequence[Choice], selectors: Sequence[Selector | None], learners: Sequence[Learner]
) -> list[str]:
    """A table has no column for what was left at its default."""
    needed = {
        "method": True,
        "selector": any(selector is not None for selector in selectors),
        "learner": any(learner.name != WeightedSum.name for learner in learners),
        "signature": True,
        "size": len(choices) > 1,
    }
    return [name for name, is_needed in needed.items() if is_needed]


def _labels(correction: Correction, selector: Selector | None, learner: Learner, choice: Choice) -> Labels:
    labels = {
        "method": correction.name,
        "selector": selector.name if selector else NO_SELECTOR,
        "learner": learner.name,
    }
    if isinstance(choice, Published):
        return {**labels, "signature": choice.name}
    return {**labels, "size": choice}


@dataclass(frozen=True, eq=False)
class FittedSignature:
    """A model with the training side that it came from. ``inner_c`` is None unless it competes for ``Best``."""

    method: SignatureMethod
    side: Screened
    model: Model
    notes: list[str]
    inner_c: float | None

    def predict(self, test: View) -> Prediction:
        prediction = self.model.predict(test, self.side.corrected(test))
        prediction = replace(prediction, notes=[*self.notes, *prediction.notes])
        return beside_random_genes(prediction, self.model.gene_score.used, self.method, self.side, test)

    @property
    def p(self) -> Floats:
        return self.side.everyone.weights.p(self.model.gene_score.genes)

    def tables(self) -> Mapping[str, Table]:
        gene_score, calibration = self.model.gene_score, self.model.calibration
        weights = gene_score.scorer.weights
        genes = {
            "gene": self.side.features[gene_score.genes].to_numpy(object),
            "weight": np.nan if weights is None else weights,
            "p": self.p,
        }
        if calibration is None or calibration.covariates is None:
            return {"signatures": genes}
        return {"signatures": genes, "cox_model": calibration.table()}


def beside_random_genes(
    prediction: Prediction, genes: Ints, method: SignatureMethod, side: Screened, test: View
) -> Prediction:
    """Like with like: the model's ``genes`` and the random ones are all summed with their weights from the screen."""
    if not method.nulls:
        return prediction
    scaled, weights = side.corrected(test), side.everyone.weights.null_weight
    is_usable = np.isfinite(weights) & scaled.has.any(axis=0)
    genes, usable = genes[is_usable[genes]], np.flatnonzero(is_usable)
    if len(genes) in (0, len(usable)):
        reason = "holds every gene" if len(genes) else "has no gene with a training weight"
        return replace(prediction, notes=[*prediction.notes, f"no random signatures, since the signature {reason}"])
    positions, total = side.positions_among(method.study_genes)
    feature_at = np.zeros(total, np.int64)
    feature_at[positions] = np.arange(len(positions))
    drawn = feature_at[draw_gene_sets(positions[usable], total, len(genes), method.nulls, Seed(side.seed.root))]
    rival = scaled.scores(genes[None], weights[None, genes])[0]
    return replace(prediction, null_scores=scaled.scores(drawn, weights[drawn]), null_rival=rival)
