"""A progress bar that appears only on long work, and only on a terminal."""

import sys
import time
from collections.abc import Iterator
from typing import TypeVar

T = TypeVar("T")

PATIENCE_SECONDS = 1.0


def with_progress(items: Iterator[T], total: int, description: str) -> Iterator[T]:
    if not sys.stderr.isatty():
        yield from items
        return
    started = time.monotonic()
    for done, item in enumerate(items, start=1):
        yield item
        if done < total and time.monotonic() - started > PATIENCE_SECONDS:
            from rich.console import Console
            from rich.progress import track

            console = Console(stderr=True)
            yield from track(items, description, total, completed=done, console=console, transient=True)
