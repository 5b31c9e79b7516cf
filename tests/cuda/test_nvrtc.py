"""The real NVRTC, oldest and newest, which needs no GPU."""

import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import gpuabstract as gpu
from gpuabstract.compiler import Image, formats
from gpuabstract.compiler.requests import make_request
from gpuabstract.testing.conformance.support import KERNELS
from gpuabstract_cuda import binaries
from gpuabstract_cuda.compiler import Nvrtc

SOURCES = sorted([*KERNELS.glob("*.cu"), *(Path(__file__).parents[2] / "examples").rglob("*.cu")])
AXPY = "int32 n, float32 a, const float32* x, float32* y"


@pytest.fixture(scope="module", params=[12, 13])
def compile_with(request):
    compiler = Nvrtc(driver_major=request.param)
    assert compiler.path.is_relative_to(os.environ[f"RIG_CUDA_{request.param}"])
    return lambda source, architecture: compiler.compile(make_request(source, "cuda", architecture))


# These use CCCL or cuRAND, whose wheels for CUDA 12.0 are incomplete, or functions that came later.
AFTER_12_0 = {"cub", "float16", "grid", "groups", "library_cuda", "math_library", "random", "softmax"}
BUILDS = [
    (major, path) for major in (12, 13) for path in SOURCES if major > 12 or path.stem not in AFTER_12_0
]


@pytest.mark.parametrize(
    ("compile_with", "path"),
    BUILDS,
    indirect=["compile_with"],
    ids=lambda value: getattr(value, "name", None),
)
def test_every_kernel_compiles_to_a_cubin(compile_with, path):
    image = compile_with(path, "sm_90")
    assert formats.identify(image.binary) == formats.CUBIN
    assert {kernel.symbol for kernel in image.kernels} <= set(binaries.prepare(image.binary)[1])
    plain = re.findall(
        r'^extern "C" __global__ void (?:__launch_bounds__\(.*?\) )?(\w+)\(', path.read_text(), re.M
    )
    assert set(plain) <= {kernel.name for kernel in image.kernels}
    assert image.kernels or not re.search(r"(?<!>\n)^__global__", path.read_text(), re.MULTILINE)


@pytest.mark.parametrize(
    ("source", "has_variables"),
    [
        ('__global__ void k(int n, float* x) { printf("%d", n); *x = sinf(*x); }', False),
        ("__device__ int v; __global__ void k() { v++; }", True),
        ("__constant__ int c[2]; __global__ void k(int* x) { *x = c[1]; }", True),
        ("__global__ void k(int* x) { static int calls = 1; *x = calls++; }", True),
    ],
)
def test_only_a_module_with_no_variables_can_be_shared(compile_with, source, has_variables):
    assert binaries.has_variables(compile_with(source, "sm_90").binary) == has_variables


def test_ptx_tells_the_sizes_that_the_compiler_does(compile_with):
    image = compile_with(KERNELS / "arguments.cu", "compute_80")
    from_ptx = binaries.prepare(image.binary)[1]
    assert len(image.kernels) > 10
    for kernel in image.kernels:
        assert [found.size for found in from_ptx[kernel.symbol]] == [known.size for known in kernel.signature]


@pytest.mark.parametrize("architecture", ["sm_10", "gfx942", "sm_90; ls", "90"])
def test_an_unknown_architecture_lists_the_known(compile_with, architecture):
    with pytest.raises(gpu.CompileError, match="sm_80"):
        compile_with("__global__ void empty() {}", architecture)


@pytest.mark.parametrize("architecture", ["native", "lto_90", "sm_090", "sm_" + "9" * 20])
def test_an_option_does_not_hide_an_unknown_architecture(architecture):
    with pytest.raises(gpu.CompileError, match="does not know"):
        gpu.compile("__global__ void empty() {}", "cuda", architecture, options=["-arch=compute_80"])


def test_an_error_has_the_sources_line(compile_with):
    with pytest.raises(gpu.CompileError, match=r"<source>\(3\).*undeclared"):
        compile_with("\n\n__global__ void broken() { undeclared; }", "sm_80")


def test_compiling_ahead_keeps_signatures():
    image = Image.from_bytes(gpu.compile(KERNELS / "basic.cu", "cuda", "sm_80"))
    assert (image.backend, image.architecture) == ("cuda", "sm_80")
    assert {kernel.name: str(kernel.signature) for kernel in image.kernels}["axpy"] == AXPY


def test_headers_with_a_byte_order_mark_find_their_neighbours(compile_with, tmp_path):
    (tmp_path / "inner").mkdir()
    (tmp_path / "inner/first.h").write_text('#pragma once\n#include "second.h"\n', "utf-8-sig")
    (tmp_path / "inner/second.h").write_text('#include "third.h"\n', "utf-8-sig")
    (tmp_path / "inner/third.h").write_text("struct Pair { int a, b; };\n")
    path = tmp_path / "kernel.cu"
    path.write_text('#include "inner/first.h"\n' * 2 + "__global__ void k(Pair pair) {}")
    assert compile_with(path, "sm_80").kernels[0].signature[0].size == 8


def test_the_command_compiles_with_no_driver(tmp_path):
    command = [sys.executable, "-m", "gpuabstract", "compile", KERNELS / "basic.cu", "-o", tmp_path / "out"]
    no_driver = os.environ | {
        "GPUABSTRACT_CUDA_LIBRARY": str(tmp_path / "absent"),
        "GPUABSTRACT_CACHE_SIZE": "0",
    }
    listing = subprocess.check_output(
        [*command, "--backend", "cuda", "--arch", "sm_90"], env=no_driver, text=True
    )
    assert f"axpy({AXPY})" in listing.splitlines()
    image = Image.from_bytes((tmp_path / "out").read_bytes())
    assert (image.architecture, formats.identify(image.binary)) == ("sm_90", formats.CUBIN)


def test_the_table_of_maths_functions():
    docs = Path(__file__).parents[2] / "docs"
    page = runpy.run_path(str(docs / "make_math.py"))["page"]
    assert page("cuda", quick=True) == (docs / "math.md").read_text()


@pytest.mark.parametrize(
    ("lacking", "value"), [("GPUABSTRACT_CLANG", "/absent"), ("GPUABSTRACT_NVCC", "false")]
)
def test_a_file_for_hip_needs_only_one_of_nvcc_and_clang(monkeypatch, lacking, value):
    monkeypatch.setenv(lacking, shutil.which(value) or value)
    path = Path(__file__).parents[1] / "common/project/flavoured.hip"
    image = Nvrtc(driver_major=13).compile(make_request(path, "cuda", "sm_90"))
    assert sorted(kernel.name for kernel in image.kernels) == ["largest", "scale<int,3>", "scale<int,5>"]
