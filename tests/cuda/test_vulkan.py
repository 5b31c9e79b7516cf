"""Memory and semaphores that Vulkan exported on the same GPU."""

import ctypes.util
import os

import pytest
from vulkan import Vulkan

from gpuabstract.testing.conformance.support import PATIENCE, assert_same, held, pause, random_values

COUNT = 1 << 20
SIZE = 4 * COUNT
SOURCE = """__global__ void step(unsigned* words) {
    unsigned& x = words[blockIdx.x * blockDim.x + threadIdx.x];
    x = 3 * x + 1;
}"""


@pytest.fixture(scope="module")
def vulkan(gpu_device):
    if not ctypes.util.find_library("vulkan"):
        pytest.skip("Vulkan's loader is not installed")
    return Vulkan(gpu_device.properties.uuid)


def descriptors():
    return len(os.listdir("/proc/self/fd"))


@pytest.mark.parametrize("dedicated", [False, True])
@pytest.mark.parametrize("timeline", [False, True])
def test_each_reads_what_the_other_wrote(gpu_device, gpu_stream, vulkan, timeline, dedicated):
    step = gpu_device.compile(SOURCE).kernel("step")
    shared, descriptor, size = vulkan.exported_buffer(SIZE, dedicated)
    (source, values), (target, results) = vulkan.host_buffer(SIZE), vulkan.host_buffer(SIZE)
    (written, first), (stepped, second) = (vulkan.exported_semaphore(timeline) for _ in range(2))
    start, end = vulkan.semaphore(timeline=True), vulkan.semaphore(timeline=True)
    memory = gpu_device.import_memory(descriptor, size, dedicated=dedicated).view("u4")
    ours = [gpu_device.import_semaphore(each, timeline) for each in (first, second)]
    for each in (descriptor, first, second):
        os.close(each)
    for turn in range(1, 5):
        value, values[:] = (turn << 33) * timeline, random_values(COUNT, seed=turn)
        our_value = value if timeline else None
        vulkan.copy(shared, source, SIZE, shared, wait=(start, turn), signal=(written, value))
        try:
            gpu_stream.wait(ours[0], our_value)
            step.launch(gpu_stream, COUNT // 256, 256, memory)
            halfway = gpu_stream.record()
            pause()
            assert not halfway.done()
        finally:
            vulkan.signal(start, turn)
        with held(gpu_stream):
            step.launch(gpu_stream, COUNT // 256, 256, memory)
            gpu_stream.signal(ours[1], our_value)
            fence = vulkan.copy(target, shared, SIZE, shared, wait=(stepped, value), signal=(end, turn))
            halfway.synchronize(timeout=PATIENCE)
            assert not vulkan.is_done(fence, 0.03)
        assert vulkan.is_done(fence, PATIENCE)
        assert_same(results, 9 * values + 4)
    gpu_stream.synchronize()


def test_no_descriptor_leaks(gpu_device, vulkan):
    _, descriptor, size = vulkan.exported_buffer(SIZE)
    semaphores = {timeline: vulkan.exported_semaphore(timeline)[1] for timeline in (False, True)}
    counts = []
    for _ in range(20):
        gpu_device.import_memory(descriptor, size).close()
        with pytest.raises(ValueError, match="less than"):
            gpu_device.import_memory(descriptor, 64 * size)
        for timeline, each in semaphores.items():
            gpu_device.import_semaphore(each, timeline).close()
        gpu_device.synchronize()
        counts.append(descriptors())
    assert len(set(counts)) == 1, counts
