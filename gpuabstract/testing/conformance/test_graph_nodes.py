"""Graphs that are put together by hand, and updates of nodes."""

import gc
import re

import numpy as np
import pytest

import gpuabstract as gpu
from gpuabstract.testing.conformance.support import MIB, assert_holds, eventually, held, stepped

pytestmark = pytest.mark.gpu_needs("graphs")
N = 64


@pytest.fixture
def graph(gpu_device):
    with gpu_device.graph() as graph:
        yield graph


@pytest.fixture
def values(gpu_stream):
    return gpu_stream.zeros(N, np.uint32)


def edges(graph):
    return {(int(a), int(b)) for a, b in re.findall(r"n(\d+) -> n(\d+)", graph.to_dot())}


def test_a_diamond(graph, gpu_stream, values, step, accumulate):
    side = gpu_stream.empty(N, np.uint32)
    fill = graph.add_fill(values, 1)
    copy = graph.add_copy(side, values, after=[fill])
    left = graph.add_launch(step, 1, N, N, 5, values, after=[copy])
    right = graph.add_launch(step, 2, N // 2, N, 7, side, after=[copy])
    join = graph.add_launch(accumulate, 1, N, N, side, values, after=[left, right])
    assert graph.nodes == (fill, copy, left, right, join)
    assert edges(graph) == {(0, 1), (1, 2), (1, 3), (2, 4), (3, 4)}
    assert 'label="accumulate' in graph.to_dot()
    assert_holds(gpu_stream, values, 0)
    for _ in range(2):
        graph.launch(gpu_stream)
        assert_holds(gpu_stream, values, stepped(1, 5) + stepped(1, 7))


def test_many_branches_all_end_before_what_follows(graph, gpu_stream, values, step):
    fills = [graph.add_fill(values[n : n + 4], n) for n in range(0, N, 4)]
    graph.add_launch(step, 1, N, N, 1, values, after=fills)
    graph.launch(gpu_stream)
    assert_holds(gpu_stream, values, np.arange(N) // 4 * 12 + 1)


def test_a_node_may_be_added_after_a_launch(graph, gpu_stream, values, step):
    graph.launch(gpu_stream)
    first = graph.add_launch(step, 1, N, N, 1, values)
    graph.launch(gpu_stream)
    graph.add_launch(step, 1, N, N, 2, values, after=[first])
    graph.launch(gpu_stream)
    assert_holds(gpu_stream, values, stepped(0, 1, 1, 2))


@pytest.mark.gpu_needs("host_calls")
def test_a_call_runs_between_its_neighbours(graph, gpu_stream, step):
    pinned, seen = gpu_stream.zeros(1, np.uint32, memory="pinned"), []
    view = np.asarray(pinned)

    def add(amount):
        seen.append(int(view[0]))
        view[0] += amount

    call = graph.add_call(add, 10, after=[graph.add_fill(pinned, 4)])
    graph.add_launch(step, 1, 1, 1, 0, pinned, after=[call])
    graph.launch(gpu_stream)
    assert_holds(gpu_stream, pinned, stepped(14, 0))
    call.update(add, 20)
    graph.launch(gpu_stream)
    assert_holds(gpu_stream, pinned, stepped(24, 0))
    assert seen == [4, 4]


def test_queued_launches_keep_their_arguments(graph, gpu_stream, values, step, hold):
    other = gpu_stream.zeros(N, np.uint32)
    node = graph.add_launch(step, 1, N, N, 0, values)
    graph.launch(gpu_stream)
    with hold(gpu_stream):
        for term, buffer in [(1, values), (2, other), (3, values), (4, other)]:
            node.update(N, term, buffer)
            graph.launch(gpu_stream)
    assert_holds(gpu_stream, values, stepped(0, 1, 3))
    assert_holds(gpu_stream, other, stepped(0, 2, 4))


def test_an_update_keeps_what_it_leaves_out(graph, gpu_stream, values, step):
    node, expected = graph.add_launch(step, 1, 8, N, 1, values), np.zeros(N, np.uint32)
    for args, keywords, threads, term in [
        ((), {"shared": 64}, 8, 1),
        ((), {"grid": 3}, 24, 1),
        ((), {"grid": None}, 24, 1),
        ((N, 2, values), {}, 24, 2),
        ((), {"block": 16}, 48, 2),
        ((), {"grid": 0}, 0, 2),
        ((N, 5, values), {"grid": 1}, 16, 5),
    ]:
        node.update(*args, **keywords)
        graph.launch(gpu_stream)
        expected[:threads] = expected[:threads] * 3 + term
        assert_holds(gpu_stream, values, expected)


def test_a_captured_graph_has_nodes_of_every_kind_to_update(gpu_stream, values, step):
    first, second = gpu_stream.zeros(N, np.uint32), gpu_stream.zeros(N, np.uint32)
    with gpu_stream.capture() as graph:
        gpu_stream.fill(values, 1)
        step.launch(gpu_stream, 1, N, N, 2, values)
        gpu_stream.copy(first, values)
    fill, launch, copy = graph.nodes
    assert (launch.name, edges(graph)) == ("step", {(0, 1), (1, 2)})
    graph.launch(gpu_stream)
    fill.update(values, 3)
    launch.update(N, 4, values)
    copy.update(second[::2], values[: N // 2])
    graph.launch(gpu_stream)
    assert_holds(gpu_stream, first, stepped(1, 2))
    assert_holds(gpu_stream, second, [stepped(3, 4), 0] * (N // 2))


@pytest.mark.gpu_needs("host_calls")
@pytest.mark.parametrize("index", [np.s_[:N], np.s_[::2]], ids=["contiguous", "strided"])
def test_queued_launches_keep_their_copies_and_fills(gpu_device, graph, gpu_stream, values, index):
    targets = [gpu_stream.zeros(2 * N, np.uint32)[index] for _ in range(4)]
    fill = graph.add_fill(values, 7)
    copy = graph.add_copy(gpu_stream.empty(2 * N, np.uint32)[index], values, after=[fill])
    graph.launch(gpu_stream)
    with held(gpu_stream):
        for turn, target in enumerate(targets[1:], 1):
            fill.update(values[: N // turn], turn)
            copy.update(target[turn:], values[turn:])
            graph.launch(gpu_stream)
    gpu_device.pool.trim()  # which frees the first target
    copy.update(targets[0], values)
    graph.launch(gpu_stream)
    expected = np.full(N, 7, np.uint32)
    for turn, target in enumerate(targets[1:], 1):
        expected[: N // turn] = turn
        assert_holds(gpu_stream, target, [0] * turn + [*expected[turn:]])
    assert_holds(gpu_stream, targets[0], expected)


def test_the_order_may_change(graph, gpu_stream, values, step):
    first = graph.add_launch(step, 1, N, N, 1, values)
    second = graph.add_launch(step, 1, N, N, 2, values, after=[first])
    graph.launch(gpu_stream)
    second.update(after=[])
    first.update(after=[second])
    graph.launch(gpu_stream)
    assert_holds(gpu_stream, values, stepped(0, 1, 2, 2, 1))


def test_a_mistake_leaves_the_graph_as_it_was(gpu_device, graph, gpu_stream, values, step):
    fill = graph.add_fill(values, 1)
    node = graph.add_launch(step, 1, N, N, 2, values, after=[fill])
    graph.launch(gpu_stream)
    stranger, before = gpu_device.graph().add_fill(values, 9), graph.to_dot()
    with gpu_stream.empty(N, np.uint32) as closed:
        pass
    for error, words, mistake in [
        (ValueError, "cycle", lambda: fill.update(values, 9, after=[node])),
        (ValueError, "cycle", lambda: node.update(after=[node])),
        (ValueError, "another graph", lambda: graph.add_fill(values, 9, after=[stranger])),
        (ValueError, "another graph", lambda: node.update(N, 9, values, after=[stranger])),
        (TypeError, "nodes", lambda: graph.add_fill(values, 9, after=[0])),
        (TypeError, "nodes", lambda: graph.add_fill(values, 9, after=None)),
        (TypeError, "fill> takes both its arguments anew, and got 1", lambda: fill.update(9)),
        (TypeError, "Kernel", lambda: graph.add_launch("step", 1, N)),
        (TypeError, "step", lambda: graph.add_launch(step, 1, N, N, 9)),
        (TypeError, "float32", lambda: node.update(N, 9, values.view(np.float32))),
        (TypeError, "step", lambda: node.update(N, 9)),
        (gpu.LaunchError, "block", lambda: node.update(N, 9, values, block=1 << 20)),
        (gpu.ClosedError, "closed", lambda: node.update(N, 9, closed)),
        (TypeError, "no launch", lambda: fill.update(grid=2)),
        (OverflowError, "", lambda: fill.update(values, -1)),
        (ValueError, "", lambda: graph.add_copy(values[:8], values[8:])),
        (gpu.NotSupportedError, "", lambda: graph.add_copy(values, np.ones(N, np.uint32))),
    ]:
        with pytest.raises(error, match=words or None):
            mistake()
    assert (graph.nodes, graph.to_dot()) == ((fill, node), before)
    gpu_stream.fill(values, 0)
    graph.launch(gpu_stream)
    assert_holds(gpu_stream, values, stepped(1, 2))


def test_what_an_update_replaced_serves_queued_launches(
    graph, gpu_stream, other_stream, values, accumulate, hold
):
    old, new = (gpu_stream.to_device(np.full(N, term, np.uint32)) for term in (7, 100))
    node = graph.add_launch(accumulate, 1, N, N, old, values)
    graph.launch(gpu_stream)
    gpu_stream.synchronize()
    with hold(other_stream):
        graph.launch(other_stream)
        node.update(N, new, values)
        del old, new
        gc.collect()
        bystanders = [gpu_stream.zeros(N, np.uint32) for _ in range(4)]
        graph.launch(other_stream)
    assert_holds(other_stream, values, 114)
    assert_holds(gpu_stream, bystanders[0], 0)


def test_what_an_update_replaced_is_released(gpu_device, graph, gpu_stream, values, accumulate):
    def in_use():
        gpu_stream.synchronize()
        return gpu_device.pool.stats().used_bytes

    node, before = graph.add_launch(accumulate, 1, N, N, values, values), in_use()
    for _ in range(3):
        node.update(N, gpu_stream.zeros(MIB, np.uint32), values)
        graph.launch(gpu_stream)
    assert in_use() >= 4 * MIB
    node.update(N, values, values)
    assert eventually(lambda: in_use() <= before)


def test_a_closed_graph_and_its_nodes_say_so(graph, gpu_stream, values):
    node = graph.add_fill(values, 1)
    graph.close()
    for use in (lambda: node.update(values, 2), lambda: graph.add_fill(values, 2), graph.to_dot):
        with pytest.raises(gpu.ClosedError):
            use()
