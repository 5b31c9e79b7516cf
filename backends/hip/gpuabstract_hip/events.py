"""Events that other processes share, beside HIP's own."""

import functools
from collections import defaultdict

from gpuabstract.plugin import poll
from gpuabstract.plugin.driver_api import Calls
from gpuabstract.plugin.relay import Relay
from gpuabstract.plugin.shield import shielded
from gpuabstract_hip.shared_events import SharedEvent
from gpuabstract_hip.streams import StreamBackend

# By event, of all devices, since any device's streams may wait for one. An ordinary event is recorded with
# each, and gives it its handle.
_shared: dict[int, SharedEvent] = {}


class EventBackend(StreamBackend):
    def __init__(self, index: int, calls: Calls) -> None:
        super().__init__(index, calls)
        self._relays: defaultdict[int, Relay] = defaultdict(Relay)  # by stream

    def stream_wait_event(self, stream: int, event: int) -> None:
        if event not in _shared:
            super().stream_wait_event(stream, event)
        elif not (is_reached := _shared[event].latest_record())():
            # A stream can wait only on memory of its own process, so a thread watches for it.
            watch, relay = functools.partial(poll, is_reached), self._relays[stream]
            shielded(lambda: relay.add(watch, functools.partial(self.gate_open, self.gate_create(stream))))

    def event_create(self, timing: bool, ipc: bool) -> int:
        return self._create_shared(timing, None) if ipc else super().event_create(timing, ipc=False)

    def event_destroy(self, event: int) -> None:
        if shared := _shared.pop(event, None):
            shared.withdraw()
            self.reclaimer.put_off(shared.release)
        super().event_destroy(event)

    def event_record(self, event: int, stream: int) -> None:
        super().event_record(event, stream)
        if event in _shared:
            _shared[event].record(stream)

    def event_synchronize(self, event: int, timeout: float) -> bool:
        if not (shared := _shared.get(event)):
            return super().event_synchronize(event, timeout)
        super().event_synchronize(event, 0)  # raises after a fault
        return poll(shared.latest_record(), timeout)

    def ipc_export_event(self, event: int) -> bytes:
        return _shared[event].handle

    def ipc_open_event(self, handle: bytes) -> int:
        return self._create_shared(False, handle)

    def _create_shared(self, timing: bool, handle: bytes | None) -> int:
        event = super().event_create(timing, ipc=False)
        try:
            _shared[event] = SharedEvent(self, handle)
        except BaseException:
            super().event_destroy(event)
            raise
        return event
