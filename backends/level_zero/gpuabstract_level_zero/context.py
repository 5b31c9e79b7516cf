"""One context for all of a driver's devices, because memory and events work only within their context."""

import threading
from collections.abc import Callable

from gpuabstract_level_zero import structures as ze
from gpuabstract_level_zero.driver import Driver, api, out
from gpuabstract_level_zero.signals import Signals


class Context:
    """Exists in the driver from the opening of its first device to the closing of its last."""

    signals: Signals

    def __init__(self, driver: Driver) -> None:
        self.driver = driver
        self.handle = 0
        self.last_releases: list[Callable[[], None]] = []  # of command lists, to which events point
        self._users = 0
        self._lock = threading.RLock()

    def retain(self) -> None:
        with self._lock:
            if not self._users:
                self.handle = out(api().ContextCreate, self.driver.handle, ze.ContextDesc())
                self.signals = Signals(self.handle)
            self._users += 1

    def release(self) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                handle, self.handle = self.handle, 0
                self.signals.close()
                while self.last_releases:
                    self.last_releases.pop()()
                api().ContextDestroy(handle)
