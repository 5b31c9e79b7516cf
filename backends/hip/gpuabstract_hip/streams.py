"""Streams and their gates.

A stream is kept for the next one of its priority, and destroyed only at exit. HIP's queries of an event read
the stream of its latest record, even if that has been destroyed.
"""

import functools
import threading
from collections import Counter, defaultdict, deque
from ctypes import byref, c_int, c_void_p

from gpuabstract.errors import NotSupportedError
from gpuabstract.plugin.driver_api import Calls, DriverBackend, out
from gpuabstract.plugin.driver_api.calls import LAST_DEFAULT_STREAM, refuse_per_thread_stream
from gpuabstract_hip import hardware_queues
from gpuabstract_hip.bindings import MALLOC_SIGNAL_MEMORY

# Of all devices, since one's stream can wait for another's.
_closed_gates: list[None] = []
_destroying = threading.RLock()  # also held to close a gate


class StreamBackend(DriverBackend):
    wait_value_mask = (0xFFFFFFFF,)

    def __init__(self, index: int, calls: Calls) -> None:
        super().__init__(index, calls)
        self._priorities: dict[int, int] = {}  # of the streams in use
        self._in_use: Counter[int] = Counter()  # by priority
        self._spare: defaultdict[int, deque[int]] = defaultdict(deque)

    def close(self) -> None:
        for streams in self._spare.values():
            while streams:
                super().stream_destroy(streams.pop())
        super().close()

    def stream_create(self, priority: int) -> int:
        priority = max(-1, min(priority, 1))
        try:
            stream = self._spare[priority].pop()
        except IndexError:
            stream = super().stream_create(priority)
        self._priorities[stream] = priority
        self._in_use[priority] += 1
        return stream

    def stream_destroy(self, stream: int) -> None:
        priority = self._priorities.pop(stream)
        self._in_use[priority] -= 1
        self._spare[priority].append(stream)

    def capture_stream_destroy(self, stream: int) -> None:
        """It may wait for the stream's hardware queue, which behind a closed gate could be for ever."""
        with _destroying:
            if _closed_gates:
                self.reclaimer.put_off(functools.partial(self.capture_stream_destroy, stream))
            else:
                super().capture_stream_destroy(stream)

    def stream_is_own(self, stream: int) -> bool:
        refuse_per_thread_stream(stream)
        index = c_int(self.index)
        if stream > LAST_DEFAULT_STREAM:
            self.api.StreamGetDevice(stream, byref(index))
        return index.value == self.index

    def word_to_wait_on(self) -> int:
        """The only memory on which HIP promises that a stream can wait."""
        return int(out(c_void_p, self.api.ExtMallocWithFlags, 8, MALLOC_SIGNAL_MEMORY))

    def gate_create(self, stream: int) -> int:
        streams, queues = self._in_use[self._priorities.get(stream, 0)], hardware_queues.ask()
        if streams > queues:
            raise NotSupportedError(
                f"hip: holding this stream would hold up others, since {streams} streams share {queues} "
                f"hardware queues. Set {hardware_queues.SETTING} to more before HIP starts"
            )
        with _destroying:
            _closed_gates.append(None)
        try:
            return super().gate_create(stream)
        except BaseException:
            _closed_gates.pop()
            raise

    def gate_open(self, gate: int) -> None:
        super().gate_open(gate)
        _closed_gates.pop()
