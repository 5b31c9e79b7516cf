"""Whatever queued work uses stays alive until that work is over, and no longer."""

import gc
import weakref

import numpy as np
import pytest

import gpuabstract as gpu
from gpuabstract.testing.conformance.support import (
    MIB,
    PATIENCE,
    Foreign,
    assert_holds,
    eventually,
    launch_over,
    pause,
    result_of,
)

needs_holding = pytest.mark.gpu_needs("host_calls")
N = 1000
SPARE = 4


def overwrite_free_memory(stream, memory="device"):
    """Write to whatever the pool is willing to hand out, and wait."""
    buffers = [stream.empty(N, np.uint32, memory=memory) for _ in range(8)]
    for buffer in buffers:
        stream.fill(buffer, 0xDEAD)
    stream.synchronize(timeout=PATIENCE)
    return buffers


def addresses_on_offer(stream, memory="device"):
    """What the pool is willing to hand out, after every chance to see that work is over."""
    stream.synchronize(timeout=PATIENCE)
    buffers = [stream.empty(N, np.uint32, memory=memory) for _ in range(SPARE)]
    return {buffer.ptr for buffer in buffers}


def stock_pool(stream, memory="device"):
    """Leave one block too few for `addresses_on_offer`, so that it takes any that comes free too early."""
    stream.device.pool.trim()
    assert len(addresses_on_offer(stream, memory)) == SPARE


USES = {
    "copy": lambda stream, _, source, target: stream.copy(target, source),
    "launch": lambda stream, kernel, *buffers: launch_over(kernel, stream, N, *buffers),
    "bound launch": lambda stream, kernel, *buffers: kernel.bind(stream, 16, 64, N, *buffers)(),
    "borrowed": lambda stream, kernel, source, target: launch_over(
        kernel, stream, N, stream.borrow(source), target
    ),
}


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize("release", ["close", "drop"])
def test_memory_is_not_reused_while_a_second_stream_needs_it(
    gpu_stream, other_stream, hold, accumulate, memory, use, release
):
    stock_pool(gpu_stream, memory)
    target = other_stream.zeros((2, N), np.uint32)
    USES[use](other_stream, accumulate, target[1], target[0])  # so that only the source is new to the stream
    source = gpu_stream.to_device(np.full(N, 7, np.uint32), memory=memory)
    address = source.ptr
    gpu_stream.synchronize()
    with hold(other_stream):
        USES[use](other_stream, accumulate, source[:], target[0])
        if release == "close":
            source.close()
        del source
        assert address not in addresses_on_offer(gpu_stream, memory)
    assert_holds(other_stream, target[0], 7)


@pytest.mark.parametrize("write", ["fill", "copy"])
def test_memory_is_not_reused_while_a_second_stream_writes_it(gpu_stream, other_stream, hold, write):
    stock_pool(gpu_stream)
    source = other_stream.zeros((2, N), np.uint32)[0]
    buffer = gpu_stream.empty(N, np.uint32)
    address = buffer.ptr
    gpu_stream.fill(buffer, 0)
    gpu_stream.synchronize()
    with hold(other_stream):
        getattr(other_stream, write)(buffer, 1 if write == "fill" else source)
        del buffer
        assert address not in addresses_on_offer(gpu_stream)


def test_a_closed_row_is_not_reused_while_a_second_stream_uses_its_table(gpu_stream, other_stream, hold):
    stock_pool(gpu_stream)
    row = gpu_stream.zeros(N, np.uint32)
    address, table = row.ptr, gpu_stream.pointers([row])
    target = other_stream.empty(1, np.uint64)
    gpu_stream.synchronize()
    with hold(other_stream):
        other_stream.copy(target, table)
        row.close()
        del table
        assert address not in addresses_on_offer(gpu_stream)


def test_another_librarys_array_is_kept_while_work_uses_it(gpu_stream, other_stream, hold, accumulate):
    target, array = other_stream.zeros(N, np.uint32), Foreign(gpu_stream.zeros(N, np.uint32))
    reference = weakref.ref(array)
    gpu_stream.synchronize()
    with hold(other_stream):
        launch_over(accumulate, other_stream, N, array, target)
        del array
        gpu_stream.synchronize()
        assert reference() is not None
    other_stream.synchronize()
    assert eventually(lambda: other_stream.synchronize() or reference() is None)


def test_memory_that_its_own_stream_still_uses_goes_to_no_other(gpu_stream, other_stream, hold):
    stock_pool(other_stream)
    with hold(gpu_stream):
        address = gpu_stream.zeros(N, np.uint32).ptr
        assert address not in addresses_on_offer(other_stream)


@pytest.mark.gpu_needs("graphs")
def test_a_queued_graph_keeps_its_memory_when_it_is_dropped(gpu_stream, other_stream, hold, accumulate):
    stock_pool(gpu_stream)
    source, target = gpu_stream.to_device(np.full(N, 7, np.uint32)), gpu_stream.zeros((2, N), np.uint32)
    address = source.ptr
    gpu_stream.synchronize()
    with gpu_stream.capture() as graph:
        launch_over(accumulate, gpu_stream, N, source, target)
    del source
    assert address not in addresses_on_offer(gpu_stream)
    with hold(other_stream):
        graph.launch(other_stream)
        del graph
        assert address not in addresses_on_offer(gpu_stream)
    assert_holds(other_stream, target[0], 7)


