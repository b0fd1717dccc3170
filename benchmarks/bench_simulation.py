"""Drawing studies, and replicates of the paper's simulation."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from harness import Row, best_time, run_r

import jointomics as jo

REPLICATES = 10


def run() -> Iterator[Row]:
    for samples, genes, correlation in ((100, 1000, 0.0), (100, 1000, 0.8), (500, 20_000, 0.8)):
        repeats = 30 if genes == 1000 else 3
        yield Row(
            f"Simulate 4 cohorts of {samples}, {genes:,} genes, correlation {correlation:g}",
            "numpy's normal numbers alone",
            best_time(partial(jo.simulate, samples=samples, genes=genes, correlation=correlation), repeats),
            best_time(partial(np.random.default_rng(0).standard_normal, (4 * samples, genes)), repeats),
            within=2,
        )
    yield Row(
        "One replicate of the paper's simulation, four methods, one core",
        "coxph.fit, sva, survivalROC",
        best_time(lambda: jo.simulation_study({}, replicates=REPLICATES, jobs=1, progress=False), 3) / REPLICATES,
        run_r("simulation_replicate.R", package="survivalROC")["seconds"],
        faster=30,
    )
