"""Work that several tasks of one run share."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, cast


class Memo:
    """Computes each value once, however many threads ask. It keeps the latest few, and travels to a process empty."""

    def __init__(self, size: int) -> None:
        self._size, self._lock = size, threading.Lock()
        self._values: dict[Hashable, Any] = {}

    def get[T](self, key: Hashable, compute: Callable[[], T]) -> T:
        with self._lock:
            if key not in self._values:
                if len(self._values) == self._size:
                    del self._values[next(iter(self._values))]
                self._values[key] = compute()
            return cast(T, self._values[key])

    def __reduce__(self) -> tuple[Any, ...]:
        return Memo, (self._size,)
