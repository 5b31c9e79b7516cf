"""The driver's events, pooled. A Mark is one record of one, which returns to the pool when dropped."""

import functools
import operator
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from gpuabstract.errors import DeviceError
from gpuabstract.plugin.shield import shielded

if TYPE_CHECKING:
    from gpuabstract.streams.device_state import DeviceState
    from gpuabstract.streams.stream_state import StreamState

_BATCH = 8


class EventHandle:
    __slots__ = ("drop", "handle", "word")
    drop: Callable[[], object]
    handle: int
    word: object


class Mark:
    __slots__ = ("event", "is_kept", "observed", "state")
    event: EventHandle
    state: "StreamState | None"  # where it was recorded
    is_kept: bool  # whether someone counts on this very record, so that the next needs another handle
    observed: object  # what a backend's Observer gave for it

    __del__ = property(operator.attrgetter("event.drop"))  # as for a Lease


class Marks:
    """One device's events of one kind."""

    def __init__(self, device: "DeviceState", timing: bool) -> None:
        self.device = device
        self._backend = device.backend
        self.timing = timing
        self.closed = False
        self._all: set[EventHandle] = set()
        self._spare: deque[EventHandle] = deque()
        self._retired: deque[EventHandle] = deque()
        self.latest_spare = iter(self._spare.pop, None)  # see Inbox.take

    def take(self) -> Mark:
        """A Mark that must be recorded before anything asks about it."""
        mark = Mark()
        mark.is_kept = False
        while True:
            try:
                for mark.event in self.latest_spare:
                    return mark
            except IndexError:
                shielded(self._grow)

    def adopt(self, create: Callable[[], int]) -> Mark:
        """A Mark over a handle of its own, which others may come to know."""

        def make() -> Mark:
            self._destroy(self._retired)
            mark = Mark()
            mark.state, mark.is_kept, mark.event = None, False, self._add(create(), self._retired)
            return mark

        return shielded(make)

    def retire(self, mark: Mark) -> None:
        """Keep its handle out of the pool for good."""
        mark.event.drop = functools.partial(self._retired.append, mark.event)

    def tidy(self) -> None:
        if self._retired:
            shielded(lambda: self._destroy(self._retired))

    def trim(self) -> None:
        shielded(lambda: self._destroy(self._spare, self._retired))

    def close(self) -> None:
        """Destroy the handles that are in use too."""
        self.closed = True
        shielded(lambda: self._destroy(deque(self._all), self._spare))

    def _grow(self) -> None:
        for _ in range(_BATCH):
            self._add(self._backend.event_create(self.timing, False), self._spare).drop()

    def _add(self, handle: int, home: deque[EventHandle]) -> EventHandle:
        event = EventHandle()
        event.handle, event.word = handle, self._backend.word(handle)
        event.drop = functools.partial(home.append, event)
        self._all.add(event)
        return event

    def _destroy(self, *queues: deque[EventHandle]) -> None:
        for events in queues:
            while events:
                with suppress(IndexError, KeyError, DeviceError):  # another thread's turn, or a lost device
                    event = events.pop()
                    self._all.remove(event)
                    event.drop = int
                    self._backend.event_destroy(event.handle)
