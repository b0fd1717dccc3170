"""``compare``'s whole grid on 400 patients and 100 candidates."""

import tempfile
import time

import numpy as np
import pandas as pd
from harness import Row, best_time, peak_megabytes, run_r

import jointomics as jo
from jointomics.corrections.catalogue import corrections_of
from jointomics.engine.grid import ModelGrid
from jointomics.engine.plan import Plan
from jointomics.engine.risk_judge import RiskJudge
from jointomics.learners.catalogue import LEARNERS, SELECTORS

SHAPE = {"cohorts": 4, "samples": 100, "genes": 100, "seed": 1}
QUICK = {"nulls": 0, "bootstrap": 0, "progress": False}


def fitted_once(study):
    """What grid.R does: every learner after every selector, without inner folds, and judged by its split's measures."""
    grid = ModelGrid(
        corrections=corrections_of("zscore1"),
        selectors=[None, *SELECTORS.values()],
        learners=list(LEARNERS.values()),
        choices=[SHAPE["genes"]],
    )
    plan = Plan(study, jobs=1, progress=False)
    return best_time(lambda: plan.run(plan.splits(), grid.methods(calibrate=False), RiskJudge()), 1, warm_up=False)


def run():
    study = jo.simulate(**SHAPE)
    jo.compare(study, genes=5, test=study.names[0], learner=list(LEARNERS), **QUICK)

    def grid(**options):
        return best_time(lambda: jo.compare(study, **QUICK, **options), 1, warm_up=False)

    with tempfile.TemporaryDirectory() as folder:
        view = study.view()
        pd.concat([jo.zscore(cohort.expression) for cohort in study]).to_csv(f"{folder}/x.tsv", sep="\t", index=False)
        patients = {"time": view.outcome.time, "event": view.outcome.event.astype(np.int64), "cohort": view.cohorts}
        pd.DataFrame(patients).to_csv(f"{folder}/patients.tsv", sep="\t", index=False)
        started = time.perf_counter()
        run_r("grid.R", folder, package="glmnet")
        peer = time.perf_counter() - started
    alone = grid(jobs=1)
    yield Row(
        "The grid of 60 models, each fitted once in each split, one thread", "`grid.R`", fitted_once(study), peer, 20
    )
    yield Row("`compare`, which also cross-fits each model and runs `best`", "the same `grid.R`", alone, peer, 20)
    yield Row("The same on two threads", "one thread", grid(jobs=2), alone, 1.7)
    one_split = {"test": study.names[0]}
    yield Row("One split on two threads", "one thread", grid(jobs=2, **one_split), grid(jobs=1, **one_split), 1.6)

    def memory(**options):
        options |= {"jobs": 1, **one_split, **QUICK}
        return peak_megabytes(f"import jointomics as jo; jo.compare(jo.simulate(**{SHAPE}), **{options})")

    few, many = memory(selector="none"), memory(genes=[50, 100])
    yield Row("Peak memory of 110 models", "11 models", many, few, within=1.2, unit="MB")
