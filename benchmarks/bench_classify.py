"""``classify`` against scikit-learn, both on one core, on a simulated study of the size of van 't Veer's."""

import warnings
from collections.abc import Iterator
from functools import partial

import numpy as np
from harness import Row, best_time
from peers import classify_sklearn as peer
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits

import jointomics as jo

PATIENTS, GENES, COVARIATES = 97, 5000, 7
EVERY_SIZE = range(1, 201)
FEW_SIZES = [1, 2, 5, 10, 20, 50, 100, 200]


def run() -> Iterator[Row]:
    study = jo.simulate(cohorts=1, samples=PATIENTS, genes=GENES, covariates=COVARIATES, censoring=0.0, seed=1)
    [cohort] = study
    horizon = cohort.time.median()
    genes, chart, poor = scale(cohort.expression), scale(cohort.clinical[study.covariates]), cohort.time <= horizon
    poor, train = poor.to_numpy(), np.arange(PATIENTS) % 5 > 0
    classify = partial(jo.classify, study, horizon=horizon, jobs=1, progress=False)

    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for name in ("nmc", "bayes", "3nn", "svm", "tree1", "tree2", "hybrid-c", "correlation", "logistic"):
            ours, repeats = partial(classify, classifiers=name, integrations="expression"), 60 if name == "nmc" else 4
            ours(repeats=1, folds=2)
            sizes = FEW_SIZES if name == "logistic" else EVERY_SIZE
            x = np.hstack([genes, chart]) if name == "hybrid-c" else genes
            yield Row(
                f"{name}, {repeats} x 5 x 10 folds, {PATIENTS} patients x {GENES:,} genes",
                "numpy and scikit-learn, ranking once a fold (scaled up from one outer fold)",
                best_time(partial(ours, repeats=repeats), 1, warm_up=False),
                best_time(partial(peer.outer_fold, name, x[train], poor[train], x[~train], sizes, COVARIATES), 1)
                * (5 * repeats),
            )
        yield Row(
            f"committee, leaving out each of {PATIENTS} patients",
            "MLPClassifier in a loop (scaled up from one patient and 5 of 20 repeats)",
            best_time(partial(classify, classifiers="committee", design="leave-patient-out"), 1, warm_up=False),
            best_time(partial(peer.committee, chart[1:], poor[1:], 5), 1, warm_up=False) * 4 * PATIENTS,
        )
