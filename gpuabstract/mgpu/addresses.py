"""Finds the memory behind a bare address."""

import bisect
import ctypes
import operator
import threading

import numpy as np
from numpy.typing import NDArray

from gpuabstract import Buffer, Device
from gpuabstract.mgpu import internals


class Ranges:
    """Buffers of bytes, by the address at which a program knows each."""

    def __init__(self, origin: str) -> None:
        self._origin = origin
        self._starts: list[int] = []
        self._buffers: dict[int, Buffer] = {}
        self._lock = threading.RLock()

    def add(self, start: int, buffer: Buffer) -> None:
        with self._lock:
            self._buffers[start] = buffer
            bisect.insort(self._starts, start)

    def pop(self, start: int) -> Buffer:
        with self._lock:
            if start not in self._buffers:
                raise ValueError(f"{start:#x} is not an address {self._origin}, or was released already")
            del self._starts[bisect.bisect_left(self._starts, start)]
            return self._buffers.pop(start)

    def find(self, address: int) -> tuple[Buffer, int] | None:
        """The buffer that holds the address, and the offset in it."""
        with self._lock:
            if index := bisect.bisect_right(self._starts, address):
                start = self._starts[index - 1]
                if address - start < self._buffers[start].nbytes:
                    return self._buffers[start], address - start
        return None


allocated = Ranges("from mgpuMemAlloc")
registered = Ranges("that was given to mgpuMemHostRegister")


def unsigned(value: int, what: str, bits: int = 64) -> int:
    if not hasattr(value, "__index__"):
        raise TypeError(f"{what} is an integer, not {type(value).__name__}")
    if not 0 <= operator.index(value) < 1 << bits:
        raise OverflowError(f"{what} is {value}, which is not an unsigned integer of {bits} bits")
    return operator.index(value)


def pointer(address: int | None, what: str) -> int:
    if address is None or not (number := unsigned(address, what)):
        raise ValueError(f"{what} is a null pointer")
    return number


def host_bytes(address: int, size: int) -> NDArray[np.uint8]:
    return np.frombuffer(memoryview((ctypes.c_uint8 * size).from_address(address)), np.uint8)


def resolve(device: Device, address: int, size: int, what: str) -> Buffer | NDArray[np.uint8]:
    """The bytes at an address: a Buffer if a device can reach them."""
    address = pointer(address, what)
    if found := allocated.find(address):
        buffer, offset = found
        if offset + size > buffer.nbytes:
            raise ValueError(
                f"{what} has {buffer.nbytes - offset} bytes left in its allocation, and {size} are needed"
            )
        return buffer[offset : offset + size]
    if found := registered.find(address):
        buffer, offset = found
        return buffer[offset : offset + size] if offset + size <= buffer.nbytes else host_bytes(address, size)
    memory = device.pointer_info(address).memory
    if memory == "pageable":
        return host_bytes(address, size)
    return internals.buffer_at(device, memory, address, size)


def on_device(address: int) -> int:
    """Registered memory can have another address on the device."""
    found = registered.find(address)
    return internals.address_of(found[0]) + found[1] if found else address
