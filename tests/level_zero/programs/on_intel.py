"""Makes every kind of call on Intel's driver, which executes nothing. Its arguments are images to load."""

import ctypes
import sys
from pathlib import Path

import numpy as np

import gpuabstract as gpu
from gpuabstract.compiler import Image
from gpuabstract.compiler.dtypes import dtype_of
from gpuabstract.kernels.pointers import is_view
from gpuabstract.testing.conformance.support import GIB, MEMORIES, raises

device = gpu.device()
assert device.properties.name.startswith("Intel")
assert device.memory_info().free > 0
stream, urgent, idle = (device.stream(priority=priority) for priority in (0, -1, 1))
scratch = stream.zeros(1 << 16, np.uint8)
assert scratch.ptr >= 1 << 63


def argument(parameter):
    if parameter.pointer:
        return ctypes.c_void_p(scratch.ptr)
    if parameter.layout and is_view(parameter.layout):
        data, shape, _ = (field.layout for field in parameter.layout.fields)
        return stream.empty((1,) * (shape.size // 8), dtype_of(data.item))
    return np.void(bytes(parameter.size)) if parameter.type == "struct" else 0


launched = 0
for path in map(Path, sys.argv[1:]):
    module = device.load(path)
    for name, _, signature in Image.from_bytes(module.image).kernels:
        kernel = module.kernel(name, signature=str(signature) if name == "overloaded" else None)
        assert kernel.occupancy(32) >= 1
        kernel.launch(stream, 2, 32, *map(argument, signature), shared=128)
        launched += 1
    if path.stem == "basic":
        basic = module
    if path.stem == "modules":
        assert stream.to_host(module.variable("weights", np.float32)).shape == (4,)
        with raises(gpu.NotFoundError):
            module.variable("absent", np.int32)

for memory in MEMORIES:
    buffer = stream.to_device(np.arange(100), memory=memory)
    assert device.pointer_info(buffer.ptr + 8).memory == memory
    for dtype in (np.uint8, np.uint16, np.uint32, np.uint64, np.complex128, "S3"):
        stream.fill(stream.empty(100, dtype, memory=memory)[1:], b"abc" if dtype == "S3" else 7)
    stream.copy(buffer[:50], buffer[50:])
    stream.to_host(buffer)
stream.prefetch(buffer, to="device")
stream.fill(stream.empty(5 * GIB, np.uint8)[-16:], 1)
with raises(gpu.OutOfMemoryError):
    stream.empty(1 << 50, np.uint8)
with device.pin(np.zeros(10_000)[1:]) as pinned:
    stream.fill(pinned, 1)

start, end = (stream.record(device.event(timing=True)) for _ in range(2))
end.seconds_since(start)
urgent.wait(end)
if device.supports("ipc_events"):
    shared = stream.record(device.event(ipc=True))
    idle.wait(shared)
    shared.ipc_handle()
if device.supports("ipc_memory"):
    scratch.ipc_handle()
for _ in range(100):  # events that are used again behave differently from new ones
    urgent.record().synchronize()
    stream.call(int)
    stream.synchronize()

count, counter = basic.kernel("count"), stream.zeros(1, np.uint32)
for preference in ("shared", "l1", "none"):
    count.prefer_cache(preference)
count.launch_cooperative(stream, 1, 64, 1, counter)
count.launch(stream, 1, count.attributes.max_threads_per_block, 1, counter)
basic.kernel("reverse").launch(
    stream, 1, 64, 0, counter, shared=device.properties.max_shared_memory_per_block
)
with stream.capture() as graph:
    stream.fill(counter, 0)
    count.launch(stream, 1, 1, 1, counter)
    stream.copy(scratch[:4].view(np.uint32), counter)
for target in (stream, stream, urgent):
    graph.launch(target)
device.synchronize()
print(launched, "kernels; IPC:", device.supports("ipc_memory"))
