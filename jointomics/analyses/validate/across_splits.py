"""Every table that judges a model over all its splits. Each model is one task for the executor."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from jointomics.analyses.validate.by_cohort import CohortEstimates, Quantity, estimates_by_cohort
from jointomics.analyses.validate.multivariable import multivariable_tables
from jointomics.analyses.validate.pairs import ModelPair, model_pairs
from jointomics.analyses.validate.random_genes import random_gene_rows
from jointomics.analyses.validate.ranking import ranking_tables
from jointomics.analyses.validate.risk_tables import (
    DecisionCurves,
    calibration_tables,
    decision_curves,
    decision_tables,
)
from jointomics.analyses.validate.summary import cohort_rows, summary_rows
from jointomics.analyses.validate.tested_models import TestedModel
from jointomics.arrays import Table
from jointomics.engine.intervals import Resamples
from jointomics.engine.plan import Plan
from jointomics.study.outcome import Outcome
from jointomics.survival.risk_curves import group_count


@dataclass(frozen=True, eq=False)
class _Patients:
    """What all the tasks share. It holds no expression."""

    outcomes: Mapping[str, Outcome]
    covariates: Mapping[str, pd.DataFrame]
    resamples: Resamples
    quantities: Sequence[Quantity]
    horizons: Sequence[float]
    groups: int


@dataclass(frozen=True, eq=False)
class _Assessment:
    estimates: dict[Quantity, CohortEstimates]
    decisions: DecisionCurves
    tables: dict[str, list[Table]] = field(default_factory=dict)


def across_splits(
    plan: Plan,
    models: Sequence[TestedModel],
    quantities: Sequence[Quantity],
    horizons: Sequence[float],
    resamples: Resamples,
) -> dict[str, list[Table]]:
    """The rows of one design, by table. Without ``quantities`` there is no summary."""
    study = plan.study
    outcomes = {cohort.name: cohort.require_outcome() for cohort in study}
    covariates = {c.name: c.clinical.reindex(columns=study.covariates) for c in study if study.covariates}
    tested = {place.cohort for model in models for place in model.places}
    groups = max(2, group_count(np.median([len(outcomes[name]) for name in tested])))
    patients = _Patients(outcomes, covariates, resamples, quantities, horizons, groups)

    pairs = model_pairs(models)
    is_whole = {model: False for pair in pairs for model in (pair.first, pair.second)} | dict.fromkeys(models, True)
    answers = plan.executor.map(_assess, patients, list(is_whole.items()), description="Summarising")
    assessed = dict(zip(is_whole, answers, strict=True))

    tables: dict[str, list[Table]] = defaultdict(list)
    against_chart = {pair.whole: pair for pair in pairs if pair.second.is_clinical}
    for model in models:
        for name, rows in assessed[model].tables.items():
            tables[name] += rows
        tables["decision_curve"] += _decisions(model, against_chart.get(model), assessed)
    tables["random_genes"] += random_gene_rows(models)
    if quantities:
        summary = summary_rows(models, pairs, {model: answer.estimates for model, answer in assessed.items()})
        tables["summary"] = [row.cells for row in summary]
        tables |= ranking_tables(summary)
    return tables


def _assess(patients: _Patients, task: tuple[TestedModel, bool]) -> _Assessment:
    """A model that was cut down for a comparison needs only what is compared."""
    model, is_whole = task
    quantities = [quantity for quantity in patients.quantities if is_whole or quantity.measure.compared]
    estimates = estimates_by_cohort(model, quantities, patients.outcomes, patients.resamples)
    decisions = decision_curves(model, patients.horizons, patients.outcomes)
    tables: dict[str, list[Table]] = {}
    if is_whole:
        tables["cohort_metrics"] = list(cohort_rows(model, estimates))
        tables["calibration"] = calibration_tables(model, patients.horizons, patients.outcomes, patients.groups)
        tables["multivariable_cox"] = list(multivariable_tables(model, patients.outcomes, patients.covariates))
    return _Assessment(estimates, decisions, tables)


def _decisions(model: TestedModel, pair: ModelPair | None, assessed: Mapping[TestedModel, _Assessment]) -> list[Table]:
    """The clinical model's curve stands beside a gene model's only on patients whose covariates were recorded."""
    curves = assessed[model].decisions
    if pair is None:
        return list(decision_tables(model, "all", curves, {}))
    clinical = assessed[pair.second].decisions
    if pair.first is model:
        return list(decision_tables(model, "all", curves, clinical))
    recorded = decision_tables(model, "recorded", assessed[pair.first].decisions, clinical)
    return [*decision_tables(model, "all", curves, {}), *recorded]
