import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import gpuabstract as gpu
from gpuabstract.compiler import Image

HERE = Path(__file__).parent


@pytest.fixture(scope="session")
def device():
    return gpu.device("host")


@pytest.fixture
def stream(device):
    with device.stream() as stream:
        yield stream


@pytest.fixture(scope="session")
def run_program():
    """Runs programs/NAME.py, which must end with `status` and a silent stderr, and gives its output."""

    def run(name, *args, status=0, **environment):
        result = subprocess.run(
            [sys.executable, HERE / "programs" / f"{name}.py", *map(str, args)],
            env=os.environ | {"GPUABSTRACT_BACKEND": "host", "GPUABSTRACT_CHECK": "0"} | environment,
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert (result.returncode, result.stderr) == (status, ""), result.stdout
        return result.stdout

    return run


@pytest.fixture
def assert_vectorised(tmp_path):
    """Checks that a source's code multiplies floats in vectors."""

    def check(source):
        architecture = "x86_64_v3" if os.uname().machine == "x86_64" else None
        path = tmp_path / "module.so"
        path.write_bytes(Image.from_bytes(gpu.compile(source, "host", architecture)).binary)
        listing = subprocess.run(["objdump", "-d", path], capture_output=True, text=True, check=True).stdout
        assert re.search(r"vmulps.*ymm|fmul\s+v\d+\.4s", listing)

    return check
