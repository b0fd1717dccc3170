"""The one loop over splits and methods."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Protocol

import numpy as np
import pandas as pd

from jointomics.arrays import Table
from jointomics.engine.memo import Memo
from jointomics.engine.protocol import Best, CohortNotScored, Fits, Fitted, Labels, Method, Prediction, best_of
from jointomics.engine.splits import Split
from jointomics.engine.tables import stack
from jointomics.errors import NotEstimable
from jointomics.parallel.executor import Executor
from jointomics.parallel.seeds import Seed
from jointomics.study.gene_rows import MOST, NoSharedGenes
from jointomics.study.study import Selection, StudyData
from jointomics.study.view import View

REMEMBERED_SPLITS = 8


@dataclass(frozen=True, eq=False)
class Trial:
    """One split as a judge sees it, with the test outcomes. ``test`` has no parts in a plain fit."""

    split: Split
    train: View
    test: View
    seed: Seed


class Judge(Protocol):
    """Turns predictions into tables. It is the only place where test outcomes are read."""

    def __call__(self, prediction: Prediction, trial: Trial) -> Mapping[str, Table]: ...

    def failed(self, reason: str, trial: Trial) -> Mapping[str, Table]:
        """The rows of a model that could not be fitted or could not predict."""


@dataclass(frozen=True, eq=False)
class _Task:
    method: int
    splits: Sequence[Split]
    first_split: int


@dataclass(frozen=True, eq=False)
class _Job:
    study: StudyData
    methods: Sequence[Method]
    judge: Judge
    seed: Seed
    shared_genes: str
    _views: Memo = field(default_factory=lambda: Memo(REMEMBERED_SPLITS))

    def trial(self, number: int, split: Split) -> Trial:
        """The methods of a split share its views, and so whatever those have worked out."""
        train, test = self._views.get(number, partial(_sides, self.study, split, self.shared_genes))
        return Trial(split, train, test, split.seed(self.seed))


@dataclass(frozen=True, eq=False)
class _Judged:
    """All that is kept of one model in one split: its tables for each of ``Split.tests``."""

    labels: Labels
    tables: list[Mapping[str, Table]]
    inner_c: float | None


def run(
    study: StudyData,
    splits: Sequence[Split],
    methods: Sequence[Method],
    judge: Judge,
    executor: Executor,
    seed: Seed,
    shared_genes: str = MOST,
) -> dict[str, pd.DataFrame]:
    """Every table of every model on every split, by name. Rows run by split, then by method."""
    if any(method.needs_shared_genes for method in methods):
        _require_some_genes(study, splits, shared_genes)
    tasks = [
        _Task(number, splits[first : first + method.batch_size], first)
        for first in range(len(splits))
        for number, method in enumerate(methods)
        if first % method.batch_size == 0
    ]
    processes = any(method.holds_gil for method in methods)
    answers = executor.map(_run_task, _Job(study, methods, judge, seed, shared_genes), tasks, processes=processes)
    judged: dict[tuple[int, int], list[_Judged]] = {}
    for task, answer in zip(tasks, answers, strict=True):
        for offset, models in enumerate(answer):
            judged[task.first_split + offset, task.method] = models

    by_name: dict[str, list[Table]] = defaultdict(list)
    for place, split in enumerate(splits):
        for name, table in _rows(split, methods, [judged[place, number] for number in range(len(methods))]):
            by_name[name].append(table)
    return {name: stack(tables) for name, tables in by_name.items()}


def _rows(split: Split, methods: Sequence[Method], by_method: list[list[_Judged]]) -> Iterator[tuple[str, Table]]:
    """One split's tables, with the columns that name split and model. ``Best`` takes the tables of its choice."""
    rivals = [model for models in by_method for model in models if model.inner_c is not None]
    chosen = best_of([model.inner_c for model in rivals if model.inner_c is not None])
    for number, test in enumerate(split.tests):
        for method, models in zip(methods, by_method, strict=True):
            for model in models:
                source = rivals[chosen] if isinstance(method, Best) and chosen is not None else model
                for name, table in source.tables[number].items():
                    yield name, {"design": split.design, **model.labels, **test.columns, **table}
        for place, model in enumerate(rivals):
            choice = {"inner_c": model.inner_c, "chosen": place == chosen}
            yield "best", {"design": split.design, **model.labels, **test.columns, **choice}


