"""Copies between every kind of memory and numpy arrays."""

import threading

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from gpuabstract.testing.conformance.support import (
    MIB,
    assert_holds,
    assert_same,
    held,
    pause,
    random_values,
)

# On both sides of the sizes at which a copy changes its route.
SIZES = [
    0,
    1,
    3,
    4097,
    (32 << 10) + 1,
    (64 << 10) - 1,
    (64 << 10) + 1,
    MIB + 7,
    4 * MIB,
    9 * MIB - 1,
    37 * MIB + 13,
    128 * MIB + 1,
]


@pytest.fixture(scope="module")
def noise():
    return random_values(max(SIZES) + 8, np.uint8)


@pytest.mark.parametrize("size", SIZES)
def test_a_round_trip_at_odd_addresses_touches_nothing_else(gpu_stream, noise, size):
    source = noise[1 : size + 1]
    buffer = gpu_stream.zeros(size + 6, np.uint8)
    gpu_stream.copy(buffer[3:-3], source)
    assert np.array_equal(gpu_stream.to_host(buffer), np.pad(source, 3))
    target = np.zeros(size + 10, np.uint8)
    gpu_stream.copy(target[5:-5], buffer[3:-3])
    assert np.array_equal(target, np.pad(source, 5))


@pytest.mark.parametrize("size", [5, 2 * MIB + 1])
@pytest.mark.parametrize(
    "target_memory",
    ["device", "pinned", pytest.param("managed", marks=pytest.mark.gpu_needs("managed_memory"))],
)
def test_copies_between_kinds_of_memory(gpu_stream, noise, memory, target_memory, size):
    source = gpu_stream.to_device(noise[:size], memory=memory)
    target = gpu_stream.empty(size, np.uint8, memory=target_memory)
    gpu_stream.copy(target, source)
    assert source.memory == memory
    assert_same(gpu_stream.to_host(target), noise[:size])


@pytest.mark.parametrize("size", [16, 40_000, 300_001, 9 * MIB + 1])
def test_on_an_idle_stream_a_source_may_be_reused(gpu_stream, noise, memory, size):
    buffer, source = gpu_stream.zeros(size, np.uint8, memory=memory), noise[:size].copy()
    gpu_stream.synchronize()
    gpu_stream.copy(buffer, source)
    source[-16:] = 0  # the last to be read
    assert np.array_equal(gpu_stream.to_host(buffer), noise[:size])


@pytest.mark.parametrize("dtype", ["u1", "c16", "M8[s]", "S3", "V5"])
def test_a_long_read_only_array_of_any_type_makes_a_round_trip(gpu_stream, noise, dtype):
    source = noise[1 : 1 + 240 * 5000].view(dtype)
    source.flags.writeable = False
    buffer = gpu_stream.empty(source.shape, source.dtype)
    gpu_stream.synchronize()
    gpu_stream.copy(buffer, source)
    gpu_stream.synchronize()
    assert np.array_equal(gpu_stream.to_host(buffer).view(np.uint8), source.view(np.uint8))


@pytest.mark.gpu_needs("host_calls")
@pytest.mark.parametrize("size", [16, 300_001, 9 * MIB + 1])
def test_on_a_busy_stream_a_source_may_be_reused_and_a_destination_is_filled(gpu_stream, noise, memory, size):
    buffer = gpu_stream.empty(size, np.uint8, memory=memory)
    source, target = noise[:size].copy(), np.zeros(size, np.uint8)

    gpu_stream.call(pause)
    gpu_stream.fill(buffer, 1)
    gpu_stream.copy(buffer, source)
    source[:] = 0
    assert np.array_equal(gpu_stream.to_host(buffer), noise[:size])

    gpu_stream.call(pause)
    gpu_stream.fill(buffer, 2)
    gpu_stream.copy(target, buffer)
    assert (target == 2).all()


@pytest.mark.gpu_needs("host_calls")
@pytest.mark.parametrize("as_host", [lambda buffer: buffer, np.asarray], ids=["buffer", "numpy view"])
def test_copies_with_pinned_memory_are_asynchronous(gpu_stream, as_host):
    source, target = (gpu_stream.zeros(1000, np.int32, memory="pinned") for _ in range(2))
    on_device = gpu_stream.empty(1000, np.int32)
    gpu_stream.synchronize()
    with held(gpu_stream):
        gpu_stream.copy(on_device, as_host(source))
        gpu_stream.copy(as_host(target), on_device)
        np.asarray(source)[:] = 7
        assert not np.asarray(target).any()
    gpu_stream.synchronize()
    assert (np.asarray(target) == 7).all()


