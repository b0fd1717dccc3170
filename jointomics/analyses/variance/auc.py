"""AUC by horizon, overall and by treatment, and each model's gain over the simplest."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from jointomics.analyses.variance.scores import HeldOut
from jointomics.arrays import Bools, Floats, Ints, Table
from jointomics.engine.intervals import probability_interval, split_inflation, standard_error
from jointomics.engine.metric import joined
from jointomics.engine.scored import POOLED_NOTE
from jointomics.engine.tables import stack
from jointomics.errors import NotEstimable
from jointomics.learners.multikernel.omics import group_labels
from jointomics.learners.multikernel.terms import CLINICAL
from jointomics.parallel.threads import in_threads
from jointomics.study.outcome import Outcome
from jointomics.study.study import DAYS_PER_UNIT, Study
from jointomics.survival.evaluation import Z_95, Evaluation

EVERYONE = "all"
YEARS = np.arange(1, 8)
ESTIMATES = ("auc", "auc_low", "auc_high", "gain", "gain_low", "gain_high")


def default_horizons(study: Study) -> list[float]:
    """Years 1 to 7, or without a time unit seven equal steps to the third quartile of the times."""
    if study.time_unit:
        return list(YEARS * DAYS_PER_UNIT["years"] / DAYS_PER_UNIT[study.time_unit])
    return [float(f"{time:.3g}") for time in YEARS / YEARS[-1] * np.quantile(study.view().outcome.time, 0.75)]


def treatment_groups(study: Study, treatments: Sequence[str]) -> dict[str, Bools]:
    """The patients by ``treatment=value``. If no treatment is named, any covariate with two values counts as one."""
    groups: dict[str, Bools] = {}
    for name in treatments or study.covariates:
        labels = group_labels(pd.concat([cohort.clinical.reindex(columns=[name])[name] for cohort in study]))
        if len(values := sorted(pd.Series(labels).dropna().unique())) == 2:
            groups |= {f"{name}={value}": labels == value for value in values}
    return groups


@dataclass(frozen=True, eq=False)
class _Area:
    """An AUC averaged over rounds, and the same on each resample."""

    auc: float
    draws: Floats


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
        measured = dict(zip(models, in_threads(self._measure, models), strict=True))
        by_horizon: list[Table] = []
        means: list[Table] = []
        for model, (rows, areas) in measured.items():
            rivals = [other for other in models if other.design == model.design]
            reference = next((other for other in rivals if other.model == CLINICAL), rivals[0])
            comparable = reference is not model and np.array_equal(reference.patients, model.patients)
            base = measured[reference][1] if comparable else {}
            notes = [*model.notes, *(f"{reference.model}: {note}" for note in reference.notes if comparable)]
            notes += [POOLED_NOTE] * self.pooled
            for row, own_notes in rows:
                if row["group"] == EVERYONE and row["horizon"] in areas:
                    row |= _estimates(areas[row["horizon"]], base.get(row["horizon"]), own_notes)
                by_horizon.append({**model.labels, **row, "note": joined([*notes, *own_notes])})
            shared = [horizon for horizon in areas if not base or horizon in base]
            mean = dict.fromkeys(ESTIMATES, np.nan)
            if shared:
                mean |= _estimates(_mean(areas, shared), _mean(base, shared) if base else None, notes)
            else:
                notes.append("no horizon has an AUC")
            about = {"reference": reference.model if base else "", "horizons": len(shared)}
            means.append({**model.labels, **about, **mean, "note": joined(notes)})
        return {"variance_auc": stack(by_horizon), "variance_gain": stack(means)}

    def _measure(self, model: HeldOut) -> tuple[list[tuple[dict[str, Any], list[str]]], dict[float, _Area]]:
        rows = [row for group in (EVERYONE, *self.groups) for row in self._group_rows(model, group)]
        areas, widening = {}, np.sqrt(split_inflation(model.design, model.test_sets))
        if len(model.scores):
            resampled = self._evaluation(model.patients, self.counts[:, model.patients])
            for row, _ in rows:
                if row["group"] == EVERYONE and np.isfinite(row["auc"]):
                    draws = np.mean([resampled.auc(score, row["horizon"]) for score in model.scores], axis=0)
                    areas[row["horizon"]] = _Area(row["auc"], row["auc"] + (draws - row["auc"]) * widening)
        return rows, areas

    def _group_rows(self, model: HeldOut, group: str) -> Iterator[tuple[dict[str, Any], list[str]]]:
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
        return Evaluation(self.outcome[patients], self.strata[patients] * (not self.pooled), counts)


def _mean(areas: Mapping[float, _Area], horizons: Sequence[float]) -> _Area:
    chosen = [areas[horizon] for horizon in horizons]
    return _Area(float(np.mean([area.auc for area in chosen])), np.mean([area.draws for area in chosen], axis=0))


def _estimates(area: _Area, base: _Area | None, notes: list[str]) -> dict[str, float]:
    row = {"auc": area.auc} if base is None else {"auc": area.auc, "gain": area.auc - base.auc}
    try:
        if base is not None:
            reach = Z_95 * standard_error(area.draws - base.draws)
            row["gain_low"], row["gain_high"] = row["gain"] - reach, row["gain"] + reach
        row["auc_low"], row["auc_high"] = probability_interval(area.auc, area.draws)
    except NotEstimable as reason:
        notes.append(f"no interval: {reason}")
    return row
