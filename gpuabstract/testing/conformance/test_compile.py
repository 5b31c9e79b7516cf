"""Source files, headers, options and the compiler's complaints."""

import codecs
import pickle
import re

import pytest

import gpuabstract as gpu
from gpuabstract.testing.conformance.support import KERNELS, result_of

pytestmark = pytest.mark.gpu_needs("compile")

CONFIGURED = """
#include "outer.h"
#warning "a word of caution"
#if !defined(SWITCH) || GPUABSTRACT_CUDA + GPUABSTRACT_HIP + GPUABSTRACT_LEVEL_ZERO + GPUABSTRACT_HOST > 1
#error "the defines are wrong"
#endif
__global__ void answer(int* out) { *out = FROM_HEADER + FROM_DEFINE + FROM_OPTION; }
"""


def test_headers_defines_and_options_reach_the_compiler_and_the_cache(gpu_device, gpu_stream, tmp_path):
    folder = tmp_path / "headers; with $(odd) 'characters'"
    folder.mkdir()
    (folder / "outer.h").write_text('#include "inner.h"\n')

    def answer(header, define):
        (folder / "inner.h").write_text(f"constexpr int FROM_HEADER = {header};\n")
        defines = {"FROM_DEFINE": define, "SWITCH": None}
        module = gpu_device.compile(
            CONFIGURED, defines=defines, include_dirs=[folder], options=["-DFROM_OPTION=3"]
        )
        assert "a word of caution" in module.log
        return result_of(gpu_stream, module.kernel("answer"))

    assert answer(100, 20) == 123
    assert answer(400, 20) == 423
    assert answer(400, "(25 + 25)") == 453
    assert answer(400, 20) == 423


def test_a_file_from_another_editor_compiles_like_a_clean_one(gpu_device, gpu_stream, tmp_path):
    folder = tmp_path / "mes noyaux préférés"
    folder.mkdir()
    (folder / "beside.h").write_bytes(codecs.BOM_UTF8 + "// naïve\r\n#define FORTY 40\r\n".encode())
    lines = [
        '#include "beside.h"',
        "#define SUM(a, b) \\",
        "    ((a) + (b))",
        "// déjà vu",
        "__global__ void answer(int* out) { *out = SUM(FORTY, __LINE__); }",
        "// no line end: ",
    ]
    path = folder / "the kernel.cu"
    path.write_bytes(codecs.BOM_UTF8 + "\r\n".join(lines).encode() + "café".encode("latin-1"))
    assert result_of(gpu_stream, gpu_device.compile(path).kernel("answer")) == 45


def test_an_error_has_the_sources_own_name_and_line(gpu_device, tmp_path):
    path = tmp_path / "broken.cu"
    path.write_text("\n" * 16 + "__global__ void broken(int* out) { *out = undeclared; }\n")
    with pytest.raises(gpu.CompileError, match="undeclared") as caught:
        gpu_device.compile(path)
    assert re.search(r"broken\.cu[:(]17\b", caught.value.log), caught.value.log
    assert pickle.loads(pickle.dumps(caught.value)).log == caught.value.log


@pytest.mark.parametrize(
    ("source", "keywords", "word"),
    [
        ("__global__ void empty() {}", {"names": ["absent<int>"]}, "absent"),
        ("__global__ void empty() {}", {"options": ["--no-such-option"]}, "no-such-option"),
        ("__device__ int nowhere(); __global__ void k(int* out) { *out = nowhere(); }", {}, "nowhere"),
    ],
    ids=["name", "option", "undefined function"],
)
def test_other_mistakes_are_compile_errors(gpu_device, source, keywords, word):
    with pytest.raises(gpu.CompileError, match=word):
        gpu_device.compile(source, **keywords)


def test_a_missing_file_is_named(gpu_device, tmp_path):
    for call in (gpu_device.compile, gpu_device.load):
        with pytest.raises(FileNotFoundError, match="absent"):
            call(tmp_path / "absent")


def test_an_image_compiled_ahead_has_its_signatures(gpu_device, gpu_stream, basic):
    image = gpu.compile(KERNELS / "basic.cu", gpu_device.backend, gpu_device.properties.architecture)
    count = gpu_device.load(image).kernel("count")
    assert count.signature == basic.kernel("count").signature
    assert result_of(gpu_stream, count, 7, dtype="uint32") == 7


@pytest.mark.parametrize("statement", ["threadIdx.x = 1;", "if (*out) limit += 2;"])
def test_a_kernel_cannot_assign_to_an_index_or_a_constant(gpu_device, statement):
    with pytest.raises(gpu.CompileError, match=r"[:(]3\b.*error"):
        gpu_device.compile(f"__constant__ int limit;\n__global__ void k(int* out) {{\n{statement} }}")


def test_a_kernel_can_assign_to_its_own_variables_of_those_names(gpu_device):
    source = """
    __constant__ int limit = 1;
    __device__ int first(int* where) { return *where; }
    __global__ void j(int* out) { *out = first(&limit); }
    __global__ void k(int* out) { int limit; dim3 blockDim; limit = 2; blockDim.x = 3; *out = limit; }"""
    assert gpu_device.compile(source).kernel("k").name == "k"
