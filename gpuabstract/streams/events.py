"""What a public event is made of: its latest Mark."""

from typing import Any

from gpuabstract.errors import NotSupportedError
from gpuabstract.streams.callback_guard import barred, check
from gpuabstract.streams.calls import Calls, new_stream
from gpuabstract.streams.capture import Point
from gpuabstract.streams.closable import closed
from gpuabstract.streams.device_state import DeviceState
from gpuabstract.streams.marks import Mark, Marks


class EventState:
    marks: Marks
    latest: Any  # a Mark, a Point in a capture, or None
    fixed: Mark | None = None  # the one that every record goes to, once someone else knows its handle
    is_ipc = False
    is_closed = False

    @property
    def owner_device(self) -> DeviceState:
        return self.marks.device

    def check(self) -> None:
        if barred:
            check()
        if self.is_closed or self.marks.closed:
            raise closed("the event")

    def mark(self) -> Mark | None:
        """The latest record, which must have been made outside a capture."""
        latest = self.latest
        self.check()
        if type(latest) is Point:
            raise NotSupportedError("the event was last recorded in a capture, and means nothing outside it")
        return latest  # type: ignore[no-any-return]

    def record_on(self, calls: Calls) -> None:
        latest, fixed, marks = self.latest, self.fixed, self.marks
        if barred or self.is_closed or marks.closed:
            self.check()
        if calls.device is not marks.device:
            raise ValueError(f"the event belongs to {self.owner_device}, and the stream to {calls.device}")
        self.latest = calls.record(
            marks, fixed or (latest if type(latest) is Mark and not latest.is_kept else None)
        )

    def fix(self) -> Mark:
        """Give it one handle for good."""
        latest, marks = self.latest, self.marks
        self.check()
        if self.fixed:
            return self.fixed
        if type(latest) is not Mark:
            mark = marks.adopt(lambda: self.owner_device.backend.event_create(marks.timing, False))
        elif latest.is_kept and not marks.timing:  # the pool counts on that record staying where it is
            relay = new_stream(self.owner_device)
            relay.wait_for(latest)
            mark = relay.record(marks)
            mark.state = latest.state
        else:
            mark = latest
        marks.retire(mark)
        self.fixed, self.latest = mark, latest if type(latest) is Point else mark
        return mark
