"""summary.tsv and cohort_metrics.tsv: each model pooled over its test cohorts, and differences between models.

A model's row answers two questions. ``estimate`` is about cohorts in general, by Hartung-Knapp, and ``these_estimate``
is about the cohorts that were tested. A difference is always about those.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
from scipy.special import expit, logit

from jointomics.analyses.validate.by_cohort import (
    CohortEstimate,
    CohortEstimates,
    Quantity,
    mean_over_cohorts,
    widening_of,
)
from jointomics.analyses.validate.pairs import ModelPair
from jointomics.analyses.validate.tested_models import TestedModel
from jointomics.engine.measures import Measure
from jointomics.engine.metric import joined
from jointomics.engine.multiplicity import adjusted_p
from jointomics.engine.split_means import Estimate
from jointomics.engine.splits import CV
from jointomics.errors import NotEstimable
from jointomics.meta_analysis.hartung_knapp import pool_with_hartung_knapp

CONDITIONAL = "conditional on the fitted signatures"
GENERAL = ("estimate", "low", "high", "p", "tau2", "i2", "prediction_low", "prediction_high")
THESE = ("these_estimate", "these_low", "these_high", "these_p")
NO_SPREAD = "resampling shows no spread"

Row = dict[str, Any]
Measured = Mapping[TestedModel, Mapping[Quantity, CohortEstimates]]


@dataclass(frozen=True, eq=False)
class SummaryRow:
    """``cells`` are saved. P-values are adjusted within a ``family``, from each row's ``z`` and ``mean``."""

    model: TestedModel
    cells: Row
    family: tuple[Quantity, str]
    mean: Estimate | None
    z: float


def summary_rows(models: Sequence[TestedModel], pairs: Sequence[ModelPair], measured: Measured) -> list[SummaryRow]:
    """Of one design."""
    rows = [_model_row(model, quantity, cohorts) for model in models for quantity, cohorts in measured[model].items()]
    for pair in pairs:
        for quantity in measured[pair.whole]:
            if quantity.measure.compared:
                first, second = measured[pair.first][quantity], measured[pair.second][quantity]
                rows.append(_difference_row(pair, quantity, first, second))
    families: dict[tuple[Quantity, str], list[tuple[SummaryRow, Estimate]]] = {}
    for row in rows:
        if row.mean is not None and np.isfinite(row.z):
            families.setdefault(row.family, []).append((row, row.mean))
    for family in families.values():
        z, deviations = np.array([row.z for row, _ in family]), np.array([mean.deviations for _, mean in family])
        events = float(np.median([row.cells["events"] for row, _ in family]))
        for (row, _), p in zip(family, adjusted_p(z, deviations, events), strict=True):
            row.cells["adjusted_p"] = p
    return rows


def _model_row(model: TestedModel, quantity: Quantity, estimates: CohortEstimates) -> SummaryRow:
    measure, cohorts = quantity.measure, estimates.usable()
    factor = widening_of(measure, model)
    notes = [CONDITIONAL, *(f"not estimable in {name}: {why}" for name, why in estimates.reasons.items())]
    notes += [f"too few events or survivors to resample in {name}" for name in estimates.found if name not in cohorts]
    cells = _empty_row(model, None, measure.name, quantity, list(cohorts.values()), factor)
    mean, z = None, np.nan
    if cohorts:
        mean = mean_over_cohorts(list(cohorts.values()), factor)
        cells["these_estimate"] = measure.shown(mean.value)
        with suppress(NotEstimable):
            cells["these_low"], cells["these_high"] = measure.interval(mean)
            tested = _on_pooling_scale(measure, mean)
            cells["these_p"] = tested.p(_null_on_pooling_scale(measure))
            z = (tested.value - _null_on_pooling_scale(measure)) / tested.se
        varying = {name: cohort.estimate for name, cohort in cohorts.items() if _has_spread(measure, cohort.estimate)}
        notes += [f"{NO_SPREAD} in {name}, which only these_estimate counts" for name in cohorts if name not in varying]
        if varying:
            cells |= _in_general(measure, list(varying.values()), factor)
    else:
        notes[0] = "not estimable in any test cohort"
    return SummaryRow(model, cells | {"note": joined(notes)}, (quantity, "models"), mean, z)


def _has_spread(measure: Measure, estimate: Estimate) -> bool:
    return estimate.se > 1e-12 and (measure.scale != "share" or 0 < estimate.value < 1)


def _on_pooling_scale(measure: Measure, estimate: Estimate) -> Estimate:
    """Shares are tested and pooled as logits."""
    if measure.scale != "share":
        return estimate
    return Estimate(logit(estimate.value), estimate.se / (estimate.value * (1 - estimate.value)))


