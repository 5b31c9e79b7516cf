"""How a launch converts and checks its arguments."""

import ctypes
import enum

import numpy as np
import pytest

import gpuabstract as gpu
from gpuabstract.testing.conformance.support import assert_holds, assert_same, random_values

INTEGERS = ["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"]
REALS = ["float16", "float32", "float64"]
PARTICLE = np.dtype([("tag", "i1"), ("mass", "f4"), ("id", "i8"), ("cell", "i2", 3)], align=True)
COLOUR = np.dtype("u1,u1,u1")


class Particle(ctypes.Structure):
    _fields_ = (
        ("tag", ctypes.c_int8),
        ("mass", ctypes.c_float),
        ("id", ctypes.c_int64),
        ("cell", ctypes.c_int16 * 3),
    )


def record(dtype, *fields):
    return np.array(fields, dtype)[()]


@pytest.fixture
def arguments(kernels):
    return kernels("arguments")


@pytest.fixture
def echo(gpu_stream, kernels):
    """`echo("int8", 3)` is what the kernel echo_int8 received."""

    def launch(name, value, dtype=None):
        out = gpu_stream.zeros(1, dtype or name)
        module = kernels("float64" if name == "float64" else "arguments")
        module.kernel(f"echo_{name}").launch(gpu_stream, 1, 1, value, out)
        return gpu_stream.to_host(out)[0]

    return launch


@pytest.mark.parametrize("name", INTEGERS)
def test_an_integer_takes_any_integer_in_its_range(echo, name):
    limits = np.iinfo(name)
    for value in (limits.min, limits.max, True, np.True_, np.int8(5), np.uint64(100)):
        assert echo(name, value) == value


@pytest.mark.parametrize("name", INTEGERS)
def test_an_integer_refuses_the_rest(echo, name):
    limits = np.iinfo(name)
    for value in (
        limits.min - 1,
        limits.max + 1,
        1 << 70,
        np.int64(-1) if limits.min == 0 else np.uint64(1 << 63),
    ):
        with pytest.raises(OverflowError, match=f"echo_{name}"):
            echo(name, value)
    for value in (1.0, np.float32(1), "1", None, [1]):
        with pytest.raises(TypeError, match=f"echo_{name}"):
            echo(name, value)


def test_bool(echo):
    for value in (True, False, np.True_, 1, 0):
        assert echo("bool", value) == value
    for value in (1.0, "yes", None):
        with pytest.raises(TypeError):
            echo("bool", value)
    with pytest.raises(OverflowError):
        echo("bool", 256)


def test_an_enum_is_its_underlying_integer(echo):
    level = enum.IntEnum("Level", {"high": 300})
    assert echo("enum", -1, np.int32) == -1
    assert echo("enum", level.high, np.int32) == 300
    with pytest.raises(OverflowError):
        echo("enum", 1 << 15, np.int32)


@pytest.mark.parametrize("name", REALS)
def test_a_real_takes_any_real(echo, name):
    for value in (
        2.0,
        0.1,
        -3,
        np.float16(1.5),
        np.float32(0.3),
        np.float64(0.7),
        np.int32(4),
        np.inf,
        np.nan,
    ):
        assert_same(echo(name, value), np.dtype(name).type(value))


@pytest.mark.parametrize("name", REALS)
def test_a_real_refuses_the_rest(echo, name):
    for value in ("2.0", None, 1j, np.complex64(1j), [2.0], np.ones(2)):
        with pytest.raises(TypeError, match=f"echo_{name}"):
            echo(name, value)


def test_a_real_that_is_too_large_is_refused(echo):
    with pytest.raises(OverflowError, match="echo_float32"):
        echo("float32", 1e40)


def test_a_struct_is_a_numpy_record_or_a_ctypes_structure(echo):
    expected = record(PARTICLE, -3, 2.5, 1 << 40, (7, 8, 9))
    assert echo("particle", expected, PARTICLE) == expected
    assert echo("particle", Particle(-3, 2.5, 1 << 40, (7, 8, 9)), PARTICLE) == expected


def test_structs_of_odd_and_large_sizes(echo):
    table = np.dtype([("entries", "i4", 100)])
    for name, value in [
        ("colour", record(COLOUR, 1, 2, 3)),
        ("table", record(table, random_values(100, np.int32))),
    ]:
        assert echo(name, value, value.dtype) == value


def test_a_struct_of_another_size_is_refused(echo):
    for value in (record(COLOUR, 1, 2, 3), 5, None):
        with pytest.raises(TypeError, match=r"echo_particle: argument 1 takes Particle.*tag"):
            echo("particle", value, PARTICLE)


def test_a_vector_by_value_is_aligned(gpu_stream, arguments):
    out = gpu_stream.zeros(4, np.float32)
    arguments.kernel("echo_float4").launch(gpu_stream, 1, 1, -2, record("f4,f4,f4,f4", 1, 2, 3, 4), out)
    assert_holds(gpu_stream, out, [-2, -4, -6, -8])


def test_a_complex_number_fills_a_pair_of_floats(echo):
    for value in (np.complex64(1 - 2j), 1 - 2j):
        assert echo("float2", value, np.complex64) == value


