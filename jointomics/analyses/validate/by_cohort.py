"""A model's measures in each test cohort, and their mean over these cohorts.

A cohort counts once: where several rounds test it, their estimates are averaged first, and so are their bootstrap
deviations, which come from the same resamples of its patients.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from jointomics.analyses.validate.tested_models import Round, TestedModel
from jointomics.engine.intervals import Resamples
from jointomics.engine.measures import Measure
from jointomics.engine.split_means import BySplit, Estimate, widening
from jointomics.errors import NotEstimable
from jointomics.study.outcome import Outcome
from jointomics.survival.curves import at_risk
from jointomics.survival.evaluation import FEWEST_AT_HORIZON, Evaluation


class Quantity(NamedTuple):
    """A measure, at a horizon if it is timed."""

    measure: Measure
    horizon: float | None = None


@dataclass(frozen=True, eq=False)
class CohortEstimate:
    """The mean over the ``rounds`` that had a value, which tested ``n`` patients with these ``events``."""

    estimate: Estimate
    rounds: frozenset[tuple[Any, ...]]
    n: int
    events: int
    at_risk: int | None


@dataclass(frozen=True, eq=False)
class CohortEstimates:
    """One quantity by cohort, and the ``reasons`` why other cohorts have none."""

    found: dict[str, CohortEstimate]
    reasons: dict[str, str]

    def usable(self) -> dict[str, CohortEstimate]:
        """Those with a standard error."""
        return {name: cohort for name, cohort in self.found.items() if np.isfinite(cohort.estimate.se)}


def estimates_by_cohort(
    model: TestedModel, quantities: Sequence[Quantity], outcomes: Mapping[str, Outcome], resamples: Resamples
) -> dict[Quantity, CohortEstimates]:
    results = {quantity: CohortEstimates({}, {}) for quantity in quantities}
    for cohort, rounds in model.rounds().items():
        outcome = outcomes[cohort]
        counts = resamples.of_cohort(cohort, len(outcome))
        measured: dict[Quantity, dict[tuple[Any, ...], tuple[float, Any]]] = {quantity: {} for quantity in quantities}
        reasons = {}
        for tested in rounds:
            tests = _RoundTests(outcome, tested, counts)
            for quantity in quantities:
                try:
                    measured[quantity][tested.key] = tests.measure(quantity)
                except NotEstimable as reason:
                    reasons[quantity] = str(reason)
        patients = outcome[np.unique(np.concatenate([tested.rows for tested in rounds]))]
        for quantity, by_round in measured.items():
            if not by_round:
                results[quantity].reasons[cohort] = reasons[quantity]
                continue
            values, draws = zip(*by_round.values(), strict=True)
            followed = None if quantity.horizon is None else int(at_risk(patients, quantity.horizon))
            results[quantity].found[cohort] = CohortEstimate(
                BySplit.resampled(values, draws).mean(), frozenset(by_round), len(patients), patients.events, followed
            )
    return results


class _RoundTests:
    """Scores of different folds are on different scales, so folds are strata. Absolute risks share one scale."""

    def __init__(self, outcome: Outcome, tested: Round, counts: Any) -> None:
        self._tested = tested
        patients, drawn = outcome[tested.rows], counts[:, tested.rows]
        self._whole = self._by_fold = [Evaluation(patients, None, each, FEWEST_AT_HORIZON) for each in (None, drawn)]
        if tested.folds.any():
            self._by_fold = [Evaluation(patients, tested.folds, each, FEWEST_AT_HORIZON) for each in (None, drawn)]

    def measure(self, quantity: Quantity) -> tuple[float, Any]:
        """The value, and the same on each resample."""
        measure, horizon = quantity.measure, quantity.horizon or np.nan
        test, resampled = self._whole if measure.reads == "risk" else self._by_fold
        predicted = self._tested.predicted.get(horizon if measure.reads == "risk" else measure.reads)
        if predicted is None:
            raise NotEstimable("the model gives no calibrated risk")
        value = float(measure.compute(test, predicted, horizon)[0])
        if not np.isfinite(value):
            raise NotEstimable("no finite value")
        if not len(resampled.follow_ups[0].counts):
            return value, np.empty(0)
        return value, measure.compute(resampled, predicted, horizon)


def widening_of(measure: Measure, *models: TestedModel) -> float:
    """The factor on the variance of one model's mean over its splits, or of the difference between two."""
    # Even a given score is calibrated on training patients.
    learned = measure.reads != "score" or any(model.learns for model in models)
    if not learned or not measure.widened:
        return 1.0
    return widening(models[0].design, len({place.test_set for place in models[0].places}))


def mean_over_cohorts(cohorts: Sequence[CohortEstimate], factor: float) -> Estimate:
    """Weighted by their events. Their patients are resampled but the cohorts are not, so it speaks of these ones."""
    values = np.array([cohort.estimate.value for cohort in cohorts])
    events = np.array([cohort.events for cohort in cohorts], np.float64)
    deviations = np.array([cohort.estimate.deviations for cohort in cohorts])
    return BySplit(values, events, deviations=deviations).mean(factor)
