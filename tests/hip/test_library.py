"""The prelude and the passes over the IR, on both simulated devices."""

import signal
from pathlib import Path

import numpy as np
import pytest

from gpuabstract.testing.conformance.support import assert_holds


@pytest.fixture(scope="module")
def library(each_device):
    return each_device.compile(Path(__file__).with_name("kernels") / "library.cu")


def test_static_variables_are_found_and_not_folded(each_device, library):
    with each_device.stream() as stream:
        for name, value in {"hidden": 4, "fixed": 5, "anonymous": 6}.items():
            stream.fill(library.variable(name, np.int32), value)
        out = stream.zeros(1, np.int32)
        library.kernel("variables").launch(stream, 1, 1, out)
        assert_holds(stream, out, 456)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("long_shifts", [min(n, 32) + max(64 - n, 0) + (-256 >> n) for n in range(100)]),
        ("heap", [4, 3] * 50),
        ("one_dynamic_memory", [2] * 100),
        ("hidden_from_the_optimiser", range(100)),
    ],
)
def test_kernel(each_device, library, name, expected):
    with each_device.stream() as stream:
        out = stream.zeros(100, np.int32)
        library.kernel(name).launch(stream, 1, 100, out, shared=400)
        assert_holds(stream, out, np.array(expected))


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("assert(threadIdx.x != 2)", "thread [2,0,0]: assertion `threadIdx.x != 2` failed"),
        ("*p = 1", "fault"),
    ],
)
def test_a_fault_is_reported_before_the_process_ends(python, rocm, statement, message):
    source = """
        import resource, sys
        import gpuabstract as gpu

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        kernel = gpu.device().compile(f"__global__ void k(int* p) {{ {sys.argv[1]}; }}").kernel("k")
        with gpu.device().stream() as stream:
            kernel.launch(stream, 1, 4, None)
    """
    output = python(source, statement, status=-signal.SIGABRT if rocm == 6 else 1)
    assert message.lower() in output.lower()
