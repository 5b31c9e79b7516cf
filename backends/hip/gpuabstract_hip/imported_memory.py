"""What HIP does not know about another API's memory: its size, and the device that imported it."""

import bisect
import os
import threading
from contextlib import suppress

_ranges: list[tuple[int, int, int]] = []  # start, end and device, in order
_lock = threading.RLock()


def check_size(descriptor: int, size: int) -> None:
    """HIP believes any size, and a kernel would then fault. The descriptor is a dma-buf, which has one."""
    with suppress(OSError, OverflowError):  # the import says what is wrong with it
        exported = os.fstat(descriptor).st_size or os.lseek(descriptor, 0, os.SEEK_END)
        if size > exported:
            raise ValueError(f"the file descriptor {descriptor} has {exported} bytes, not {size}")


def add(start: int, size: int, device: int) -> None:
    with _lock:
        bisect.insort(_ranges, (start, start + size, device))


def discard(start: int) -> None:
    with _lock:
        del _ranges[bisect.bisect(_ranges, (start,)) : bisect.bisect(_ranges, (start + 1,))]


def device_of(pointer: int, default: int) -> int:
    """HIP answers 0 for all imported memory."""
    if _ranges:
        with _lock:
            after = bisect.bisect(_ranges, (pointer + 1,))
            if after and pointer < _ranges[after - 1][1]:
                return _ranges[after - 1][2]
    return default
