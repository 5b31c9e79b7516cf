"""What the streams of one device share."""

import functools
import math
import weakref
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from gpuabstract import settings
from gpuabstract.errors import DeviceError, DeviceFaultError, NotSupportedError
from gpuabstract.plugin import FEATURES, Backend
from gpuabstract.streams import callback_guard, waiting
from gpuabstract.streams.marks import Marks
from gpuabstract.streams.reclaimer import Reclaimer, mark_end
from gpuabstract.streams.stream_state import StreamState
from gpuabstract.streams.timeline import DeviceTimeline
from gpuabstract.trace import traced

_TRACED = {
    "mem": ("mem_alloc", "mem_free", "host_register", "host_unregister", "mem_prefetch"),
    "copy": ("memcpy", "upload", "fill", "copy_strided", "fill_strided"),
    "sync": ("synchronize", "stream_synchronize", "event_synchronize", "stream_wait_event"),
}


class DeviceState:
    def __init__(
        self,
        backend: Backend,
        backend_name: str,
        index: int,
        owner: Any,
        sibling: Callable[[int], "DeviceState"],
    ) -> None:
        for topic in settings.TRACE.get() & _TRACED.keys():
            for name in _TRACED[topic]:
                setattr(backend, name, traced(topic, name, getattr(backend, name)))
            for name in ("word", "quick_calls", "stream_waiter"):  # its own would go round the traced ones
                setattr(backend, name, functools.partial(getattr(Backend, name), backend))
        self.backend = backend
        self.backend_name = backend_name
        self.index = index
        self.owner = owner  # the public object
        self.sibling = sibling  # the backend's device with an index
        self.observer = backend.observer
        self.blocking = settings.LAUNCH_BLOCKING.get()
        self.timeline = DeviceTimeline(self) if settings.PROFILE.get() else None
        self.marks, self.timing_marks = Marks(self, False), Marks(self, True)
        self.reclaimer = Reclaimer(self)
        self.streams: set[StreamState] = set()  # those that are open, or still have work
        self.switches: set[weakref.ref[Any]] = set()  # the public streams
        self.capturable: set[StreamState] = set()  # those of them that another library could capture
        self.foreign_streams: list[Callable[[], int]] = []  # each gives one that another library works on
        self.peers: set[DeviceState] = set()  # whose memory this device reaches
        self.call_failures: list[tuple[StreamState, BaseException]] = []
        self.fault_reported = False  # so that clean-up does not report it again

    def __str__(self) -> str:
        return f"{self.backend_name} device {self.index}"

    def require(self, feature: str) -> None:
        callback_guard.check()
        if feature not in self.backend.features:
            raise NotSupportedError(f"{self} does not support {feature}: {FEATURES[feature]}")

    def note_fault(self, error: DeviceFaultError) -> None:
        """For one that is on its way to the user."""
        self.fault_reported |= error.is_fatal

    def can_reach(self, peer: "DeviceState") -> bool:
        is_sibling = peer is not self and peer.backend_name == self.backend_name
        has_peers = "peer_access" in self.backend.features
        return is_sibling and has_peers and self.backend.peer_can_access(peer.backend)

    def reach(self, peer: "DeviceState") -> None:
        self.backend.peer_enable(peer.backend)
        self.peers.add(peer)

    def is_idle(self) -> bool:
        try:
            return all((_open := state.lease()) and state.is_idle(0) for state in self.streams.copy())
        except DeviceError as error:
            return isinstance(error, DeviceFaultError)

    def is_captured(self) -> bool:
        """Whether another library is capturing one of these streams."""
        with suppress(DeviceError):
            for state in self.capturable.copy():
                if not state.last_mark and state.is_captured and state.is_captured():
                    return True
        return False

    def wait(self, deadline: float = math.inf) -> None:
        """Wait for all of our own streams."""
        waiting.for_streams(self.streams.copy(), deadline)

    def wait_for_others(self, timeout: float) -> bool:
        """Wait for the streams on which other libraries are known to work."""
        deadline = waiting.deadline_of(timeout)
        try:
            marks = [mark_end(state) for state in self.streams.copy() if state.is_shared]
            for current in self.foreign_streams:
                marks.append(mark := self.marks.take())
                self.backend.event_record(mark.event.handle, current())
            for mark in filter(None, marks):
                waiting.for_mark(self, mark, deadline)
        except TimeoutError:
            return False
        return True

    def after_wait(self, state: StreamState | None, is_bounded: bool = False) -> None:
        """What every wait that a user asks for ends with. A bounded one makes no release that can stall."""
        self.reclaimer.after_wait(not is_bounded)
        if state and self.call_failures:
            self.raise_call_failure(state)

    def raise_call_failure(self, state: StreamState | None = None) -> None:
        """Raise, once, the oldest exception of a stream.call on the stream, or on any."""
        for failure in tuple(self.call_failures):
            if state is None or failure[0] is state:
                try:
                    self.call_failures.remove(failure)
                except ValueError:  # another thread raises it
                    continue
                raise failure[1]
