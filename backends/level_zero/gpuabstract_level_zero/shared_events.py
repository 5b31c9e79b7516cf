"""Events that processes share, as numbers in shared memory.

Level Zero's own IPC events will not do. Intel's handle of one remembers that it was signalled, and misses
a reset by another process.
"""

import fcntl
import mmap
import os
import struct
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from ctypes import Structure, addressof, c_uint64, sizeof

from gpuabstract.errors import DeviceError, NotSupportedError
from gpuabstract.plugin import Finalizer, poll
from gpuabstract.plugin.memfd import memfd_create
from gpuabstract_level_zero.driver import api
from gpuabstract_level_zero.events import Event
from gpuabstract_level_zero.lists import Stream
from gpuabstract_level_zero.memory import Allocator
from gpuabstract_level_zero.signals import Signal

SLOTS = 255

_HANDLE = struct.Struct("<II16s")  # process, descriptor, and a random name that tells a reused pair
_numbering = threading.RLock()  # a file's lock keeps out only other processes


class _Ledger(Structure):
    """Records are numbered from 1, and take the slots in turn. No number here is ever reset."""

    _fields_ = (
        ("issued", c_uint64),
        ("latest", c_uint64),
        ("queued", c_uint64 * SLOTS),
        ("reached", c_uint64 * SLOTS),  # written by a device
    )


class SharedEvent(Event):
    def __init__(
        self, allocator: Allocator, put_off: Callable[[Callable[[], object]], None], exported: bytes | None
    ) -> None:
        self._name = os.urandom(16) if exported is None else _HANDLE.unpack(exported)[2]
        self._own: tuple[int, Signal, Stream] | None = None  # the last record that this process made
        with ExitStack() as cleanup:
            self._descriptor = memfd_create(self._name.hex()) if exported is None else _open(exported)
            cleanup.callback(os.close, self._descriptor)
            os.ftruncate(self._descriptor, sizeof(_Ledger))
            self._ledger = _Ledger.from_buffer(mmap.mmap(self._descriptor, sizeof(_Ledger)))
            allocator.pin(addressof(self._ledger), sizeof(_Ledger))
            cleanup.callback(lambda ledger: allocator.unpin(addressof(ledger)), self._ledger)
            self._lease = Finalizer(put_off, cleanup.pop_all().close)

    def export(self) -> bytes:
        return _HANDLE.pack(os.getpid(), self._descriptor, self._name)

    def record(self, stream: Stream) -> None:
        ledger, number = self._ledger, self._next_number()
        address = addressof(ledger.reached) + number % SLOTS * sizeof(c_uint64)
        pattern = bytes(c_uint64(number))
        stream.mark()  # which makes the results of earlier work visible outside the device
        write = api().CommandListAppendMemoryFill, address, pattern, len(pattern), len(pattern)
        self._own = number, stream.submit(stream.signals.take(), *write, keep=self._lease), stream
        ledger.queued[number % SLOTS] = number
        ledger.latest = number

    def synchronize(self, timeout: float) -> bool:
        number, own = self._ledger.latest, self._own
        if own and own[0] == number:
            return self._wait(*own[1:], timeout)
        return self._watch(number)(timeout)

    def hold_up(self, stream: Stream) -> None:
        number, own = self._ledger.latest, self._own
        if own and own[0] == number:
            stream.wait_for(own[1])
        elif not (watch := self._watch(number))(0):
            stream.wait_until(watch)

    def _watch(self, number: int) -> Callable[[float], bool]:
        reached = self._ledger.reached
        return lambda timeout: poll(lambda: reached[number % SLOTS] >= number, timeout)

    def _next_number(self) -> int:
        ledger = self._ledger
        # Closing any descriptor of the file unlocks it.
        with _numbering, open(f"/proc/self/fd/{self._descriptor}", "r+b", buffering=0) as file:
            fcntl.lockf(file, fcntl.LOCK_EX)
            number: int = ledger.issued + 1
            if ledger.reached[number % SLOTS] < ledger.queued[number % SLOTS]:
                raise NotSupportedError(f"an IPC event can have only {SLOTS} records queued at once")
            ledger.issued = number
        return number


def _open(exported: bytes) -> int:
    process, descriptor, name = _HANDLE.unpack(exported)
    path = f"/proc/{process}/fd/{descriptor}"
    with suppress(FileNotFoundError, PermissionError):
        if os.readlink(path).startswith(f"/memfd:{name.hex()}"):
            return os.open(path, os.O_RDWR)
    raise DeviceError(
        f"process {process} has ended, has closed the event, or is another user's", "level_zero"
    )
