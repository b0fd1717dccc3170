"""The ways to add genes to a fitted clinical model."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from jointomics.arrays import Floats, Ints, outside_each_fold
from jointomics.corrections.scaled import Scaled
from jointomics.described import Described, by_name, resolve
from jointomics.engine.calibration import fit_slopes
from jointomics.engine.inner_folds import calibration_folds
from jointomics.errors import InputError, NotEstimable
from jointomics.estimators import failures_of, fresh_copy, is_estimator, one_line, takes
from jointomics.learners.base import Learner, Scorer, TrainingSet
from jointomics.learners.catalogue import LEARNERS, learners_of
from jointomics.learners.offset.boosting import Boosting
from jointomics.learners.offset.genes import Genes
from jointomics.learners.offset.lasso import Lasso
from jointomics.learners.offset.problem import Problem
from jointomics.learners.outside import predictions
from jointomics.parallel.seeds import Seed
from jointomics.study.view import View

LASSO, BOOSTING = "lasso", "boosting"
NO_WEIGHT = "beside the clinical model the genes did not predict in the inner folds, so they have no weight"


@dataclass(frozen=True, eq=False)
class CorrectedPatients:
    """Training patients with their corrected ``values``. Levels that keep the same patients share one."""

    view: View
    values: Scaled
    names: pd.Index

    @cached_property
    def standardised(self) -> Genes:
        return Genes(self.values.block, len(self.names), self.view.strata)


@dataclass(frozen=True, eq=False)
class AddedGenes:
    """The combined log hazard is ``clinical_slope`` times the clinical one, plus ``score``."""

    genes: Ints
    """The positions of the genes that the score reads. Without any, the two models are the same."""
    weights: Floats
    """NaN where the score is not linear."""
    score: Callable[[Scaled, Floats], Floats]
    """From corrected patients and their clinical log hazard."""
    training_score: Floats
    """What the baseline hazards are learned from."""
    clinical_slope: float = 1.0
    notes: Sequence[str] = ()


class Addition(Described, ABC):
    holds_gil = False

    @abstractmethod
    def fit(self, patients: CorrectedPatients, clinical: Floats, seed: Seed) -> AddedGenes:
        """``clinical`` is the patients' log hazard under the clinical model. May raise ``NotEstimable``."""


class OffsetLearner(Addition):
    """Our lasso or boosting, over all genes, with the clinical model as a fixed offset."""

    def __init__(self, name: str, learner: Lasso | Boosting, sentence: str) -> None:
        self.name, self.learner = name, learner
        self.sentence = f"{sentence}, with the clinical linear predictor as a fixed offset"
        self._stream = name  # renaming a row changes no result

    def fit(self, patients: CorrectedPatients, clinical: Floats, seed: Seed) -> AddedGenes:
        problem = Problem(patients.standardised, patients.view.outcome, clinical)
        tuned = self.learner.fit(problem, seed.child(self._stream).generator())
        genes, weights = tuned.selection.genes, tuned.selection.coef

        def score(values: Scaled, clinical: Floats) -> Floats:
            return np.asarray((values.block(genes) * weights[:, None]).sum(axis=0))

        return AddedGenes(genes, weights, score, score(patients.values, clinical), notes=tuned.notes)


class OffsetEstimator(Addition):
    """An estimator whose ``fit`` takes ``offset``. It gets all genes, and must predict a log hazard."""

    holds_gil = True

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator
        self.name = type(estimator).__name__
        self.sentence = f"{one_line(estimator)}, with the clinical linear predictor as a fixed offset"

    def fit(self, patients: CorrectedPatients, clinical: Floats, seed: Seed) -> AddedGenes:
        estimator = fresh_copy(self.estimator, seed.child("learner").integer())
        further: dict[str, Any] = {"offset": clinical.copy()}
        if takes(estimator.fit, "strata"):
            further["strata"] = patients.view.strata

        def frame(values: Scaled) -> pd.DataFrame:
            return pd.DataFrame(values.matrix(), columns=patients.names, copy=False)

        with failures_of(self.name):
            estimator.fit(frame(patients.values), patients.view.outcome.structured(), **further)

        def score(values: Scaled, clinical: Floats) -> Floats:
            if takes(estimator.predict, "offset"):
                return predictions(estimator, frame(values), offset=clinical.copy()) - clinical
            return predictions(estimator, frame(values))

        weights = np.full(len(patients.names), np.nan)
        if np.shape(getattr(estimator, "coef_", ())) == weights.shape:
            weights = np.asarray(estimator.coef_, np.float64)
        genes = np.flatnonzero(weights != 0)
        return AddedGenes(genes, weights[genes], score, score(patients.values, clinical))


