"""multivariable_cox.tsv: a Cox model of the score and the covariates in each test cohort."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from jointomics.analyses.validate.by_cohort import widening_of
from jointomics.analyses.validate.tested_models import Round, TestedModel
from jointomics.arrays import Table
from jointomics.engine.complete_cases import CompleteCases
from jointomics.engine.measures import HR_SD
from jointomics.engine.splits import CV
from jointomics.errors import NotEstimable
from jointomics.study.outcome import Outcome
from jointomics.survival.evaluation import Evaluation, wald_columns
from jointomics.survival.screen import screen_genes

SCORE_TERM = "score, per SD"


def multivariable_tables(
    model: TestedModel, outcomes: Mapping[str, Outcome], covariates: Mapping[str, pd.DataFrame]
) -> Iterator[Table]:
    """In ``cv`` the scores are those of the first repeat, and the score's variance is widened for shared patients."""
    if model.holds_covariates or not covariates:
        return
    factor = widening_of(HR_SD, model) if model.design == CV else 1.0
    for cohort, rounds in model.rounds().items():
        for tested in rounds[:1] if model.design == CV else rounds:
            split = {} if model.design == CV else dict(zip(("train", "test"), tested.key, strict=True))
            try:
                rows = _fitted(tested, outcomes[cohort][tested.rows], covariates[cohort], factor)
            except NotEstimable as reason:
                rows = {"term": SCORE_TERM, **wald_columns("hr", np.nan, np.nan), "note": str(reason)}
            yield {**model.columns, **split, "cohort": cohort, **rows}


def _fitted(tested: Round, outcome: Outcome, covariates: pd.DataFrame, factor: float) -> Table:
    cases = CompleteCases.of(covariates.iloc[tested.rows], [covariates])
    score = Evaluation(outcome, tested.folds).standardised(tested.predicted["score"])
    fit = cases.fit(score, outcome, tested.folds)
    patients = outcome[cases.patients]
    terms = np.vstack([cases.terms.T, score[cases.patients]])
    alone = screen_genes(terms.__getitem__, len(terms), patients, strata=tested.folds[cases.patients])

    notes = np.full(len(terms), "", dtype=object)
    notes[fit.infinite] = "no finite estimate, as when a category has no event"
    notes[fit.aliased] = "it does not vary beside the other terms"
    coef = np.where(fit.aliased | fit.infinite, np.nan, fit.coef)
    stretch = np.append(np.ones(len(cases.names)), np.sqrt(factor))
    columns = {
        "term": np.array([*cases.names, SCORE_TERM], dtype=object),
        **wald_columns("hr", coef, fit.se * stretch),
        **wald_columns("hr_alone", alone.coef, alone.se * stretch),
    }
    score_first = {name: np.roll(values, 1) for name, values in columns.items()}
    return {**score_first, "n": len(patients), "events": patients.events, "note": np.roll(notes, 1)}
