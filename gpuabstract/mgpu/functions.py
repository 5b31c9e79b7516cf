"""The functions that MLIR's `gpu` dialect is lowered to. Handles and pointers are integers."""

import ctypes
import threading

import numpy as np

import gpuabstract
from gpuabstract import Buffer, Device, Event, Kernel, Module, Stream
from gpuabstract.compiler import Parameter
from gpuabstract.compiler.signature import NUMBERS
from gpuabstract.errors import NotSupportedError
from gpuabstract.mgpu import addresses, assembly, internals, memrefs
from gpuabstract.mgpu.addresses import pointer, unsigned
from gpuabstract.mgpu.handles import Handles

_streams = Handles[Stream]("stream")
_events = Handles[Event]("event")
_modules = Handles[tuple[Module, dict[str, int]]]("module")  # with the handles of its functions
_functions = Handles[Kernel]("function")
_null_streams: dict[Device, Stream] = {}
_thread = threading.local()
_lock = threading.RLock()

# Devices


def mgpuSetDefaultDevice(index: int) -> None:
    """Choose the device on which this thread creates streams, events and modules."""
    _thread.device = gpuabstract.device(index=unsigned(index, "the device's index", 31))


def default_device() -> Device:
    return getattr(_thread, "device", None) or gpuabstract.device()


# Streams and events


def mgpuStreamCreate() -> int:
    return _streams.add(default_device().stream())


def mgpuStreamDestroy(stream: int) -> None:
    """Wait for the stream's work, and release it."""
    closing = _streams[stream]
    try:
        closing.close()  # while it is still listed, since frees must see its work
    finally:
        if internals.is_closed(closing):  # not so after Ctrl-C
            _streams.pop(stream)


def mgpuStreamSynchronize(stream: int | None) -> None:
    _stream(stream).synchronize()


def mgpuStreamWaitEvent(stream: int | None, event: int) -> None:
    """Make the stream's later work wait for the event's latest record. The host does not wait."""
    _stream(stream).wait(_events[event])


def mgpuEventCreate() -> int:
    return _events.add(default_device().event())


def mgpuEventDestroy(event: int) -> None:
    _events.pop(event).close()


def mgpuEventSynchronize(event: int) -> None:
    _events[event].synchronize()


def mgpuEventRecord(event: int, stream: int | None) -> None:
    _stream(stream).record(_events[event])


def _stream(handle: int | None) -> Stream:
    if handle is not None and handle != 0:
        return _streams[handle]
    device = default_device()
    with _lock:
        stream = _null_streams.get(device)
        if stream is None or internals.is_closed(stream):  # device.reset closes it
            stream = _null_streams[device] = device.stream()
        return stream


def _close_after_work(buffer: Buffer) -> None:
    """A kernel can find an address anywhere, so every stream of the device may be using the buffer."""
    streams = (*_streams.open.copy().values(), *_null_streams.copy().values())
    internals.keep_for(buffer, [stream for stream in streams if stream.device is buffer.device])
    buffer.close()


# Memory


def mgpuMemAlloc(size: int, stream: int | None = 0, host_shared: bool = False) -> int:
    """Device memory, or managed memory with `host_shared`. A size of 0 gives a null pointer."""
    size = unsigned(size, "the size")
    buffer = _stream(stream).empty(size, np.uint8, "managed" if host_shared else "device")
    if not size:
        return 0
    address = internals.address_of(buffer)
    addresses.allocated.add(address, buffer)
    return address


def mgpuMemFree(address: int | None, stream: int | None = 0) -> None:
    """Free the memory once the work that is now on any stream is over. The host does not wait."""
    if stream:
        _stream(stream)
    if address:
        _close_after_work(addresses.allocated.pop(unsigned(address, "the address")))


def mgpuMemcpy(dst: int, src: int, size: int, stream: int | None) -> None:
    """Copy bytes between any kinds of memory. With pageable memory, it is done with that on return."""
    queue, size = _stream(stream), unsigned(size, "the size")
    if not size:
        return
    target = addresses.resolve(queue.device, dst, size, "the destination")
    source = addresses.resolve(queue.device, src, size, "the source")
    if isinstance(target, Buffer) or isinstance(source, Buffer):
        queue.copy(target, source)
    else:
        queue.synchronize()
        target[:] = source


def mgpuMemset32(dst: int, value: int, count: int, stream: int | None) -> None:
    _memset(dst, value, count, stream, 4)


def mgpuMemset16(dst: int, value: int, count: int, stream: int | None) -> None:
    _memset(dst, value, count, stream, 2)


