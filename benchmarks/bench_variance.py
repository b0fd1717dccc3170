"""``variance`` beside BGLR, on one thread and with BGLR's priors: the time to the same effective sample size.

Ours is the whole call, with its permuted fit and its AUCs. BGLR runs one chain, whose rate of effective
samples is carried on to ours; its kernel is decomposed once for all folds, and its warm-up is free. On the
wide data that chain holds few effective samples, so those two ratios are rough.
"""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from time import perf_counter

import numpy as np
import pandas as pd
from harness import HERE, Row, peak_megabytes, run_r

import jointomics as jo
from jointomics.learners.multikernel.diagnostics import diagnose

SIZES = {(1900, 300): 6000, (2000, 50_000): 4000}
"""Patients and features, with the iterations for which BGLR is timed."""
COVARIATES = [f"x{number}" for number in range(7)]
WARM_UP_SHARE = 0.1

variance = partial(jo.variance, models="clinical+expression", prior="bglr", jobs=1, progress=False)


def study(patients: int, features: int) -> jo.Study:
    """Features with 20 common factors. They explain 30% of log time and the covariates 15%; two thirds are censored."""
    rng = np.random.default_rng(0)
    z, factors = rng.standard_normal((features, patients)), rng.normal(size=(20, patients))
    for block in np.array_split(z, 50):
        block += rng.normal(0, 0.15, (len(block), 20)) @ factors
    z.flags.writeable = False
    layer, chart = rng.normal(size=features) @ z, rng.normal(size=(patients, len(COVARIATES)))
    log_time = (
        0.3**0.5 * layer / layer.std() + (0.15 / 7) ** 0.5 * chart.sum(axis=1) + rng.normal(0, 0.55**0.5, patients)
    )
    censoring = rng.normal(-0.55, 0.8, patients)
    ids = [f"s{number:05}" for number in range(patients)]
    clinical = pd.DataFrame(chart, ids, COVARIATES)
    clinical["time"], clinical["event"] = 10 * np.exp(np.minimum(log_time, censoring)), 1 * (log_time <= censoring)
    expression = pd.DataFrame(z.T, ids, [f"g{number:05}" for number in range(features)], copy=False)
    return jo.Study([jo.Cohort("A", expression, clinical)], time_unit="years", covariates=COVARIATES)


def bglr(patients: jo.Study, iterations: int) -> tuple[float, float]:
    """The seconds for the kernel, and for each effective sample of the slower variance."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        patients["A"].matrix.values.tofile(folder / "features.bin")
        patients["A"].clinical.to_csv(folder / "clinical.tsv", sep="\t", index=False)
        seconds = run_r("variance_bglr.R", folder, iterations, package="BGLR")
        chains = [np.loadtxt(folder / name) for name in ("ETA_layer_varU.dat", "varE.dat")]
    ess = min(diagnose(chain[None, int(WARM_UP_SHARE * len(chain)) :])[0] for chain in chains)
    return seconds["kernel"], seconds["sampling"] * (1 - WARM_UP_SHARE) / ess


def largest_size() -> Iterator[Row]:
    """On all cores, beside the one step that no program with an exact kernel can avoid."""
    patients = study(10_000, 20_000)
    started = perf_counter()
    jo.variance(patients, progress=False)
    ours = perf_counter() - started
    started = perf_counter()
    values = patients["A"].matrix.values
    np.linalg.eigh(values.T @ values)
    peer = "numpy: only the kernel and its decomposition"
    yield Row("Variance shares, 10,000 x 20,000, all cores", peer, ours, perf_counter() - started, within=1)


def run() -> Iterator[Row]:
    variance(study(200, 50), design="cv", repeats=1)
    for (n, features), iterations in SIZES.items():
        patients, size = study(n, features), f"{n:,} x {features:,}"
        kernel, per_sample = bglr(patients, iterations)
        peer = f"BGLR, from {iterations:,} iterations of one fit"
        started = perf_counter()
        ess = variance(patients).variance["ess"].min()
        yield Row(f"Variance shares, {size}", peer, perf_counter() - started, kernel + ess * per_sample, faster=3)
        started = perf_counter()
        ess = variance(patients, design="cv").variance_fits["ess"].sum()
        yield Row(f"The same, 10 x 10 cv, {size}", peer, perf_counter() - started, kernel + ess * per_sample, faster=10)
    code = (
        f"import sys; sys.path[:0] = [{str(HERE)!r}]; import bench_variance as b; b.variance(b.study({n}, {features}))"
    )
    allowed = 8 * (3 * n * features + n * n) / 1e6
    yield Row(
        f"Peak memory, {size}", "3 x the data, and the kernel", peak_megabytes(code), allowed, within=1, unit="MB"
    )
    yield from largest_size()
