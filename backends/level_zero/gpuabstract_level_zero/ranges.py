"""Ranges of addresses that do not overlap, each with a value."""

import bisect
import threading
from typing import Generic, TypeVar

T = TypeVar("T")


class Ranges(Generic[T]):
    def __init__(self) -> None:
        self._starts: list[int] = []
        self._entries: dict[int, tuple[int, T]] = {}  # the end and the value, by start
        self._lock = threading.RLock()

    def add(self, start: int, size: int, value: T) -> None:
        with self._lock:
            self._entries[start] = start + size, value
            bisect.insort(self._starts, start)

    def remove(self, start: int) -> None:
        with self._lock:
            del self._starts[bisect.bisect_left(self._starts, start)]
            del self._entries[start]

    def find(self, start: int, size: int = 1) -> T | None:
        """The value of a range that overlaps this one."""
        with self._lock:
            after = bisect.bisect_left(self._starts, start + size)
            end, value = self._entries[self._starts[after - 1]] if after else (0, None)
        return value if end > start else None
