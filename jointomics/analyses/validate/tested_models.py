"""Each model's predictions for its test patients, kept from the loop for what is judged across splits.

Only these few numbers a patient are kept. Resampled measures would be hundreds of times larger.
"""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from jointomics.arrays import Bools, Floats, Ints, Table
from jointomics.engine.clinical_cox import CLINICAL
from jointomics.engine.complete_cases import FEWEST_RECORDED, own_values
from jointomics.engine.grid import BEST
from jointomics.engine.risk_judge import null_aucs_by_horizon
from jointomics.engine.scored import Scored
from jointomics.engine.signature_method import NO_SELECTOR
from jointomics.engine.splits import CV
from jointomics.errors import NotEstimable
from jointomics.learners.weighted_sum import WeightedSum

KEPT = "kept_predictions"
"""The name of a table and of its one column, which carry a ``SplitPredictions`` out of the loop. It is not saved."""
MODEL_COLUMNS = ("method", "selector", "learner", "signature", "size")

Predicted = dict[str | float, Floats]
"""Arrays by patient, under ``score``, ``log_hazard``, and for absolute risks their horizon."""


def model_name(labels: Mapping[str, Any]) -> str:
    """Such as "combat" or "combat, lasso-selected, forest, 50 genes"."""
    words = {name: str(labels[name]) for name in MODEL_COLUMNS if not pd.isna(labels.get(name))}
    if words.get("selector") == NO_SELECTOR:
        del words["selector"]
    if "selector" in words:
        words["selector"] += "-selected"
    if "size" in words:
        words["size"] += " genes"
    if words.get("method") == words.get("learner") == BEST:
        del words["method"]
    return ", ".join(words.values())


class Place(NamedTuple):
    """A test cohort in one split. The folds of one repeat form a ``round``, as does any other split alone."""

    cohort: str
    round: tuple[Any, ...]
    fold: Any
    test_set: str


@dataclass(frozen=True, eq=False)
class CohortPredictions:
    """For the cohort's patients ``rows``. ``recorded`` marks those for whom the model imputed no covariate."""

    rows: Ints
    predicted: Predicted
    recorded: Bools

    def of(self, kept: Bools) -> CohortPredictions:
        predicted = {name: values[kept] for name, values in self.predicted.items()}
        return CohortPredictions(self.rows[kept], predicted, self.recorded[kept])


@dataclass(frozen=True, eq=False)
class SplitPredictions:
    """``aucs`` holds the model's genes' AUC and then each random signature's, as means over the horizons."""

    cohorts: dict[Place, CohortPredictions]
    covariates: tuple[str, ...]
    events: int
    aucs: Floats | None


def kept_table(horizons: Sequence[float], scored: Scored, against_random: bool = True) -> Table:
    trial, covariates = scored.trial, tuple(scored.prediction.covariates)
    predicted: Predicted = {"score": scored.score}
    with suppress(NotEstimable):
        predicted["log_hazard"] = scored.log_hazard
    for horizon in horizons:
        with suppress(NotEstimable):
            predicted[horizon] = scored.at(horizon).risk
    recorded = np.ones(len(trial.test), np.bool_)
    if covariates and trial.train.parts:
        train = trial.train.covariates
        used = [name for name in covariates if name in train]
        recorded = own_values(train[used], trial.test.covariates[used])

    split = trial.split.columns
    round_key = (split["repeat"],) if trial.split.design == CV else (split["train"], split["test"])
    everyone = CohortPredictions(np.concatenate([part.rows for part in trial.test.parts]), predicted, recorded)
    cohorts = {
        Place(name, round_key, split.get("fold"), str(split["test"])): everyone.of(trial.test.strata == number)
        for number, name in enumerate(trial.test.names)
    }
    nulls = null_aucs_by_horizon(scored) if against_random else {}
    aucs = [np.append(scored.at(horizon).rival_auc, found) for horizon, found in nulls.items() if len(found)]
    mean_aucs = np.mean(aucs, axis=0) if aucs else None
    return {KEPT: SplitPredictions(cohorts, covariates, scored.test.outcome.events, mean_aucs)}


