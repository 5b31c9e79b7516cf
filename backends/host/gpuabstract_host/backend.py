"""The Backend interface on the CPU."""

import ctypes
import functools
import itertools
import threading
import time
from collections.abc import Sequence
from types import SimpleNamespace
from typing import TypeVar

from gpuabstract.compiler import Parameter, formats
from gpuabstract.errors import DeviceError, DeviceFaultError
from gpuabstract.plugin import (
    FEATURES,
    Backend,
    GraphStep,
    KernelAttributes,
    LaunchRecord,
    Memory,
    MemoryInfo,
    PointerInfo,
)
from gpuabstract.plugin.backend import ReadyCall
from gpuabstract_host import abi, api, architectures, libc, properties, semaphores, strided
from gpuabstract_host.api import entry
from gpuabstract_host.engine import Engine, Launch
from gpuabstract_host.events import Event, SharedEvent
from gpuabstract_host.memory import Heap
from gpuabstract_host.modules import Module
from gpuabstract_host.streams import Barrier, Mark, Queue, Recording, Stream

T = TypeVar("T")

_DLPACK_CPU = 1
_PRIORITIES = range(-100, 101)
_handles = itertools.count(0x1000)  # small numbers mean default streams to other libraries


class Table(dict[int, T]):
    """Objects by handle."""

    def add(self, thing: T) -> int:
        handle = next(_handles)
        self[handle] = thing
        return handle

    def remove(self, handle: int) -> T:
        thing = self[handle]
        del self[handle]
        return thing

    def __missing__(self, handle: int) -> T:
        raise DeviceError(f"{handle:#x} is not a live handle", "host")


