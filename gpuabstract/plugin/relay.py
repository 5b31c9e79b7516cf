"""Lets a stream wait for what its driver cannot see: a thread watches that, and then lets it go on."""

import _thread
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress

from gpuabstract.errors import DeviceError

# Waits for at most so many seconds, and tells whether the thing has happened.
Watch = Callable[[float], bool]


class Relay:
    """One stream's waits, in their order. Its thread lives only while there are some."""

    def __init__(self) -> None:
        self._waits: deque[tuple[Watch, Callable[[], object]]] = deque()
        self._serving = threading.Lock()

    def add(self, watch: Watch, release: Callable[[], object]) -> None:
        self._waits.append((watch, release))
        if not self._serving.locked():
            _thread.start_new_thread(self._serve, ())  # an interrupt could leave Thread.start half done

    def _serve(self) -> None:
        while self._waits and self._serving.acquire(blocking=False):
            try:
                while self._waits:
                    _pass_on(*self._waits.popleft())
            finally:
                self._serving.release()


def _pass_on(watch: Watch, release: Callable[[], object]) -> None:
    with suppress(DeviceError):  # a fault is reported by its own device, and must not hang this one
        while not watch(1):
            pass
    with suppress(DeviceError):  # this device is lost, as its own waits will say
        release()