def test_a_complex_number_fills_a_pair_of_doubles(gpu_stream, kernels):
    out = gpu_stream.zeros(1, np.complex128)
    kernels("float64").kernel("square").launch(gpu_stream, 1, 1, 1 + 2j, out)
    assert_holds(gpu_stream, out, -3 + 4j)


def test_a_pointer_inside_a_struct_works(gpu_stream, arguments, memory):
    data = gpu_stream.zeros(5, np.int32, memory=memory)
    span = record(np.dtype("u8,i4", align=True), data.ptr, 5)
    arguments.kernel("number_span").launch(gpu_stream, 1, 1, span)
    assert_holds(gpu_stream, data, np.arange(5))


def test_sixteen_parameters_of_mixed_sizes(gpu_stream, arguments):
    values = [-1, -(1 << 40), True, -300, 5, 200, 1 << 62, 60_000, 9, -70_000, 11, 12, 1 << 31, False, -15]
    out = gpu_stream.zeros(15, np.int64)
    arguments.kernel("mixed").launch(gpu_stream, 1, 1, *values[:8], record(COLOUR, 0, 0, 9), *values[9:], out)
    assert_holds(gpu_stream, out, values)


def test_a_pointer_takes_none_and_a_raw_address(gpu_stream, arguments):
    floats, out = gpu_stream.zeros(1, np.float32), gpu_stream.zeros(1, np.int32)
    for pointer, null in [(None, 1), (floats, 0), (ctypes.c_void_p(), 1), (ctypes.c_void_p(floats.ptr), 0)]:
        arguments.kernel("is_null").launch(gpu_stream, 1, 1, pointer, ctypes.c_void_p(out.ptr))
        assert_holds(gpu_stream, out, null)


@pytest.mark.parametrize("dtype", [np.uint8, np.float64, COLOUR], ids=str)
def test_a_void_pointer_takes_any_dtype(gpu_stream, arguments, dtype):
    data = gpu_stream.to_device(np.full(24, 77, np.uint8)).view(dtype)
    out = gpu_stream.zeros(1, np.uint8)
    arguments.kernel("first_byte").launch(gpu_stream, 1, 1, data, out)
    assert_holds(gpu_stream, out, 77)


@pytest.mark.parametrize("method", ["launch", "bind"])
def test_a_wrong_argument_is_named_with_what_is_taken_and_what_was_given(gpu_stream, axpy, method):
    x, y = gpu_stream.to_device(np.ones(4, np.float32)), gpu_stream.zeros(4, np.float32)
    with gpu_stream.empty(4, np.float32) as closed:
        axpy.launch(gpu_stream, 1, 4, 0, 1.0, x, closed)
    for error, args, words in [
        (TypeError, (4, 1.0, x), ["4", "3"]),
        (TypeError, (4, 1.0, x, y, y), ["4", "5"]),
        (TypeError, (4, 1.0, gpu_stream.empty(4, np.float64), y), ["float32", "float64"]),
        (TypeError, (4, 1.0, x, gpu_stream.empty(4, np.int32)), ["float32", "int32"]),
        (TypeError, (4, 1.0, np.ones(4, np.float32), y), ["float32"]),
        (TypeError, (4, 1.0, x.ptr, y), ["float32", "int"]),
        (TypeError, (x, 1.0, x, y), ["int32", "Buffer"]),
        (TypeError, (4.0, 1.0, x, y), ["int32", "float"]),
        (OverflowError, (1 << 31, 1.0, x, y), ["int32", str(1 << 31)]),
        (gpu.ClosedError, (4, 1.0, x, closed), ["closed"]),
    ]:
        with pytest.raises(error) as caught:
            getattr(axpy, method)(gpu_stream, 1, 4, *args)
        assert all(word in str(caught.value) for word in ["axpy", *words]), caught.value
    axpy.launch(gpu_stream, 1, 4, 4, 2.0, x, y)
    assert_holds(gpu_stream, y, 2)


def test_a_launch_needs_an_open_stream(gpu_device, basic):
    nothing = basic.kernel("nothing")
    with pytest.raises(TypeError):
        nothing.launch(None, 1, 1)
    with gpu_device.stream() as stream:
        bound = nothing.bind(stream, 1, 1)
    with pytest.raises(gpu.ClosedError):
        nothing.launch(stream, 1, 1)
    with pytest.raises(gpu.ClosedError):
        bound()


def test_a_repeated_launch_sees_every_change(gpu_stream, count):
    first, second = (gpu_stream.zeros(1, np.uint32) for _ in range(2))
    amount = np.array(1)
    for _ in range(2):
        count.launch(gpu_stream, 1, 1, amount, first)
        amount += 1
    for _ in range(2):
        count.launch(gpu_stream, 1, 1, 10, first)
        count.launch(gpu_stream, 1, 1, 10, first)
        with pytest.raises(TypeError):
            count.launch(gpu_stream, 1, 1, 10.0, first)
        count.launch(gpu_stream, 1, 1, 10, first)
        count.launch(gpu_stream, 1, 1, np.array(100), second)  # takes another route
    count.launch(gpu_stream, 1, 1, 10, first)
    count.launch(gpu_stream, 1, 1, 10, second)
    assert_holds(gpu_stream, first, 73)
    assert_holds(gpu_stream, second, 210)
    second.close()
    with pytest.raises(gpu.ClosedError):
        count.launch(gpu_stream, 1, 1, 10, second)