def _run_task(job: _Job, task: _Task) -> list[list[_Judged]]:
    method = job.methods[task.method]
    trials = [job.trial(number, split) for number, split in enumerate(task.splits, task.first_split)]
    fitted = _fit(method, trials)
    answer = []
    for trial in trials:
        tests = [replace(trial, split=test, test=trial.test.of_cohorts(test.test)) for test in trial.split.tests]
        models = []
        for labels, model in zip(method.labels, fitted[trial], strict=True):
            tables = [_tables(model, test, job.judge) for test in tests]
            models.append(_Judged(labels, tables, getattr(model, "inner_c", None)))
        answer.append(models)
    return answer


def _fit(method: Method, trials: Sequence[Trial]) -> dict[Trial, Fits]:
    fitted: dict[Trial, Fits] = {}
    trains: dict[Trial, View] = {}
    for trial in trials:
        train = trial.train.sorted_by_name()  # so that no model can depend on the order of the study's cohorts
        if method.needs_training and not trial.train.parts:
            fitted[trial] = [NotEstimable("every training patient is also a test patient")] * len(method.labels)
        elif method.needs_shared_genes and trial.train.genes.empty:
            fitted[trial] = [NotEstimable("the cohorts of this split have no genes in common")] * len(method.labels)
        elif method.uses_test_expression and trial.test.parts:
            trains[trial] = replace(train, unlabelled=trial.test.without_outcomes())
        else:
            trains[trial] = train
    if trains:
        fitted.update(zip(trains, method.fit_many(list(trains.values()), [t.seed for t in trains]), strict=True))
    return fitted


def _tables(model: Fitted | NotEstimable, trial: Trial, judge: Judge) -> Mapping[str, Table]:
    if isinstance(model, NotEstimable):
        return judge.failed(str(model), trial)
    if not trial.test.parts:
        return model.tables()
    return {**_judged(model, trial, judge, []), **model.tables()}


def _judged(model: Fitted, trial: Trial, judge: Judge, left_out: list[str]) -> Mapping[str, Table]:
    """``left_out`` has a note on each test cohort that the model has refused so far."""
    try:
        prediction = model.predict(trial.test.without_outcomes())
    except CohortNotScored as reason:
        others = trial.test.of_cohorts([name for name in trial.test.names if name != reason.cohort])
        if not others.parts:
            return judge.failed("; ".join([*left_out, str(reason)]), trial)
        return _judged(model, replace(trial, test=others), judge, [*left_out, f"{reason.cohort} left out: {reason}"])
    except NotEstimable as reason:
        return judge.failed(str(reason), trial)
    if left_out:
        prediction = replace(prediction, notes=[*left_out, *prediction.notes])
    return judge(prediction, trial)


def _sides(study: StudyData, split: Split, shared_genes: str) -> tuple[View, View]:
    try:
        return study.sides(split.train, split.test, shared_genes)
    except NoSharedGenes:
        return _without_genes(study, split.train), _without_genes(study, split.test)


def _without_genes(study: StudyData, patients: Selection) -> View:
    parts = [part for name, rows in patients.items() for part in study.view({name: rows}).parts]
    nothing = pd.Index([], dtype=object)
    return View(tuple(parts), nothing).on_genes(nothing)


def _require_some_genes(study: StudyData, splits: Sequence[Split], shared_genes: str) -> None:
    """If no split has any, the cohorts' ids are probably of different kinds."""
    for split in splits:
        try:
            study.sides(split.train, split.test, shared_genes)
        except NoSharedGenes:
            if split is splits[-1]:
                raise
        else:
            return


def splits_table(study: StudyData, splits: Sequence[Split], shared_genes: str) -> pd.DataFrame:
    """``genes`` are those of the fit, and ``test_genes`` those of them that every test cohort has."""
    rows = []
    for split in splits:
        train, tested = _sides(study, split, shared_genes)
        for test in split.tests:
            patients = tested.of_cohorts(test.test)
            sizes = {
                "genes": len(train.genes),
                "test_genes": int(np.all([part.has for part in patients.parts], axis=0).sum()),
                "train_n": len(train),
                "train_events": train.outcome.events if train.parts else 0,
                "test_n": len(patients),
                "test_events": patients.outcome.events,
            }
            rows.append({"design": split.design, **test.columns, **sizes})
    return stack(rows)
