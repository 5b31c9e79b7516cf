"""Releases that may wait for the whole device, such as freeing memory and unloading a module.

They are put off until our own streams are idle, or the backlog is large. They are never made while a
stream.call is queued: the device waits for that call, which may be waiting for the releasing thread.
"""

import threading
from contextlib import suppress
from typing import TYPE_CHECKING

from gpuabstract.errors import DeviceFaultError
from gpuabstract.runtime.lifetimes import Usage

if TYPE_CHECKING:
    from gpuabstract.runtime.context import Context

# Past either, emptying is worth a stall.
MAX_ITEMS = 1024
MAX_BYTES = 256 << 20

emptying = threading.RLock()  # also held to queue a call
queued_calls: set[object] = set()  # of all devices, since one's stream can wait for another's


class Trash(list[Usage]):
    def __init__(self, context: "Context") -> None:
        super().__init__()
        self._context = context

    def is_overdue(self) -> bool:
        return len(self) > MAX_ITEMS or sum(usage.size for usage in self.copy()) > MAX_BYTES

    def empty(self, stall: bool = False) -> None:
        """Release everything, if our streams are idle or `stall` allows waiting for them."""
        waiting = self._context.backend.reclaimer.waiting
        with suppress(IndexError):
            while waiting:
                self.append(Usage(self._context, waiting.popleft()))
        if not self or queued_calls or not emptying.acquire(blocking=stall):
            return
        try:
            if queued_calls or not (stall or self._context.is_idle()):
                return
            usages = self.copy()
            if any(usage.exported for usage in usages):
                with suppress(DeviceFaultError):
                    self._context.backend.synchronize()
            for usage in usages:
                if self.take_out(usage):  # a finalizer of the user's may have got here first
                    usage.run_release()
        finally:
            emptying.release()

    def take_out(self, usage: Usage) -> bool:
        with emptying, suppress(ValueError):
            self.remove(usage)
            return True
        return False
