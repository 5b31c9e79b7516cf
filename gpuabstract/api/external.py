"""Memory and semaphores of another API, such as Vulkan, which hands them over as file descriptors."""

import functools
import operator
import os
from typing import TYPE_CHECKING, Any

from gpuabstract.api.buffer import Buffer
from gpuabstract.memory.region import lease_of
from gpuabstract.memory.values import dtype_of
from gpuabstract.plugin.shield import shielded
from gpuabstract.streams.calls import Calls
from gpuabstract.streams.closable import Closable
from gpuabstract.streams.device_state import DeviceState
from gpuabstract.streams.leases import closed_lease
from gpuabstract.streams.stream_state import StreamState

if TYPE_CHECKING:
    from gpuabstract.api.device import Device

_CLOSED = closed_lease("the semaphore")


class Semaphore(Closable):
    """`device.import_semaphore` makes one, for `stream.wait` and `stream.signal`."""

    def __init__(self, device: DeviceState, descriptor: int, timeline: bool) -> None:
        self._device, self._timeline = device, timeline
        self._handle = device.backend.semaphore_open(descriptor, timeline)
        release = functools.partial(device.backend.semaphore_close, self._handle)
        self._lease = device.reclaimer.adopt("the semaphore", release=release, release_may_stall=True)

    @property
    def timeline(self) -> bool:
        """Whether it counts up, or else is binary."""
        return self._timeline

    @property
    def device(self) -> "Device":
        """The Device that it belongs to."""
        return self._device.owner  # type: ignore[no-any-return]

    def close(self) -> None:
        """Release it, once the waits and signals that are queued are over."""
        self._lease = _CLOSED
        self._device.reclaimer.tidy()

    def submit(self, calls: Calls, value: int | None, is_wait: bool) -> None:
        if (value is None) == self._timeline:
            needs = (
                "a timeline semaphore needs a value"
                if self._timeline
                else "a binary semaphore takes no value"
            )
            raise TypeError(needs)
        handle, count = self._handle, operator.index(0 if value is None else value)
        if not 0 <= count < 1 << 64:
            raise OverflowError(f"a semaphore counts from 0 to 2**64 - 1, and cannot reach {value}")
        backend, observer = self._device.backend, self._device.observer

        def wait(state: StreamState) -> None:
            state.end_epoch()
            if observer:
                observer.stream_waits(state.handle, observer.mark(None))
            backend.semaphore_wait(handle, count, state.handle)

        def signal(state: StreamState) -> None:
            backend.semaphore_signal(handle, count, state.handle)

        name = "wait for a semaphore" if is_wait else "signal a semaphore"
        calls.submit_between(name, wait if is_wait else signal, self._lease)


def import_semaphore(device: DeviceState, file: object, timeline: bool) -> Semaphore:
    device.require("external_semaphores")
    return shielded(functools.partial(Semaphore, device, _descriptor(file), timeline))


def import_memory(device: DeviceState, file: object, nbytes: int, dedicated: bool) -> Buffer:
    device.require("external_memory")
    descriptor, size = _descriptor(file), operator.index(nbytes)
    if not 0 < size < 1 << 60:
        raise ValueError(f"imported memory cannot have {size} bytes")

    def open_memory() -> Buffer:
        buffer, address = Buffer(), device.backend.external_memory_open(descriptor, size, dedicated)
        release = functools.partial(device.backend.external_memory_close, address)
        buffer.lease = lease_of(device, "device", address, size, 1, release=release, release_may_stall=True)
        return buffer.describe(device, "device", address, (size,), dtype_of("u1"), size)

    device.reclaimer.make_room()
    return shielded(open_memory)


def _descriptor(file: Any) -> int:
    number = file.fileno() if hasattr(file, "fileno") else file
    if isinstance(number, bool) or not hasattr(number, "__index__"):
        raise TypeError(f"a file descriptor is an integer, not {type(file).__name__}")
    try:
        os.fstat(operator.index(number))
    except (OSError, OverflowError):
        raise ValueError(f"{number} is not an open file descriptor") from None
    return operator.index(number)
