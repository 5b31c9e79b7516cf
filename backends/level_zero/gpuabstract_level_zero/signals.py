"""Level Zero's events, which are signalled once and must not be reset or destroyed while anything uses them.

They are called signals here, to tell them from the runtime's events. Whatever uses a signal holds a
reference to it: an event, a waiting thread, or the backlog of a stream until the command is over.
Once the last reference is gone, the signal is safe to use again.
"""

import threading
from collections import deque
from ctypes import byref, c_uint64, c_void_p, sizeof
from typing import NamedTuple

from gpuabstract.plugin import Backlog, Finalizer
from gpuabstract_level_zero import structures as ze
from gpuabstract_level_zero.constants import Constant
from gpuabstract_level_zero.driver import api, is_ready, keep_result

# Host and device never set the same event. Once an in-order list has, Intel's driver turns the event into
# a counter, which the host cannot set and for which nothing can wait ahead of time.
DEVICE, HOST = range(2)

_POOL_SIZE = 64


class Signal(NamedTuple):
    source: "Signals"
    handle: int
    timestamp: int  # an address at which the device may write the time
    lease: Finalizer

    def wait(self, timeout: float = 0) -> bool:
        return is_ready("EventHostSynchronize", self.source.synchronize(self.handle, int(timeout * 1e9)))

    def set(self) -> None:
        api().EventHostSignal(self.handle)


class _Pool:
    """Each part is made at its first use, straight into its field, so that no interrupt can lose it."""

    def __init__(self, context: int) -> None:
        self._context = context
        self._handle, self._timestamps = c_void_p(), c_void_p()
        self._events = (c_void_p * _POOL_SIZE)()

    def prepare(self, index: int) -> tuple[int, int]:
        """An event that is not signalled, and the address of its timestamp."""
        event, size = c_void_p.from_buffer(self._events, index * sizeof(c_void_p)), sizeof(c_uint64)
        if not self._timestamps:
            description = ze.HostMemAllocDesc()
            api().MemAllocHost(self._context, description, _POOL_SIZE * size, size, byref(self._timestamps))
        if not self._handle:  # for the host and all of the context's devices
            pool = ze.EventPoolDesc(flags=Constant.EVENT_POOL_FLAG_HOST_VISIBLE, count=_POOL_SIZE)
            api().EventPoolCreate(self._context, pool, 0, None, byref(self._handle))
        if not event:
            # With host scope both ways, host and device each see what the other wrote before a signal.
            scope = Constant.EVENT_SCOPE_FLAG_HOST
            api().EventCreate(self._handle, ze.EventDesc(index=index, signal=scope, wait=scope), byref(event))
        api().EventHostReset(event)
        return event.value or 0, (self._timestamps.value or 0) + index * size

    def destroy(self) -> None:
        for event in filter(None, self._events):
            api().EventDestroy(event)
        if self._handle:
            api().EventPoolDestroy(self._handle.value)
        if self._timestamps:
            api().MemFree(self._context, self._timestamps.value)


_Slot = tuple[_Pool, int]


class Signals:
    """A context's supply of signals, which grows when all are in use."""

    def __init__(self, context: int) -> None:
        self.context = context
        self.synchronize = api().unchecked("EventHostSynchronize")
        self.backlogs: dict[int, Backlog[Signal]] = {}  # of the open streams; they shrink only under `lock`
        self.lock = threading.RLock()
        self._pools: list[_Pool] = []
        self._free: dict[int, deque[_Slot]] = {DEVICE: deque(), HOST: deque()}

    def take(self, set_by: int = DEVICE) -> Signal:
        free, taken = self._free[set_by], list[_Slot]()
        lease = Finalizer(free.extend, taken)
        with self.lock:
            self._move_one(free, taken)
            pool, index = taken[0]
            handle, timestamp = pool.prepare(index)
        return Signal(self, handle, timestamp, lease)

    def close(self) -> None:
        while self._pools:
            self._pools.pop().destroy()

    def _move_one(self, free: deque[_Slot], taken: list[_Slot]) -> None:
        """Not inline, because an exception at a `try` line skips the exit of the `with` around it."""
        while not taken:
            try:
                keep_result(taken, free.pop)
            except IndexError:
                self._replenish(free)

    def _replenish(self, free: deque[_Slot]) -> None:
        """Enough for the next signals to pay for this visit to every stream."""
        for backlog in list(self.backlogs.values()):
            backlog.retire(Signal.wait)
        while len(free) < _POOL_SIZE // 4 + len(self.backlogs):
            pool = _Pool(self.context)
            self._pools.append(pool)
            free.extendleft([(pool, index) for index in range(_POOL_SIZE)])
