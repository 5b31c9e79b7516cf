"""MLIR's memref descriptor: a word each for the allocation, the data, the offset, every size and stride."""

import ctypes
import math
from collections.abc import Sequence
from typing import NamedTuple, Self

from gpuabstract.mgpu.addresses import pointer, unsigned


class Descriptor(NamedTuple):
    allocation: int
    data: int
    offset: int  # in items, as the strides are
    shape: tuple[int, ...]
    strides: tuple[int, ...]

    @classmethod
    def at(cls, address: int, rank: int) -> Self:
        rank = unsigned(rank, "the rank", 8)
        allocation, data, offset, *axes = words_type(rank).from_address(pointer(address, "the descriptor"))
        return cls(allocation, data, offset, tuple(axes[:rank]), tuple(axes[rank:]))

    def words(self) -> tuple[int, ...]:
        return self.allocation, self.data, self.offset, *self.shape, *self.strides

    def first_item(self, item_bytes: int) -> int:
        return self.data + self.offset * item_bytes

    def extent(self, item_bytes: int) -> tuple[int, int]:
        """The lowest address and the number of bytes that it spans."""
        if 0 in self.shape:
            return 0, 0
        reaches = [(size - 1) * stride for size, stride in zip(self.shape, self.strides, strict=True)]
        start = self.first_item(item_bytes) + item_bytes * sum(reach for reach in reaches if reach < 0)
        return start, (1 + sum(map(abs, reaches))) * item_bytes


def words_type(rank: int) -> "type[ctypes.Array[ctypes.c_int64]]":
    return ctypes.c_int64 * (3 + 2 * rank)


def contiguous_strides(shape: Sequence[int]) -> tuple[int, ...]:
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


def extent(rank: int, descriptor: int, item_bytes: int) -> tuple[int, int]:
    return Descriptor.at(descriptor, rank).extent(unsigned(item_bytes, "the item size"))
