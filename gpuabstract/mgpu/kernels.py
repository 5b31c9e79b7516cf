"""The mgpu functions for modules and launches."""

import ctypes
import threading

import numpy as np

from gpuabstract import Kernel, Module
from gpuabstract.compiler import Parameter
from gpuabstract.compiler.signature import NUMBERS
from gpuabstract.errors import NotSupportedError
from gpuabstract.kernels.structs import Packed
from gpuabstract.mgpu import addresses, assembly
from gpuabstract.mgpu.addresses import pointer, unsigned
from gpuabstract.mgpu.functions import default_device, stream_of
from gpuabstract.mgpu.handles import Handles

_modules = Handles[tuple[Module, dict[str, int]]]("module")  # with the handles of its functions
_functions = Handles[Kernel]("function")
_lock = threading.RLock()


def mgpuModuleLoad(data: int | bytes, size: int) -> int:
    """Load anything that `device.load` takes."""
    return _modules.add((default_device().load(_module_data(data, size)), {}))


def mgpuModuleLoadJIT(data: int | bytes | str, opt_level: int, size: int | None = None) -> int:
    """Load PTX, or SPIR-V as text or as a binary. The driver chooses how much to optimise."""
    data = data.encode() if isinstance(data, str) else data
    if size is not None:
        data = _module_data(data, size)
    elif not isinstance(data, bytes):
        data = assembly.read(pointer(data, "the module's data"))
    binary = assembly.to_loadable(data)
    return mgpuModuleLoad(binary, len(binary))


def _module_data(data: int | bytes, size: int) -> bytes:
    size = unsigned(size, "the size")
    if not isinstance(data, bytes):
        return addresses.host_bytes(pointer(data, "the module's data"), size).tobytes()
    if size > len(data):
        raise ValueError(f"the module's data has {len(data)} bytes, not {size}")
    return data[:size]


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
    if count != len(kernel.signature):
        raise TypeError(
            f"{kernel.name}({kernel.signature}) takes {len(kernel.signature)} arguments, and got {count}"
        )
    grid, block = (grid_x, grid_y, grid_z), (block_x, block_y, block_z)
    kernel.launch(stream_of(stream), grid, block, *_arguments(kernel, params, extra), shared=shared)


def mgpuLaunchKernelCooperative(
    function: int,
    grid_x: int,
    grid_y: int,
    grid_z: int,
    cluster_x: int,
    cluster_y: int,
    cluster_z: int,
    block_x: int,
    block_y: int,
    block_z: int,
    shared: int,
    stream: int | None,
    params: int | None,
    extra: int | None,
) -> None:
    """Launch with all blocks resident at once. The cluster's sizes are 0, for none."""
    kernel = _functions[function]
    if not {cluster_x, cluster_y, cluster_z} <= {0, 1}:
        raise NotSupportedError(f"{kernel.name}: clusters of blocks are not offered")
    grid, block = (grid_x, grid_y, grid_z), (block_x, block_y, block_z)
    kernel.launch_cooperative(
        stream_of(stream), grid, block, *_arguments(kernel, params, extra), shared=shared
    )


def _arguments(kernel: Kernel, params: int | None, extra: int | None) -> list[object]:
    if extra:
        raise NotSupportedError(f"{kernel.name}: arguments are given in params, and extra must be null")
    count = len(kernel.signature)
    places = (ctypes.c_size_t * count).from_address(pointer(params, "params")) if count else ()
    return list(map(_argument, kernel.signature, places))


def _argument(parameter: Parameter, place: int) -> object:
    data = (ctypes.c_char * parameter.size).from_address(pointer(place, "an entry of params"))
    if parameter.pointer:
        return ctypes.c_void_p(addresses.on_device(int.from_bytes(data, "little")))
    if parameter.type == "bfloat16":
        return np.frombuffer(b"\0\0" + data.raw, np.float32)[0]
    return np.frombuffer(data.raw, parameter.type)[0] if parameter.type in NUMBERS else Packed(data.raw)


def _text(text: int | bytes | str, what: str) -> bytes:
    if isinstance(text, str):
        text = text.encode()
    return text.partition(b"\0")[0] if isinstance(text, bytes) else ctypes.string_at(pointer(text, what))
