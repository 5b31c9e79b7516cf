"""The pinned buffers that copies of pageable memory go through."""

import ctypes
import functools
from collections import deque
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpuabstract.errors import DeviceError, OutOfMemoryError
from gpuabstract.plugin.shield import shielded
from gpuabstract.streams import waiting
from gpuabstract.streams.calls import Calls
from gpuabstract.streams.device_state import DeviceState
from gpuabstract.streams.leases import Lease
from gpuabstract.streams.marks import Mark


class StagingBuffer:
    """One that is lost, to Ctrl-C for one, is released like any other memory."""

    def __init__(self, lease: Lease, address: int, size: int) -> None:
        self.lease = lease
        self.address = address
        self.word = lease.allocation.device.backend.word(address)
        self.mark: Mark | None = None  # after the copy that may still be using it
        self._bytes: Any = (ctypes.c_char * size).from_address(address)
        self._shaped: NDArray[Any] = np.empty(0, "V1")

    def shaped(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> NDArray[Any]:
        shaped = self._shaped
        if shaped.dtype is not dtype or shaped.shape != shape:
            shaped = self._shaped = np.ndarray(shape, dtype, self._bytes)
        return shaped

    def copy(self, calls: Calls, device: int, size: int, to_device: bool) -> None:
        if calls.state not in self.lease.streams:
            calls.use(self.lease)
        word = calls.backend.word
        dst, src = (word(device), self.word) if to_device else (self.word, word(device))
        if status := calls.copy(dst, src, word(size), calls.word):
            calls.recover(status, calls.copy, dst, src, word(size), calls.word)

    def mark_busy(self, calls: Calls) -> None:
        self.mark = Calls.record(calls, calls.marks)


class StagingBuffers:
    """Those of one size."""

    def __init__(self, device: DeviceState, size: int, limit: int) -> None:
        self._device = device
        self.size = size
        self.limit = limit
        self._permits = deque([None] * limit)  # one for each buffer that may still be made
        self._resting: deque[StagingBuffer] = deque()
        self.put = self._resting.append
        device.reclaimer.spares.append(self._resting.clear)

    def take(self, calls: Calls) -> StagingBuffer | None:
        """An idle one, or else one that is busy only on this stream. Never waits for another stream."""
        busy: list[StagingBuffer] = []
        try:
            # The latest two are likeliest to be in the CPU's cache, and copies in a row need no more.
            while len(busy) < self.limit:
                found = self._resting.pop() if len(busy) < 2 else self._resting.popleft()
                if found.mark is None or waiting.is_reached(self._device, found.mark):
                    found.mark = None
                    self._resting.extend(reversed(busy))
                    return found
                busy.append(found)
        except IndexError:
            pass
        busy[:] = busy[2:] + busy[1::-1]  # the oldest first
        chosen = shielded(self._create) if self._permits else None
        chosen = chosen or next((each for each in busy if each.mark and each.mark.state is calls.state), None)
        self._resting.extend(each for each in busy if each is not chosen)
        return chosen

    def _create(self) -> StagingBuffer | None:
        try:
            self._permits.pop()
        except IndexError:  # another thread took the last
            return None
        try:
            address = self._device.backend.mem_alloc(self.size, "pinned")
        except DeviceError as error:
            self._permits.append(None)
            if isinstance(error, OutOfMemoryError):
                return None
            raise
        facts = {"release": functools.partial(self._free, address, [None]), "release_may_stall": True}
        lease = self._device.reclaimer.adopt("a staging buffer", memory="pinned", size=self.size, **facts)
        return StagingBuffer(lease, address, self.size)

    def _free(self, address: int, permit: list[None]) -> None:
        self._permits += permit
        permit.clear()  # there may be a second try
        self._device.backend.mem_free(address, "pinned")
