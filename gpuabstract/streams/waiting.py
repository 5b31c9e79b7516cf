"""Blocking waits. Each is made of short ones, between which Python can raise KeyboardInterrupt."""

import math
import numbers
import time
from collections.abc import Iterable
from typing import TYPE_CHECKING

from gpuabstract.errors import DeviceFaultError
from gpuabstract.plugin.backend import EAGER
from gpuabstract.streams import callback_guard
from gpuabstract.streams.marks import Mark
from gpuabstract.streams.reclaimer import mark_end
from gpuabstract.streams.stream_state import StreamState

if TYPE_CHECKING:
    from gpuabstract.streams.device_state import DeviceState

SLICE = 0.02  # seconds


def deadline_of(timeout: float | None) -> float:
    if timeout is None:
        return math.inf
    if not isinstance(timeout, numbers.Real):
        raise TypeError(f"a timeout is a number of seconds or None, not {type(timeout).__name__}")
    if math.isnan(timeout):
        raise ValueError("a timeout cannot be NaN")
    return time.monotonic() + timeout


def _remaining(deadline: float, most: float) -> float:
    return max(0.0, min(most, deadline - time.monotonic()))


def is_reached(device: "DeviceState", mark: Mark, timeout: float = 0) -> bool:
    try:
        is_destroyed = mark.event.drop is int  # by a reset, which waited for it
        return is_destroyed or device.backend.event_synchronize(mark.event.handle, timeout)
    except DeviceFaultError as error:
        device.note_fault(error)
        raise


def for_mark(device: "DeviceState", mark: Mark, deadline: float = math.inf) -> None:
    most = EAGER
    while not is_reached(device, mark, _remaining(deadline, most)):
        most = SLICE
        if time.monotonic() >= deadline:
            raise TimeoutError("the work was not over within the timeout")


def for_stream(state: StreamState, deadline: float = math.inf) -> None:
    """Wait for the work that is now on a stream, which the caller keeps open."""
    epoch, state.epoch = state.epoch, None
    try:
        if not state.is_idle(EAGER if deadline == math.inf else _remaining(deadline, EAGER)):
            mark = state.mark()  # other threads may keep the stream busy for ever
            if epoch:
                epoch.mark = mark
            for_mark(state.device, mark, deadline)
            state.is_idle(0)  # some drivers write what kernels printed only now
    except DeviceFaultError as error:
        state.device.note_fault(error)
        raise
    if epoch:
        epoch.is_over = True


def is_done(state: StreamState) -> bool:
    observer = state.device.observer
    observed = observer and observer.mark(state.handle)
    try:
        is_idle = state.is_idle(0)
    except DeviceFaultError as error:
        state.device.note_fault(error)
        raise
    if observer and is_idle:
        observer.host_waited(observed)
    return is_idle


def promised(state: StreamState, deadline: float = math.inf, report: bool = True) -> None:
    """A wait that the manual promises, so that a program may count on its order. The stream may be closed."""
    observer = state.device.observer
    if _open := state.lease():
        observed = observer and observer.mark(state.handle)
        for_stream(state, deadline)
    else:
        observed = observer and observer.mark(None)
        if mark := mark_end(state):
            for_mark(state.device, mark, deadline)
    if observer:
        observer.host_waited(observed, report)


def for_streams(states: Iterable[StreamState], deadline: float = math.inf) -> None:
    """Wait for streams that may be closed, for the runtime's own ends."""
    callback_guard.check()
    for state in states:
        if _open := state.lease():
            for_stream(state, deadline)
        elif mark := mark_end(state):
            for_mark(state.device, mark, deadline)
