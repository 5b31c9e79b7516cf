"""An NVRTC that came with few headers and no nvcc, as PyTorch's does."""

import os
from pathlib import Path

import pytest

import gpuabstract as gpu
from gpuabstract.compiler import Request
from gpuabstract_cuda import toolkit
from gpuabstract_cuda.compiler import Nvrtc

GROUPS = "#include <cooperative_groups.h>\n__global__ void k() { cooperative_groups::this_grid().sync(); }"


@pytest.fixture
def whole():
    return Path(os.environ["RIG_CUDA_13"], "nvidia/cu13")


@pytest.fixture
def nvrtc(whole, tmp_path, monkeypatch):
    root = tmp_path / "site/nvidia/cu13"
    (root / "include").mkdir(parents=True)
    (root / "lib").symlink_to(whole / "lib")
    for header in (whole / "include").iterdir():
        if header.name not in ("cccl", "nv", "crt"):
            (root / "include" / header.name).symlink_to(header)
    monkeypatch.setattr(toolkit, "ROOTS", ["{CUDA_HOME}"])
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("CUDA_HOME", raising=False)
    monkeypatch.setenv("GPUABSTRACT_NVRTC_LIBRARY", str(root / "lib"))
    return Nvrtc(13)


def compiled(nvrtc, text):
    return nvrtc.compile_device_code(Request(text=text, filename="k.cu", architecture="sm_90"))


@pytest.mark.parametrize(("variable", "folder"), [("CUDA_HOME", ""), ("PATH", "bin")])
def test_what_it_lacks_comes_from_a_toolkit(nvrtc, whole, monkeypatch, variable, folder):
    monkeypatch.setenv(variable, str(whole / folder))
    assert toolkit.nvcc(nvrtc.path) == whole / "bin/nvcc"
    assert [kernel.name for kernel in compiled(nvrtc, GROUPS).kernels] == ["k"]


def test_a_toolkit_of_another_major_version_is_passed_over(nvrtc, whole, tmp_path, monkeypatch):
    (tmp_path / "old/include").mkdir(parents=True)
    for name in "bin", "include/cccl", "include/cuda_fp16.h":
        (tmp_path / "old" / name).symlink_to(whole / name)
    (tmp_path / "old/include/cuda_runtime_api.h").write_text("#define CUDART_VERSION  12080\n")
    monkeypatch.setenv("CUDA_HOME", str(tmp_path / "old"))
    assert toolkit.nvcc(nvrtc.path) is None
    with pytest.raises(gpu.CompileError, match="CCCL headers are not installed"):
        compiled(nvrtc, GROUPS)


def test_the_named_halves_need_no_nvcc(nvrtc):
    text = "#include <cuda_fp16.h>\n__global__ void k(__half* out) { *out = CUDART_ONE_FP16; }"
    assert [kernel.name for kernel in compiled(nvrtc, text).kernels] == ["k"]
