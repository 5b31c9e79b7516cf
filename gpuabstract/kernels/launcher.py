"""The one way in which a kernel is launched: a function that is written for its signature."""

import dataclasses
import functools
import math
import struct
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, NoReturn

from gpuabstract.compiler import Signature
from gpuabstract.interop.imports import Importer
from gpuabstract.kernels.limits import Config, Limits
from gpuabstract.kernels.packing import START, Packing, indented, layout_of
from gpuabstract.kernels.sites import Site
from gpuabstract.memory.region import Region
from gpuabstract.memory.tables import Table
from gpuabstract.plugin import ArrayArgument, LaunchRecord, ReadyCall
from gpuabstract.plugin.launch_record import CONFIG
from gpuabstract.streams.callback_guard import barred, is_barred
from gpuabstract.streams.calls import Calls, calls_of, check_open
from gpuabstract.streams.capture import Operation, drafted
from gpuabstract.streams.device_state import DeviceState
from gpuabstract.streams.graphs import BuiltGraph
from gpuabstract.streams.leases import Lease
from gpuabstract.streams.loans import Uses
from gpuabstract.streams.stream_state import StreamState

_MISSING = object()
_STREAM = struct.Struct("=Q")

# The local variables hold the leases against a close on another thread. The deque of blocks is the only lock.
_LAUNCH = """
def make(module):
  def launch(stream, grid, block, {parameters}/, *surplus, shared=0):
    "Queue the kernel. The arguments are converted and checked by its signature."
    try:
        calls = stream.calls
        key = calls.key
    except AttributeError:
        calls_of(stream)
        raise
    lease, uses = module.lease, None
    if key not in lease.streams or (barred and is_barred()):
        uses = launcher.begin(stream, calls, module, lease)
    if surplus or {last} is missing:
        launcher.refuse_count({names}*surplus)
    try:{grid}{block}
        if not (gx and bx and 0 <= shared <= {shared}):
            raise ValueError
    except (TypeError, ValueError, OverflowError):
        gx = 0
    if not gx:
        gx, gy, gz, bx, by, bz, shared = check(grid, block, shared)
        if not gx:
            uses = launcher.begin(stream, calls, module, lease){body}
    try:
        memory, call, _ = taken = take()
    except IndexError:
        memory, call, _ = taken = launcher.new_block()
    try:
        pack(memory, 0, {values}gx, gy, gz, bx, by, bz, shared, calls.handle)
    except (struct_error, OverflowError):
        check(grid, block, shared){explanation}
        raise
    if uses:
        return launcher.submit(calls, taken, uses, gx)
    if status := call():
        launcher.recover(call, status)
    give_back(taken)
  return launch
"""
_AXES = """
        if type({sizes}) is int:
            {p}x = {sizes} if 0 < {sizes} <= {x} else 0
            {p}y = {p}z = 1
        elif type({sizes}) is not tuple:
            {p}x = 0
        elif len({sizes}) == 2:
            {p}x, {p}y = {sizes}
            {p}z = 1
            if not (0 < {p}x <= {x} and 0 < {p}y <= {y}{two}):
                {p}x = 0
        else:
            {p}x, {p}y, {p}z = {sizes} if len({sizes}) != 1 else ({sizes}[0], 1, 1)
            if not (0 < {p}x <= {x} and 0 < {p}y <= {y} and 0 < {p}z <= {z}{three}):
                {p}x = 0"""
_BOUND = """
def bound():
    calls = stream.calls
    key = calls.key
    if {tests} and not (barred and is_barred()):
        if status := call():
            recover(call, status)
    else:
        otherwise()
"""

