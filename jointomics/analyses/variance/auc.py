"""AUC by horizon, overall and by treatment, and each model's gain over the simplest."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from jointomics.analyses.variance.scores import HeldOut, reference_of
from jointomics.arrays import Bools, Floats, Ints, Table
from jointomics.engine.metric import joined
from jointomics.engine.scored import POOLED_NOTE
from jointomics.engine.split_means import BySplit, Estimate
from jointomics.engine.tables import stack
from jointomics.errors import NotEstimable
from jointomics.learners.multikernel.omics import group_labels
from jointomics.parallel.threads import in_threads
from jointomics.study.outcome import Outcome
from jointomics.study.study import DAYS_PER_UNIT, StudyData
from jointomics.survival.evaluation import FEWEST_AT_HORIZON, Evaluation

EVERYONE = "all"
YEARS = np.arange(1, 8)
ESTIMATES = ("auc", "auc_low", "auc_high", "gain", "gain_low", "gain_high")


def default_horizons(time_unit: str | None, outcome: Outcome) -> list[float]:
    """Years 1 to 7, or without a time unit seven equal steps to the third quartile of the times."""
    if time_unit:
        return list(YEARS * DAYS_PER_UNIT["years"] / DAYS_PER_UNIT[time_unit])
    return [float(f"{time:.3g}") for time in YEARS / YEARS[-1] * np.quantile(outcome.time, 0.75)]


def treatment_groups(study: StudyData, treatments: Sequence[str]) -> dict[str, Bools]:
    """The patients by ``treatment=value``. If no treatment is named, any covariate with two values counts as one."""
    groups: dict[str, Bools] = {}
    for name in treatments or study.covariates:
        labels = group_labels(pd.concat([cohort.clinical.reindex(columns=[name])[name] for cohort in study]))
        values = sorted(pd.Series(labels).dropna().unique())
        if len(values) == 2:
            groups |= {f"{name}={value}": labels == value for value in values}
    return groups


@dataclass(frozen=True, eq=False)
class _Areas:
    """The AUC at each horizon, and how far it lies from the one with censoring weights.

    The nearest-neighbour AUC is smoothed towards 0.5. That gap estimates its bias, which its interval must cover too.
    """

    by_horizon: BySplit
    bias: Floats

    @property
    def known(self) -> Bools:
        return np.isfinite(self.by_horizon.values)

    def __sub__(self, other: _Areas) -> _Areas:
        return _Areas(self.by_horizon - other.by_horizon, self.bias - other.bias)

    def mean(self, horizons: Bools, widening: float) -> Estimate:
        """Over the marked horizons."""
        values = np.where(horizons, self.by_horizon.values, np.nan)
        estimate = replace(self.by_horizon, values=values).mean(widening)
        return replace(estimate, se=float(np.hypot(estimate.se, self.bias[horizons].mean())))


@dataclass(frozen=True, eq=False)
class AucTables:
    """All arrays cover the study's patients. ``counts`` are the resamples, which give the overall rows intervals."""

    outcome: Outcome
    strata: Ints
    counts: Ints
    groups: Mapping[str, Bools]
    horizons: Sequence[float]
    years_per_unit: float
    pooled: bool

    def __call__(self, models: Sequence[HeldOut]) -> dict[str, pd.DataFrame]:
        overall = dict(zip(models, in_threads(self._overall, models), strict=True))
        by_horizon: list[Table] = []
        means: list[Table] = []
        for model in models:
            notes = list(model.notes)
            areas, reference = overall[model], reference_of(model, models)
            gains = None
            if reference is not None:
                notes += [f"{reference.model}: {note}" for note in reference.notes]
                if overall[reference].known.any():
                    gains = areas - overall[reference]
            if self.pooled:
                notes.append(POOLED_NOTE)

            for group in (EVERYONE, *self.groups):
                for place, (row, reasons) in enumerate(self._group_rows(model, group)):
                    if group == EVERYONE and np.isfinite(row["auc"]):
                        row |= _estimates(areas, gains, np.arange(len(self.horizons)) == place, model, reasons)
                    by_horizon.append({**model.labels, **row, "note": joined([*notes, *reasons])})

            shared = areas.known if gains is None else gains.known
            mean = dict.fromkeys(ESTIMATES, np.nan)
            if shared.any():
                mean |= _estimates(areas, gains, shared, model, notes)
            else:
                notes.append("no horizon has an AUC")
            about = {"reference": reference.model if reference and gains else "", "horizons": int(shared.sum())}
            means.append({**model.labels, **about, **mean, "widening": model.widening, "note": joined(notes)})
        return {"variance_auc": stack(by_horizon), "variance_gain": stack(means)}

    def _overall(self, model: HeldOut) -> _Areas:
        """All patients' AUC at each horizon, averaged over the rounds, with the same on each resample."""
        values, bias = np.full(len(self.horizons), np.nan), np.zeros(len(self.horizons))
        draws = np.full((len(self.horizons), len(self.counts)), np.nan)
        if len(model.scores):
            as_they_are = self._evaluation(model.patients)
            resampled = self._evaluation(model.patients, self.counts[:, model.patients])
            for place, horizon in enumerate(self.horizons):
                with suppress(NotEstimable):  # the horizon's row gives the reason
                    values[place] = as_they_are.auc(model.scores, horizon).mean()
                    draws[place] = np.mean([resampled.auc(score, horizon) for score in model.scores], axis=0)
                    weighted = np.mean([as_they_are.auc_ipcw(score, horizon) for score in model.scores])
                    bias[place] = values[place] - weighted
        return _Areas(BySplit.resampled(list(values), list(draws)), bias)

    def _group_rows(self, model: HeldOut, group: str) -> Iterator[tuple[dict[str, Any], list[str]]]:
        """For each horizon, the row without intervals, and the reasons why cells are empty."""
        members = np.ones(len(model.patients), bool) if group == EVERYONE else self.groups[group][model.patients]
        scores, outcome = model.scores[:, members], self.outcome[model.patients[members]]
        test = self._evaluation(model.patients[members]) if scores.size else None
        for horizon in self.horizons:
            row: dict[str, Any] = {"group": group, "horizon": horizon, "year": round(horizon * self.years_per_unit, 9)}
            row |= {"n": len(outcome), "events": outcome.censored_at(horizon).events}
            row |= dict.fromkeys([*ESTIMATES, "auc_ipcw"], np.nan)
            notes = []
            try:
                if test is None:
                    raise NotEstimable("no patient has a score")
                test.left_out.clear()
                row["auc"] = test.auc(scores, horizon).mean()
                if test.left_out:
                    notes.append(f"{len(test.left_out)} of {len(test.members)} cohorts have no AUC at this horizon")
                row["auc_ipcw"] = np.mean([test.auc_ipcw(score, horizon) for score in scores])
            except NotEstimable as reason:
                notes.append(str(reason))
            yield row, notes

    def _evaluation(self, patients: Ints, counts: Ints | None = None) -> Evaluation:
        strata = None if self.pooled else self.strata[patients]
        return Evaluation(self.outcome[patients], strata, counts, fewest=FEWEST_AT_HORIZON)


def _estimates(
    areas: _Areas, gains: _Areas | None, horizons: Bools, model: HeldOut, notes: list[str]
) -> dict[str, float]:
    """The means over the marked horizons, with intervals. The reason for a missing one is added to ``notes``."""
    auc = areas.mean(horizons, model.widening)
    row = {"auc": auc.value}
    try:
        row["auc_low"], row["auc_high"] = auc.share_interval()
    except NotEstimable as reason:
        notes.append(f"no interval: {reason}")
    if gains is not None and gains.known[horizons].all():
        gain = gains.mean(horizons, model.widening)
        row["gain"] = gain.value
        try:
            row["gain_low"], row["gain_high"] = gain.interval()
        except NotEstimable as reason:
            notes.append(f"no interval: {reason}")
    return row
