"""Wall time and peak memory of every command, as whole processes, on simulated studies of several sizes.

``python benchmarks/commands.py [SIZE ...]`` prints the second table of docs/performance.md. Linux only.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import JOINTOMICS

SIZES = {"small": (3, 80, 3_000), "wide": (4, 250, 60_000), "large": (20, 500, 20_000)}
"""Cohorts, patients in each, and genes."""

COMMANDS = [
    "check STUDY",
    "merge STUDY --out merged.parquet",
    "merge STUDY --method quantile --out merged.parquet --report merged.html",
    "meta STUDY --out meta.tsv --report meta.html",
    "compare STUDY --test cohort1",
    "validate STUDY",
    "validate STUDY --design cv --repeats 2",
    "fit STUDY --out signature.json",
    "score signature.json NEW --typical --horizon 0.6 --out scored.tsv",
    "added-value STUDY --test cohort1",
    "classify STUDY --test cohort1 --horizon 0.6",
    "variance STUDY --model clinical+expression",
]

WRITE_STUDY = """
import sys, jointomics as jo
cohorts, samples, genes = map(int, sys.argv[1:])
study = jo.simulate(cohorts=cohorts, samples=samples, genes=genes, batch_shift=1, correlation=0.3, block_size=50,
                    covariates=3, censoring=0.6, seed=7)
text = f'time_unit = "years"\\ncovariates = {study.covariates}\\n'
for number, cohort in enumerate(study, start=1):
    jo.write_matrix(cohort.expression, f"{number}.parquet")
    cohort.clinical.to_csv(f"{number}.csv", index_label="sample")
    text += f'[cohorts.cohort{number}]\\nexpression = "{number}.parquet"\\nclinical = "{number}.csv"\\n'
open("study.toml", "w").write(text)
"""


def write_study(folder, cohorts, samples, genes):
    """In a process of its own, since a child's peak memory starts from its parent's."""
    subprocess.run([sys.executable, "-c", WRITE_STUDY, *map(str, (cohorts, samples, genes))], cwd=folder, check=True)


def measure(command, folder, environment=None):
    """Seconds, and peak resident megabytes."""
    words = command.replace("STUDY", "study.toml").replace("NEW", "1.parquet").split()
    started = time.perf_counter()
    process = subprocess.Popen([*JOINTOMICS, *words, "--quiet"], cwd=folder, env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"Failed: {command}")
    return time.perf_counter() - started, usage.ru_maxrss * 1024 / 1e6


def column(size):
    with tempfile.TemporaryDirectory() as folder:
        write_study(Path(folder), *SIZES[size])
        for command in COMMANDS:
            if size == "small":
                measure(command, folder)  # compiles the kernels
            seconds, megabytes = measure(command, folder)
            print(size, command, f"{seconds:.1f} s, {megabytes:,.0f} MB", file=sys.stderr)
            yield f"{seconds:.1f} s, {megabytes:,.0f} MB"


if __name__ == "__main__":
    sizes = sys.argv[1:] or list(SIZES)
    titles = [f"{c} x {n} patients, {g:,} genes ({c * n * g * 8 / 1e6:,.0f} MB)" for c, n, g in map(SIZES.get, sizes)]
    rows = [["Command", *titles], ["---"] * (len(sizes) + 1)]
    rows += zip((f"`{command}`" for command in COMMANDS), *[list(column(size)) for size in sizes], strict=True)
    print("\n".join(f"| {' | '.join(row)} |" for row in rows))
