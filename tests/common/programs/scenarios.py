"""Small programs that together use every part of the runtime. Each checks its results, and keeps nothing."""

import asyncio
import functools
import time

import numpy as np

from gpuabstract.testing.conformance.support import (
    KERNELS,
    MEMORIES,
    MIB,
    Foreign,
    assert_holds,
    launch_over,
    stepped,
)

VALUES = np.arange(100, dtype=np.uint32)


class Step:
    """The kernel `step`, loaded once for all runs."""

    def __init__(self, device):
        self.module = device.compile(KERNELS / "basic.cu")
        self.kernel = self.module.kernel("step")


def memory(device, _):
    with device.stream() as stream:
        for kind in MEMORIES if device.supports("managed_memory") else MEMORIES[:2]:
            buffer = stream.to_device(VALUES, memory=kind)
            stream.fill(buffer[:50], 7)
            stream.copy(buffer[50:], buffer[:50])
            if kind == "managed" and device.supports("prefetch"):
                stream.prefetch(buffer)
            assert device.pointer_info(buffer.ptr).memory == kind
            assert_holds(stream, buffer, 7)
        assert device.memory_info().free


def reuse(device, _):
    with device.stream() as first, device.stream() as second:
        first.zeros(100, np.uint32)
        buffer = first.empty(100, np.uint32)
        second.fill(buffer, 1)
        first.wait(second)
        copy = first.to_device(buffer)
        buffer.close()
        first.zeros(100, np.uint32)
        assert_holds(first, copy, 1)


def large_copies(device, _):
    values = np.arange(4 * MIB + 1, dtype=np.uint32)  # enough to be staged
    with device.stream() as stream:
        assert (stream.to_host(stream.to_device(values)) == values).all()


def events(device, _):
    with device.stream() as first, device.stream() as second:
        start = first.record(device.event(timing=True))
        buffer = first.zeros(100, np.uint32)
        second.wait(first.record(start))
        end = second.record(device.event(timing=True))
        assert end.seconds_since(start) >= 0
        assert end.done()
        asyncio.run(asyncio.wait_for(second, None))
        assert_holds(second, buffer, 0)
        device.synchronize()


def modules(device, step):
    with device.load(step.module.image) as module:
        assert module.kernel("step").occupancy(64)


def launches(device, step):
    with device.stream() as stream:
        buffer = stream.zeros(100, np.uint32)
        launch_over(step.kernel, stream, 100, 1, buffer)
        step.kernel.bind(stream, 2, 64, 100, 2, buffer)()
        assert_holds(stream, buffer, stepped(0, 1, 2))


def graphs(device, step):
    with device.stream() as first, device.stream() as second:
        buffer = first.empty(100, np.uint32)
        with first.capture() as graph:
            first.fill(buffer, 1)
            second.wait(first)
            launch_over(step.kernel, second, 100, 2, buffer)
            first.wait(second)
        graph.launch(first)
        graph.launch(first)
        assert_holds(first, buffer, stepped(1, 2))


def graphs_by_hand(device, step):
    with device.stream() as stream, device.graph() as graph:
        buffer = stream.empty(100, np.uint32)
        node = graph.add_launch(step.kernel, 2, 64, 100, 2, buffer, after=[graph.add_fill(buffer, 1)])
        graph.launch(stream)
        node.update(100, 3, buffer)
        graph.launch(stream)
        assert_holds(stream, buffer, stepped(1, 3))


def views(device, _):
    with device.stream() as stream:
        buffer = stream.to_device(VALUES).reshape((10, 10))
        stream.fill(buffer[:, 0], 7)
        assert_holds(stream, buffer.T[0], 7)
        assert stream.to_host(stream.pointers([buffer]))[0] == buffer.ptr


def foreign_arrays(device, step):
    with device.stream() as stream:
        foreign = Foreign(stream.zeros(100, np.uint32))
        launch_over(step.kernel, stream, 100, 4, foreign)
        assert_holds(stream, stream.borrow(foreign), 4)


def calls(device, _):
    with device.stream() as stream:
        buffer = stream.zeros(100, np.uint32, memory="pinned")
        stream.call(functools.partial(np.asarray(buffer).fill, 5))
        assert_holds(stream, stream.to_device(buffer), 5)


def busy_uploads(device, _):
    values = np.arange(MIB // 4, dtype=np.uint32)
    with device.stream() as stream:
        stream.call(time.sleep, 0.005)
        assert (stream.to_host(stream.to_device(values)) == values).all()


def pinning(device, _):
    array = np.zeros(100, np.uint32)
    with device.stream() as stream, device.pin(array) as buffer:
        stream.fill(buffer, 3)
    assert (array == 3).all()


def supported(device):
    needs = {
        graphs: "graphs",
        graphs_by_hand: "graphs",
        calls: "host_calls",
        busy_uploads: "host_calls",
        pinning: "pin_in_place",
    }
    scenarios = [memory, reuse, large_copies, events, modules, launches, views, foreign_arrays, *needs]
    return [scenario for scenario in scenarios if device.supports(needs.get(scenario, "compile"))]
