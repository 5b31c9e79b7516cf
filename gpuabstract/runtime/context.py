"""All that the runtime keeps for one device."""

import functools
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from gpuabstract import settings
from gpuabstract.errors import DeviceError, DeviceFaultError, NotSupportedError
from gpuabstract.plugin import FEATURES, Backend, poll
from gpuabstract.plugin.backend import ReadyCall
from gpuabstract.runtime import access, lifetimes, trash, waiting
from gpuabstract.runtime.lifetimes import Resource, Track, Usage
from gpuabstract.runtime.pool import Allocator
from gpuabstract.runtime.queue import Queue
from gpuabstract.runtime.staging import Staging
from gpuabstract.runtime.timeline import DeviceTimeline
from gpuabstract.trace import traced

if TYPE_CHECKING:
    from gpuabstract.runtime.device import Device
    from gpuabstract.runtime.pinning import Pin

_TRACED = {
    "mem": ("mem_alloc", "mem_free", "host_register", "host_unregister", "mem_prefetch"),
    "copy": ("memcpy", "upload", "fill"),
    "sync": ("synchronize", "stream_synchronize", "event_synchronize", "stream_wait_event"),
}
# A backend's own versions of these would go around the traced functions.
_SHORTCUTS = {"copy": "uploader", "sync": "stream_waiter"}


class Context:
    def __init__(self, device: "Device", backend: Backend) -> None:
        for topic in settings.TRACE.get() & _TRACED.keys():
            for name in _TRACED[topic]:
                setattr(backend, name, traced(topic, name, getattr(backend, name)))
            if name := _SHORTCUTS.get(topic, ""):
                setattr(backend, name, functools.partial(getattr(Backend, name), backend))
        self.device = device
        self.index = device.index
        self.backend = backend
        self.dlpack_type = backend.dlpack_types["device"]
        self.blocking = settings.LAUNCH_BLOCKING.get()
        self.timeline = DeviceTimeline(self) if settings.PROFILE.get() else None
        self.tracks: set[Track] = set()  # of the streams that are open, or still have work
        self.peers: set[Context] = set()  # whose memory this device reaches
        self.trash = trash.Trash(self)
        self.spare_events: deque[int] = deque()
        self.allocators = {memory: Allocator(self, memory) for memory in ("device", "pinned", "managed")}
        self.staging = Staging(self)
        self.pins: set[Pin] = set()
        self.call_failures: list[tuple[Track, BaseException]] = []
        self.producer_mark: tuple[int, int, ReadyCall, Resource] | None = None  # see `follow`
        self.fault_reported = False

    def __str__(self) -> str:
        return f"{self.device.backend} device {self.device.index}"

    def require(self, feature: str) -> None:
        access.check()
        if feature not in self.backend.features:
            raise NotSupportedError(f"{self} does not support {feature}: {FEATURES[feature]}")

    @contextmanager
    def noting_faults(self) -> Iterator[None]:
        """Around what raises to the user, so that clean-up does not report the same fault again."""
        try:
            yield
        except DeviceFaultError:
            self.fault_reported = True
            raise

    def recover(self, call: ReadyCall, status: int) -> None:
        with self.noting_faults():
            self.backend.recover(call, status)

    def new_queue(self, priority: int = 0) -> Queue:
        access.check()
        lifetimes.collect()
        handle = self.backend.stream_create(priority)
        return Queue(self, handle, Usage(self, functools.partial(self.backend.stream_destroy, handle)))

    def queues(self) -> list[Queue]:
        return [queue for track in self.tracks.copy() if (queue := track.queue())]

    def event_usage(self, event: int) -> Usage:
        """What destroys an event. That need not wait for any stream."""
        return Usage(self, functools.partial(self.backend.event_destroy, event))

    def mark(self, stream: int) -> int:
        """Record an event, which the caller gives back to `spare_events`."""
        try:
            event = self.spare_events.pop()
        except IndexError:
            event = self.backend.event_create(False, False)
        try:
            self.backend.event_record(event, stream)
        except BaseException:
            self.spare_events.append(event)
            raise
        return event

    def order(self, earlier: int, later: int, later_context: "Context | None" = None) -> None:
        """Make one stream wait for what is now on another, which is this device's."""
        event = self.mark(earlier)
        try:
            (later_context or self).backend.stream_wait_event(later, event)
        finally:
            self.spare_events.append(event)

    def follow(self, producer: int, later: int) -> None:
        """`order` for a stream that is named again and again. Threads may share its event."""
        mark = self.producer_mark
        if mark is None or mark[0] != producer:
            event = self.backend.event_create(False, False)
            resource = Resource(self.event_usage(event))
            mark = self.producer_mark = producer, event, self.backend.recorder(event, producer), resource
        if status := mark[2]():
            self.backend.recover(mark[2], status)
        self.backend.stream_wait_event(later, mark[1])

    def is_idle(self) -> bool:
        queues = self.queues()
        try:
            return len(queues) == len(self.tracks) and all(queue.is_idle() for queue in queues)
        except DeviceError as error:
            return isinstance(error, DeviceFaultError)

    def wait(self, timeout: float | None = None) -> None:
        """Wait for all of our own streams."""
        waiting.for_tracks(self.tracks.copy(), timeout)

    def tidy(self, stall: bool = False) -> None:
        """Release what is no longer used. With `stall` or a large backlog, that may wait for the device."""
        if not access.is_barred():
            self.collect(insist=stall)
            self.trash.empty(stall or self.trash.is_overdue())

    def collect(self, insist: bool = False) -> None:
        """The part of `tidy` that never waits for the device."""
        lifetimes.collect(insist)
        for allocator in self.allocators.values():
            allocator.sort_returned()
        if lifetimes.dropped:
            lifetimes.collect(insist)

    def give_back(self, patience: float = 0) -> None:
        """Return all unused memory to the driver, unless a stream.call outlasts `patience` seconds."""
        if poll(lambda: not trash.queued_calls, patience):
            with suppress(DeviceFaultError):
                self.wait()
        self.tidy(stall=True)
        self.collect(insist=True)  # what the trash was keeping alive
        for allocator in self.allocators.values():
            allocator.evict(0)
        self.staging.release()
        self.producer_mark = None
        with suppress(IndexError):
            while True:
                self.event_usage(self.spare_events.pop()).run_release()
        self.tidy(stall=True)
        self.trash.empty(stall=True)  # the second try of whatever failed

    def raise_call_failure(self, track: Track | None = None) -> None:
        """Raise, once, the oldest exception of a stream.call on the track, or on any."""
        for failure in tuple(self.call_failures):
            if track is None or failure[0] is track:
                try:
                    self.call_failures.remove(failure)
                except ValueError:  # another thread raises it
                    continue
                raise failure[1]
