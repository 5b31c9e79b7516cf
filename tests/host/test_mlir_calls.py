"""`mgpu.compile` and the types of `program.call`, which are the same on every backend."""

import ctypes
import subprocess
import sys

import mlir_programs
import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import basic_indices

import gpuabstract as gpu
from gpuabstract import mgpu

pytestmark = pytest.mark.usefixtures("gpu_device")

TWICE = """// größer
func.func @twice(%x: i32) -> i32 {
  %y = arith.addi %x, %x : i32
  return %y : i32
}
"""
VECTOR = np.zeros(4, np.float32)
ROWS = np.arange(12, dtype=np.int32).reshape(3, 4)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return mlir_programs.built(tmp_path_factory, "host")


@pytest.fixture(scope="module")
def kinds(folder):
    with mgpu.load(folder / "kinds.so") as program:
        yield program


@pytest.fixture(scope="module")
def axpy(folder):
    with mgpu.load(folder / "axpy.so") as program:
        yield program


def test_numbers_are_converted_by_the_types(kinds):
    assert kinds.call("numbers", -3, 0.5, True, 1000, 1 + 3 / 256, 1 << 40, np.float64(0.25)) == (
        -3 + 0.5 + 1000 + 1 + 4 / 256 + (1 << 40) + 0.25
    )
    assert kinds.call("several", 255, 1 + 2j, np.float16(1.5)) == (True, -1, -3 + 4j, 1.5)
    assert kinds.call("step", ctypes.c_int(-2)) == -1
    assert kinds.call("step", -2, returns=np.uint32) == 2**32 - 1


def test_memrefs_come_back_as_arrays(kinds):
    cube = np.arange(24, dtype=np.int16).reshape(2, 3, 4)[:, ::-2]
    rank, same = kinds.call("rank", cube)
    assert rank == 3
    np.testing.assert_array_equal(same, cube, strict=True)
    np.testing.assert_array_equal(kinds.call("row", ROWS[::2, 1:]), ROWS[2, 1:], strict=True)
    np.testing.assert_array_equal(kinds.call("table"), [[2, 3], [5, 4294967311]])


@settings(max_examples=50, derandomize=True, deadline=None, database=None)
@given(basic_indices((4, 5, 6), min_dims=2, max_dims=2, allow_newaxis=True), st.booleans())
def test_any_view_is_a_strided_memref(kinds, index, transposed):
    actual, expected = np.zeros((2, 4, 5, 6), np.float32)
    view, same = (array[index].T if transposed else array[index] for array in (actual, expected))
    assume(view.size)  # a block needs a thread
    kinds.call("label", view)
    same += 100 * np.arange(len(same))[:, None] + np.arange(same.shape[1])
    np.testing.assert_array_equal(actual, expected)


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        (
            (2, VECTOR),
            TypeError,
            r"axpy\(f32, memref<\?xf32>, memref<\?xf32>\).* takes 3 arguments, and got 2",
        ),
        ((2, VECTOR, VECTOR, 1), TypeError, "and got 4"),
        ((VECTOR, VECTOR, VECTOR), TypeError, "argument 1, f32: .* not ndarray"),
        ((1j, VECTOR, VECTOR), TypeError, "not complex"),
        ((1e60, VECTOR, VECTOR), OverflowError, "too large"),
        ((2, [1.0], VECTOR), TypeError, r"argument 2, memref<\?xf32>: .* not list"),
        ((2, VECTOR, np.zeros(4)), TypeError, "argument 3, .* float32, not float64"),
        ((2, VECTOR, VECTOR.astype(">f4")), TypeError, "not >f4"),
        ((2, VECTOR.reshape(2, 2), VECTOR), TypeError, r"rank 1, not one of shape \(2, 2\)"),
        ((2, VECTOR[::2], VECTOR), ValueError, r"strides are \[2\].*strided<\[\?\]>"),
        ((2, np.zeros(4, "f4,u1")["f0"], VECTOR), ValueError, "not whole items"),
        ((2, np.zeros(9, np.uint8)[1:].view("f4"), VECTOR), ValueError, "not aligned"),
        ((2, VECTOR, np.frombuffer(bytes(16), "f4")), ValueError, "not writable"),
    ],
)
def test_wrong_arguments_are_refused(axpy, arguments, error, words):
    with pytest.raises(error, match=words):
        axpy.call("axpy", *arguments)