def _null_on_pooling_scale(measure: Measure) -> float:
    return float(logit(measure.null)) if measure.scale == "share" else measure.null


def _in_general(measure: Measure, estimates: Sequence[Estimate], factor: float) -> Row:
    scaled = [_on_pooling_scale(measure, estimate) for estimate in estimates]
    null = _null_on_pooling_scale(measure)
    origin = 0.0 if np.isnan(null) else null
    effects, variances = np.array([(estimate.value - origin, estimate.se**2) for estimate in scaled]).T
    row = asdict(pool_with_hartung_knapp(effects, variances, factor))
    back = expit if measure.scale == "share" else measure.shown
    for name in ("estimate", "low", "high", "prediction_low", "prediction_high"):
        row[name] = back(row[name] + origin)
    if np.isnan(null):
        row["p"] = np.nan
    return row


def _difference_row(pair: ModelPair, quantity: Quantity, first: CohortEstimates, second: CohortEstimates) -> SummaryRow:
    measure, others = quantity.measure, second.usable()
    cohorts = {
        name: replace(cohort, estimate=cohort.estimate - others[name].estimate)
        for name, cohort in first.usable().items()
        if name in others and cohort.rounds == others[name].rounds
    }
    factor = widening_of(measure, pair.first, pair.second)
    metric = f"log_{measure.name}" if measure.scale == "ratio" else measure.name
    cells = _empty_row(pair.first, pair.second.name, metric, quantity, list(cohorts.values()), factor)
    mean, z = None, np.nan
    if cohorts:
        mean = mean_over_cohorts(list(cohorts.values()), factor)
        try:
            values = [mean.value, *mean.interval(), mean.p()]
            z = mean.value / mean.se
        except NotEstimable:  # models that order the patients alike do not differ in any resample
            values = [mean.value] * 3 + [1.0] if mean.value == 0 else [mean.value] + [np.nan] * 3
            cells["adjusted_p"] = values[-1]
        cells |= dict(zip(THESE, values, strict=True)) | dict(zip(GENERAL[:4], values, strict=True))
    family = "against the chart" if pair.second.is_clinical else "between gene models"
    cells["note"] = joined(_difference_notes(pair, list(cohorts)))
    return SummaryRow(pair.first, cells, (quantity, family), mean, z)


def _difference_notes(pair: ModelPair, compared: Sequence[str]) -> list[str]:
    notes = [CONDITIONAL, "paired difference in these cohorts"] if compared else ["not estimable in any test cohort"]
    shared = {place.cohort for place in pair.first.places}
    for name in dict.fromkeys(place.cohort for place in pair.whole.places):
        if name not in shared and pair.second.is_clinical:
            notes.append(f"no comparison in {name}, which lacks covariates of the clinical model")
        elif name not in compared and compared:
            notes.append(f"not estimable in {name}")
    if pair.second.is_clinical and pair.first is not pair.whole and compared:
        notes.append("on the patients whose covariates were recorded")
    return notes


def _empty_row(
    model: TestedModel,
    versus: str | None,
    metric: str,
    quantity: Quantity,
    cohorts: Sequence[CohortEstimate],
    factor: float,
) -> Row:
    followed = None if quantity.horizon is None else sum(cohort.at_risk or 0 for cohort in cohorts)
    return {
        **model.columns,
        "versus": versus,
        "metric": metric,
        **dict.fromkeys(GENERAL, np.nan),
        "cohorts": len(cohorts),
        "horizon": quantity.horizon or np.nan,
        "at_risk": followed,
        **dict.fromkeys(THESE, np.nan),
        "adjusted_p": np.nan,
        "n": sum(cohort.n for cohort in cohorts),
        "events": sum(cohort.events for cohort in cohorts),
        "widening": factor,
    }


def cohort_rows(model: TestedModel, measured: Mapping[Quantity, CohortEstimates]) -> list[Row]:
    """What the summary pools. Only in ``cv`` do the rounds of one cohort train on its own patients."""
    rows = []
    for (measure, horizon), estimates in measured.items():
        factor = widening_of(measure, model) if model.design == CV else 1.0
        for name, cohort in estimates.found.items():
            low, high, note = np.nan, np.nan, ""
            try:
                low, high = measure.interval(mean_over_cohorts([cohort], factor))
            except NotEstimable as reason:
                note = f"no interval: {reason}"
            cells: Row = {"estimate": measure.shown(cohort.estimate.value), "low": low, "high": high}
            cells |= {"horizon": horizon or np.nan, "at_risk": cohort.at_risk, "n": cohort.n, "events": cohort.events}
            rows.append({**model.columns, "cohort": name, "metric": measure.name, **cells, "note": note})
    return rows
