"""The SPIR-V that MLIR's own pipelines make, and Intel's compiler on ours."""

import mmap
from pathlib import Path

import mlir_programs
import numpy as np
import pytest
from mlir_programs import build_by_hand

import gpuabstract as gpu
from gpuabstract import mgpu

AXPY = mlir_programs.EXAMPLES / "axpy.mlir"
DOUBLE = Path(__file__).parent / "kernels" / "spirv_dialect.mlir"
SPIRV_DIALECT = (
    "-pass-pipeline=builtin.module(spirv-attach-target{ver=v1.0 caps=Addresses,Int64,Kernel},"
    "convert-gpu-to-spirv{use-64bit-index=true}, gpu.module(spirv.module(spirv-lower-abi-attrs,"
    "spirv-update-vce)), gpu-to-llvm{use-bare-pointers-for-kernels=true}, reconcile-unrealized-casts,"
    "gpu-module-to-binary{format=%s})"
)
XEVM = ["-gpu-kernel-outlining", "-gpu-lower-to-xevm-pipeline=xegpu-op-level=lane binary-format=isa"]


@pytest.fixture(scope="module")
def as_text(tmp_path_factory):
    return build_by_hand(AXPY, XEVM, tmp_path_factory.mktemp("xevm"))


@pytest.mark.parametrize("format", ["bin", "isa"])  # with isa, MLIR 22 passes no size
def test_a_binary_from_the_spirv_dialect(tmp_path, gpu_stream, format):
    x = gpu_stream.to_device(np.arange(64, dtype=np.float32))
    with mgpu.load(build_by_hand(DOUBLE, [SPIRV_DIALECT % format], tmp_path)) as program:
        program.call("double", x)
    np.testing.assert_array_equal(gpu_stream.to_host(x), 2 * np.arange(64))


def test_binary_spirv_with_and_without_a_size(gpu_device):
    binary = gpu.compiler.Image.from_bytes(
        gpu.compile('extern "C" __global__ void k(int* x) { *x = 0; }')
    ).binary
    data = np.frombuffer(binary + b"\0\xff\xff\xff", np.uint8)
    for size in (None, len(binary), len(binary) + 1):
        module = mgpu.mgpuModuleLoadJIT(data.ctypes.data, 2, size)
        assert mgpu.mgpuModuleGetFunction(module, "k")
        mgpu.mgpuModuleUnload(module)
    cut = np.frombuffer(binary[:100] + bytes(mmap.PAGESIZE), np.uint8)
    with pytest.raises(gpu.InvalidImageError, match=r"end cannot be found.*drop `format=isa`"):
        mgpu.mgpuModuleLoadJIT(cut.ctypes.data, 2)


def test_mlirs_ready_made_pipeline(as_text):
    x, y = np.arange(300, dtype=np.float32), np.ones(300, np.float32)
    with mgpu.load(as_text) as program:
        program.call("axpy", 2, x, y)
    np.testing.assert_array_equal(y, 2 * x + 1)


def test_intels_compiler_accepts_the_programs(tmp_path_factory, as_text, run_python):
    script = "import sys; from gpuabstract import mgpu; print(len([mgpu.load(p) for p in sys.argv[1:]]))"
    ours = mlir_programs.built(tmp_path_factory, "level_zero").glob("*.so")
    assert run_python("-c", script, as_text, *ours, intel="bmg").stdout.split()[-1] == "5"


def test_a_program_for_another_vendor_is_refused_when_it_loads(tmp_path):
    library = build_by_hand(AXPY, ["-gpu-lower-to-nvvm-pipeline=cubin-format=isa"], tmp_path)
    with pytest.raises(gpu.InvalidImageError, match="looks like PTX"):
        mgpu.load(library)


def test_text_that_cannot_be_assembled(as_text, monkeypatch):
    with pytest.raises(gpu.InvalidImageError, match="OpNonsense"):
        mgpu.mgpuModuleLoadJIT("OpMemoryModel Physical64 OpenCL\nOpNonsense\n", 2)
    monkeypatch.setenv("PATH", "")
    with pytest.raises(gpu.NotConfiguredError, match="install spirv-tools"):
        mgpu.load(as_text)
