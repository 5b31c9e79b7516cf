"""The one way in which a kernel is launched: a function that is written for its signature."""

import dataclasses
import functools
import math
import struct
import weakref
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, NoReturn

from gpuabstract.compiler import Signature
from gpuabstract.errors import DeviceFaultError
from gpuabstract.interop.imports import Importer
from gpuabstract.kernels.limits import Config, Limits
from gpuabstract.kernels.packing import START, Packing, Sources, layout_of
from gpuabstract.kernels.shapes import Shapes
from gpuabstract.kernels.sites import Site, Uses
from gpuabstract.kernels.templates import bound_source, launch_source
from gpuabstract.memory.region import Region
from gpuabstract.memory.tables import Table
from gpuabstract.plugin import ArrayArgument, LaunchRecord, ReadyCall
from gpuabstract.plugin.launch_record import CONFIG
from gpuabstract.streams.callback_guard import barred, is_barred
from gpuabstract.streams.calls import Calls, calls_of, check_open
from gpuabstract.streams.capture import Operation, drafted
from gpuabstract.streams.device_state import DeviceState
from gpuabstract.streams.leases import Lease
from gpuabstract.streams.stream_state import StreamState

_MISSING = object()
_STREAM = struct.Struct("=Q")


class ArgumentBlock:
    """A record, and the call that launches it."""

    __slots__ = ("call", "memory", "record")

    def __init__(self, record: LaunchRecord, call: ReadyCall) -> None:
        self.record, self.memory, self.call = record, record.memory.obj, call


class ModuleUse:
    """One public module's hold on a loaded one."""

    __slots__ = ("lease",)
    lease: Lease


class Launcher:
    def __init__(
        self,
        device: DeviceState,
        importer: Importer,
        buffer_type: type,
        function: int,
        name: str,
        signature: Signature,
        warp_size: int,
    ) -> None:
        self.device = device
        self.backend = backend = device.backend
        self.function = function
        self.name = name
        self.signature = signature
        attributes = backend.function_attributes(function)
        warp_size = warp_size or attributes.warp_size or backend.properties.warp_size
        self.attributes = dataclasses.replace(attributes, warp_size=warp_size)
        self.best_block = attributes.best_block
        self.limits = Limits(name, device.backend_name, backend, self.attributes)
        self.shapes = Shapes(name, self.limits, self.attributes, self.occupancy)
        self._blocks = deque([self.new_block()])  # those that no thread is using
        self._layout = self._blocks[0].record
        self._sources: Sources = {}
        self._packing = functools.partial(Packing, importer, buffer_type, self._sources)
        self._scope: dict[str, Any] = {}
        self._generate()

    def _generate(self) -> None:
        """Again whenever the kernel has been given another type of array."""
        packing, record, limits = self._packing(self._scope, START), self._layout, self.limits
        for position, (parameter, offset) in enumerate(zip(self.signature, record.offsets, strict=True), 1):
            site = Site(self.name, position, parameter.name or f"argument{position}", str(parameter))
            packing.add(layout_of(parameter), offset, site)
        packing.scope |= {
            "launcher": self,
            "missing": _MISSING,
            "calls_of": calls_of,
            "barred": barred,
            "is_barred": is_barred,
            "ref": weakref.ref,
            "take": self._blocks.pop,
            "give_back": self._blocks.append,
            "pack": packing.packer(record.config_offset, CONFIG.format[1:]).pack_into,
        }
        make = packing.define("make", launch_source(packing, limits), f"<launch of {self.name}>")
        self.launch_for: Callable[[ModuleUse], Callable[..., None]] = make
        self._written = len(packing.kinds), make(None).__code__

    def check(self, grid: Any, block: Any, shared: Any) -> Config:
        try:
            return self.limits.check(grid, block, shared)
        except Exception as error:
            raise error from None  # what `pack` said tells the user nothing

    def new_block(self, cooperative: bool = False) -> ArgumentBlock:
        record = LaunchRecord([parameter.size for parameter in self.signature], cooperative)
        return ArgumentBlock(record, self.backend.launcher(self.function, record))

    def begin(self, stream: object, calls: Calls, module: ModuleUse, lease: Lease) -> Uses:
        calls_of(stream)
        check_open(lease)
        if calls.device is not self.device:
            raise ValueError(f"{self.name} belongs to {self.device}, and the stream to {calls.device}")
        uses = Uses([(lease, module, "")])
        uses.calls, uses.kept = calls, None
        return uses

    def refuse_count(self, *args: object) -> NoReturn:
        count = sum(arg is not _MISSING for arg in args)
        raise TypeError(
            f"{self.name}({self.signature}) takes {len(self.signature)} arguments, and got {count}"
        )

    def submit(self, calls: Calls, block: ArgumentBlock, uses: Uses, blocks: int, caller: Any) -> None:
        """A graph keeps its block. A launch of no blocks is only of interest to one."""
        if self._written[0] != len(self._sources):
            self._generate()
        if caller.__code__ is not (code := self._written[1]):
            caller.__code__ = code  # users keep `kernel.launch` in variables of their own
        launch = Launch(self, block, tuple(uses), not blocks)
        if blocks or calls.is_recording:
            launch.submit(calls)
        if not calls.is_recording:
            self._blocks.append(block)

    def occupancy(self, config: Config) -> int:
        return self.backend.function_occupancy(self.function, math.prod(config[3:6]), config[6])

    def recover(self, call: ReadyCall, status: int) -> None:
        try:
            self.backend.recover(call, status)
        except DeviceFaultError as error:
            self.device.note_fault(error)
            raise

    def bind(self, stream: Any, launch: "Launch") -> Callable[[], None]:
        """A function that repeats a launch, unless something in it has been closed."""
        holders = [holder for _, holder, _ in launch.uses]
        launch = launch._replace(uses=tuple((None, holder, path) for _, holder, path in launch.uses))  # type: ignore[misc]

        def otherwise() -> None:
            uses = tuple((holder.lease, holder, path) for _, holder, path in launch.uses)
            check_open(uses[0][0])
            calls = calls_of(stream)
            own = launch.copied() if calls.is_recording else launch  # a graph keeps its block
            Launch(self, own.block, uses, own.is_empty).submit(calls)

        if any(holder.lease.allocation.lenders for holder in holders):
            return otherwise
        launch.aim(calls_of(stream).handle)
        packing = self._packing()
        packing.scope |= {f"holder{n}": holder for n, holder in enumerate(holders)}
        packing.scope |= {"stream": stream, "call": launch.block.call, "otherwise": otherwise}
        packing.scope |= {"recover": self.recover, "barred": barred, "is_barred": is_barred}
        return packing.define("bound", bound_source(len(holders)), f"<launch of {self.name}>")  # type: ignore[no-any-return]


