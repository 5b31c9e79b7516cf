"""A driver's stream, and the one way in which work gets onto it apart from the hot path."""

import functools
import math
import os
import threading
import weakref
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Literal, cast

from gpuabstract.errors import DeviceFaultError, NotSupportedError
from gpuabstract.runtime import access, lifetimes, waiting
from gpuabstract.runtime.lifetimes import Resource, Track, Usage

if TYPE_CHECKING:
    from gpuabstract.runtime.capture import Lane
    from gpuabstract.runtime.context import Context
    from gpuabstract.runtime.host_calls import HostCalls


_choosing = threading.RLock()
_queues: "weakref.WeakSet[Queue]" = weakref.WeakSet()


def choose_paths() -> None:
    with _choosing:
        for queue in tuple(_queues):
            queue.choose_path()


def _after_fork() -> None:
    for queue in _queues:
        queue.fast = False


os.register_at_fork(after_in_child=_after_fork)


class Queue:
    """The handle is valid for as long as this object is held."""

    __slots__ = (
        "__weakref__",
        "_resource",
        "backend",
        "calls",
        "context",
        "fast",
        "handle",
        "inline_bytes",
        "lane",
        "short_wait",
        "track",
        "upload",
    )

    def __init__(self, context: "Context", handle: int, usage: Usage) -> None:
        self.context = context
        self.backend = context.backend
        self.handle = handle
        self.inline_bytes = context.backend.inline_upload_bytes
        self.short_wait = context.backend.stream_waiter(handle)
        self.upload = context.backend.uploader(handle)
        self.track = usage.ends = Track(self)
        usage.tracks.add(self.track)
        self._resource = Resource(usage)
        context.tracks.add(self.track)
        self.calls: HostCalls | None = None
        self.lane: Lane | None = None  # while it is captured
        self.fast: Track | Literal[False] = False  # the track, while work may bypass `submit`
        with _choosing:
            _queues.add(self)
            self.choose_path()

    def set_lane(self, lane: "Lane | None") -> None:
        self.lane = lane
        self.choose_path()

    def choose_path(self) -> None:
        """The hot path does not look at who is calling, so it is shut whenever someone may be barred."""
        with _choosing:
            is_watched = self.lane or self.context.blocking or self.context.timeline
            self.fast = False if is_watched or access.running_calls else self.track

    def submit(self, name: str, run: Callable[[int], object], resources: Sequence[Resource]) -> None:
        """Queue an operation, which `run` puts on whichever stream it is given."""
        if lane := self.lane:
            for resource in resources:
                resource.check_reach(self.context)
            lane.add(run, resources)
            return
        try:
            for resource in resources:
                if resource.track is not self.track:
                    resource.use(self.track)
            if timeline := self.context.timeline:
                timeline.measure(self, name, run)
            else:
                run(self.handle)
        except DeviceFaultError:
            self.context.fault_reported = True
            raise
        if self.context.blocking:
            self.wait()

    def refuse_in_capture(self, what: str) -> None:
        if self.lane:
            raise NotSupportedError(f"{what} is not possible while the stream is captured")

    def is_idle(self) -> bool:
        return self.short_wait(0)

    def wait(self, deadline: float = math.inf) -> None:
        """Wait for the work that is queued now."""
        track = self.track
        issued = track.issued
        try:
            if self.short_wait(waiting.SLICE if deadline == math.inf else waiting.remaining(deadline)):
                track.waited = issued
                return
            # Other threads may keep the stream busy for ever.
            fence = self.context.mark(self.handle)
            try:
                waiting.until(functools.partial(self.backend.event_synchronize, fence), deadline)
            finally:
                self.context.spare_events.append(fence)
            self.short_wait(0)  # some drivers write what kernels printed only now
        except DeviceFaultError:
            self.context.fault_reported = True
            raise


def after_wait(context: "Context", track: Track | None, is_bounded: bool = False) -> None:
    """What every wait that a user asks for ends with. A bounded one leaves the trash, which can block."""
    if lifetimes.dropped or lifetimes.watched or lifetimes.held or context.trash:
        context.collect()
        if not is_bounded:
            context.trash.empty()
    if track and context.call_failures:
        context.raise_call_failure(track)


def queue_of(stream: Any) -> Queue:
    """The queue of what should be an open Stream."""
    queue = getattr(stream, "_queue", None)
    if type(queue) is Queue and queue.fast:
        return queue
    if not hasattr(stream, "_is_owned"):
        raise TypeError(
            f"a Stream is needed, not {type(stream).__name__}; device.wrap_stream takes foreign ones"
        )
    return cast(Queue, stream._open())
