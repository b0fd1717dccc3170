"""The Cox screen, the nulls, ComBat and the bootstrap."""

import tempfile
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Row, best_time, run_r
from sksurv.metrics import concordance_index_censored, cumulative_dynamic_auc

import jointomics as jo
from jointomics.corrections.merged import Merged
from jointomics.engine.gene_weights import JOINT_METHODS, weigher_of
from jointomics.engine.nulls import draw_gene_sets
from jointomics.io.study_file import example_folder
from jointomics.parallel.seeds import Seed
from jointomics.parallel.threads import thread_budget
from jointomics.survival.evaluation import Evaluation
from jointomics.survival.follow_up import bootstrap_counts


def screen_data():
    """Genes that share a prognostic factor, as real ones do, and times in whole months."""
    rng = np.random.default_rng(0)
    factor = rng.normal(size=(850, 1))
    x = rng.normal(size=(850, 7000)) + factor * rng.normal(0, 0.3, 7000)
    death, censoring = rng.exponential(150 / np.exp(0.5 * factor[:, 0])), rng.uniform(0, 150, 850)
    return x, np.ceil(np.minimum(death, censoring)), (death <= censoring).astype(int)


def run():
    x, time, event = screen_data()
    with tempfile.TemporaryDirectory() as folder:
        x.T.tofile(Path(folder, "x.bin"))
        pd.DataFrame({"time": time, "event": event}).to_csv(Path(folder, "outcome.csv"))
        r = run_r("core.R", folder, example_folder(), package="survivalROC")
    yield from screens(x, time, event, r["screen"])
    study = jo.example()
    with thread_budget(1):
        yield from nulls(study, r["nulls"])
        yield from combat(study, r["combat"])
        yield from bootstrap(study["GSE3143"])


def screens(x, time, event, peer):
    def timed(order, jobs):
        frame = pd.DataFrame(np.asarray(x, order=order))
        return best_time(lambda: jo.cox_screen(frame, time, event, jobs=jobs), 15)

    for order in "CF":
        alone = timed(order, 1)
        yield Row(f"Cox screen, 850 x 7,000, {order} order, one thread", "`coxph.fit` in a loop", alone, peer, 30)
    yield Row("The same on two threads", "one thread", timed("F", 2), alone, 1.7)


def nulls(study, peer):
    method, train = JOINT_METHODS["zscore1"], study.view(study.everyone(["GSE1992", "GSE4335"]))
    merged, test = Merged(method, train), study.view(study.everyone(["GSE3143"]))
    weights = weigher_of(merged, train, stratify=False).every_gene()
    scaled, outcome = merged.apply(test), test.outcome

    def work():
        drawn = draw_gene_sets(np.flatnonzero(np.isfinite(weights.weight)), len(train.genes), 100, 500, Seed(0))
        return Evaluation(outcome).auc(scaled.scores(drawn, weights.weight[drawn]), outcome.time.mean())

    yield Row("500 random signatures: draw, score, AUC", "`survivalROC.C`", best_time(work, 20), peer, 25)


def combat(study, peer):
    from combat.pycombat import pycombat

    expression, batch = pd.concat([cohort.expression for cohort in study]), study.view().cohorts
    ours = best_time(lambda: jo.ComBat().fit_transform(expression, batch=batch), 15)
    yield Row("ComBat on the example, one thread", "`sva::ComBat`", ours, peer, 25)
    with redirect_stdout(None):  # it prints its steps, which would land in the table
        theirs = best_time(lambda: pycombat(expression.T, list(batch)), 2)
    yield Row("The same", "pycombat", ours, theirs)


def bootstrap(cohort):
    outcome, score, horizon = cohort.outcome, cohort.expression["BCL2"].to_numpy(), cohort.time.mean()
    rng, y = np.random.default_rng(0), outcome.structured()

    def ours():
        test = Evaluation(outcome, counts=bootstrap_counts(len(outcome), 1000, rng))
        return test.c_index(score), test.auc_ipcw(score, horizon)

    def theirs():
        for rows in rng.integers(len(y), size=(1000, len(y))):
            own = y[rows]
            concordance_index_censored(own["event"], own["time"], score[rows])
            own["event"][own["time"] == own["time"].max()] = False  # or scikit-survival refuses the resample
            cumulative_dynamic_auc(own, own, score[rows], [horizon])

    peer = best_time(theirs, 1, warm_up=False)
    yield Row("1,000 bootstrap draws of C and `auc_ipcw`", "scikit-survival in a loop", best_time(ours), peer, 50)
