"""Allocation, views and fills."""

import numpy as np
import pytest

import gpuabstract as gpu
from gpuabstract.testing.conformance.support import MIB, assert_holds, assert_same, random_values

RECORD = np.dtype([("tag", "u1"), ("mass", "f4"), ("id", "i8")])  # 13 bytes


@pytest.mark.parametrize("shape", [7, (3, 5), (2, 3, 4), (), 0, (4, 0)], ids=str)
def test_a_buffer_describes_itself_like_an_array(gpu_device, gpu_stream, memory, shape):
    expected = np.zeros(shape, np.int16)
    buffer = gpu_stream.zeros(shape, np.int16, memory=memory)
    for name in ("shape", "dtype", "nbytes", "size", "ndim"):
        assert getattr(buffer, name) == getattr(expected, name)
    assert (buffer.memory, buffer.device, buffer.closed) == (memory, gpu_device, False)
    assert buffer.ptr % 256 == 0
    assert_same(gpu_stream.to_host(buffer), expected)


def test_live_buffers_do_not_overlap(gpu_stream, memory):
    buffers = [gpu_stream.empty(size, np.uint8, memory=memory) for size in (1, 1, 255, 256, 257, 5000, MIB)]
    for number, buffer in enumerate(buffers):
        gpu_stream.fill(buffer, number)
    for number, buffer in enumerate(buffers):
        assert_holds(gpu_stream, buffer, number)


def test_zeros_clears_memory_that_was_used_before(gpu_stream, memory):
    with gpu_stream.empty(1001, np.uint8, memory=memory) as dirty:
        gpu_stream.fill(dirty, 255)
    assert_holds(gpu_stream, gpu_stream.zeros(1001, np.uint8, memory=memory), 0)


def test_numpy_sees_host_memory_in_place_and_never_device_memory(gpu_stream, memory):
    buffer = gpu_stream.zeros((2, 3), np.float32, memory=memory)
    gpu_stream.synchronize()
    if memory == "device":
        with pytest.raises(TypeError, match="to_host"):
            np.asarray(buffer)
        return
    view = np.asarray(buffer)
    assert view.ctypes.data == buffer.ptr
    view[1] = 4
    assert_holds(gpu_stream, buffer, [[0, 0, 0], [4, 4, 4]])
    gpu_stream.fill(buffer, 2)
    gpu_stream.synchronize()
    assert_same(view, np.full((2, 3), 2, np.float32))


@pytest.mark.parametrize(
    ("shape", "dtype", "memory", "error"),
    [
        (-1, np.int32, "device", ValueError),
        ((-2, -2), np.int32, "device", ValueError),
        (2.5, np.int32, "device", TypeError),
        (4, object, "device", TypeError),
        (4, [("inside", object)], "device", TypeError),
        (4, ">i4", "device", TypeError),
        (4, np.int32, "texture", ValueError),
    ],
    ids=str,
)
def test_a_bad_allocation_is_refused(gpu_stream, shape, dtype, memory, error):
    with pytest.raises(error):
        gpu_stream.empty(shape, dtype, memory=memory)


@pytest.mark.parametrize(
    "index", [np.s_[1:4], np.s_[:2], np.s_[-2:], np.s_[3:99], np.s_[4:2], np.s_[:], 2, -1], ids=str
)
def test_indexing_gives_a_view_like_numpy(gpu_stream, index):
    values = random_values((6, 5))
    buffer = gpu_stream.to_device(values)
    view = buffer[index]
    assert len(view) == len(values[index])
    assert_same(gpu_stream.to_host(view), values[index])
    gpu_stream.fill(view, 7)
    values[index] = 7
    assert_holds(gpu_stream, buffer, values)


