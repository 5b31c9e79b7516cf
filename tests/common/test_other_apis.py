"""Another API's memory and semaphores, as a program uses them.

On `host` and on the simulated devices, a file in memory stands for what Vulkan exports. NVIDIA's driver takes
only the real thing: see tests/cuda/test_vulkan.py.
"""

import gc
import mmap
import os
from pathlib import Path

import numpy as np
import pytest

import gpuabstract as gpu
from gpuabstract.testing.conformance.support import KERNELS, assert_holds, eventually, stepped

SIZE = 1 << 16


@pytest.fixture
def export(gpu_device, gpu_stream):
    """Makes files. After the test, none of them is open or mapped."""
    if gpu_device.backend == "cuda":
        pytest.skip("NVIDIA's driver takes only what Vulkan exported")
    descriptors = []

    def export(size):
        descriptors.append(os.memfd_create("exported"))
        os.ftruncate(descriptors[-1], size)
        return descriptors[-1]

    def is_released():
        gpu_device.synchronize()
        links = [str(link.resolve()) for link in Path("/proc/self/fd").iterdir()]
        # tests/hip/test_external.py shows that this release never unmaps what it has imported.
        never_unmaps = (gpu_device.backend, gpu_device.properties.driver_version) == ("hip", "7.2")
        mappings = "" if never_unmaps else Path("/proc/self/maps").read_text()
        return "memfd:exported" not in " ".join(links) + mappings

    yield export
    for descriptor in descriptors:
        os.close(descriptor)
    assert eventually(is_released)


@pytest.fixture(scope="module")
def step(gpu_device):
    return gpu_device.compile(KERNELS / "basic.cu").kernel("step")


def store(descriptor, value):
    os.pwrite(descriptor, value.to_bytes(8, "little"), 0)


def load(descriptor):
    return int.from_bytes(os.pread(descriptor, 8, 0), "little")


@pytest.mark.parametrize("dedicated", [False, True])
def test_each_side_reads_what_the_other_wrote(gpu_device, gpu_stream, export, step, dedicated):
    descriptor = export(SIZE)
    copy = os.dup(descriptor)
    with gpu_device.import_memory(copy, SIZE, dedicated=dedicated) as buffer:
        os.close(copy)
        assert (buffer.shape, buffer.dtype, buffer.memory) == ((SIZE,), np.uint8, "device")
        with mmap.mmap(descriptor, SIZE) as theirs:
            theirs[-8:] = np.uint32([5, 6]).tobytes()
            step.launch(gpu_stream, 1, 2, 2, 1, buffer.view(np.uint32)[-2:])
            gpu_stream.fill(buffer[:6:2], 7)
            assert_holds(gpu_stream, buffer[-8:].view(np.uint32), [16, 19])
            assert (theirs[:6], theirs[-8:]) == (b"\7\0" * 3, np.uint32([16, 19]).tobytes())


def test_memory_that_is_dropped_serves_its_queued_work(gpu_device, gpu_stream, export, step):
    descriptor = export(SIZE)
    for term in (1, 2):
        step.launch(gpu_stream, 1, 1, 1, term, gpu_device.import_memory(descriptor, SIZE).view(np.uint32))
        gc.collect()
    gpu_stream.synchronize()
    assert load(descriptor) == stepped(0, 1, 2)


def test_a_size_beyond_the_memory_is_refused(gpu_device, export):
    with pytest.raises(ValueError, match=f"{SIZE} bytes"):
        gpu_device.import_memory(export(SIZE), SIZE + 1)


@pytest.mark.gpu_needs("external_semaphores")
@pytest.mark.parametrize("captured", [False, True], ids=["direct", "captured"])
def test_a_timeline_alone_orders_the_turns(gpu_device, gpu_stream, export, step, captured):
    memory, counter = export(SIZE), export(8)
    words = gpu_device.import_memory(memory, SIZE).view(np.uint32)

    def queue(turn):
        gpu_stream.wait(semaphore, turn)
        step.launch(gpu_stream, 1, 1, 1, turn, words)
        gpu_stream.signal(semaphore, turn + 1)

    with words, gpu_device.import_semaphore(counter, timeline=True) as semaphore:
        for turn in (1, 3):
            if captured:
                with gpu_stream.capture() as graph:
                    queue(turn)
                with graph:
                    graph.launch(gpu_stream)
            else:
                queue(turn)
            with pytest.raises(TimeoutError):
                gpu_stream.synchronize(timeout=0.03)
            store(memory, 100)
            store(counter, turn)
            gpu_stream.synchronize()
            assert (load(memory), load(counter)) == (stepped(100, turn), turn + 1)


@pytest.mark.gpu_needs("external_semaphores")
def test_a_binary_semaphore_lets_one_wait_through(gpu_device, gpu_stream, export):
    is_host = gpu_device.backend == "host"
    descriptor = os.eventfd(0) if is_host else export(8)
    with gpu_device.import_semaphore(descriptor) as semaphore:
        gpu_stream.signal(semaphore)
        gpu_stream.wait(semaphore)
        gpu_stream.synchronize()
        gpu_stream.wait(semaphore)
    with pytest.raises(TimeoutError):
        gpu_stream.synchronize(timeout=0.03)
    if is_host:
        os.eventfd_write(descriptor, 1)
        os.close(descriptor)
    else:
        store(descriptor, 1)
    gpu_stream.synchronize()


@pytest.mark.gpu_needs("external_semaphores")
def test_mistakes_with_a_semaphore(gpu_device, gpu_stream, export):
    with gpu_device.import_semaphore(export(8), timeline=True) as semaphore:
        for use in (gpu_stream.wait, gpu_stream.signal):
            with pytest.raises(TypeError, match="needs a value"):
                use(semaphore)
            with pytest.raises(OverflowError):
                use(semaphore, -1)
        with pytest.raises(TypeError):
            gpu_stream.signal(gpu_stream.record(), 1)
    with pytest.raises(gpu.ClosedError):
        gpu_stream.signal(semaphore, 1)