# A record's memory, the call that launches it, and the record.
ArgumentBlock = tuple[Any, ReadyCall, LaunchRecord]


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
        self._blocks = deque([self.new_block()])  # those that no thread is using
        self._packing = functools.partial(Packing, importer, buffer_type)
        self.launch_for: Callable[[ModuleUse], Callable[..., None]] = self._generate()

    def _generate(self) -> Any:
        packing, record, limits = self._packing(START), self._blocks[0][2], self.limits
        for position, (parameter, offset) in enumerate(zip(self.signature, record.offsets, strict=True), 1):
            site = Site(self.name, position, parameter.name or f"argument{position}", str(parameter))
            packing.add(layout_of(parameter), offset, site)
        packing.scope |= {
            "launcher": self,
            "missing": _MISSING,
            "calls_of": calls_of,
            "barred": barred,
            "is_barred": is_barred,
            "check": limits.check,
            "take": self._blocks.pop,
            "give_back": self._blocks.append,
            "pack": packing.packer(record.config_offset, CONFIG.format[1:]).pack_into,
        }
        # Python compares integers below 2**30 fastest. `check` takes the larger ones.
        axes = zip("xyz", limits.grid, limits.block, strict=True)
        grid = {
            axis: min(most, limits.threads_per_axis // threads, (1 << 30) - 1) for axis, most, threads in axes
        }
        products = {
            "two": f" and by <= {limits.threads} // bx",
            "three": f" and bz <= {limits.threads} // bx // by",
        }
        source = _LAUNCH.format(
            parameters="".join(f"a{n}=missing, " for n in range(packing.count)),
            names="".join(f"a{n}, " for n in range(packing.count)),
            last=f"a{packing.count - 1}" if packing.count else "stream",
            grid=_AXES.format(sizes="grid", p="g", two="", three="", **grid),
            block=_AXES.format(
                sizes="block", p="b", **products, **dict(zip("xyz", limits.block, strict=True))
            ),
            shared=limits.shared,
            body=indented(packing.body, 1),
            values=packing.values,
            explanation=indented(packing.explanation, 2),
        )
        return packing.define("make", source, f"<launch of {self.name}>")

    def new_block(self, cooperative: bool = False) -> ArgumentBlock:
        record = LaunchRecord([parameter.size for parameter in self.signature], cooperative)
        return record.memory.obj, self.backend.launcher(self.function, record), record

    def begin(self, stream: object, calls: Calls, module: ModuleUse, lease: Lease) -> Uses:
        calls_of(stream)
        check_open(lease)
        if calls.device is not self.device:
            raise ValueError(f"{self.name} belongs to {self.device}, and the stream to {calls.device}")
        uses = Uses([(lease, module, "")])
        uses.calls, uses.loans, uses.kept, uses.asked = calls, calls.state.loans, None, None
        return uses

    def refuse_count(self, *args: object) -> NoReturn:
        count = sum(arg is not _MISSING for arg in args)
        raise TypeError(
            f"{self.name}({self.signature}) takes {len(self.signature)} arguments, and got {count}"
        )

    def submit(
        self, calls: Calls, block: ArgumentBlock, uses: Sequence[tuple[Lease, Any, str]], blocks: int
    ) -> None:
        """A graph keeps its block. A launch of no blocks is only of interest to one."""
        launch = Launch(self, block, tuple(uses), not blocks)
        if blocks or calls.is_recording:
            launch.submit(calls)
        if not calls.is_recording:
            self._blocks.append(block)

    def occupancy(self, config: Config) -> int:
        return self.backend.function_occupancy(self.function, math.prod(config[3:6]), config[6])

    def recover(self, call: ReadyCall, status: int) -> None:
        with self.device.noting_faults():
            self.backend.recover(call, status)

    def bind(self, stream: Any, launch: "Launch") -> Callable[[], None]:
        """A function that repeats a launch, unless something in it has been closed."""
        holders = [holder for _, holder, _ in launch.uses]
        launch = launch._replace(uses=tuple((None, holder, path) for _, holder, path in launch.uses))  # type: ignore[misc]

        def otherwise() -> None:
            uses = tuple((holder.lease, holder, path) for _, holder, path in launch.uses)
            check_open(uses[0][0])
            launch.copied()._replace(uses=uses).submit(calls_of(stream))

        if any(holder.lease.allocation.lenders for holder in holders):
            return otherwise
        launch.aim(calls_of(stream).handle)
        packing = self._packing()
        packing.scope |= {f"holder{n}": holder for n, holder in enumerate(holders)}
        packing.scope |= {"stream": stream, "call": launch.block[1], "otherwise": otherwise}
        packing.scope |= {"recover": self.recover, "barred": barred, "is_barred": is_barred}
        tests = " and ".join(f"key in (l{n} := holder{n}.lease).streams" for n in range(len(holders)))
        return packing.define("bound", _BOUND.format(tests=tests), f"<launch of {self.name}>")  # type: ignore[no-any-return]


class Launch(NamedTuple):
    """One that has been checked and packed."""

    launcher: Launcher
    block: ArgumentBlock
    uses: tuple[tuple[Lease, Any, str], ...]  # the module's comes first
    is_empty: bool

    @property
    def config(self) -> Config:
        grid, block, shared, _ = self.block[2].config()
        return (*grid, *block, shared)

    def submit(self, calls: Calls) -> None:
        calls.submit(self.launcher.name, self.run, [use[0] for use in self.uses], self)

    def copied(self, config: Config | None = None, cooperative: bool = False) -> "Launch":
        record, config = self.block[2], config or self.config
        if cooperative := cooperative or record.cooperative:
            resident = self.launcher.occupancy(config) * self.launcher.backend.properties.compute_units
            self.launcher.limits.refuse_over(
                math.prod(config[:3]), resident, "blocks in a cooperative launch"
            )
        memory, _, _ = block = self.launcher.new_block(cooperative)
        memory[: record.config_offset] = record.memory[: record.config_offset]
        CONFIG.pack_into(memory, record.config_offset, *config, 0)
        return Launch(self.launcher, block, self.uses, not config[0])

    def update_in(self, graph: BuiltGraph, position: int) -> bool:
        """Put it in the place of a launch of the same kernel. False if the graph must be built again."""
        launcher, record = self.launcher, self.block[2]
        return not (launcher.device.observer or record.cooperative) and graph.update(
            position, launcher.function, record
        )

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
            launch = launch.copied(cooperative=True) if self.block[2].cooperative else launch
        return Operation(launcher.name, launch.run, [use[0] for use in launch.uses], launch)

    def aim(self, stream: int) -> None:
        _STREAM.pack_into(self.block[0], self.block[2].config_offset + CONFIG.size - _STREAM.size, stream)

    def announce(self) -> None:
        if observer := self.launcher.device.observer:
            arrays = [array for _, holder, path in self.uses for array in _arrays(holder, path)]
            observer.launching(self.block[2], self.launcher.name, arrays)

    def run(self, stream: int) -> None:
        self.aim(stream)
        self.announce()
        if status := self.block[1]():
            self.launcher.backend.recover(self.block[1], status)


def _arrays(holder: object, path: str) -> Iterator[ArrayArgument]:
    if isinstance(holder, Region):
        yield ArrayArgument(path, holder.address, holder.item.itemsize, holder.dims, holder.steps)
        if isinstance(table := holder.lease.allocation.keep, Table):
            for index, row in table.rows_in(holder):
                yield from _arrays(row, f"{path}[{index}]")
