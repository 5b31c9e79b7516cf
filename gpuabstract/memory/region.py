"""A Region is typed memory: an address, a shape, strides, a dtype and the lease that keeps it alive."""

import functools
import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from gpuabstract.memory.strides import Place, Sizes, contiguous_steps, is_contiguous
from gpuabstract.plugin import Memory
from gpuabstract.streams.calls import check_open
from gpuabstract.streams.device_state import DeviceState
from gpuabstract.streams.leases import Lease


class Region:
    """The fields have names of their own, since a Buffer shows them as numpy's, read-only."""

    __slots__ = (
        "address",
        "byte_count",
        "count_word",
        "dims",
        "gives",
        "item",
        "kind",
        "lease",
        "owner_device",
        "reads",
        "steps",
        "takes",
        "views",
        "word",
        "writable",
        "writes",
    )
    lease: Lease
    count_word: object

    def describe(
        self, device: DeviceState, kind: Memory, address: int, dims: Sizes, item: np.dtype[Any], count: int
    ) -> Self:
        """Set all but the lease, for writable C-contiguous memory of `count` bytes."""
        self.owner_device = device
        self.kind = kind
        self.address = address
        self.dims = dims
        self.byte_count = count
        self.item = item
        # The dtype, or None where reading or writing takes a closer look: one test then serves an operation.
        self.reads: np.dtype[Any] | None = item
        self.writes: np.dtype[Any] | None = item
        self.steps: Sizes | None = None  # None if it is C-contiguous
        self.writable = True
        self.word: object = None
        # After a copy: one object for all that have its dtype and size, as its destination and as its source.
        self.takes: object = None
        self.gives: object = False
        self.views: set[Any] | None = (
            None  # weak references to them, in a set that they share with their owner
        )
        return self

    def restrict(self, steps: Sequence[int] | None = None, writable: bool = True, plain: bool = True) -> Self:
        """Give it strides, make it read-only, or have every operation take a closer look at it."""
        if steps is not None and self.byte_count:
            steps = tuple(steps)
            self.steps = None if is_contiguous(self.dims, steps, self.item.itemsize) else steps
        if self.steps or not plain:
            self.reads = None
        self.writable, self.writes = writable, self.reads if writable else None
        return self

    def like(self, other: "Region", place: Place | None = None, item: np.dtype[Any] | None = None) -> Self:
        """Describe the same memory as another region, or a part of it."""
        offset, dims, steps = place or (0, other.dims, other.steps)
        item = other.item if item is None else item
        count = math.prod(dims) * item.itemsize
        self.describe(other.owner_device, other.kind, other.address + offset, dims, item, count)
        if steps or other.writes is None:
            self.restrict(steps, other.writable, not other.lease.allocation.lenders)
        return self

    def part(self, place: Place, item: np.dtype[Any] | None = None) -> "Region":
        part = Region().like(self, place, item)
        part.lease = self.lease
        return part

    def ready(self) -> object:
        """Its address as the driver's quick calls take it, or None if a copy needs a closer look at it."""
        if self.byte_count and self.lease.allocation.is_unaliased:
            word = self.owner_device.backend.word
            self.count_word, self.word = word(self.byte_count), word(self.address)
        return self.word

    def can_take(self, source: "Region") -> bool:
        """Whether a copy from the source needs only the driver's quick call."""
        if not (
            self.writes is source.reads is not None
            and self.byte_count == source.byte_count <= abs(self.address - source.address)
            and (self.word or self.ready())
            and (source.word or source.ready())
        ):
            return False
        if self.kind != "device":
            return source.kind == "device"
        self.takes = source.gives = _token(self.item, self.byte_count)
        return True

    def open(self, writing: bool = False) -> Lease:
        lease = self.lease
        check_open(lease)
        if writing and not self.writable:
            raise ValueError("the buffer is read-only")
        return lease

    def all_steps(self) -> Sizes:
        return self.steps or contiguous_steps(self.dims, self.item.itemsize)

    def bounds(self) -> tuple[int, int]:
        """Its lowest address, and the one past its highest."""
        if not self.steps:
            return self.address, self.address + self.byte_count
        reaches = [(size - 1) * step for size, step in zip(self.dims, self.steps, strict=True)]
        low = self.address + sum(reach for reach in reaches if reach < 0)
        return low, low + sum(map(abs, reaches)) + self.item.itemsize


@functools.lru_cache(1024)
def _token(item: np.dtype[Any], byte_count: int) -> object:
    return object()


def lease_of(
    device: DeviceState, kind: Memory, address: int, size: int, item_size: int, **facts: Any
) -> Lease:
    """A lease for memory that the pool did not hand out. `facts` are attributes of its Allocation."""
    if (observer := device.observer) and size:
        release = facts.get("release")

        def announce_and_release() -> None:
            observer.released(address, size)
            if release:
                release()

        observer.adopted(address, size, item_size)
        facts["release"] = announce_and_release
    return device.reclaimer.adopt("the buffer", memory=kind, size=size, **facts)
