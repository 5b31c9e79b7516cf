"""What this package needs of the runtime beyond its public interface. No other file here reaches inside."""

from collections.abc import Iterable

import numpy as np

from gpuabstract import Buffer, Device, Stream
from gpuabstract.plugin import Memory
from gpuabstract.runtime import lifetimes, waiting
from gpuabstract.runtime.access import check as check_caller  # refuses a forked child and a stream.call
from gpuabstract.runtime.closable import Closable, closed

__all__ = [
    "Closable",
    "address_of",
    "buffer_at",
    "check_caller",
    "closed",
    "hold",
    "is_closed",
    "keep_for",
    "wait_for_work",
]


def buffer_at(device: Device, memory: Memory, address: int, size: int) -> Buffer:
    """Bytes that someone else allocated and keeps alive."""
    resource = lifetimes.Resource(lifetimes.Usage(device._context, size=size))
    return Buffer(device._context, memory, resource, address, (size,), np.dtype("u1"), size)


def address_of(buffer: Buffer) -> int:
    """`buffer.ptr`, without counting as a use on the allocating stream."""
    return buffer._ptr


def hold(buffer: Buffer) -> object:
    """Keeps the memory alive, even past `close`. Raises if the buffer is closed already."""
    return buffer._open()


def wait_for_work(buffer: Buffer) -> None:
    """Wait for the work that is queued on the buffer, on every stream."""
    waiting.for_tracks(tuple(buffer._open().usage.earlier_work()))


def keep_for(buffer: Buffer, streams: Iterable[Stream]) -> None:
    """Keep the memory until the work that is now on the streams is over, with no stream made to wait.

    Closing a buffer of `device.pin` then waits for that work. Closed streams are passed over.
    """
    resource = buffer._open()
    for queue in filter(None, (stream._queue for stream in streams)):
        if buffer.memory == "pinned":
            resource.use(queue.track)
        else:
            lifetimes.held.append((queue.track, resource))
    lifetimes.collect_if_many()


def is_closed(stream: Stream) -> bool:
    return stream._queue is None
