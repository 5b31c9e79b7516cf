"""Semaphores that other programs share: an eventfd is a binary one, and a counter in a file a timeline."""

import ctypes
import mmap
import os
import select

from gpuabstract.plugin import poll


class Binary:
    def __init__(self, descriptor: int) -> None:
        if "eventfd" not in os.readlink(f"/proc/self/fd/{descriptor}"):
            raise ValueError("on the host, a binary semaphore is an eventfd")
        self._descriptor = os.dup(descriptor)

    def wait(self, value: int, timeout: float) -> bool:
        try:
            return poll(self._take, timeout)
        except BlockingIOError:  # another waiter was first
            return False

    def signal(self, value: int) -> None:
        os.eventfd_write(self._descriptor, 1)

    def close(self) -> None:
        os.close(self._descriptor)

    def _take(self) -> bool:
        ready = select.poll()  # one of its own, since streams may wait at once
        ready.register(self._descriptor, select.POLLIN)
        return bool(ready.poll(0) and os.eventfd_read(self._descriptor))


class Timeline:
    def __init__(self, descriptor: int) -> None:
        try:
            self._mapping = mmap.mmap(descriptor, 8)
        except (OSError, ValueError) as error:
            what = "on the host, a timeline semaphore is a file that begins with a 64-bit counter"
            raise ValueError(f"{what}, and this one cannot be mapped: {error}") from None
        self._counter = ctypes.c_uint64.from_buffer(self._mapping)

    def wait(self, value: int, timeout: float) -> bool:
        return poll(lambda: self._counter.value >= value, timeout)

    def signal(self, value: int) -> None:
        self._counter.value = max(self._counter.value, value)

    def close(self) -> None:
        del self._counter
        self._mapping.close()
