"""Whole commands beside the last release, on all cores. It needs the repository's history."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from commands import SIZES, measure, write_study
from harness import HERE, Row

RELEASE, PEER = "216872c", "version 0.1.0"


def run():
    with tempfile.TemporaryDirectory() as scratch:
        released, folder = Path(scratch, "released"), Path(scratch, "study")
        released.mkdir()
        folder.mkdir()
        archive = subprocess.run(["git", "archive", RELEASE], cwd=HERE.parent, check=True, stdout=subprocess.PIPE)
        subprocess.run(["tar", "x", "-C", released], input=archive.stdout, check=True)

        def both(command, repeats=1, *, first_run=False):
            """(Seconds, megabytes) of ours and of the release's: the best of alternating runs."""
            costs = {HERE.parent: [], released: []}
            for _ in range(repeats):
                for number, tree in enumerate(costs):
                    kernels = Path(scratch, f"kernels{number}")
                    if first_run:
                        shutil.rmtree(kernels, ignore_errors=True)
                    environment = os.environ | {"PYTHONPATH": str(tree), "NUMBA_CACHE_DIR": str(kernels)}
                    costs[tree].append(measure(f"{command} --out results{number}", folder, environment))
            return [min(runs) for runs in costs.values()]

        ours, theirs = both("validate example", 3, first_run=True)
        yield Row("The first `validate example`, which compiles", PEER, ours[0], theirs[0], 2)
        ours, theirs = both("validate example", 5)
        yield Row("A later `validate example`, with its report", PEER, ours[0], theirs[0], within=1)

        variance = "variance STUDY --model clinical+expression"
        write_study(folder, *SIZES["small"])
        for command in ("validate STUDY", variance):
            both(command)  # compiles the remaining kernels
        cohorts, patients, genes = SIZES["large"]
        write_study(folder, cohorts, patients, genes)
        ours, theirs = both("validate STUDY")
        yield Row("`validate` on 20 cohorts of 500 x 20,000", PEER, ours[0], theirs[0], 3)
        yield Row("Its peak memory", "the matrices", ours[1], cohorts * patients * genes * 8 / 1e6, within=3, unit="MB")
        ours, theirs = both(variance)
        yield Row("`variance` on the same study", PEER, ours[0], theirs[0], 3)