@pytest.mark.gpu_needs("host_calls")
def test_to_host_waits_even_for_a_pinned_destination(gpu_stream):
    out = np.asarray(gpu_stream.zeros(10, np.int32, memory="pinned"))
    buffer = gpu_stream.empty(10, np.int32)
    gpu_stream.call(pause)
    gpu_stream.fill(buffer, 3)
    assert gpu_stream.to_host(buffer, out=out) is out
    assert (out == 3).all()


GRID = np.arange(24, dtype=np.int32).reshape(4, 6)
ARRAYS = {
    "strided": GRID[::2, ::3],
    "reversed": GRID[::-1],
    "transposed": GRID.T,
    "broadcast and read-only": np.broadcast_to(np.float32(2), (3, 4)),
    "big-endian": GRID.astype(">i4"),
    "no dimensions": np.array(2.5),
    "list": [[1, 2], [3, 4]],
    "structured": np.array([(1, 2.5), (3, 4.5)], "i2,f8"),
    "dates": np.array(["2001-02-03"], "datetime64[D]"),
}


@pytest.mark.parametrize("kind", ARRAYS)
def test_to_device_takes_whatever_numpy_can_make_contiguous(gpu_stream, kind):
    expected = np.asarray(ARRAYS[kind])
    expected = expected.astype(expected.dtype.newbyteorder("="))
    assert_same(gpu_stream.to_host(gpu_stream.to_device(ARRAYS[kind])), expected)


def test_to_device_refuses_python_objects(gpu_stream):
    with pytest.raises(TypeError):
        gpu_stream.to_device(np.array([object()]))


def test_to_host_fills_a_strided_destination(gpu_stream):
    whole = np.zeros((4, 12), np.int32)
    gpu_stream.to_host(gpu_stream.to_device(GRID), out=whole[:, ::2])
    assert_same(whole[:, ::2], GRID)
    assert not whole[:, 1::2].any()


def test_to_host_gives_a_copy(gpu_stream, memory):
    buffer = gpu_stream.zeros(4, np.int32, memory=memory)
    gpu_stream.to_host(buffer)[:] = 1
    assert_holds(gpu_stream, buffer, 0)


def test_a_copy_needs_the_same_count_but_not_the_same_shape(gpu_stream):
    flat = gpu_stream.empty(24, np.int32)
    gpu_stream.copy(flat, gpu_stream.to_device(GRID))
    assert_holds(gpu_stream, flat, GRID.ravel())


def test_a_copy_within_one_buffer(gpu_stream):
    buffer = gpu_stream.to_device(np.arange(6))
    gpu_stream.copy(buffer[3:], buffer[:3])
    assert_holds(gpu_stream, buffer, [0, 1, 2, 0, 1, 2])


def test_buffers_that_were_copied_before_are_checked_as_closely(gpu_stream):
    whole, other, reals = (gpu_stream.zeros(16, dtype) for dtype in ("i4", "i4", "f4"))
    low, middle, half = whole[:8], whole[4:12], other[:8]
    for dst, src in [(low, half), (middle, half), (whole, other), (reals, gpu_stream.zeros(16, "f4"))] * 2:
        gpu_stream.copy(dst, src)
        gpu_stream.copy(src, dst)
    for error, words, dst, src in [
        (ValueError, "overlap", low, middle),
        (ValueError, "overlap", low, low),
        (ValueError, "items", low, other),
        (TypeError, "convert", whole, reals),
    ]:
        with pytest.raises(error, match=words):
            gpu_stream.copy(dst, src)


def test_a_bad_copy_is_refused_and_changes_nothing(gpu_stream):
    buffer = gpu_stream.zeros(8, np.int32)
    read_only = np.ones(8, np.int32)
    read_only.flags.writeable = False
    for error, target, source in [
        (TypeError, buffer, np.ones(8, np.float32)),
        (TypeError, np.ones(8, np.int64), buffer),
        (TypeError, np.ones(8, np.int32), np.ones(8, np.int32)),
        (ValueError, buffer, np.ones(9, np.int32)),
        (ValueError, buffer, gpu_stream.empty(7, np.int32)),
        (ValueError, buffer[:5], buffer[3:]),
        (ValueError, read_only, buffer),
    ]:
        with pytest.raises(error):
            gpu_stream.copy(target, source)
    with pytest.raises(ValueError):
        gpu_stream.to_host(buffer, out=np.empty(7, np.int32))
    assert_holds(gpu_stream, buffer, 0)
    assert read_only.all()


