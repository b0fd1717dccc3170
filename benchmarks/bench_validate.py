"""``jointomics validate`` as a whole process."""

import os
import subprocess
import sys
import tempfile

from harness import HERE, JOINTOMICS, Row, process_time, rscript

from jointomics.io.study_file import example_folder

METHODS = ["zscore1", "zscore2", "combat", "combat-joint", "meta"]
DESIGNS = ["leave-one-out", "leave-two-out", "pairwise"]

RELEASE = "216872c"

LARGE = """
import resource, time, jointomics as jo
jo.validate(jo.simulate(cohorts=3, samples=100, genes=200))
study = jo.simulate(cohorts=20, samples=500, genes=20_000)
started = time.perf_counter()
jo.validate(study)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3)
"""


def large_study():
    def measure(tree):
        done = subprocess.run(
            [sys.executable, "-c", LARGE],
            cwd=tree,
            env=os.environ | {"PYTHONPATH": str(tree)},
            check=True,
            stdout=subprocess.PIPE,
        )
        return map(float, done.stdout.split())

    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.run(["git", "archive", RELEASE], cwd=HERE.parent, check=True, stdout=subprocess.PIPE)
        subprocess.run(["tar", "x", "-C", folder], input=archive.stdout, check=True)
        before, _ = measure(folder)
    seconds, megabytes = measure(HERE.parent)
    yield Row("`validate` on 20 cohorts of 500 x 20,000", "version 0.1.0", seconds, before, 3)
    yield Row("Its peak memory", "the matrices", megabytes, 20 * 500 * 20_000 * 8 / 1e6, within=3, unit="MB")


def run():
    yield from large_study()
    typer = process_time([sys.executable, "-c", "import typer"], 10)
    yield Row(
        "`jointomics --help`", "Python importing typer", process_time([*JOINTOMICS, "--help"], 10), typer, within=3
    )
    with tempfile.TemporaryDirectory() as folder:
        validate = [*JOINTOMICS, "validate", "example", "--out", folder]
        start = process_time([sys.executable, "-c", "import numpy, pandas, numba"], 5)
        tables = process_time([*validate, "--no-report"], 5)
        yield Row("`validate example --no-report`", "Python importing numpy, pandas, numba", tables, start, within=5)
        yield Row("`validate example`", "the same without the report", process_time(validate), tables, within=3)

        table = [*validate, "--no-report", "--pooled", "--nulls=0"]
        table += [*(f"--method={name}" for name in METHODS), *(f"--design={name}" for name in DESIGNS)]
        script = [
            rscript("survivalROC"),
            HERE.parent / "tests/reference/cross_cohort.R",
            example_folder(),
            f"{folder}/r",
        ]
        peer = process_time(script, 1, warm_up=False)
        yield Row("The 60-row reference table, with intervals", "`cross_cohort.R`", process_time(table, 5), peer, 30)
        yield Row(
            "The same with `--bootstrap 0`", "`cross_cohort.R`", process_time([*table, "--bootstrap=0"], 5), peer, 30
        )
