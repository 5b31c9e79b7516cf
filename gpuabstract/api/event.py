"""A point in a stream."""

from collections.abc import Generator
from typing import TYPE_CHECKING, Any

from gpuabstract.streams import awaiting, callback_guard, waiting
from gpuabstract.streams.calls import observed_of
from gpuabstract.streams.closable import Closable
from gpuabstract.streams.device_state import DeviceState
from gpuabstract.streams.events import EventState
from gpuabstract.streams.marks import Mark

if TYPE_CHECKING:
    from gpuabstract.api.device import Device
    from gpuabstract.api.ipc import IpcEvent


class Event(EventState, Closable):
    """Stands for its latest record. One that was never recorded is done."""

    @property
    def handle(self) -> int:
        """The vendor's handle."""
        return self.owner_device.backend.event_share(self.fix().event.handle)

    @property
    def device(self) -> "Device":
        """The Device that it belongs to."""
        return self.owner_device.owner  # type: ignore[no-any-return]

    def done(self) -> bool:
        """Whether the work before the latest record is over."""
        mark = self.mark()
        return mark is None or self._has_passed(mark)

    def synchronize(self, timeout: float | None = None) -> None:
        """Wait until done, or raise TimeoutError after `timeout` seconds."""
        mark, deadline = self.mark(), waiting.deadline_of(timeout)
        if mark and not self._has_passed(mark):
            mark.is_kept = True  # or polling would follow later records for ever
            waiting.for_mark(self.owner_device, mark, deadline)
            self._report(mark)
        self.owner_device.after_wait(mark.state if mark else None, timeout is not None)

    def seconds_since(self, start: "Event") -> float:
        """The device's time between two events made with timing=True. Waits for both."""
        if not isinstance(start, Event):
            raise TypeError(f"seconds_since takes an Event, not {type(start).__name__}")
        first, last = start.mark(), self.mark()
        if not (start.marks.timing and self.marks.timing and first and last and first.state and last.state):
            raise ValueError("both events must be made with device.event(timing=True), and recorded")
        if start.owner_device is not self.owner_device:
            raise ValueError(f"one event belongs to {start.owner_device}, and one to {self.owner_device}")
        start.synchronize()
        self.synchronize()
        return self.owner_device.backend.event_elapsed(first.event.handle, last.event.handle)

    def ipc_handle(self) -> "IpcEvent":
        """Something to pickle to another process. The event must be made with ipc=True."""
        from gpuabstract.api.ipc import share_event

        return share_event(self)

    def __await__(self) -> Generator[Any, None, None]:
        if mark := self.mark():
            mark.is_kept = True
        return awaiting.for_mark(self.owner_device, mark).__await__()

    def close(self) -> None:
        """Release the event. Streams that already wait for it go on waiting."""
        self.is_closed, self.latest, self.fixed = True, None, None
        if not callback_guard.is_barred():
            self.marks.tidy()

    def _has_passed(self, mark: Mark) -> bool:
        if has_passed := waiting.is_reached(self.owner_device, mark):
            self._report(mark)
        return has_passed

    def _report(self, mark: Mark) -> None:
        if observer := self.owner_device.observer:
            observer.host_waited(observed_of(self.owner_device, mark))


def new_event(device: DeviceState, timing: bool = False, shared: Mark | None = None) -> Event:
    """`shared` is its mark, if another process can know it."""
    event = Event()
    event.marks = device.timing_marks if timing else device.marks
    event.latest, event.fixed, event.is_ipc = shared, shared, bool(shared)
    return event