class HostBackend(Backend):
    handle = 0
    features = frozenset(FEATURES) - {"cache_preference", "shared_memory_preference", "peer_access"}
    formats = (formats.SHARED_OBJECT,)
    inline_upload_bytes = 64 << 10
    wants_staging = False

    def __init__(self, guards_memory: bool = False) -> None:
        self.properties = properties.device_properties()
        self.dlpack_types = {"device": _DLPACK_CPU, "pinned": _DLPACK_CPU, "managed": _DLPACK_CPU}
        self.api = api.dispatcher(self)
        self._heap = Heap(guards_memory)
        self._engine = Engine(self.properties.compute_units)
        self._fault = self._engine.fault
        self._fault_message = ""
        self._streams = Table[Stream]()
        self._queues = Table[Queue]()  # the streams, and the graphs that are being made
        self._events = Table[Event]()
        self._gates = Table[tuple[Mark, threading.Event]]()
        self._graphs = Table[Recording]()
        self._modules = Table[Module]()
        self._semaphores = Table[semaphores.Binary | semaphores.Timeline]()

    def synchronize(self) -> None:
        for mark in [stream.mark() for stream in self._streams.copy().values()]:
            while not self._unless_faulted(mark.wait(0.05)):
                pass

    def _unless_faulted(self, result: bool) -> bool:
        """Only waits raise a fault, so where it shows does not depend on timing. Later work is dropped."""
        if not self._fault.state:
            return result
        if not self._fault_message:
            while self._fault.state != abi.FAULT_WRITTEN:
                time.sleep(0)
            for stream in self._streams.copy().values():
                stream.settle()
            self._fault_message = self._engine.describe_fault()
        raise DeviceFaultError(self._fault_message, "host")

    # Streams

    @entry("StreamCreate", results=1)
    def stream_create(self, priority: int) -> int:
        stream = Stream(self._engine, min(max(priority, _PRIORITIES[0]), _PRIORITIES[-1]))
        handle = self._streams.add(stream)
        self._queues[handle] = stream
        return handle

    @entry("StreamDestroy")
    def stream_destroy(self, stream: int) -> None:
        self._queues.remove(stream)
        self._streams.remove(stream).close()

    def stream_synchronize(self, stream: int, timeout: float) -> bool:
        return bool(self._stream_synchronize(stream, timeout))

    @entry("StreamSynchronize", results=1)
    def _stream_synchronize(self, stream: int, timeout: float) -> int:
        return self._unless_faulted(self._streams[stream].mark().wait(timeout))

    @entry("StreamWaitEvent")
    def stream_wait_event(self, stream: int, event: int) -> None:
        if mark := self._events[event].pending():
            self._queues[stream].submit(Barrier(mark))

    def stream_is_own(self, stream: int) -> bool:
        return stream in self._streams

    # Events

    @entry("EventCreate", results=1)
    def event_create(self, timing: bool, ipc: bool) -> int:
        return self._events.add(SharedEvent(timing) if ipc else Event(timing))

    @entry("EventDestroy")
    def event_destroy(self, event: int) -> None:
        self._events.remove(event).close()

    @entry("EventRecord")
    def event_record(self, event: int, stream: int) -> None:
        self._events[event].record(self._streams[stream])

    def event_synchronize(self, event: int, timeout: float) -> bool:
        return bool(self._event_synchronize(event, timeout))

    @entry("EventSynchronize", results=1)
    def _event_synchronize(self, event: int, timeout: float) -> int:
        mark = self._events[event].pending()
        return self._unless_faulted(mark is None or mark.wait(timeout))

    def event_elapsed(self, start: int, end: int) -> float:
        first, last = self._events[start].time(), self._events[end].time()
        if first is None or last is None:
            raise DeviceError("the event has been recorded again, and is not done", "host")
        return last - first

    # Memory

    def mem_info(self) -> MemoryInfo:
        return MemoryInfo(*self._mem_info())

    @entry("MemGetInfo", results=2)
    def _mem_info(self) -> Sequence[int]:
        return self._heap.info()

    @entry("MemAlloc", results=1)
    def mem_alloc(self, size: int, memory: Memory) -> int:
        return self._heap.allocate(size, memory)

    @entry("MemFree")
    def mem_free(self, pointer: int, memory: Memory) -> None:
        if not self._fault.state:  # a kernel that was running at the fault may never end
            self._heap.free(pointer)

    @entry("Memcpy")
    def memcpy(self, dst: int, src: int, size: int, stream: int) -> None:
        self._queues[stream].submit(functools.partial(libc.copy, dst, src, size))

    @entry("MemUpload")
    def upload(self, dst: int, data: bytes, stream: int) -> None:
        self._queues[stream].submit(functools.partial(libc.copy, dst, bytes(data), len(data)))

    def memset(self, pointer: int, pattern: bytes, count: int, stream: int) -> None:
        self.fill(pointer, pattern, count, stream)

    @entry("MemFill")
    def fill(self, pointer: int, pattern: bytes, count: int, stream: int) -> None:
        self._queues[stream].submit(functools.partial(libc.fill, pointer, pattern, count))

    @entry("MemcpyStrided")
    def copy_strided(
        self,
        dst: int,
        dst_strides: tuple[int, ...],
        src: int,
        src_strides: tuple[int, ...],
        shape: tuple[int, ...],
        itemsize: int,
        stream: int,
    ) -> None:
        copy = functools.partial(strided.copy, dst, dst_strides, src, src_strides, shape, itemsize)
        self._queues[stream].submit(copy)

    @entry("MemFillStrided")
    def fill_strided(
        self, pointer: int, strides: tuple[int, ...], shape: tuple[int, ...], pattern: bytes, stream: int
    ) -> None:
        self._queues[stream].submit(functools.partial(strided.fill, pointer, strides, shape, pattern))

    def pointer_info(self, pointer: int) -> PointerInfo:
        memory = self._heap.kind_of(pointer)
        if memory is None and any(module.holds(pointer) for module in self._modules.copy().values()):
            memory = "device"
        return PointerInfo(memory, 0) if memory else PointerInfo("pageable", None)

    @entry("HostRegister", results=1)
    def host_register(self, address: int, size: int) -> int:
        return self._heap.pin(address, size)

    @entry("HostUnregister")
    def host_unregister(self, address: int) -> None:
        self._heap.unpin(address)

    def mem_prefetch(self, pointer: int, size: int, to_host: bool, stream: int) -> None:
        self._queues[stream].submit(functools.partial(libc.populate, pointer, size))

    # Modules and kernels. A function's handle is the address of its abi.Kernel.

    def rank_architecture(self, architecture: str) -> int | None:
        levels = architectures.runnable()
        return levels.index(architecture) if architecture in levels else None

    def module_load(self, binary: bytes) -> tuple[int, str]:
        return self._module_load(binary), ""

    @entry("ModuleLoad", results=1)
    def _module_load(self, binary: bytes) -> int:
        module = Module(binary)
        self._engine.adopt(module)
        return self._modules.add(module)

    @entry("ModuleUnload")
    def module_unload(self, module: int) -> None:
        loaded = self._modules.remove(module)
        if loaded is not self._engine.source and not self._fault.state:
            loaded.unload()

    def module_kernels(self, module: int) -> Sequence[str]:
        return list(self._modules[module].kernels)

    @entry("ModuleGetFunction", results=1)
    def module_get_function(self, module: int, symbol: str) -> int:
        return ctypes.addressof(self._modules[module].kernel(symbol))

    def module_get_global(self, module: int, symbol: str) -> tuple[int, int]:
        address, size = self._module_get_global(module, symbol)
        return address, size

    @entry("ModuleGetGlobal", results=2)
    def _module_get_global(self, module: int, symbol: str) -> Sequence[int]:
        return self._modules[module].variable(symbol)

    def module_parameters(self, module: int, symbol: str) -> Sequence[Parameter]:
        code = self._modules[module].kernel(symbol).code.contents
        return [Parameter("unknown", size) for size in code.parameter_sizes[: code.parameter_count]]

    def function_attributes(self, function: int) -> KernelAttributes:
        return properties.kernel_attributes(abi.Kernel.from_address(function))

    def function_occupancy(self, function: int, block: int, shared: int) -> int:
        return 1

    def launch_kernel(self, function: int, record: LaunchRecord) -> None:
        self._launch(Launch(function, record))

    def launcher(self, function: int, record: LaunchRecord) -> ReadyCall:
        return functools.partial(self.api.unchecked("LaunchKernel"), Launch(function, record))

    def recover(self, call: ReadyCall, status: int) -> None:
        raise self.api.error("LaunchKernel", status)

    @entry("LaunchKernel")
    def _launch(self, launch: Launch) -> None:
        self._queues[launch.stream[0]].submit(launch.head + launch.body)

    # Gates

    @entry("GateCreate", results=1)
    def gate_create(self, stream: int) -> int:
        queue, opened = self._streams[stream], threading.Event()
        return self._gates.add((Mark(queue, queue.submit(Barrier(opened))), opened))

    def gate_reached(self, gate: int, timeout: float) -> bool:
        return self._unless_faulted(self._gates[gate][0].wait(timeout))

    def gate_open(self, gate: int) -> None:
        self._gates.remove(gate)[1].set()

    # Graphs. Their steps run one by one, since a single launch can use every core.

    @entry("GraphCreate", results=1)
    def graph_create(self, steps: Sequence[GraphStep]) -> int:
        recording = self._new_recording()
        stream = self._queues.add(recording)
        try:
            for step in steps:
                recording.start_step(step)
                step.run(stream)
        finally:
            del self._queues[stream]
        return self._graphs.add(recording)

    def _new_recording(self) -> Recording:
        return Recording()

    @entry("GraphLaunch")
    def graph_launch(self, graph: int, stream: int) -> None:
        self._queues[stream].submit(self._graphs[graph].operations())

    def graph_update(self, graph: int, position: int, function: int, record: LaunchRecord) -> bool:
        self._graph_update(graph, position, Launch(function, record))
        return True

    @entry("GraphUpdate")
    def _graph_update(self, graph: int, position: int, launch: Launch) -> None:
        self._graphs[graph].replace_step(position, launch.head + launch.body)

    @entry("GraphDestroy")
    def graph_destroy(self, graph: int) -> None:
        self._graphs.remove(graph)

    # Other processes

    def ipc_export_memory(self, pointer: int) -> bytes:
        self._share(pointer)
        return self._heap.export(pointer)

    @entry("IpcShareMemory")
    def _share(self, pointer: int) -> None:
        self._heap.export(pointer)

    @entry("IpcOpenMemory", results=1)
    def ipc_open_memory(self, handle: bytes) -> int:
        return self._heap.open(handle)

    def ipc_close_memory(self, pointer: int) -> None:
        self.mem_free(pointer, "device")

    def ipc_export_event(self, event: int) -> bytes:
        shared = self._events[event]
        if not isinstance(shared, SharedEvent):
            raise DeviceError("only an event that was made with ipc=True can be shared", "host")
        return shared.file.handle

    @entry("IpcOpenEvent", results=1)
    def ipc_open_event(self, handle: bytes) -> int:
        return self._events.add(SharedEvent(handle=handle))

    # Other APIs

    @entry("ImportMemory", results=1)
    def external_memory_open(self, descriptor: int, size: int, dedicated: bool) -> int:
        return self._heap.map_file(descriptor, size)

    def external_memory_close(self, pointer: int) -> None:
        self.mem_free(pointer, "device")

    @entry("ImportSemaphore", results=1)
    def semaphore_open(self, descriptor: int, timeline: bool) -> int:
        return self._semaphores.add((semaphores.Timeline if timeline else semaphores.Binary)(descriptor))

    @entry("DestroySemaphore")
    def semaphore_close(self, semaphore: int) -> None:
        self._semaphores.remove(semaphore).close()

    @entry("WaitSemaphore")
    def semaphore_wait(self, semaphore: int, value: int, stream: int) -> None:
        wait = functools.partial(self._semaphores[semaphore].wait, value)
        self._queues[stream].submit(Barrier(SimpleNamespace(wait=wait)))

    @entry("SignalSemaphore")
    def semaphore_signal(self, semaphore: int, value: int, stream: int) -> None:
        self._queues[stream].submit(functools.partial(self._semaphores[semaphore].signal, value))
