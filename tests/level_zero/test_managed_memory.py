"""Managed memory is in the stream's order, which Intel's shared allocations are not."""

import numpy as np

from gpuabstract.testing.conformance.support import KERNELS, held


def test_a_kernel_sees_what_a_call_wrote_and_the_host_sees_its_result(gpu_device, gpu_stream):
    count = gpu_device.compile(KERNELS / "basic.cu").kernel("count")
    counter = gpu_stream.zeros(1, np.uint32, memory="managed")
    gpu_stream.synchronize()
    array = np.asarray(counter)
    with held(gpu_stream):
        gpu_stream.call(array.fill, 40)
        count.launch(gpu_stream, 1, 1, 1, counter)
    gpu_stream.synchronize()
    assert array[0] == 41


def test_a_system_call_can_read_it_after_the_device_has(gpu_stream, tmp_path):
    buffer = gpu_stream.empty(1 << 16, np.uint8, memory="managed")
    gpu_stream.fill(buffer, 7)
    gpu_stream.synchronize()
    with open(tmp_path / "file", "wb") as file:
        file.write(np.asarray(buffer))
    assert (tmp_path / "file").read_bytes() == b"\7" * (1 << 16)


def test_it_is_told_from_pinned_memory(gpu_device, gpu_stream):
    buffers = [gpu_stream.empty(100, np.uint8, memory=memory) for memory in 2 * ("managed", "pinned")]
    found = [gpu_device.pointer_info(buffer.ptr + 99) for buffer in buffers]
    assert found == 2 * [("managed", gpu_device.index), ("pinned", None)]
