"""GPUABSTRACT_PROFILE: a timeline in the trace-event format that Perfetto opens."""

import functools
import json
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gpuabstract import settings, shutdown
from gpuabstract.errors import DeviceError, NotConfiguredError
from gpuabstract.plugin.shield import shielded
from gpuabstract.streams import waiting
from gpuabstract.streams.marks import Mark
from gpuabstract.streams.stream_state import StreamState

if TYPE_CHECKING:
    from gpuabstract.streams.device_state import DeviceState


class Timeline:
    """The file. Each device is a process in it, and each stream a thread."""

    def __init__(self, path: Path) -> None:
        self._path = Path(str(path).replace("{pid}", str(os.getpid())))
        self._start = time.perf_counter()
        self._events: list[dict[str, Any]] = []
        self._rows: dict[object, int] = {}
        self._lock = threading.RLock()
        try:
            self._path.open("a").close()  # a mistake shows now, and not after the whole run
        except OSError as error:
            raise NotConfiguredError(f"{settings.PROFILE.variable} cannot be written: {error}") from None
        shutdown.handlers.insert(0, self._write)

    def now(self) -> float:
        return time.perf_counter() - self._start

    def row(self, group: str, key: object, title: str) -> tuple[int, int]:
        with self._lock:
            if group not in self._rows:
                self._name("process_name", self._rows.setdefault(group, len(self._rows) + 1), 0, group)
            if key not in self._rows:
                number = self._rows[key] = len(self._rows) + 1
                self._name("thread_name", self._rows[group], number, title)
            return self._rows[group], self._rows[key]

    def add(self, row: tuple[int, int], name: str, start: float, seconds: float) -> None:
        times = {"ts": round(start * 1e6, 3), "dur": round(max(seconds, 0) * 1e6, 3)}
        self._events.append({"ph": "X", "pid": row[0], "tid": row[1], "name": name, **times})

    @contextmanager
    def range(self, name: str) -> Iterator[None]:
        thread, start = threading.current_thread(), self.now()
        try:
            yield
        finally:
            self.add(self.row("Python", thread.ident, thread.name), name, start, self.now() - start)

    def _name(self, what: str, pid: int, tid: int, name: str) -> None:
        self._events.append({"ph": "M", "pid": pid, "tid": tid, "name": what, "args": {"name": name}})

    def _write(self) -> None:
        self._path.write_text(json.dumps({"traceEvents": self._events, "displayTimeUnit": "ns"}))


@functools.cache
def timeline() -> Timeline | None:
    path = settings.PROFILE.get()
    return Timeline(path) if path else None


class DeviceTimeline:
    """Times each operation between two events, and reads them when they have passed."""

    def __init__(self, device: "DeviceState") -> None:
        file = timeline()
        assert file
        self._file = file
        self._device = device
        self._lock = threading.RLock()
        self._origin: tuple[Mark, float] | None = None  # an event and its time on the host's clock
        self._pending: dict[StreamState, deque[tuple[str, Mark, Mark]]] = {}
        # Times are summed from a stream's previous event, as drivers give long spans with few digits.
        self._previous: dict[StreamState, tuple[Mark, float]] = {}
        self._streams = 0

    def measure(self, state: StreamState, name: str, run: Callable[[int], object]) -> None:
        with self._lock:
            self._origin = origin = self._origin or shielded(self._find_origin)
            if state not in self._pending:
                self._streams += 1
                self._file.row(str(self._device), state, f"stream {self._streams}")
                self._pending[state], self._previous[state] = deque(), origin
        start = self._mark(state.handle)
        run(state.handle)
        end = self._mark(state.handle)
        with self._lock:
            if state in self._pending:  # unless the device was reset meanwhile
                self._pending[state].append((name, start, end))
                self._read(state)

    def flush(self) -> None:
        """Read all that has passed, and let go of the events."""
        with self._lock:
            with suppress(DeviceError):
                for state in self._pending:
                    self._read(state)
            self._origin, self._pending, self._previous = None, {}, {}

    def _find_origin(self) -> tuple[Mark, float]:
        idle = self._device.backend.stream_create(0)
        try:
            origin = self._mark(idle)
            waiting.for_mark(self._device, origin)
            return origin, self._file.now()
        finally:
            self._device.backend.stream_destroy(idle)

    def _mark(self, stream: int) -> Mark:
        mark = self._device.timing_marks.take()
        self._device.backend.event_record(mark.event.handle, stream)
        return mark

    def _read(self, state: StreamState) -> None:
        elapsed, spans = self._device.backend.event_elapsed, self._pending[state]
        while spans and waiting.is_reached(self._device, spans[0][2]):
            name, start, end = spans.popleft()
            previous, previous_time = self._previous[state]
            start_time = previous_time + elapsed(previous.event.handle, start.event.handle)
            seconds = elapsed(start.event.handle, end.event.handle)
            self._previous[state] = end, start_time + seconds
            self._file.add(self._file.row(str(self._device), state, ""), name, start_time, seconds)
