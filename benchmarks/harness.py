"""Timing and memory beside a peer. Each benchmark module has ``run()``, which yields ``Row``s."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).parent
JOINTOMICS = [sys.executable, "-m", "jointomics"]


@dataclass(frozen=True)
class Row:
    """``ours`` and ``theirs`` are costs in one ``unit``.

    The goal is to be ``faster`` times cheaper than the peer, or to stay ``within`` a multiple of it.
    """

    job: str
    peer: str
    ours: float
    theirs: float
    faster: float | None = None
    within: float | None = None
    unit: str = "s"

    def markdown(self) -> str:
        if self.within is not None:
            ratio = self.ours / self.theirs
            result, goal, met = f"{ratio:.3g}x the peer's", f"within {self.within:g}x", ratio <= self.within
        else:
            ratio, least = self.theirs / self.ours, self.faster or 2
            result, goal, met = f"{float(f'{ratio:.3g}'):,g}x faster", f"{least:g}x", ratio >= least
        ours, theirs = (f"{float(f'{cost:.3g}'):,g} {self.unit}" for cost in (self.ours, self.theirs))
        return f"| {self.job} | {ours} | {self.peer} | {theirs} | {result} | {goal}{'' if met else ': **missed**'} |"


def best_time(work: Callable[[], object], repeats: int = 5, *, warm_up: bool = True) -> float:
    """The shortest wall time, after one untimed call that compiles the kernels."""
    if warm_up:
        work()
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


def process_time(command: Sequence[object], repeats: int = 3, *, warm_up: bool = True) -> float:
    """``best_time`` of a whole process."""
    words = list(map(str, command))
    return best_time(lambda: subprocess.run(words, check=True, capture_output=True), repeats, warm_up=warm_up)


def peak_megabytes(code: str) -> float:
    """The peak resident memory of a fresh Python that runs ``code``. Linux only."""
    probe = "\nprint(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    done = subprocess.run([sys.executable, "-c", code + probe], check=True, stdout=subprocess.PIPE, text=True)
    return int(done.stdout.split()[-1]) * 1024 / 1e6


def rscript(package: str) -> str:
    """The first R that has the package: the one on PATH, then those listed in the variable RSCRIPTS."""
    for program in ["Rscript", *filter(None, os.environ.get("RSCRIPTS", "").split(os.pathsep))]:
        if not subprocess.run([program, "-e", f"find.package('{package}')"], capture_output=True).returncode:
            return program
    raise SystemExit(f"No R has the package {package}. See benchmarks/README.md.")


def run_r(script: str, *arguments: object, package: str = "base", threads: int = 1) -> dict[str, float]:
    """Run a script of benchmarks/peers. Its output lines of the form ``RESULT name number`` are returned."""
    limits = dict.fromkeys(["OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"], str(threads))
    command = [rscript(package), str(HERE / "peers" / script), *map(str, arguments)]
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, env=os.environ | limits).stdout
    lines = (line.split() for line in output.splitlines() if line.startswith("RESULT "))
    return {name: float(value) for _, name, value in lines}
