"""The pinned buffers that staged copies go through."""

import ctypes
import functools
import itertools
import math
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from gpuabstract.errors import OutOfMemoryError
from gpuabstract.plugin.backend import ReadyCall
from gpuabstract.runtime import waiting
from gpuabstract.runtime.lifetimes import Resource, Track, Usage
from gpuabstract.runtime.queue import Queue

if TYPE_CHECKING:
    from gpuabstract.runtime.context import Context

_tickets = itertools.count(1)


class Slot:
    __slots__ = ("_recorder", "_shaped", "_view", "event", "pointer", "resources", "size", "ticket", "track")

    def __init__(self, context: "Context", size: int) -> None:
        backend = context.backend
        self.size = size
        self.event = backend.event_create(False, False)
        self.resources = [Resource(context.event_usage(self.event))]
        self.pointer = backend.mem_alloc(size, "pinned")
        free = functools.partial(backend.mem_free, self.pointer, "pinned")
        self.resources.append(Resource(Usage(context, free, blocks=True, size=size)))
        self._view = memoryview((ctypes.c_char * size).from_address(self.pointer)).cast("B")
        self._shaped: NDArray[Any] = np.empty(0)
        self.ticket = 0.0  # the track's when it became busy; infinite until `event` is recorded
        self.track: Track | None = None  # the stream that may still be copying it, up to `event`
        self._recorder: tuple[Track | None, ReadyCall] = None, int

    def shaped_like(self, array: NDArray[Any]) -> NDArray[Any]:
        shaped = self._shaped
        if shaped.dtype is not array.dtype or shaped.shape != array.shape:
            shaped = self._shaped = np.ndarray(array.shape, array.dtype, self._view)
        return shaped

    def start_copy(self, queue: Queue, dst: int, src: int, size: int) -> None:
        if self.resources[1].track is not queue.track:
            self.resources[1].use(queue.track)
        self.track, self.ticket = queue.track, math.inf
        queue.backend.memcpy(dst, src, size, queue.handle)

    def mark_busy(self, queue: Queue) -> None:
        if self._recorder[0] is not queue.track:
            self._recorder = queue.track, queue.backend.recorder(self.event, queue.handle)
        if status := self._recorder[1]():
            queue.backend.recover(self._recorder[1], status)
        self.ticket = queue.track.issued = next(_tickets)

    def wait(self, queue: Queue) -> None:
        waiting.until(functools.partial(queue.backend.event_synchronize, self.event))
        self.track = None


class Slots:
    """The slots of one size."""

    def __init__(self, context: "Context", size: int, limit: int) -> None:
        self._context = context
        self.size = size
        self.limit = limit
        self._lock = threading.RLock()
        self._count = 0
        self._resting: deque[Slot] = deque()

    def take(self, queue: Queue) -> Slot | None:
        """An idle slot, or else one that is busy only on this stream. Never waits for another stream."""
        # The latest two are the likeliest to be in the processor's cache, and copies in a row need no more.
        if found := self._latest_idle(2) or self._oldest(self._is_idle):
            return found
        with self._lock, suppress(OutOfMemoryError):
            if self._count < self.limit:
                slot = Slot(self._context, self.size)
                self._count += 1
                return slot
        return self._oldest(lambda slot: slot.track is queue.track)

    def put(self, slot: Slot) -> None:
        if slot.track and slot.ticket == math.inf:
            # An exception left it busy with no event. Dropped, it is freed like any other memory.
            with self._lock:
                self._count -= 1
        else:
            self._resting.append(slot)

    def release(self) -> None:
        with self._lock, suppress(IndexError):
            while self._resting.pop():
                self._count -= 1

    def _is_idle(self, slot: Slot) -> bool:
        if slot.track is None or slot.track.waited >= slot.ticket:
            slot.track = None
            return True
        try:
            if self._context.backend.event_synchronize(slot.event, 0):
                slot.track = None
        except BaseException:
            self._resting.append(slot)
            raise
        return slot.track is None

    def _latest_idle(self, depth: int) -> Slot | None:
        try:
            slot = self._resting.pop()
        except IndexError:
            return None
        if self._is_idle(slot):
            return slot
        try:
            return self._latest_idle(depth - 1) if depth > 1 else None
        finally:
            self._resting.append(slot)

    def _oldest(self, is_fit: Callable[[Slot], bool]) -> Slot | None:
        for _ in range(len(self._resting)):
            try:
                slot = self._resting.popleft()
            except IndexError:
                break
            if is_fit(slot):
                return slot
            self._resting.append(slot)
        return None
