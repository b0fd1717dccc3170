"""A first run compiles its kernels one after another. Meanwhile a second process compiles those that it needs last.

That process only fills numba's cache. If it is late or fails, the run compiles them itself.
"""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
from numba.core import event

from jointomics.parallel.compiled import kernels_are_kept
from jointomics.parallel.threads import workers


class _StartHelper(event.Listener):
    """Waits for the first kernel that is not in the cache."""

    def __init__(self) -> None:
        self.helper: subprocess.Popen[bytes] | None = None

    def on_start(self, compiling: Any) -> None:
        if self.helper is None and kernels_are_kept():
            with suppress(OSError):
                command = [sys.executable, "-P", "-m", __name__]
                self.helper = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    def on_end(self, compiling: Any) -> None:
        """Nothing to do afterwards."""


@contextmanager
def compiling_ahead(jobs: int | None) -> Iterator[None]:
    if workers(jobs) == 1:
        yield
        return
    listener = _StartHelper()
    try:
        with event.install_listener("numba:compile", listener):
            yield
    finally:
        if listener.helper is not None:
            listener.helper.kill()  # numba puts each file of its cache in place whole
            listener.helper.wait()


def _use_the_measures() -> None:
    from jointomics.corrections.scaled import Scaled
    from jointomics.engine.nulls import draw_gene_sets
    from jointomics.parallel.seeds import Seed
    from jointomics.study.matrix import Matrix
    from jointomics.study.outcome import Outcome
    from jointomics.study.view import Part
    from jointomics.survival.evaluation import Evaluation

    times = np.arange(1.0, 21.0)
    patients = Evaluation(Outcome(times, np.ones(len(times), np.bool_)))
    patients.auc(times, 10.0)
    patients.c_index(times)
    drawn = draw_gene_sets(np.arange(2), genes=2, size=2, draws=2, seed=Seed(0))
    part = Part("", Matrix.from_frame(np.eye(2)), np.arange(2), np.arange(2))
    Scaled.uncorrected([part]).scores(drawn, np.ones(drawn.shape))


if __name__ == "__main__":
    _use_the_measures()
