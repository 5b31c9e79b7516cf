"""What a launch remembers about earlier arguments never stands in for a check."""

import numpy as np
import pytest

from gpuabstract.testing.conformance.support import KERNELS


@pytest.fixture
def count(gpu_device):
    return gpu_device.compile(KERNELS / "basic.cu").kernel("count")


def test_another_buffer_at_the_same_address_is_checked(gpu_device, gpu_stream, count):
    gpu_device.pool.trim()
    with gpu_stream.zeros(1, np.uint32) as counter:
        address = counter.ptr
        count.launch(gpu_stream, 1, 1, 1, counter)
    successor = gpu_stream.zeros(1, np.float32)
    assert successor.ptr == address
    with pytest.raises(TypeError, match="float32"):
        count.launch(gpu_stream, 1, 1, 1, successor)
