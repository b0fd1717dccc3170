"""summary.tsv: each model pooled over its test cohorts, and paired differences between models.

A cohort counts once: where several splits test it, their estimates are averaged first, and so are their
bootstrap deviations, which come from the same resamples of its patients.
"""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import partial
from itertools import combinations, product
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from jointomics.analyses.validate.by_cohort import MEASURES
from jointomics.arrays import Floats
from jointomics.engine.clinical_cox import CLINICAL
from jointomics.engine.intervals import split_inflation, standard_error
from jointomics.engine.metric import joined
from jointomics.engine.splits import CV
from jointomics.engine.tables import stack
from jointomics.errors import NotEstimable
from jointomics.learners.catalogue import WEIGHTED_SUM
from jointomics.meta_analysis.hartung_knapp import PooledEffect, normal_effect, pool_with_hartung_knapp
from jointomics.study.study import Study
from jointomics.survival.curves import at_risk
from jointomics.survival.follow_up import ratio

MODEL_COLUMNS = ("method", "learner", "signature", "size")
SPLIT_COLUMNS = ("train", "test", "repeat", "fold")
MOST_SIGNATURES_COMPARED = 20
CONDITIONAL = "conditional on the fitted signatures"
NOTHING = PooledEffect(np.nan, np.nan, np.nan, np.nan)

Row = dict[str, Any]


def model_name(labels: Row) -> str:
    """Such as "combat" or "combat, forest, 50 genes"."""
    known = {name: labels[name] for name in MODEL_COLUMNS if not pd.isna(labels.get(name))}
    return ", ".join(f"{value} genes" if name == "size" else str(value) for name, value in known.items())


@dataclass(frozen=True, eq=False)
class _Estimate:
    cohort: str
    value: float
    se: float


@dataclass(frozen=True, eq=False)
class _Model:
    """``results[measure][cohort][split]`` is the estimate followed by its deviations."""

    labels: Row
    results: dict[str, dict[str, dict[Any, Floats]]]


def summarise(
    by_cohort: pd.DataFrame, study: Study, horizon: float, fixed: Collection[str] = ()
) -> dict[str, pd.DataFrame]:
    """The tables ``summary`` and ``cohort_metrics``. ``fixed`` names the signatures whose weights were given."""
    summary: list[Row] = []
    cohorts: list[Row] = []
    for design, rows in by_cohort.groupby("design", sort=False):
        models = _models(rows)
        inflation = partial(_inflation, design, rows.test.nunique(), fixed)
        for model, measure in product(models, MEASURES):
            estimates, start = _averaged(model.results[measure]), {"design": design, **model.labels}
            within = inflation(measure, model) if design == CV else 1.0
            cohorts += [start | _cohort_row(own, measure, within, study, horizon) for own in estimates]
            effect, used = _pooled(estimates, measure, inflation(measure, model))
            left_out = [name for name in model.results[measure] if name not in {own.cohort for own in used}]
            notes = [f"not estimable in {name}" for name in left_out]
            summary.append(start | {"versus": None} | _summary_row(effect, used, measure, study, horizon, notes))
        for (first, second), measure in product(_comparisons(models), MEASURES):
            used = _averaged(_paired(first.results[measure], second.results[measure]))
            effect = asdict(_difference(used, study, inflation(measure, first, second)))
            row = _summary_row(effect, used, measure, study, horizon, ["paired difference in these cohorts"])
            row["metric"] = "log_hr_sd" if measure == "hr_sd" else measure
            summary.append({"design": design, **first.labels, "versus": model_name(second.labels), **row})
    return {"summary": stack(summary), "cohort_metrics": stack(cohorts)}


def _inflation(design: str, test_sets: int, fixed: Collection[str], measure: str, *models: _Model) -> float:
    """Given weights learn nothing from any patient. Hazard ratios vary more still in small folds."""
    given = (
        m.labels.get("signature") in fixed and m.labels.get("learner", WEIGHTED_SUM) == WEIGHTED_SUM for m in models
    )
    if all(given):
        return 1.0
    return 3.5 if design == CV and measure == "hr_sd" else split_inflation(design, test_sets)