def _memset(dst: int, value: int, count: int, stream: int | None, item_bytes: int) -> None:
    queue, value = _stream(stream), unsigned(value, "the value", 8 * item_bytes)
    if size := unsigned(count, "the count") * item_bytes:
        target = addresses.resolve(queue.device, dst, size, "the destination")
        if not isinstance(target, Buffer):
            raise ValueError(f"the device cannot fill {dst:#x}: it is host memory that is not registered")
        queue.fill(target.view(f"u{item_bytes}"), value)


def mgpuMemHostRegister(address: int, size: int) -> None:
    """Let kernels and asynchronous copies use host memory. Unregister it before it is freed."""
    if size := unsigned(size, "the size"):
        address = pointer(address, "the address")
        addresses.registered.add(address, default_device().pin(addresses.host_bytes(address, size)))


def mgpuMemHostUnregister(address: int) -> None:
    """Wait for the work that is now on any stream, and end the registration."""
    _close_after_work(addresses.registered.pop(unsigned(address, "the address")))


def mgpuMemHostRegisterMemRef(rank: int, descriptor: int, item_bytes: int) -> None:
    mgpuMemHostRegister(*memrefs.extent(rank, descriptor, item_bytes))


def mgpuMemHostUnregisterMemRef(rank: int, descriptor: int, item_bytes: int) -> None:
    address, size = memrefs.extent(rank, descriptor, item_bytes)
    if size:
        mgpuMemHostUnregister(address)


# Modules and launches


def mgpuModuleLoad(data: int | bytes, size: int) -> int:
    """Load anything that `device.load` takes."""
    size = unsigned(size, "the size")
    if not isinstance(data, bytes):
        data = addresses.host_bytes(pointer(data, "the module's data"), size).tobytes()
    if size > len(data):
        raise ValueError(f"the module's data has {len(data)} bytes, not {size}")
    return _modules.add((default_device().load(data[:size]), {}))


def mgpuModuleLoadJIT(data: int | bytes | str, opt_level: int) -> int:
    """Load PTX or SPIR-V assembly that ends with a zero byte. The driver chooses how much to optimise."""
    binary = assembly.to_binary(_text(data, "the module's text"))
    return mgpuModuleLoad(binary, len(binary))


def mgpuModuleUnload(module: int) -> None:
    """End the module and its functions. It leaves the device once its queued launches are over."""
    with _lock:
        loaded, functions = _modules.pop(module)
        for function in functions.values():
            _functions.pop(function)
    loaded.close()


def mgpuModuleGetFunction(module: int, name: int | bytes | str) -> int:
    name = _text(name, "the function's name").decode(errors="replace")
    with _lock:
        loaded, functions = _modules[module]
        if name not in functions:  # MLIR asks before every launch
            functions[name] = _functions.add(loaded.kernel(name))
        return functions[name]


def mgpuLaunchKernel(
    function: int,
    grid_x: int,
    grid_y: int,
    grid_z: int,
    block_x: int,
    block_y: int,
    block_z: int,
    shared: int,
    stream: int | None,
    params: int | None,
    extra: int | None,
    count: int,
) -> None:
    """`params` is the address of `count` pointers, one to each argument. `extra` must be null."""
    kernel = _functions[function]
    if extra:
        raise NotSupportedError(f"{kernel.name}: arguments are given in params, and extra must be null")
    if count != len(kernel.signature):
        raise TypeError(
            f"{kernel.name}({kernel.signature}) takes {len(kernel.signature)} arguments, and got {count}"
        )
    places = (ctypes.c_size_t * count).from_address(pointer(params, "params")) if count else ()
    arguments = map(_argument, kernel.signature, places)
    grid, block = (grid_x, grid_y, grid_z), (block_x, block_y, block_z)
    kernel.launch(_stream(stream), grid, block, *arguments, shared=shared)


def _argument(parameter: Parameter, place: int) -> object:
    data = (ctypes.c_char * parameter.size).from_address(pointer(place, "an entry of params"))
    if parameter.pointer:
        return ctypes.c_void_p(addresses.on_device(int.from_bytes(data, "little")))
    if parameter.type == "bfloat16":
        return np.frombuffer(b"\0\0" + data.raw, np.float32)[0]
    return np.frombuffer(data.raw, parameter.type)[0] if parameter.type in NUMBERS else data


def _text(text: int | bytes | str, what: str) -> bytes:
    if isinstance(text, str):
        text = text.encode()
    return text.partition(b"\0")[0] if isinstance(text, bytes) else ctypes.string_at(pointer(text, what))
