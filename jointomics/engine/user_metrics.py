"""A user's own measure of a risk score, given as a function of (score, time, event)."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from jointomics.arrays import Bools, Floats, Ints
from jointomics.described import Described, resolve
from jointomics.errors import InputError, NotEstimable
from jointomics.survival.evaluation import Evaluation
from jointomics.survival.follow_up import FollowUp, ratio

MetricFunction = Callable[[Floats, Floats, Bools], float]
Metrics = MetricFunction | Sequence[MetricFunction] | Mapping[str, MetricFunction]
"""What the option ``metrics`` takes. A mapping names the columns."""


@dataclass(frozen=True, eq=False)
class UserMetric(Described):
    """The function gets the arrays of one cohort at a time. A competing event is no ``event``."""

    name: str
    function: MetricFunction

    def __call__(self, test: Evaluation, score: Floats) -> Floats:
        """One value for each resample of ``test``: the mean over its cohorts, weighted by their events."""

        def of_cohort(cohort: FollowUp, rows: Ints) -> Floats:
            values = self._on_resamples(cohort, score[rows][cohort.order])
            events = np.where(np.isfinite(values), cohort.cases_by(np.inf), 0)
            return np.array([np.where(events > 0, values, 0.0) * events, events])

        total, events = np.sum(test.in_each_stratum(of_cohort), axis=0)
        return ratio(total, events)

    def _on_resamples(self, cohort: FollowUp, score: Floats) -> Floats:
        if not cohort.event.any():
            raise NotEstimable("no events")
        values = np.full(len(cohort.counts), np.nan)
        reason = "the function gave no finite number"
        for resample, counts in enumerate(cohort.counts):
            drawn = np.repeat(np.arange(len(score)), counts)
            if not cohort.event[drawn].any():
                continue
            try:
                answer = self.function(score[drawn], cohort.time[drawn], cohort.event[drawn])
            except (ValueError, ArithmeticError) as error:  # how libraries refuse data that hold no answer
                reason = f"the function raised {type(error).__name__}: {error}"
            else:
                values[resample] = self._number(answer)
        if not np.isfinite(values).any():
            raise NotEstimable(reason)
        return values

    def _number(self, answer: Any) -> float:
        if not isinstance(answer, int | float | np.integer | np.floating):
            raise InputError(f"The metric {self.name!r} must return one number, not a {type(answer).__name__}.")
        return float(answer)


def metrics_of(given: Metrics | None, taken: Collection[str] = ()) -> list[UserMetric]:
    """The option ``metrics`` as objects. ``taken`` are the columns that the analysis writes itself."""
    listed = list(given.values()) if isinstance(given, Mapping) else given
    for function in listed if isinstance(listed, list | tuple) else [listed]:
        if given is not None and not callable(function):
            raise InputError(
                f"A metric is a function of (score, time, event), as in metrics={{'d_index': f}}, not {function!r}."
            )
    metrics = resolve("metric", given, {}, _adopt)
    used = set(taken)
    for metric in metrics:
        columns = {metric.name, f"{metric.name}_low", f"{metric.name}_high"}
        if columns & used:
            raise InputError(f"The results already have a column {min(columns & used)!r}. Rename the metric.")
        used |= columns
    return metrics


def _adopt(function: MetricFunction) -> UserMetric:
    name = getattr(function, "__name__", "")
    return UserMetric(name if name.isidentifier() else "metric", function)
