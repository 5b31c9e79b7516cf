"""Command lists: a regular one records a graph, and an immediate one is a stream. Both run in order."""

import threading
from collections.abc import Callable
from contextlib import suppress
from ctypes import byref, c_uint32, c_void_p, sizeof
from typing import Any

from gpuabstract.plugin import Backlog
from gpuabstract.plugin.relay import Relay, Watch
from gpuabstract_level_zero import structures as ze
from gpuabstract_level_zero.constants import Constant
from gpuabstract_level_zero.driver import api, is_ready
from gpuabstract_level_zero.hardware import Hardware
from gpuabstract_level_zero.signals import HOST, Signal, Signals

Append = Callable[..., None]  # a zeCommandListAppend function whose last parameters are events

# Intel's driver counts in 32 bits when it fills.
LONGEST_FILL = (1 << 32) - (1 << 20)
# Up to this size it may wait for the list, and copy pinned memory on the calling thread. It does not if the
# copy waits for an event that it has not yet seen signalled.
_COPIED_BY_CALLER = 50 << 10

_PRIORITIES = {
    -1: Constant.COMMAND_QUEUE_PRIORITY_PRIORITY_HIGH,
    0: 0,
    1: Constant.COMMAND_QUEUE_PRIORITY_PRIORITY_LOW,
}
_LOCK_PATIENCE = 0.05  # seconds; an append holds the lock for longer only if the queue is full


class CommandList:
    """The driver writes handles straight into their fields, so that no interrupt can lose them."""

    def __init__(self, hardware: Hardware) -> None:
        self.lock = threading.RLock()
        self._hardware = hardware
        self._list, self._word = c_void_p(), c_void_p()

    @property
    def handle(self) -> int:
        return self._list.value or 0

    def append(self, function: Append, *args: Any) -> None:
        function(self._list, *args, None, 0, None)

    def copy(self, dst: int, src: int, size: int) -> None:
        self.append(api().CommandListAppendMemoryCopy, dst, src, size)

    def fill(self, pointer: int, pattern: bytes, size: int) -> None:
        """The pattern is a power of two long, and `pointer` is aligned to it."""
        for start in range(0, size, LONGEST_FILL):
            piece = pointer + start, pattern, len(pattern), min(LONGEST_FILL, size - start)
            self.append(api().CommandListAppendMemoryFill, *piece)

    def zeroed_word(self) -> int:
        """Device memory for the next command alone. Hold `lock` until that has been appended."""
        size, hardware = sizeof(c_uint32), self._hardware
        if not self._word:
            description = ze.DeviceMemAllocDesc()
            api().MemAllocDevice(
                hardware.context, description, size, size, hardware.device, byref(self._word)
            )
        self.fill(self._word.value or 0, b"\0", size)
        return self._word.value or 0

    def destroy(self) -> None:
        """After a failure, another call goes on with what is left."""
        if self._list:
            api().CommandListDestroy(self.handle)
            self._list.value = None
        if self._word:
            api().MemFree(self._hardware.context, self._word.value)
            self._word.value = None


class Recording(CommandList):
    """A regular list, which one thread fills."""

    is_complete = False
    last_run: Signal | None = None

    def create(self) -> None:
        hardware = self._hardware
        description = ze.CommandListDesc(
            commandQueueGroupOrdinal=hardware.queue_group, flags=Constant.COMMAND_LIST_FLAG_IN_ORDER
        )
        api().CommandListCreate(hardware.context, hardware.device, description, byref(self._list))

    def complete(self) -> None:
        api().CommandListClose(self._list)
        self.is_complete = True


