"""Memory and semaphores that Vulkan exported on the same GPU."""

import ctypes.util
import os

import pytest
from vulkan import Vulkan

from gpuabstract.testing.conformance.support import PATIENCE, assert_same, held, pause, random_values
from gpuabstract_cuda.backend import CudaBackend

COUNT = 1 << 20
SIZE = 4 * COUNT
SOURCE = """__global__ void step(unsigned long long address) {
    unsigned& x = ((unsigned*)address)[blockIdx.x * blockDim.x + threadIdx.x];
    x = 3 * x + 1;
}"""


@pytest.fixture(scope="module")
def vulkan(gpu_device):
    if not ctypes.util.find_library("vulkan"):
        pytest.skip("Vulkan's loader is not installed")
    return Vulkan(gpu_device.properties.uuid)


@pytest.fixture(scope="module")
def backend(gpu_device):
    return CudaBackend(gpu_device.index)


def descriptors():
    return len(os.listdir("/proc/self/fd"))


@pytest.mark.parametrize("dedicated", [False, True])
@pytest.mark.parametrize("timeline", [False, True])
def test_each_reads_what_the_other_wrote(gpu_device, gpu_stream, backend, vulkan, timeline, dedicated):
    step = gpu_device.compile(SOURCE).kernel("step")
    shared, descriptor, size = vulkan.exported_buffer(SIZE, dedicated)
    (source, values), (target, results) = vulkan.host_buffer(SIZE), vulkan.host_buffer(SIZE)
    (written, first), (stepped, second) = (vulkan.exported_semaphore(timeline) for _ in range(2))
    start, end = vulkan.semaphore(timeline=True), vulkan.semaphore(timeline=True)
    memory = backend.external_memory_open(descriptor, size, dedicated)
    ours = [backend.semaphore_open(each, timeline) for each in (first, second)]
    for each in (descriptor, first, second):
        os.close(each)
    for turn in range(1, 5):
        value, values[:] = (turn << 33) * timeline, random_values(COUNT, seed=turn)
        vulkan.copy(shared, source, SIZE, shared, wait=(start, turn), signal=(written, value))
        try:
            backend.semaphore_wait(ours[0], value, gpu_stream.handle)
            step.launch(gpu_stream, COUNT // 256, 256, memory)
            halfway = gpu_stream.record()
            pause()
            assert not halfway.done()
        finally:
            vulkan.signal(start, turn)
        with held(gpu_stream):
            step.launch(gpu_stream, COUNT // 256, 256, memory)
            backend.semaphore_signal(ours[1], value, gpu_stream.handle)
            fence = vulkan.copy(target, shared, SIZE, shared, wait=(stepped, value), signal=(end, turn))
            halfway.synchronize(timeout=PATIENCE)
            assert not vulkan.is_done(fence, 0.03)
        assert vulkan.is_done(fence, PATIENCE)
        assert_same(results, 9 * values + 4)
    gpu_stream.synchronize()
    backend.external_memory_close(memory)
    for each in ours:
        backend.semaphore_close(each)


def test_no_descriptor_leaks(backend, vulkan):
    _, descriptor, size = vulkan.exported_buffer(SIZE)
    semaphores = [vulkan.exported_semaphore(t)[1] for t in (False, True)]
    counts = []
    for _ in range(20):
        backend.external_memory_close(backend.external_memory_open(descriptor, size, False))
        for t in (False, True):
            backend.semaphore_close(backend.semaphore_open(semaphores[t], t))
        counts.append(descriptors())
    assert len(set(counts)) == 1, counts
