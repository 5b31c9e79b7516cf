"""Files as their authors keep them, with host code and with code for NVIDIA's GPUs alone."""

from pathlib import Path

import numpy as np
import pytest

import gpuabstract as gpu
from gpuabstract.testing.conformance.support import result_of

PROJECT = Path(__file__).with_name("project")


@pytest.fixture(scope="module")
def program(gpu_device):
    return gpu_device.compile(PROJECT / "program.cu", include_dirs=[PROJECT / "include"])


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("hidden", 100 + 9 + 25 + 1 + 3),
        ("outer::inner::nested", 32767),
        ("anonymous", 1),
        ("through<plus_three>", 3),
        ("stamp_one", 1),
        ("stamp_two", 2),
        ("shift<int, 2, 0>", 2),
        ("shift<int, 3u, (Mode)1>", -3),
    ],
)
def test_every_kernel_is_there(program, gpu_stream, name, expected):
    assert result_of(gpu_stream, program.kernel(name)) == expected


def test_the_files_own_instances_need_no_names(program, gpu_stream):
    assert result_of(gpu_stream, program.kernel("fill<long long>"), dtype=np.int64) == 7
    assert result_of(gpu_stream, program.kernel("fill<uint8_t>"), dtype=np.uint8) == 7
    assert result_of(gpu_stream, program.kernel("fill<int>", "int* out")) == 7
    assert result_of(gpu_stream, program.kernel("apply<Increment>"), np.zeros((), "u1,")[()]) == 1
    out = gpu_stream.zeros(1, np.int32)
    program.kernel("fill<int>", "int* out, int value").launch(gpu_stream, 1, 1, out, 9)
    assert gpu_stream.to_host(out)[0] == 9
    with pytest.raises(gpu.NotFoundError, match="names="):
        program.kernel("fill<float>")


def test_classes_keep_the_layout_that_host_code_gives_them(program, gpu_stream):
    out = gpu_stream.zeros(3, np.int32)
    program.kernel("sizes").launch(gpu_stream, 1, 1, out)
    assert gpu_stream.to_host(out).tolist() == [5, 48, 16]
    square = gpu_stream.to_device(np.int32([0] * 10 + [6, 0]))  # a table's address and a string come first
    assert result_of(gpu_stream, program.kernel("perimeter"), square) == 24


def test_variables_are_there_even_if_no_kernel_uses_them(program, gpu_stream):
    for name, expected in [("weights", [3, 5]), ("only_for_the_host", [42]), ("taps<int>", [1, 2, 3])]:
        assert gpu_stream.to_host(program.variable(name, np.int32)).tolist() == expected


@pytest.fixture(scope="module")
def entangled(gpu_device):
    return gpu_device.compile(PROJECT / "entangled.cu")


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("padding", [16, 16, 40]),
        ("containers", [24 + 16 + 8 + 8, 40 + 16 + 8 + 8, 40]),
        ("unseen", [2, 100, 3]),
        ("unmarked", [2, 4, 3 + 6]),
        ("beside_host_code", [1, 5, 7]),
    ],
)
def test_device_code_means_what_it_does_beside_the_host_code(entangled, gpu_stream, name, expected):
    out = gpu_stream.zeros(3, np.int32)
    entangled.kernel(name).launch(gpu_stream, 1, 1, out)
    assert gpu_stream.to_host(out).tolist() == expected


def test_names_may_use_the_files_macros(gpu_device, gpu_stream):
    source = """
        #define Number short
        template <class T> __global__ void k(T* out) { *out = T_VALUE; }
        int main() {}"""
    module = gpu_device.compile(source, names=["k<Number>"], defines={"T_VALUE": 5})
    assert result_of(gpu_stream, module.kernel("k<Number>"), dtype=np.int16) == 5


def test_a_file_for_hip(gpu_device, gpu_stream):
    module = gpu_device.compile(PROJECT / "flavoured.hip")
    values = gpu_stream.to_device(np.int32([1, 2, 3, 4]))
    module.kernel("scale<int, 3>").launch(gpu_stream, 1, 4, values, shared=16)
    module.kernel("scale<int, 5>").launch(gpu_stream, 1, 3, values, shared=12)
    assert gpu_stream.to_host(values).tolist() == [30, 45, 60, 3]
    out = gpu_stream.zeros(1, np.int64)
    module.kernel("largest").launch(gpu_stream, 1, 4, out)
    assert gpu_stream.to_host(out)[0] == 3


def test_what_is_not_portable_spoils_only_its_kernels(gpu_device, gpu_stream):
    compiled = gpu_device.compile(PROJECT / "mixed.cu", names=["lanes<true>", "lanes<false>"])
    module = gpu_device.load(compiled.image)
    assert result_of(gpu_stream, module.kernel("lanes<false>")) == 10
    if gpu_device.backend == "cuda":
        assert result_of(gpu_stream, module.kernel("lanes<true>")) == 10
        return
    for name, line, feature in [
        ("lanes<true>", 6, "inline PTX"),
        ("sample", 15, "textures"),
        ("tiles", 18, "tensor cores"),
        ("parent", 24, "a launch from a kernel"),
    ]:
        with pytest.raises(gpu.CompileError, match=rf"\Amixed.cu:{line}: {name} is not portable.* {feature}"):
            module.kernel(name)


def test_a_shared_object_may_have_a_constructor(gpu_device, gpu_stream):
    source = """
        struct Cell { int cells = 1; };
        template <class T> __global__ void k(int* out) {
            static __shared__ T cells[2], last;
            cells[1].cells = 20, last.cells = 3;
            *out = [=] { return ++cells[1].cells; }() + sizeof cells;
            *out += cells[1].cells + last.cells;
        }"""
    kernel = gpu_device.compile(source, names=["k<Cell>"]).kernel("k<Cell>")
    assert result_of(gpu_stream, kernel) == 21 + 8 + 21 + 3


def test_a_kernel_cannot_call_host_code(gpu_device):
    with pytest.raises(gpu.CompileError, match=r"(?s)<source>[:(]2\b.*helper"):
        gpu_device.compile("int helper() { return 1; }\n__global__ void k(int* out) { *out = helper(); }")
