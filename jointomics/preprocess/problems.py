"""All of a study's problems in one error, so that the user need not find them one run at a time."""

from collections.abc import Iterator
from contextlib import contextmanager

from jointomics.errors import InputError

MOST_SHOWN = 50


class Problems:
    """The messages of the input errors met so far. It is true if there are any."""

    def __init__(self) -> None:
        self.messages: list[str] = []

    def __bool__(self) -> bool:
        return bool(self.messages)

    @contextmanager
    def gathered(self, *places: object) -> Iterator[None]:
        """An input error ends the block but not the reading. ``places`` go before its message."""
        try:
            yield
        except InputError as error:
            self.messages.append(": ".join([*(str(place) for place in places if place), str(error)]))

    def add(self, other: Problems, place: str = "") -> None:
        self.messages += [f"{place}: {message}" if place else message for message in other.messages]

    def stop_if_any(self) -> None:
        messages = list(dict.fromkeys(self.messages))
        if len(messages) == 1:
            raise InputError(messages[0])
        if messages:
            lines = [f"{number}. {message}" for number, message in enumerate(messages[:MOST_SHOWN], start=1)]
            shown = f", of which these are the first {MOST_SHOWN}" if len(messages) > MOST_SHOWN else ""
            raise InputError("\n".join([f"The input has {len(messages):,} problems{shown}:", *lines]))
