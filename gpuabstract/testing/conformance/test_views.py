"""Strided views, against numpy's."""

import gc

import numpy as np
import pytest

from gpuabstract.testing.conformance.support import (
    GIB,
    Foreign,
    assert_same,
    held,
    pause,
    random_values,
    result_of,
)

POINT = np.dtype([("x", "f4"), ("y", "f4"), ("z", "f4")])
ODD = np.dtype([("tag", "u1"), ("count", "<u2"), ("weight", "<f8")])
DTYPES = [np.dtype(name) for name in ("u1", "i2", "f4", "f8", "c16")] + [POINT, ODD]


def numbered(shape, dtype=np.int32):
    """An array whose items differ from their neighbours, and are no NaNs."""
    count = int(np.prod(shape))
    return random_values((count, np.dtype(dtype).itemsize), np.uint8).clip(0, 100).view(dtype).reshape(shape)


def random_index(random, shape):
    def entry(length):
        if length and random.random() < 0.2:
            return int(random.integers(-length, length))
        ends = [
            None if random.random() < 0.7 else int(random.integers(-length - 1, length + 2)) for _ in "ab"
        ]
        return slice(*ends, [None, None, 2, 3, -1, -2][random.integers(6)])

    index = [entry(length) for length in shape]
    start = random.integers(len(index) + 1)
    index[start : start + random.integers(2)] = [...]  # also keeps numpy from giving a scalar
    if random.random() < 0.2:
        index.insert(random.integers(len(index) + 1), None)
    return tuple(index)


def random_views(stream, rounds, memory="device"):
    """An array and a buffer that holds the same, then the same view of each."""
    random = np.random.default_rng(0)
    for _ in range(rounds):
        array = numbered(random.integers(2, 8, random.integers(1, 5)), DTYPES[random.integers(len(DTYPES))])
        buffer = stream.empty(array.shape, array.dtype, memory=memory)
        stream.copy(buffer, array)
        expected, view = array, buffer
        for _ in range(random.integers(1, 3)):
            index = random_index(random, expected.shape)
            expected, view = expected[index], view[index]
            if random.random() < 0.3:
                expected, view = expected.T, view.T
        yield array, buffer, expected, view


def address(array):
    return array.__array_interface__["data"][0]


def test_a_view_has_the_layout_of_numpys(gpu_stream):
    for array, buffer, expected, view in random_views(gpu_stream, 200):
        assert (view.shape, view.size, view.nbytes) == (expected.shape, expected.size, expected.nbytes)
        assert view.contiguous == expected.flags.c_contiguous
        if expected.size:
            assert view.ptr - buffer.ptr == address(expected) - address(array)
            long = np.array(view.shape) > 1
            assert_same(np.int64(view.strides)[long], np.int64(expected.strides)[long])


def test_views_are_read_written_and_filled(gpu_stream, memory):
    for array, buffer, expected, view in random_views(gpu_stream, 30, memory):
        assert_same(gpu_stream.to_host(view), expected)
        packed = gpu_stream.empty(view.shape, view.dtype)
        gpu_stream.copy(packed, view)
        assert_same(gpu_stream.to_host(packed), expected)

        value = numbered(5, array.dtype)[4]
        gpu_stream.fill(view, value)
        expected[...] = value
        assert_same(gpu_stream.to_host(buffer), array)

        values = numbered((2, *view.shape), array.dtype)
        for new, source in (
            (values[0, ...], values[0, ...]),
            (values[1, ...], gpu_stream.to_device(values[1, ...])),
        ):
            gpu_stream.copy(view, source)
            expected[...] = new
            assert_same(gpu_stream.to_host(buffer), array)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_a_transpose_of_several_tiles(gpu_stream, dtype):
    array = numbered((37, 66), dtype)
    turned = gpu_stream.empty((66, 37), dtype)
    gpu_stream.copy(turned, gpu_stream.to_device(array).T)
    assert_same(gpu_stream.to_host(turned), array.T)


def test_both_sides_may_be_strided(gpu_stream):
    array = numbered((6, 8, 10))
    buffer, host = gpu_stream.to_device(array), np.zeros((9, 12), np.int32)
    gpu_stream.copy(host[1:, ::-2], buffer[:, :, 3].T)
    expected = np.zeros_like(host)
    expected[1:, ::-2] = array[:, :, 3].T
    assert_same(host, expected)
    gpu_stream.copy(buffer[::-1, :, 0], host[1:, 1::2].T)
    array[::-1, :, 0] = host[1:, 1::2].T
    assert_same(gpu_stream.to_host(buffer), array)


