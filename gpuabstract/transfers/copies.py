"""Chooses the route of a copy or a fill."""

import functools
import sys
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy import ndarray  # Python does not cache look-ups in a module that has __getattr__
from numpy.typing import NDArray

from gpuabstract.interop.imports import Importer
from gpuabstract.memory.pins import Pins
from gpuabstract.memory.pool import Pool
from gpuabstract.memory.region import Region
from gpuabstract.memory.strides import Sizes, contiguous_steps
from gpuabstract.memory.values import item_bytes
from gpuabstract.streams import waiting
from gpuabstract.streams.calls import Calls, Run, new_stream
from gpuabstract.streams.device_state import DeviceState
from gpuabstract.transfers.staging import Staging

Side = Region | NDArray[Any]

_RELAY_PIECE = 64 << 20
_MOST_STEPS: Any = 10_000  # of numpy's search for a byte that two views share
_copiers: dict[DeviceState, "Copier"] = {}


class Copier:
    """For the streams of one device."""

    def __init__(self, device: DeviceState, pool: Pool, pins: Pins, importer: Importer) -> None:
        self._device, self._pool, self._pins, self._importer = device, pool, pins, importer
        self._backend = device.backend
        self.staging = Staging(device, pins)
        _copiers[device] = self

    def side_of(self, calls: Calls, thing: Any) -> Side:
        """A Region for whatever a device can reach, and otherwise a numpy array."""
        if type(thing) is not ndarray:
            if not isinstance(thing, Region | ndarray):
                thing = self._importer.for_copy(calls, thing)
            if isinstance(thing, Region):
                return thing
            if "numpy.ma" in sys.modules and np.ma.is_masked(thing):
                raise ValueError("the array is masked, and a device has no masks: use array.filled(value)")
            if isinstance(thing, list | tuple) and thing and isinstance(thing[0], Region):
                self._before_reading(calls)
            thing = np.asarray(thing)
        if thing.base is None and not self._pins.ranges:
            return thing  # type: ignore[no-any-return]
        if (region := self._pins.region_of(thing)) is not None:
            return region
        if self._pins.is_reachable(thing):
            self._before_reading(calls)
        return thing  # type: ignore[no-any-return]

    def region_of(self, calls: Calls, thing: Any) -> Region:
        return thing if isinstance(thing, Region) else self._importer.region(calls, thing)

    def copy_arrays(self, calls: Calls, dst: object, src: object) -> None:
        target = self.side_of(calls, dst)
        if not isinstance(target, Region) and not isinstance(dst, ndarray):
            raise TypeError(
                f"the destination must be a Buffer, a device array or a numpy array, not {type(dst).__name__}"
            )
        self.copy(calls, target, self.side_of(calls, src))

    def fill_array(self, calls: Calls, array: object, value: object) -> None:
        region = array if isinstance(array, Region) else self._importer.region(calls, array)
        self.fill(calls, region, item_bytes(value, region.item))

    def _before_reading(self, calls: Calls) -> None:
        """The host is about to read memory that earlier work may be writing."""
        if not calls.is_captured():
            waiting.promised(calls.state)

    def copy(self, calls: Calls, dst: Side, src: Side) -> None:
        ends = [
            (side.item, side.byte_count) if isinstance(side, Region) else (side.dtype, side.nbytes)
            for side in (dst, src)
        ]
        (to, room), (source, size) = ends
        if to is not source and to.newbyteorder("=") != source.newbyteorder("="):
            raise TypeError(f"a copy does not convert: the source is {source} and the destination {to}")
        if room != size:
            raise ValueError(
                f"the source has {size // to.itemsize} items and the destination {room // to.itemsize}"
            )
        if isinstance(dst, Region):
            if isinstance(src, Region):
                self.between(calls, dst, src)
            else:
                self.upload(calls, dst, src)
        elif isinstance(src, Region):
            if not dst.flags.writeable:
                raise ValueError("the destination is read-only")
            self.download(calls, dst, src)
        else:
            raise TypeError("one side of a copy must be a Buffer or an array on the device")

    def fill(self, calls: Calls, region: Region, pattern: bytes) -> None:
        """The pattern is one item, or for contiguous memory anything that fits a whole number of times."""
        lease, backend, address = region.open(writing=True), self._backend, region.address
        if region.steps:
            pattern *= region.item.itemsize // len(pattern)
            run = functools.partial(backend.fill_strided, address, region.steps, region.dims, pattern)
        else:
            run = functools.partial(backend.fill, address, pattern, region.byte_count // len(pattern))
        if region.byte_count:
            calls.submit("fill", run, (lease,))

    def upload(self, calls: Calls, dst: Region, src: NDArray[Any]) -> None:
        lease, size = dst.open(writing=True), dst.byte_count
        calls.refuse_in_capture("a copy from pageable memory")
        if not size:
            return
        if dst.owner_device is not self._device:
            beside = _stream_beside(calls, dst)
            _copiers[dst.owner_device].upload(beside, dst, src)
            waiting.for_stream(beside.state)
        elif dst.steps:
            self.upload(calls, packed := self._temporary(calls, dst), src)
            self.between(calls, dst, packed)
        elif size <= self._backend.inline_upload_bytes and dst.kind == "device":
            data = (src if src.dtype is dst.item else src.astype(dst.item, copy=False)).tobytes()
            calls.submit(
                "copy pageable to device",
                functools.partial(self._backend.upload, dst.address, data),
                (lease,),
            )
        else:
            run = functools.partial(self.staging.upload, calls, dst, src)
            calls.submit(f"copy pageable to {dst.kind}", run, (lease,))

    def download(self, calls: Calls, dst: NDArray[Any], src: Region) -> None:
        lease, device = src.open(), self._device
        calls.refuse_in_capture("a copy to pageable memory")
        if not src.byte_count:
            return
        if src.owner_device is not device:
            _copiers[src.owner_device].download(_stream_beside(calls, src), dst, src)
        elif src.steps:
            self.between(calls, packed := self._temporary(calls, src), src)
            self.download(calls, dst, packed)
        else:
            run = functools.partial(self.staging.download, calls, src, dst)
            calls.submit(f"copy {src.kind} to pageable", run, (lease,))
            if device.observer:
                waiting.promised(calls.state)
        device.after_wait(calls.state)

    def between(self, calls: Calls, dst: Region, src: Region) -> None:
        leases = [dst.open(writing=True), src.open()]
        if not dst.byte_count:
            return
        shares = dst.owner_device is src.owner_device and _shares_bytes(dst, src)
        if shares:
            raise ValueError("the source and the destination overlap")
        if not (self._reaches(dst) and self._reaches(src)):
            calls.refuse_in_capture("a copy between devices that have no link")
            self._relay(calls, dst, src)
            return
        if shares is None or (dst.steps and src.steps and dst.dims != src.dims):
            packed = self._temporary(calls, src)
            leases.append(packed.lease)
            run = functools.partial(_in_turn, self._plan(packed, src), self._plan(dst, packed))
        else:
            run = self._plan(dst, src)  # type: ignore[assignment]
        calls.submit(f"copy {src.kind} to {dst.kind}", run, leases)

    def _plan(self, dst: Region, src: Region) -> Run:
        backend = self._backend
        if not (dst.steps or src.steps):
            copy = backend.memcpy if "device" in (dst.kind, src.kind) else backend.copy_pinned
            return functools.partial(copy, dst.address, src.address, dst.byte_count)
        dims, size = dst.dims if dst.steps else src.dims, dst.item.itemsize
        to, source = dst.steps or contiguous_steps(dims, size), src.steps or contiguous_steps(dims, size)
        return functools.partial(backend.copy_strided, dst.address, to, src.address, source, dims, size)

    def _relay(self, calls: Calls, dst: Region, src: Region) -> None:
        """Through the host."""
        if dst.steps or src.steps:
            self.download(calls, whole := np.empty(src.dims, src.item), src)
            self.upload(calls, dst, whole)
            return
        relay = np.empty(min(dst.byte_count, _RELAY_PIECE), np.uint8)
        for start in range(0, dst.byte_count, len(relay)):
            piece = relay[: dst.byte_count - start]
            self.download(calls, piece, src.part((start, piece.shape, None), piece.dtype))
            self.upload(calls, dst.part((start, piece.shape, None), piece.dtype), piece)

    def _reaches(self, region: Region) -> bool:
        device, owner = self._device, region.owner_device
        if owner is device:
            return True
        if owner not in device.peers and device.can_reach(owner):
            device.reach(owner)
        return owner in device.peers and region.lease.allocation.memory is not None

    def _temporary(self, calls: Calls, like: Region) -> Region:
        region = Region()
        region.lease = self._pool.allocate(like.byte_count, calls.state)
        address = region.lease.allocation.address  # type: ignore[attr-defined]
        return region.describe(self._device, "device", address, like.dims, like.item, like.byte_count)


def _in_turn(first: Run, second: Callable[[int], object], stream: int) -> None:
    first(stream)
    second(stream)


def _stream_beside(calls: Calls, region: Region) -> Calls:
    """A stream of the region's own device, once the work before the copy is over."""
    waiting.promised(calls.state)
    return new_stream(region.owner_device)


def _shares_bytes(a: Region, b: Region) -> bool | None:
    """None if it is too hard to tell."""
    if not (a.steps or b.steps):
        return abs(a.address - b.address) < a.byte_count
    if a.lease is not b.lease and a.lease.allocation.is_unaliased and b.lease.allocation.is_unaliased:
        return False
    return _views_share(b.address - a.address, a.item.itemsize, a.dims, a.steps, b.dims, b.steps)


@functools.lru_cache(1024)
def _views_share(distance: int, size: int, *layouts: Sizes | None) -> bool | None:
    def view(offset: int, dims: Sizes | None, steps: Sizes | None) -> NDArray[Any]:
        data = (1 << 62) + offset, True  # nothing reads it
        interface = {"version": 3, "typestr": f"|V{size}", "shape": dims, "strides": steps, "data": data}
        return np.asarray(SimpleNamespace(__array_interface__=interface))

    try:
        return np.shares_memory(view(0, *layouts[:2]), view(distance, *layouts[2:]), _MOST_STEPS)
    except (np.exceptions.TooHardError, OverflowError):
        return None
