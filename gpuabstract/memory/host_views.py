"""numpy arrays over regions."""

import weakref
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpuabstract import fork
from gpuabstract.memory.region import Region
from gpuabstract.streams import callback_guard
from gpuabstract.streams.leases import Allocation


class HostView:
    """The base of a numpy array over a region. It keeps the memory alive, even past `close`."""

    def __init__(self, region: Region, offset: int) -> None:
        self.lease, self.device, self.kind, self.offset = (
            region.open(),
            region.owner_device,
            region.kind,
            offset,
        )
        low, high = region.bounds()
        data = low + offset or 256, not region.writable  # numpy takes no null pointer
        self.__array_interface__ = {"version": 3, "typestr": "|u1", "shape": (high - low,), "data": data}
        note_viewer(self.lease.allocation, self)


def note_viewer(allocation: Allocation, viewer: object) -> None:
    """While the viewer lives, not even a reset frees the memory."""
    allocation.viewers.add(weakref.ref(viewer, allocation.viewers.discard))


def as_array(region: Region, on_host: bool = True) -> NDArray[Any]:
    """With `on_host=False` it has the device's address, and is only for a capsule."""
    fork.check()
    view = HostView(region, region.open().allocation.host_offset if on_host else 0)
    start = region.address - region.bounds()[0]
    return np.ndarray(region.dims, region.item, np.asarray(view), start, region.steps)


def note_export(region: Region) -> None:
    """Another library may now queue work on the memory, and let go of it at once."""
    allocation = region.open().allocation
    if not callback_guard.is_barred():  # a stream.call can queue none
        for each in (allocation, *(member.allocation for member in allocation.members)):
            each.exported = True
    if observer := allocation.device.observer:
        observer.exposed(region.address)


def owner_of(array: object) -> object:
    """The end of a chain of views. numpy's stride tricks have a `base` too, and a memoryview an `obj`."""
    while (base := array.obj if isinstance(array, memoryview) else getattr(array, "base", None)) is not None:
        array = base
    return array