class Launch(NamedTuple):
    """One that has been checked and packed."""

    launcher: Launcher
    block: ArgumentBlock
    uses: tuple[tuple[Lease, Any, str], ...]  # the module's comes first
    is_empty: bool

    @property
    def config(self) -> Config:
        grid, block, shared, _ = self.block.record.config()
        return (*grid, *block, shared)

    def submit(self, calls: Calls) -> None:
        calls.submit(self.launcher.name, self.run, [use[0] for use in self.uses], self)

    def copied(self, config: Config | None = None, cooperative: bool = False) -> "Launch":
        record, config = self.block.record, config or self.config
        if cooperative := cooperative or record.cooperative:
            resident = self.launcher.occupancy(config) * self.launcher.backend.properties.compute_units
            self.launcher.limits.refuse_over(
                math.prod(config[:3]), resident, "blocks in a cooperative launch"
            )
        block = self.launcher.new_block(cooperative)
        memory = block.record.memory
        memory[: record.config_offset] = record.memory[: record.config_offset]
        CONFIG.pack_into(memory, record.config_offset, *config, 0)
        return Launch(self.launcher, block, self.uses, not config[0])

    def changed(
        self, state: StreamState, args: Sequence[Any] | None, grid: Any, block: Any, shared: Any
    ) -> Operation:
        """With other arguments, grid, block or shared size. Each that is None stays."""
        launcher, old = self.launcher, self.config
        grid, block = old[:3] if grid is None else grid, old[3:6] if block is None else block
        shared = old[6] if shared is None else shared
        if args is None:
            launch = self.copied(launcher.limits.check(grid, block, shared))
        else:
            module = ModuleUse()
            module.lease = self.uses[0][0]  # its own may have been closed
            launch = drafted(
                state, lambda draft: launcher.launch_for(module)(draft, grid, block, *args, shared=shared)
            ).details
            launch = launch.copied(cooperative=True) if self.block.record.cooperative else launch
        return Operation(launcher.name, launch.run, [use[0] for use in launch.uses], launch)

    def aim(self, stream: int) -> None:
        _STREAM.pack_into(
            self.block.memory, self.block.record.config_offset + CONFIG.size - _STREAM.size, stream
        )

    def announce(self) -> None:
        if observer := self.launcher.device.observer:
            arrays = [array for _, holder, path in self.uses for array in _arrays(holder, path)]
            observer.launching(self.block.record, self.launcher.name, arrays)

    def run(self, stream: int) -> None:
        self.aim(stream)
        self.announce()
        if status := self.block.call():
            self.launcher.backend.recover(self.block.call, status)


def _arrays(holder: object, path: str) -> Iterator[ArrayArgument]:
    if isinstance(holder, Region):
        yield ArrayArgument(path, holder.address, holder.item.itemsize, holder.dims, holder.steps)
        if isinstance(table := holder.lease.allocation.keep, Table):
            for index, row in table.rows_in(holder):
                yield from _arrays(row, f"{path}[{index}]")
