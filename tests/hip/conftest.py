import os
import subprocess
import sys
import textwrap

import pytest

import gpuabstract as gpu
from gpuabstract.compiler import Image
from gpuabstract.testing.conformance.support import KERNELS


@pytest.fixture(scope="session")
def python():
    """Runs source in a new process, with keywords as environment variables, and returns its output."""

    def run(source, *args, status=0, **environment):
        command = [sys.executable, "-c", textwrap.dedent(source), *map(str, args)]
        variables = os.environ | {name: str(value) for name, value in environment.items()}
        result = subprocess.run(command, env=variables, capture_output=True, text=True, timeout=300)
        assert result.returncode == status, result.stdout + result.stderr
        return result.stdout + result.stderr

    return run


@pytest.fixture(scope="session")
def rocm():
    """The major version of the rig's release."""
    return int(os.environ["RIG_ROCM_MAJOR"])


@pytest.fixture(scope="session")
def no_device():
    """The environment for AMD's release as it is, with no simulation, and with any real GPU hidden."""
    return {"ROCM_PATH": os.environ["RIG_ROCM"], "HIP_VISIBLE_DEVICES": -1}


@pytest.fixture(scope="session", params=[0, 1], ids=["gfx90a", "gfx1100"])
def each_device(request):
    return gpu.device("hip", request.param)


@pytest.fixture(scope="session")
def basic(gpu_device):
    return gpu_device.compile(KERNELS / "basic.cu")


@pytest.fixture(scope="session")
def code_object(basic):
    return Image.from_bytes(basic.image).binary