def _models(rows: pd.DataFrame) -> list[_Model]:
    models: dict[str, _Model] = {}
    for row in rows.to_dict("records"):
        labels = {name: row[name] for name in MODEL_COLUMNS if not pd.isna(row.get(name))}
        model = models.setdefault(model_name(labels), _Model(labels, {measure: {} for measure in MEASURES}))
        split = tuple(str(row.get(name)) for name in SPLIT_COLUMNS)
        for measure in MEASURES:
            by_split = model.results[measure].setdefault(row["cohort"], {})
            if np.isfinite(row[measure]):
                by_split[split] = np.append(row[measure], row[f"{measure}_deviations"])
    return list(models.values())


def _averaged(results: dict[str, dict[Any, Floats]]) -> list[_Estimate]:
    estimates = []
    for cohort, by_split in results.items():
        if by_split:
            values = np.array(list(by_split.values()))
            mean = ratio(np.nansum(values, axis=0), np.isfinite(values).sum(axis=0))
            with suppress(NotEstimable):
                estimates.append(_Estimate(cohort, mean[0], standard_error(mean[1:])))
    return estimates


def _paired(first: dict[str, dict[Any, Floats]], second: dict[str, dict[Any, Floats]]) -> dict[str, dict[Any, Floats]]:
    return {
        cohort: {split: values - second[cohort][split] for split, values in own.items() if split in second[cohort]}
        for cohort, own in first.items()
        if cohort in second
    }


def _pooled(estimates: list[_Estimate], measure: str, inflation: float) -> tuple[Row, list[_Estimate]]:
    """Probabilities are pooled as logits and the hazard ratio as its log; the answer is transformed back."""
    is_ratio = measure == "hr_sd"
    used = [own for own in estimates if own.se > 0 and (is_ratio or 0 < own.value < 1)]
    if not used:
        return asdict(NOTHING), used
    value, se = np.array([(own.value, own.se) for own in used]).T
    if not is_ratio:
        value, se = logit(value), se / (value * (1 - value))
    row = asdict(pool_with_hartung_knapp(value, se**2, inflation))
    with np.errstate(over="ignore"):
        for name in ("estimate", "low", "high", "prediction_low", "prediction_high"):
            row[name] = np.exp(row[name]) if is_ratio else expit(row[name])
    return row, used


def _difference(estimates: list[_Estimate], study: Study, inflation: float) -> PooledEffect:
    """The mean over these cohorts, weighted by their events. Their patients are resampled, but not the cohorts."""
    if not estimates:
        return NOTHING
    weights = np.array([study[own.cohort].require_outcome().events for own in estimates], np.float64)
    value, se = np.array([(own.value, own.se) for own in estimates]).T * weights / weights.sum()
    return normal_effect(value.sum(), np.sqrt(inflation * se @ se))


def _comparisons(models: list[_Model]) -> Iterator[tuple[_Model, _Model]]:
    """Models that differ in one respect, and each against the clinical model."""
    genomic = [model for model in models if model.labels["method"] != CLINICAL]
    many = len({model.labels.get("signature") for model in genomic}) > MOST_SIGNATURES_COMPARED
    families: dict[Any, list[_Model]] = {}
    for model in genomic:
        families.setdefault(model.labels["signature"] if many else None, []).append(model)
    for family in families.values():
        for first, second in combinations(family, 2):
            if sum(first.labels.get(name) != second.labels.get(name) for name in MODEL_COLUMNS) == 1:
                yield first, second
    for clinical in (model for model in models if model.labels["method"] == CLINICAL):
        yield from ((model, clinical) for model in genomic)


def _at_horizon(cohorts: list[str], measure: str, study: Study, horizon: float) -> Row:
    if measure != "auc_ipcw":
        return {"horizon": np.nan, "at_risk": None}
    return {"horizon": horizon, "at_risk": sum(int(at_risk(study[c].require_outcome(), horizon)) for c in cohorts)}


def _summary_row(
    effect: Row, used: list[_Estimate], measure: str, study: Study, horizon: float, notes: list[str]
) -> Row:
    followed = _at_horizon([own.cohort for own in used], measure, study, horizon)
    note = joined([CONDITIONAL, *notes]) if used else "not estimable in any test cohort"
    return {"metric": measure, **effect, "cohorts": len(used), **followed, "note": note}


def _cohort_row(own: _Estimate, measure: str, inflation: float, study: Study, horizon: float) -> Row:
    effect, used = _pooled([own], measure, inflation)
    return {
        "cohort": own.cohort,
        "metric": measure,
        "estimate": effect["estimate"] if used else own.value,
        "low": effect["low"],
        "high": effect["high"],
        **_at_horizon([own.cohort], measure, study, horizon),
        "note": "" if used else "resampling shows no spread",
    }
