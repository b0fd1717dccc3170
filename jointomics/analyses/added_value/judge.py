"""The judge of a clinical model beside the same model with genes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from jointomics.analyses.added_value.measures import TRAINING_MEASURES, PairedMeasure
from jointomics.analyses.added_value.models import BothModels, CombinedPrediction
from jointomics.analyses.added_value.subsamples import SUBSAMPLE
from jointomics.arrays import Floats, Ints, Table
from jointomics.engine.intervals import Resamples, standard_error
from jointomics.engine.loop import Trial
from jointomics.engine.metric import Metric, empty_row, joined, measure
from jointomics.engine.protocol import Prediction
from jointomics.engine.scored import POOLED_NOTE
from jointomics.engine.splits import Split
from jointomics.errors import NotEstimable, count
from jointomics.study.view import View
from jointomics.survival.evaluation import FEWEST_AT_HORIZON, Z_95, Evaluation

MAIN_TABLE, SCORES_TABLE, TRAINING_TABLE = "added_value", "added_value_scores", "added_value_training"
DRAWS = "draws"
"""A column that carries each row's resampled gains, by measure, to the summary. It is not saved."""
FEWEST_EVENTS = 10
"""By the horizon, for an interval. With fewer, it excluded a true gain of 0 in one simulated study of ten."""
OPTIMISTIC = "optimistic: the models were fitted to these patients"


@dataclass(frozen=True, eq=False)
class _Contest:
    """Both models on the same patients, and on the same resamples of them. Measuring fills ``gains`` and ``draws``."""

    models: BothModels
    horizon: float
    outcomes: Evaluation
    resampled: Evaluation | None = None
    gains: dict[str, float] = field(default_factory=dict)
    draws: dict[str, Floats] = field(default_factory=dict)


def _estimates(paired: PairedMeasure, contest: _Contest) -> Iterable[float]:
    values = paired.of(contest.outcomes, contest.models, contest.horizon)[:, 0]
    contest.gains[paired.name] = values[-1]
    return values


def _interval(paired: PairedMeasure, contest: _Contest) -> Iterable[float]:
    if contest.resampled is None or paired.name not in contest.gains:
        return np.nan, np.nan
    contest.draws[paired.name] = paired.of(contest.resampled, contest.models, contest.horizon)[-1]
    events = contest.outcomes.outcome.censored_at(contest.horizon).events
    if events < FEWEST_EVENTS:
        raise NotEstimable(f"an interval needs {FEWEST_EVENTS} events by the horizon")
    half_width = Z_95 * standard_error(contest.draws[paired.name])
    return contest.gains[paired.name] - half_width, contest.gains[paired.name] + half_width


def _columns(measures: Sequence[PairedMeasure], *, intervals: bool = True) -> list[Metric[_Contest]]:
    metrics: list[Metric[_Contest]] = []
    for paired in measures:
        metrics.append(Metric(paired.columns, partial(_estimates, paired)))
        if intervals and paired.limits:
            metrics.append(Metric(paired.limits, partial(_interval, paired)))
    return metrics


@dataclass(frozen=True, eq=False)
class AddedValueJudge:
    """``horizons`` go by ``horizon_key``. A subsample gets no intervals and no scores."""

    measures: Sequence[PairedMeasure]
    horizons: Mapping[tuple[object, ...], float]
    pooled: bool
    resamples: Resamples

    def __call__(self, prediction: Prediction, trial: Trial) -> Mapping[str, Table]:
        assert isinstance(prediction, CombinedPrediction)
        patients, horizon = trial.test.subset(prediction.judged), self._horizon(trial)
        is_subsample = SUBSAMPLE in trial.split.labels
        resampled = None
        if self.resamples.draws and not is_subsample:
            resampled = self._outcomes(patients, self.resamples.of(patients))
        contest = _Contest(prediction.tested, horizon, self._outcomes(patients), resampled)
        row, reasons = measure(_columns(self.measures), contest)

        notes = list(prediction.notes)
        unrecorded = len(trial.test) - len(patients)
        if unrecorded:
            notes.append(f"judged without {count(unrecorded, 'test patient')} with missing or unseen covariates")
        if self.pooled and len(patients.parts) > 1:
            notes.append(POOLED_NOTE)
        counts = {**_counts(patients, horizon), "unrecorded": unrecorded, "genes": prediction.genes}
        tables = {
            MAIN_TABLE: {**counts, **row, "note": joined([*notes, *reasons]), DRAWS: contest.draws},
            TRAINING_TABLE: self._on_training_patients(prediction, horizon),
        }
        if not is_subsample:
            tables[SCORES_TABLE] = _scores(prediction.tested, patients, horizon)
        return tables

    def failed(self, reason: str, trial: Trial) -> Mapping[str, Table]:
        counts = {**_counts(trial.test, self._horizon(trial)), "unrecorded": None, "genes": None}
        return {MAIN_TABLE: {**counts, **empty_row(_columns(self.measures)), "note": reason, DRAWS: {}}}

    def _on_training_patients(self, prediction: CombinedPrediction, horizon: float) -> Table:
        patients = prediction.trained.clinical.patients
        contest = _Contest(prediction.trained, horizon, self._outcomes(patients))
        row, reasons = measure(_columns(TRAINING_MEASURES, intervals=False), contest)
        return {**_counts(patients, horizon), "genes": prediction.genes, **row, "note": joined([OPTIMISTIC, *reasons])}

    def _outcomes(self, patients: View, counts: Ints | None = None) -> Evaluation:
        return Evaluation(patients.outcome, None if self.pooled else patients.strata, counts, FEWEST_AT_HORIZON)

    def _horizon(self, trial: Trial) -> float:
        return self.horizons[horizon_key(trial.split)]


def horizon_key(split: Split) -> tuple[object, ...]:
    """What a split shares with its subsamples."""
    return split.design, tuple(split.train), tuple(split.test)


def _counts(patients: View, horizon: float) -> dict[str, Any]:
    outcome = patients.outcome
    by_horizon = outcome.censored_at(horizon).events
    return {"n": len(patients), "events": outcome.events, "horizon": horizon, "events_by_horizon": by_horizon}


def _scores(models: BothModels, patients: View, horizon: float) -> Table:
    table = {"cohort": patients.cohorts, "sample": patients.samples, "horizon": horizon}
    for name, forecast in models.by_name().items():
        table[f"score_{name}"] = forecast.score
        try:
            table[f"risk_{name}"] = forecast.risk_by(horizon)
        except NotEstimable:  # the main table's note gives the reason
            table[f"risk_{name}"] = np.nan
    return table
