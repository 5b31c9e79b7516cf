"""stream.call: Python in stream order."""

import asyncio
import gc
import threading
import time

import numpy as np
import pytest

import gpuabstract as gpu
from gpuabstract.testing.conformance.support import PATIENCE, assert_holds, eventually, held, pause

pytestmark = pytest.mark.gpu_needs("host_calls")


def fail():
    raise KeyError("from the call")


def test_a_call_sees_earlier_work_and_later_work_waits_for_it(gpu_stream):
    pinned, on_device = gpu_stream.zeros(100, np.int32, memory="pinned"), gpu_stream.empty(100, np.int32)

    def multiply(array, factor):
        pause()
        array *= factor

    gpu_stream.fill(pinned, 6)
    gpu_stream.call(multiply, np.asarray(pinned), 7)
    gpu_stream.copy(on_device, pinned)
    assert_holds(gpu_stream, on_device, 42)


def test_calls_run_in_order_on_another_thread_without_anyone_waiting(gpu_stream):
    seen = []
    for number in range(100):
        gpu_stream.call(lambda number: seen.append((number, threading.current_thread())), number)
    assert eventually(lambda: len(seen) == 100)
    assert [number for number, _ in seen] == list(range(100))
    assert threading.current_thread() not in {thread for _, thread in seen}


def test_a_call_that_blocks_does_not_hold_up_another_streams_calls(gpu_stream, other_stream):
    signal, results = threading.Event(), []
    gpu_stream.call(lambda: results.append(signal.wait(PATIENCE)))
    other_stream.call(signal.set)
    gpu_stream.synchronize()
    assert results == [True]


async def awaited(thing):
    await thing


WAITS = {
    "synchronize": lambda stream: stream.synchronize(),
    "await": lambda stream: asyncio.run(awaited(stream)),
    "to_host": lambda stream: stream.to_host(stream.zeros(1, np.int32)),
    "event": lambda stream: stream.record().synchronize(),
    "device": lambda stream: stream.device.synchronize(),
    "close": lambda stream: stream.close(),
}


@pytest.mark.parametrize("wait", WAITS)
def test_an_exception_is_raised_once_at_the_next_wait(gpu_device, gpu_stream, wait):
    later = []
    gpu_stream.call(fail)
    gpu_stream.call(later.append, "ran")
    with pytest.raises(KeyError, match="from the call"):
        WAITS[wait](gpu_stream)
    gpu_device.synchronize()
    assert later == ["ran"]


def test_an_exception_stays_on_its_own_stream(gpu_stream, other_stream):
    gpu_stream.call(fail)
    other_stream.wait(gpu_stream)
    other_stream.synchronize()
    with pytest.raises(KeyError):
        gpu_stream.synchronize()


@pytest.mark.parametrize("wait", ["synchronize", "to_host", "event", "device", "close"])
def test_waiting_for_its_own_stream_is_an_error_and_not_a_deadlock(gpu_device, wait):
    stream = gpu_device.stream()
    stream.call(WAITS[wait], stream)
    with pytest.raises(gpu.NotSupportedError):
        stream.synchronize(timeout=PATIENCE)
    stream.close()


def test_a_call_cannot_use_a_device_while_other_threads_still_can(
    gpu_device, gpu_stream, other_stream, basic
):
    count, counter, event = basic.kernel("count"), other_stream.zeros(1, np.uint32), gpu_device.event()
    uses = [
        lambda: count.launch(other_stream, 1, 1, 1, counter),
        count.bind(other_stream, 1, 1, 1, counter),
        lambda: other_stream.record(event),
        lambda: other_stream.empty(1, np.int32),
        lambda: other_stream.copy(np.ones(1, np.uint32), counter),
        other_stream.synchronize,
        event.done,
        gpu_device.stream,
    ]
    for use in uses:
        use()
    for use in [*uses, lambda: gpu_device.load(basic.image), other_stream.close]:
        gpu_stream.call(use)
        with pytest.raises(gpu.NotSupportedError, match=r"stream\.call"):
            gpu_stream.synchronize(timeout=PATIENCE)
    with held(gpu_stream):
        pause()
        for use in uses[:-1]:
            use()
    assert_holds(other_stream, counter, 4)


def test_a_call_runs_although_the_stream_behind_it_is_full(gpu_stream, count):
    counter = gpu_stream.zeros(1, np.uint32)
    gpu_stream.call(time.sleep, 0.2)
    gpu_stream.call(lambda buffers: buffers.pop().close(), [gpu_stream.zeros(4, np.int32, memory="pinned")])
    for _ in range(1500):
        count.launch(gpu_stream, 1, 1, 1, counter)
    assert_holds(gpu_stream, counter, 1500)


def test_no_deadlock_when_calls_and_the_main_thread_free(gpu_device, gpu_stream, other_stream):
    finished = []

    def churn(buffers):
        buffers.pop().close()
        buffers.clear()
        gc.collect(0)
        finished.append(True)

    for size in range(1, 21):
        gpu_stream.call(churn, [gpu_stream.zeros(size * 1000, np.uint8) for _ in range(2)])
        other_stream.empty(size * 3000, np.uint8, memory="pinned").close()
        gpu_device.pool.trim()
    gpu_stream.synchronize(timeout=PATIENCE)
    assert len(finished) == 20


def test_what_cannot_be_called_is_refused_at_once(gpu_stream):
    with pytest.raises(TypeError):
        gpu_stream.call(42)


def test_a_module_may_be_loaded_while_calls_are_queued(gpu_device, gpu_stream, basic):
    buffer, seen = gpu_stream.zeros(4, np.int32, memory="pinned"), []
    gpu_stream.call(pause)
    gpu_stream.call(lambda: seen.extend(np.asarray(buffer)))
    gpu_device.load(basic.image).kernel("nothing").launch(gpu_stream, 1, 1)
    gpu_stream.synchronize(timeout=PATIENCE)
    assert seen == [0] * 4


def test_an_async_function_is_refused_since_nothing_would_await_it(gpu_stream):
    with pytest.raises(TypeError, match="async"):
        gpu_stream.call(asyncio.sleep, 0)


def test_an_exception_that_nobody_waited_for_reaches_the_devices_wait(gpu_device):
    with pytest.raises(ValueError), gpu_device.stream() as stream:
        stream.call(fail)
        raise ValueError
    with pytest.raises(KeyError):
        gpu_device.synchronize()


def test_a_call_holds_up_none_of_many_streams(gpu_device, gpu_stream):
    streams = [gpu_device.stream() for _ in range(8)]  # more than HIP has hardware queues
    buffers = [stream.zeros(8, np.int32) for stream in (gpu_stream, *streams)]
    gpu_device.synchronize()
    with held(gpu_stream):
        gpu_stream.fill(buffers[0], 1)
        for stream, buffer in zip(streams, buffers[1:], strict=True):
            stream.fill(buffer, 1)
            stream.synchronize(timeout=PATIENCE / 2)
    for buffer in buffers:
        assert_holds(gpu_stream, buffer, 1)


def test_threads_that_queue_calls_share_a_stream_with_threads_that_download(gpu_stream):
    buffer, ran = gpu_stream.zeros(300_000, np.float32), []

    def calls():
        for _ in range(300):
            gpu_stream.call(ran.append, 1)

    def downloads():
        for _ in range(30):
            ran.append(gpu_stream.to_host(buffer).sum())

    threads = [threading.Thread(target=work, daemon=True) for work in (calls, downloads) * 2]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(PATIENCE)
    gpu_stream.synchronize(timeout=PATIENCE)
    assert (len(ran), sum(ran)) == (660, 600)
