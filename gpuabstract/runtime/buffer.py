"""Typed, contiguous memory."""

import math
import operator
from typing import TYPE_CHECKING, Any, SupportsIndex
from weakref import WeakSet

import numpy as np
from numpy.typing import DTypeLike, NDArray

from gpuabstract import fork
from gpuabstract.plugin import Memory
from gpuabstract.runtime import access, values
from gpuabstract.runtime.closable import Closable, closed
from gpuabstract.runtime.lifetimes import Resource

if TYPE_CHECKING:
    from gpuabstract.runtime.context import Context
    from gpuabstract.runtime.device import Device
    from gpuabstract.runtime.ipc import IpcMemory


class Buffer(Closable):
    """C-contiguous memory with a shape and a dtype. Streams make them; slices and views share memory."""

    __slots__ = (
        "_context",
        "_dtype",
        "_key",
        "_kind",
        "_lent",
        "_nbytes",
        "_ptr",
        "_resource",
        "_shape",
        "_views",
        "_writes",
    )
    _lent: Resource  # set by __cuda_array_interface__

    def __init__(
        self,
        context: "Context",
        kind: Memory,
        resource: Resource,
        ptr: int,
        shape: tuple[int, ...],
        dtype: np.dtype[Any],
        nbytes: int,
    ) -> None:
        self._context = context
        self._key = object()  # by which a launch knows it again
        self._kind = kind
        self._resource: Resource | None = resource
        self._ptr = ptr
        self._shape = shape
        self._dtype = dtype
        self._writes: np.dtype[Any] | None = dtype  # None if it is read-only
        self._nbytes = nbytes
        self._views: WeakSet[Buffer] | None = None  # shared by an owner and its views, and holds the views

    @property
    def ptr(self) -> int:
        """The address on the device. Work that is given only this must be on the allocating stream."""
        resource = self._open()
        home = resource.usage.home
        if home and not home.finished:
            resource.use(home)
        return self._ptr

    @property
    def shape(self) -> tuple[int, ...]:
        """A tuple, as in numpy."""
        return self._shape

    @property
    def dtype(self) -> np.dtype[Any]:
        """A numpy dtype."""
        return self._dtype

    @property
    def nbytes(self) -> int:
        """The size in bytes."""
        return self._nbytes

    @property
    def size(self) -> int:
        """The number of items."""
        return self._nbytes // self._dtype.itemsize

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self._shape)

    @property
    def memory(self) -> Memory:
        """One of "device", "pinned" and "managed"."""
        return self._kind

    @property
    def device(self) -> "Device":
        """The Device that it belongs to."""
        return self._context.device

    @property
    def closed(self) -> bool:
        """Whether it, or what it is a view of, was closed."""
        return self._resource is None

    def __repr__(self) -> str:
        where = "closed" if self.closed else f"{self._kind} memory of {self._context}"
        return f"<Buffer of {self._dtype}, shape {self._shape}, {where}>"

    def __len__(self) -> int:
        if not self._shape:
            raise TypeError("a buffer with no dimensions has no length")
        return self._shape[0]

    def __getitem__(self, index: SupportsIndex | slice) -> "Buffer":
        """A view of one row, or of a range of rows."""
        length, row = len(self), self._shape[1:]
        if isinstance(index, slice):
            start, stop, step = index.indices(length)
            if step != 1:
                raise ValueError(f"a Buffer is contiguous, so a slice cannot have the step {step}")
            shape = (max(stop - start, 0), *row)
        elif hasattr(index, "__index__"):
            start, shape = operator.index(index), row
            if not -length <= start < length:
                raise IndexError(f"index {start} is outside a buffer of length {length}")
            start %= length
        else:
            raise TypeError(f"a Buffer takes one integer or one slice, along its first axis, not {index!r}")
        return self._view(start * math.prod(row) * self._dtype.itemsize, shape, self._dtype)

    def reshape(self, shape: values.Shape) -> "Buffer":
        """A view with another shape, in which one size may be -1."""
        sizes = values.shape_of(shape, smallest=-1)
        if sizes.count(-1) == 1 and 0 not in sizes:
            sizes = tuple(self.size // -math.prod(sizes) if size < 0 else size for size in sizes)
        if -1 in sizes or math.prod(sizes) != self.size:
            raise ValueError(f"a buffer of {self.size} items cannot have the shape {shape}")
        return self._view(0, sizes, self._dtype)

    def view(self, dtype: DTypeLike) -> "Buffer":
        """The same bytes as another dtype. The last axis changes to fit, as in numpy."""
        dtype, shape = values.dtype_of(dtype), self._shape
        if dtype.itemsize != self._dtype.itemsize:
            *rows, last = shape or (1,)
            count, rest = divmod(last * self._dtype.itemsize, dtype.itemsize)
            if rest:
                raise ValueError(f"the last axis of {self!r} is not a whole number of {dtype} items")
            shape = (*rows, count)
        if self._ptr % dtype.alignment:
            raise ValueError(
                f"this view does not start at a multiple of {dtype.alignment} bytes, as {dtype} must"
            )
        return self._view(0, shape, dtype)

    def close(self) -> None:
        """Release the memory once its queued work is over. Closing an owner closes its views."""
        resource, self._resource = self._resource, None
        if self._views is not None and self not in self._views:
            close_all(self._views)
        if resource and resource.usage.blocks:
            del resource
            self._context.tidy()

    def ipc_handle(self) -> "IpcMemory":
        """Something to pickle to another process. Waits for the buffer's work; keep the buffer open."""
        from gpuabstract.runtime.ipc import share_memory

        return share_memory(self)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if self._kind == "device":
            self._open()
            raise TypeError("numpy cannot see device memory: use stream.to_host(buffer)")
        usage = self._open().usage
        array = np.array(self._as_array(self._ptr + self._host_offset()), dtype, copy=copy)
        # Another library may queue work on a view, and let go of it at once. A stream.call may not.
        if array.base is not None and not access.is_barred():
            usage.exported = True
        return array

    def __dlpack__(
        self,
        *,
        stream: object = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        from gpuabstract.interop import exports

        return exports.dlpack_capsule(self, stream, max_version, dl_device, copy)

    def __dlpack_device__(self) -> tuple[int, int]:
        from gpuabstract.interop import exports

        return exports.dlpack_device(self)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        from gpuabstract.interop import exports

        return exports.cuda_array_interface(self)

    def _open(self) -> Resource:
        resource = self._resource
        if resource is None:
            raise closed("the buffer")
        return resource

    def _open_for_writing(self) -> Resource:
        if self._writes is None:
            raise ValueError("the buffer is read-only")
        return self._open()

    def _view(self, offset: int, shape: tuple[int, ...], dtype: np.dtype[Any]) -> "Buffer":
        nbytes = math.prod(shape) * dtype.itemsize
        view = Buffer(self._context, self._kind, self._open(), self._ptr + offset, shape, dtype, nbytes)
        if self._writes is None:
            view._writes = None
        if self._views is None:
            self._views = WeakSet()
        view._join(self._views)
        return view

    def _join(self, views: "WeakSet[Buffer]") -> None:
        self._views = views
        views.add(self)

    def _host_offset(self) -> int:
        """Memory that is pinned in place can have another address on the device."""
        return int(getattr(self._open().usage, "host_offset", 0))

    def _as_array(self, address: int) -> NDArray[Any]:
        fork.check()
        return np.ndarray(self._shape, self._dtype, np.asarray(HostView(self, address)))


class HostView:
    """The base of a numpy array over a buffer. It keeps the memory alive, even past `close`."""

    def __init__(self, buffer: Buffer, address: int) -> None:
        self.context, self.kind, self.resource = buffer._context, buffer._kind, buffer._open()
        self.device_offset = buffer._ptr - address
        data = address or 256, buffer._writes is None  # numpy takes no null pointer
        self.__array_interface__ = {"version": 3, "typestr": "|u1", "shape": (buffer._nbytes,), "data": data}


def close_all(buffers: "WeakSet[Buffer]") -> None:
    while buffers:
        try:
            buffers.pop()._resource = None
        except KeyError:  # the last one was collected meanwhile
            break
