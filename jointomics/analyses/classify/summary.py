"""From the rows of all splits to one row a classifier, each patient's majority call, and the comparisons."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from jointomics.analyses.classify import judge
from jointomics.analyses.classify.classifiers.labels import Labelled, class_names, sensitive_cut
from jointomics.analyses.classify.classifiers.training import settled
from jointomics.analyses.classify.comparisons import COLUMNS, COMPARED, Performance, compare
from jointomics.analyses.classify.judge import MEASURES, Calls, Influence, class_counts
from jointomics.analyses.classify.odds_ratio import odds_ratio
from jointomics.analyses.classify.roster import Roster
from jointomics.arrays import Bools, Floats, Ints, Table
from jointomics.engine.metric import Metric, joined, measure
from jointomics.engine.multiplicity import holm
from jointomics.engine.scored import POOLED_NOTE
from jointomics.engine.split_means import BySplit, widening
from jointomics.engine.splits import CV, LEAVE_PATIENT_OUT
from jointomics.engine.tables import stack
from jointomics.errors import NotEstimable, count
from jointomics.study.gene_rows import MOST
from jointomics.study.study import StudyData
from jointomics.survival.evaluation import Evaluation, HazardRatio

MODEL = ["classifier", "integration"]
INTERNAL = ["calls", "influence", "weight"]
BIASED_LOW = "the AUC pools the scores of different fits, which biases it low"
OPTIMISTIC = "the odds ratio is optimistic: its threshold was set on the evaluated patients"


@dataclass(frozen=True, eq=False)
class _Record:
    """One model's ``rows``, one a split of one design and group."""

    design: str
    rows: pd.DataFrame
    roster: Roster
    cut_on_evaluated: bool
    learns: bool

    @cached_property
    def widening(self) -> float:
        """For whatever takes the test patients as independent, though each helped to train the others' classifiers."""
        if not self.learns:
            return 1.0
        return widening(CV if self.design == LEAVE_PATIENT_OUT else self.design, self.rows.test.nunique())

    @cached_property
    def calls(self) -> Calls:
        if self.rows.calls.isna().all():
            raise NotEstimable("no split has a value")
        return Calls.join(list(self.rows.calls.dropna()))

    @cached_property
    def patients(self) -> Any:
        return np.unique(self.calls.patients) if self.rows.calls.notna().any() else np.empty(0, np.int64)

    @cached_property
    def labelled(self) -> tuple[Ints, Labelled]:
        return self.roster.labelled(self.patients)

    def mean(self, values: Any) -> Floats:
        """For each patient, over the splits that tested them."""
        sums, times = np.bincount(self.calls.patients, values), np.bincount(self.calls.patients)
        return np.asarray(sums[self.patients] / times[self.patients])

    @cached_property
    def poor(self) -> Bools:
        return self.mean(self.calls.poor) >= 0.5

    @cached_property
    def sensitive(self) -> Bools:
        if not self.cut_on_evaluated:
            return self.mean(self.calls.sensitive) >= 0.5
        places, labels = self.labelled
        risk = settled(self.mean(self.calls.risk))
        cuts = np.full(self.roster.strata.max() + 1, -np.inf)
        for stratum in np.unique(labels.strata[labels.poor]):
            cuts[stratum] = sensitive_cut(risk[places], labels.poor & (labels.strata == stratum))
        return np.asarray(risk >= cuts[self.roster.strata[self.patients]])

    @cached_property
    def measured(self) -> pd.DataFrame:
        """Splits of a single patient are measured as one."""
        if self.design != LEAVE_PATIENT_OUT:
            return self.rows
        try:
            row = judge.measure(self.calls, self.roster, influence=True)
        except NotEstimable:
            row = {}
        return pd.DataFrame([row]).reindex(columns=self.rows.columns)

    def performance(self, name: str) -> Performance:
        values = self.measured[name].to_numpy(np.float64)
        labels = self.labelled[1]
        sizes = len(labels), int(np.bincount(labels.poor[labels.compared], minlength=2).min())
        if self.design == CV:  # Nadeau and Bengio's variance allows for the shared patients itself
            return Performance(BySplit(values, overlap=1 / max(self.rows.fold.max() - 1, 1)), 1.0, *sizes)
        influence = np.zeros((len(values), len(self.roster)))
        for row, of_split in zip(influence, self.measured.influence, strict=True):
            if isinstance(of_split, Influence):
                row[of_split.patients] = of_split.on.get(name, 0.0)
        weights = self.measured.weight.to_numpy(np.float64, na_value=0.0)
        return Performance(BySplit(values, weights, influence=influence), self.widening, *sizes)

    def notes(self) -> list[str]:
        reasons = self.rows.note[self.rows.note != ""].value_counts(sort=False)
        notes = [f"{times} of {count(len(self.rows), 'split')} left out: {why}" for why, times in reasons.items()]
        labels = self.labelled[1]
        if not labels.compared.all():
            notes.append(f"{count(int((~labels.compared).sum()), 'patient')} in cohorts of one class not compared")
        if len(set(self.roster.cohort_numbers[self.patients])) > len(set(self.roster.strata[self.patients])):
            notes.append(POOLED_NOTE)
        if self.design == LEAVE_PATIENT_OUT:
            notes.append(BIASED_LOW)
        if self.cut_on_evaluated:
            notes.append(OPTIMISTIC)
        return notes


