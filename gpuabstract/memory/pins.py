"""numpy arrays whose memory a device can reach: those that are pinned in place, and views of our own."""

import bisect
import functools
import threading
import weakref
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.array_utils import byte_bounds
from numpy.typing import NDArray

from gpuabstract.memory import values
from gpuabstract.memory.host_views import HostView, owner_of
from gpuabstract.memory.region import Region, lease_of
from gpuabstract.plugin.shield import shielded
from gpuabstract.streams.device_state import DeviceState
from gpuabstract.streams.leases import Allocation, Lease


class Pin(NamedTuple):
    """A range that is registered with the driver. It stays so until undoing that stalls nothing."""

    start: int
    end: int
    allocation: Allocation
    users: list[Callable[[], Lease | None]]  # the lease of its latest buffer


class Pins:
    def __init__(self, device: DeviceState) -> None:
        self._device = device
        self._lock = threading.RLock()  # taken only out of Ctrl-C's reach
        self.ranges: list[Pin] = []  # in order

    def pin(self, array: NDArray[Any]) -> Region:
        self._device.require("pin_in_place")
        if not isinstance(array, np.ndarray):
            raise TypeError(f"only a numpy array can be pinned, not {type(array).__name__}")
        dtype, address, size = values.dtype_of(array.dtype), array.ctypes.data, array.nbytes
        if not (array.flags.c_contiguous and array.flags.aligned and array.flags.writeable):
            raise ValueError("an array must be C-contiguous, aligned and writable to be pinned")
        if self.overlapping(address, address + size):
            self._device.reclaimer.tidy(stall=True)  # that pin may have been dropped
        region = Region()
        region.lease = shielded(functools.partial(self._register, array, address))
        pointer = address - region.lease.allocation.host_offset if size else 0
        return region.describe(self._device, "pinned", pointer, array.shape, dtype, size)

    def overlapping(self, start: int, end: int) -> list[Pin]:
        first = max(bisect.bisect_left(self.ranges, (start,)) - 1, 0)
        nearby = self.ranges[first : bisect.bisect_left(self.ranges, (end,))]
        return [pin for pin in nearby if pin.start < end and start < pin.end]

    def region_of(self, array: NDArray[Any]) -> Region | None:
        """The array as a Region, if it lies in our own pinned or managed memory."""
        base = owner_of(array)
        if not (isinstance(base, HostView) or self.ranges) or not array.dtype.isnative:
            return None
        if isinstance(base, HostView):
            lease: Lease | None = base.lease
        else:
            start, end = byte_bounds(array)
            covering = (pin for pin in self.overlapping(start, end) if pin.start <= start and end <= pin.end)
            lease = next((pin.users[0]() for pin in covering), None)
        if lease is None or lease.allocation.closed:
            return None
        allocation, region = lease.allocation, Region()
        address, dtype = array.ctypes.data - allocation.host_offset, values.dtype_of(array.dtype)
        region.lease = lease
        region.describe(
            allocation.device, allocation.memory or "pinned", address, array.shape, dtype, array.nbytes
        )
        return region.restrict(array.strides, array.flags.writeable, plain=False)

    def is_reachable(self, array: NDArray[Any]) -> bool:
        """Whether any of the array is in that memory."""
        if isinstance(owner_of(array), HostView):
            return True
        return bool(self.ranges and self.overlapping(*byte_bounds(array)))

    def _register(self, array: NDArray[Any], start: int) -> Lease:
        device, end = self._device, start + array.nbytes
        if start == end:
            return lease_of(device, "pinned", 0, 0, 1)
        for pin in self.overlapping(start, end):
            # A queued stream.call can keep a closed pin registered. Its range may be pinned again.
            if (
                pin.start <= start
                and end <= pin.end
                and (lease := device.reclaimer.take_back(pin.allocation))
            ):
                pin.users[0] = weakref.ref(lease)
                return lease
        with self._lock:
            if self.overlapping(start, end) or device.backend.pointer_info(start).memory != "pageable":
                raise ValueError("the array, or a part of it, is already pinned")
            offset = start - device.backend.host_register(start, array.nbytes)
            facts = {"release": functools.partial(self._unregister, start), "release_may_stall": True}
            lease = lease_of(
                device,
                "pinned",
                start - offset,
                array.nbytes,
                array.itemsize,
                keep=array,
                host_offset=offset,
                **facts,
            )
            bisect.insort(self.ranges, Pin(start, end, lease.allocation, [weakref.ref(lease)]))
            return lease

    def _unregister(self, start: int) -> None:
        self._device.backend.host_unregister(start)
        with self._lock:
            del self.ranges[bisect.bisect_left(self.ranges, (start,))]
