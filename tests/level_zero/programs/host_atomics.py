"""On a device that has no atomics for host memory, where one ends the process."""

from pathlib import Path

import numpy as np

import gpuabstract as gpu
from gpuabstract.testing.conformance.support import raises

device = gpu.device()
stream = device.stream()
module = device.compile(Path("kernels/atomics.cu"))
zeros = stream.zeros(2, np.int64, memory="pinned")
PAIR = np.dtype([("padding", "i4"), ("input", "u8"), ("counter", "u8")], align=True)


def launch(name, counter):
    arguments = (
        [np.array((0, zeros.ptr, counter.ptr), PAIR)[()]] if name == "in_a_struct" else [zeros, counter]
    )
    module.kernel(name).launch(stream, 1, 1, *arguments)


for name in (
    *("direct", "narrow", "walking", "as_number", "from_an_array", "from_shared_memory"),
    *("after_a_return", "recursive", "in_a_struct"),
):
    for memory in ("pinned", "managed"):
        with raises(gpu.NotSupportedError, "argument 1" if name == "in_a_struct" else "argument 2"):
            launch(name, stream.zeros(8, np.int32, memory=memory)[4:])
            stream.synchronize()
    counter = stream.zeros(4, np.int32)
    launch(name, counter)
    assert stream.to_host(counter)[0], name

counter = stream.zeros(1, np.int32, memory="managed")
launch("elsewhere", counter)
assert stream.to_host(counter)[0] == 1

table = stream.to_device(np.array([counter.ptr], np.uint64), memory="managed")
with raises(gpu.NotSupportedError, "atomic"):
    module.kernel("through_a_table").launch(stream, 1, 1, table)
print("refused")