class Stream(CommandList):
    """An immediate list."""

    def __init__(self, hardware: Hardware, signals: Signals, queue: int, priority: int) -> None:
        super().__init__(hardware)
        self.signals = signals
        self.priority = priority
        self._synchronize = api().unchecked("CommandListHostSynchronize")
        self._relay = Relay()
        self._backlog = Backlog[Signal]()
        self._unfenced: list[object] = []  # what goes into the backlog with the next signal
        self._tail: Signal | None = None  # the last command's signal, if it has one
        description = ze.CommandQueueDesc(
            ordinal=hardware.queue_group,
            index=queue,
            flags=Constant.COMMAND_QUEUE_FLAG_IN_ORDER,
            mode=Constant.COMMAND_QUEUE_MODE_ASYNCHRONOUS,
            priority=_PRIORITIES[priority],
        )
        api().CommandListCreateImmediate(signals.context, hardware.device, description, byref(self._list))

    def open(self) -> None:
        self.signals.backlogs[self.handle] = self._backlog

    def close(self) -> None:
        """Its work is over. It can be opened again."""
        del self.signals.backlogs[self.handle]
        self._let_go()

    def append(self, function: Append, *args: Any) -> None:
        with self.lock:
            self._tail = None
            function(self._list, *args, None, 0, None)

    def copy(self, dst: int, src: int, size: int) -> None:
        if size > _COPIED_BY_CALLER:
            super().copy(dst, src, size)
            return
        earlier, signal = self.signals.take(), self.signals.take()
        with self.lock:
            self._tail = None
            self._unfenced.append(earlier)
            api().CommandListAppendBarrier(self._list, earlier.handle, 0, None)
            self.submit(signal, api().CommandListAppendMemoryCopy, dst, src, size, after=earlier)

    def submit(
        self, signal: Signal, function: Append, *args: Any, after: Signal | None = None, keep: object = None
    ) -> Signal:
        """Append a command that waits for `after` too, and sets `signal`. `keep` lives until it is over."""
        waits = (1, byref(c_void_p(after.handle))) if after else (0, None)
        with self.lock:
            # Whether or not a failure or an interrupt comes before the append, the next signal covers these.
            self._tail = None
            self._unfenced.append((signal, after, keep))
            function(self._list, *args, signal.handle, *waits)
            self._backlog.append((signal, (after, keep, self._unfenced)))
            self._unfenced = []
            self._tail = signal
        return signal

    def mark(self, after: Signal | None = None) -> Signal:
        """A signal that is set once all earlier commands, and `after`, are."""
        return self.submit(self.signals.take(), api().CommandListAppendBarrier, after=after)

    def wait_for(self, signal: Signal) -> None:
        if signal.source is self.signals:
            self.mark(after=signal)
        else:  # it is another driver's
            self.wait_until(signal.wait)

    def wait_until(self, watch: Watch) -> None:
        opened = self.signals.take(set_by=HOST)
        with self.lock:
            self._relay.add(watch, opened.set)
            self.mark(after=opened)

    def synchronize(self, timeout: float) -> bool:
        """Waits for a signal and not for the list, which would keep other threads from appending."""

        def look() -> bool | Signal:
            return self._is_idle(0) or (timeout > 0 and (self._tail or self.mark()))

        found = self._locked(look, max(timeout, _LOCK_PATIENCE), otherwise=False)
        return found if isinstance(found, bool) else found.wait(timeout) and self.settle(found)

    def settle(self, reached: Signal) -> bool:
        """Only in a wait for the list does Intel's driver write out printf, and let go of pageable memory.

        False if the list is busy with commands that someone else appended, through its handle.
        """

        def look() -> bool:
            is_last = self._tail is reached
            return self._is_idle(_LOCK_PATIENCE if is_last else 0) or not is_last

        return bool(self._locked(look, _LOCK_PATIENCE, otherwise=True))

    def _locked(self, look: Callable[[], bool | Signal], patience: float, otherwise: bool) -> bool | Signal:
        """`with` takes no time limit, and an interrupt can land before a `try` or inside a `finally`."""
        try:
            if not self.lock.acquire(timeout=patience):
                return otherwise
            found = look()
            self.lock.release()
        except BaseException:
            with suppress(RuntimeError):  # this thread does not hold it
                self.lock.release()
            raise
        return found

    def _is_idle(self, timeout: float) -> bool:
        tail = self._tail
        idle = is_ready("CommandListHostSynchronize", self._synchronize(self._list, int(timeout * 1e9)))
        if idle and self._tail is tail:  # a finalizer may have appended since
            self._let_go()
        return idle

    def _let_go(self) -> None:
        self._tail = None
        if self._backlog or self._unfenced:
            with self.signals.lock:
                self._backlog.clear()
                self._unfenced.clear()