@pytest.mark.parametrize(
    ("name", "argument", "options", "error", "words"),
    [
        ("step", 1.0, {}, TypeError, "an integer, not float"),
        ("step", 1 << 32, {}, OverflowError, "is not between"),
        ("step", 1, {"returns": np.float32}, TypeError, r"returns \(i32\), not float32"),
        ("step", 1, {"signature": "(i32) -> f32"}, TypeError, "the signature says"),
        ("step", 1, {"signature": "(memref<?xi32)"}, ValueError, "brackets"),
        ("row", ROWS, {}, ValueError, "does not have those sizes"),
        ("row", ROWS.T, {}, ValueError, "which that layout does not allow"),
        ("lanes", VECTOR, {}, gpu.NotSupportedError, "vector<4xf32>"),
        ("printNewline", 1, {}, gpu.NotFoundError, "It has: .*label, "),
    ],
)
def test_other_wrong_calls_are_refused(kinds, name, argument, options, error, words):
    with pytest.raises(error, match=words):
        kinds.call(name, argument, **options)


def test_a_buffer_is_checked_too(axpy, gpu_stream):
    with pytest.raises(TypeError, match="float32, not int32"):
        axpy.call("axpy", 2, gpu_stream.zeros(4, np.int32), VECTOR)
    with gpu_stream.zeros(4, np.float32) as closed:
        pass
    with pytest.raises(gpu.ClosedError):
        axpy.call("axpy", 2, closed, VECTOR)


def test_what_a_program_prints_comes_in_order(folder):
    script = (
        "import sys; from gpuabstract import mgpu; print(1); mgpu.load(sys.argv[1]).call('main'); print(2)"
    )
    output = subprocess.check_output([sys.executable, "-c", script, folder / "kinds.so"], text=True).split()
    assert (output[0], *output[-2:]) == ("1", "[49]", "2")


def test_text_and_files_compile_alike(tmp_path):
    path = tmp_path / "a földer" / "-a program.mlir"
    path.parent.mkdir()
    path.write_text(TWICE, "utf-8-sig", newline="\r\n")
    for source in (TWICE, path, str(path)):
        with mgpu.compile(source) as program:
            assert program.call("twice", 21) == 42


def test_types_come_from_the_file_beside_the_library(tmp_path):
    (source := tmp_path / "twice.mlir").write_text(TWICE, "utf-8-sig", newline="\r\n")
    (clean := tmp_path / "clean.mlir").write_text(TWICE)
    library = mlir_programs.build_by_hand(clean, ["-convert-to-llvm"], tmp_path).rename(tmp_path / "twice.so")
    with mgpu.load(library) as program:
        source.write_text("nonsense")
        assert program.call("twice", -4) == -8
    with mgpu.load(library) as program:
        with pytest.raises(gpu.CompileError, match=r"read the types from .*twice\.mlir"):
            program.call("twice", 4)
        assert program.call("twice", 4, signature="(%x: i32) -> i32") == 8


def test_what_cannot_be_compiled(tmp_path, monkeypatch):
    with pytest.raises(gpu.CompileError, match=r":3:.*undeclared SSA value"):
        mgpu.compile(TWICE.replace("%x, %x", "%x, %z"))
    with pytest.raises(FileNotFoundError, match=r"absent\.mlir"):
        mgpu.compile(str(tmp_path / "absent.mlir"))
    with pytest.raises(TypeError, match="text or a path, not int"):
        mgpu.compile(3)
    monkeypatch.setenv("GPUABSTRACT_MLIR_OPT", str(tmp_path / "mlir-opt"))
    with pytest.raises(gpu.NotConfiguredError, match="GPUABSTRACT_MLIR_OPT names"):
        mgpu.compile(TWICE)
