"""What HIP does not share with CUDA."""

import dataclasses
import functools
from collections.abc import Callable, Sequence
from ctypes import byref, c_int, c_uint, c_void_p

from gpuabstract.compiler import Compiler, Parameter, formats
from gpuabstract.errors import InvalidImageError, NotSupportedError
from gpuabstract.plugin import GraphStep, KernelAttributes, LaunchRecord, Memory, PointerInfo
from gpuabstract.plugin.backend import ReadyCall
from gpuabstract.plugin.driver_api import Calls, DriverBackend, out
from gpuabstract.plugin.launch_record import CONFIG
from gpuabstract_hip import bundles, code_objects, driver, imported_memory, properties, targets
from gpuabstract_hip.bindings import (
    MEMCPY_DEFAULT,
    RENAMED,
    Error,
    KernelNodeParams,
    MemoryType,
    PointerAttributes,
)
from gpuabstract_hip.code_objects import CodeObject
from gpuabstract_hip.compiler import Hiprtc
from gpuabstract_hip.events import EventBackend

_MEMORY: dict[int, Memory] = {
    MemoryType.Host: "pinned",
    MemoryType.Device: "device",
    MemoryType.Managed: "managed",
}
_MOST_UPDATES = 4096  # HIP keeps the arguments of every update for as long as the graph
_GENERIC_CODE_FROM = (6, 4)
_WRONG_DEVICE = (Error.InvalidDevice, Error.InvalidHandle)  # ROCm 7 launches only on the current device