@dataclass(frozen=True, eq=False)
class Round:
    """One prediction for each of a cohort's patients ``rows``. Those of different ``folds`` are never compared."""

    key: tuple[Any, ...]
    rows: Ints
    folds: Ints
    predicted: Predicted


@dataclass(frozen=True, eq=False)
class TestedModel:
    """One model in one design. It ``learns`` unless its score was fixed before it saw any patient of the study."""

    design: str
    labels: dict[str, Any]
    learns: bool
    splits: list[SplitPredictions]
    places: dict[Place, CohortPredictions]

    @property
    def name(self) -> str:
        return model_name(self.labels)

    @property
    def columns(self) -> dict[str, Any]:
        return {"design": self.design, **self.labels}

    @property
    def is_clinical(self) -> bool:
        return bool(self.labels["method"] == CLINICAL)

    @property
    def is_best(self) -> bool:
        return bool(self.labels.get("learner") == BEST)

    @property
    def holds_covariates(self) -> bool:
        return any(split.covariates for split in self.splits)

    def rounds(self) -> dict[str, list[Round]]:
        """By cohort. A round has a kind of prediction only if all its folds do."""
        grouped: dict[tuple[str, tuple[Any, ...]], list[CohortPredictions]] = {}
        for place, predictions in self.places.items():
            grouped.setdefault((place.cohort, place.round), []).append(predictions)
        rounds: dict[str, list[Round]] = {}
        for (cohort, key), folds in grouped.items():
            shared = [name for name in folds[0].predicted if all(name in fold.predicted for fold in folds)]
            predicted = {name: np.concatenate([fold.predicted[name] for fold in folds]) for name in shared}
            fold_of = np.repeat(np.arange(len(folds)), [len(fold.rows) for fold in folds])
            rows = np.concatenate([fold.rows for fold in folds])
            rounds.setdefault(cohort, []).append(Round(key, rows, fold_of, predicted))
        return rounds

    def recorded_patients(self) -> dict[Place, Bools]:
        """Those for whom it imputed no covariate, in the rounds that have enough of them."""
        totals: dict[tuple[Any, ...], int] = {}
        for place, predictions in self.places.items():
            totals[place[:2]] = totals.get(place[:2], 0) + int(predictions.recorded.sum())
        return {
            place: predictions.recorded
            for place, predictions in self.places.items()
            if predictions.recorded.any() and totals[place[:2]] >= FEWEST_RECORDED
        }

    def on(self, patients: Mapping[Place, Bools]) -> TestedModel:
        """The model as tested in these places and patients alone. It is this very object if they are all of its own."""
        if len(patients) == len(self.places) and all(kept.all() for kept in patients.values()):
            return self
        return replace(self, places={place: self.places[place].of(kept) for place, kept in patients.items()})


def gather_models(kept: pd.DataFrame, fixed: Collection[str] = ()) -> dict[str, list[TestedModel]]:
    """By design, from the loop's table ``KEPT``. ``fixed`` names the signatures whose weights were given."""
    grouped: dict[tuple[Any, ...], list[SplitPredictions]] = {}
    for row in kept.to_dict("records"):
        known = tuple((name, row[name]) for name in MODEL_COLUMNS if not pd.isna(row.get(name)))
        grouped.setdefault((row["design"], known), []).append(row[KEPT])
    models: dict[str, list[TestedModel]] = {}
    for (design, known), splits in grouped.items():
        labels = dict(known)
        given = (
            labels.get("signature") in fixed
            and labels.get("learner", WeightedSum.name) == WeightedSum.name
            and labels.get("selector", NO_SELECTOR) == NO_SELECTOR
            and not any(split.covariates for split in splits)
        )
        places = {place: predictions for split in splits for place, predictions in split.cohorts.items()}
        models.setdefault(design, []).append(TestedModel(design, labels, not given, splits, places))
    return models
