"""Typed memory."""

import math
import operator
import weakref
from contextlib import suppress
from typing import TYPE_CHECKING, Any, SupportsIndex

import numpy as np
from numpy.typing import DTypeLike, NDArray

from gpuabstract import fork
from gpuabstract.errors import DeviceError
from gpuabstract.interop import exports
from gpuabstract.memory import values
from gpuabstract.memory.host_views import as_array, note_export, note_viewer
from gpuabstract.memory.region import Region
from gpuabstract.memory.strides import Place, reshaped_steps, select
from gpuabstract.plugin import Memory
from gpuabstract.streams import callback_guard, waiting
from gpuabstract.streams.closable import Closable
from gpuabstract.streams.leases import closed_lease, note_use

if TYPE_CHECKING:
    from gpuabstract.api.device import Device
    from gpuabstract.api.ipc import IpcMemory

_CLOSED = closed_lease("the buffer")
_ref = weakref.ref


class Buffer(Region, Closable):
    """Memory with a shape and a dtype. Streams make them; slices and views share memory."""

    __slots__ = ("__weakref__", "_lent")

    @property
    def ptr(self) -> int:
        """The address on the device. Work that is given only this must be on the allocating stream."""
        lease = self.open()
        home = lease.allocation.home
        if home and home.device is self.owner_device and not home.finished:
            note_use(lease, home)
        return self.address

    shape = property(operator.attrgetter("dims"), doc="A tuple, as in numpy.")
    dtype = property(operator.attrgetter("item"), doc="A numpy dtype.")
    nbytes = property(operator.attrgetter("byte_count"), doc="The size of its items in bytes.")

    @property
    def size(self) -> int:
        """The number of items."""
        return self.byte_count // self.item.itemsize

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self.dims)

    @property
    def strides(self) -> tuple[int, ...]:
        """The bytes from one item to the next along each axis."""
        return self.all_steps()

    @property
    def contiguous(self) -> bool:
        """Whether its items follow each other in C's order, as a kernel's pointer needs."""
        return not self.steps

    @property
    def T(self) -> "Buffer":
        """A view with the axes in reverse order."""
        return self._view((0, self.dims[::-1], self.all_steps()[::-1]))

    @property
    def memory(self) -> Memory:
        """One of "device", "pinned" and "managed"."""
        return self.kind

    @property
    def device(self) -> "Device":
        """The Device that it belongs to."""
        return self.owner_device.owner  # type: ignore[no-any-return]

    @property
    def closed(self) -> bool:
        """Whether it, or what it is a view of, was closed."""
        return self.lease.allocation.closed

    def __repr__(self) -> str:
        where = "closed" if self.closed else f"{self.kind} memory of {self.owner_device}"
        strides = f", strides {self.steps}" if self.steps else ""
        return f"<Buffer of {self.item}, shape {self.dims}{strides}, {where}>"

    def __len__(self) -> int:
        if not self.dims:
            raise TypeError("a buffer with no dimensions has no length")
        return self.dims[0]

    def __iter__(self) -> Any:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, index: Any) -> "Buffer":
        """A view, as in numpy's basic indexing: by integers, slices, `...` and None."""
        dims = self.dims
        if dims and self.byte_count and not self.steps:  # whole rows need no strides
            length = dims[0]
            if type(index) is slice:
                start, stop, step = index.indices(length)
                if step == 1 and start < stop:
                    return self._view((start * self.byte_count // length, (stop - start, *dims[1:]), None))
            elif type(index) is int and 0 <= index < length:
                return self._view((index * self.byte_count // length, dims[1:], None))
        return self._view(select(dims, self.all_steps(), index))

    def transpose(self, *axes: Any) -> "Buffer":
        """A view with the axes in the given order, or reversed."""
        if not axes:
            return self.T
        rank, steps = len(self.dims), self.all_steps()
        given = values.shape_of(axes[0] if len(axes) == 1 else axes, smallest=-rank)
        order = [axis + rank if axis < 0 else axis for axis in given]
        if sorted(order) != list(range(rank)):
            raise ValueError(f"{given} is not an order of the {rank} axes of a buffer")
        return self._view((0, tuple(self.dims[n] for n in order), tuple(steps[n] for n in order)))

    def reshape(self, shape: values.Shape, *more: SupportsIndex) -> "Buffer":
        """A view with another shape, as a tuple or size by size. One size may be -1."""
        shape = (shape, *more) if more else shape  # type: ignore[arg-type]
        sizes = values.shape_of(shape, smallest=-1)
        if sizes.count(-1) == 1 and 0 not in sizes:
            sizes = tuple(self.size // -math.prod(sizes) if size < 0 else size for size in sizes)
        if -1 in sizes or math.prod(sizes) != self.size:
            raise ValueError(f"a buffer of {self.size} items cannot have the shape {shape}")
        return self._view(
            (0, sizes, self.steps and reshaped_steps(self.dims, self.steps, self.item.itemsize, sizes))
        )

    def view(self, dtype: DTypeLike) -> "Buffer":
        """The same bytes as another dtype. The last axis changes to fit, as in numpy."""
        dtype, shape, steps = values.dtype_of(dtype), self.dims, self.steps
        if dtype.itemsize != self.item.itemsize:
            *rows, last = shape or (1,)
            count, rest = divmod(last * self.item.itemsize, dtype.itemsize)
            if rest:
                raise ValueError(f"the last axis of {self!r} is not a whole number of {dtype} items")
            if steps and last > 1 and steps[-1] != self.item.itemsize:
                raise ValueError(f"the last axis of {self!r} must be contiguous to change the items' size")
            shape, steps = (*rows, count), steps and (*steps[:-1], dtype.itemsize)
        if math.gcd(self.address, *steps or ()) % dtype.alignment:
            raise ValueError(
                f"this view does not start at a multiple of {dtype.alignment} bytes, as {dtype} must"
            )
        return self._view((0, shape, steps), dtype)

    def close(self) -> None:
        """Release the memory once its queued work is over. Closing an owner closes its views."""
        allocation, self.lease = self.lease.allocation, _CLOSED
        if self.views and _ref(self) not in self.views:
            close_all(self.views)
        if allocation.release and not allocation.is_recycled():
            self.owner_device.reclaimer.tidy()

    def ipc_handle(self) -> "IpcMemory":
        """Something to pickle to another process. Waits for the buffer's work; keep the buffer open."""
        from gpuabstract.api.ipc import share_memory

        return share_memory(self)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if self.kind == "device":
            self.open()
            raise TypeError("numpy cannot see device memory: use stream.to_host(buffer)")
        array = np.array(as_array(self), dtype, copy=copy)
        if array.base is not None:
            note_export(self)
        return array

    def __dlpack__(
        self,
        *,
        stream: object = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        return exports.dlpack_capsule(self, stream, max_version, dl_device, copy)

    def __dlpack_device__(self) -> tuple[int, int]:
        return exports.dlpack_device(self)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        interface = exports.cuda_array_interface(self)
        if not hasattr(self, "_lent"):  # the consumer holds this object, and never tells when it is done
            self._lent = self.open()
            note_viewer(self._lent.allocation, self)
        return interface

    def _view(self, place: Place, item: np.dtype[Any] | None = None) -> "Buffer":
        view, views = Buffer().like(self, place, item), self.views
        view.lease = self.open()
        if views is None:
            views = self.views = set()
        view.views = views
        views.add(_ref(view, views.discard))
        return view


class PinnedArray(Buffer):
    """What `device.pin` returns. Closing it waits, since the array is the user's to touch at once."""

    __slots__ = ()

    def close(self) -> None:
        if fork.inherited:
            super().close()
            return
        callback_guard.check()
        streams = self.lease.streams.copy()
        super().close()
        for state in streams:
            waiting.promised(state)
        self.owner_device.reclaimer.tidy(stall=True)

    def __exit__(self, failure: object = None, *_: object) -> None:
        if failure is None:
            self.close()
        elif failure is KeyboardInterrupt:
            Buffer.close(self)
        else:
            with suppress(DeviceError):
                self.close()


def buffer_of(region: Region, kind: type[Buffer] = Buffer) -> Buffer:
    """A new owner of the same memory."""
    buffer = kind().like(region)
    buffer.lease = region.open()
    return buffer


def close_all(views: set[Any]) -> None:
    for reference in views.copy():
        if (view := reference()) is not None:
            view.lease = _CLOSED
