"""Builds a native graph by playing recorded steps into the driver's stream capture.

The capture is on streams of its own and lasts only as long as this call, so a user's streams are
never in a state that a stray call could invalidate.
"""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from ctypes import POINTER, byref, c_int, c_size_t, c_void_p
from typing import NamedTuple

from gpuabstract.errors import DeviceError, DeviceFaultError
from gpuabstract.plugin.backend import Backend, GraphStep
from gpuabstract.plugin.driver_api.bindings import Constant
from gpuabstract.plugin.driver_api.calls import Calls, out

_KINDS = {
    Constant.GRAPH_NODE_TYPE_KERNEL: "Kernel",
    Constant.GRAPH_NODE_TYPE_MEMCPY: "Memcpy",
    Constant.GRAPH_NODE_TYPE_MEMSET: "Memset",
}


class CapturedGraph(NamedTuple):
    executable: int
    template: int  # what it was made from, which owns the nodes by which an update names a launch
    nodes: list[int]  # the last of each step


def instantiate(calls: Calls, template: int, nodes: list[int]) -> CapturedGraph:
    try:
        return CapturedGraph(out(c_void_p, calls.GraphInstantiateWithFlags, template, 0), template, nodes)
    except BaseException:
        _release(calls.GraphDestroy, template)
        raise


def replace_node(
    calls: Calls, graph: CapturedGraph, position: int, template: int, node: int, copy: Callable[[str], bool]
) -> bool:
    """Give a step what the one node of another template does, and destroy that. False if the driver cannot.

    `copy` does so, given the kind of both nodes as the driver's functions spell it.
    """
    try:
        if _count(calls, template) != 1 or _count(calls, graph.template) != len(graph.nodes):
            return False  # some step takes several nodes
        kind, old_kind = (_KINDS.get(_type_of(calls, each)) for each in (node, graph.nodes[position]))
        if not kind or kind != old_kind:
            return False
        return copy(kind)
    except DeviceFaultError:
        raise
    except DeviceError:  # such as for another kind of memory
        return False
    finally:
        _release(calls.GraphDestroy, template)


def capture_graph(
    backend: Backend,
    calls: Calls,
    steps: Sequence[GraphStep],
    new_stream: Callable[[], int],
    destroy_stream: Callable[[int], None],
) -> tuple[int, list[int]]:
    """The template, and the last node of each step."""
    with ExitStack() as cleanup:

        def temporary(handle: int, destroy: Callable[[int], None]) -> int:
            cleanup.callback(_release, destroy, handle)
            return handle

        def mark(stream: int) -> int:
            event = temporary(backend.event_create(timing=False, ipc=False), backend.event_destroy)
            backend.event_record(event, stream)
            return event

        # HIP crashes if streams other than the origin wait for each other in a ring. Where they might,
        # the origin is one more stream, with no work, and every wait goes by way of it.
        has_hub = any(0 < step.lane < steps[earlier].lane for step in steps for earlier in step.after)
        count = has_hub + 1 + max(step.lane for step in steps)
        origin, *others = [temporary(new_stream(), destroy_stream) for _ in range(count)]
        lanes = others if has_hub else [origin, *others]
        awaited = {position for step in steps for position in step.after}
        graph, nodes = c_void_p(), []
        cleanup.callback(lambda: _release(calls.GraphDestroy, graph.value) if graph.value else None)
        describe = calls.on_stream("StreamGetCaptureInfo", 0)

        calls.StreamBeginCapture(origin, Constant.STREAM_CAPTURE_MODE_RELAXED)
        try:
            for lane in others:
                backend.stream_wait_event(lane, mark(origin))
            ends: dict[int, int] = {}
            for position, step in enumerate(steps):
                for earlier in step.after:
                    backend.stream_wait_event(origin if has_hub else lanes[step.lane], ends[earlier])
                if has_hub and step.after:
                    backend.stream_wait_event(lanes[step.lane], mark(origin))
                step.run(lanes[step.lane])
                nodes.append(_latest_node(describe, lanes[step.lane]))
                if position in awaited:
                    ends[position] = mark(lanes[step.lane])
            for lane in others:
                backend.stream_wait_event(origin, mark(lane))
            calls.StreamEndCapture(origin, byref(graph))
        except BaseException:
            with suppress(DeviceError):
                calls.StreamEndCapture(origin, byref(graph))
            raise
        template, graph.value = graph.value or 0, None
        return template, nodes


def _count(calls: Calls, template: int) -> int:
    calls.GraphGetNodes(template, None, count := c_size_t())
    return count.value


def _type_of(calls: Calls, node: int) -> int:
    calls.GraphNodeGetType(node, kind := c_int())
    return kind.value


def _latest_node(describe: Callable[..., None], stream: int) -> int:
    nodes, count = POINTER(c_void_p)(), c_size_t()
    describe(stream, c_int(), None, None, nodes, count)
    return int(nodes[0]) if count.value else 0


def _release(destroy: Callable[[int], None], handle: int) -> None:
    """Raising here would lose the finished graph, or hide the error that is on its way."""
    with suppress(DeviceError):
        destroy(handle)
