"""The system's compiler, and life without one."""

import os
from pathlib import Path

import numpy as np
import pytest

import gpuabstract as gpu
from gpuabstract.compiler import Image
from gpuabstract_host import architectures, binary

KERNELS = Path(__file__).with_name("kernels")


@pytest.fixture(scope="module")
def image(device):
    return device.compile(KERNELS / "waiting.cu").image


def test_with_no_compiler_only_compile_fails_and_says_what_to_install(run_program, image, tmp_path):
    path = tmp_path / "stored"
    path.write_bytes(image)
    values, message = run_program("no_compiler", path, PATH="", CXX="", GPUABSTRACT_CXX="").splitlines()
    assert values == "10 20 3"
    assert "apt install g++" in message


@pytest.mark.parametrize(
    ("command", "words"), [("no-such-c++", "GPUABSTRACT_CXX"), ("false", "not a working")]
)
def test_a_named_compiler_never_falls_back(device, monkeypatch, command, words):
    monkeypatch.setenv("GPUABSTRACT_CXX", command)
    with pytest.raises(gpu.NotConfiguredError, match=words):
        device.compile("__global__ void empty() {}")


def test_an_unknown_architecture_lists_the_known():
    with pytest.raises(gpu.CompileError, match="x86_64_v3"):
        gpu.compile("__global__ void empty() {}", "host", "sm_90")


def test_a_binary_for_another_cpu_is_refused(device, image):
    other = next(name for name in architectures.KNOWN if name not in architectures.runnable())
    with pytest.raises(gpu.InvalidImageError, match=other):
        device.load(binary.seal(Image.from_bytes(image).binary, other))


def test_modules_leave_no_descriptors_or_mappings(device, image):
    def count():
        return len(os.listdir("/proc/self/fd")), Path("/proc/self/maps").read_text().count(
            "gpuabstract kernels"
        )

    device.load(image).close()
    before = count()
    for _ in range(30):
        device.load(image).close()
    assert all(now <= then for now, then in zip(count(), before, strict=True))


@pytest.mark.parametrize(
    "body", ["if (i < n) y[i] = a * x[i];", "if (i < n && j < n) y[j * n + i] = a * x[j * n + i];"]
)
def test_a_kernel_without_barriers_is_vectorised(assert_vectorised, body):
    source = f"""__global__ void scale(int n, float a, const float* x, float* y) {{
        int i = blockIdx.x * blockDim.x + threadIdx.x, j = blockIdx.y * blockDim.y + threadIdx.y;
        {body}
    }}"""
    assert_vectorised(source)


def test_source_that_is_hard_for_a_cpu_compiler(device, stream):
    module = device.compile(KERNELS / "awkward.cu")
    stream.fill(module.variable("never_written", np.int32), 40)
    stream.fill(module.variable("fixed", np.int32), 5)
    out = stream.zeros(4, np.int32)
    for name in ("select", "write"):
        module.kernel(name).launch(stream, 1, 1, out)
    assert stream.to_host(out).tolist() == [42, len("__device__ __launch_bounds__(1) {"), 1_000, 3]
    assert module.kernel("write").attributes.max_threads_per_block == 96
    assert stream.to_host(module.variable("fixed", np.int32)).tolist() == [5, 5]