def test_views_of_views_share_memory(gpu_stream, memory):
    values = random_values(24)
    buffer = gpu_stream.to_device(values, memory=memory)
    view = buffer[4:].reshape((-1, 4))[1:3].view(np.uint8)
    assert (view.ptr, view.memory) == (buffer.ptr + 32, memory)
    assert_same(gpu_stream.to_host(view), values[4:].reshape((-1, 4))[1:3].view(np.uint8))


def test_a_view_that_does_not_fit_is_refused(gpu_stream):
    buffer = gpu_stream.empty(6, np.uint8)
    with pytest.raises(IndexError):
        buffer[6]
    with pytest.raises(ValueError):
        buffer[::2].view(np.int16)
    with pytest.raises(ValueError):
        buffer.reshape((4, 2))
    with pytest.raises(ValueError):
        buffer.view(np.int32)
    with pytest.raises(TypeError):
        buffer.view(object)


def test_closing_a_buffer_closes_its_views_but_not_the_reverse(gpu_stream):
    buffer = gpu_stream.zeros(8, np.int32)
    first, second = buffer[:4], buffer[4:].reshape((2, 2))
    first.close()
    assert (first.closed, second.closed, buffer.closed) == (True, False, False)
    assert_holds(gpu_stream, buffer, 0)
    buffer.close()
    assert second.closed
    with pytest.raises(gpu.ClosedError):
        gpu_stream.to_host(second)


FILLS = [
    (np.bool_, True),
    (np.int8, -3),
    (np.uint16, 0xBEEF),
    (np.float16, 1.5),
    (np.int32, -123456789),
    (np.float32, -0.0),
    (np.uint64, (1 << 64) - 2),
    (np.float64, np.pi),
    (np.complex128, 1 - 2j),
    (np.dtype("S3"), b"abc"),
    (RECORD, (1, 2.5, -3)),
]


@pytest.mark.parametrize(("dtype", "value"), FILLS, ids=[np.dtype(dtype).name for dtype, _ in FILLS])
def test_fill_writes_every_item_and_nothing_else(gpu_stream, memory, dtype, value):
    for count in (1, 1003):
        expected = np.zeros(count + 2, dtype)
        expected[1:-1] = value
        buffer = gpu_stream.zeros(count + 2, dtype, memory=memory)
        gpu_stream.fill(buffer[1:-1], value)
        assert gpu_stream.to_host(buffer).tobytes() == expected.tobytes()


def test_a_large_fill_with_a_wide_item(gpu_stream):
    buffer = gpu_stream.empty(MIB + 1, np.int64)
    gpu_stream.fill(buffer, 0x0102030405060708)
    assert_holds(gpu_stream, buffer, 0x0102030405060708)


@pytest.mark.parametrize(
    ("dtype", "value", "error"),
    [
        (np.uint8, 256, OverflowError),
        (np.uint8, -1, OverflowError),
        (np.int8, np.int64(200), OverflowError),
        (np.int32, 1.5, TypeError),
        (np.float32, 1j, TypeError),
        (np.float32, "1", TypeError),
        (np.float32, None, TypeError),
        (RECORD, (1.5, 0, 0), TypeError),
        (RECORD, (np.int64(300), 0, 0), OverflowError),
        (RECORD, 0.5, TypeError),
    ],
)
def test_fill_refuses_a_value_that_does_not_fit(gpu_stream, dtype, value, error):
    buffer = gpu_stream.zeros(4, dtype)
    with pytest.raises(error):
        gpu_stream.fill(buffer, value)
    assert_holds(gpu_stream, buffer.view(np.uint8), 0)


def test_fill_cuts_no_date_or_bytes_or_subarray_down(gpu_stream):
    for dtype, value in [
        ("M8[ns]", np.datetime64("3000-01-01")),
        ("m8[s]", np.timedelta64(1500, "ms")),
        ("V4", b"too long"),
        ([("cells", "i4", 2)], ((1, 1.5),)),
    ]:
        with pytest.raises((OverflowError, TypeError)):
            gpu_stream.fill(gpu_stream.empty(2, dtype), value)
