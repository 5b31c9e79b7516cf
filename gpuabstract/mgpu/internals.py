"""What this package needs of the runtime beyond its public interface. No other file here reaches inside."""

from collections.abc import Iterable

from gpuabstract import Buffer, Device, Stream
from gpuabstract.interop.exports import wait_for_work
from gpuabstract.memory.values import dtype_of
from gpuabstract.plugin import Memory
from gpuabstract.streams.callback_guard import (
    check as check_caller,  # refuses a forked child and a stream.call
)
from gpuabstract.streams.calls import CLOSED
from gpuabstract.streams.closable import Closable, closed
from gpuabstract.streams.leases import note_use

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
    buffer = Buffer().describe(device.state, memory, address, (size,), dtype_of("u1"), size)
    buffer.lease = device.state.reclaimer.adopt("the buffer", memory=memory, size=size)
    return buffer


def address_of(buffer: Buffer) -> int:
    """`buffer.ptr`, without counting as a use on the allocating stream."""
    return buffer.address


def hold(buffer: Buffer) -> object:
    """Keeps the memory alive, even past `close`. Raises if the buffer is closed already."""
    return buffer.open()


def keep_for(buffer: Buffer, streams: Iterable[Stream]) -> None:
    """Keep the memory until the work that is now on the streams is over, with no stream made to wait.

    Closing a buffer of `device.pin` then waits for that work. Closed streams are passed over.
    """
    lease = buffer.open()
    for calls in (stream.usual_calls for stream in streams):
        if calls is CLOSED:
            continue
        if buffer.memory == "pinned":
            note_use(lease, calls.state)
        else:
            calls.device.reclaimer.hold(calls.state, lease)


def is_closed(stream: Stream) -> bool:
    return stream.calls is CLOSED
