"""Chooses the route of a copy."""

import functools
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpuabstract.errors import DeviceError, NotSupportedError
from gpuabstract.interop import imports
from gpuabstract.plugin import Backend
from gpuabstract.runtime import pinning, trash
from gpuabstract.runtime.buffer import Buffer
from gpuabstract.runtime.context import Context
from gpuabstract.runtime.lifetimes import Resource
from gpuabstract.runtime.queue import Queue, after_wait
from gpuabstract.runtime.staging import copy_directly

Side = Buffer | NDArray[Any]

_PIN_FROM = 2 << 20  # bytes
_RELAY_PIECE = 64 << 20


def side_of(queue: Queue, thing: object) -> Side:
    """A Buffer for whatever a device can reach, and otherwise a numpy array."""
    if isinstance(thing, Buffer):
        return thing
    if not isinstance(thing, np.ndarray) and imports.is_device_array(queue.context, thing):
        return imports.borrow(queue, thing)
    if type(thing) is not np.ndarray and "numpy.ma" in sys.modules and np.ma.is_masked(thing):
        raise ValueError("the array is masked, and a device has no masks: use array.filled(value)")
    if isinstance(thing, list | tuple) and thing and isinstance(thing[0], Buffer) and not queue.lane:
        queue.wait()  # numpy is about to read them
    array = np.asarray(thing)
    if array.base is None and not queue.context.pins:
        return array
    buffer = pinning.as_buffer(queue.context, array)
    if buffer is None and not queue.lane and pinning.is_reachable(queue.context, array):
        queue.wait()  # the host will read it at once, and earlier work may be writing it
    return array if buffer is None else buffer


def copy(queue: Queue, dst: Side, src: Side) -> None:
    if dst.dtype != src.dtype and dst.dtype.newbyteorder("=") != src.dtype.newbyteorder("="):
        raise TypeError(f"a copy does not convert: the source is {src.dtype} and the destination {dst.dtype}")
    if dst.nbytes != src.nbytes:
        raise ValueError(f"the source has {src.size} items and the destination {dst.size}")
    if isinstance(dst, Buffer):
        if isinstance(src, Buffer):
            _between_buffers(queue, dst, src)
        else:
            _upload(queue, dst, src)
    elif isinstance(src, Buffer):
        _download(queue, dst, src)
    else:
        raise TypeError("one side of a copy must be a Buffer or an array on the device")


def _between_buffers(queue: Queue, dst: Buffer, src: Buffer) -> None:
    resources, size = [dst._open_for_writing(), src._open()], dst._nbytes
    if not size:
        return
    if abs(dst._ptr - src._ptr) < size and dst._context is src._context:
        raise ValueError("the source and the destination overlap")
    if _reaches(queue.context, dst._context) and _reaches(queue.context, src._context):
        run = functools.partial(queue.backend.memcpy, dst._ptr, src._ptr, size)
        if dst._kind == src._kind == "pinned" and not queue.backend.queues_pinned_copies:
            block = queue.context.allocators["device"].allocate(min(size, _RELAY_PIECE), queue.track)
            resources.append(Resource(block))
            run = functools.partial(_by_way_of, queue.backend, block.pointer, dst._ptr, src._ptr, size)
        queue.submit(f"copy {src._kind} to {dst._kind}", run, resources)
        return
    queue.refuse_in_capture("a copy between devices that have no link")
    dst, src = dst.reshape(-1).view(np.uint8), src.reshape(-1).view(np.uint8)
    relay = np.empty(min(size, _RELAY_PIECE), np.uint8)
    for start in range(0, size, len(relay)):
        piece = relay[: size - start]
        _download(queue, piece, src[start : start + len(piece)])
        _upload(queue, dst[start : start + len(piece)], piece)


