"""Launches one kernel: the general way, which handles every case and explains every mistake."""

import dataclasses
import functools
import struct
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, SupportsIndex

from gpuabstract.compiler import Signature
from gpuabstract.errors import ClosedError
from gpuabstract.plugin import LaunchRecord
from gpuabstract.plugin.backend import ReadyCall
from gpuabstract.plugin.launch_record import CONFIG
from gpuabstract.runtime import arguments, lifetimes
from gpuabstract.runtime.arguments import Uses
from gpuabstract.runtime.closable import closed
from gpuabstract.runtime.lifetimes import Resource, Usage
from gpuabstract.runtime.limits import Config, Dims, Limits
from gpuabstract.runtime.queue import Queue, queue_of

if TYPE_CHECKING:
    from gpuabstract.runtime.context import Context


class Slot:
    """A record, the call that launches it, and the objects that its contents were made from."""

    __slots__ = (
        "arguments",
        "block",
        "call",
        "function",
        "grid",
        "memory",
        "no_values",
        "record",
        "size",
        "track",
        "values",
    )

    def __init__(self, record: LaunchRecord, call: ReadyCall) -> None:
        self.record = record
        self.memory: Any = record.memory.obj
        self.call = call
        self.function: Callable[..., int | None] = call
        self.arguments: tuple[object, ...] = ()
        if isinstance(call, functools.partial) and not call.keywords:
            self.function, self.arguments = call.func, call.args
        self.grid: object = None
        self.block: object = None
        self.size: object = None
        self.track: object = None
        self.values = self.no_values = (object(),) * len(record.sizes)


class Code:
    """A loaded module, as its kernels share it."""

    __slots__ = ("context", "handle", "resource", "warp_size")

    def __init__(self, context: "Context", handle: int, warp_size: int) -> None:
        self.context = context
        self.handle = handle
        self.warp_size = warp_size  # 0 if the image does not tell
        unload = functools.partial(context.backend.module_unload, handle)
        self.resource: Resource | None = Resource(Usage(context, unload, blocks=True))

    def open(self) -> Resource:
        resource = self.resource
        if resource is None:
            raise closed("the module")
        return resource


class Launcher:
    def __init__(self, code: Code, function: int, name: str, signature: Signature) -> None:
        self.code = code
        self.backend = code.context.backend
        self.function = function
        self.name = name
        self.signature = signature
        attributes = self.backend.function_attributes(function)
        warp_size = code.warp_size or attributes.warp_size or self.backend.properties.warp_size
        self.attributes = dataclasses.replace(attributes, warp_size=warp_size)
        self.limits = Limits(name, code.context.device.backend, self.backend, self.attributes)
        self.converters = [arguments.converter(parameter) for parameter in signature]
        self.slots = deque([self._new_slot()])  # those that no thread is using
        self.pack = _packer(signature, self.slots[0].record).pack_into
        self.config_offset = self.slots[0].record.config_offset

    def launch(
        self, stream: object, grid: Dims, block: Dims, args: Sequence[Any], shared: SupportsIndex
    ) -> None:
        queue, module, config, values, uses = self.prepare(stream, grid, block, args, shared)
        if config is None:
            return
        self.submit(queue, config, values, [module, *uses.for_submit()])

    def prepare(
        self, stream: object, grid: Dims, block: Dims, args: Sequence[Any], shared: SupportsIndex
    ) -> tuple[Queue, Resource, Config | None, list[Any], Uses]:
        queue, module = queue_of(stream), self.code.open()
        if queue.context is not self.code.context:
            raise ValueError(f"{self.name} belongs to {self.code.context}, and the stream to {queue.context}")
        config = self.limits.check(grid, block, shared)
        if len(args) != len(self.converters):
            raise TypeError(
                f"{self.name}({self.signature}) takes {len(self.converters)} arguments, and got {len(args)}"
            )
        uses = Uses(queue)
        values: list[Any] = []
        try:
            for convert, value in zip(self.converters, args, strict=False):
                values.append(convert(value, uses))
        except (TypeError, ValueError, OverflowError, ClosedError) as error:
            position = len(values)
            message = (
                f"{self.name}: argument {position + 1} takes {self.signature[position]}, "
                f"and got {arguments.describe(args[position])}"
            )
            kind = next(
                k for k in (TypeError, OverflowError, ClosedError, ValueError) if isinstance(error, k)
            )
            raise kind(f"{message}: {error}" if str(error) else message) from None
        return queue, module, config, values, uses

    def submit(
        self,
        queue: Queue,
        config: Config,
        values: list[Any],
        resources: list[Resource],
        cooperative: bool = False,
    ) -> None:
        """Launch through the queue. A graph keeps its slot, and any other goes back to the hot path."""
        is_own, slot = cooperative or queue.lane is not None, None
        if not is_own:
            with suppress(IndexError):
                slot = self.slots.pop()
        slot = slot or self._new_slot(cooperative)
        slot.values = slot.no_values
        self.pack(slot.memory, 0, *values)

        def run(stream: int) -> None:
            self.configure(slot, config, stream)
            if status := slot.call():
                self.backend.recover(slot.call, status)

        queue.submit(self.name, run, resources)
        lifetimes.collect_if_many()
        if not is_own and queue.lane is None:
            self.slots.append(slot)

    def packed(self, values: list[Any]) -> Slot:
        slot = self._new_slot()
        self.pack(slot.memory, 0, *values)
        return slot

    def configure(self, slot: Slot, config: Config, stream: int) -> None:
        slot.track = None
        CONFIG.pack_into(slot.memory, self.config_offset, *config, stream)

    def _new_slot(self, cooperative: bool = False) -> Slot:
        record = LaunchRecord([parameter.size for parameter in self.signature], cooperative)
        return Slot(record, self.backend.launcher(self.function, record))


def _packer(signature: Signature, record: LaunchRecord) -> struct.Struct:
    layout, end = "=", 0
    for parameter, offset in zip(signature, record.offsets, strict=True):
        layout += f"{offset - end}x{arguments.struct_code(parameter)}"
        end = offset + parameter.size
    return struct.Struct(layout)
