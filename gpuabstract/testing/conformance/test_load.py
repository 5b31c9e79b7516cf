"""Many threads and many operations. `--gpu-load N` says how many."""

import gc
import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from gpuabstract.testing.conformance.support import MIB, PATIENCE, assert_holds, stepped

THREADS = 16


@pytest.fixture
def load(request):
    return request.config.getoption("gpu_load")


def in_threads(work):
    """Runs work(0), work(1)... at once, switching between them as often as Python can."""
    all_ready = threading.Barrier(THREADS)

    def start(number):
        all_ready.wait(PATIENCE)
        work(number)

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(THREADS) as pool:
            list(pool.map(start, range(THREADS)))
    finally:
        sys.setswitchinterval(interval)


def test_threads_share_a_kernel_on_their_own_streams(gpu_device, step, load):
    def work(number):
        terms = range(number, load, THREADS)
        size = number + 1
        with gpu_device.stream() as stream:
            values = stream.zeros(size, np.uint32)
            for term in terms:
                step.launch(stream, 1, size, size, term, values)
                if term % 7 == 0:
                    moved = stream.empty(size, np.uint32)
                    stream.copy(moved, values)
                    values = moved
            assert_holds(stream, values, stepped(0, *terms))

    in_threads(work)


@pytest.mark.gpu_needs("graphs")
def test_threads_share_a_graph_on_their_own_streams(gpu_device, gpu_stream, count, load):
    counter, rounds = gpu_stream.zeros(1, np.uint32), load // THREADS // 8
    with gpu_stream.capture() as graph:
        count.launch(gpu_stream, 1, 1, 1, counter)
    gpu_stream.synchronize()

    def work(_):
        with gpu_device.stream() as stream:
            for _ in range(rounds):
                graph.launch(stream)

    in_threads(work)
    assert_holds(gpu_stream, counter, THREADS * rounds)


def test_threads_share_a_stream_an_event_and_a_bound_launch(gpu_device, gpu_stream, count, load):
    counters = gpu_stream.zeros(THREADS + 1, np.uint32)
    bound = count.bind(gpu_stream, 1, 1, 1, counters[THREADS:])
    event = gpu_device.event()
    rounds = load // THREADS // 2

    def work(number):
        mine = counters[number : number + 1]
        for turn in range(rounds):
            count.launch(gpu_stream, 1, 1, number, mine)
            bound()
            if turn % 16 == number:
                gpu_stream.record(event).synchronize()
        assert_holds(gpu_stream, mine, number * rounds)

    in_threads(work)
    assert_holds(gpu_stream, counters[THREADS:], THREADS * rounds)


def launches(request, stream, other_stream, n):
    count = request.getfixturevalue("count")
    counter = stream.zeros(1, np.uint32)
    for _ in range(n):
        count.launch(stream, 1, 1, 3, counter[:])
    return lambda: assert_holds(stream, counter, 3 * n % 2**32)


def events(request, stream, other_stream, n):
    flag = stream.zeros(1, np.uint32)
    stream.fill(flag, 1)
    for _ in range(n):
        other_stream.wait(stream.record())
    return lambda: assert_holds(other_stream, flag, 1)


def allocations(request, stream, other_stream, n):
    last = stream.zeros(1, np.uint32)
    for number in range(n):
        buffer = stream.empty(1 + number % 5000, np.uint32)
        if number % 8 == 0:
            stream.fill(buffer, number)
            stream.copy(last, buffer[-1:])
    return lambda: assert_holds(stream, last, (n - 1) // 8 * 8)


def resident_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


@pytest.mark.parametrize("workload", [launches, events, allocations])
def test_memory_stays_flat_and_work_is_linear(request, gpu_device, gpu_stream, other_stream, load, workload):
    def run(n):
        """The Python calls that queuing took, then the objects and resident bytes that the process has."""
        calls = 0

        def count_call(*_):
            nonlocal calls
            calls += 1

        sys.setprofile(count_call)
        try:
            check = workload(request, gpu_stream, other_stream, n)
        finally:
            sys.setprofile(None)
        check()
        gpu_device.synchronize()
        gpu_device.pool.trim()
        gc.collect()
        return calls, sys.getallocatedblocks(), resident_bytes()

    run(1)
    few_calls, objects_before, bytes_before = run(load // 10)
    many_calls, objects_after, bytes_after = run(load)
    assert many_calls < 20 * few_calls
    assert objects_after - objects_before < 1000
    assert bytes_after - bytes_before < 64 * MIB