def test_to_device_packs_a_view(gpu_stream):
    array = numbered((5, 7))
    for source in (array, gpu_stream.to_device(array)):
        packed = gpu_stream.to_device(source[::-2, 1:].T)
        assert packed.contiguous
        assert_same(gpu_stream.to_host(packed), array[::-2, 1:].T)


def test_views_that_interleave_do_not_overlap(gpu_stream):
    array = numbered((6, 6, 6))
    buffer = gpu_stream.to_device(array)
    for to, source in (
        (np.s_[..., 0], np.s_[..., -2]),
        (np.s_[:, -1], np.s_[:, 1]),
        (np.s_[..., ::2], np.s_[..., 1::2]),
    ):
        gpu_stream.copy(buffer[to], buffer[source])
        array[to] = array[source]
    assert_same(gpu_stream.to_host(buffer), array)


def test_a_copy_between_views_that_share_an_item_is_refused(gpu_stream):
    array = numbered((6, 6))
    buffer = gpu_stream.to_device(array)
    for to, source in (buffer, buffer.T), (buffer[:, 1:], buffer[:, :-1]), (buffer[0], buffer[::-1, 5]):
        with pytest.raises(ValueError, match="overlap"):
            gpu_stream.copy(to, source)
    assert_same(gpu_stream.to_host(buffer), array)


def test_what_is_no_view_is_refused(gpu_stream):
    buffer = gpu_stream.zeros((4, 5), np.int32)
    for index in (4, np.s_[:, -6], np.s_[0, 0, 0], np.s_[..., ...]):
        with pytest.raises(IndexError):
            buffer[index]
    for index in ([0, 1], np.s_[:, np.arange(2)], 1.0, True, "x"):
        with pytest.raises((IndexError, TypeError)):
            buffer[index]
    with pytest.raises(ValueError, match="step"):
        buffer[:, ::0]
    with pytest.raises(ValueError, match="contiguous"):
        buffer[:, 1:].reshape(-1)
    with pytest.raises(ValueError, match="contiguous"):
        buffer[:, ::2].view(np.uint8)
    with pytest.raises(ValueError, match=r"shape|items"):
        gpu_stream.copy(buffer[:, ::2], gpu_stream.zeros((4, 2), np.int32))


def test_exports_and_borrow_keep_the_strides(gpu_stream):
    for _, _, expected, view in random_views(gpu_stream, 40, "pinned"):
        gpu_stream.synchronize()
        shown = np.asarray(view)
        assert_same(shown, expected)
        sources = [shown]
        if not view.dtype.names:
            assert_same(np.from_dlpack(view, device="cpu"), expected)
            sources.append(Foreign(view))
        for source in sources:
            borrowed = gpu_stream.borrow(source)
            assert borrowed.ptr == view.ptr or not view.size
            assert_same(gpu_stream.to_host(borrowed), expected)


def test_another_librarys_strided_array_is_copied_and_filled(gpu_stream):
    array = numbered((6, 7))
    buffer = gpu_stream.to_device(array)
    gpu_stream.copy(Foreign(buffer[:3, ::-2]), Foreign(buffer[3:, 1:5]))
    gpu_stream.fill(gpu_stream.borrow(Foreign(buffer.T[1])), 7)
    array[:3, ::-2] = array[3:, 1:5]
    array.T[1] = 7
    assert_same(gpu_stream.to_host(buffer), array)


@pytest.mark.gpu_needs("host_calls")
def test_work_on_views_is_queued_and_keeps_their_memory(gpu_stream, other_stream, memory):
    array = numbered((4, 6), np.float64)
    source, target = (gpu_stream.zeros(array.shape, array.dtype, memory=memory) for _ in range(2))
    gpu_stream.copy(source, array)
    gpu_stream.synchronize()
    with held(gpu_stream):
        gpu_stream.copy(target[:, ::2], source[::-1, 3:])
        gpu_stream.fill(target[:, 1], 0.1)
        del source
        gc.collect()
        other_stream.fill(other_stream.empty(array.shape, array.dtype, memory=memory), 0)
        pause()
        assert not gpu_stream.done()
    expected = np.zeros_like(array)
    expected[:, ::2], expected[:, 1] = array[::-1, 3:], 0.1
    assert_same(gpu_stream.to_host(target), expected)


@pytest.mark.gpu_needs("graphs")
def test_a_graph_holds_copies_and_fills_of_views(gpu_stream):
    array = numbered((5, 5), POINT)
    source, target = gpu_stream.to_device(array), gpu_stream.zeros((5, 5), POINT)
    with gpu_stream.capture() as graph:
        gpu_stream.copy(target, source.T)
        gpu_stream.fill(target[::2, -1], array[0, 0])
    assert_same(gpu_stream.to_host(target), np.zeros_like(array))
    gpu_stream.copy(source, array[::-1])
    graph.launch(gpu_stream)
    expected = array[::-1].T.copy()
    expected[::2, -1] = array[0, 0]
    assert_same(gpu_stream.to_host(target), expected)