def test_large_copies_from_several_threads_do_not_mix(gpu_device, noise):
    intact = []

    def round_trip(offset):
        values = noise[offset : offset + 10 * MIB]
        with gpu_device.stream() as stream:
            intact.append(np.array_equal(stream.to_host(stream.to_device(values)), values))

    threads = [threading.Thread(target=round_trip, args=(offset,)) for offset in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert intact == [True] * 4


@pytest.mark.gpu_needs("host_calls")
def test_a_copy_from_pinned_to_pinned_memory_is_asynchronous(gpu_stream):
    source, target = (gpu_stream.zeros(1000, np.int32, memory="pinned") for _ in range(2))
    gpu_stream.copy(target, source)  # the first may have to load a kernel
    gpu_stream.synchronize()
    with held(gpu_stream):
        gpu_stream.fill(source, 7)
        gpu_stream.copy(target, source)
        assert not np.asarray(target).any()
    gpu_stream.synchronize()
    assert (np.asarray(target) == 7).all()


@pytest.mark.gpu_needs("host_calls")
@pytest.mark.parametrize("in_place", [False, pytest.param(True, marks=pytest.mark.gpu_needs("pin_in_place"))])
def test_a_strided_view_of_pinned_memory_is_read_in_stream_order(gpu_stream, in_place):
    values = random_values((20, 30))
    buffer = gpu_stream.to_device(values)
    array = np.zeros_like(values)
    with gpu_stream.device.pin(array) if in_place else gpu_stream.to_device(array, memory="pinned") as pinned:
        array = array if in_place else np.asarray(pinned)
        gpu_stream.call(pause)
        gpu_stream.copy(array, buffer)
        assert_holds(gpu_stream, gpu_stream.to_device(array.T[::-1]), values.T[::-1])


def test_a_download_into_some_fields_leaves_the_others_alone(gpu_stream):
    records = np.ones(3, "i4,i4,i4")
    buffer = gpu_stream.to_device(records[["f0", "f2"]])
    records[:] = 7
    gpu_stream.to_host(buffer, out=records[["f0", "f2"]])
    assert records.tolist() == [(1, 7, 1)] * 3


def test_a_mask_is_not_silently_dropped(gpu_stream):
    with pytest.raises(ValueError, match="masked"):
        gpu_stream.to_device(np.ma.array([1, 2], mask=[False, True]))


@pytest.mark.gpu_needs("host_calls")
@pytest.mark.parametrize(
    "indirect",
    [lambda b: [b, b], lambda b: memoryview(np.asarray(b)), lambda b: sliding_window_view(np.asarray(b), 2)],
    ids=["list", "memoryview", "windows"],
)
def test_an_indirect_view_of_pinned_memory_is_read_in_stream_order(gpu_stream, indirect):
    pinned = gpu_stream.to_device(np.zeros(4, np.int32), memory="pinned")
    gpu_stream.call(pause)
    gpu_stream.fill(pinned, 5)
    assert_holds(gpu_stream, gpu_stream.to_device(indirect(pinned)), 5)


@pytest.mark.gpu_needs("host_calls")
def test_a_fill_of_pinned_memory_with_wide_items_is_asynchronous(gpu_stream):
    pinned = gpu_stream.empty(1000, np.float64, memory="pinned")
    gpu_stream.fill(pinned, 0.1)
    gpu_stream.synchronize()
    with held(gpu_stream):
        gpu_stream.fill(pinned, 0.7)
        assert (np.asarray(pinned) == 0.1).all()
    assert_holds(gpu_stream, pinned, 0.7)


@pytest.mark.parametrize("fields", [(300, 2), (3, 2.5)])
def test_a_fill_with_a_struct_of_another_dtype_cuts_no_field_down(gpu_stream, fields):
    buffer = gpu_stream.zeros(2, "i1,i4")
    with pytest.raises((TypeError, OverflowError)):
        gpu_stream.fill(buffer, np.array(fields, "i8,f8" if fields[1] % 1 else "i8,i8")[()])
    gpu_stream.fill(buffer, np.array((3, 2), "i8,i8")[()])
    assert gpu_stream.to_host(buffer).tolist() == [(3, 2)] * 2


@pytest.mark.parametrize("dtype", ["u1", "i2", "f2", "i4", "f4", "i8", "f8"])
def test_repeated_fills_and_downloads_of_a_few_items(gpu_stream, dtype):
    buffer, expected = gpu_stream.zeros(13, dtype), np.zeros(13, dtype)
    values = (0, 100, 255) if dtype == "u1" else (0, 100, -1, -0.0 if "f" in dtype else -100)
    for part in (slice(None), slice(4, 12), slice(1, 9), slice(0, 4)):
        for value in values:
            gpu_stream.fill(buffer[part], value)
            expected[part] = value
            assert gpu_stream.to_host(buffer).tobytes() == expected.tobytes()
