"""What importing another API's memory and semaphores refuses. Only that API can make a good descriptor."""

import os

import pytest

import gpuabstract as gpu

IMPORTS = {
    "external_memory": lambda device, descriptor: device.import_memory(descriptor, 4096),
    "external_semaphores": lambda device, descriptor: device.import_semaphore(descriptor, timeline=True),
}


@pytest.fixture
def pipe():
    reading, writing = os.pipe()
    yield reading
    os.close(reading)
    os.close(writing)


@pytest.mark.parametrize("feature", IMPORTS)
def test_a_bad_descriptor_is_refused_and_stays_the_callers(gpu_device, pipe, feature):
    def attempt(descriptor, error):
        with pytest.raises(error if gpu_device.supports(feature) else gpu.NotSupportedError):
            IMPORTS[feature](gpu_device, descriptor)

    attempt(pipe, ValueError)  # a driver may open files of its own at its first import
    before = set(os.listdir("/proc/self/fd"))
    for descriptor in (pipe, -1, 1 << 20, 1 << 40):
        attempt(descriptor, ValueError)
    for descriptor in (None, "3", 3.0, True):
        attempt(descriptor, TypeError)
    assert set(os.listdir("/proc/self/fd")) <= before
    os.fstat(pipe)


@pytest.mark.gpu_needs("external_memory")
def test_a_senseless_size_is_refused(gpu_device, pipe):
    for size in (0, -1, 1 << 64):
        with pytest.raises(ValueError, match=f"{size} bytes"):
            gpu_device.import_memory(pipe, size)
    with pytest.raises(TypeError):
        gpu_device.import_memory(pipe, 4096.0)
