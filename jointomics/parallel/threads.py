"""Threads over fixed blocks. One level is parallel at a time, and BLAS stays on one thread."""

import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from numbers import Integral
from typing import Any

from threadpoolctl import ThreadpoolController

from jointomics.errors import whole_number

_allowed: ContextVar[int | None] = ContextVar("allowed_threads", default=None)


def workers(jobs: int | None) -> int:
    """The number of workers: as asked, else what the enclosing task may use, else all cores.

    As in scikit-learn, -1 is all of them, and -2 all but one.
    """
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    available = _allowed.get() or cores or 1
    if jobs is None:
        return available
    if isinstance(jobs, Integral) and jobs < 0:
        return max(1, available + 1 + int(jobs))
    return whole_number("jobs", jobs, 1, 4096)


@lru_cache(maxsize=1)
def _native_pools(modules_loaded: int) -> Any:
    """Scanning for BLAS libraries takes milliseconds, and only an import can bring a new one."""
    return ThreadpoolController()


class _SerialBlas:
    """BLAS limits are global to the process, so the last task to leave restores them."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._inside = 0
        self._limits: list[Any] = []
        self._pools: Any = None

    def __enter__(self) -> None:
        with self._lock:
            self._inside += 1
            pools = _native_pools(len(sys.modules))
            if pools is not self._pools:
                self._pools = pools
                self._limits.append(pools.limit(limits=1, user_api="blas"))

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                self._pools = None
                while self._limits:
                    self._limits.pop().restore_original_limits()


_SERIAL_BLAS = _SerialBlas()


@contextmanager
def thread_budget(threads: int) -> Iterator[None]:
    """Let the enclosed code spread its blocks over this many threads, with BLAS on one."""
    token = _allowed.set(threads)
    try:
        with _SERIAL_BLAS:
            yield
    finally:
        _allowed.reset(token)


def call_alone[Answer](function: Callable[..., Answer], *arguments: Any) -> Answer:
    """Run one task of many, on the calling thread only."""
    with thread_budget(1):
        return function(*arguments)


def in_threads[Task, Answer](
    work: Callable[[Task], Answer], tasks: Sequence[Task], jobs: int | None = None
) -> Iterator[Answer]:
    """Yield ``work(task)`` for each task, in order. A lone task may use the threads itself."""
    threads = workers(jobs)
    if threads == 1 or len(tasks) <= 1:
        for task in tasks:
            with thread_budget(threads):
                answer = work(task)
            yield answer
        return
    pool = ThreadPoolExecutor(threads)
    with _SERIAL_BLAS:
        try:
            yield from pool.map(lambda task: call_alone(work, task), tasks)
        finally:
            pool.shutdown(cancel_futures=True)


def in_blocks[Answer](work: Callable[[slice], Answer], total: int, size: int, jobs: int | None = None) -> list[Answer]:
    """Apply ``work`` to consecutive slices of ``range(total)``. The slices never depend on ``jobs``."""
    blocks = [slice(start, min(start + size, total)) for start in range(0, total, size)]
    return list(in_threads(work, blocks, jobs))
