"""What the suite's tests and programs share."""

import contextlib
import gc
import os
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

KERNELS = Path(__file__).with_name("kernels")
MEMORIES = ("device", "pinned", "managed")
MIB = 1 << 20
GIB = 1 << 30

# Seconds. Only a hang takes this long.
PATIENCE = 60


def random_values(shape, dtype=np.uint32, seed=0):
    """Integers over the whole range of the dtype."""
    limits = np.iinfo(dtype)
    return np.random.default_rng(seed).integers(limits.min, limits.max, shape, dtype, endpoint=True)


def assert_same(actual, expected):
    """Equal in shape, dtype and values."""
    np.testing.assert_array_equal(actual, expected, strict=True)


def assert_holds(stream, buffer, expected):
    """The buffer's values are `expected`, which may be one value for all."""
    np.testing.assert_array_equal(stream.to_host(buffer), expected)


class Foreign:
    """An array as another library would show it: through DLPack alone."""

    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


def launch_over(kernel, stream, n, *args):
    """Launch a kernel whose first parameter is its number of threads."""
    kernel.launch(stream, -(-n // 64), 64, n, *args)


def stepped(start, *terms):
    """What the kernel `step` makes of a value."""
    for term in terms:
        start = (start * 3 + term) % (1 << 32)
    return start


@contextlib.contextmanager
def held(stream):
    """Hold back what the block queues on the stream until the block ends, or calls what this yields.

    Needs "host_calls". Loading, a first `module.kernel` and freeing may wait for the whole device, so do
    them before.
    """
    released = threading.Event()

    def gate():
        assert released.wait(PATIENCE), "something waited for a stream that the test was holding"

    stream.call(gate)
    try:
        yield released.set
    finally:
        released.set()


def pause():
    """Give work that ought to be waiting the chance to show that it is not."""
    time.sleep(0.03)


def eventually(condition):
    """Whether the condition comes true, with garbage collected, before patience runs out."""
    deadline = time.monotonic() + PATIENCE
    while not condition():
        if time.monotonic() > deadline:
            return False
        gc.collect()
        time.sleep(0.01)
    return True


class Output(NamedTuple):
    stdout: str
    stderr: str


@contextlib.contextmanager
def started(device, arguments, settings):
    """A Python process on the device, with GPUABSTRACT_* settings. It ends with the block at the latest."""
    chosen = {"BACKEND": device.backend, "DEVICE": device.index, **settings}
    with subprocess.Popen(
        [sys.executable, *map(str, arguments)],
        env=os.environ | {f"GPUABSTRACT_{key}": str(value) for key, value in chosen.items()},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def finish(process):
    """The output of a process that must succeed."""
    output = Output(*process.communicate(timeout=3 * PATIENCE))
    assert process.returncode == 0, f"exit status {process.returncode}\n{output.stdout}\n{output.stderr}"
    return output


@contextlib.contextmanager
def raises(kind, words=""):
    """pytest.raises for programs, which start sooner without pytest."""
    try:
        yield
    except kind as error:
        assert words in str(error), f"{words!r} is not in {error!r}"
    else:
        raise AssertionError(f"{kind.__name__} was not raised")


def result_of(stream, kernel, *args, dtype=np.int32):
    """What one thread of a kernel writes to its last parameter."""
    out = stream.zeros(1, dtype)
    kernel.launch(stream, 1, 1, *args, out)
    return stream.to_host(out)[0]
