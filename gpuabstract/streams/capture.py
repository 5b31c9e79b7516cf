"""Tables that write operations down instead of queuing them, with the order between them."""

import itertools
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from gpuabstract.errors import NotSupportedError
from gpuabstract.streams.calls import Calls, Run, Switch, check_reach
from gpuabstract.streams.device_state import DeviceState
from gpuabstract.streams.leases import Lease
from gpuabstract.streams.marks import Mark, Marks
from gpuabstract.streams.stream_state import StreamState


class Operation(NamedTuple):
    name: str
    run: Run
    leases: Sequence[Lease]
    details: Any


class Recorder(Calls):
    """Checks operations for a device, and lists them."""

    key = None
    is_recording = True

    def __init__(self, state: StreamState, lease: Lease | None = None) -> None:
        self.state, self.lease, self.handle = state, lease, state.handle
        self.device, self.backend, self.marks = state.device, state.device.backend, state.device.marks
        self.operations: list[Operation] = []

    def use(self, lease: Lease) -> Lease:
        check_reach(lease, self.device)
        return lease

    def submit(self, name: str, run: Run, leases: Sequence[Lease], details: object = None) -> None:
        self.add(Operation(name, run, tuple(map(self.use, leases)), details))

    def add(self, operation: Operation) -> None:
        self.operations.append(operation)

    def refuse_in_capture(self, what: str) -> None:
        raise NotSupportedError(f"{what} is not possible in a graph")


class Draft(Switch):
    """Stands in for a stream, to see what an operation would put on it."""

    __slots__ = ()

    def __init__(self, recorder: Recorder) -> None:
        self.calls = self.usual_calls = recorder


NOTHING = Operation("nothing", id, (), None)


def drafted(state: StreamState, work: Callable[[Any], object]) -> Operation:
    """The one operation that `work` would put on that stream."""
    work(Draft(recorder := Recorder(state)))
    return recorder.operations[0] if recorder.operations else NOTHING


class Point(NamedTuple):
    """A place in a captured stream."""

    capture: "Capture"
    after: frozenset[int]  # the operations that are over there, besides all that those waited for


class Capture:
    def __init__(self, device: DeviceState) -> None:
        self.device = device
        self.steps: dict[int, tuple[Operation, frozenset[int]]] = {}  # each with those that it waits for
        self.numbers = itertools.count()
        self._streams: list[Switch] = []
        self.is_open = True
        # Running through this ends the capture with no line of Python, at which Ctrl-C could stop it.
        usual = map(operator.attrgetter("usual_calls"), self._streams)
        self.ending: Iterator[None] = itertools.chain(
            map(setattr, [self], ["is_open"], [False]),
            map(setattr, self._streams, itertools.repeat("calls"), usual),
            map(operator.call, [self._streams.clear]),
        )

    def enlist(self, stream: Switch) -> "CaptureBranch":
        calls = stream.usual_calls
        if calls.device is not self.device:
            raise NotSupportedError("a graph cannot span devices")
        branch = CaptureBranch(self, calls)
        self._streams.append(stream)
        stream.calls = branch
        if not self.is_open:  # another thread ended it meanwhile
            stream.calls = stream.usual_calls
        return branch


class CaptureBranch(Recorder):
    """One stream's part in a capture."""

    def __init__(self, capture: Capture, calls: Calls) -> None:
        super().__init__(calls.state, calls.lease)
        self.capture = capture
        self.after: frozenset[int] = frozenset()
        self.scratch: dict[str, Any] = {}  # buffers that the algorithms use in turn

    def add(self, operation: Operation) -> None:
        if not self.capture.is_open:
            raise NotSupportedError("another thread ended the capture during this call")
        number = next(self.capture.numbers)
        self.capture.steps[number], self.after = (operation, self.after), frozenset([number])

    def record(self, marks: Marks, mark: Mark | None = None) -> Any:
        return Point(self.capture, self.after)

    refuse_in_capture = Calls.refuse_in_capture

    def wait_for(self, mark: Mark) -> None:
        self.refuse_in_capture("waiting for work outside the capture")


def wait_for(stream: Switch, point: Point) -> None:
    """A stream that waits for a captured one joins its capture."""
    branch, capture = stream.calls, point.capture
    if not capture.is_open or (isinstance(branch, CaptureBranch) and branch.capture is not capture):
        raise NotSupportedError("that was recorded in another capture, and means nothing outside it")
    if not isinstance(branch, CaptureBranch):
        branch = capture.enlist(stream)
    branch.after |= point.after