def test_strides_beyond_4_gib(gpu_device, gpu_stream):
    if gpu_device.memory_info().free < 6 * GIB:
        pytest.skip("the device has too little memory")
    with gpu_stream.empty((2, 2 * GIB + 64), np.uint8) as buffer:
        flat = buffer.reshape(-1)
        far = flat[:: 4 * GIB + 3]
        gpu_stream.fill(far, 9)
        gpu_stream.copy(flat[::-1][:: 4 * GIB + 1], np.uint8([1, 2]))
        items = [gpu_stream.to_host(flat[at : at + 1 or None])[0] for at in (0, 4 * GIB + 3, -1, 126)]
        assert items == [9, 9, 1, 2]
    gpu_stream.synchronize()
    gpu_device.pool.trim()


# Kernels


def place(shape):
    z, y, x = np.indices(shape, np.int32)
    return 10000 * z + 100 * y + x


@pytest.mark.parametrize("wrap", [lambda view: view, Foreign], ids=["Buffer", "DLPack"])
def test_a_view_parameter_takes_any_layout(gpu_stream, kernels, wrap):
    add_place = kernels("views").kernel("add_place")
    array, expected = numbered((9, 4, 6)) >> 8, np.ones((6, 9, 12), np.int32)
    source, target = gpu_stream.to_device(array), gpu_stream.to_device(expected)
    for read, written in (
        (lambda a: a[:6], lambda a: a[:, :4, :6]),
        (lambda a: a.T, lambda a: a[::-1, 1::2, 2:11]),
        (lambda a: a[::-3, None, 2], lambda a: a.T[:3, 8:]),
    ):
        shape = read(array).shape
        add_place.launch(
            gpu_stream, *add_place.config(shape[::-1]), wrap(read(source)), wrap(written(target))
        )
        written(expected)[...] += read(array) + place(shape)
        assert_same(gpu_stream.to_host(target), expected)


def test_a_view_tells_its_layout_in_bytes(gpu_stream, kernels):
    buffer, out = gpu_stream.empty((5, 7), np.int16), gpu_stream.zeros(12, np.int64)
    kernels("views").kernel("describe").launch(gpu_stream, 1, 1, buffer[::-2, 1:].T, out[::2])
    facts = gpu_stream.to_host(out[::2])
    assert facts[:5].tolist() == [6, 3, 2, -28, 18]
    assert facts.view(np.uint64)[5] == buffer.ptr + 58


def test_a_view_may_be_a_field(gpu_stream, kernels):
    cells = gpu_stream.to_device(np.arange(12, dtype=np.int32).reshape(3, 4))
    assert result_of(gpu_stream, kernels("views").kernel("corner"), {"offset": 100, "cells": cells.T}) == 103


def test_a_view_parameter_refuses_another_type_or_rank(gpu_stream, kernels):
    describe, out = kernels("views").kernel("describe"), gpu_stream.zeros(6, np.int64)
    with pytest.raises(TypeError, match=r"view.*float16.*int16"):
        describe.launch(gpu_stream, 1, 1, gpu_stream.empty((2, 2), np.float16), out)
    with pytest.raises((TypeError, ValueError), match=r"view.*2"):
        describe.launch(gpu_stream, 1, 1, gpu_stream.empty(4, np.int16), out)
    with pytest.raises(TypeError, match="view"):
        describe.launch(gpu_stream, 1, 1, out.ptr, out)


def test_a_pointer_refuses_a_strided_view(gpu_stream, kernels):
    first, buffer = kernels("views").kernel("first"), gpu_stream.to_device(numbered((3, 4)))
    assert result_of(gpu_stream, first, buffer[1, 2:]) == numbered((3, 4))[1, 2]
    for view in (buffer.T, buffer[:, 0], buffer[0, ::-1], Foreign(buffer[::2])):
        with pytest.raises((TypeError, ValueError), match="contiguous"):
            result_of(gpu_stream, first, view)


@pytest.mark.parametrize("block", [None, (8, 2, 2), 32])
@pytest.mark.parametrize("shape", [(1, 1, 1), (70, 3, 5), (2, 300, 1), (1, 2, 130)], ids=str)
def test_a_config_covers_a_shape_with_x_first(gpu_stream, kernels, shape, block):
    add_place = kernels("views").kernel("add_place")
    zeros, out = (gpu_stream.zeros(shape[::-1], np.int32) for _ in range(2))
    add_place.launch(gpu_stream, *add_place.config(shape, block), zeros, out)
    assert_same(gpu_stream.to_host(out), place(shape[::-1]))
