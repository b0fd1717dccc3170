"""The offset learners beside glmnet and mboost, on one thread, with the same folds and resamples."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Row, best_time, run_r

import jointomics as jo
from jointomics.study.outcome import Outcome
from jointomics.survival.follow_up import bootstrap_counts

SIZES = ((310, 22_000), (700, 30_000))
RESAMPLES, TIMED_IN_R = 25, 2


def cohort(patients: int, genes: int) -> tuple[np.ndarray, pd.DataFrame]:
    """Genes in correlated blocks of 50. Ten of them and the offset matter, and about a quarter have an event."""
    rng = np.random.default_rng(0)
    x = 0.8 * rng.normal(size=(patients, genes)) + 0.6 * rng.normal(size=(patients, genes // 50)).repeat(50, axis=1)
    offset = 0.6 * rng.normal(size=patients)
    death = rng.exponential(np.exp(-offset - 0.4 * x[:, :500:50].sum(axis=1)))
    censoring = rng.exponential(0.25, patients)
    columns = {"time": np.minimum(death, censoring), "event": (death <= censoring).astype(int), "offset": offset}
    return x, pd.DataFrame(columns | {"fold": 1 + np.arange(patients) % 10})


def at_size(patients: int, genes: int, folder: Path) -> Iterator[Row]:
    x, table = cohort(patients, genes)
    y, offset = Outcome(table.time.to_numpy(), table.event.to_numpy(bool)).structured(), table.offset.to_numpy()
    counts = bootstrap_counts(patients, RESAMPLES, np.random.default_rng(1))
    x.tofile(folder / "x.bin")
    table.to_csv(folder / "patients.tsv", sep="\t", index=False)
    np.savetxt(folder / "resamples.tsv", counts, "%d", "\t")
    size = f"{patients} x {genes:,}"

    def in_r(learner: str, package: str) -> tuple[dict[str, float], np.ndarray]:
        found = run_r("offset_learners.R", learner, folder, patients, genes, TIMED_IN_R, package=package)
        return found, np.fromfile(folder / "coefficients.bin")

    lasso = jo.CoxLasso(cv=table.fold.to_numpy(), n_jobs=1)
    ours = best_time(lambda: lasso.fit(x, y, offset), 2)
    best = lasso.cv_deviance_.argmin()
    given = lasso.alphas_ if (patients, genes) == SIZES[0] else lasso.alphas_[max(best - 4, 0) : best + 5]
    np.savetxt(folder / "penalties.tsv", given)
    theirs, coefficients = in_r("lasso", "glmnet")
    np.testing.assert_allclose(lasso.alpha_, theirs["penalty"], rtol=1e-6)
    np.testing.assert_allclose(lasso.coef_, coefficients, atol=2e-3)
    peer = f"cv.glmnet, given only {len(given)} penalties (we try {len(lasso.alphas_)}, and its default is 100)"
    yield Row(f"Cross-validated Cox lasso, {size}", peer, ours, theirs["seconds"], 5)

    if (patients, genes) == SIZES[0]:
        theirs, coefficients = in_r("path", "glmnet")
        penalties = lasso.alphas_[0] * np.geomspace(1, 0.01, 100)[: int(theirs["penalties"])]
        np.testing.assert_allclose(lasso.path(x, y, offset, alphas=penalties).iloc[19], coefficients, atol=2e-3)
        ours = best_time(lambda: lasso.path(x, y, offset, alphas=penalties), 1, warm_up=False)
        yield Row(f"One Cox lasso path of {len(penalties)} penalties, {size}", "glmnet", ours, theirs["seconds"])

    boosting = jo.CoxBoosting(resamples=counts, max_steps=100, n_jobs=1)
    ours = best_time(lambda: boosting.fit(x, y, offset), 2)
    theirs, coefficients = in_r("boosting", "mboost")
    np.testing.assert_allclose(jo.CoxBoosting(n_steps=100).fit(x, y, offset).coef_, coefficients, atol=1e-9)
    seconds = theirs["fit_seconds"] + theirs["resample_seconds"] * RESAMPLES / TIMED_IN_R
    peer = f"mboost with cvrisk ({TIMED_IN_R} resamples timed, and scaled)"
    yield Row(f"Cox boosting, 100 steps and {RESAMPLES} resamples, {size}", peer, ours, seconds, 10)


def run() -> Iterator[Row]:
    for patients, genes in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            yield from at_size(patients, genes, Path(folder))