class CrossFitted(Addition):
    """Any other learner. It learns from the genes that best fit what the clinical model leaves unexplained.

    Its scores of its own training patients would outweigh any chart. So a Cox model weighs it against the clinical
    model on scores from fits, screen included, that left the patient's fold out.
    """

    def __init__(self, learner: Learner, screened: int) -> None:
        self.learner, self.screened = learner, screened
        self.name, self.holds_gil = learner.name, learner.holds_gil
        self.sentence = (
            f"{learner.sentence} on the {screened} genes that best fitted the clinical model's residuals, whose "
            "cross-fitted score joined the clinical linear predictor in a Cox model"
        )

    def fit(self, patients: CorrectedPatients, clinical: Floats, seed: Seed) -> AddedGenes:
        fold_of = calibration_folds(patients.view, seed)
        inner = outside_each_fold(fold_of)
        members = np.array([*inner, np.ones(len(fold_of), np.bool_)])
        problem = Problem(patients.standardised, patients.view.outcome, clinical)
        _, residuals = problem.likelihoods(np.tile(clinical, (len(members), 1)), members.astype(np.float64))
        products = residuals.astype(np.float32) @ patients.standardised.single.T

        cross_fitted = np.empty(len(fold_of))
        for number, kept in enumerate(inner):
            _, x, scorer = self._learn(patients, kept, products[number], seed.child("fold", number))
            cross_fitted[~kept] = scorer.risk(x[~kept]) - scorer.risk(x[kept]).mean()
        genes, x, scorer = self._learn(patients, members[-1], products[-1], seed)
        centre = scorer.risk(x).mean()
        if not np.isfinite(cross_fitted + centre).all():
            raise NotEstimable(f"{self.name} predicted missing or infinite scores")
        slope, clinical_slope = fit_slopes(patients.view, np.column_stack([cross_fitted, clinical])).coef

        def score(values: Scaled, clinical: Floats) -> Floats:
            return np.asarray(slope * (scorer.risk(values.block(genes).T) - centre))

        if slope == 0:
            return AddedGenes(genes[:0], np.empty(0), score, np.zeros(len(clinical)), notes=[NO_WEIGHT])
        weights = np.full(len(genes), np.nan) if scorer.weights is None else slope * scorer.weights
        return AddedGenes(genes[weights != 0], weights[weights != 0], score, slope * cross_fitted, clinical_slope)

    def _learn(self, patients: CorrectedPatients, kept: Any, products: Any, seed: Seed) -> tuple[Ints, Floats, Scorer]:
        """Screen and fit on the ``kept`` patients. Return the genes, everyone's values of them, and the fit."""
        outcome = patients.view.outcome[kept]
        genes = np.sort(np.argsort(-np.abs(products), kind="stable")[: self.screened])
        genes = genes[products[genes] != 0]
        if not len(genes) or not outcome.events:
            raise NotEstimable("an inner fold has no event, or no gene that varies")
        # One Newton step from 0: a standardised gene's information is about the number of events.
        coef = products[genes] / outcome.events / patients.standardised.spread[genes]
        x = np.ascontiguousarray(patients.values.block(genes).T)
        training = TrainingSet(x[kept], patients.names[genes], outcome, patients.view.strata[kept], coef)
        return genes, x, self.learner.fit(training, seed)


def additions_of(given: Any, l1_ratio: float, screened: int) -> list[Addition]:
    """From a name, an estimator, a list of these, or a mapping that names them."""
    lasso, boosting = Lasso(l1_ratio), Boosting()
    penalty = "the lasso" if l1_ratio == 1 else f"an elastic net (l1 ratio {l1_ratio:g})"
    with_offset = by_name(
        OffsetLearner(LASSO, lasso, f"{penalty} at the least {lasso.folds}-fold cross-validated deviance"),
        OffsetLearner(
            BOOSTING,
            boosting,
            f"componentwise boosting (step {boosting.learning_rate:g}), stopped by {boosting.resamples} "
            "bootstrap samples",
        ),
    )
    others = {name: CrossFitted(learner, screened) for name, learner in LEARNERS.items() if name not in with_offset}
    catalogue: Mapping[str, Addition] = {**with_offset, **others}

    def adopt(estimator: Any) -> Addition:
        if is_estimator(estimator, "predict") and takes(estimator.fit, "offset"):
            return OffsetEstimator(estimator)
        return CrossFitted(learners_of(estimator)[0], screened)

    chosen = resolve("learner", given, catalogue, adopt) or [with_offset[BOOSTING if l1_ratio == 1 else LASSO]]
    if l1_ratio != 1 and not any(getattr(addition, "learner", None) is lasso for addition in chosen):
        raise InputError("l1_ratio is a setting of the lasso. Add that learner, or leave the setting out.")
    return chosen
