"""``jointomics validate`` as a whole process."""

import sys
import tempfile

from harness import HERE, JOINTOMICS, Row, process_time, rscript

from jointomics.io.study_file import example_folder

METHODS = ["zscore1", "zscore2", "combat", "combat-joint", "meta"]
DESIGNS = ["leave-one-out", "leave-two-out", "pairwise"]


def run():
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