@pytest.mark.usefixtures("unchecked")
def test_a_reused_block_is_safe_to_use_on_another_stream_at_once(gpu_stream, other_stream, hold):
    gpu_stream.device.pool.trim()
    first = gpu_stream.zeros(N, np.uint32)
    address = first.ptr
    with hold(gpu_stream):
        gpu_stream.fill(first, 1)
        first.close()
        second = gpu_stream.empty(N, np.uint32)
        assert second.ptr == address
        other_stream.fill(second, 2)
        pause()
        assert not other_stream.done()
    gpu_stream.synchronize()
    assert_holds(other_stream, second, 2)


def test_pinned_memory_that_is_still_being_read_is_not_handed_to_the_host(gpu_stream, hold):
    gpu_stream.device.pool.trim()
    source = gpu_stream.to_device(np.full(N, 7, np.uint32), memory="pinned")
    target = gpu_stream.zeros(N, np.uint32)
    with hold(gpu_stream):
        gpu_stream.copy(target, source)
        del source
        np.asarray(gpu_stream.empty(N, np.uint32, memory="pinned"))[:] = 0xDEAD
    assert_holds(gpu_stream, target, 7)


def test_uploads_behind_a_running_kernel_keep_their_own_values(gpu_stream, hold):
    size = 48 << 10  # past what a driver takes inline, and small enough to need no wait
    buffers = [gpu_stream.to_device(np.zeros(size, np.uint8)) for _ in range(4)]
    with hold(gpu_stream):
        for value, buffer in enumerate(buffers, 1):
            gpu_stream.copy(buffer, np.full(size, value, np.uint8))
    for value, buffer in enumerate(buffers, 1):
        assert_holds(gpu_stream, buffer, value)


@needs_holding
@pytest.mark.parametrize("size", [10, 3 * MIB])
def test_a_temporary_host_array_may_be_given_to_a_copy(gpu_stream, size):
    gpu_stream.call(pause)
    buffers = [gpu_stream.to_device(np.full(size, value, np.uint8)) for value in range(4)]
    for value, buffer in enumerate(buffers):
        assert_holds(gpu_stream, buffer, value)


def test_a_view_keeps_its_memory_alive(gpu_stream, memory):
    view = gpu_stream.to_device(np.arange(N, dtype=np.uint32), memory=memory)[10:20]
    overwrite_free_memory(gpu_stream, memory)
    assert_holds(gpu_stream, view, np.arange(10, 20))


def test_a_numpy_view_outlives_its_closed_buffer(gpu_device, gpu_stream):
    with gpu_stream.to_device(np.full(N, 7, np.uint32), memory="pinned") as buffer:
        gpu_stream.synchronize()
        view = np.asarray(buffer)
    overwrite_free_memory(gpu_stream, "pinned")
    gpu_device.pool.trim()
    assert (view == 7).all()


def test_a_buffer_outlives_the_stream_that_made_it(gpu_device, gpu_stream):
    with gpu_device.stream() as stream:
        buffer = stream.to_device(np.arange(N))
    assert_holds(gpu_stream, buffer, np.arange(N))


def test_a_closed_buffer_says_so(gpu_stream):
    live = gpu_stream.zeros(4, np.int32)
    with gpu_stream.zeros(4, np.int32, memory="pinned") as closed:
        assert not closed.closed
    closed.close()
    for call, *args in [
        (gpu_stream.fill, closed, 1),
        (gpu_stream.copy, closed, live),
        (gpu_stream.copy, live, closed),
        (gpu_stream.to_host, closed),
        (np.asarray, closed),
        (closed.reshape, (2, 2)),
        (closed.__dlpack__,),
    ]:
        with pytest.raises(gpu.ClosedError):
            call(*args)


def test_a_bound_launch_keeps_its_arguments_alive_but_refuses_closed_ones(gpu_stream, accumulate):
    sums = gpu_stream.zeros(N, np.uint32)
    bound = accumulate.bind(gpu_stream, 16, 64, N, gpu_stream.to_device(np.full(N, 7, np.uint32)), sums)
    overwrite_free_memory(gpu_stream)
    bound()
    assert_holds(gpu_stream, sums, 7)
    sums.close()
    with pytest.raises(gpu.ClosedError):
        bound()


def test_a_kernel_keeps_its_module_alive(gpu_device, gpu_stream, basic):
    count = gpu_device.load(basic.image).kernel("count")
    gc.collect()
    assert result_of(gpu_stream, count, 3, dtype=np.uint32) == 3


def test_dropping_a_stream_and_a_module_neither_waits_nor_cancels_their_work(
    gpu_device, gpu_stream, basic, hold
):
    counter = gpu_stream.zeros(1, np.uint32)
    count = gpu_device.load(basic.image).kernel("count")
    stream = gpu_device.stream()
    with hold(gpu_stream):
        stream.wait(gpu_stream)
        count.launch(stream, 1, 1, 5, counter)
        finished = stream.record()
        del stream, count
        gc.collect()
        gpu_device.stream().synchronize()  # a wait releases what it can
        assert not finished.done()
    gpu_stream.wait(finished)
    assert_holds(gpu_stream, counter, 5)


@needs_holding
def test_the_arguments_of_a_call_are_released_after_it(gpu_stream):
    array = np.zeros(4)
    reference = weakref.ref(array)
    gpu_stream.call(len, array)
    del array
    gpu_stream.synchronize()
    assert eventually(lambda: reference() is None)
