"""The arithmetic of shapes and strides, as numpy does it. Strides are in bytes."""

import functools
import operator
from typing import Any

Sizes = tuple[int, ...]
Place = tuple[int, Sizes, Sizes | None]  # an offset in bytes, a shape and strides


@functools.lru_cache(1024)
def contiguous_steps(dims: Sizes, item_size: int) -> Sizes:
    steps = []
    for size in reversed(dims):
        steps.append(item_size)
        item_size *= size or 1
    return tuple(reversed(steps))


@functools.lru_cache(1024)
def is_contiguous(dims: Sizes, steps: Sizes, item_size: int) -> bool:
    expected = contiguous_steps(dims, item_size)
    return all(size == 1 or step == usual for size, step, usual in zip(dims, steps, expected, strict=True))


def reshaped_steps(old_dims: Sizes, old_steps: Sizes, item_size: int, dims: Sizes) -> Sizes:
    """The strides that show the same items in another shape."""
    spans: list[list[int]] = []  # the sizes and steps of the axes that cannot be merged, innermost first
    for size, step in zip(old_dims[::-1], old_steps[::-1], strict=True):
        if spans and step == spans[-1][0] * spans[-1][1]:
            spans[-1][0] *= size
        elif size > 1:
            spans.append([size, step])
    steps = []
    for size in reversed(dims):
        left, step = spans[0] if spans else (1, item_size)
        if left % size:
            raise ValueError(f"this view is not contiguous, and cannot have the shape {dims} without a copy")
        steps.append(step)
        spans[:1] = [[left // size, step * size]] if left > size else []
    return tuple(reversed(steps))


def select(dims: Sizes, steps: Sizes, index: Any) -> Place:
    """What numpy's basic indexing gives."""
    entries = index if isinstance(index, tuple) else (index,)
    offset = axis = 0
    sizes: Sizes = ()
    strides: Sizes = ()
    try:
        for entry in entries:
            if type(entry) is slice:
                start, stop, step = entry.indices(dims[axis])
                count = len(range(start, stop, step))
                offset += start * steps[axis] if count else 0
                sizes, strides = (*sizes, count), (*strides, steps[axis] * step if count > 1 else steps[axis])
                axis += 1
            elif entry is None:
                sizes, strides = (*sizes, 1), (*strides, 0)
            elif entry is ...:
                spare = len(dims) - sum(other is not None and other is not ... for other in entries)
                if spare < 0 or sum(other is ... for other in entries) > 1:
                    raise IndexError
                sizes, strides = sizes + dims[axis : axis + spare], strides + steps[axis : axis + spare]
                axis += spare
            else:
                number, size = entry if type(entry) is int else _integer(entry), dims[axis]
                if not -size <= number < size:
                    break
                offset += number % size * steps[axis]
                axis += 1
        else:
            return offset, sizes + dims[axis:], strides + steps[axis:]
    except IndexError:
        raise IndexError(f"{index!r} is too many indices for a buffer of shape {dims}") from None
    raise IndexError(f"index {entry} is outside an axis of length {size}")


def _integer(entry: Any) -> int:
    if hasattr(entry, "__index__") and not isinstance(entry, bool) and not getattr(entry, "ndim", 0):
        return operator.index(entry)
    raise TypeError(f"a Buffer takes integers, slices, ... and None as indices, not {entry!r}")
