"""Launches, copies and fills, as the checker runs them."""

import ctypes
import functools
import itertools
import math
import struct
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from gpuabstract.plugin import ArrayArgument, layouts
from gpuabstract_host import abi, libc, strided
from gpuabstract_host.checker import native
from gpuabstract_host.checker.callers import Caller
from gpuabstract_host.checker.history import Step
from gpuabstract_host.checker.programs import Program
from gpuabstract_host.compiler import subscripts
from gpuabstract_host.engine import Engine

_SHAPE = struct.Struct("=7I")
_MOST_RUNS = 1 << 14  # of a strided array. The gaps between more are not watched

Pointers = tuple[tuple[int, ArrayArgument], ...]  # addresses, and the arrays that they lead to


class Launch(NamedTuple):
    packed: bytes  # abi.h's PackedLaunch
    program: Program
    name: str
    arrays: tuple[ArrayArgument, ...]
    aliases: Pointers = ()  # for each pointer in the arguments, if not as above

    def shape(self) -> tuple[tuple[int, ...], tuple[int, ...], int]:
        """Grid, block and dynamic shared bytes."""
        numbers = _SHAPE.unpack_from(self.packed, abi.PACKED_LAUNCH.unpack_from(self.packed)[2])
        return numbers[:3], numbers[3:6], numbers[6]

    def run(self, operation: native.Operation, engine: Engine, priority: int) -> None:
        arguments, ranges = _tables(self.arrays, self.aliases, self.program.may_use_gaps)
        operation.arguments, operation.argument_count = arguments, len(arguments)
        operation.arrays, operation.array_count = ranges, len(ranges)
        operation.program = self.program.native
        operation.sites = self.program.sites_of(kernel_of(self.packed))
        fault = ctypes.addressof(operation) + native.Operation.fault.offset  # `pointer` would make a cycle
        operation.device = engine.device(priority, abi.Fault.from_address(fault))
        native.library().start(operation)
        engine.run(operation.device, self.packed)


class Transfer(NamedTuple):
    name: str
    action: Callable[[], object]
    to: int
    source: int | bytes  # for a fill, its pattern
    run_bytes: int
    axes: Sequence[layouts.Axis] = ()

    def run(self, operation: native.Operation, engine: Engine, priority: int) -> None:
        source, period = self.source, 0
        if isinstance(source, bytes):
            source, period = ctypes.cast(source, ctypes.c_void_p).value or 0, len(source)  # type: ignore[arg-type]
        axes = native.array(native.Axis, [tuple(axis) for axis in self.axes])
        native.library().start(operation)
        native.library().transfer(
            operation, native.Transfer(self.to, source, self.run_bytes, period, axes, len(axes))
        )
        self.action()


class Operation(Step):
    """One run of a launch or a transfer."""

    def __init__(self, task: Launch | Transfer, caller: Caller | None) -> None:
        self.name, self.caller = task.name, caller
        self.launch = task if isinstance(task, Launch) else None
        self.target = (task.to, task.to + task.run_bytes) if isinstance(task, Transfer) else (0, 0)
        self.running: native.Operation | None = None
        self.work: int | None = None  # stamps.h's

    def is_advancing(self) -> bool:
        running = self.running
        return running is not None and not running.has_spun

    def forget(self) -> None:
        work, self.work = self.work, None
        if work:
            native.library().forget(work)


def kernel_of(packed: bytes) -> int:
    return abi.PACKED_LAUNCH.unpack_from(packed)[0]  # type: ignore[no-any-return]


def transfer_of(action: Any) -> Transfer | None:
    """What one of the backend's queued functions does to memory, if anything."""
    function = getattr(action, "func", None)
    arguments: Any = getattr(action, "args", ())
    if function is libc.copy:
        return Transfer("a copy", action, *arguments)
    if function is libc.fill:
        to, pattern, count = arguments
        return Transfer("a fill", action, to, pattern, len(pattern) * count)
    if function is strided.copy:
        to, to_strides, source, source_strides, shape, item_size = arguments
        to_offset, source_offset, run, axes = layouts.simplify(to_strides, source_strides, shape, item_size)
        return Transfer("a copy", action, to + to_offset, source + source_offset, run, axes)
    if function is strided.fill:
        to, strides, shape, pattern = arguments
        offset, _, run, axes = layouts.simplify(strides, strides, shape, len(pattern))
        return Transfer("a fill", action, to + offset, pattern, run, axes)
    return None


def bounds_of(array: ArrayArgument) -> tuple[int, int]:
    """Its lowest address, and the one after its highest."""
    if 0 in array.shape:
        return array.address, array.address
    reaches = [(length - 1) * stride for length, stride in zip(array.shape, strides_of(array), strict=True)]
    low = array.address + sum(reach for reach in reaches if reach < 0)
    return low, low + sum(map(abs, reaches)) + array.item_size


def strides_of(array: ArrayArgument) -> Sequence[int]:
    if array.strides is not None:
        return array.strides
    return list(itertools.accumulate(array.shape[::-1], int.__mul__, initial=array.item_size))[-2::-1]


@functools.lru_cache(16)  # a loop launches on the same arrays again and again
def _tables(arrays: tuple[ArrayArgument, ...], aliases: Pointers, may_use_gaps: bool) -> tuple[Any, Any]:
    """An Operation's arguments and arrays."""
    pointers = [pair for pair in aliases or ((array.address, array) for array in arrays) if pair[0]]
    ranges = _joined([run for _, array in pointers for run in _runs(array, may_use_gaps)])
    arguments = [_argument(*pair) for pair in pointers]
    return native.array(native.Argument, arguments), native.array(abi.Range, ranges)


def _runs(array: ArrayArgument, may_use_gaps: bool) -> list[tuple[int, int]]:
    """The starts and sizes of the memory that a kernel may use through it."""
    low, high = bounds_of(array)
    if array.strides is not None and high > low and may_use_gaps:
        _, _, run, axes = layouts.simplify(array.strides, array.strides, array.shape, array.item_size)
        if math.prod(axis.length for axis in axes) <= _MOST_RUNS:
            return [(start, run) for start, _ in layouts.offsets(axes, low)]
    return [(low, high - low)]


def _argument(address: int, array: ArrayArgument) -> tuple[bytes, int, tuple[int, int], int]:
    low, high = bounds_of(array)
    return array.name.encode(), address, (low, high - low), subscripts.limit_of(array.name)


def _joined(arrays: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
    """Starts and sizes in order. Arrays that overlap become one."""
    ranges: list[tuple[int, int]] = []
    for low, length in sorted(arrays):
        high = low + length
        if ranges and (low < sum(ranges[-1]) or low == ranges[-1][0]):
            low, size = ranges.pop()
            high = max(high, low + size)
        ranges.append((low, high - low))
    return ranges
