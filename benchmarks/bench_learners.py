"""The learners beside their peers on one thread. Each pair must also agree on held-out patients."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Row, best_time, run_r
from sksurv.svm import FastSurvivalSVM

import jointomics as jo
from jointomics.learners.base import TrainingSet
from jointomics.learners.catalogue import SELECTORS
from jointomics.learners.gradient_boosting import boost_trees
from jointomics.learners.svm import ranking_weights
from jointomics.learners.tuning import PairsWithinCohorts
from jointomics.parallel.seeds import Seed
from jointomics.parallel.threads import thread_budget
from jointomics.study.outcome import Outcome

TRAINING, TEST = 400, 2000
SAME_C = 0.02


class Task:
    """Genes in correlated blocks of ten, of which five matter. About half of the patients have an event."""

    def __init__(self, genes: int, seed: int = 0) -> None:
        rng, patients = np.random.default_rng(seed), TRAINING + TEST
        blocks = rng.normal(size=(patients, genes // 10)).repeat(10, axis=1)
        self._all = 0.8 * rng.normal(size=(patients, genes)) + 0.6 * blocks
        death, censoring = (
            rng.exponential(np.exp(-0.45 * self._all[:, :50:10].sum(axis=1))),
            rng.exponential(1, patients),
        )
        self._outcome = Outcome(np.minimum(death, censoring), death <= censoring)
        self.x, self.test, self.outcome = self._all[:TRAINING], self._all[TRAINING:], self._outcome[:TRAINING]
        self.training = TrainingSet(self.x, pd.RangeIndex(genes), self.outcome, np.zeros(TRAINING, int), np.ones(genes))
        self.size = f"{TRAINING} x {genes:,}"

    def held_out_c(self, risk: np.ndarray) -> float:
        return PairsWithinCohorts(self._outcome[TRAINING:], np.zeros(TEST, int)).concordance(risk)

    def in_r(self, peer: str, package: str) -> tuple[dict[str, float], np.ndarray]:
        """What peers/learners.R prints, and its test patients' scores or its chosen genes."""
        rows = np.arange(len(self._all))
        columns = {"time": self._outcome.time, "event": self._outcome.event.astype(int)}
        table = pd.DataFrame(columns | {"trains": (rows < TRAINING).astype(int), "fold": 1 + rows % 10})
        with tempfile.TemporaryDirectory() as folder:
            self._all.tofile(Path(folder) / "x.bin")
            table.to_csv(Path(folder) / "patients.tsv", sep="\t", index=False)
            found = run_r("learners.R", peer, folder, *self._all.shape, package=package)
            return found, np.fromfile(Path(folder) / "answer.bin")

    def require_same_c(self, ours: np.ndarray, theirs: np.ndarray) -> None:
        np.testing.assert_allclose(self.held_out_c(ours), self.held_out_c(theirs), atol=SAME_C)


def ridge(task: Task) -> Row:
    model = jo.CoxLasso(l1_ratio=0, cv=np.arange(TRAINING) % 10, n_jobs=1)
    ours = best_time(lambda: model.fit(task.x, task.outcome.structured()), 3)
    theirs, risk = task.in_r("ridge", "glmnet")
    task.require_same_c(model.predict(task.test), risk)
    return Row(f"Cox ridge with 10 folds, {task.size}", "cv.glmnet", ours, theirs["seconds"], 30)


def forest(task: Task) -> Row:
    """randomForestSRC's node size of 15 bounds no leaf. Leaves of at least 8 give trees of about the same size."""
    model = jo.SurvivalForest(n_estimators=1000, min_samples_leaf=8, n_jobs=1)
    ours = best_time(lambda: model.fit(task.x, task.outcome.structured()))
    theirs, risk = task.in_r("forest", "randomForestSRC")
    task.require_same_c(model.predict(task.test), risk)
    leaves = (model._forest.score.gene < 0).sum() / 1000
    peer = f"randomForestSRC ({theirs['leaves']:.0f} leaves a tree, and ours {leaves:.0f})"
    return Row(f"Survival forest of 1,000 trees, {task.size}", peer, ours, theirs["seconds"], 5)


def gradient_boosting(task: Task) -> Row:
    def fit():  # all 300 trees in every fold, as gbm grows them
        return boost_trees(task.training, Seed(0), most_trees=300, patience=300)

    ours = best_time(fit)
    theirs, risk = task.in_r("gradient-boosting", "gbm")
    task.require_same_c(fit().risk(task.test), risk)
    return Row(f"Gradient boosting, 300 trees of 3 splits and 5 folds, {task.size}", "gbm", ours, theirs["seconds"], 3)


def stepwise(task: Task) -> Row:
    def select():
        return SELECTORS["stepwise"].select(task.training, Seed(0))

    ours = best_time(select)
    theirs, chosen = task.in_r("stepwise", "survival")
    np.testing.assert_array_equal(select(), np.flatnonzero(chosen))
    return Row(f"Stepwise Cox by AIC, {task.size}", "R's step", ours, theirs["seconds"], 30)


def svm(task: Task) -> Row:
    def fit():
        return ranking_weights(task.x.T, task.outcome, task.training.strata, [0.8])[0]

    pairs = (task.outcome.time[task.outcome.event, None] < task.outcome.time).sum()
    peer = FastSurvivalSVM(alpha=1 / (0.8 * pairs), tol=1e-4)
    theirs = best_time(lambda: peer.fit(task.x, task.outcome.structured()))
    np.testing.assert_allclose(fit(), -peer.coef_, atol=1e-3)
    return Row(f"Survival SVM at one penalty, {task.size}", "scikit-survival", best_time(fit), theirs)


def run() -> Iterator[Row]:
    for job, genes in ((forest, 100), (gradient_boosting, 100), (stepwise, 100), (svm, 100), (ridge, 7000)):
        with thread_budget(1):
            row = job(Task(genes))
        yield row
