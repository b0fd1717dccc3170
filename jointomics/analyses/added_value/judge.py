"""The judge of a clinical model beside the same model with genes."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from jointomics.analyses.added_value.models import CombinedPrediction
from jointomics.analyses.added_value.subsamples import SUBSAMPLE
from jointomics.arrays import Floats, Table
from jointomics.engine.intervals import Resamples, standard_error
from jointomics.engine.loop import Trial
from jointomics.engine.metric import Metric, empty_row, joined, measure
from jointomics.engine.protocol import Prediction
from jointomics.engine.scored import POOLED_NOTE, comparison_strata
from jointomics.survival.brier import integrated_brier
from jointomics.survival.evaluation import Z_95, Evaluation

MAIN_TABLE, SCORES_TABLE = "added_value", "added_value_scores"
DRAWS = "draws"
"""A column that carries each row's resampled gains, by measure, to the summary. It is not saved."""


def _uno(test: Evaluation, prediction: Prediction, horizon: float) -> Floats:
    return test.c_uno(prediction.risk, horizon)


def _brier(test: Evaluation, prediction: Prediction, horizon: float) -> Floats:
    incidence = prediction.incidence
    assert incidence is not None
    return integrated_brier(test, lambda times: 1 - incidence(times), horizon)


MEASURES: dict[str, Callable[[Evaluation, Prediction, float], Floats]] = {"c": _uno, "ibs": _brier}


def gain_interval(gain: float, draws: Floats) -> tuple[float, float]:
    reach = Z_95 * standard_error(draws)
    return gain - reach, gain + reach


@dataclass(frozen=True, eq=False)
class _Pair:
    """Both models on the same test patients, and on the same resamples of them."""

    prediction: CombinedPrediction
    horizon: float
    test: Evaluation
    resampled: Evaluation | None
    draws: dict[str, Floats] = field(default_factory=dict)

    def measured(self, name: str, test: Evaluation) -> tuple[Floats, Floats, Floats]:
        """Clinical, combined, and the gain, which is positive where genes help."""
        clinical = MEASURES[name](test, self.prediction.clinical, self.horizon)
        combined = MEASURES[name](test, self.prediction, self.horizon) if self.prediction.genes else clinical
        return clinical, combined, clinical - combined if name == "ibs" else combined - clinical


def _estimates(name: str, pair: _Pair) -> Iterable[float]:
    return np.concatenate(pair.measured(name, pair.test))


def _interval(name: str, pair: _Pair) -> Iterable[float]:
    if pair.resampled is None:
        return np.nan, np.nan
    gain = pair.measured(name, pair.test)[2][0]
    pair.draws[name] = pair.measured(name, pair.resampled)[2]
    return gain_interval(gain, pair.draws[name])


METRICS: list[Metric[_Pair]] = [
    metric
    for name in MEASURES
    for metric in (
        Metric([f"{name}_clinical", f"{name}_combined", f"{name}_gain"], partial(_estimates, name)),
        Metric([f"{name}_gain_low", f"{name}_gain_high"], partial(_interval, name)),
    )
]


@dataclass(frozen=True, eq=False)
class AddedValueJudge:
    """``horizons`` go by the design and the test cohorts. A subsample gets no intervals and no scores."""

    horizons: Mapping[tuple[str, ...], float]
    pooled: bool
    resamples: Resamples

    def __call__(self, prediction: Prediction, trial: Trial) -> Mapping[str, Table]:
        assert isinstance(prediction, CombinedPrediction)
        if not np.isfinite(prediction.risk).all():
            return self.failed("the model predicted missing or infinite scores", trial)
        counts, whole = self._counts(trial), SUBSAMPLE not in trial.split.labels
        horizon, test = (
            counts["horizon"],
            partial(Evaluation, trial.test.outcome, comparison_strata(trial, self.pooled)),
        )
        resampled = test(self.resamples.of(trial.test)) if whole and self.resamples.draws else None
        pair = _Pair(prediction, horizon, test(), resampled)
        row, notes = measure(METRICS, pair)
        if self.pooled and len(trial.test.parts) > 1:
            notes.insert(0, POOLED_NOTE)
        if trial.train.outcome.time.max() < horizon:
            notes.append("training follow-up ends before the horizon, so predicted survival is flat from there")
        note = joined([*prediction.notes, *notes])
        main = {**counts, "genes": prediction.genes, **row, "note": note, DRAWS: pair.draws}
        return {MAIN_TABLE: main, SCORES_TABLE: _scores(prediction, trial, horizon)} if whole else {MAIN_TABLE: main}

    def failed(self, reason: str, trial: Trial) -> Mapping[str, Table]:
        return {MAIN_TABLE: {**self._counts(trial), "genes": None, **empty_row(METRICS), "note": reason, DRAWS: {}}}

    def _counts(self, trial: Trial) -> dict[str, Any]:
        outcome, horizon = trial.test.outcome, self.horizons[trial.split.design, *trial.split.test]
        return {"n": len(outcome), "events": outcome.events, "horizon": horizon}


def _scores(prediction: CombinedPrediction, trial: Trial, horizon: float) -> Table:
    table = {"cohort": trial.test.cohorts, "sample": trial.test.samples, "horizon": horizon}
    for name, model in (("clinical", prediction.clinical), ("combined", prediction)):
        assert model.incidence is not None
        table |= {f"score_{name}": model.risk, f"risk_{name}": model.incidence(np.array([horizon]))[:, 0]}
    return table
