"""Tables go to standard output; progress and notes go to standard error."""

import logging
import sys
from collections.abc import Iterable


def silence(quiet: bool) -> None:
    """Call this before any work: it governs ``say`` and the notice that kernels are being compiled."""
    logging.getLogger("jointomics").setLevel(logging.ERROR if quiet else logging.WARNING)


def say(message: str) -> None:
    from jointomics.report.formatting import printable

    if logging.getLogger("jointomics").isEnabledFor(logging.WARNING):
        print(printable(message), file=sys.stderr)


def say_notes(notes: Iterable[str]) -> None:
    for note in notes:
        say(f"Note: {note}")


def show(text: str) -> None:
    from jointomics.report.formatting import printable

    print(printable(text), flush=True)
