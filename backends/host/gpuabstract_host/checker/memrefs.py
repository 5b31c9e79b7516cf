"""Finds the arrays in a launch of one of MLIR's kernels, which gets them as bare addresses and sizes."""

import struct
from collections.abc import Sequence

from gpuabstract.compiler.mlir import Memref
from gpuabstract.plugin import ArrayArgument
from gpuabstract_host import abi
from gpuabstract_host.checker.operations import Pointers, strides_of


def unpack(packed: bytes, memrefs: Sequence[Memref]) -> tuple[tuple[ArrayArgument, ...], Pointers]:
    """Launch's arrays and aliases."""
    count = abi.PACKED_LAUNCH.unpack_from(packed)[4]
    offsets = struct.unpack_from(f"={count}I", packed, abi.PACKED_LAUNCH.size)
    arrays: list[ArrayArgument] = []
    aliases: list[tuple[int, ArrayArgument]] = []
    for name, first, rank, item_size in memrefs:
        places = offsets[first : first + 3 + 2 * rank]
        allocated, aligned, offset, *axes = (struct.unpack_from("=q", packed, at)[0] for at in places)
        array = ArrayArgument(name, aligned + offset * item_size, item_size, tuple(axes[:rank]))
        if (strides := [stride * item_size for stride in axes[rank:]]) != strides_of(array):
            array = array._replace(strides=tuple(strides))
        arrays.append(array)
        aliases += (allocated, array), (aligned, array)
    return tuple(arrays), tuple(aliases)
