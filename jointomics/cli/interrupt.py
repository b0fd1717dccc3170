"""Ctrl-C ends a command in one way, whatever the command was doing.

Python raises KeyboardInterrupt between any two statements. A library that is caught while it handles a lock fails
with some other error, and a finaliser or a callback from C drops the interrupt altogether.
"""

import _thread
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

INTERRUPTED = 130
RETRY_SECONDS = 0.05


@contextmanager
def interruptible() -> Iterator[None]:
    """After Ctrl-C, let the enclosed code clean up, and then exit with one plain sentence."""
    if signal.getsignal(signal.SIGINT) is not signal.default_int_handler:  # a script's background job ignores it
        yield
        return
    pressed = False
    report_dropped = sys.unraisablehook

    def on_signal(number: int, frame: Any) -> None:
        nonlocal pressed
        pressed = True
        raise KeyboardInterrupt

    def on_dropped(dropped: Any) -> None:
        if isinstance(dropped.exc_value, KeyboardInterrupt):
            # Raised from here, it would be dropped too.
            again = threading.Timer(RETRY_SECONDS, _thread.interrupt_main)
            again.daemon = True
            again.start()
        else:
            report_dropped(dropped)

    signal.signal(signal.SIGINT, on_signal)
    sys.unraisablehook = on_dropped
    try:
        yield
    except BaseException:
        if not pressed:
            raise
        print("Interrupted. Results are only ever replaced whole, so none is half written.", file=sys.stderr)
        sys.exit(INTERRUPTED)
    finally:
        sys.unraisablehook = report_dropped
        signal.signal(signal.SIGINT, signal.default_int_handler)
