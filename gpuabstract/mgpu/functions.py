"""The mgpu functions for devices, streams, events and memory. Handles and pointers are integers."""

import threading

import numpy as np

import gpuabstract
from gpuabstract import Buffer, Device, Event, Stream
from gpuabstract.mgpu import addresses, internals, memrefs
from gpuabstract.mgpu.addresses import pointer, unsigned
from gpuabstract.mgpu.handles import Handles

_streams = Handles[Stream]("stream")
_events = Handles[Event]("event")
_null_streams: dict[Device, Stream] = {}
_thread = threading.local()
_lock = threading.RLock()

# Devices


def mgpuSetDefaultDevice(index: int) -> None:
    """Choose the device on which this thread creates streams, events and modules."""
    _thread.device = gpuabstract.device(index=unsigned(index, "the device's index", 31))


def default_device() -> Device:
    return getattr(_thread, "device", None) or gpuabstract.device()


# Streams and events


def mgpuStreamCreate() -> int:
    return _streams.add(default_device().stream())


def mgpuStreamDestroy(stream: int) -> None:
    """Wait for the stream's work, and release it."""
    closing = _streams[stream]
    try:
        closing.close()  # while it is still listed, since frees must see its work
    finally:
        if internals.is_closed(closing):  # not so after Ctrl-C
            _streams.pop(stream)


def mgpuStreamSynchronize(stream: int | None) -> None:
    stream_of(stream).synchronize()


def mgpuStreamWaitEvent(stream: int | None, event: int) -> None:
    """Make the stream's later work wait for the event's latest record. The host does not wait."""
    stream_of(stream).wait(_events[event])


def mgpuEventCreate() -> int:
    return _events.add(default_device().event())


def mgpuEventDestroy(event: int) -> None:
    _events.pop(event).close()


def mgpuEventSynchronize(event: int) -> None:
    _events[event].synchronize()


def mgpuEventRecord(event: int, stream: int | None) -> None:
    stream_of(stream).record(_events[event])


def stream_of(handle: int | None) -> Stream:
    if handle is not None and handle != 0:
        return _streams[handle]
    device = default_device()
    with _lock:
        stream = _null_streams.get(device)
        if stream is None or internals.is_closed(stream):  # device.reset closes it
            stream = _null_streams[device] = device.stream()
        return stream


def _close_after_work(buffer: Buffer) -> None:
    """A kernel can find an address anywhere, so every stream of the device may be using the buffer."""
    streams = (*_streams.open.copy().values(), *_null_streams.copy().values())
    internals.keep_for(buffer, [stream for stream in streams if stream.device is buffer.device])
    buffer.close()


# Memory


def mgpuMemAlloc(size: int, stream: int | None = 0, host_shared: bool = False) -> int:
    """Device memory, or managed memory with `host_shared`. A size of 0 gives a null pointer."""
    size = unsigned(size, "the size")
    buffer = stream_of(stream).empty(size, np.uint8, "managed" if host_shared else "device")
    if not size:
        return 0
    address = internals.address_of(buffer)
    addresses.allocated.add(address, buffer)
    return address


def mgpuMemFree(address: int | None, stream: int | None = 0) -> None:
    """Free the memory once the work that is now on any stream is over. The host does not wait."""
    if stream:
        stream_of(stream)
    if address:
        _close_after_work(addresses.allocated.pop(unsigned(address, "the address")))


def mgpuMemcpy(dst: int, src: int, size: int, stream: int | None) -> None:
    """Copy bytes between any kinds of memory. With pageable memory, it is done with that on return."""
    queue, size = stream_of(stream), unsigned(size, "the size")
    if not size:
        return
    target = addresses.resolve(queue.device, dst, size, "the destination")
    source = addresses.resolve(queue.device, src, size, "the source")
    if isinstance(target, Buffer) or isinstance(source, Buffer):
        queue.copy(target, source)
    else:
        queue.synchronize()
        target[:] = source


def mgpuMemset32(dst: int, value: int, count: int, stream: int | None) -> None:
    _memset(dst, value, count, stream, 4)


def mgpuMemset16(dst: int, value: int, count: int, stream: int | None) -> None:
    _memset(dst, value, count, stream, 2)


def _memset(dst: int, value: int, count: int, stream: int | None, item_bytes: int) -> None:
    queue, value = stream_of(stream), unsigned(value, "the value", 8 * item_bytes)
    if size := unsigned(count, "the count") * item_bytes:
        target = addresses.resolve(queue.device, dst, size, "the destination")
        if not isinstance(target, Buffer):
            raise ValueError(f"the device cannot fill {dst:#x}: it is host memory that is not registered")
        queue.fill(target.view(f"u{item_bytes}"), value)


def mgpuMemHostRegister(address: int, size: int) -> None:
    """Let kernels and asynchronous copies use host memory. Unregister it before it is freed."""
    if size := unsigned(size, "the size"):
        address = pointer(address, "the address")
        addresses.registered.add(address, default_device().pin(addresses.host_bytes(address, size)))


def mgpuMemHostUnregister(address: int) -> None:
    """Wait for the work that is now on any stream, and end the registration."""
    _close_after_work(addresses.registered.pop(unsigned(address, "the address")))


def mgpuMemHostRegisterMemRef(rank: int, descriptor: int, item_bytes: int) -> None:
    mgpuMemHostRegister(*memrefs.extent(rank, descriptor, item_bytes))


def mgpuMemHostUnregisterMemRef(rank: int, descriptor: int, item_bytes: int) -> None:
    address, size = memrefs.extent(rank, descriptor, item_bytes)
    if size:
        mgpuMemHostUnregister(address)
