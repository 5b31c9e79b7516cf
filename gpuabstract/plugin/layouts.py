"""Puts a strided copy or fill in its simplest form. Strides and offsets are in bytes."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple


class Axis(NamedTuple):
    length: int
    dst: int  # the stride, above 0
    src: int


class Layout(NamedTuple):
    """Runs of `run` bytes, one at each index of `axes`, of which the first has the shortest stride in dst."""

    dst_offset: int
    src_offset: int
    run: int
    axes: tuple[Axis, ...]


def simplify(dst: Sequence[int], src: Sequence[int], shape: Sequence[int], itemsize: int) -> Layout:
    """The same bytes go to the same places, by as few axes as will do."""
    dst_offset = src_offset = 0
    forward = []
    for length, to, source in zip(shape, dst, src, strict=True):
        if to <= 0:  # with 0, the last item is the one that stays
            dst_offset += (length - 1) * to
            src_offset += (length - 1) * source
            to, source = -to, -source
        if length > 1 and to:
            forward.append(Axis(length, to, source))
    axes = [Axis(itemsize, 1, 1)]
    for axis in sorted(forward, key=lambda axis: axis.dst):
        inner = axes[-1]
        if (axis.dst, axis.src) == (inner.length * inner.dst, inner.length * inner.src):
            axes[-1] = inner._replace(length=inner.length * axis.length)
        else:
            axes.append(axis)
    return Layout(dst_offset, src_offset, axes[0].length, tuple(axes[1:]))


def offsets(axes: Sequence[Axis], dst: int = 0, src: int = 0) -> Iterator[tuple[int, int]]:
    """Where each index of the axes is, on both sides."""
    for index in itertools.product(*(range(axis.length) for axis in axes)):
        yield (
            dst + sum(i * axis.dst for i, axis in zip(index, axes, strict=True)),
            src + sum(i * axis.src for i, axis in zip(index, axes, strict=True)),
        )


def period(pattern: bytes) -> int:
    """The length of the shortest piece of which the pattern is repeats."""
    return (pattern + pattern).find(pattern, 1)