def _value(name: str, record: _Record) -> list[float]:
    return [record.performance(name).value()]


def _interval(name: str, record: _Record) -> Sequence[float]:
    return record.performance(name).estimate().share_interval()


def _two_by_two(record: _Record) -> list[int]:
    places, labels = record.labelled
    return [int((~record.sensitive[places] & side).sum()) for side in (labels.poor, ~labels.poor)]


def _odds_ratio(record: _Record) -> Sequence[float]:
    places, labels = record.labelled
    return odds_ratio(record.sensitive[places], labels.poor, labels.strata, record.widening)


def _hazard_ratio(record: _Record) -> list[float]:
    calls, roster = record.poor.astype(np.float64), record.roster
    ratio = Evaluation(roster.outcome[record.patients], roster.strata[record.patients]).hazard_ratio(calls)
    return HazardRatio(ratio.coef, ratio.se * np.sqrt(record.widening)).cells


def _against_chance(record: _Record) -> list[float]:
    return [record.performance("error").estimate().p(null=0.5)]


_METRICS: list[Metric[_Record]] = [
    Metric(["error"], partial(_value, "error")),
    Metric(["error_low", "error_high"], partial(_interval, "error")),
    Metric(["auc"], partial(_value, "auc")),
    Metric(["auc_low", "auc_high"], partial(_interval, "auc")),
    Metric(["odds_ratio", "odds_ratio_low", "odds_ratio_high"], _odds_ratio),
    Metric(["missed_poor", "spared_good"], _two_by_two),
    *(Metric([name], partial(_value, name)) for name in MEASURES[2:]),
    Metric(["hr", "hr_low", "hr_high", "hr_p"], _hazard_ratio),
    Metric(["error_p"], _against_chance),
]


def summarise(
    found: Mapping[str, pd.DataFrame],
    study: StudyData,
    roster: Roster,
    fixed_indices: Collection[str],
    *,
    cut_on_evaluated: bool,
    paper_test: bool,
) -> dict[str, pd.DataFrame]:
    """The result tables, from the judge's two tables, whose rows correspond."""
    splits, fair = _with_internal_columns(found["splits"]), _with_internal_columns(found["fair"])
    everyone = study.view(shared_genes=MOST)
    cohorts, samples = everyone.cohorts, everyone.samples
    summary: list[Table] = []
    comparisons: list[Table] = []
    calls: list[Table] = []
    for (design, group), alike in splits.groupby(["design", "group"], sort=False):
        where = {"group": group, "design": design}
        models, compared = [], {}
        for model, rows in alike.groupby(MODEL, sort=False):
            names = dict(zip(MODEL, model, strict=True)) | where
            record = _Record(design, rows, roster, cut_on_evaluated, learns=names["classifier"] not in fixed_indices)
            row, reasons = measure(_METRICS, record)
            counts, notes = class_counts(roster.classes[record.patients]), record.notes()
            if len(record.patients):
                notes += reasons
                patients = {"cohort": cohorts[record.patients], "sample": samples[record.patients]}
                calls.append({**names, **patients, **_majority_calls(record)})
            further = {"adjusted_p": np.nan, "widening": record.widening, "note": joined(notes)}
            models.append({**names, **counts, **row, **further})
            on_fair_patients = replace(record, rows=fair.loc[rows.index])
            compared[model] = {name: on_fair_patients.performance(name) for name in COMPARED}
        adjusted = holm(np.array([row["error_p"] for row in models]))
        summary += [row | {"adjusted_p": p} for row, p in zip(models, adjusted, strict=True)]
        comparisons += [where | row for row in compare(compared, paper_test)]
    return {
        "classifiers": stack(summary).astype({"missed_poor": "Int64", "spared_good": "Int64"}),
        "classifier_splits": splits.drop(columns=INTERNAL),
        "classifier_calls": stack(calls) if calls else pd.DataFrame(columns=[*MODEL, "group", "design"]),
        "classifier_comparisons": stack(comparisons) if comparisons else pd.DataFrame(columns=[*where, *COLUMNS]),
    }


def _with_internal_columns(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(**{name: np.nan for name in INTERNAL if name not in table})


def _majority_calls(record: _Record) -> Table:
    return {
        "label": class_names(record.roster.classes[record.patients]),
        "score": record.mean(record.calls.risk),
        "poor_share": record.mean(record.calls.poor),
        "call": class_names(record.poor),
        "sensitive_call": class_names(record.sensitive),
    }
