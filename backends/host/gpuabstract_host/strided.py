"""Strided copies and fills by numpy's loops, which need no compiler and release the GIL."""

import ctypes
import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpuabstract.plugin import layouts
from gpuabstract.plugin.layouts import Axis
from gpuabstract_host import libc

Strides = tuple[int, ...]

_MEMORY: Any = (ctypes.c_char * (1 << 62)).from_address(
    1
)  # all of it: numpy takes an address only as an offset
_LONGEST_ITEM = 1 << 16  # bytes
_LARGEST_SPARE = 1 << 20  # bytes. Where two sides interleave, numpy first copies all of the source
_STRIP = 64  # items, whose cache lines last from one row of a transpose to the next
_CACHED = 1 << 15  # items, up to which a whole transpose stays in the cache
_SHORT = 8  # items, under which a loop of numpy's costs more to start than to run
_NUMBERS = {1: "u1", 2: "u2", 4: "u4", 8: "u8", 16: "c16"}  # numpy moves these faster than raw bytes

_simplify = functools.lru_cache(1024)(layouts.simplify)


def copy(
    dst: int, dst_strides: Strides, src: int, src_strides: Strides, shape: Strides, itemsize: int
) -> None:
    dst_offset, src_offset, run, axes = _simplify(dst_strides, src_strides, shape, itemsize)
    if run > _LONGEST_ITEM or not axes:
        run, axes = 1, (Axis(run, 1, 1), *axes)
    shape, dst_strides, src_strides = zip(*axes, strict=True)
    to = _array(dst + dst_offset, dst_strides, shape, run)
    source = _array(src + src_offset, src_strides, shape, run)
    is_turned = run < _STRIP and any(0 < abs(stride) < abs(src_strides[0]) for stride in src_strides)
    step = max(_STRIP, _CACHED * len(to) // to.size) if is_turned else len(to)
    for start in range(0, len(to), step):
        _assign(to[start : start + step], source[start : start + step])


def fill(pointer: int, strides: Strides, shape: Strides, pattern: bytes) -> None:
    offset, _, run, axes = _simplify(strides, strides, shape, len(pattern))
    if run > _LONGEST_ITEM or not axes:
        for start, _ in layouts.offsets(axes, pointer + offset):
            libc.fill(start, pattern, run // len(pattern))
    else:
        shape, strides, _ = zip(*axes, strict=True)
        to = _array(pointer + offset, strides, shape, run)
        _assign(to, np.broadcast_to(np.frombuffer(pattern * (run // len(pattern)), to.dtype), shape))


def _array(address: int, strides: Strides, shape: Strides, itemsize: int) -> NDArray[Any]:
    return np.ndarray(shape, _NUMBERS.get(itemsize, f"V{itemsize}"), _MEMORY, address - 1, strides)


def _assign(to: NDArray[Any], source: NDArray[Any]) -> None:
    """The first axis is the innermost."""
    if to.size > _CACHED and len(to) < _SHORT:
        for pieces in zip(to, source, strict=True):
            _assign(*pieces)
    elif to.size > 1 and to.nbytes > _LARGEST_SPARE and np.may_share_memory(to, source):
        outermost = max(axis for axis, length in enumerate(to.shape) if length > 1)
        for pieces in zip(*(np.array_split(side, 2, outermost) for side in (to, source)), strict=True):
            _assign(*pieces)
    else:
        to[...] = source
