"""A launch skips the checks of a Buffer that it has just been given, and of no other."""

import numpy as np
import pytest

from gpuabstract.testing.conformance.support import KERNELS, assert_holds


@pytest.fixture
def count(gpu_device):
    return gpu_device.compile(KERNELS / "basic.cu").kernel("count")


@pytest.mark.parametrize("grid", [1, (1, 1), [1]], ids=str)
def test_a_repeat_on_another_stream_is_noted_in_the_buffer(gpu_device, gpu_stream, count, grid):
    # From inside, since the stream.call that would hold that stream back shuts the hot path.
    counter = gpu_stream.zeros(1, np.uint32)
    with gpu_device.stream() as other:
        for stream in (gpu_stream, other):
            count.launch(stream, grid, 1, 1, counter)
            assert stream._queue.track in counter._resource.usage.tracks
            stream.synchronize()
    assert_holds(gpu_stream, counter, 2)


def test_another_buffer_at_the_same_address_is_checked(gpu_device, gpu_stream, count):
    gpu_device.pool.trim()
    with gpu_stream.zeros(1, np.uint32) as counter:
        address = counter.ptr
        count.launch(gpu_stream, 1, 1, 1, counter)
    successor = gpu_stream.zeros(1, np.float32)
    assert successor.ptr == address
    with pytest.raises(TypeError, match="float32"):
        count.launch(gpu_stream, 1, 1, 1, successor)
