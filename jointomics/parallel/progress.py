"""A progress bar that appears only on long work, and only on a terminal."""

import sys
import threading
from collections.abc import Iterator

PATIENCE_SECONDS = 1.0


def with_progress[T](items: Iterator[T], total: int, description: str) -> Iterator[T]:
    """Yield the items. A timer starts the bar, so that it shows even while the first item takes minutes."""
    if not sys.stderr.isatty():
        yield from items
        return

    from rich.console import Console
    from rich.progress import Progress

    bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
    task = bar.add_task(description, total=total)
    timer = threading.Timer(PATIENCE_SECONDS, bar.start)
    timer.start()
    try:
        for item in items:
            bar.advance(task)
            yield item
    finally:
        timer.cancel()
        timer.join()
        if bar.live.is_started:
            bar.stop()
