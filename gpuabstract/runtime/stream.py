"""An ordered queue of work on one device."""

import functools
import inspect
import math
from collections.abc import Callable, Generator
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from gpuabstract import fork
from gpuabstract.errors import DeviceFaultError, NotSupportedError
from gpuabstract.interop import dlpack, imports
from gpuabstract.plugin import Memory
from gpuabstract.runtime import access, awaiting, capture, copies, lifetimes, pool, values, waiting
from gpuabstract.runtime.buffer import Buffer
from gpuabstract.runtime.closable import Closable, closed
from gpuabstract.runtime.event import Event, new_event
from gpuabstract.runtime.graph import Capturing
from gpuabstract.runtime.host_calls import HostCalls
from gpuabstract.runtime.hot_path import copy_quickly
from gpuabstract.runtime.lifetimes import Resource
from gpuabstract.runtime.queue import Queue, after_wait

if TYPE_CHECKING:
    from gpuabstract.runtime.device import Device


class Stream(Closable):
    """Work on one stream runs in order. Order between streams comes only from `wait`."""

    __slots__ = ("_context", "_is_owned", "_priority", "_queue")

    def __init__(self, queue: Queue, priority: int = 0, is_owned: bool = True) -> None:
        self._queue: Queue | None = queue
        self._context = queue.context
        self._priority = priority
        self._is_owned = is_owned

    @property
    def device(self) -> "Device":
        """The Device that it belongs to."""
        return self._context.device

    @property
    def priority(self) -> int:
        """The priority that was asked for."""
        return self._priority

    @property
    def handle(self) -> int:
        """The vendor's handle."""
        return self._open().handle

    def __repr__(self) -> str:
        return f"<Stream of {self._context}{', closed' * (self._queue is None)}>"

    # Memory

    def empty(self, shape: values.Shape, dtype: DTypeLike, memory: Memory = "device") -> Buffer:
        """A buffer whose values are not set."""
        queue = self._queue
        if queue is None or not queue.fast:
            queue = self._open()
        context = self._context
        try:
            dtype = values.plain_dtypes[dtype]
        except (KeyError, TypeError):
            dtype = values.dtype_of(dtype)
        if type(shape) is int and shape > 0:
            sizes: tuple[int, ...] = (shape,)
            nbytes = shape * dtype.itemsize
        else:
            sizes = values.shape_of(shape)
            nbytes = math.prod(sizes) * dtype.itemsize
        allocator = context.allocators.get(memory) or pool.allocator_for(context, memory)
        if not nbytes:
            return Buffer(context, memory, pool.nothing(context), 0, sizes, dtype, 0)
        block = allocator.allocate(nbytes, queue.track)
        return Buffer(context, memory, Resource(block), block.pointer, sizes, dtype, nbytes)

    def zeros(self, shape: values.Shape, dtype: DTypeLike, memory: Memory = "device") -> Buffer:
        """A buffer that this stream fills with zeros."""
        buffer = self.empty(shape, dtype, memory)
        copies.fill(self._open(), buffer, b"\0", buffer._nbytes)
        return buffer

    def to_device(self, array: ArrayLike, *, memory: Memory = "device") -> Buffer:
        """A new buffer with a copy of anything that numpy can make an array of."""
        queue = self._open()
        source = copies.side_of(queue, array)
        dtype = source.dtype
        buffer = self.empty(source.shape, dtype if dtype.isnative else dtype.newbyteorder("="), memory)
        if memory == "pinned" and isinstance(source, np.ndarray):
            buffer._as_array(buffer._ptr)[...] = source  # no work uses new pinned memory
        elif not copy_quickly(queue, buffer, source, True):
            copies.copy(queue, buffer, source)
        return buffer

    def to_host(self, buffer: Buffer, out: NDArray[Any] | None = None) -> NDArray[Any]:
        """Wait for the stream, and return the buffer's values in `out` or in a new array."""
        queue = self._open()
        queue.refuse_in_capture("to_host")
        source = copies.side_of(queue, buffer)
        if not isinstance(source, Buffer):
            raise TypeError(f"to_host takes a Buffer or an array on the device, not {type(buffer).__name__}")
        if out is None:
            out = np.empty(source._shape, source._dtype)
        elif not isinstance(out, np.ndarray):
            raise TypeError(f"out must be a numpy array, not {type(out).__name__}")
        if copy_quickly(queue, source, out, False):
            return out
        target = copies.side_of(queue, out)
        copies.copy(queue, target, source)
        if isinstance(target, Buffer) or not source._nbytes:
            self.synchronize()
        return out

    def copy(self, dst: object, src: object) -> None:
        """Copy between buffers and arrays of the same dtype and number of items.

        On return a pageable source may be reused, and a pageable destination is filled. Other copies
        are asynchronous.
        """
        if copy_quickly(self._queue, dst, src, True) or copy_quickly(self._queue, src, dst, False):
            return
        queue = self._open()
        target = copies.side_of(queue, dst)
        if not isinstance(target, Buffer) and not isinstance(dst, np.ndarray):
            raise TypeError(
                f"the destination must be a Buffer, a device array or a numpy array, not {type(dst).__name__}"
            )
        copies.copy(queue, target, copies.side_of(queue, src))

    def fill(self, buffer: Buffer, value: object) -> None:
        """Set every item to the value, which is a tuple for a structured dtype."""
        buffer = self._as_buffer(buffer)
        copies.fill(self._open(), buffer, values.item_bytes(value, buffer._dtype), buffer.size)

    def prefetch(self, buffer: Buffer, to: Literal["device", "host"] = "device") -> None:
        """Start moving managed memory to where it will be used."""
        self._context.require("prefetch")
        queue, buffer = self._open(), self._as_buffer(buffer)
        if to not in ("device", "host"):
            raise ValueError(f'to is "device" or "host", not {to!r}')
        if buffer._kind != "managed":
            raise ValueError(f"only managed memory can be prefetched, and this is {buffer._kind} memory")
        queue.refuse_in_capture("prefetch")
        resource = buffer._open()
        if buffer._nbytes:
            run = functools.partial(queue.backend.mem_prefetch, buffer._ptr, buffer._nbytes, to == "host")
            queue.submit("prefetch", run, (resource,))

    def borrow(self, array: object) -> Buffer:
        """Another library's array as a Buffer, with no copy. This stream is ordered after its producer."""
        buffer = self._as_buffer(array)
        return buffer.reshape(buffer._shape) if buffer is array else buffer  # closing it closes only itself

    def _as_buffer(self, array: object) -> Buffer:
        queue = self._open()
        return array if isinstance(array, Buffer) else imports.borrow(queue, array)

    # Order

    def record(self, event: Event | None = None) -> Event:
        """Record the event, or a new one, after the work queued so far, and return it."""
        queue = self._queue
        if event is None:
            queue = self._open()
            event = new_event(self._context)
        try:
            track, call, _resource = event._ready
        except AttributeError:
            raise TypeError(f"record takes an Event, not {type(event).__name__}") from None
        if queue is None or track is not queue.fast:
            event._record(self._open())
        elif status := call():
            self._context.recover(call, status)
        return event

    def wait(self, other: "Event | Stream") -> None:
        """Make later work wait for an event, or for what is now on another stream. The host does not wait."""
        queue = self._open()
        if not isinstance(other, Event | Stream):
            raise TypeError(f"wait takes an Event or a Stream, not {type(other).__name__}")
        held = other._open()
        if other._context.device.backend != self.device.backend:
            raise NotSupportedError(f"a stream of {self._context} cannot wait for {other._context}")
        if isinstance(held, Queue):
            point = held.lane.point() if held.lane else None
        else:
            assert isinstance(other, Event)
            point = other._captured
            if not (point or other._track or other._ipc):
                return
        if point:
            capture.wait_for(queue, point)
            return
        queue.refuse_in_capture("waiting for work outside the capture")
        if isinstance(held, Queue):
            held.context.order(held.handle, queue.handle, queue.context)
        else:
            assert isinstance(other, Event)
            queue.backend.stream_wait_event(queue.handle, other._handle)

    def call(self, function: Callable[..., object], *args: object) -> None:
        """Run a function on another thread when the stream gets here. Later work waits for it.

        Its exception is raised, once, by the next wait for the stream.
        """
        self._context.require("host_calls")
        queue = self._open()
        queue.refuse_in_capture("stream.call")
        if inspect.iscoroutinefunction(function):
            raise TypeError("stream.call runs on a thread, where nothing would await an async function")
        call = functools.partial(function, *args)
        calls = queue.calls = queue.calls or HostCalls()
        name = getattr(function, "__name__", type(function).__name__)
        queue.submit(f"call {name}", lambda _: calls.add(queue, call), ())

    def capture(self) -> Capturing:
        """`with stream.capture() as graph:` records the block's launches, copies and fills, and runs none."""
        self._context.require("graphs")
        return Capturing(self)

    # Waiting

    def done(self) -> bool:
        """Whether all queued work is over."""
        queue = self._open()
        queue.refuse_in_capture("waiting")
        with self._context.noting_faults():
            return queue.is_idle()

    def synchronize(self, timeout: float | None = None) -> None:
        """Wait for the work queued so far, or raise TimeoutError after `timeout` seconds."""
        queue = self._queue
        if queue is None or not queue.fast:
            queue = self._open()
            queue.refuse_in_capture("waiting")
        queue.wait(math.inf if timeout is None else waiting.deadline_of(timeout))
        after_wait(self._context, queue.track, timeout is not None)

    def __await__(self) -> Generator[Any, None, None]:
        return awaiting.for_queue(self._open()).__await__()

    def close(self) -> None:
        """Wait for the stream's work, and release it. A wrapped stream is only let go of."""
        queue, context = self._queue, self._context
        if queue is None or fork.inherited:
            self._queue = None
            return
        access.check()
        track = queue.track
        try:
            if (self._is_owned or queue.calls) and not context.fault_reported:
                queue.wait()
        except DeviceFaultError:
            self._queue = None
            raise
        self._queue = queue = None
        after_wait(context, track)

    def __exit__(self, failure: object = None, *_: object) -> None:
        if failure is None:
            self.close()
        else:  # waiting could delay the exception for ever, or replace it
            self._queue = None
            lifetimes.collect()

    @property
    def __cuda_stream__(self) -> Callable[[], tuple[int, int]]:
        if self._context.dlpack_type != dlpack.CUDA:
            raise AttributeError(f"a stream of {self._context} is not a CUDA stream")
        return lambda: (0, self.handle)

    def _open(self) -> Queue:
        queue = self._queue
        if queue is None:
            raise closed("the stream")
        if not queue.fast:
            access.check()
        return queue


async def wait_all(*things: Stream | Event, return_exceptions: bool = False) -> list[BaseException | None]:
    """Wait for all the streams and events, and then raise the first failure.

    With `return_exceptions=True`, return each one's exception, or None, in order.
    """
    import asyncio

    for thing in things:
        if not isinstance(thing, Stream | Event):
            raise TypeError(f"wait_all takes streams and events, not {type(thing).__name__}")
    statuses: list[BaseException | None] = await asyncio.gather(
        *map(_awaited, things), return_exceptions=True
    )
    failures = [status for status in statuses if status is not None]
    if return_exceptions or not failures:
        return statuses
    for other in failures[1:]:
        failures[0].add_note(f"Another of those waited for failed too: {other!r}")
    raise failures[0]


async def _awaited(thing: Stream | Event) -> None:
    await thing
