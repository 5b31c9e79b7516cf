import contextlib
import functools

import numpy as np
import pytest

import gpuabstract as gpu
from gpuabstract import settings
from gpuabstract.testing.conformance.support import KERNELS, MEMORIES, finish, started


def require(device, *features):
    for feature in features:
        if not device.supports(feature):
            pytest.skip(f"this {device.backend} device does not support {feature}")


@pytest.fixture(scope="session")
def kernels(gpu_device):
    """`kernels("basic")` is the module of kernels/basic.cu, compiled once. Tests must not close it."""

    @functools.cache
    def compiled(name):
        path = KERNELS / f"{name}.cu"
        needs = path.read_text().partition("\n")[0].partition("// needs:")[2].split()
        require(gpu_device, "compile", *needs)
        return gpu_device.compile(path)

    return compiled


@pytest.fixture(scope="session")
def basic(kernels):
    return kernels("basic")


@pytest.fixture(scope="session")
def step(basic):
    return basic.kernel("step")


@pytest.fixture(scope="session")
def axpy(basic):
    return basic.kernel("axpy")


@pytest.fixture(scope="session")
def accumulate(basic):
    return basic.kernel("accumulate")


@pytest.fixture(scope="session")
def count(basic):
    return basic.kernel("count")


@pytest.fixture
def hold(gpu_stream, kernels):
    """`with hold(stream):` keeps a kernel running on it. Unlike a call, that leaves the runtime as it is."""
    kernel = kernels("holding").kernel("hold")
    flag = gpu_stream.to_device(np.ones(1, np.uint32), memory="pinned")
    kernel.launch(gpu_stream, 1, 1, flag)
    gpu_stream.synchronize()
    view = np.asarray(flag)

    @contextlib.contextmanager
    def holding(stream):
        view[0] = 0
        kernel.launch(stream, 1, 1, flag)
        running = stream.record()
        try:
            yield
            assert not running.done(), "something waited for a stream that the test was holding"
        finally:
            view[0] = 1
            running.synchronize()

    return holding


@pytest.fixture
def unchecked():
    """For a test of the pool's reuse or of an operation's cost, which checking gives up."""
    if settings.CHECK.get():
        pytest.skip("GPUABSTRACT_CHECK turns off the pool and the short paths")


@pytest.fixture
def other_stream(gpu_device):
    with gpu_device.stream() as stream:
        yield stream


@pytest.fixture(scope="session")
def other_device(gpu_device):
    others = [device for device in gpu.devices(gpu_device.backend) if device is not gpu_device]
    if not others:
        pytest.skip(f"the {gpu_device.backend} backend has no second device")
    return others[0]


@pytest.fixture(params=MEMORIES)
def memory(request, gpu_device):
    """Each kind of memory in turn."""
    if request.param == "managed":
        require(gpu_device, "managed_memory")
    return request.param


@pytest.fixture(scope="session")
def start_program(gpu_device):
    """Starts programs/NAME.py on the device under test. Keywords are GPUABSTRACT_* settings."""

    def start(name, *args, **settings):
        quiet = {"TRACE": "", "PROFILE": "", "LAUNCH_BLOCKING": ""}
        program = f"gpuabstract.testing.conformance.programs.{name}"
        return started(gpu_device, ["-m", program, *args], quiet | settings)

    return start


@pytest.fixture(scope="session")
def run_program(start_program):
    """Like start_program, but waits for the program to succeed and returns its output."""

    def run(name, *args, **settings):
        with start_program(name, *args, **settings) as process:
            return finish(process)

    return run