class HipBackend(EventBackend):
    formats = (formats.CODE_OBJECT, formats.OFFLOAD_BUNDLE)
    closes_imported_descriptors = False
    max_threads_per_axis = (1 << 32) - 1  # HIP would wrap some larger ones round

    def __init__(self, index: int) -> None:
        device = properties.query(index)
        self.properties = properties.describe(device, index)
        self.features = properties.features(device)
        self.max_threads_per_compute_unit = device.maxThreadsPerMultiProcessor
        # DLPack has no type for ROCm's managed memory, which the host can read like pinned memory.
        self.dlpack_types = {"device": 10, "pinned": 11, "managed": 11}
        self.handle = index
        self._target: str = device.gcnArchName.decode()
        scope = functools.partial(driver.with_device, index)
        self.api = driver.dispatcher(scope)
        super().__init__(index, Calls(self.api, RENAMED, scope, _WRONG_DEVICE))
        self._memcpy = self.calls.on_stream("MemcpyAsync")
        self._launch_graph = self.api.GraphLaunch  # with the device current, as in graph_create
        self._updates: dict[int, int] = {}  # by graph
        self._modules: dict[int, CodeObject] = {}  # HIP goes on reading the bytes that it was given
        self._wavefronts: dict[int, int] = {}  # by function

    def close(self) -> None:
        self.unload_transfers()
        super().close()

    def compiler(self) -> Compiler:
        return Hiprtc()

    def memcpy(self, dst: int, src: int, size: int, stream: int) -> None:
        target = self._on_device(dst, "pinned", "managed")
        source = target and self._on_device(src, "pinned", "managed")
        if not (source and self.copy_by_kernel(target, source, size, stream)):
            self._memcpy(dst, src, size, MEMCPY_DEFAULT, stream)

    def copy_pinned(self, dst: int, src: int, size: int, stream: int) -> None:
        if not self.copy_by_kernel(dst, src, size, stream):
            self._memcpy(dst, src, size, MEMCPY_DEFAULT, stream)

    def memset(self, pointer: int, pattern: bytes, count: int, stream: int) -> None:
        # ROCm 6 would wait for the stream, and fill pinned memory on this thread.
        target = self._on_device(pointer, "pinned")
        if not (target and self.fill_by_kernel(target, (len(pattern),), (count,), pattern, stream)):
            super().memset(pointer, pattern, count, stream)

    def pointer_info(self, pointer: int) -> PointerInfo:
        memory, found = self._look_up(pointer)
        if not memory:
            return PointerInfo("pageable", None)
        return PointerInfo(memory, imported_memory.device_of(pointer, found.device))

    def _on_device(self, pointer: int, *kinds: Memory) -> int:
        """The address that kernels know the memory by, or 0 if it is of none of these kinds."""
        memory, found = self._look_up(pointer)
        return int(found.devicePointer or 0) if memory in kinds else 0

    def _look_up(self, pointer: int) -> tuple[Memory | None, PointerAttributes]:
        found = PointerAttributes()
        if pointer:  # HIP answers for any address but this one
            driver.api().PointerGetAttributes(byref(found), pointer)  # alike from every current device
        return "managed" if found.isManaged else _MEMORY.get(found.type), found

    def enable_peer_access(self, peer: DriverBackend) -> None:
        self.api.DeviceEnablePeerAccess(peer.index, 0)

    def external_memory_open(self, descriptor: int, size: int, dedicated: bool) -> int:
        imported_memory.check_size(descriptor, size)
        pointer = super().external_memory_open(descriptor, size, dedicated)
        imported_memory.add(pointer, size, self.index)
        return pointer

    def external_memory_close(self, pointer: int) -> None:
        imported_memory.discard(pointer)
        super().external_memory_close(pointer)

    def rank_architecture(self, architecture: str) -> int | None:
        return targets.rank(architecture, self._target, driver.version() >= _GENERIC_CODE_FROM)

    def module_load(self, binary: bytes) -> tuple[int, str]:
        if formats.identify(binary) == formats.OFFLOAD_BUNDLE:
            binary = bundles.best_entry(binary, self.rank_architecture, self._describe_target())
        code = code_objects.read(binary)
        try:
            module = out(c_void_p, self.api.ModuleLoadData, code.binary)
        except InvalidImageError as error:
            device = f"{self.properties.name} is {self._describe_target()}"
            refused = f"HIP refused a code object for {code.target} ({error.name})"
            raise InvalidImageError(f"{refused}: {device}", "hip") from None
        self._modules[module] = code
        return module, ""

    def _describe_target(self) -> str:
        if driver.version() >= _GENERIC_CODE_FROM:
            return self._target
        return f"{self._target}, with a ROCm before 6.4, which loads no generic code"

    def module_unload(self, module: int) -> None:
        code = self._modules.pop(module, None)  # first, since the handle may be given out again at once
        super().module_unload(module)
        del code

    def module_get_function(self, module: int, symbol: str) -> int:
        function = super().module_get_function(module, symbol)
        self._wavefronts[function] = self._modules[module].wavefronts[symbol]
        return function

    def module_kernels(self, module: int) -> Sequence[str]:
        return list(self._modules[module].kernels)

    def module_parameters(self, module: int, symbol: str) -> Sequence[Parameter] | None:
        return self._modules[module].kernels.get(symbol)

    def function_attributes(self, function: int) -> KernelAttributes:
        return dataclasses.replace(
            super().function_attributes(function),
            constant_bytes=0,  # HIP answers with the device's limit, not with what the kernel uses
            warp_size=self._wavefronts[function],
        )

    def launcher(self, function: int, record: LaunchRecord) -> ReadyCall:
        if record.cooperative:
            return functools.partial(self._launch_cooperative, function, record)
        # These are views of the record, so each call passes what it holds at the time.
        start = record.config_offset
        sizes = [c_uint.from_buffer(record.memory, start + 4 * position) for position in range(7)]
        stream = c_void_p.from_buffer(record.memory, start + CONFIG.size - 8)
        arguments = c_void_p.from_param(function), *sizes, stream, byref(record.pointers), None
        return self.calls.ready("ModuleLaunchKernel", *arguments)

    def launch_kernel(self, function: int, record: LaunchRecord) -> None:
        call = self.launcher(function, record)
        if status := call():
            self.recover(call, status)

    def recover(self, call: ReadyCall, status: int) -> None:
        driver.forget_error()
        super().recover(call, status)

    def _launch_cooperative(self, function: int, record: LaunchRecord) -> None:
        grid, block, shared, stream = record.config()
        capturing = c_int()
        self.api.StreamIsCapturing(stream, byref(capturing))
        if capturing.value:  # ROCm 6 would run it at once, and leave it out of the graph
            raise NotSupportedError("hip: a graph cannot hold a cooperative launch")
        self.api.ModuleLaunchCooperativeKernel(function, *grid, *block, shared, stream, record.pointers)

    def graph_create(self, steps: Sequence[GraphStep]) -> int:
        # Unlike other work on a stream, a graph's nodes are for the current device.
        graph = driver.with_device(self.index, super().graph_create, steps)
        self._updates[graph] = 0
        return graph

    def kernel_node(self, function: int, record: LaunchRecord) -> KernelNodeParams:
        grid, block, shared, _ = record.config()
        return KernelNodeParams(block, None, function, grid, record.pointers, shared)

    def graph_update(self, graph: int, position: int, function: int, record: LaunchRecord) -> bool:
        return self._may_update(graph) and super().graph_update(graph, position, function, record)

    def graph_replace(self, graph: int, position: int, run: Callable[[int], object]) -> bool:
        return self._may_update(graph) and bool(
            driver.with_device(self.index, super().graph_replace, graph, position, run)
        )

    def _may_update(self, graph: int) -> bool:
        self._updates[graph] += 1
        return self._updates[graph] <= _MOST_UPDATES

    def copy_node(self, graph: int, old: int, new: int, run: Callable[[int], object], kind: str) -> bool:
        if kind != "Memcpy":
            return super().copy_node(graph, old, new, run, kind)
        if not (isinstance(run, functools.partial) and run.func == self.memcpy):
            return False
        # HIP describes no node that it captured from such a copy.
        self.calls.GraphExecMemcpyNodeSetParams1D(graph, old, *run.args, MEMCPY_DEFAULT)
        return True

    def graph_destroy(self, graph: int) -> None:
        self._updates.pop(graph, None)
        super().graph_destroy(graph)
