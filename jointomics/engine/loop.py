"""The one loop over splits and methods."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import pandas as pd

from jointomics.arrays import Table
from jointomics.engine.protocol import Fits, Fitted, Method, Prediction
from jointomics.engine.splits import Split
from jointomics.engine.tables import stack
from jointomics.errors import NotEstimable
from jointomics.parallel.executor import Executor
from jointomics.parallel.seeds import Seed
from jointomics.study.gene_rows import MOST
from jointomics.study.study import Study
from jointomics.study.view import View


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
    study: Study
    methods: Sequence[Method]
    judge: Judge
    seed: Seed
    shared_genes: str


def run(
    study: Study,
    splits: Sequence[Split],
    methods: Sequence[Method],
    judge: Judge,
    executor: Executor,
    seed: Seed,
    shared_genes: str = MOST,
) -> dict[str, pd.DataFrame]:
    """Every table of every model on every split, by name. Rows run by split, then by method."""
    tasks = [
        _Task(number, splits[first : first + method.batch_size], first)
        for first in range(len(splits))
        for number, method in enumerate(methods)
        if first % method.batch_size == 0
    ]
    processes = any(method.holds_gil for method in methods)
    answers = executor.map(_run_task, _Job(study, methods, judge, seed, shared_genes), tasks, processes=processes)
    pieces = [
        ((task.first_split + offset, task.method), tables)
        for task, answer in zip(tasks, answers, strict=True)
        for offset, tables in enumerate(answer)
    ]
    by_name: dict[str, list[Table]] = defaultdict(list)
    for _, tables in sorted(pieces, key=lambda piece: piece[0]):
        for name, table in tables:
            by_name[name].append(table)
    return {name: stack(tables) for name, tables in by_name.items()}


def _run_task(job: _Job, task: _Task) -> list[list[tuple[str, Table]]]:
    method = job.methods[task.method]
    trials = [_trial(job, split) for split in task.splits]
    usable = [trial for trial in trials if trial.train.parts]
    trains = [
        replace(t.train, unlabelled=t.test.without_outcomes())
        if method.uses_test_expression and t.test.parts
        else t.train
        for t in usable
    ]
    fitted = dict(zip(usable, method.fit_many(trains, [t.seed for t in usable]) if usable else [], strict=True))
    nobody: Fits = [NotEstimable("every training patient is also a test patient")] * len(method.labels)
    return [
        [
            (name, {"design": trial.split.design, **labels, **trial.split.columns, **table})
            for labels, model in zip(method.labels, fitted.get(trial, nobody), strict=True)
            for name, table in _tables(model, trial, job.judge).items()
        ]
        for trial in trials
    ]


def _trial(job: _Job, split: Split) -> Trial:
    train, test = job.study.sides(split.train, split.test, job.shared_genes)
    return Trial(split, train, test, split.seed(job.seed))


def _tables(model: Fitted | NotEstimable, trial: Trial, judge: Judge) -> Mapping[str, Table]:
    if isinstance(model, NotEstimable):
        return judge.failed(str(model), trial)
    if not trial.test.parts:
        return model.tables()
    try:
        prediction = model.predict(trial.test.without_outcomes())
    except NotEstimable as reason:
        return {**judge.failed(str(reason), trial), **model.tables()}
    return {**judge(prediction, trial), **model.tables()}
