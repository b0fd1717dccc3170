"""calibration.tsv and decision_curve.tsv: a model's curves in each test cohort, and pooled over them.

Patients are grouped within their cohort. A point is averaged over the cohort's rounds and then over the cohorts,
each time weighted by its patients.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from jointomics.analyses.validate.by_cohort import widening_of
from jointomics.analyses.validate.tested_models import Round, TestedModel
from jointomics.arrays import Floats, Table
from jointomics.engine.measures import IPA
from jointomics.engine.splits import CV
from jointomics.study.outcome import Outcome
from jointomics.survival import risk_curves
from jointomics.survival.evaluation import Z_95
from jointomics.survival.follow_up import ratio
from jointomics.survival.risk_curves import THRESHOLDS, Points

PointsOfRound = Callable[[Outcome, Floats, float], tuple[Floats, Points, Floats]]
"""From outcomes, risks and a horizon to the patients behind each point, the points, and values to show beside them."""


@dataclass(frozen=True, eq=False)
class MeanCurve:
    patients: Floats
    values: Floats
    se: Floats
    beside: Floats


DecisionCurves = dict[tuple[float, str | None], MeanCurve]
"""By horizon and cohort. The pooled curve has no cohort."""


def calibration_tables(
    model: TestedModel, horizons: Sequence[float], outcomes: Mapping[str, Outcome], groups: int
) -> list[Table]:
    tables: list[Table] = []
    points_of = partial(risk_curves.calibration_points, groups)
    for horizon in horizons:
        for cohort, curve in _curves(model, horizon, outcomes, points_of).items():
            rows = risk_curves.calibration_rows(curve.patients, curve.beside, curve.values, curve.se)
            tables.append({**model.columns, "cohort": cohort, "horizon": horizon, **rows})
    return tables


def decision_curves(model: TestedModel, horizons: Sequence[float], outcomes: Mapping[str, Outcome]) -> DecisionCurves:
    return {
        (horizon, cohort): curve
        for horizon in horizons
        for cohort, curve in _curves(model, horizon, outcomes, _net_benefit).items()
    }


def _net_benefit(outcome: Outcome, risk: Floats, horizon: float) -> tuple[Floats, Points, Floats]:
    patients = np.full(len(THRESHOLDS), float(len(risk)))
    return patients, risk_curves.net_benefit(outcome, risk, horizon), risk_curves.treat_all(outcome, horizon)


def decision_tables(
    model: TestedModel, patients: str, curves: DecisionCurves, clinical: DecisionCurves
) -> Iterator[Table]:
    """``clinical`` holds the clinical model's curves, where it was tested on the same patients."""
    for (horizon, cohort), curve in curves.items():
        chart = clinical.get((horizon, cohort))
        comparable = chart is not None and chart.patients[0] == curve.patients[0]
        yield {
            **model.columns,
            "cohort": cohort,
            "horizon": horizon,
            "patients": patients,
            "n": round(curve.patients[0]),
            "threshold": THRESHOLDS,
            "net_benefit": curve.values,
            "net_benefit_low": np.where(curve.se > 0, curve.values - Z_95 * curve.se, np.nan),
            "net_benefit_high": np.where(curve.se > 0, curve.values + Z_95 * curve.se, np.nan),
            "treat_all": curve.beside,
            "clinical": chart.values if chart is not None and comparable else np.nan,
            "note": np.where(np.isnan(curve.values), "nobody who is treated is followed to the horizon", ""),
        }


def _curves(
    model: TestedModel, horizon: float, outcomes: Mapping[str, Outcome], points_of: PointsOfRound
) -> dict[str | None, MeanCurve]:
    curves: dict[str | None, MeanCurve] = {}
    for cohort, rounds in model.rounds().items():
        usable = [tested for tested in rounds if _can_be_judged(tested, outcomes[cohort], horizon)]
        if usable:
            curves[cohort] = _over_rounds(usable, outcomes[cohort], horizon, points_of)
    if len(curves) > 1:
        curves[None] = _over_cohorts(list(curves.values()))
    # As in the summary, a mean over rounds that trained on one another's patients is widened.
    stretch = np.sqrt(widening_of(IPA, model))
    for name, curve in curves.items():
        if name is None or model.design == CV:
            curves[name] = replace(curve, se=stretch * curve.se)
    return curves


def _can_be_judged(tested: Round, outcome: Outcome, horizon: float) -> bool:
    """If not, the note in metrics.tsv or summary.tsv gives the reason."""
    return horizon in tested.predicted and risk_curves.can_be_judged(outcome[tested.rows], horizon)


def _over_rounds(rounds: Sequence[Round], outcome: Outcome, horizon: float, points_of: PointsOfRound) -> MeanCurve:
    """Rounds share the cohort's patients, so their influences add up before they are squared."""
    sizes, values, besides, influence = [], [], [], None
    for tested in rounds:
        patients, points, beside = points_of(outcome[tested.rows], tested.predicted[horizon], horizon)
        if influence is None:
            influence = np.zeros((len(patients), len(outcome)))
        influence[:, tested.rows] += patients[:, None] * points.influence
        sizes.append(patients)
        values.append(points.values)
        besides.append(beside)
    assert influence is not None
    total = np.sum(sizes, axis=0)
    se = ratio(np.linalg.norm(influence, axis=1), total)
    return MeanCurve(total / len(rounds), _weighted(values, sizes), se, _weighted(besides, sizes))


def _over_cohorts(curves: Sequence[MeanCurve]) -> MeanCurve:
    sizes = [curve.patients for curve in curves]
    total = np.sum(sizes, axis=0)
    se = np.sqrt(ratio(_weighted([curve.patients * curve.se**2 for curve in curves], sizes), total))
    values, beside = _weighted([c.values for c in curves], sizes), _weighted([c.beside for c in curves], sizes)
    return MeanCurve(total, values, se, beside)


def _weighted(values: Sequence[Floats], sizes: Sequence[Floats]) -> Floats:
    """A point that is unknown anywhere stays unknown, or the patients behind a curve would change along it."""
    weights = np.array(sizes)
    return ratio((np.where(weights > 0, values, 0.0) * weights).sum(axis=0), weights.sum(axis=0))