def fill(queue: Queue, buffer: Buffer, pattern: bytes, count: int) -> None:
    resources, backend, size = [buffer._open_for_writing()], queue.backend, len(pattern) * count
    run: Callable[[int], None] = functools.partial(backend.fill, buffer._ptr, pattern, count)
    is_memset = len(pattern) in (1, 2, 4) and not buffer._ptr % len(pattern)
    if size and buffer._kind == "pinned" and not (is_memset or backend.queues_pinned_copies):
        # Backend.fill would copy from pinned to pinned memory.
        piece = min(count, _RELAY_PIECE // len(pattern) + 1) * len(pattern)
        block = queue.context.allocators["device"].allocate(piece, queue.track)
        resources.append(Resource(block))
        relay, pointer = block.pointer, buffer._ptr

        def run(stream: int) -> None:
            backend.fill(relay, pattern, piece // len(pattern), stream)
            for start in range(0, size, piece):
                backend.memcpy(pointer + start, relay, min(size - start, piece), stream)

    if size:
        queue.submit("fill", run, resources)


def _by_way_of(backend: Backend, relay: int, dst: int, src: int, size: int, stream: int) -> None:
    for start in range(0, size, _RELAY_PIECE):
        backend.memcpy(relay, src + start, min(size - start, _RELAY_PIECE), stream)
        backend.memcpy(dst + start, relay, min(size - start, _RELAY_PIECE), stream)


def _reaches(context: Context, owner: Context) -> bool:
    if owner is context or owner in context.peers:
        return True
    if not context.device.can_access_peer(owner.device):
        return False
    context.device.enable_peer_access(owner.device)
    return True


def _queue_beside(queue: Queue, buffer: Buffer) -> Queue:
    """A stream of the buffer's own device, once the work before the copy is over."""
    queue.wait()
    return buffer._context.new_queue()


def _upload(queue: Queue, dst: Buffer, src: NDArray[Any]) -> None:
    resource, size = dst._open_for_writing(), dst._nbytes
    queue.refuse_in_capture("a copy from pageable memory")
    if not size:
        return
    if dst._context is not queue.context:
        queue = _queue_beside(queue, dst)
        _upload(queue, dst, src)
        queue.wait()
        return
    if not src.dtype.isnative:
        src = src.astype(dst._dtype)
    if size <= queue.backend.inline_upload_bytes and dst._kind == "device":
        run = functools.partial(queue.backend.upload, dst._ptr, src.tobytes())
    else:
        run = functools.partial(_move, queue, dst, np.ascontiguousarray(src), True)
    queue.submit(f"copy pageable to {dst._kind}", run, (resource,))


def _download(queue: Queue, dst: NDArray[Any], src: Buffer) -> None:
    resource = src._open()
    queue.refuse_in_capture("a copy to pageable memory")
    flags = dst.flags
    if not flags.writeable:
        raise ValueError("the destination is read-only")
    if not src._nbytes:
        return
    own = queue if src._context is queue.context else _queue_beside(queue, src)
    # In a view of some of an array's fields, the gaps are the other fields.
    is_plain = flags.c_contiguous and dst.dtype.isnative and (dst.dtype.names is None or dst.base is None)
    target = dst if is_plain else np.empty(dst.shape, src._dtype)
    own.submit(
        f"copy {src._kind} to pageable", functools.partial(_move, own, src, target, False), (resource,)
    )
    if target is not dst:
        dst[...] = target
    after_wait(queue.context, queue.track)


def _move(queue: Queue, buffer: Buffer, array: NDArray[Any], to_device: bool, _: int) -> None:
    """Copy contiguous pageable memory, and return when the array may be reused or is filled."""
    context, device, size, host = queue.context, buffer._ptr, array.nbytes, array.ctypes.data
    if context.staging.pins_in_place and size >= _PIN_FROM and _move_pinned(queue, device, array, to_device):
        return
    is_faster = buffer._kind != "pinned" and context.staging.is_faster(size, to_device)
    # A driver refuses a range that is partly pinned, and an upload should not wait for a busy stream.
    is_needed = bool(context.pins and pinning.overlapping(context, host, size))
    if to_device and not (is_faster or is_needed):
        is_needed = (buffer._kind != "pinned" or queue.backend.queues_pinned_copies) and not queue.is_idle()
    if (is_faster or is_needed) and context.staging.copy(queue, device, host, size, to_device):
        return
    queue.wait()  # or the driver would, beyond the reach of Ctrl-C
    copy_directly(queue, device, array, host, to_device)


def _move_pinned(queue: Queue, device: int, array: NDArray[Any], to_device: bool) -> bool:
    # Nothing is unpinned while a call is queued, and an upload should not wait for a busy stream.
    if trash.queued_calls or (to_device and not queue.is_idle()):
        return False
    try:
        pinned = pinning.pin(queue.context, array)
    except (ValueError, DeviceError, NotSupportedError):
        # Read-only, already pinned, or more than the system allows.
        return False
    with pinned:
        pinned._open().use(queue.track)
        ends = (device, pinned._ptr) if to_device else (pinned._ptr, device)
        queue.backend.memcpy(*ends, array.nbytes, queue.handle)
    return True
