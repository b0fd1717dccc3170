"""Brief work that holds the GIL, spread over copies of this process. A fresh one would take too long to start."""

import gc
import multiprocessing
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from typing import Any

from jointomics.errors import InputError

_inherited: list[Callable[[], Any]] = []
"""In a copy, the tasks. They come with its memory, and so need no pickling."""


def in_forks[Answer](tasks: Sequence[Callable[[], Answer]], processes: int) -> list[Answer]:
    """Call each task, and return the answers in order.

    Forking is safe only on Linux, and while no other Python thread could hold a lock. Otherwise the tasks run here.
    """
    if processes < 2 or sys.platform != "linux" or threading.active_count() > 1:
        return [task() for task in tasks]
    try:
        pool = ProcessPoolExecutor(processes, multiprocessing.get_context("fork"), _inherit, (tasks,))
    except OSError, NotImplementedError:  # some containers have no semaphores
        return [task() for task in tasks]
    try:
        with warnings.catch_warnings():
            # Python also counts the idle threads of BLAS and Arrow, which prepare for a fork themselves.
            warnings.filterwarnings("ignore", ".*use of fork", DeprecationWarning)
            answers = pool.map(_call, range(len(tasks)))
        return list(answers)
    except BrokenExecutor as error:
        raise InputError("A worker process was lost. If memory ran out, lower jobs.") from error
    finally:
        pool.shutdown(cancel_futures=True)


def _inherit(tasks: Sequence[Callable[[], Any]]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers an interrupt
    gc.freeze()  # searching the inherited objects for garbage would copy every page that holds one
    _inherited[:] = tasks


def _call(number: int) -> Any:
    return _inherited[number]()
