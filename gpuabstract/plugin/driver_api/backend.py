"""The part of the Backend interface that is the same for CUDA and HIP."""

import functools
import threading
from abc import abstractmethod
from collections.abc import Callable, Sequence
from ctypes import Structure, byref, c_float, c_int, c_size_t, c_void_p, create_string_buffer

from gpuabstract.errors import DeviceError
from gpuabstract.plugin.backend import Backend, GraphStep, ReadyCall
from gpuabstract.plugin.descriptions import KernelAttributes, Memory, MemoryInfo
from gpuabstract.plugin.driver_api.bindings import Constant, IpcHandle
from gpuabstract.plugin.driver_api.calls import LAST_DEFAULT_STREAM, Calls, out
from gpuabstract.plugin.driver_api.capture import CapturedGraph, capture_graph, instantiate, replace_node
from gpuabstract.plugin.driver_api.external import Imports
from gpuabstract.plugin.driver_api.gates import Gates
from gpuabstract.plugin.kernel_backend import KernelBackend
from gpuabstract.plugin.launch_record import LaunchRecord
from gpuabstract.plugin.locking import locked

_NODE_ROOM = 1024  # bytes for the description of a copy or a fill, which only the driver reads


class DriverBackend(KernelBackend):
    """A subclass sets `api` and the descriptions, and adds copies, module loading and launches."""

    max_threads_per_compute_unit: int
    closes_imported_descriptors: bool  # whether the driver does
    wait_value_mask: tuple[int, ...] = ()  # the last argument of StreamWaitValue32, where it has a mask
    node_context: tuple[int, ...] = ()  # the last argument of an update of a copy or a fill, where it has one

    def __init__(self, index: int, calls: Calls) -> None:
        super().__init__()
        self.index = index
        self.calls = calls
        # Waiting for the whole device is an error while one of its streams captures.
        self._capturing = threading.RLock()
        self._wait_for_stream = calls.waiter("StreamQuery")
        self._wait_for_event = calls.waiter("EventQuery")
        self._event_wait = calls.on_stream("EventSynchronize")
        self._record = calls.on_stream("EventRecord")
        self._wait = calls.on_stream("StreamWaitEvent", 0)
        self._gates = Gates(self, calls, self.wait_value_mask, self.word_to_wait_on)
        self._imports = Imports(calls, self.closes_imported_descriptors)
        self._graphs: dict[int, CapturedGraph] = {}
        self._launch_graph = calls.on_stream("GraphLaunch")
        self._launching_graph = threading.RLock()  # neither driver lets threads share a graph
        self._memsets = {size: calls.on_stream(f"MemsetD{8 * size}Async") for size in (1, 2, 4)}

    def synchronize(self) -> None:
        locked(self._capturing, self.calls.CtxSynchronize)

    def stream_create(self, priority: int) -> int:
        flags = Constant.STREAM_NON_BLOCKING
        return int(out(c_void_p, self.calls.StreamCreateWithPriority, flags, priority))

    def stream_destroy(self, stream: int) -> None:
        self.calls.StreamDestroy(stream)

    def capture_stream_create(self) -> int:
        return DriverBackend.stream_create(self, 0)

    def capture_stream_destroy(self, stream: int) -> None:
        self.calls.StreamDestroy(stream)

    def stream_synchronize(self, stream: int, timeout: float) -> bool:
        return self._wait_for_stream(stream, timeout)

    def stream_wait_event(self, stream: int, event: int) -> None:
        self._wait(stream, event, 0)

    def event_create(self, timing: bool, ipc: bool) -> int:
        flags = (0 if timing else Constant.EVENT_DISABLE_TIMING) | (Constant.EVENT_INTERPROCESS if ipc else 0)
        return int(out(c_void_p, self.calls.EventCreate, flags))

    def event_destroy(self, event: int) -> None:
        self.calls.EventDestroy(event)

    def event_record(self, event: int, stream: int) -> None:
        self._record(event, stream)

    def capture_watcher(self, stream: int) -> Callable[[], bool] | None:
        return self.calls.capture_watcher(stream) if stream > 1 else None  # 0 and 1 cannot be captured

    def stream_waiter(self, stream: int) -> Callable[[float], bool]:
        if stream <= LAST_DEFAULT_STREAM:
            return super().stream_waiter(stream)
        return self.calls.ready_waiter("StreamQuery", stream)

    def recover(self, call: ReadyCall, status: int) -> None:
        self.calls.recover(call, status)

    def event_synchronize(self, event: int, timeout: float) -> bool:
        return self._wait_for_event(event, timeout)

    def event_wait(self, event: int) -> None:
        self._event_wait(event)

    def event_elapsed(self, start: int, end: int) -> float:
        return float(out(c_float, self.calls.EventElapsedTime, start, end)) / 1e3

    def mem_info(self) -> MemoryInfo:
        free, total = c_size_t(), c_size_t()
        self.calls.MemGetInfo(byref(free), byref(total))
        return MemoryInfo(free.value, total.value)

    def mem_alloc(self, size: int, memory: Memory) -> int:
        if memory == "pinned":
            flags = Constant.HOST_PORTABLE | Constant.HOST_MAPPED
            return int(out(c_void_p, self.calls.MemHostAlloc, size, flags))
        if memory == "managed":
            return int(out(c_void_p, self.calls.MemAllocManaged, size, Constant.MEM_ATTACH_GLOBAL))
        return int(out(c_void_p, self.calls.MemAlloc, size))

    def mem_free(self, pointer: int, memory: Memory) -> None:
        (self.calls.MemFreeHost if memory == "pinned" else self.calls.MemFree)(pointer)

    def memset(self, pointer: int, pattern: bytes, count: int, stream: int) -> None:
        self._memsets[len(pattern)](pointer, int.from_bytes(pattern, "little"), count, stream)

    def host_register(self, address: int, size: int) -> int:
        self.calls.MemHostRegister(address, size, Constant.HOST_PORTABLE | Constant.HOST_MAPPED)
        try:
            return int(out(c_void_p, self.calls.MemHostGetDevicePointer, address, 0))
        except DeviceError:
            self.host_unregister(address)
            raise

    def host_unregister(self, address: int) -> None:
        self.calls.MemHostUnregister(address)

    def mem_prefetch(self, pointer: int, size: int, to_host: bool, stream: int) -> None:
        self.calls.MemPrefetchAsync(pointer, size, Constant.DEVICE_CPU if to_host else self.index, stream)

    def module_unload(self, module: int) -> None:
        self.calls.ModuleUnload(module)

    def module_get_function(self, module: int, symbol: str) -> int:
        return int(out(c_void_p, self.calls.ModuleGetFunction, module, symbol.encode()))

    def module_get_global(self, module: int, symbol: str) -> tuple[int, int]:
        size = c_size_t()
        address = out(c_void_p, self.calls.ModuleGetGlobal, byref(size), module, symbol.encode())
        return address, size.value

    def function_attribute(self, function: int, attribute: int) -> int:
        return int(out(c_int, self.calls.FuncGetAttribute, attribute, function))

    def function_attributes(self, function: int) -> KernelAttributes:
        largest = self.function_attribute(function, Constant.FUNC_MAX_THREADS_PER_BLOCK)
        blocks = [size for size in (256, 128, 512, 1024, 64) if size <= largest] or [largest]
        resident = {size: size * self.function_occupancy(function, size, 0) for size in blocks}
        best = max(blocks, key=resident.__getitem__)  # a tie goes to the earlier
        return KernelAttributes(
            registers=self.function_attribute(function, Constant.FUNC_NUM_REGS),
            shared_bytes=self.function_attribute(function, Constant.FUNC_SHARED_SIZE_BYTES),
            local_bytes=self.function_attribute(function, Constant.FUNC_LOCAL_SIZE_BYTES),
            constant_bytes=self.function_attribute(function, Constant.FUNC_CONST_SIZE_BYTES),
            max_threads_per_block=largest,
            best_block=best,
            occupancy=resident[best] / self.max_threads_per_compute_unit,
        )

    def function_occupancy(self, function: int, block: int, shared: int) -> int:
        return int(out(c_int, self.calls.OccupancyMaxActiveBlocksPerMultiprocessor, function, block, shared))

    def word_to_wait_on(self) -> int:
        """Eight bytes that the host can write, for as long as the process lives."""
        return self._gates.pinned_word()

    def gate_create(self, stream: int) -> int:
        return self._gates.create(stream)

    def gate_reached(self, gate: int, timeout: float) -> bool:
        return self._gates.reached(gate, timeout)

    def gate_open(self, gate: int) -> None:
        self._gates.open(gate)

    def graph_create(self, steps: Sequence[GraphStep]) -> int:
        with self._capturing:
            graph = instantiate(self.calls, *self.capture(steps))
        self._graphs[graph.executable] = graph
        return graph.executable

    def capture(self, steps: Sequence[GraphStep]) -> tuple[int, list[int]]:
        return capture_graph(self, self.calls, steps, self.capture_stream_create, self.capture_stream_destroy)

    def graph_replace(self, graph: int, position: int, run: Callable[[int], object]) -> bool:
        with self._capturing:
            template, (node,) = self.capture([GraphStep(run, 0, ())])
        captured = self._graphs[graph]
        copy = functools.partial(self.copy_node, graph, captured.nodes[position], node, run)
        with self._launching_graph:
            return replace_node(self.calls, captured, position, template, node, copy)

    def copy_node(self, graph: int, old: int, new: int, run: Callable[[int], object], kind: str) -> bool:
        """Make a node of an executable graph do what `new` does, which was captured from `run`."""
        is_launch = kind == "Kernel"
        description = self.kernel_node(0, LaunchRecord(())) if is_launch else create_string_buffer(_NODE_ROOM)
        getattr(self.calls, f"Graph{kind}NodeGetParams")(new, description)
        update = getattr(self.calls, f"GraphExec{kind}NodeSetParams")
        update(graph, old, description, *(() if is_launch else self.node_context))
        return True

    def graph_launch(self, graph: int, stream: int) -> None:
        locked(self._launching_graph, self._launch_graph, graph, stream)

    def graph_update(self, graph: int, position: int, function: int, record: LaunchRecord) -> bool:
        node, description = self._graphs[graph].nodes[position], self.kernel_node(function, record)
        with self._launching_graph:
            self.calls.GraphExecKernelNodeSetParams(graph, node, byref(description))
        return True

    @abstractmethod
    def kernel_node(self, function: int, record: LaunchRecord) -> Structure:
        """The launch, as the driver's graphs describe one."""

    def graph_destroy(self, graph: int) -> None:
        if graph in self._graphs:  # else this is a second try
            self.calls.GraphDestroy(self._graphs[graph].template)
            del self._graphs[graph]
        self.calls.GraphExecDestroy(graph)

    def peer_can_access(self, peer: Backend) -> bool:
        assert isinstance(peer, DriverBackend)
        return bool(out(c_int, self.calls.DeviceCanAccessPeer, self.index, peer.index))

    def peer_enable(self, peer: Backend) -> None:
        assert isinstance(peer, DriverBackend)
        try:
            self.enable_peer_access(peer)
        except DeviceError as error:
            if error.code != Constant.PEER_ACCESS_ALREADY_ENABLED:
                raise

    @abstractmethod
    def enable_peer_access(self, peer: "DriverBackend") -> None: ...

    def ipc_export_memory(self, pointer: int) -> bytes:
        handle = IpcHandle()
        self.calls.IpcGetMemHandle(byref(handle), pointer)
        return bytes(handle)

    def ipc_open_memory(self, handle: bytes) -> int:
        flags = Constant.IPC_LAZY_ENABLE_PEER_ACCESS
        return int(out(c_void_p, self.calls.IpcOpenMemHandle, IpcHandle.from_buffer_copy(handle), flags))

    def ipc_close_memory(self, pointer: int) -> None:
        self.calls.IpcCloseMemHandle(pointer)

    def ipc_export_event(self, event: int) -> bytes:
        handle = IpcHandle()
        self.calls.IpcGetEventHandle(byref(handle), event)
        return bytes(handle)

    def ipc_open_event(self, handle: bytes) -> int:
        return int(out(c_void_p, self.calls.IpcOpenEventHandle, IpcHandle.from_buffer_copy(handle)))

    def external_memory_open(self, descriptor: int, size: int, dedicated: bool) -> int:
        return self._imports.open_memory(descriptor, size, dedicated)

    def external_memory_close(self, pointer: int) -> None:
        self._imports.close_memory(pointer)

    def semaphore_open(self, descriptor: int, timeline: bool) -> int:
        return self._imports.open_semaphore(descriptor, timeline)

    def semaphore_close(self, semaphore: int) -> None:
        self.calls.DestroyExternalSemaphore(semaphore)

    def semaphore_wait(self, semaphore: int, value: int, stream: int) -> None:
        self._imports.wait(semaphore, value, stream)

    def semaphore_signal(self, semaphore: int, value: int, stream: int) -> None:
        self._imports.signal(semaphore, value, stream)
