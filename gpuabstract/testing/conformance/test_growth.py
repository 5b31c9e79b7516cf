"""Ten times the objects cost about ten times as much, and a queued call costs other streams nothing.

Cost is counted in lines of Python, which no other program on the machine can disturb.
"""

import asyncio
import sys
from unittest import mock

import numpy as np
import pytest

from gpuabstract.testing.conformance.support import MIB, assert_holds, held


def lines_of(work, *args):
    count = 0

    def trace(*_):
        nonlocal count
        count += 1
        return trace

    earlier = sys.gettrace()
    sys.settrace(trace)
    try:
        work(*args)
    finally:
        sys.settrace(earlier)
    return count


def buffers(stream, n):
    kept = [stream.zeros(1 + number, np.uint32) for number in range(n)]
    return lambda: (kept.append(stream.zeros(1, np.uint32)), kept.pop(0))


def pins(stream, n):
    arrays = np.zeros((n + 1, 1 << 13), np.uint8)
    kept = [stream.device.pin(array[:64]) for array in arrays[1:]]
    target = stream.empty(64, np.uint8)
    return lambda: (stream.copy(target, arrays[len(kept)][:64]), stream.device.pin(arrays[0][:64]).close())


def events(stream, n):
    kept = [stream.record() for _ in range(n)]
    return lambda: (kept.append(stream.record()), kept.pop(0).close())


def views(stream, n):
    buffer = stream.zeros(8, np.uint32)
    kept = [buffer[1:] for _ in range(n)]
    return lambda: (kept.append(buffer[1:]), kept.pop(0).close())


def graphs(stream, n):
    buffer = stream.zeros(8, np.uint32)

    def capture():
        with stream.capture() as graph:
            stream.fill(buffer, 1)
        return graph

    kept = [capture() for _ in range(n)]
    return lambda: (kept.append(capture()), kept.pop(0))


@pytest.mark.parametrize(
    "make",
    [
        buffers,
        events,
        views,
        pytest.param(pins, marks=pytest.mark.gpu_needs("pin_in_place")),
        pytest.param(graphs, marks=pytest.mark.gpu_needs("graphs")),
    ],
)
def test_one_more_object_costs_the_same_among_many(gpu_stream, make):
    def cost(n):
        one_more, costs = make(gpu_stream, n), []
        for _ in range(5):
            gpu_stream.synchronize()
            costs.append(lines_of(one_more))
        return min(costs)

    assert cost(400) < 2 * cost(10)


@pytest.mark.gpu_needs("graphs")
def test_updating_every_node_costs_the_same_for_each_among_many(gpu_stream, count):
    def cost(n):
        counter, graph = gpu_stream.zeros(1, np.uint32), gpu_stream.device.graph()
        for _ in range(n):
            graph.add_launch(count, 1, 1, 0, counter, after=graph.nodes[-1:])
        graph.launch(gpu_stream)
        gpu_stream.synchronize()
        # An update runs on another thread, where lines are not counted.
        state = graph.nodes[0].owner
        with mock.patch.object(state, "_plan", wraps=state._plan) as visits_every_node:
            for node in graph.nodes:
                node.update(1, counter)
            graph.launch(gpu_stream)
        assert_holds(gpu_stream, counter, n)
        return visits_every_node.call_count

    assert cost(40) == cost(4)


@pytest.mark.gpu_needs("compile")
def test_finding_a_kernel_costs_the_same_among_many(gpu_device):
    def cost(n):
        module = gpu_device.compile("".join(f"__global__ void k{i}(int*) {{}}\n" for i in range(n)))
        return min(lines_of(module.kernel, f"k{i}") for i in range(3))

    assert cost(24) < 1.2 * cost(3)


@pytest.mark.gpu_needs("host_calls")
@pytest.mark.usefixtures("unchecked")
def test_a_queued_call_costs_other_streams_nothing(gpu_stream, other_stream, count):
    counter = gpu_stream.zeros(1, np.uint32)
    count.launch(gpu_stream, 1, 1, 1, counter)
    usual = lines_of(count.launch, gpu_stream, 1, 1, 1, counter)
    with held(other_stream):
        assert lines_of(count.launch, gpu_stream, 1, 1, 1, counter) <= usual + 3  # is this the call's thread?
    assert_holds(gpu_stream, counter, 3)


@pytest.mark.gpu_needs("host_calls")
@pytest.mark.usefixtures("unchecked")
def test_memory_stays_flat_while_a_call_is_queued(gpu_stream, other_stream):
    addresses = set()
    with held(other_stream):
        for _ in range(200):
            batch = gpu_stream.empty(4 * MIB, np.uint8, memory="pinned")
            np.asarray(batch)[0] = 1
            addresses.add(batch.ptr)
    assert len(addresses) * 4 * MIB <= 300 * MIB


@pytest.mark.gpu_needs("host_calls", "graphs")
@pytest.mark.usefixtures("unchecked")
def test_what_a_queued_call_keeps_from_release_seldom_pauses_other_streams(gpu_stream, other_stream):
    graph, values = gpu_stream.device.graph(), gpu_stream.zeros(4, np.uint32)
    node = graph.add_fill(values, 0)
    graph.launch(gpu_stream)
    with held(other_stream), mock.patch("gpuabstract.streams.reclaimer.poll", return_value=False) as pause:
        for turn in range(300):
            node.update(values, turn)  # each leaves a driver's graph to destroy
            graph.launch(gpu_stream)
            gpu_stream.synchronize()
    assert pause.call_count <= 4
    assert_holds(gpu_stream, values, 299)


@pytest.mark.gpu_needs("graphs")
@pytest.mark.parametrize("wait", ["await", "timeout"])
def test_dropped_graphs_are_freed_when_no_wait_may_block(gpu_stream, wait):
    pool = gpu_stream.device.pool

    async def run():
        for _ in range(600):
            with gpu_stream.capture() as graph:
                gpu_stream.zeros(1024, np.uint8)
            graph.launch(gpu_stream)
            await gpu_stream if wait == "await" else gpu_stream.synchronize(timeout=60)

    pool.trim()
    before = pool.stats().used_bytes
    asyncio.run(run())
    assert pool.stats().used_bytes - before < 300 * 1024
