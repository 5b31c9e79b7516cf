"""Whole files for NVIDIA's GPUs, through nvcc alone and through clang alone."""

import pytest

import gpuabstract as gpu
from gpuabstract.compiler import Image
from gpuabstract_cuda import nvcc

SOURCE = """
#include <cuda_profiler_api.h>
#include <iostream>
constexpr int twice(int x) { return 2 * x; }
#if __CUDA_ARCH__ == 900 && CUDA_WANTED
template <class T> __global__ void k(T* out) { *out = twice(*out) + sqrt(2) + isnormal(1.f) + INFINITY; }
void run() { k<float><<<1, 1>>>(nullptr); }
#endif
"""


@pytest.fixture(autouse=True)
def no_cache(monkeypatch):
    monkeypatch.setenv("GPUABSTRACT_CACHE_SIZE", "0")


@pytest.mark.parametrize("missing", ["nvcc", "clang"])
def test_either_tool_sees_the_same_macros(missing, monkeypatch, tmp_path):
    if missing == "nvcc":
        monkeypatch.setattr(nvcc, "find_nvcc", lambda _: None)
    else:
        monkeypatch.setenv("GPUABSTRACT_CLANG", str(tmp_path / "absent"))
    image = Image.from_bytes(gpu.compile(SOURCE, "cuda", "sm_90", options=["-DCUDA_WANTED", "-G"]))
    assert [(kernel.name, str(kernel.signature)) for kernel in image.kernels] == [
        ("k<float>", "float32* out")
    ]


def test_an_option_never_reaches_nvccs_shell(monkeypatch, tmp_path):
    monkeypatch.setenv("GPUABSTRACT_CLANG", str(tmp_path / "absent"))
    with pytest.raises(gpu.CompileError, match="to a shell"):
        gpu.compile("__global__ void k() {} int main() {}", "cuda", "sm_90", options=["-Xptxas=$(true)"])


def test_nvcc_alone_has_the_functors_that_cub_dropped(monkeypatch, tmp_path):
    monkeypatch.setenv("GPUABSTRACT_CLANG", str(tmp_path / "absent"))
    source = """
    #include <cub/warp/warp_reduce.cuh>
    __global__ void k(float* x) { *x = cub::Max()(x[0], cub::Sum()(x[1], x[2])); }
    int main() {}
    """
    assert [kernel.name for kernel in Image.from_bytes(gpu.compile(source, "cuda", "sm_90")).kernels] == ["k"]
