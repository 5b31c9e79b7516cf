"""These tests run under `tests/rigs/run level_zero`."""

import gc
import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from gpuabstract.plugin.memfd import memfd_create
from gpuabstract_level_zero.platform import LevelZeroPlatform

HERE = Path(__file__).parent

# The rig overlooks leaks in a process that ends with work in flight. This one has no such excuse.
os.environ["RIG_ZE_MUST_CLOSE"] = str(os.getpid())


@pytest.fixture(scope="session")
def run_python():
    """Runs Python, which must exit with `status`. `intel` names a product, and capitals set variables."""

    def run(*args, status=0, intel=None, **variables):
        command = [sys.executable, *map(str, args)]
        if intel:
            command = [*intel_command(intel), *command]
        result = subprocess.run(
            command, env=os.environ | variables, cwd=HERE, capture_output=True, text=True, timeout=600
        )
        assert result.returncode == status, f"{result.stdout[-6000:]}\n{result.stderr[-6000:]}"
        return result

    return run


@pytest.fixture
def backend():
    """A device with no runtime over it, and a context of its own. It must leave no descriptor open."""
    platform = LevelZeroPlatform()
    platform.device_count()
    backend = platform.open(0)
    gc.collect()
    before = set(os.listdir("/proc/self/fd"))
    yield backend
    gc.collect()
    while backend.reclaimer.waiting:
        backend.reclaimer.waiting.popleft()()
    backend.close()
    assert set(os.listdir("/proc/self/fd")) <= before


@pytest.fixture
def stream(backend):
    handle = backend.stream_create(0)
    yield handle
    assert backend.stream_synchronize(handle, 60)
    backend.stream_destroy(handle)


@pytest.fixture
def new_file(backend):
    """Makes a file in memory of so many bytes, as the test driver takes for another API's objects."""
    with ExitStack() as files:

        def make(size):
            descriptor = memfd_create("another API")
            files.callback(os.close, descriptor)
            os.ftruncate(descriptor, size)
            return descriptor

        yield make


@pytest.fixture(scope="session")
def ocloc():
    """Runs Intel's offline compiler."""
    return lambda *args: subprocess.run([*intel_command("pvc"), "ocloc", *map(str, args)], check=True)


@pytest.fixture(scope="session")
def defines_for():
    """The macros without which a kernel file of the suite or of the examples does not compile."""
    needed = {"conjugate_gradients": {"REAL": "double"}}
    return lambda source: next((macros for name, macros in needed.items() if name in str(source)), None)


def intel_command(product):
    if "RIG_ZE_INTEL" not in os.environ:
        pytest.skip("Intel's driver could not be fetched from Debian sid")
    return [HERE.parent / "rigs" / "level_zero" / "intel", product]
